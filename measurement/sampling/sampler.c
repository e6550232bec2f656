/* The timers and their signal.
 *
 * A timer on a thread's own processor time fires only while that thread runs, and the kernel raises
 * its signal on the way back to user code, so no blocked system call is ever interrupted. That
 * holds only while the signal is not left pending, for sigwait to take or ppoll to unblock: the
 * program therefore cannot block it. SIGURG is all but unused, and harmless wherever it strays. */
#include "measurement/api/sampling.h"

#include "common/text.h"
#include "common/variables.h"
#include "measurement/api/event.h"
#include "measurement/api/next.h"
#include "measurement/interpose/signals.h"
#include "measurement/process/settings.h"
#include "measurement/process/shelter.h"
#include "measurement/sampling/table.h"
#include "trace/format/samples_format.h"
#include "common/thread_id.h"

#include <errno.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum { SIGNAL = SIGURG, MOST_THREADS = 4096, NANOSECONDS = 1000000000 };

/* A process without events is worth a result of its own after this much processor time. Below it
 * are the shells and helpers of a job script. */
#define NOTABLE_SECONDS 0.1

struct sampled_thread {
    atomic_bool is_taken;
    atomic_int timer; /* the kernel's id plus one, or 0 */
    pid_t id;
    uint64_t first_due;       /* the thread's processor time, in nanoseconds */
    _Atomic uint64_t periods; /* counted so far */
    void *(*routine)(void *);
    void *argument;
};

static struct {
    uint32_t hz;       /* 0 unless sampling was asked for and has started */
    _Atomic pid_t pid; /* of the process that has the timers and the table */
    atomic_bool is_on; /* false again once the timers are gone */
    const char *fault;
    pthread_key_t end_key;
    struct sampled_thread threads[MOST_THREADS];
} sampler;

static INSTR_TLS struct sampled_thread *own_thread;

INSTR_NEXT(pthread_sigmask)
INSTR_NEXT(sigprocmask)

static bool is_ours(void)
{
    return atomic_load(&sampler.pid) && atomic_load(&sampler.pid) == getpid();
}

static bool is_sampling(void)
{
    return atomic_load(&sampler.is_on) && is_ours();
}

static uintptr_t interrupted_address(const ucontext_t *context)
{
#if defined(__x86_64__)
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return context->uc_mcontext.pc;
#else
    (void)context;
    return 0; /* lies in no mapping, so the sample counts as lost */
#endif
}

static void on_timer(int number, siginfo_t *info, void *context)
{
    (void)number;
    if (info->si_code != SI_TIMER || info->si_value.sival_ptr != &sampler || !own_thread)
        return;
    int saved_errno = errno;
    /* Such time is ours, and not that of the C library, where the signal gets through. */
    uintptr_t address = instr_shelter_held_signal_back() ? (uintptr_t)instr_shelter_end
                                                         : interrupted_address(context);
    uint64_t periods = 1 + (uint64_t)info->si_overrun;
    instr_sample_table_count(address, periods);
    atomic_fetch_add(&own_thread->periods, periods);
    errno = saved_errno;
}

static struct sampled_thread *take_thread(void)
{
    for (size_t i = 0; i < MOST_THREADS; i++)
        if (!atomic_load(&sampler.threads[i].is_taken) &&
            !atomic_exchange(&sampler.threads[i].is_taken, true))
            return &sampler.threads[i];
    instr_sample_table_miss_thread();
    return NULL;
}

static void disarm(struct sampled_thread *thread)
{
    int timer = atomic_exchange(&thread->timer, 0);
    if (timer)
        syscall(SYS_timer_delete, timer - 1);
}

static struct timespec span_of(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / NANOSECONDS),
                             (long)(nanoseconds % NANOSECONDS)};
}

static uint64_t processor_time(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS + (uint64_t)now.tv_nsec;
}

/* The first period is cut at random, so that threads shorter than one get their share. The system
 * calls are made directly, since older C libraries allocate for a timer. */
static void arm(struct sampled_thread *thread)
{
    own_thread = thread;
    thread->id = instr_thread_id();
    pthread_setspecific(sampler.end_key, thread);

    int timer;
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGNAL, .sigev_value.sival_ptr = &sampler};
    event._sigev_un._tid = thread->id;
    if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) < 0) {
        instr_sample_table_miss_thread();
        return;
    }
    uint64_t period = NANOSECONDS / sampler.hz;
    uint64_t first = 1 + instr_hash((uint64_t)thread->id) % period;
    thread->first_due = processor_time() + first;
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
    uint64_t now = processor_time(), counted = atomic_load(&thread->periods);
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
    if (atomic_load(&thread->timer))
        count_overdue(thread);
    disarm(thread);
    own_thread = NULL;
    atomic_store(&thread->is_taken, false);
}

