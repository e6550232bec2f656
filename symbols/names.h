/* From a function's symbol to its name. The compiler plugins, the hooks, sealing and the reports
 * all ask here, so that a function has one name. Nothing here exits. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The length of `symbol` without what a compiler or linker appended, such as `.constprop.0`,
 *  `._omp_fn.2` or `@GLIBC_2.2.5`. Symbols with equal stems are one function. */
size_t instr_symbol_stem(const char *symbol);

/** Returns that stem, for the caller to free. NULL when out of memory. */
char *instr_symbol_origin(const char *symbol);

/** Returns the name that a user knows: `mesh::refine(int)`, `module::procedure`. An OpenMP body
 *  keeps the suffix that tells it from its function. `fortran` drops the underscore of an external
 *  procedure, which the symbol alone does not give away. The caller frees it. NULL when out of
 *  memory. */
char *instr_symbol_name(const char *symbol, bool fortran);

/** A parallel region's body, a task's entry, or another helper that OpenMP lowering made. */
bool instr_symbol_is_outlined(const char *symbol);

/** A function of the C++ standard library, one that the compiler wrote, or one of Kokkos's
 *  tools interface. */
bool instr_symbol_is_internal(const char *symbol);

/** An entry point of MPI or of an OpenMP runtime that is recorded. */
bool instr_symbol_is_parallel(const char *symbol);

/** The call by which a thread asks the OpenMP runtime for more iterations. */
bool instr_symbol_is_dispatch(const char *symbol);

/** A function of the C library that prints a line of text. */
bool instr_symbol_is_message(const char *symbol);

/** A function written in C or Fortran, whose frames an exception may cross with no cleanup. */
bool instr_symbol_is_foreign(const char *symbol);

/** A header of the C++ standard library. */
bool instr_file_is_internal(const char *path);

/** That, or any other header of the system or the compiler. */
bool instr_file_is_system_header(const char *path);

#ifdef __cplusplus
}
#endif
