/* Settles a run's time base from the clock readings and offsets in its journals. */
#include "trace/seal/run.h"

#include "common/clock.h"
#include "trace/read/decode.h"

#define NANOSECONDS 1000000000

/* Two readings closer than this give too rough a rate. */
enum { MIN_SPAN_NANOSECONDS = 1000000 };

/* Hosts whose rates differ by less have the same kind of clock, and the rest is noise. */
#define SAME_RATE_TOLERANCE 1e-3

/* A killed process could not take its last reading, but on its host we can take it now. */
static void read_clocks_now(struct instr_clock_def *reading)
{
#ifdef __x86_64__
    if (reading->source != INSTR_TICKS_TSC)
        return;
    instr_monotonic_nanoseconds(); /* the first call is slow */
    reading->nanoseconds = instr_monotonic_nanoseconds();
    reading->ticks = __builtin_ia32_rdtsc();
#else
    (void)reading;
#endif
}

/* In ticks per second, or 0 if unknown. */
static double rate_of(const struct instr_run_process *process)
{
    struct instr_clock_def first = process->first_clock, last = process->last_clock;
    if (!process->has_clock)
        return 0;
    if (last.frequency > 0)
        return (double)last.frequency;
    if (last.source == INSTR_TICKS_MONOTONIC)
        return NANOSECONDS;
    if (last.nanoseconds - first.nanoseconds < MIN_SPAN_NANOSECONDS && process->shares_our_boot)
        read_clocks_now(&last);
    if (last.nanoseconds <= first.nanoseconds || last.ticks <= first.ticks)
        return 0;
    return (double)(last.ticks - first.ticks) * NANOSECONDS /
           (double)(last.nanoseconds - first.nanoseconds);
}

static bool is_plausible(double rate)
{
    return rate >= 1e3 && rate <= 1e13;
}

/* OTF2 ignores a single offset, which is all that a process has if it died before MPI_Finalize. */
static void add_second_offset(struct instr_run_process *process, double trace_rate)
{
    struct instr_clock_offset_def second = process->offsets.items[0];
    double rate = rate_of(process);
    if (!is_plausible(rate) || (rate > trace_rate * (1 - SAME_RATE_TOLERANCE) &&
                                rate < trace_rate * (1 + SAME_RATE_TOLERANCE)))
        rate = trace_rate;
    second.time += (uint64_t)rate;
    second.offset = (int64_t)((uint64_t)second.offset + (uint64_t)trace_rate - (uint64_t)rate);
    if (second.time > process->offsets.items[0].time)
        instr_vec_push(&process->offsets, second);
    else
        process->offsets.count = 0;
}

void instr_run_settle_clocks(struct instr_run *run)
{
    double rate = 0;
    bool has_clock = false;
    for (size_t i = 0; i < run->processes.count && !is_plausible(rate); i++) {
        rate = rate_of(&run->processes.items[i]);
        has_clock |= run->processes.items[i].has_clock;
    }
    if (!is_plausible(rate)) {
        rate = NANOSECONDS;
        if (has_clock)
            instr_run_note(run, "The run ended before its clock's rate was measured, so times in "
                                "seconds are off by a constant factor.");
    }
    run->trace->ticks_per_second = (uint64_t)rate;
    instr_vec_each (process, &run->processes)
        if (process->offsets.count == 1)
            add_second_offset(process, rate);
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
