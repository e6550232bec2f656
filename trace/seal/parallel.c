#include "trace/seal/parallel.h"

#include <sys/resource.h>

#include "common/lock.h"
#include "common/workers.h"

/* The threads mostly wait, so the processors are no measure. Each opens up to two files. */
enum { MOST_THREADS = 16, DESCRIPTORS_PER_THREAD = 8 };

struct loop {
    int (*work)(void *context, uint32_t index, struct instr_error *err);
    void *context;
    instr_lock lock; /* to change these two */
    _Atomic uint32_t first_failed;
    struct instr_error *err;
};

static void take_step(void *data, size_t index)
{
    struct loop *loop = data;
    struct instr_error err;
    err.text[0] = '\0';
    if (index > loop->first_failed || loop->work(loop->context, (uint32_t)index, &err) >= 0)
        return;
    instr_lock_take(&loop->lock);
    if (index < loop->first_failed) {
        loop->first_failed = (uint32_t)index;
        instr_error_set(loop->err, NULL, 0, "%s", err.text);
    }
    instr_lock_drop(&loop->lock);
}

static unsigned threads_for(uint32_t count, enum instr_grain grain)
{
    uint64_t threads = count / grain < MOST_THREADS ? count / grain : MOST_THREADS;
    struct rlimit limit;
    if (threads > 1 && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
        threads > limit.rlim_cur / DESCRIPTORS_PER_THREAD)
        threads = limit.rlim_cur / DESCRIPTORS_PER_THREAD;
    return threads ? (unsigned)threads : 1;
}

int instr_in_parallel(uint32_t count, enum instr_grain grain,
                      int (*work)(void *context, uint32_t index, struct instr_error *err),
                      void *context, struct instr_error *err)
{
    struct loop loop = {work, context, .first_failed = count, .err = err};
    workers_run(threads_for(count, grain), count, take_step, &loop);
    return loop.first_failed < count ? -1 : 0;
}
