/* Gives threads their locations, and takes them back. */
#include "measurement/record/thread.h"

#include "measurement/api/sampling.h"
#include "measurement/interpose/signals.h"
#include "measurement/process/shelter.h"
#include "measurement/record/calibration.h"
#include "measurement/record/chunk.h"
#include "measurement/record/cost.h"
#include "measurement/record/counting.h"
#include "measurement/record/hold.h"
#include "measurement/record/program.h"
#include "measurement/record/visit.h"
#include "common/thread_id.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

struct instr_thread instr_sheltered_thread = {.activity = INSTR_BUSY};
static struct instr_thread unborn_thread = {.activity = INSTR_BUSY};
static struct instr_thread ended_thread = {.activity = INSTR_BUSY};

INSTR_TLS struct instr_thread *instr_this_thread = &unborn_thread;
INSTR_TLS bool instr_is_holder;
static INSTR_TLS uint8_t destructor_rounds;
static INSTR_TLS atomic_bool *watcher;
static INSTR_TLS bool is_device;

static pthread_key_t end_key;
static atomic_bool has_end_key;

bool instr_thread_is_ours(const struct instr_thread *thread)
{
    uint64_t generation = instr_generation(instr_thread_key(thread));
    return generation && generation == instr_generation(instr_gate());
}

bool instr_thread_is_inherited(const struct instr_thread *thread)
{
    return instr_thread_key(thread) && !instr_thread_is_ours(thread);
}

static void set_key_bit(struct instr_thread *thread, uint64_t bit, bool value)
{
    uint64_t key = instr_thread_key(thread);
    atomic_store_explicit(&thread->key, value ? key | bit : key & ~bit, memory_order_relaxed);
}

static void journal_name(uint32_t number, const char *name)
{
    instr_process_journal(
        &(struct instr_definition){.kind = INSTR_DEF_LOCATION, .location = {number, name}});
}

/* The process's lock is held. */
static struct instr_thread *add_location(const char *given_name)
{
    struct instr_thread *thread = instr_pages_new(sizeof *thread);
    if (!thread || !instr_stack_create(thread))
        return NULL;
    thread->previous = atomic_load(&instr_process.threads);
    thread->number = thread->previous ? thread->previous->number + 1 : 0;
    thread->last_time = instr_clock_start();
    bool is_general = instr_process.is_profile || !instr_clock_is_counter;
    atomic_init(&thread->key,
                instr_generation(instr_gate()) | (is_general ? INSTR_KEY_GENERAL : 0));

    char name[32] = "Master thread";
    if (thread->number > 0)
        snprintf(name, sizeof name, "Pthread thread %u", thread->number);
    journal_name(thread->number, given_name ? given_name : name);
    atomic_store(&instr_process.threads, thread);
    return thread;
}

/* The process's lock is held. */
static struct instr_thread *find_location(void)
{
    struct instr_process *process = &instr_process;
    if (!process->master)
        process->master = add_location(NULL);
    if (!process->master)
        return NULL;
    if (!process->master_is_taken && instr_thread_id() == process->pid) {
        process->master_is_taken = true;
        return process->master;
    }
    struct instr_thread *thread = process->free_threads;
    if (!thread || is_device)
        return add_location(is_device ? INSTR_HELPER_THREAD : NULL);
    process->free_threads = thread->next_free;
    return thread;
}

struct arrival {
    const struct instr_thread *before; /* the calling thread's state */
    struct instr_thread *thread;       /* its location, or NULL */
};

static void arrive(void *data)
{
    struct arrival *arrival = data;
    instr_lock_take(&instr_process.lock);
    struct instr_thread *thread = arrival->thread = find_location();
    if (thread)
        atomic_store(&thread->activity, INSTR_BUSY);
    instr_lock_drop(&instr_process.lock);
    if (!thread) {
        instr_process_stop(ENOMEM);
        return;
    }
    if (atomic_load(&instr_process.gate) & (INSTR_GATE_HELD | INSTR_GATE_ENDED))
        return;

    if (atomic_load(&has_end_key))
        pthread_setspecific(end_key, thread);
    instr_signals_add_stack(&thread->signal_stack);
    instr_sampling_add_location(thread);
    instr_cores_start(thread);
    instr_counting_start(thread);
    if (thread->counting)
        set_key_bit(thread, INSTR_KEY_GENERAL, true);
    instr_cost_measure(thread);
    if (instr_thread_is_inherited(arrival->before))
        instr_stack_inherit(thread, arrival->before);
}

