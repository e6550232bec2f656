/* The timers and their signal.
 *
 * A timer on a thread's own processor time fires only while that thread runs, and the kernel raises
 * its signal on the way back to user code, so no blocked system call is ever interrupted. That
 * holds only while the signal is not left pending: see masks.c. */
#include "measurement/api/sampling.h"

#include "common/text.h"
#include "common/variables.h"
#include "measurement/api/event.h"
#include "measurement/api/script.h"
#include "measurement/interpose/signals.h"
#include "measurement/process/settings.h"
#include "measurement/process/shelter.h"
#include "measurement/sampling/code.h"
#include "measurement/sampling/masks.h"
#include "measurement/sampling/restart.h"
#include "measurement/sampling/stacks.h"
#include "measurement/sampling/table.h"
#include "measurement/sampling/unwind.h"
#include "trace/format/samples_format.h"
#include "common/thread_id.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <ucontext.h>
#include <unistd.h>

enum { MOST_THREADS = 4096, USUAL_HZ = 250, NANOSECONDS = 1000000000 };

/* A process without events is worth a result of its own after this much processor time. Below it
 * are the shells and helpers of a job script. */
#define NOTABLE_SECONDS 0.1

static const char BAD_STACK_RATE[] =
    "INSTR_STACKS takes off, or a rate from 1 to 10000 per second, such as 250";

struct sampled_thread {
    atomic_bool is_taken;
    atomic_int timer; /* the kernel's id plus one, or 0 */
    pid_t id;
    uint64_t first_due;       /* the thread's processor time, in nanoseconds */
    _Atomic uint64_t periods; /* counted so far */
    unsigned restarts;        /* of waits, in a row */
    struct instr_stack_pace pace;
    void *signal_stack;
    void *(*routine)(void *);
    void *argument;
};

static struct {
    uint32_t hz;       /* 0 unless sampling was asked for and has started */
    _Atomic pid_t pid; /* of the process that has the timers and the table */
    atomic_bool is_on; /* false again once the timers are gone */
    bool has_table, has_stacks;
    bool is_asked_for;                /* by a variable */
    const char *fault;                /* of INSTR_SAMPLE */
    const char *unstacked_since;      /* why there are no call stacks, though they are not off */
    const char *_Atomic stopped_when; /* why the timers were stopped early */
    atomic_uint used_threads;         /* the later ones were never taken */
    instr_sampling_listener *listener;
    struct sampled_thread *listened;
    pthread_key_t end_key;
    struct sampled_thread threads[MOST_THREADS];
} sampler;

static INSTR_TLS struct sampled_thread *own_thread;

static bool is_ours(void)
{
    return atomic_load(&sampler.pid) && atomic_load(&sampler.pid) == getpid();
}

static bool is_counting(void)
{
    return sampler.has_table && is_ours();
}

static bool is_sampling(void)
{
    return atomic_load(&sampler.is_on) && is_counting();
}

struct timer_signal {
    struct instr_tick tick;
    uint64_t periods;
    bool was_held_back;
};

static void take_samples(void *data)
{
    const struct timer_signal *signal = data;
    /* Such time is ours, and not that of the C library, where the signal gets through. */
    uintptr_t address = signal->was_held_back ? (uintptr_t)instr_shelter_end
                                              : instr_interrupted_address(signal->tick.context);
    if (sampler.has_table)
        instr_sample_table_count(address, signal->periods);
    if (sampler.has_stacks)
        instr_stacks_take(&own_thread->pace, &signal->tick);
}

static void on_timer(const siginfo_t *info, const ucontext_t *context)
{
    bool is_listened = own_thread == sampler.listened;
    uint64_t periods = 1 + (uint64_t)info->si_overrun;
    struct timer_signal signal = {
        {context, instr_own_thread(), periods * (NANOSECONDS / sampler.hz),
         is_listened && (instr_script_has_turn() || instr_inside_measurement())},
        periods,
        instr_shelter_held_signal_back()};
    if (sampler.has_table || sampler.has_stacks) {
        struct instr_shelter shelter;
        instr_shelter_begin_masked(&shelter);
        instr_call_with_room(take_samples, &signal);
        instr_shelter_end(&shelter);
    }
    atomic_fetch_add(&own_thread->periods, periods);
    if (is_listened && !signal.was_held_back)
        sampler.listener(false);
}

static struct timespec span_of(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / NANOSECONDS),
                             (long)(nanoseconds % NANOSECONDS)};
}

