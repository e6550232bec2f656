#include "common/launcher.h"

#include "common/error.h"

#include <stdlib.h>

/* One launcher may run under another, as mpirun does under Slurm. The inner ones come first. */
static const struct {
    const char *rank, *size, *mpi;
    const char *mark; /* what only the MPI's own launcher sets */
    bool needs_mark;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "openmpi", "OMPI_COMM_WORLD_SIZE", false},
    /* Open MPI 5's prterun, unless it is started as mpirun. It gives no size. */
    {"PMIX_RANK", NULL, "openmpi", "PRTE_LAUNCHED", true},
    {"PMI_RANK", "PMI_SIZE", "mpich", "MPI_LOCALNRANKS", false},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", "openmpi", NULL, false},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", NULL, NULL, false},
};

static const char *const job_names[] = {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "PMI_KVSNAME",
                                        "PMI_JOBID", "SLURM_JOB_ID"};

static int number_in(const char *variable)
{
    const char *text = variable ? getenv(variable) : NULL;
    int number = 0, digits = 0;
    for (; text && digits < 9 && text[digits] >= '0' && text[digits] <= '9'; digits++)
        number = 10 * number + text[digits] - '0';
    return digits > 0 && !text[digits] ? number : -1;
}

struct instr_launcher instr_launcher(void)
{
    struct instr_launcher found = {.rank = -1, .size = -1};
    for (size_t i = 0; i < INSTR_COUNT(launchers) && found.rank < 0; i++) {
        int rank = number_in(launchers[i].rank);
        if (rank >= 0 && (!launchers[i].needs_mark || getenv(launchers[i].mark)))
            found = (struct instr_launcher){rank,
                                            number_in(launchers[i].size),
                                            NULL,
                                            launchers[i].mpi,
                                            launchers[i].mark && getenv(launchers[i].mark),
                                            NULL};
    }
    /* Slurm also calls the script of a batch job rank 0, although it launched no step. */
    if (found.rank == 0 && !found.mpi && found.size < 0 && getenv("SLURM_JOB_ID"))
        found.rank = -1;
    if (found.is_mpis_own)
        found.name = found.mpi;
    else if (found.rank >= 0 && getenv("SLURM_STEP_NUM_TASKS"))
        found.name = "slurm";
    for (size_t i = 0; i < INSTR_COUNT(job_names) && !found.job; i++) {
        const char *job = getenv(job_names[i]);
        found.job = job && *job ? job : NULL;
    }
    return found;
}
