/* Draws the program's calls, one lane per thread. Failures are left in the store. */
#pragma once

#include "tools/blas/store.h"

#include <stdio.h>

void blas_timeline_svg(struct blas_store *store, FILE *out);
void blas_timeline_tikz(struct blas_store *store, FILE *out);
