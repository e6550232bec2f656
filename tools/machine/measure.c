#include "tools/machine/measure.h"

#include "common/clock.h"
#include "common/quantile.h"
#include "common/vec.h"
#include "tools/machine/kernels.h"

#include <math.h>
#include <sys/mman.h>

enum {
    SMALLEST = 4096,
    MOST_TRIALS = 15,
    PEAK_TRIALS_PER_TRIAL = 8,
    BYTES_PER_READING = 4 << 20, /* of the clock */
    ROUNDS_PER_READING = 100000,
    /* Between two arrays, so that they do not compete for the same cache sets. */
    GAP = 2048,
};

static const double TRIAL_SECONDS = 0.01;

/* STREAM's convention: the bytes that the source code reads and writes, and not those that a
 * cache fetches before a store. */
static const struct {
    unsigned arrays, accesses;
} shapes[KERNEL_COUNT] = {
    [KERNEL_FILL] = {1, 1}, [KERNEL_COPY] = {2, 2}, [KERNEL_DAXPY] = {2, 3}, [KERNEL_SUM] = {1, 1}};

static double stream_rate(enum machine_kernel kernel, char *memory, size_t bytes)
{
    size_t length = bytes / shapes[kernel].arrays;
    size_t passes = bytes < BYTES_PER_READING ? BYTES_PER_READING / bytes : 1;
    double start = instr_monotonic_seconds(), elapsed, moved = 0;
    do {
        widest_kernels()->stream[kernel](memory, memory + length + GAP, length, passes);
        moved += (double)(length * passes * shapes[kernel].accesses);
        elapsed = instr_monotonic_seconds() - start;
    } while (elapsed < TRIAL_SECONDS);
    return moved / elapsed;
}

static double flop_rate(void)
{
    double start = instr_monotonic_seconds(), elapsed, flops = 0;
    do {
        flops += widest_kernels()->multiply_add(ROUNDS_PER_READING);
        elapsed = instr_monotonic_seconds() - start;
    } while (elapsed < TRIAL_SECONDS);
    return flops / elapsed;
}

/* The sum that ends one trial starts the next on all members at once. */
static double median_stream_rate(struct crew *crew, unsigned member, int trials,
                                 enum machine_kernel kernel, char *memory, size_t bytes)
{
    double rates[MOST_TRIALS];
    trials = trials < MOST_TRIALS ? trials : MOST_TRIALS;
    for (int trial = 0; trial < trials; trial++)
        rates[trial] = crew_sum(crew, member, stream_rate(kernel, memory, bytes));
    return instr_quantile(rates, (size_t)trials, 0.5);
}

unsigned measure_size_count(size_t largest)
{
    unsigned count = 0;
    for (size_t bytes = SMALLEST; bytes <= largest && count < MACHINE_MAX_SIZES; bytes *= 2)
        count++;
    return count;
}

void measure(struct crew *crew, unsigned member, void *data)
{
    const struct measurement *job = data;
    /* Each member touches its own pages first, which puts them in its NUMA domain. */
    size_t mapped = job->largest + GAP;
    char *memory = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        instr_out_of_memory();
    widest_kernels()->stream[KERNEL_FILL](memory, NULL, mapped, 1);
    crew_sum(crew, member, 0);

    unsigned count = measure_size_count(job->largest);
    for (unsigned i = 0; i < count; i++) {
        size_t bytes = (size_t)SMALLEST << i;
        struct machine_stream stream = {.bytes = (double)bytes};
        for (int kernel = 0; kernel < KERNEL_COUNT; kernel++)
            stream.rates[kernel] =
                median_stream_rate(crew, member, job->trials, kernel, memory, bytes);
        if (member == 0) {
            job->machine->sweep[job->crew][i] = stream;
            instr_progress_advance(job->progress, 1);
        }
    }
    munmap(memory, mapped);

    /* A peak is a limit, so it is the best trial. */
    double peak = 0;
    for (int trial = 0; trial < job->trials * PEAK_TRIALS_PER_TRIAL; trial++)
        peak = fmax(peak, crew_sum(crew, member, flop_rate()));
    if (member == 0) {
        job->machine->size_count[job->crew] = count;
        job->machine->peak[job->crew] = peak;
    }
}
