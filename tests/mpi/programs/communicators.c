/* Makes communicators of four ranks in every way. On each, every rank sends its world rank as the
 * tag to the next rank, so a trace that names the wrong sender gives itself away. */
#include "common.h"

static void use(MPI_Comm comm, const char *name)
{
    int own = 0;
    int size = 0;
    int is_inter = 0;
    if (comm == MPI_COMM_NULL)
        return;
    MPI_Comm_set_name(comm, name);
    MPI_Comm_rank(comm, &own);
    MPI_Comm_size(comm, &size);
    MPI_Comm_test_inter(comm, &is_inter);
    MPI_Sendrecv(NULL, 0, MPI_INT, is_inter ? own : (own + 1) % size, rank, NULL, 0, MPI_INT,
                 MPI_ANY_SOURCE, MPI_ANY_TAG, comm, IGNORE);
}

/* Freeing at once makes the library reuse the handle. */
static void use_up(MPI_Comm comm, const char *name)
{
    use(comm, name);
    if (comm != MPI_COMM_NULL)
        MPI_Comm_free(&comm);
}

CASE duplicates(void)
{
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &comm);
    use_up(comm, "dup");
    MPI_Comm_dup_with_info(WORLD, MPI_INFO_NULL, &comm);
    use_up(comm, "dup_with_info");
    MPI_Comm_idup(WORLD, &comm, &request);
    MPI_Wait(&request, IGNORE);
    use_up(comm, "idup");
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    use_up(comm, "self");
}

CASE subsets(void)
{
    MPI_Comm comm;
    MPI_Group world;
    MPI_Group group;
    MPI_Comm_split(WORLD, rank == 0 ? MPI_UNDEFINED : 1, -rank, &comm);
    use_up(comm, "split");
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    use_up(comm, "split_type");

    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 2, (int[]){3, 1}, &group);
    for (int again = 0; again < 2 && rank % 2 == 1; again++) {
        MPI_Comm_create_group(WORLD, group, 5, &comm);
        use_up(comm, "create_group");
    }
    MPI_Comm_create(WORLD, group, &comm);
    use_up(comm, "create");
    MPI_Group_free(&group);
    MPI_Group_free(&world);
}

CASE topologies(void)
{
    MPI_Comm grid;
    MPI_Comm comm;
    int next = (rank + 1) % 4;
    int previous = (rank + 3) % 4;
    MPI_Cart_create(WORLD, 2, (int[]){2, 2}, (int[]){1, 0}, 1, &grid);
    MPI_Cart_sub(grid, (int[]){1, 0}, &comm);
    use_up(grid, "cart");
    use_up(comm, "cart_sub");
    MPI_Graph_create(WORLD, 2, (int[]){1, 2}, (int[]){1, 0}, 0, &comm);
    use_up(comm, "graph");
    MPI_Dist_graph_create(WORLD, 1, &rank, (int[]){1}, &next, (int[]){1}, MPI_INFO_NULL, 0, &comm);
    use_up(comm, "dist_graph");
    MPI_Dist_graph_create_adjacent(WORLD, 1, &previous, (int[]){1}, 1, &next, (int[]){1},
                                   MPI_INFO_NULL, 0, &comm);
    use_up(comm, "adjacent");
}

CASE between_groups(void)
{
    MPI_Comm side;
    MPI_Comm bridge;
    MPI_Comm comm;
    MPI_Comm_split(WORLD, rank % 2, -rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank % 2 ? 2 : 3, 9, &bridge);
    use(bridge, "intercomm");
    MPI_Comm_dup(bridge, &comm);
    use_up(comm, "intercomm_dup");
    MPI_Comm_split(bridge, rank / 2, 0, &comm);
    use_up(comm, "intercomm_split");
    MPI_Intercomm_merge(bridge, rank % 2, &comm);
    use_up(comm, "merge");
    MPI_Comm_disconnect(&bridge);
    MPI_Comm_free(&side);
}

int main(void)
{
    start(MPI_THREAD_SINGLE);
    duplicates();
    subsets();
    topologies();
    between_groups();
    MPI_Finalize();
    return 0;
}
