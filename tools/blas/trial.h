/* One distinct call, made again with seeded data. Each attempt runs in a process of its own. */
#pragma once

#include "tools/blas/backends.h"
#include "tools/blas/fill.h"
#include "tools/blas/shape.h"
#include "wrappers/blas/convention.h"

/** An array, the status, or the function's result. */
struct blas_operand {
    const char *name;
    int argument; /* -1 for the result */
    struct array array;
    size_t offset; /* in an attempt's memory */
};

struct blas_trial {
    struct blas_shape shape;
    int64_t size;
    struct blas_operand operands[BLAS_MOST_WORDS];
    unsigned operand_count;
    size_t bytes;
};

struct blas_library {
    const struct blas_backend *backend;
    void *blas, *lapack;
    struct blas_convention convention;
};

enum blas_ending { BLAS_RETURNED, BLAS_ABSENT, BLAS_FAILED };

struct blas_attempt {
    enum blas_ending ending;
    char failure[80];
    double seconds; /* the shortest of the repetitions */
    char *memory;   /* the operands after the call */
    size_t bytes;
};

enum blas_verdict { BLAS_CORRECT, BLAS_PERTURBED, BLAS_WRONG };

struct blas_difference {
    enum blas_verdict verdict;
    double error;                  /* the largest, relative to its operand's largest element */
    const struct blas_operand *in; /* NULL if all are equal */
    long expected_at, found_at;    /* they differ where the order of results is free */
};

/** Returns NULL, or why the call cannot be made again. */
const char *blas_trial_plan(struct blas_trial *trial, const struct blas_shape *shape,
                            uint64_t seed);

/** The value that a replay gives to the scalar `argument`. */
void blas_trial_scalar(const struct blas_trial *trial, const struct blas_argument *argument,
                       double parts[2]);

int blas_library_open(struct blas_library *library, const struct blas_backend *backend,
                      struct instr_error *err);

struct blas_attempt blas_trial_run(const struct blas_trial *trial,
                                   const struct blas_library *library, bool is_timed);
void blas_attempt_free(struct blas_attempt *attempt);

/** Both attempts have returned. */
struct blas_difference blas_trial_compare(const struct blas_trial *trial, const char *expected,
                                          const char *found);

/** The largest error that rounding explains. */
double blas_trial_tolerance(const struct blas_trial *trial);

/** Writes a C program that makes the call on both backends and prints the element that differs. */
void blas_trial_print_reproducer(FILE *out, const struct blas_trial *trial,
                                 const struct blas_difference *difference,
                                 const struct blas_backend *reference,
                                 const struct blas_backend *backend);
