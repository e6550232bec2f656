/* sessions SCENE: rank 0 waits 200 ms for a message from the last rank, on a communicator that
 * comes from a session. */
#include "common.h"

#if HAS_MPI4

static MPI_Session open_session(void)
{
    MPI_Info info;
    MPI_Session session;
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "MPI_THREAD_MULTIPLE");
    MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Info_free(&info);
    return session;
}

/* The ranks from `first` to `last`, in that order. -1 is the highest. */
static MPI_Group group_of(MPI_Session session, int first, int last)
{
    MPI_Group all, group;
    int size;
    MPI_Group_from_session_pset(session, "mpi://WORLD", &all);
    MPI_Group_size(all, &size);
    int range[1][3] = {{(first + size) % size, (last + size) % size, 1}};
    range[0][2] = range[0][0] > range[0][1] ? -1 : 1;
    MPI_Group_range_incl(all, 1, range, &group);
    MPI_Group_free(&all);
    return group;
}

static MPI_Comm comm_of(MPI_Session session, int first, int last, const char *tag)
{
    MPI_Comm comm;
    MPI_Group group = group_of(session, first, last);
    MPI_Comm_create_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    return comm;
}

static void find_rank(MPI_Session session)
{
    MPI_Group all = group_of(session, 0, -1);
    MPI_Group_rank(all, &rank);
    MPI_Group_size(all, &ranks);
    MPI_Group_free(&all);
}

__attribute__((noinline)) static void late(void)
{
    usleep(200000);
}

/* `sender` and `receiver` are what the last rank and rank 0 are called in `comm`. */
__attribute__((noinline)) static void exchange(MPI_Comm comm, int sender, int receiver)
{
    int value = 0;
    MPI_Barrier(comm);
    if (rank == ranks - 1) {
        late();
        MPI_Send(&value, 1, MPI_INT, receiver, 0, comm);
    } else if (rank == 0) {
        MPI_Recv(&value, 1, MPI_INT, sender, 0, comm, IGNORE);
    }
    MPI_Comm_free(&comm);
}

static void use_and_close(MPI_Session session)
{
    find_rank(session);
    exchange(comm_of(session, 0, -1, "all"), ranks - 1, 0);
    MPI_Session_finalize(&session);
}

static void alone(void)
{
    use_and_close(open_session());
}

/* The first session ends before the second, whose communicator has the ranks in reverse. */
static void several(void)
{
    MPI_Session first = open_session(), second = open_session();
    find_rank(first);
    MPI_Session_finalize(&first);
    exchange(comm_of(second, -1, 0, "reversed"), 0, ranks - 1);
    MPI_Session_finalize(&second);
}

static void inside(void)
{
    MPI_Init(NULL, NULL);
    use_and_close(open_session());
    MPI_Finalize();
}

static void around(void)
{
    MPI_Session session = open_session();
    MPI_Init(NULL, NULL);
    MPI_Barrier(WORLD);
    MPI_Finalize();
    use_and_close(session);
}

/* Only one rank has a session. */
static void lonely(void)
{
    MPI_Comm comm;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    if (rank == 0) {
        MPI_Session session = open_session();
        comm = comm_of(session, 0, 0, "own");
        MPI_Comm_free(&comm);
        MPI_Session_finalize(&session);
    }
    MPI_Comm_dup(WORLD, &comm);
    exchange(comm, ranks - 1, 0);
    MPI_Finalize();
}

static void bridge(MPI_Session session)
{
    MPI_Comm comm;
    MPI_Group sides[] = {group_of(session, 0, 0), group_of(session, -1, 1)};
    MPI_Intercomm_create_from_groups(sides[rank > 0], 0, sides[rank == 0], 0, "bridge",
                                     MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&sides[0]);
    MPI_Group_free(&sides[1]);
    exchange(comm, 0, 0);
}

static void between(void)
{
    MPI_Session session = open_session();
    find_rank(session);
    MPI_Comm all = comm_of(session, 0, -1, "all"); /* MPICH 4.0 needs it */
    bridge(session);
    MPI_Comm_free(&all);
    MPI_Session_finalize(&session);
}

/* No communicator has all ranks: each has one of its own, and waits for nobody. */
static void apart(void)
{
    MPI_Session session = open_session();
    find_rank(session);
    MPI_Comm own = comm_of(session, rank, rank, "own");
    MPI_Sendrecv_replace(&(int){0}, 1, MPI_INT, 0, 0, 0, 0, own, IGNORE);
    MPI_Comm_free(&own);
    MPI_Session_finalize(&session);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"alone", alone},   {"several", several}, {"inside", inside}, {"around", around},
                  {"lonely", lonely}, {"between", between}, {"apart", apart}};
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    return ranks == 0;
}

#endif
