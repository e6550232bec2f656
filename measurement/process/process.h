/* The state of this process's recording.
 *
 * Recording starts with the first event, so a process that has none leaves no file. All of the
 * state is zero again in a forked child, which therefore starts a recording of its own. */
#pragma once

#include "measurement/process/memory.h"
#include "measurement/record/cores.h"
#include "measurement/record/planning.h"
#include "trace/write/journal.h"

#include <sys/types.h>

/* The gate is one word that every probe compares with its thread's key and its region's stamp. It
 * holds the generation, which tells this process from the one that forked it, and these bits. The
 * fast path is taken only if all three are equal. */
enum {
    INSTR_GATE_SILENCED = 1 << 0, /* the compiler's and the user's probes are switched off */
    INSTR_GATE_HELD = 1 << 1,     /* events wait while one thread works on all locations */
    INSTR_GATE_STOPPED = 1 << 2,  /* events are dropped, but the files remain to be ended */
    INSTR_GATE_ENDED = 1 << 3,    /* events are dropped */
    INSTR_GATE_CLOSED = INSTR_GATE_STOPPED | INSTR_GATE_ENDED,
    /* These appear only in a thread's key. */
    INSTR_KEY_GENERAL = 1 << 4,  /* it has counters, a profile or the slow clock */
    INSTR_KEY_DEFERRED = 1 << 5, /* a hook is pending */
    INSTR_GENERATION_STEP = 1 << 8,
};

/* The smallest size of a page, and by how much the kernel may have chosen a larger one. */
enum {
    INSTR_PAGE = 4096,
#ifdef __x86_64__
    INSTR_PAGE_MARGIN = 0,
#else
    INSTR_PAGE_MARGIN = (64 << 10) - INSTR_PAGE,
#endif
};

/** See measurement/record/live.h. */
struct instr_live {
    struct instr_live_header *header; /* NULL if there is none */
    instr_lock lock;                  /* to add a part */
    void *lock_holder;
    pid_t keeper;
    dev_t device; /* these two tell the file in memory */
    ino_t inode;
};

/* A fork wipes whole pages, so the margins keep other variables off them. Alignment would not do:
 * an old loader aligns a library only to the size of a page. */
struct instr_process {
    char margin_before[INSTR_PAGE_MARGIN];
    _Atomic uint64_t gate; /* 0 until recording has started, or has failed to */
    pid_t pid;
    bool is_profile, is_mapped;
    bool is_forked; /* ids that adapters keep are those of the parent's journal */
    atomic_bool has_journal;

    _Alignas(64) instr_lock start_lock;
    _Atomic uint64_t reserved_bytes, dropped_events, stop_time, stack_log_size;
    atomic_uint open_files; /* see instr_storage_open */

    instr_lock lock; /* guards what follows */
    struct instr_arena arena;
    struct instr_map known; /* regions, modules and call sites, by a hash of what they are */
    struct instr_thread *master, *free_threads;
    struct instr_thread *_Atomic threads; /* the newest; each links to the one before */
    bool master_is_taken;
    struct instr_planning planning;

    /* The experiment: see experiment.c. */
    atomic_bool is_placed, is_rank, is_finalized;
    uint32_t rank, job_size;
    char experiment[PATH_MAX];
    char parent[PATH_MAX]; /* the directory of the measured process that started this one, or "" */

    uint32_t parent_token;
    struct instr_process_dir dir;
    struct instr_live live;
    struct instr_journal journal;
    struct instr_process_cores cores;
    _Alignas(INSTR_PAGE) char margin_after[INSTR_PAGE_MARGIN];
};

extern struct instr_process instr_process __attribute__((visibility("hidden")));

static inline uint64_t instr_gate(void)
{
    return atomic_load_explicit(&instr_process.gate, memory_order_acquire);
}

static inline uint64_t instr_generation(uint64_t gate_or_key)
{
    return gate_or_key & ~(uint64_t)(INSTR_GENERATION_STEP - 1);
}

/** False in what runs before the C library is set up: resolvers, and functions of .preinit_array.
 *  Nothing is recorded then, and no setting read. */
bool instr_process_is_ready(void);

/** Starts recording unless that was tried before. Returns whether there is a journal to write to.
 *  Does not start from within a shelter. */
bool instr_process_begin(void);

/** Whether this process has files that are yet to be ended. False in a child of vfork. */
bool instr_process_is_recording(void);

/** Appends to the journal. A failure stops the recording and returns INSTR_NO_ID. */
uint32_t instr_process_journal(const struct instr_definition *definition);

void instr_process_describe(const char *key, const char *value);

/** Drops all further events, and says why. What was recorded stays valid. `error` is an errno. */
void instr_process_stop(int error);

/** Causes of our own, among errno values. */
enum { INSTR_ERROR_MAX_SIZE = -1, INSTR_ERROR_REMOVED = -2, INSTR_ERROR_ADOPTS = -3 };

/** The cause as text. Unlike strerror, it is safe in a signal handler. */
const char *instr_error_text(int error);
