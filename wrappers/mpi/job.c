#include "wrappers/mpi/job.h"

#include "measurement/api/job.h"
#include "wrappers/mpi/clocks.h"
#include "wrappers/mpi/comm.h"
#include "wrappers/mpi/completion.h"
#include "wrappers/mpi/lock.h"

#include <errno.h>
#include <sched.h>

enum { PATIENCE_SECONDS = 10 };

static bool has_joined;

/* A rank without the adapter never comes. Unlike our blocking collectives, this one cannot be
 * matched by a blocking one of the program's, and it lets us say why nothing happens. */
static void meet_all_ranks(int rank)
{
    MPI_Request request;
    int is_done = 0;
    uint64_t deadline = instr_now() + PATIENCE_SECONDS * instr_ticks_per_second();
    PMPI(Ibarrier)(MPI_COMM_WORLD, &request);
    while (instr_now() < deadline) {
        PMPI(Test)(&request, &is_done, MPI_STATUS_IGNORE);
        if (is_done)
            return;
        sched_yield();
    }
    instr_say("rank %d is still waiting for the others in MPI_Init. Every program of the job must "
              "be built with a wrapper compiler or started by `instr run`",
              rank);
    PMPI(Wait)(&request, MPI_STATUS_IGNORE);
}

void instr_mpi_expect_job(struct instr_mpi_call *call)
{
    instr_job_expect();
    instr_mpi_enter(call, NULL);
}

void instr_mpi_join_job(struct instr_mpi_call *call)
{
    int saved_errno = errno;
    int rank = 0;
    int size = 1;
    int threads = MPI_THREAD_MULTIPLE;
    PMPI(Comm_rank)(MPI_COMM_WORLD, &rank);
    PMPI(Comm_size)(MPI_COMM_WORLD, &size);
    PMPI(Query_thread)(&threads);
    instr_mpi_tables.is_needless = threads != MPI_THREAD_MULTIPLE;

    meet_all_ranks(rank);
    struct instr_job job = {0};
    if (rank == 0)
        instr_job_claim(&job);
    PMPI(Bcast)(&job, sizeof job, MPI_CHAR, 0, MPI_COMM_WORLD);
    instr_job_join(&job, (uint32_t)rank, (uint32_t)size);
    instr_mpi_define_world(rank, size);
    instr_mpi_clocks_start();
    has_joined = true;
    instr_job_begin_work();

    call->end = instr_now();
    errno = saved_errno;
}

void instr_mpi_leave_job(struct instr_mpi_call *call)
{
    if (!has_joined)
        return;
    has_joined = false;
    instr_job_end_work();
    instr_mpi_await_members(call, MPI_COMM_WORLD);
    instr_mpi_clocks_stop();
}

void instr_mpi_end_job(struct instr_mpi_call *call)
{
    instr_mpi_complete_abandoned(call);
    instr_job_finalize();
}

void instr_mpi_abort(struct instr_mpi_call *call, int code)
{
    instr_mpi_enter(call, NULL);
    instr_job_abort(code);
}

void instr_mpi_control(struct instr_mpi_call *call, int level)
{
    (void)call;
    if (level == 0 || level == 1)
        instr_probes_switch(level == 1);
}
