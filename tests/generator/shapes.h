/* The programs that a simulated job can run. */
#pragma once

#include "tests/generator/job.h"

struct shape {
    const char *name;
    uint32_t default_ranks; /* 1 means no MPI, unless more are asked for */
    uint32_t default_threads;
    void (*run)(struct job *job, uint64_t count);
};

/** Returns NULL for an unknown name. */
const struct shape *shape_named(const char *name);
