/* The kernel's own counts for a thread. They come from getrusage and the thread's clock, and so
 * need no PMU, no PAPI and no leave to use perf_event_open. */
#pragma once

#include <stdint.h>
#include <sys/resource.h>

struct instr_kernel_counter {
    const char *name, *unit, *description;
    /** Takes the value from the thread's usage. NULL for task-clock, which is the thread's clock.
     */
    uint64_t (*extract)(const struct rusage *usage);
};

/** Ends with a NULL name. */
extern const struct instr_kernel_counter instr_kernel_counters[];

/** Takes any letter case, and `_` for `-`. Returns NULL for an unknown name. */
const struct instr_kernel_counter *instr_kernel_counter_find(const char *name);