/* Gives the calling thread a location, which is claimed if this returns true. */
static bool take_location(void)
{
    if (!instr_process_begin() || instr_gate() & INSTR_GATE_CLOSED)
        return false;
    INSTR_SHELTERED(shelter);
    if (instr_thread_is_ours(shelter.thread))
        return false; /* a signal handler came first; this one event is lost */
    struct arrival arrival = {.before = shelter.thread};
    instr_call_with_room(arrive, &arrival);
    if (arrival.thread)
        shelter.thread = arrival.thread;
    if (arrival.thread && watcher)
        atomic_store(watcher, true);
    return arrival.thread != NULL;
}

static void stop_counting(void *thread)
{
    instr_counting_stop(thread);
    instr_cores_stop(thread);
}

static void give_back(struct instr_thread *thread)
{
    INSTR_SHELTERED(shelter);
    shelter.thread = &ended_thread;
    instr_call_with_room(stop_counting, thread);
    instr_sampling_remove_thread();
    instr_signals_remove_stack(thread->signal_stack);
    thread->frames[INSTR_ROOT_DEPTH].node = 0;
    instr_thread_release(thread);
    if (thread->number == 0 || is_device)
        return;
    instr_lock_take(&instr_process.lock);
    thread->next_free = instr_process.free_threads;
    instr_process.free_threads = thread;
    instr_lock_drop(&instr_process.lock);
}

/* The destructors of the program and of the OpenMP runtime may still have events, so this one asks
 * to be called again. Sanitizers take the very last round for themselves. */
static void end_thread(void *value)
{
    if (++destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
        pthread_setspecific(end_key, value);
        return;
    }
    instr_thread_repair(instr_own_thread());
    struct instr_thread *thread = instr_thread_claim(INSTR_TO_LOOK);
    if (!thread)
        return;
    instr_thread_run_hooks(thread, true);
    instr_stack_close(thread, INSTR_ROOT_DEPTH, instr_now());
    instr_program_end(thread, instr_now(), INT64_MIN);
    give_back(thread);
}

void instr_threads_prepare(void)
{
    atomic_store(&has_end_key, pthread_key_create(&end_key, end_thread) == 0);
}

void instr_thread_run_hooks(struct instr_thread *thread, bool is_last)
{
    if (!(instr_thread_key(thread) & INSTR_KEY_DEFERRED))
        return;
    int saved_errno = errno;
    set_key_bit(thread, INSTR_KEY_DEFERRED, false);
    thread->activity_at_rest = INSTR_IN_HOOK;
    instr_thread_release(thread);
    for (size_t adapter = 0; adapter < INSTR_ADAPTER_COUNT; adapter++) {
        instr_deferred *hook = thread->deferred[adapter].hook;
        if (hook) {
            thread->deferred[adapter].hook = NULL;
            hook(thread->deferred[adapter].data, is_last);
        }
    }
    instr_thread_set_activity(thread, INSTR_BUSY);
    thread->activity_at_rest = INSTR_IDLE;
    if (is_last) {
        memset(thread->deferred, 0, sizeof thread->deferred);
        set_key_bit(thread, INSTR_KEY_DEFERRED, false);
    }
    errno = saved_errno;
}

/* Waits while another thread holds all locations. Returns whether recording goes on. */
static bool await_gate(void)
{
    if (!(instr_gate() & INSTR_GATE_CLOSED) && !instr_hold_await_end())
        instr_process_stop(ETIMEDOUT);
    return !(instr_gate() & INSTR_GATE_CLOSED);
}

/* Raises the flag of an idle thread once the gate lets it pass. */
static bool pass_gate(struct instr_thread *thread)
{
    do {
        instr_thread_set_activity(thread, INSTR_BUSY);
        if (!(instr_gate() & (INSTR_GATE_CLOSED | INSTR_GATE_HELD)))
            return true;
        instr_thread_set_activity(thread, INSTR_IDLE);
    } while (await_gate());
    return false;
}

/* What the calling thread itself is doing. The flag also rises when a holder runs its hooks. */
static uint8_t own_activity(const struct instr_thread *thread)
{
    uint8_t activity = atomic_load(&thread->activity);
    return atomic_load(&thread->is_held) ? INSTR_IDLE : activity;
}

