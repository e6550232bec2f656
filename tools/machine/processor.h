/* What hwloc says of this host's processor. */
#pragma once

#include "common/vec.h"

struct cache {
    int level;
    size_t bytes;
    unsigned cores; /* that share it */
};

struct processor {
    char name[128];
    INSTR_VEC(int) cpus;            /* one for each core that this process may use */
    INSTR_VEC(struct cache) caches; /* for data, the smallest first */
};

void processor_describe(struct processor *processor);
void processor_free(struct processor *processor);
