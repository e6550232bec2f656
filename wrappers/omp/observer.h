/* Rewritten code on libomp would be seen twice, so one of POMP and OMPT stands back. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

extern atomic_bool omp_is_observed_by_ompt;

/** Whether a loaded module holds rewritten constructs. */
bool omp_program_is_rewritten(void);

/** Leaves a note for each loaded module whose parallel regions POMP cannot see. */
void omp_note_unseen_modules(void);
