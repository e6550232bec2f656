#include "wrappers/mpi/job.h"

#include "common/launcher.h"
#include "measurement/api/define.h"
#include "measurement/api/job.h"
#include "wrappers/mpi/clocks.h"
#include "wrappers/mpi/comm.h"
#include "wrappers/mpi/completion.h"
#include "wrappers/mpi/lock.h"
#include "wrappers/mpi/sessions.h"

#include <errno.h>
#include <sched.h>

enum { PATIENCE_SECONDS = 10 };

/* Threads may open sessions and make their communicators side by side. */
static struct {
    instr_lock lock;
    bool has_joined;
    bool have_ranks_met; /* kept by rank 0 */
    bool has_had_sessions, has_had_world;
    bool is_to_meet_at_end; /* of the last session */
    struct instr_job place;
} job;

/* A rank without the adapter never comes. Unlike our blocking collectives, this one cannot be
 * matched by a blocking one of the program's, and it lets us say why nothing happens. */
static void await_all_ranks(const struct instr_mpi_call *call, MPI_Comm comm)
{
    MPI_Request request;
    int is_done = 0;
    uint64_t deadline = instr_now() + PATIENCE_SECONDS * instr_ticks_per_second();
    PMPI(Ibarrier)(comm, &request);
    while (instr_now() < deadline) {
        PMPI(Test)(&request, &is_done, MPI_STATUS_IGNORE);
        if (is_done)
            return;
        sched_yield();
    }
    instr_say("rank %d is still waiting for the others in %s. Every program of the job must be "
              "built with a wrapper compiler or started by `instr run`",
              instr_mpi_world.rank, call->function->region.name);
    PMPI(Wait)(&request, MPI_STATUS_IGNORE);
}

/* The lock is held. On all ranks but 0, `job.place` is known. */
static void join_once(void)
{
    if (job.has_joined)
        return;
    job.has_joined = true;
    if (instr_mpi_world.rank == 0)
        instr_job_claim(&job.place);
    instr_job_join(&job.place, (uint32_t)instr_mpi_world.rank, (uint32_t)instr_mpi_world.size);
}

/* `all` has the ranks in their order. Of two meetings at once, only rank 0 can say which is first.
 */
static void meet(MPI_Comm all)
{
    struct {
        bool is_first;
        struct instr_job place;
    } word = {0};
    if (instr_mpi_world.rank == 0) {
        instr_lock_take(&job.lock);
        join_once();
        word.place = job.place;
        word.is_first = !job.have_ranks_met;
        job.have_ranks_met = true;
        instr_lock_drop(&job.lock);
    }
    PMPI(Bcast)(&word, sizeof word, MPI_CHAR, 0, all);
    if (!word.is_first)
        return;
    instr_lock_take(&job.lock);
    job.place = word.place;
    join_once();
    instr_lock_drop(&job.lock);
    instr_mpi_clocks_start(all);
}

static void say_if_alone(void)
{
    struct instr_launcher launcher = instr_launcher();
    if (instr_mpi_world.size == 1 && launcher.size > 1 && launcher.rank == 0)
        instr_say(
            "the launcher started %d processes, but MPI makes each a job of its own. Is it the "
            "launcher of another MPI than the program's?",
            launcher.size);
}

/* Returns whether this is the first that the process hears of its rank. The lock is held. */
static bool learn_rank(MPI_Group all)
{
    int rank = 0, size = 1;
    PMPI(Group_rank)(all, &rank);
    PMPI(Group_size)(all, &size);
    PMPI(Group_free)(&all);
    if (instr_mpi_world.size > 0)
        return false;
    instr_mpi_define_world(rank, size);
    say_if_alone();
    return true;
}

void instr_mpi_expect_job(struct instr_mpi_call *call)
{
    instr_job_expect();
    instr_mpi_enter(call, NULL);
}

void instr_mpi_join_job(struct instr_mpi_call *call)
{
    int saved_errno = errno;
    int threads = MPI_THREAD_MULTIPLE;
    MPI_Group all;
    PMPI(Query_thread)(&threads);
    PMPI(Comm_group)(MPI_COMM_WORLD, &all);
    instr_lock_take(&job.lock);
    if (!job.has_had_sessions)
        instr_mpi_tables.is_needless = threads != MPI_THREAD_MULTIPLE;
    instr_mpi_has_world = job.has_had_world = true;
    bool is_start = learn_rank(all);
    instr_lock_drop(&job.lock);

    await_all_ranks(call, MPI_COMM_WORLD);
    meet(MPI_COMM_WORLD);
    if (is_start)
        instr_job_begin_work();
    call->end = instr_now();
    errno = saved_errno;
}

