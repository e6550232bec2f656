/* Times the kernels on a crew of cores. */
#pragma once

#include "common/terminal.h"
#include "cube/machine.h"
#include "tools/machine/crew.h"

struct measurement {
    struct machine *machine; /* gets the peak and the sweep of `crew` */
    enum machine_crew crew;
    size_t largest; /* bytes for each member: a power of two that no cache holds */
    int trials;
    struct instr_progress *progress; /* advances by 1 for each size */
};

/** A crew_job, for a struct measurement. */
void measure(struct crew *crew, unsigned member, void *data);

/** How many sizes there are up to `largest`. */
unsigned measure_size_count(size_t largest);
