#include "common/workers.h"

#include "common/alloc.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/sysinfo.h>

struct batch {
    void (*work)(void *context, size_t index);
    void *context;
    size_t count, step;
    atomic_size_t next;
};

static void *drain(void *argument)
{
    struct batch *batch = argument;
    for (size_t first; (first = atomic_fetch_add(&batch->next, batch->step)) < batch->count;) {
        for (size_t i = first; i < first + batch->step && i < batch->count; i++)
            batch->work(batch->context, i);
    }
    return NULL;
}

void workers_run(unsigned jobs, size_t count, void (*work)(void *context, size_t index),
                 void *context)
{
    /* Many small pieces are taken in runs, so that threads do not fight over neighbours. */
    struct batch batch = {work, context, count, 1 + count / 64 / jobs, 0};
    pthread_t *threads = instr_alloc(jobs, sizeof *threads);
    size_t started = 0;
    /* If a thread cannot be started, the others do its share. */
    while (started + 1 < jobs && started + 1 < count &&
           pthread_create(&threads[started], NULL, drain, &batch) == 0)
        started++;
    drain(&batch);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    free(threads);
}

unsigned workers_available(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
    return get_nprocs(); /* there are more than a cpu_set_t holds */
}