void instr_mpi_leave_job(struct instr_mpi_call *call)
{
    if (!instr_mpi_has_world)
        return;
    instr_mpi_has_world = false;
    if (!instr_mpi_has_sessions())
        instr_job_end_work();
    instr_mpi_await_members(call, MPI_COMM_WORLD);
    instr_mpi_clocks_stop(MPI_COMM_WORLD);
}

void instr_mpi_end_job(struct instr_mpi_call *call)
{
    if (!instr_mpi_has_sessions())
        instr_mpi_complete_abandoned(call);
    instr_job_finalize();
}

void instr_mpi_open_session(struct instr_mpi_call *call, instr_mpi_session session)
{
    int saved_errno = errno;
    instr_mpi_add_session(session);
    instr_lock_take(&job.lock);
    job.has_had_sessions = true;
    if (instr_mpi_tables.is_needless)
        instr_mpi_tables.is_needless = false;
    if (instr_mpi_world.size == 0 && learn_rank(instr_mpi_session_group(session))) {
        uint32_t rank = (uint32_t)instr_mpi_world.rank, size = (uint32_t)instr_mpi_world.size;
        if (rank == 0)
            join_once();
        else /* sealing goes by this, and a launcher may not have told it */
            instr_define(&(struct instr_definition){.kind = INSTR_DEF_RANK, .rank = {rank, size}});
        instr_job_begin_work();
    }
    instr_lock_drop(&job.lock);
    call->end = instr_now();
    errno = saved_errno;
}

void instr_mpi_await_job(struct instr_mpi_call *call, MPI_Comm handle)
{
    int saved_errno = errno;
    call->object = instr_mpi_spans_world(handle) ? &job : NULL;
    if (call->object) {
        await_all_ranks(call, handle);
        call->end = instr_now();
    }
    errno = saved_errno;
}

void instr_mpi_meet_job(struct instr_mpi_call *call, MPI_Comm handle)
{
    static struct instr_region joining =
        INSTR_REGION_INIT("instr::join", INSTR_ROLE_ARTIFICIAL, INSTR_PARADIGM_MPI, 0, "MPI", 0, 0);
    if (!call->object)
        return;
    int saved_errno = errno;
    instr_token token = instr_enter(&joining, call->end, NULL);
    int is_inter = 0;
    MPI_Comm merged = handle, all;
    PMPI(Comm_test_inter)(handle, &is_inter);
    if (is_inter)
        PMPI(Intercomm_merge)(handle, 0, &merged);
    PMPI(Comm_split)(merged, 0, instr_mpi_world.rank, &all);
    meet(all);
    PMPI(Comm_free)(&all);
    if (is_inter)
        PMPI(Comm_free)(&merged);
    __atomic_store_n(&job.is_to_meet_at_end, true, __ATOMIC_RELAXED);
    instr_leave(token, instr_now());
    errno = saved_errno;
}

/* MPI lets the end of a session wait for all with whom it has had a communicator. */
static void meet_at_end(instr_mpi_session session)
{
    MPI_Group group = instr_mpi_session_group(session);
    MPI_Comm all = MPI_COMM_NULL;
    PMPI_AS(int (*)(MPI_Group, const char *, MPI_Info, MPI_Errhandler, MPI_Comm *),
            Comm_create_from_group)(group, "instr::clocks", MPI_INFO_NULL, MPI_ERRORS_RETURN, &all);
    PMPI(Group_free)(&group);
    if (all == MPI_COMM_NULL)
        return;
    instr_mpi_clocks_stop(all);
    PMPI(Comm_free)(&all);
}

void instr_mpi_close_session(struct instr_mpi_call *call, const instr_mpi_session *session)
{
    instr_mpi_enter(call, NULL);
    instr_lock_take(&job.lock);
    call->object = session && instr_mpi_remove_session(*session) ? (void *)session : NULL;
    bool meets = call->object && !instr_mpi_has_sessions() && !job.has_had_world &&
                 __atomic_exchange_n(&job.is_to_meet_at_end, false, __ATOMIC_RELAXED);
    instr_lock_drop(&job.lock);
    int saved_errno = errno;
    if (meets && instr_mpi_clocks_are_several())
        meet_at_end(*session);
    errno = saved_errno;
}

void instr_mpi_end_session(struct instr_mpi_call *call)
{
    const instr_mpi_session *session = call->object;
    instr_lock_take(&job.lock);
    if (session && call->result != MPI_SUCCESS)
        instr_mpi_add_session(*session);
    else if (session && !instr_mpi_has_world && !instr_mpi_has_sessions())
        instr_mpi_end_job(call);
    instr_lock_drop(&job.lock);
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
