/* What `instr run --blas` has to say about calls that it does not see. */
#pragma once

#include "symbols/linkage.h"

/** Before the run: names a BLAS in the program or its libraries that is linked statically or has
 *  renamed symbols. */
void blas_say_if_unobservable(const char *program, const struct instr_linkage *linkage);

/** After it: says so if BLAS calls were asked for and `result`, an anchor file or a profile, has
 * none. */
void blas_say_if_none_recorded(const char *result, bool is_profile);
