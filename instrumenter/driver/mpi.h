/* Which MPI a build uses, its flags, and whether a program calls it. */
#pragma once

#include "instrumenter/driver/compiler.h"

/** An MPI as configure found it. The texts are empty if it found none. */
struct mpi_installation {
    const char *name; /* as in --instr-mpi */
    const char *adapter;
    const char *mpicc, *mpirun;
    const char *c_flags, *fortran_flags;
    const char *c_libraries, *cxx_libraries, *fortran_libraries;
};

enum { MPI_OPENMPI, MPI_MPICH, MPI_INSTALLATION_COUNT };
extern const struct mpi_installation mpi_installations[MPI_INSTALLATION_COUNT];

enum mpi_source {
    MPI_FROM_US,        /* we add its flags, and its libraries if they are used */
    MPI_FROM_COMPILER,  /* the compiler is an MPI's own wrapper */
    MPI_FROM_ARGUMENTS, /* the user's arguments name its libraries */
};

struct mpi_choice {
    const struct mpi_installation *installation; /* NULL: none, or one that we cannot record */
    enum mpi_source source;
    bool requested; /* by --instr-mpi */
};

/** `wanted` is the value of --instr-mpi, or NULL. */
int mpi_choose(struct mpi_choice *choice, const char *wanted, const struct compiler *compiler,
               const struct invocation *invocation, struct instr_error *err);

/** Whether the argument is one of an MPI's libraries. */
bool mpi_is_library(const struct argument *argument);

/** Appends what finds mpi.h and the Fortran modules, after the user's own directories. */
void mpi_add_compile_flags(const struct mpi_choice *choice, const struct compiler *compiler,
                           bool fortran, words *out);

/** Appends the MPI's own libraries. */
void mpi_add_libraries(const struct mpi_installation *mpi, enum language language,
                       const struct invocation *invocation, words *out);

/** A quick guess from the inputs' bytes, before the linker has said whether MPI is called. */
bool mpi_seems_used(const struct invocation *invocation);
