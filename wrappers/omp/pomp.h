/* What the files that define the POMP functions share. */
#pragma once

#include "instr/pomp.h"
#include "wrappers/omp/observer.h"
#include "wrappers/omp/stack.h"

/** Exports `function` under a Fortran name, with no underscore after it, with one and with two. */
#define FORTRAN_NAMES(name, function) \
    FORTRAN_NAME(name, function);     \
    FORTRAN_NAME(name##_, function);  \
    FORTRAN_NAME(name##__, function)
#define FORTRAN_NAME(name, function) \
    extern __typeof__(function) name __attribute__((alias(#function), visibility("default")))

static inline bool pomp_stands_back(void)
{
    enum omp_observer observer = atomic_load_explicit(&omp_observer, memory_order_relaxed);
    return observer != OMP_OBSERVER_POMP &&
           (observer == OMP_OBSERVER_OMPT || omp_settle_observer() == OMP_OBSERVER_OMPT);
}

/** The calling thread's state, or NULL if POMP calls are not recorded. */
static inline struct omp_thread *pomp_thread(void)
{
    return pomp_stands_back() ? NULL : omp_thread();
}