/* Or a wait that is woken ever anew would start over for good. */
static void postpone(struct sampled_thread *thread)
{
    enum { MOST_DOUBLINGS = 16 };
    uint64_t period = NANOSECONDS / sampler.hz;
    struct itimerspec later = {span_of(period),
                               span_of(period << MIN(thread->restarts, MOST_DOUBLINGS))};
    thread->restarts++;
    if (atomic_load(&thread->timer))
        syscall(SYS_timer_settime, atomic_load(&thread->timer) - 1, 0, &later, NULL);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    int saved_errno = errno;
    if (info->si_code != SI_TIMER || info->si_value.sival_ptr != &sampler)
        instr_sampling_pass_on(info, context);
    else if (own_thread)
        on_timer(info, context);
    if (instr_restart_wait(context) && own_thread)
        postpone(own_thread);
    else if (own_thread)
        own_thread->restarts = 0;
    errno = saved_errno;
}

static struct sampled_thread *take_thread(void)
{
    for (unsigned i = 0; i < MOST_THREADS; i++) {
        unsigned used = i;
        atomic_compare_exchange_strong(&sampler.used_threads, &used, i + 1);
        if (!atomic_load(&sampler.threads[i].is_taken) &&
            !atomic_exchange(&sampler.threads[i].is_taken, true))
            return &sampler.threads[i];
    }
    if (sampler.has_table)
        instr_sample_table_miss_thread();
    return NULL;
}

static void disarm(struct sampled_thread *thread)
{
    int timer = atomic_exchange(&thread->timer, 0);
    if (timer)
        syscall(SYS_timer_delete, timer - 1);
}

/* The first period is cut at random, so that threads shorter than one get their share. The system
 * calls are made directly, since older C libraries allocate for a timer. */
static void arm(struct sampled_thread *thread)
{
    own_thread = thread;
    thread->id = instr_thread_id();
    pthread_setspecific(sampler.end_key, thread);
    instr_signals_add_stack(&thread->signal_stack);
    instr_stacks_begin_pace(&thread->pace);

    int timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = INSTR_SAMPLING_SIGNAL,
                             .sigev_value.sival_ptr = &sampler};
    event._sigev_un._tid = thread->id;
    if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) < 0) {
        if (sampler.has_table)
            instr_sample_table_miss_thread();
        return;
    }
    uint64_t period = NANOSECONDS / sampler.hz;
    uint64_t first = 1 + instr_hash((uint64_t)thread->id) % period;
    thread->first_due = instr_thread_nanoseconds() + first;
    atomic_store(&thread->periods, 0);
    syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){span_of(period), span_of(first)},
            NULL);
    atomic_store(&thread->timer, timer + 1);
    if (!atomic_load(&sampler.is_on))
        disarm(thread);
}

/* The kernel looks at a timer only on a tick, and a short thread may never meet one. */
static void count_overdue(const struct sampled_thread *thread)
{
    uint64_t now = instr_thread_nanoseconds(), counted = atomic_load(&thread->periods);
    uint64_t due =
        now < thread->first_due ? 0 : 1 + (now - thread->first_due) / (NANOSECONDS / sampler.hz);
    if (due > counted)
        instr_sample_table_count_placeless(due - counted);
}

static void end_thread(void *data)
{
    struct sampled_thread *thread = data;
    if (!is_ours() || thread->id != instr_thread_id())
        return;
    INSTR_SHELTERED(shelter);
    if (atomic_load(&thread->timer) && sampler.has_table)
        count_overdue(thread);
    if (thread == sampler.listened)
        sampler.listened = NULL;
    disarm(thread);
    own_thread = NULL;
    pthread_setspecific(sampler.end_key, NULL);
    instr_signals_remove_stack(thread->signal_stack);
    atomic_store(&thread->is_taken, false);
}

void instr_sampling_remove_thread(void)
{
    if (own_thread)
        end_thread(own_thread);
}

static void stop_timers(void)
{
    atomic_store(&sampler.is_on, false);
    for (size_t i = 0; i < atomic_load(&sampler.used_threads); i++)
        if (atomic_load(&sampler.threads[i].timer))
            disarm(&sampler.threads[i]);
}

static void yield_signal(const char *reason)
{
    if (is_sampling())
        instr_sample_table_mark_yielded();
    else if (sampler.has_stacks)
        atomic_store(&sampler.stopped_when, reason);
    if (is_ours())
        stop_timers();
    if (is_ours() && sampler.listener)
        sampler.listener(true);
    atomic_store(&sampler.is_on, false);
    instr_sampling_block_as_asked();
}

