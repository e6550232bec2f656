/* Which MPI a build uses, its flags, and whether a program calls it. */
#pragma once

#include "instrumenter/driver/mpi_installation.h"

enum mpi_source {
    MPI_FROM_NOWHERE,
    MPI_FROM_US,        /* we add its flags, and its libraries if they are used */
    MPI_FROM_COMPILER,  /* the compiler is a wrapper that brings an MPI */
    MPI_FROM_ARGUMENTS, /* the user's arguments name its library */
};

struct mpi_choice {
    enum mpi_source source;
    struct mpi_installation installation; /* unless it is from us, only `library` and `abi` */
    bool is_requested;                    /* by --instr-mpi */
    bool is_declined;                     /* by --instr-mpi=none */
    bool is_named;                        /* the arguments name one of an MPI's libraries */
};

/** `wanted` is the value of --instr-mpi, or NULL. Free `choice->installation` either way. */
int mpi_choose(struct mpi_choice *choice, const char *wanted, enum language language,
               const struct compiler *compiler, const struct invocation *invocation,
               struct instr_error *err);

/** The file name of the adapter for an ABI; NULL if none is installed, or `abi` is NULL. */
const char *mpi_adapter(const char *abi);

/** An ABI in words, such as "Open MPI". */
const char *mpi_title(const char *abi);

/** Whether the argument is one of an MPI's libraries. */
bool mpi_is_library(const struct argument *argument);

/** Appends what finds mpi.h and the Fortran modules, after the user's own directories. */
void mpi_add_compile_flags(const struct mpi_choice *choice, const struct compiler *compiler,
                           bool fortran, words *out);

/** Appends the MPI's own libraries. */
void mpi_add_libraries(const struct mpi_installation *mpi, const struct compiler *compiler,
                       const struct invocation *invocation, words *out);

/** Appends what lets the loader find them, and the linker the others that lie beside them. */
void mpi_add_directories(const struct mpi_choice *choice, const struct invocation *invocation,
                         words *out);

/** A quick guess from the inputs' bytes, before the linker has said whether MPI is called. */
bool mpi_seems_used(const struct invocation *invocation);
