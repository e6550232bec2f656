/* What mpirun, mpiexec or srun has told this process about its job. Safe in a signal handler. */
#pragma once

#include <stdbool.h>

struct instr_launcher {
    int rank;         /* -1 without a launcher */
    int size;         /* -1 if it does not say */
    const char *job;  /* its name for the job, or NULL */
    const char *mpi;  /* "openmpi" or "mpich" if its variables are those of that MPI, else NULL */
    bool is_mpis_own; /* and not Slurm, which serves either MPI in the manner of the other too */
    const char *name; /* of the launcher itself: "openmpi", "mpich", "slurm", or NULL */
};

struct instr_launcher instr_launcher(void);
