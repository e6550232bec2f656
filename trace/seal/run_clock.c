/* Settles a run's time base from the clock readings and offsets in its journals. */
#include "trace/seal/run.h"

#include <math.h>

#include "common/clock.h"
#include "trace/read/decode.h"

#define NANOSECONDS 1000000000

/* Two readings closer than this give too rough a rate. */
enum { MIN_SPAN_NANOSECONDS = 1000000 };

/* How far the two readings of one moment may be apart, with much to spare. */
enum { READING_ERROR_NANOSECONDS = 500 };

/* A killed process could not take its last reading, but on its host we can take it now. */
static void read_clocks_now(struct instr_clock_def *reading)
{
    reading->ticks = instr_read_both_clocks(true, &reading->nanoseconds);
}

struct rate {
    double ticks_per_second; /* 0 if unknown */
    double error;            /* as a fraction of that */
};

static struct rate rate_of(const struct instr_run_process *process)
{
    struct instr_clock_def first = process->first_clock, last = process->last_clock;
    if (!process->has_clock)
        return (struct rate){0};
    if (last.frequency > 0)
        return (struct rate){(double)last.frequency, 0};
    if (last.source == INSTR_TICKS_MONOTONIC)
        return (struct rate){NANOSECONDS, 0};
    if (last.nanoseconds - first.nanoseconds < MIN_SPAN_NANOSECONDS && process->shares_our_boot)
        read_clocks_now(&last);
    if (last.nanoseconds <= first.nanoseconds || last.ticks <= first.ticks)
        return (struct rate){0};
    double span = (double)(last.nanoseconds - first.nanoseconds);
    return (struct rate){(double)(last.ticks - first.ticks) * NANOSECONDS / span,
                         READING_ERROR_NANOSECONDS / span};
}

static bool is_plausible(struct rate rate)
{
    return rate.ticks_per_second >= 1e3 && rate.ticks_per_second <= 1e13;
}

/* The processes of one host share a clock, so the best measure of its rate serves them all. */
static struct rate *rates_by_host(const struct instr_run *run)
{
    struct rate *rates = instr_alloc(run->trace->node_count, sizeof *rates);
    for (uint32_t i = 0; i < run->trace->process_count; i++) {
        struct rate rate = rate_of(&run->processes.items[i]);
        struct rate *best = &rates[run->trace->processes[i].node];
        if (is_plausible(rate) && (!is_plausible(*best) || rate.error < best->error))
            *best = rate;
    }
    return rates;
}

static double drift_between(struct rate own, struct rate common)
{
    double drift = common.ticks_per_second / own.ticks_per_second - 1;
    return fabs(drift) > own.error + common.error ? drift : 0;
}

/* Two hosts may have one name. */
static struct rate best_rate(const struct instr_run *run, uint32_t index, const struct rate *hosts)
{
    struct rate own = rate_of(&run->processes.items[index]);
    struct rate shared = hosts[run->trace->processes[index].node];
    return is_plausible(own) && drift_between(own, shared) != 0 ? own : shared;
}

/* A process that died before MPI_Finalize has one offset, which OTF2 would ignore. Its drift
 * follows from the two hosts' rates, which are measured against their system time. */
static void add_second_offset(struct instr_run_process *process, struct rate own,
                              struct rate common)
{
    enum { SECONDS_LATER = 1000 }; /* so that whole ticks give the slope exactly enough */
    double drift = is_plausible(own) ? drift_between(own, common) : 0;
    double span = SECONDS_LATER * (is_plausible(own) ? own : common).ticks_per_second;
    struct instr_clock_offset_def second = process->offsets.items[0];
    second.time += (uint64_t)span;
    second.offset = (int64_t)((uint64_t)second.offset + (uint64_t)(int64_t)(drift * span));
    if (second.time > process->offsets.items[0].time)
        instr_vec_push(&process->offsets, second);
    else
        process->offsets.count = 0;
}

void instr_run_settle_clocks(struct instr_run *run)
{
    struct rate *hosts = rates_by_host(run), rate = {0}, common = {0};
    bool has_clock = false;
    for (uint32_t i = 0; i < run->trace->process_count && !is_plausible(rate); i++) {
        rate = rate_of(&run->processes.items[i]);
        common = best_rate(run, i, hosts);
        has_clock |= run->processes.items[i].has_clock;
    }
    if (!is_plausible(rate)) {
        rate = common = (struct rate){NANOSECONDS, 0};
        if (has_clock)
            instr_run_note(run, "The run ended before its clock's rate was measured, so times in "
                                "seconds are off by a constant factor.");
    }
    run->trace->ticks_per_second = (uint64_t)rate.ticks_per_second;
    for (uint32_t i = 0; i < run->trace->process_count; i++)
        if (run->processes.items[i].offsets.count == 1)
            add_second_offset(&run->processes.items[i], best_rate(run, i, hosts), common);
    free(hosts);
}

static bool is_running(const struct instr_run *run, uint32_t index)
{
    return run->trace->processes[index].ending == INSTR_ENDED_NOT_YET &&
           run->processes.items[index].pulse;
}

void instr_run_settle_horizon(struct instr_run *run)
{
    /* One that is further behind than this has lost its keeper, and must not hold the rest back. */
    enum { LONGEST_LAG_SECONDS = 45 };
    uint64_t newest = 0, lag = LONGEST_LAG_SECONDS * run->trace->ticks_per_second;
    for (uint32_t i = 0; i < run->trace->process_count; i++) {
        const struct instr_run_process *process = &run->processes.items[i];
        if (is_running(run, i) && instr_run_global_time(process, process->pulse) > newest)
            newest = instr_run_global_time(process, process->pulse);
    }
    uint64_t horizon = newest;
    for (uint32_t i = 0; i < run->trace->process_count; i++) {
        const struct instr_run_process *process = &run->processes.items[i];
        uint64_t time = instr_run_global_time(process, process->pulse);
        if (is_running(run, i) && time < horizon && newest - time <= lag)
            horizon = time;
    }
    for (uint32_t i = 0; i < run->trace->process_count; i++) {
        struct instr_run_process *process = &run->processes.items[i];
        uint64_t end = instr_run_local_time(process, horizon);
        if (is_running(run, i))
            process->end_time = end && end < process->pulse ? end : process->pulse;
    }
}

uint64_t instr_run_global_time(const struct instr_run_process *process, uint64_t local_time)
{
    if (process->offsets.count == 0)
        return local_time;
    const struct instr_clock_offset_def *from = process->offsets.items;
    while (from + 1 < &instr_vec_last(&process->offsets) && local_time > from[1].time)
        from++;
    int64_t change = (int64_t)((uint64_t)from[1].offset - (uint64_t)from->offset);
    struct instr_clock_segment segment = {
        .begin = from->time,
        .offset = from->offset,
        .slope = (double)change / (double)(from[1].time - from->time),
    };
    return instr_clock_correct(&segment, local_time);
}

uint64_t instr_run_local_time(const struct instr_run_process *process, uint64_t global_time)
{
    /* The correction never decreases, so bisection finds the last tick that is not too late. */
    uint64_t low = process->offsets.count ? process->offsets.items[0].time : global_time;
    if (process->offsets.count == 0 || instr_run_global_time(process, low) >= global_time)
        return process->offsets.count ? 0 : global_time;
    for (uint64_t step = UINT64_C(1) << 50; step > 0; step /= 2)
        if (instr_run_global_time(process, low + step) <= global_time)
            low += step;
    return low;
}
