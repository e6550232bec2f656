/* The ways in which builds of BLAS differ, found by calling them. */
#pragma once

#include <stdbool.h>

struct blas_convention {
    bool wide_integers;  /* 64 bits */
    bool hidden_results; /* a complex result goes through an extra first argument */
};

/** `handle` comes from dlopen. A library without idamax or zdotu is taken to be of the usual kind.
 */
struct blas_convention blas_convention_of(void *handle);

/** CBLAS's number for a letter of the argument `name`, and back. */
int blas_enum_of(const char *name, int letter);
int blas_letter_of(int number);
