/* Python's own hooks are not used: they slow a loop of small calls by half and more, and belong to
 * the script's profiler or debugger. A timer samples the stack while the thread runs, and the calls
 * in which it blocks are timed. Other time off the processor is given to no function. */
#include "wrappers/python/observer.h"

#include "common/variables.h"
#include "measurement/api/job.h"
#include "measurement/api/location.h"
#include "measurement/api/sampling.h"
#include "measurement/api/script.h"
#include "wrappers/python/interpreter.h"
#include "wrappers/python/stacks.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/resource.h>

/* Blocking for less than the first is not worth an event. A call looks for other blocking if the
 * second has passed without a sample. */
enum { SHORTEST_BLOCK_MICROSECONDS = 100, LOOK_MICROSECONDS = 1000 };

_Thread_local bool python_is_sampled __attribute__((tls_model("initial-exec")));
static _Thread_local bool is_main __attribute__((tls_model("initial-exec")));

static char version[64];
static const char *_Atomic unsampled_since; /* the reason, or NULL */
static atomic_bool has_told;

/* The main thread's own. */
static struct {
    volatile bool is_busy; /* keeps the signal handler out */
    uint64_t ticks_per_microsecond;
    /* At the latest look. */
    uint64_t time, processor_nanoseconds;
    long switches;
    uint64_t unsampled_ticks; /* processor time that no sample stands for yet */
    uintptr_t checked_pages[PYTHON_CHECKED_PAGES];
} self;

/* Not before the process records, or each helper of a job script would speak. */
static void tell(void)
{
    if (atomic_load_explicit(&has_told, memory_order_relaxed) || atomic_exchange(&has_told, true))
        return;
    if (!instr_script_read)
        instr_note("%s is not supported, so the script's functions are not shown. The usual builds "
                   "of 3.9 to 3.13 are.",
                   version);
    else if (unsampled_since)
        instr_note("Python functions lack the time of their own code, since %s.", unsampled_since);
    else
        instr_note("The times of Python functions are estimates, from samples of the main thread.");
}

static uint64_t microseconds(uint64_t count)
{
    if (!self.ticks_per_microsecond)
        self.ticks_per_microsecond = instr_ticks_per_second() / 1000000 + 1;
    return count * self.ticks_per_microsecond;
}

/* If the thread gave up the processor since the latest look, it was blocked in a call that we do
 * not know. Records that, as far as it lies before `time`. Waiting for a core stays with the work.
 */
static void look(uint64_t time)
{
    int saved_errno = errno;
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    uint64_t nanoseconds = instr_thread_nanoseconds();
    errno = saved_errno;
    uint64_t running = microseconds((nanoseconds - self.processor_nanoseconds) / 1000);
    if (self.time && usage.ru_nvcsw != self.switches &&
        time > self.time + running + microseconds(SHORTEST_BLOCK_MICROSECONDS))
        instr_script_record(
            &(struct instr_script_span){INSTR_SPAN_STOPPED, NULL, self.time, time - running});
    self.unsampled_ticks += self.time ? running : 0;
    self.time = instr_now();
    self.processor_nanoseconds = nanoseconds;
    self.switches = usage.ru_nvcsw;
}

static bool is_recorded(void)
{
    return instr_location_exists() && python_is_running() && instr_script_has_turn();
}

static void take_sample(void)
{
    struct instr_script_span span = {INSTR_SPAN_SAMPLE, .end = instr_now()};
    look(span.end);
    span.begin = span.end - self.unsampled_ticks - 1;
    self.unsampled_ticks = 0;
    memset(self.checked_pages, 0, sizeof self.checked_pages);
    struct python_memory memory = {.care = PYTHON_CHECK, .checked = self.checked_pages};
    if (is_recorded() && python_find_callers(&memory, &span.callers)) {
        tell();
        instr_script_record(&span);
    }
}

static void on_timer(bool has_lost_signal)
{
    if (has_lost_signal) {
        unsampled_since = "the script took SIGURG, our timer's signal, for itself";
        atomic_store(&has_told, false);
    } else if (!self.is_busy && instr_location_exists()) {
        take_sample();
    }
}

static void set_busy(bool is_busy)
{
    atomic_signal_fence(memory_order_seq_cst);
    self.is_busy = is_busy;
    atomic_signal_fence(memory_order_seq_cst);
}

void python_has_blocked(uint64_t since)
{
    if (self.is_busy || !instr_location_exists())
        return;
    struct instr_script_span span = {INSTR_SPAN_BLOCKED, NULL, since, instr_now()};
    if (span.end - since < microseconds(SHORTEST_BLOCK_MICROSECONDS) || !is_recorded())
        return;
    set_busy(true);
    look(0);
    struct python_memory memory = {.care = PYTHON_TRUST};
    if (python_find_callers(&memory, &span.callers) && span.callers)
        instr_script_record(&span);
    set_busy(false);
}

static const struct instr_callers *read_callers(uint64_t time)
{
    if (!instr_script_has_turn())
        return NULL;
    if (python_is_sampled && !self.is_busy && time > self.time + microseconds(LOOK_MICROSECONDS)) {
        set_busy(true);
        look(time);
        set_busy(false);
    }
    struct python_memory memory = {.care = is_main ? PYTHON_TRUST : PYTHON_COPY};
    const struct instr_callers *callers;
    python_find_callers(&memory, &callers);
    if (callers)
        tell();
    return callers;
}

static bool can_check_memory(void)
{
    struct python_memory memory = {.care = PYTHON_COPY};
    return python_word(&memory, (uintptr_t)version) != 0;
}

/* A child has no timer. */
static void stop_in_child(void)
{
    python_is_sampled = false;
    unsampled_since = "forked processes are not sampled";
    atomic_store(&has_told, false);
}

static void start(void)
{
    enum python_support support = python_recognise(version, sizeof version);
    if (support == PYTHON_ABSENT || instr_mode() == INSTR_MODE_OFF ||
        strcmp(instr_variable_text(INSTR_VAR_CALLERS), "0") == 0)
        return;
    instr_at_exit(tell);
    if (support == PYTHON_UNSUPPORTED)
        return;
    is_main = true;
    instr_script_read = read_callers;
    unsampled_since = can_check_memory() ? instr_sampling_listen(on_timer)
                                         : "the system forbids process_vm_readv";
    python_is_sampled = !unsampled_since;
    pthread_atfork(NULL, NULL, stop_in_child);
}

__attribute__((constructor)) static void start_quietly(void)
{
    int saved_errno = errno;
    start();
    errno = saved_errno;
}
