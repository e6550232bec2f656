#include "wrappers/mpi/sessions.h"

#include "common/vec.h"
#include "wrappers/mpi/handles.h"

bool instr_mpi_has_world;

static INSTR_VEC(instr_mpi_session) sessions;

/* Held across calls of MPI, all local, so that no thread ends a session that another one asks. */
static instr_lock lock;

void instr_mpi_add_session(instr_mpi_session session)
{
    instr_lock_take(&lock);
    bool has_room = instr_vec_try_reserve(&sessions, sessions.count + 1);
    if (has_room)
        sessions.items[sessions.count++] = session;
    instr_lock_drop(&lock);
    if (!has_room)
        instr_mpi_out_of_memory();
}

bool instr_mpi_remove_session(instr_mpi_session session)
{
    instr_lock_take(&lock);
    size_t at = 0;
    while (at < sessions.count && sessions.items[at] != session)
        at++;
    bool was_open = at < sessions.count;
    if (was_open)
        sessions.items[at] = sessions.items[--sessions.count];
    instr_lock_drop(&lock);
    return was_open;
}

bool instr_mpi_has_sessions(void)
{
    instr_lock_take(&lock);
    bool has_sessions = sessions.count > 0;
    instr_lock_drop(&lock);
    return has_sessions;
}

MPI_Group instr_mpi_session_group(instr_mpi_session session)
{
    MPI_Group group = MPI_GROUP_NULL;
    PMPI_AS(int (*)(instr_mpi_session, const char *, MPI_Group *),
            Group_from_session_pset)(session, "mpi://WORLD", &group);
    return group;
}

void instr_mpi_translate(MPI_Group group, int count, const int *ranks, int *world_ranks)
{
    MPI_Group world = MPI_GROUP_NULL;
    instr_lock_take(&lock);
    if (instr_mpi_has_world)
        PMPI(Comm_group)(MPI_COMM_WORLD, &world);
    else if (sessions.count > 0)
        world = instr_mpi_session_group(sessions.items[0]);
    if (world != MPI_GROUP_NULL) {
        PMPI(Group_translate_ranks)(group, count, ranks, world, world_ranks);
        PMPI(Group_free)(&world);
    } else {
        for (int i = 0; i < count; i++)
            world_ranks[i] = MPI_UNDEFINED;
    }
    instr_lock_drop(&lock);
}
