/* An installed MPI, as its own wrapper compilers describe it. */
#pragma once

#include "instrumenter/driver/compiler.h"

struct mpi_installation {
    char *mpicc;     /* NULL if configure was given its flags by hand */
    char *library;   /* the path of its C library; NULL if no MPI was found */
    const char *abi; /* see symbols/mpi_library.h */

    words includes, directories; /* the values of -I and -L */
    words allowances;            /* gfortran's -fallow-... */
    words libraries;             /* the values of -l */
    words linker_words;          /* such as -rpath and its value */
};

struct mpi_wish {
    const char *abi; /* or NULL for any */
    bool cxx, fortran;
    const struct compiler *compiler; /* finds what lies in none of the MPI's directories */
};

/** Takes the first of these that has the ABI: the MPI that the user has loaded, those that
 *  configure found, and the system's. Returns whether there is one. Free it either way. */
bool mpi_installation_find(struct mpi_installation *mpi, const struct mpi_wish *wish);

/** Adds what a wrapper's `-show` has printed. */
void mpi_installation_read(struct mpi_installation *mpi, const char *command_line);

/** The file of `-lNAME` in the MPI's own directories, for the caller to free; or NULL. */
char *mpi_installation_file(const struct mpi_installation *mpi, const char *name);

/** Returns the mpirun that comes with it, if the PATH would start another; otherwise NULL. */
char *mpi_installation_hidden_launcher(const struct mpi_installation *mpi);

void mpi_installation_free(struct mpi_installation *mpi);
