/* Creating and joining POSIX threads. */
#include "measurement/api/callpath.h"
#include "measurement/api/define.h"
#include "measurement/api/event.h"
#include "measurement/api/next.h"
#include "measurement/api/sampling.h"
#include "wrappers/pthread/callers.h"
#include "wrappers/pthread/strangers.h"
#include "wrappers/support/registry.h"

#include <stdlib.h>
#include <unistd.h>

INSTR_NEXT(pthread_create)
INSTR_NEXT(pthread_join)

static struct instr_region create_region =
    PTHREAD_REGION("pthread_create", INSTR_ROLE_THREAD_CREATE);
static struct instr_region join_region = PTHREAD_REGION("pthread_join", INSTR_ROLE_THREAD_WAIT);
/* Holds the time of a thread whose routine has no probe. */
static struct instr_region thread_region = INSTR_REGION_INIT(
    "thread", INSTR_ROLE_CODE, INSTR_PARADIGM_USER, INSTR_REGION_USER_NAMED, NULL, 0, 0);

/* The C library reuses the ids of ended threads, so these do not pile up. */
struct known_thread {
    struct registry_entry entry;
    _Atomic uint64_t sequence; /* 0 once it has been joined */
};

struct start {
    void *(*routine)(void *);
    void *argument;
    uint64_t sequence;
    instr_callpath creator;
};

static registry known_threads;
static _Atomic uint64_t created_count;

/* The communicator that links the records of creators and created. A forked child has its own;
 * sealing merges two that a race defines. */
static uint32_t contingent(void)
{
    static _Atomic uint64_t process_and_id;
    uint64_t known = atomic_load(&process_and_id), process = (uint64_t)getpid();
    if (known >> 32 != process) {
        known =
            process << 32 | instr_define(&(struct instr_definition){.kind = INSTR_DEF_CONTINGENT});
        atomic_store(&process_and_id, known);
    }
    return (uint32_t)known;
}

static void record(uint8_t kind, uint64_t sequence)
{
    struct instr_record record = {.kind = kind, .comm = contingent(), .sequence = sequence};
    instr_write(instr_now(), &record);
}

static void remember(pthread_t id, uint64_t sequence)
{
    struct known_thread *thread = registry_find(&known_threads, (uint64_t)id);
    if (!thread) {
        thread = registry_allocate(sizeof *thread, (uint64_t)id);
        thread = thread ? registry_add(&known_threads, &thread->entry) : NULL;
    }
    if (thread)
        atomic_store(&thread->sequence, sequence);
}

struct running {
    uint64_t sequence;
    instr_token mark;
};

/* Also runs after pthread_exit and cancellation, which leave visits open. */
static void end_thread(void *data)
{
    const struct running *running = data;
    instr_probe_unwind(running->mark);
    record(INSTR_RECORD_THREAD_END, running->sequence);
    instr_callpath_continue(0);
}

static void *run_thread(void *data)
{
    struct start start = *(struct start *)data;
    free(data);
    remember(pthread_self(), start.sequence);
    struct instr_record begin = {INSTR_RECORD_THREAD_BEGIN, .comm = contingent(),
                                 .sequence = start.sequence};
    instr_write_with_origin(instr_now(), &begin, start.creator);
    instr_callpath_continue(start.creator);

    struct running running = {start.sequence, instr_probe_mark()};
    instr_enter(&thread_region, instr_now(), NULL);

    void *result;
    pthread_cleanup_push(end_thread, &running);
    result = start.routine(start.argument);
    pthread_cleanup_pop(1);
    return result;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */

INSTR_EXPORT int pthread_create(pthread_t *id, const pthread_attr_t *attributes,
                                void *(*routine)(void *), void *argument)
{
    if (!is_recorded(CALLER))
        return strangers_create(next_pthread_create(), CALLER, id, attributes, routine, argument);
    struct start *start = malloc(sizeof *start);
    if (!start)
        return instr_sampling_create_thread(next_pthread_create(), id, attributes, routine,
                                            argument);

    uint64_t sequence = atomic_fetch_add(&created_count, 1) + 1;
    instr_callpath creator = instr_callpath_current();
    *start = (struct start){routine, argument, sequence, creator};
    uint32_t comm = contingent();
    uint64_t time = instr_now();
    instr_token token = instr_enter(&create_region, time, CALLER);

    int rc = instr_sampling_create_thread(next_pthread_create(), id, attributes, run_thread, start);
    if (rc == 0)
        instr_write_with_origin(time,
                                &(struct instr_record){.kind = INSTR_RECORD_THREAD_CREATE,
                                                       .comm = comm,
                                                       .sequence = sequence},
                                creator);
    else
        free(start);
    instr_leave(token, instr_now());
    return rc;
}

INSTR_EXPORT int pthread_join(pthread_t id, void **result)
{
    if (!is_recorded(CALLER))
        return next_pthread_join()(id, result);

    instr_token token = instr_enter(&join_region, instr_now(), CALLER);
    int rc = next_pthread_join()(id, result);

    /* Read only now, as the thread may not have started before. If a new thread has taken the id
     * in this instant, the record names that one; no wait depends on it. */
    struct known_thread *thread = rc == 0 ? registry_find(&known_threads, (uint64_t)id) : NULL;
    uint64_t sequence = thread ? atomic_exchange(&thread->sequence, 0) : 0;
    if (sequence)
        record(INSTR_RECORD_THREAD_WAIT, sequence);
    instr_leave(token, instr_now());
    return rc;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