bool instr_sampling_keeps_signal(bool is_named)
{
    if (is_named && !sampler.has_table)
        instr_signals_give_back("the program blocked SIGURG, as if to wait for it");
    return atomic_load(&sampler.is_on);
}

/* An older kernel raises the signal at once, so a system call that goes on to block may fail. */
static bool spares_system_calls(void)
{
#ifdef __x86_64__
    enum { FIRST_MINOR = 9 };
#else
    enum { FIRST_MINOR = 17 };
#endif
    struct utsname system;
    char *rest = NULL;
    long major = uname(&system) == 0 ? strtol(system.release, &rest, 10) : 0;
    return major > 5 || (major == 5 && *rest && strtol(rest + 1, NULL, 10) >= FIRST_MINOR);
}

/* 0 for off, and -1 for nonsense. */
static long long rate_in(const char *text)
{
    long long hz = 0;
    bool is_off = !text || strcasecmp(text, "off") == 0;
    return is_off || instr_parse_integer(text, 0, INSTR_SAMPLES_MOST_HZ, &hz) ? hz : -1;
}

static uint32_t table_rate(void)
{
    long long hz = rate_in(instr_variable_text(INSTR_VAR_SAMPLE));
    if (hz < 0)
        sampler.fault = "INSTR_SAMPLE takes a rate from 1 to 10000 per second, such as 250";
    return (uint32_t)MAX(hz, 0);
}

/* A timer that was asked for runs on any kernel, so the stacks may use it. */
static uint32_t stack_rate(uint32_t table_hz)
{
    const char *text = instr_variable_text(INSTR_VAR_STACKS);
    long long hz = text && strcasecmp(text, "on") == 0 ? USUAL_HZ : rate_in(text);
    sampler.is_asked_for = hz > 0;
    if (hz < 0)
        sampler.unstacked_since = BAD_STACK_RATE;
    if (text)
        return (uint32_t)MAX(hz, 0);
    if (instr_variable_text(INSTR_VAR_METRICS)) /* the samples' own page faults would be counted */
        return 0;
    if (table_hz || spares_system_calls())
        return table_hz ? MIN(table_hz, USUAL_HZ) : USUAL_HZ;
    sampler.unstacked_since = "this kernel's timers can make a system call fail with EINTR; "
                              "INSTR_STACKS=250 accepts that, and INSTR_STACKS=off ends this note";
    return 0;
}

static bool switch_on(uint32_t hz)
{
    if (pthread_key_create(&sampler.end_key, end_thread) != 0 ||
        !instr_signals_borrow(INSTR_SAMPLING_SIGNAL, on_signal, yield_signal))
        return false;
    sampler.hz = hz;
    atomic_store(&sampler.pid, getpid());
    atomic_store(&sampler.is_on, true);
    return true;
}

static void start(void)
{
    if (instr_mode() == INSTR_MODE_OFF)
        return;
    uint32_t table_hz = table_rate(), stack_hz = stack_rate(table_hz), hz = MAX(table_hz, stack_hz);
    if (table_hz && !instr_sample_table_create(hz)) {
        sampler.fault = "INSTR_SAMPLE finds no memory";
    } else if (hz && switch_on(hz)) {
        sampler.has_table = table_hz > 0;
        sampler.has_stacks = stack_hz > 0;
        instr_stacks_start(stack_hz);
    } else if (table_hz) {
        sampler.fault = "INSTR_SAMPLE needs SIGURG, which the program handles itself";
    } else if (stack_hz) {
        sampler.unstacked_since = "the program handles SIGURG itself";
    }
}

/* Another library's constructor may record or start threads before ours has run. */
static void prepare(void)
{
    static atomic_bool is_prepared;
    if (!atomic_load(&is_prepared) && !atomic_exchange(&is_prepared, true)) {
        INSTR_SHELTERED(shelter);
        start();
    }
}

static void add_thread(void)
{
    bool is_armed = own_thread && own_thread->id == instr_thread_id();
    struct sampled_thread *thread =
        !is_armed && atomic_load(&sampler.is_on) && is_ours() ? take_thread() : NULL;
    if (thread)
        arm(thread);
}

void instr_sampling_add_location(struct instr_thread *location)
{
    if (sampler.has_table || sampler.has_stacks)
        add_thread();
    if (sampler.has_stacks)
        instr_stacks_attach(location);
}

