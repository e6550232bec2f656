/* The OpenMP lock functions. */
#pragma once

#include "instrumenter/rewriter/directive.h"

struct rw_lock_function {
    const char *name;
    const char *replacement; /* NULL if the call stays, between POMP_Enter and POMP_Leave */
    bool has_result;
};

/** Returns the function called `name`, or NULL. */
const struct rw_lock_function *rw_find_lock_function(const struct rw_source *source,
                                                     struct rw_span name);

/** As rw_site, for a function without a replacement. */
char *rw_lock_site(const struct rw_source *source, const struct rw_lock_function *function);
