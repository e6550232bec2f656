/* What a running process keeps in memory that outlives it, and the file `pulse`.
 *
 * The live area is the file `live` on a local disk, and a file in memory elsewhere. After its
 * header come parts: for each thread a ring, which is the chunk of events that it is filling, a
 * call tree and the segments of its stack log; and the table of samples. A part is never moved or
 * reused. A tree that outgrows its part goes on in a later one. trace/write/unload.h copies the
 * parts to the files that sealing reads. Numbers are in the byte order of the machine. */
#pragma once

#include "trace/format/definition.h"
#include "trace/format/encode.h"

#include <stdatomic.h>
#include <stdbool.h>

#define INSTR_LIVE_MAGIC "instrliv"
#define INSTR_TAIL_MAGIC "instrtai"
#define INSTR_PULSE_MAGIC "instrpls"

enum { INSTR_LIVE_VERSION = 2, INSTR_PULSE_VERSION = 1, INSTR_TAIL_VERSION = 1 };

/** The descriptors that the keeper starts with. */
enum { INSTR_KEEPER_DIRECTORY_FD, INSTR_KEEPER_LIVE_FD };

/** How often the keeper saves a process of this age. A kill may lose 2 s, or 5% of the run if that
 *  is more. Sealing takes a process for dead that has shown no sign of life for three of the
 *  longest periods. */
static inline uint64_t instr_keeper_period_ms(uint64_t age_ms)
{
    enum { SHORTEST_MS = 1000, LONGEST_MS = 20000, PERCENT_OF_AGE = 3 };
    uint64_t period = age_ms * PERCENT_OF_AGE / 100;
    return period < SHORTEST_MS ? SHORTEST_MS : period > LONGEST_MS ? LONGEST_MS : period;
}

struct instr_live_header {
    char magic[8];
    uint32_t version;
    uint32_t clock_source;    /* enum instr_clock_source */
    uint64_t first_part;      /* its offset */
    _Atomic uint64_t size;    /* up to the end of the last part */
    bool is_locked;           /* by flock, until the process dies or executes another program */
    atomic_bool is_unloading; /* the process or its keeper has its turn */
    atomic_bool is_closed;    /* the process has unloaded it all, for good */
    atomic_bool keeper_has_files;
};

enum instr_part_kind {
    INSTR_PART_UNFILLED,
    INSTR_PART_RING,
    INSTR_PART_TREE,
    INSTR_PART_SAMPLES,
    INSTR_PART_STACKS,
    INSTR_PART_WINDOWS, /* a ring with a shorter chunk, which two places for a tail follow */
};

/** A tree, a table or a segment follows this header as it will lie in its file. */
struct instr_part {
    _Alignas(64) uint64_t size; /* with this header; a multiple of the page size */
    uint64_t offset;            /* in the live area, or 0 for a part that had no room there */
    _Atomic uint32_t kind;      /* enum instr_part_kind */
    uint32_t thread;
    uint64_t unloaded; /* the keeper's memory of what the file has */
};

/** What a thread is about to block for. If the process dies inside the visit that was entered at
 *  `enter_time`, sealing puts the note into the trace. Ids are local ones. */
struct instr_wait_note {
    uint64_t enter_time;
    uint32_t count;
    /* Unless this is INSTR_NO_ID, the visit is a send whose events are written afterwards. */
    uint32_t sending_region;
    uint64_t bytes_sent;
    struct instr_wait waits[INSTR_MAX_WAITS];
};

/** When its chunk is full, the thread writes it to the event file, sets `end` back to `start`,
 *  raises `index`, and only then changes the chunk. So a copy is right if `index` has stayed the
 *  same around it. */
struct instr_ring {
    struct instr_part part;
    _Atomic uint64_t index; /* of the chunk in the event file */
    uint64_t start;         /* the address of `chunk` in the process */
    _Atomic uint64_t end;   /* the address after the last whole event */
    struct instr_wait_note note;
    uint64_t capacity, slot_size; /* with windows: the bytes of the chunk, and of a tail's place */
    _Alignas(4096) uint8_t chunk[INSTR_CHUNK_SIZE];
};

/** Its events follow, without chunks: see trace/windows/tail.h. */
struct instr_tail {
    char magic[8];
    uint64_t version;
    uint64_t index;                         /* of the ring's chunk that continues it */
    uint64_t generation, file_size, events; /* of the file that it continues */
    uint64_t size;
};

/** `pulse` begins with this. Both kinds of record in it are rewritten in place, and so have a
 *  checksum, as in a journal, of the bytes after that. */
struct instr_pulse {
    char magic[8];
    uint32_t version, checksum;
    /* The clocks at a moment up to which the files hold every event; zeros if that is unknown. */
    uint64_t ticks, nanoseconds;
};

/** Any number of these follow. Of several for one thread, the latest counts. */
struct instr_pulse_note {
    uint32_t checksum, thread;
    struct instr_wait_note note;
};