__attribute__((constructor)) static void sample_first_thread(void)
{
    prepare();
    if (!atomic_load(&sampler.is_on))
        return;
    instr_sampling_unblock();
    INSTR_SHELTERED(shelter);
    add_thread();
}

const char *instr_sampling_listen(instr_sampling_listener *listener)
{
    prepare();
    if (!sampler.hz && !spares_system_calls())
        return "this kernel's timers can interrupt system calls (INSTR_SAMPLE=250 allows that)";
    if (!sampler.hz && !switch_on(USUAL_HZ))
        return "the program handles SIGURG itself";
    sample_first_thread();
    if (!own_thread || !atomic_load(&own_thread->timer))
        return "the kernel gave no timer";
    sampler.listener = listener;
    atomic_signal_fence(memory_order_release);
    sampler.listened = own_thread;
    return NULL;
}

static void *run_sampled(void *data)
{
    struct sampled_thread *thread = data;
    {
        INSTR_SHELTERED(shelter);
        arm(thread);
    }
    instr_sampling_unblock();
    return thread->routine(thread->argument);
}

int instr_sampling_create_thread(instr_thread_maker *create, pthread_t *id,
                                 const pthread_attr_t *attributes, void *(*routine)(void *),
                                 void *argument)
{
    prepare();
    struct sampled_thread *thread = is_sampling() ? take_thread() : NULL;
    if (!thread)
        return create(id, attributes, routine, argument);
    thread->routine = routine;
    thread->argument = argument;
    int error = create(id, attributes, run_sampled, thread);
    if (error)
        atomic_store(&thread->is_taken, false);
    return error;
}

/* A child has the handler, but no timers, and must not count in its parent's file. */
static void restart_in_child(void)
{
    sampler.listened = NULL;
    sampler.listener = NULL;
    own_thread = NULL;
    memset(sampler.threads, 0, atomic_exchange(&sampler.used_threads, 0) * sizeof *sampler.threads);
    instr_code_forget();
    instr_stacks_forget();
    if (!sampler.has_table || instr_sample_table_create(sampler.hz))
        atomic_store(&sampler.pid, getpid());
}

void instr_sampling_begin(void)
{
    prepare();
    if (sampler.fault) {
        instr_say_once("%s; nothing is sampled", sampler.fault);
        instr_note("Nothing was sampled: %s.", sampler.fault);
    }
    if (sampler.unstacked_since == BAD_STACK_RATE)
        instr_say_once("%s; no call stack is sampled", BAD_STACK_RATE);
    if (sampler.unstacked_since)
        instr_note("No call stacks were sampled, since %s.", sampler.unstacked_since);
    if (atomic_load(&sampler.is_on) && (sampler.has_table || sampler.has_stacks) && !is_ours())
        restart_in_child();
    if (!is_counting())
        return;
    int error = instr_sample_table_attach();
    if (error) {
        stop_timers();
        instr_say_once("cannot keep samples: %s", instr_error_text(error));
        instr_note("A process could not keep its samples: %s.", instr_error_text(error));
    }
}

struct instr_part *instr_sampling_part(void)
{
    return is_counting() ? instr_sample_table_part() : NULL;
}

void instr_sampling_end(void)
{
    if (!is_ours())
        return;
    stop_timers();
    if (atomic_load(&sampler.stopped_when))
        instr_note("Sampling stopped when %s.", atomic_load(&sampler.stopped_when));
    if (sampler.has_table)
        instr_sample_table_close();
}

static bool is_notable(void)
{
    INSTR_SHELTERED(shelter);
    return (sampler.has_table
                ? instr_sample_table_seconds()
                : (double)instr_thread_nanoseconds() / NANOSECONDS) >= NOTABLE_SECONDS;
}

/* Under `instr run`, a serial program has no event. One visit gives its samples a result. */
__attribute__((destructor)) static void record_eventless_program(void)
{
    static struct instr_region region = INSTR_REGION_INIT(
        NULL, INSTR_ROLE_CODE, INSTR_PARADIGM_USER, INSTR_REGION_USER_NAMED, NULL, 0, 0);
    if (!is_ours() || (!sampler.has_table && !sampler.is_asked_for) ||
        atomic_load(&instr_process.threads) || !is_notable())
        return;
    region.name = instr_settings()->program;
    uint64_t end = instr_now();
    instr_leave(instr_enter(&region, 0, NULL), end);
}
