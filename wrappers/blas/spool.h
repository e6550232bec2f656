/* The private directory through which `instr blas` and the adapter talk; INSTR_BLAS_SPOOL names it.
 *
 *     settings        struct blas_settings, from the command
 *     log-XXXXXX      one per thread: windows of BLAS_WINDOW bytes, each with records, then zeros
 *     modules-XXXXXX  the files that a process had loaded at its exit, each ended by a zero byte
 *
 * Logs are mapped, and a record's head is stored last, so they are whole however a process ends. */
#pragma once

#include "common/clock.h"
#include "measurement/api/clock.h"

#include <limits.h>

enum { BLAS_SPOOL_VERSION = 1, BLAS_WINDOW = 1 << 18, BLAS_MOST_RULES = 16 };

enum blas_mode { BLAS_PASS, BLAS_PROFILE, BLAS_RECORD, BLAS_TRACE };

/** Sends calls to another library. The last rule that matches counts. */
struct blas_rule {
    char pattern[64]; /* of routine names, as for fnmatch */
    int64_t smallest, largest;
    char blas[PATH_MAX], lapack[PATH_MAX]; /* the second may be empty */
};

struct blas_settings {
    uint32_t version, mode;
    bool uses_counter;
    uint32_t rule_count;
    struct blas_rule rules[BLAS_MOST_RULES];
};

enum blas_record_type { BLAS_END, BLAS_THREAD, BLAS_MODULE, BLAS_TOTALS, BLAS_CALL, BLAS_REPEAT };

struct blas_head {
    uint8_t type;
    bool is_internal;
    uint16_t entry;
    uint16_t length;  /* in bytes, with the head; a multiple of 8 */
    uint16_t library; /* the number of the module that did the work */
};

/** The first record of a log. */
struct blas_thread_record {
    struct blas_head head;
    uint64_t process_start; /* with `pid`, tells processes apart */
    int32_t pid, rank;      /* -1 without a launcher */
    uint32_t thread;
    uint32_t is_cut_short; /* the log could not grow */
};

/** Precedes the first record that refers to the module. Its number is `head.library`, and
 * `head.is_internal` says that calls were bound to it. */
struct blas_module_record {
    struct blas_head head;
    uint64_t base;
    char path[];
};

enum { BLAS_SIZE_CLASSES = 33 };

/** Updated in place. Class c counts the sizes of c binary digits. */
struct blas_totals_record {
    struct blas_head head;
    uint64_t ticks;
    double flops;
    int64_t smallest, largest;
    uint64_t classes[BLAS_SIZE_CLASSES];
};

/** A BLAS_REPEAT ends after `end`: the rest is that of the window's latest call to the entry. */
struct blas_call_record {
    struct blas_head head;
    uint64_t start, end;
    uint64_t caller; /* the module's number above bit 48, and the return address's offset */
    int64_t data[];  /* the values, then two doubles for each scalar */
};

enum { BLAS_OFFSET_BITS = 48 };
