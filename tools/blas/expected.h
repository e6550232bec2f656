/* What `instr run --blas` has to say when the program has ended. */
#pragma once

#include <stdbool.h>

/** Says so if BLAS calls were asked for and `result`, an anchor file or a profile, has none. */
void blas_say_if_none_recorded(const char *result, bool is_profile);
