/* The kernel's own counts for a thread. They come from getrusage and the thread's clock, and so
 * need no PMU, no PAPI and no leave to use perf_event_open. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/resource.h>

/** One moment's values. Each system call is made when a counter first needs it. Start zeroed. */
struct instr_kernel_sample {
    bool has_usage;
    struct rusage usage;
};

struct instr_kernel_counter {
    const char *name, *unit, *description;
    uint64_t (*read)(struct instr_kernel_sample *sample);
};

/** Ends with a NULL name. */
extern const struct instr_kernel_counter instr_kernel_counters[];

/** Takes any letter case, and `_` for `-`. Returns NULL for an unknown name. */
const struct instr_kernel_counter *instr_kernel_counter_find(const char *name);
