/* Which functions the adapter seems to have.
 *
 * It wraps functions that the program's MPI may lack. A program that looks for one of those, by a
 * weak symbol or by dlsym, must find ours exactly if it would have found the library's. So as the
 * adapter is loaded, it takes the others out of its own table of symbols.
 *
 * The linker is kept from seeing them by link/libinstr-mpi-ABI.so, which has the adapter's name and
 * only the symbols of MPI 3.1. */
#pragma once

#include <stdbool.h>

#pragma GCC visibility push(hidden)

struct instr_mpi_offer {
    void *wrapper;          /* of an optional function */
    void *(*resolve)(void); /* returns the wrapper if instr_mpi_is_offered, or else NULL */
};

/** From the generator. The last is all zeros. */
extern const struct instr_mpi_offer instr_mpi_offers[];

/** Whether a loaded module that is no adapter defines this function. */
bool instr_mpi_is_offered(const char *name);

#pragma GCC visibility pop