static void stop_timers(void)
{
    atomic_store(&sampler.is_on, false);
    for (size_t i = 0; i < MOST_THREADS; i++)
        if (atomic_load(&sampler.threads[i].timer))
            disarm(&sampler.threads[i]);
}

/* The program is about to install a handler of its own. */
static void yield_signal(void)
{
    if (is_sampling()) {
        stop_timers();
        instr_sample_table_mark_yielded();
    }
    atomic_store(&sampler.is_on, false);
}

/* It may have come blocked from the launcher, or with a new thread's attributes. */
static void unblock_signal(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGNAL);
    next_pthread_sigmask()(SIG_UNBLOCK, &set, NULL);
}

static uint32_t wanted_rate(void)
{
    const char *text = instr_variable_text(INSTR_VAR_SAMPLE);
    long long hz = 0;
    if (text && strcasecmp(text, "off") != 0 &&
        !instr_parse_integer(text, 0, INSTR_SAMPLES_MOST_HZ, &hz)) {
        sampler.fault = "INSTR_SAMPLE takes a rate from 1 to 10000 per second, such as 250";
        return 0;
    }
    return (uint32_t)hz;
}

static void start(void)
{
    uint32_t hz = instr_mode() == INSTR_MODE_OFF ? 0 : wanted_rate();
    if (hz == 0)
        return;
    if (!instr_sample_table_create(hz) || pthread_key_create(&sampler.end_key, end_thread) != 0) {
        sampler.fault = "INSTR_SAMPLE finds no memory";
    } else if (!instr_signals_borrow(SIGNAL, on_timer, yield_signal)) {
        sampler.fault = "INSTR_SAMPLE needs SIGURG, which the program handles itself";
    } else {
        sampler.hz = hz;
        atomic_store(&sampler.pid, getpid());
        atomic_store(&sampler.is_on, true);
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

void instr_sampling_add_thread(void)
{
    if (!is_sampling() || (own_thread && own_thread->id == instr_thread_id()))
        return;
    struct sampled_thread *thread = take_thread();
    if (thread)
        arm(thread);
}

__attribute__((constructor)) static void sample_first_thread(void)
{
    prepare();
    if (!is_sampling())
        return;
    unblock_signal();
    INSTR_SHELTERED(shelter);
    instr_sampling_add_thread();
}

static void *run_sampled(void *data)
{
    struct sampled_thread *thread = data;
    {
        INSTR_SHELTERED(shelter);
        arm(thread);
    }
    unblock_signal();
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
    memset(sampler.threads, 0, sizeof sampler.threads);
    if (instr_sample_table_create(sampler.hz))
        atomic_store(&sampler.pid, getpid());
}

void instr_sampling_begin(void)
{
    prepare();
    if (sampler.fault) {
        instr_say_once("%s; nothing is sampled", sampler.fault);
        instr_note("Nothing was sampled: %s.", sampler.fault);
    }
    if (atomic_load(&sampler.is_on) && !is_ours())
        restart_in_child();
    if (!is_ours())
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
    return is_ours() ? instr_sample_table_part() : NULL;
}

void instr_sampling_end(void)
{
    if (!is_ours())
        return;
    stop_timers();
    instr_sample_table_close();
}

/* Under `instr run`, a serial program has no event. One visit gives its samples a result. */
__attribute__((destructor)) static void record_eventless_program(void)
{
    static struct instr_region region = INSTR_REGION_INIT(
        NULL, INSTR_ROLE_CODE, INSTR_PARADIGM_USER, INSTR_REGION_USER_NAMED, NULL, 0, 0);
    if (!is_ours() || atomic_load(&instr_process.threads))
        return;
    {
        INSTR_SHELTERED(shelter);
        if (instr_sample_table_seconds() < NOTABLE_SECONDS)
            return;
    }
    region.name = instr_settings()->program;
    uint64_t end = instr_now();
    instr_leave(instr_enter(&region, 0, NULL), end);
}

static const sigset_t *without_signal(int how, const sigset_t *set, sigset_t *copy)
{
    if (!set || how == SIG_UNBLOCK || !atomic_load(&sampler.is_on))
        return set;
    *copy = *set;
    sigdelset(copy, SIGNAL);
    return copy;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
INSTR_EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *previous)
{
    sigset_t copy;
    return next_pthread_sigmask()(how, without_signal(how, set, &copy), previous);
}

INSTR_EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *previous)
{
    sigset_t copy;
    return next_sigprocmask()(how, without_signal(how, set, &copy), previous);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