struct instr_thread *instr_thread_claim_slowly(unsigned purpose)
{
    struct instr_thread *thread = instr_own_thread();
    if (!instr_thread_is_ours(thread)) {
        if (!(purpose & INSTR_TO_BEGIN) || thread == &instr_sheltered_thread ||
            thread == &ended_thread || !take_location())
            return NULL;
        thread = instr_this_thread;
        instr_thread_set_activity(thread, INSTR_IDLE);
    }
    if (instr_is_holder)
        return instr_gate() & INSTR_GATE_STOPPED ? NULL : thread;

    uint8_t activity = own_activity(thread);
    if (activity == INSTR_IN_HOOK && !(purpose & INSTR_TO_PROBE)) {
        instr_thread_set_activity(thread, INSTR_BUSY);
        return thread;
    }
    if (activity != INSTR_IDLE) {
        if (purpose & INSTR_TO_PROBE && purpose & INSTR_TO_BEGIN)
            atomic_fetch_add(&instr_process.dropped_events, 1);
        return NULL;
    }
    if (!pass_gate(thread))
        return NULL;
    if (purpose & INSTR_TO_WRITE)
        instr_thread_run_hooks(thread, false);
    return thread;
}

void instr_thread_repair(struct instr_thread *thread)
{
    if (!instr_thread_is_ours(thread) || own_activity(thread) == INSTR_IDLE ||
        instr_gate() & INSTR_GATE_ENDED)
        return;
    /* An event is stored, then the depth changes, then the cursor moves past it. */
    if (thread->next) {
        if (*thread->next)
            thread->depth = thread->depth_before;
        size_t rest = (size_t)(thread->chunk.ring->chunk + thread->chunk.room - thread->next);
        memset(thread->next, 0, rest < INSTR_MAX_EVENT_SIZE ? rest : INSTR_MAX_EVENT_SIZE);
        instr_chunk_publish(thread, thread->next);
    }
    thread->is_miscounted = true;
    thread->activity_at_rest = INSTR_IDLE;
    instr_thread_release(thread);
}

uint32_t instr_location_number(void)
{
    if (INSTR_UNLIKELY(!instr_thread_is_ours(instr_own_thread()))) {
        struct instr_thread *thread = instr_thread_claim(INSTR_TO_BEGIN);
        if (!thread)
            return INSTR_NO_ID;
        instr_thread_release(thread);
    }
    return instr_this_thread->number;
}

bool instr_location_exists(void)
{
    return instr_thread_is_ours(instr_own_thread());
}

void instr_location_watch(atomic_bool *flag)
{
    watcher = flag;
    if (flag && instr_location_exists())
        atomic_store(flag, true);
}

void instr_location_name(const char *name)
{
    uint32_t number = instr_location_number();
    if (number != INSTR_NO_ID)
        journal_name(number, name);
}

void instr_location_be_device(void)
{
    is_device = true;
}

void **instr_location_slot(enum instr_adapter adapter)
{
    if (INSTR_UNLIKELY(!instr_thread_is_ours(instr_own_thread())) &&
        instr_location_number() == INSTR_NO_ID)
        return NULL;
    return &instr_this_thread->slots[adapter];
}

bool instr_inside_measurement(void)
{
    struct instr_thread *thread = instr_own_thread();
    return instr_is_holder || thread == &instr_sheltered_thread || !instr_process_is_ready() ||
           (instr_thread_is_ours(thread) && instr_thread_activity(thread) != INSTR_IDLE);
}

void instr_thread_defer(struct instr_thread *thread, enum instr_adapter adapter,
                        instr_deferred *hook, void *data)
{
    thread->deferred[adapter].hook = hook;
    thread->deferred[adapter].data = data;
    uintptr_t hooks = (uintptr_t)hook;
    for (size_t i = 0; !hook && i < INSTR_ADAPTER_COUNT; i++)
        hooks |= (uintptr_t)thread->deferred[i].hook;
    set_key_bit(thread, INSTR_KEY_DEFERRED, hooks != 0);
}

void instr_defer(enum instr_adapter adapter, instr_deferred *hook, void *data)
{
    struct instr_thread *thread = instr_thread_claim(hook ? INSTR_TO_BEGIN : INSTR_TO_LOOK);
    if (!thread)
        return;
    instr_thread_defer(thread, adapter, hook, data);
    instr_thread_release(thread);
}
