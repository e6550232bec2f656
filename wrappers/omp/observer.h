/* Rewritten code on libomp would be seen twice, so one of POMP and OMPT stands back. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

enum omp_observer { OMP_OBSERVER_OPEN, OMP_OBSERVER_POMP, OMP_OBSERVER_OMPT };
extern _Atomic enum omp_observer omp_observer;

/** Whether a loaded module holds rewritten constructs, unless libomp runs a mix of GCC's code and
 *  Clang's unchanged code. Only OMPT sees all of that. */
bool omp_is_left_to_pomp(void);

/** Decides, at the first call from rewritten code. */
enum omp_observer omp_settle_observer(void);

/** Leaves a note for each loaded module whose parallel regions POMP cannot see. */
void omp_note_unseen_modules(void);
