/* Rewritten code on libomp would be seen twice, so one of POMP and OMPT stands back. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

extern atomic_bool omp_is_observed_by_ompt;

/** Whether a loaded module holds rewritten constructs. */
bool omp_program_is_rewritten(void);
