/* The loops that find a machine's limits, for the widest vectors that it has. */
#pragma once

#include "cube/machine.h"

#include <stddef.h>

/** Arrays start at, and are a multiple of, this many bytes. */
enum { KERNEL_BLOCK = 512 };

struct kernels {
    const char *instructions;

    /** Goes `passes` times over arrays of `bytes` each. fill and sum use only `a`. */
    void (*stream[KERNEL_COUNT])(void *a, const void *b, size_t bytes, size_t passes);

    /** Runs independent multiply-adds on registers. Returns how many flops. */
    double (*multiply_add)(size_t rounds);
};

const struct kernels *widest_kernels(void);
