#include "measurement/sampling/stacks.h"

#include "common/thread_id.h"
#include "common/variables.h"
#include "measurement/api/clock.h"
#include "measurement/api/job.h"
#include "measurement/record/budget.h"
#include "measurement/sampling/log.h"
#include "trace/format/profile_format.h"

#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

/* A thread's rate halves each time it has taken the samples of this many seconds at the full rate.
 * So a log grows with the logarithm of the run's length. */
enum { FULL_RATE_SECONDS = 64, MOST_HALVINGS = 12, FASTEST_TICK_HZ = 1000 };

enum { NANOSECONDS = 1000000000, MOST_MICROSECONDS = (1 << 28) - 1 };

static uint32_t rate;
static bool has_callers;
static INSTR_TLS bool is_first_thread;
static struct instr_stack_log *early_log;

void instr_stacks_start(uint32_t hz)
{
    rate = hz;
    has_callers = strcmp(instr_variable_text(INSTR_VAR_CALLERS), "0") != 0;
    is_first_thread = instr_thread_id() == getpid();
}

void instr_stacks_forget(void)
{
    early_log = NULL;
}

static long voluntary_switches(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

void instr_stacks_begin_pace(struct instr_stack_pace *pace)
{
    *pace = (struct instr_stack_pace){.switches = voluntary_switches()};
}

void instr_stacks_attach(struct instr_thread *thread)
{
    if (is_first_thread && early_log && !thread->stack_log)
        instr_stack_log_attach(thread->stack_log = early_log, thread->number);
    is_first_thread = false;
}

/* The log cannot be thinned out, so the rate halves with each such part of the budget. */
static uint64_t budget_halvings(const struct instr_stack_log *log)
{
    enum { PART_OF_BUDGET = 64, MOST = 16 };
    const struct instr_thread *newest = atomic_load(&instr_process.threads);
    uint64_t bytes = (log->sample_count + log->frame_count) * sizeof(struct instr_stack_record);
    if (!newest || instr_mode() != INSTR_MODE_TRACE)
        return 0;
    return MIN(bytes * (newest->number + 1) / (instr_budget() / PART_OF_BUDGET + 1), MOST);
}

static bool is_due(const struct instr_stack_log *log, const struct instr_stack_pace *pace)
{
    uint64_t halvings =
        log->sample_count / ((uint64_t)FULL_RATE_SECONDS * MIN(rate, FASTEST_TICK_HZ));
    uint64_t period = (uint64_t)(NANOSECONDS / rate)
                      << (MIN(halvings, MOST_HALVINGS) + budget_halvings(log));
    return !log->is_full && pace->nanoseconds >= period - period / 16;
}

/* Unless the thread has blocked, it could have run ever since the previous sample or event. */
static void place_in_profile(struct instr_stack_record *sample, const struct instr_thread *thread,
                             uint64_t since, uint64_t now)
{
    const struct instr_profile_header *tree = thread ? thread->tree.header : NULL;
    sample->node = tree ? tree->current : 0;
    sample->microseconds = sample->number;
    since = tree ? MAX(since, tree->last_time) : now;
    if (now > since && !(sample->flags & INSTR_SAMPLE_HAS_BLOCKED))
        sample->microseconds = (uint32_t)MIN(
            MAX(sample->number, (now - since) / (instr_ticks_per_second() / 1000 + 1) * 1000),
            MOST_MICROSECONDS);
}

static void add_sample(struct instr_stack_log *log, const struct instr_thread *thread,
                       struct instr_stack_pace *pace, const struct instr_tick *tick)
{
    if (!log || !is_due(log, pace))
        return;
    if (!instr_budget_keeps(thread, instr_now())) {
        *pace = (struct instr_stack_pace){0, instr_now(), voluntary_switches()};
        return;
    }
    struct instr_stack_trace trace;
    instr_unwind(log->unwinder, tick->context, &trace);
    struct instr_stack_pace next = {0, instr_now(), voluntary_switches()};
    struct instr_stack_record sample = {
        .flags = (next.switches != pace->switches ? INSTR_SAMPLE_HAS_BLOCKED : 0) |
                 (tick->is_in_script ? INSTR_SAMPLE_IN_SCRIPT : 0),
        .number = MIN(pace->nanoseconds / 1000, MOST_MICROSECONDS),
        .time = next.time,
    };
    if (instr_mode() == INSTR_MODE_PROFILE)
        place_in_profile(&sample, thread, pace->time, next.time);
    instr_stack_log_add(log, &trace, sample);
    *pace = next;
}

static bool is_gate_open(void)
{
    return !(instr_gate() & (INSTR_GATE_CLOSED | INSTR_GATE_HELD));
}

/* A log is no part of the state that an interrupted probe may be changing. The flag only makes a
 * thread that ends the recording wait for this one. */
static void add_to_location(struct instr_stack_pace *pace, const struct instr_tick *tick)
{
    struct instr_thread *thread = tick->thread;
    bool was_idle = instr_thread_activity(thread) == INSTR_IDLE;
    if (was_idle)
        instr_thread_set_activity(thread, INSTR_BUSY);
    if (is_gate_open()) {
        if (!thread->stack_log && (thread->stack_log = instr_stack_log_new(has_callers)))
            instr_stack_log_attach(thread->stack_log, thread->number);
        add_sample(thread->stack_log, thread, pace, tick);
    }
    if (was_idle)
        instr_thread_set_activity(thread, INSTR_IDLE);
}

void instr_stacks_take(struct instr_stack_pace *pace, const struct instr_tick *tick)
{
    pace->nanoseconds += tick->nanoseconds;
    if (!is_gate_open())
        return;
    if (instr_thread_is_ours(tick->thread))
        add_to_location(pace, tick);
    else if (is_first_thread)
        add_sample(early_log ? early_log : (early_log = instr_stack_log_new(has_callers)), NULL,
                   pace, tick);
    else
        pace->nanoseconds = 0;
}
