/* Takes all the accesses of a regular loop at once, which makes the first level fast. The figures
 * are those that single probes would give. */
#include "wrappers/footprint/access.h"

enum { FEWEST_ITERATIONS = 4 };

/* No sweep that the program survives is longer, and sums of such lengths do not wrap. */
#define LONGEST_SWEEP ((uintptr_t)1 << 46)

static uintptr_t spacing(const struct instr_memory_sweep *sweep)
{
    return sweep->step < 0 ? -(uintptr_t)sweep->step : (uintptr_t)sweep->step;
}

static uintptr_t lowest(const struct instr_memory_sweep *sweep, size_t iterations)
{
    return (uintptr_t)sweep->start - (sweep->step < 0 ? (iterations - 1) * spacing(sweep) : 0);
}

static uintptr_t length(const struct instr_memory_sweep *sweep, size_t iterations)
{
    return (iterations - 1) * spacing(sweep) + sweep->size;
}

/* Whether each byte meets the two in the same order if one sweep is made after the other. */
static bool are_separable(const struct instr_memory_sweep *one,
                          const struct instr_memory_sweep *other, size_t iterations)
{
    if (one->writes == other->writes)
        return true;
    if (one->start == other->start && one->step == other->step && one->size == other->size)
        return one->step == 0 || spacing(one) >= one->size;
    return lowest(one, iterations) + length(one, iterations) <= lowest(other, iterations) ||
           lowest(other, iterations) + length(other, iterations) <= lowest(one, iterations);
}

static bool can_take(const struct instr_memory_sweep *sweeps, size_t count, size_t iterations)
{
    for (size_t i = 0; i < count; i++) {
        uintptr_t extent;
        if (__builtin_mul_overflow(spacing(&sweeps[i]), iterations, &extent) ||
            extent > LONGEST_SWEEP || sweeps[i].size == 0)
            return false;
        for (size_t j = 0; j < i; j++)
            if (!are_separable(&sweeps[i], &sweeps[j], iterations))
                return false;
    }
    return true;
}

static void take(struct thread *thread, const struct instr_memory_sweep *sweep, size_t iterations)
{
    struct cursor *cursor = cursor_of(thread, sweep->site);
    if (!cursor)
        return;
    uintptr_t start = (uintptr_t)sweep->start, step = (uintptr_t)sweep->step;
    count_accesses(thread, cursor, start, sweep->size, 1);
    count_accesses(thread, cursor, start + step, sweep->size, 1);
    count_accesses(thread, cursor, start + 2 * step, sweep->size, iterations - 2);
    if (spacing(sweep) <= sweep->size) {
        mark_bytes(thread, cursor, lowest(sweep, iterations), length(sweep, iterations),
                   sweep->writes);
        return;
    }
    for (size_t i = 0; i < iterations; i++)
        mark_bytes(thread, cursor, start + i * step, sweep->size, sweep->writes);
}

int instr_memory_sweep(const struct instr_memory_sweep *sweeps, size_t count, size_t iterations,
                       instr_token loop)
{
    /* Outside the chosen regions, the loop need not call at all. */
    if (this_thread()->state > THREAD_FULL)
        return 1;
    if (run_is_full || iterations < FEWEST_ITERATIONS || !can_take(sweeps, count, iterations))
        return 0;
    struct thread *thread = thread_seize();
    if (!thread)
        return 0;
    for (size_t i = 0; i < count; i++)
        take(thread, &sweeps[i], iterations);
    if (loop && loop <= thread->depth)
        thread->frames[loop - 1].iterations += iterations;
    thread_release(thread);
    return 1;
}
