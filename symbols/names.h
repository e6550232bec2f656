/* From a function's symbol to the name of its region. */
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Returns `symbol` without the suffix of a compiler's clone, such as `.constprop.0`.
 *  The caller frees it. NULL when out of memory. */
char *instr_symbol_origin(const char *symbol);

/** Returns the name that a user knows: `mesh::refine(int)`, `module::procedure`. C++ names are
 *  demangled if the process holds a C++ runtime. The caller frees it. NULL when out of memory. */
char *instr_symbol_name(const char *symbol, bool fortran);

/** A parallel region's body, a task's entry, or another helper that OpenMP lowering made. */
bool instr_symbol_is_outlined(const char *symbol);

/** A function of the C++ standard library, or one that the compiler wrote. */
bool instr_symbol_is_internal(const char *symbol);

/** An entry point of MPI or of an OpenMP runtime that is recorded. */
bool instr_symbol_is_parallel(const char *symbol);

/** The call by which a thread asks the OpenMP runtime for more iterations. */
bool instr_symbol_is_dispatch(const char *symbol);

/** A function written in C or Fortran, whose frames an exception may cross with no cleanup. */
bool instr_symbol_is_foreign(const char *symbol);

/** A header of the C++ standard library. */
bool instr_file_is_internal(const char *path);

#ifdef __cplusplus
}
#endif
