/* Finds the function that a call would have reached without us, and those that rules put in its
 * place. The answer depends on the caller, since a module that was loaded with RTLD_LOCAL may
 * bring a BLAS of its own.
 *
 * Nothing here takes a lock, because the loader calls BLAS from constructors while it holds its
 * own. Threads that race make equal objects. Nothing is freed, and errno is preserved. */
#pragma once

#include "wrappers/blas/convention.h"
#include "wrappers/blas/routines.h"
#include "wrappers/blas/spool.h"
#include "wrappers/support/module.h"

#include <stdatomic.h>

struct blas_target {
    void *function;
    struct blas_module *library;
    int64_t smallest, largest; /* the sizes that it takes */
};

enum blas_reading {
    BLAS_READ_INT32,
    BLAS_READ_INT64,
    BLAS_READ_LETTER,
    BLAS_TAKE_INT32,
    BLAS_TAKE_INT64,
    BLAS_TAKE_ENUM,
    BLAS_READ_REAL,
    BLAS_READ_COMPLEX,
    BLAS_TAKE_REAL, /* from a floating-point register */
    BLAS_READ_LATER,
};

struct blas_source {
    uint8_t reading, word;
};

struct blas_binding {
    const struct blas_entry *entry;
    uint8_t value_count, scalar_count, route_count;
    uint32_t wanted; /* a bit for each value that is read before the call */
    /* If not 0, the only wanted value is a 32-bit length, and the flops are this many times it. */
    double flops_per_element;
    int8_t info_value; /* the index of the status, or -1 */
    struct blas_source info, values[BLAS_MOST_INTEGERS], scalars[BLAS_MOST_SCALARS];
    struct blas_target original, routes[]; /* the first route that fits a size takes it */
};

struct blas_module {
    struct address_range range;
    atomic_bool is_library; /* some call is passed to it */
    bool is_adapter;
    uint16_t number;
    uintptr_t base;
    char *path; /* empty for the program; "?" for code in no file */
    struct blas_module *next;
    _Atomic(struct blas_binding *) bindings[]; /* of its calls, by entry */
};

struct blas_module *blas_module_at(const void *address);

/** `outer` made the call that this one is part of, or is NULL. If no library has the routine, the
 *  process ends as it would have in the loader. */
struct blas_binding *blas_bind(struct blas_module *caller, const struct blas_module *outer,
                               unsigned index, const struct blas_settings *settings);
