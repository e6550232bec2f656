/* The value of --backend: [ROUTINE[:SMALLEST-LARGEST]=]BACKEND. */
#pragma once

#include "common/error.h"
#include "wrappers/blas/spool.h"

/** Sets the calls that `rule` takes, and leaves its libraries empty. Returns the BACKEND in `text`,
 *  or NULL for bad usage. */
const char *blas_rule_parse(struct blas_rule *rule, const char *text, struct instr_error *err);
