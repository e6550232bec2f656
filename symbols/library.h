/* What users call a program or library. */
#pragma once

#include <stdbool.h>

/** By its name, which ends in ".so" or has ".so." in it. */
bool instr_path_is_library(const char *path);

/** "FFTW" for /usr/lib/libfftw3.so.3, "libm" for libm.so.6, and a program's own name. Returns a
 *  new string. */
char *instr_library_name(const char *path);
