/* Shorthands for the expressions of blas.table. They use the names of a routine's arguments. */
#pragma once

#include <sys/param.h>

/* The order of the matrix that is applied from `side`. */
#define SIDE (side == 'L' ? m : n)
#define OP(plain, transposed) (trans == 'N' ? (plain) : (transposed))

/* The leading terms of a Householder factorisation. */
#define QR(m, n) (2 * MIN(m, n) * MIN(m, n) * (MAX(m, n) - MIN(m, n) / 3))

/* How many singular vectors go to an array of their own. */
#define KEPT(job, all) ((job) == 'A' ? (all) : (job) == 'S' ? MIN(m, n) : 0)
#define LEFT (jobz == 'O' && m < n ? m : KEPT(jobz, m))
#define RIGHT (jobz == 'O' && m >= n ? n : KEPT(jobz, n))
