/* A thread's log in the spool. Nothing here changes errno; what cannot be stored is dropped, and
 * the command learns of it. */
#pragma once

#include "wrappers/blas/binding.h"

enum { BLAS_NAMED_MODULES = 1 << 16 };

struct blas_log {
    char *next, *limit;
    char *window;
    struct blas_thread_record *thread; /* in the first window, which stays mapped */
    uint64_t file_size;
    char *path;
    struct blas_log *next_idle;
    uint8_t named[BLAS_NAMED_MODULES / 8];
    union {
        struct blas_totals_record *totals;
        uint64_t latest_call; /* its position in the file, or 0 */
    } slots[];                /* by entry; totals have two, the second for the library's calls */
};

/** Reads the spool's settings. Without a spool, the mode is BLAS_PASS. Never NULL. */
const struct blas_settings *blas_spool_open(void);

/** Returns a log for the calling thread, perhaps that of one that has ended, or NULL. `*slot` is
 *  cleared when the thread ends, and in the child of a fork. */
struct blas_log *blas_log_take(struct blas_log **slot);

bool blas_log_grow(struct blas_log *log);
void blas_log_add_module(struct blas_log *log, const struct blas_module *module);

/** Room for a record, or NULL. blas_log_commit ends it. */
static inline void *blas_log_reserve(struct blas_log *log, size_t length)
{
    return (size_t)(log->limit - log->next) >= length || blas_log_grow(log) ? log->next : NULL;
}

static inline void blas_log_commit(struct blas_log *log, struct blas_head head)
{
    atomic_signal_fence(memory_order_release);
    *(struct blas_head *)log->next = head;
    log->next += head.length;
}

static inline void blas_log_name(struct blas_log *log, const struct blas_module *module)
{
    if (!(log->named[module->number / 8] & 1 << module->number % 8))
        blas_log_add_module(log, module);
}
