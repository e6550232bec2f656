/* Every collective on three ranks, with null for each argument that MPI ignores. The root is rank
 * 1, a block has 4 bytes, and in the forms with counts that of rank r has 4 (r + 1). */
#include "common.h"

#define NONE MPI_DATATYPE_NULL

enum { ROOT = 1 };

static int out[16], in[16];
static const count_type counts[] = {1, 2, 3};
static const place_type places[] = {0, 4, 8}, byte_places[] = {0, 16, 32};

CASE rooted(void)
{
    count_type own = counts[rank];
    MPI_Barrier(WORLD);
    MPI_Bcast(out, 1, MPI_INT, ROOT, WORLD);
    MPI_Reduce(out, rank == ROOT ? in : NULL, 1, MPI_INT, MPI_SUM, ROOT, WORLD);
    if (rank == ROOT) {
        MPI_Scatter(out, 1, MPI_INT, in, 1, MPI_INT, ROOT, WORLD);
        MPI_Scatterv(out, counts, places, MPI_INT, in, own, MPI_INT, ROOT, WORLD);
        MPI_Gather(out, 1, MPI_INT, in, 1, MPI_INT, ROOT, WORLD);
        MPI_Gatherv(out, own, MPI_INT, in, counts, places, MPI_INT, ROOT, WORLD);
    } else {
        MPI_Scatter(NULL, 1, NONE, in, 1, MPI_INT, ROOT, WORLD);
        MPI_Scatterv(NULL, NULL, NULL, NONE, in, own, MPI_INT, ROOT, WORLD);
        MPI_Gather(out, 1, MPI_INT, NULL, 1, NONE, ROOT, WORLD);
        MPI_Gatherv(out, own, MPI_INT, NULL, NULL, NULL, NONE, ROOT, WORLD);
    }
}

CASE among_all(void)
{
    count_type own[] = {counts[rank], counts[rank], counts[rank]};
    MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT};
    MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Allgather(out, 1, MPI_INT, in, 1, MPI_INT, WORLD);
    MPI_Allgatherv(out, own[0], MPI_INT, in, counts, places, MPI_INT, WORLD);
    MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, WORLD);
    MPI_Alltoallv(out, counts, places, MPI_INT, in, own, places, MPI_INT, WORLD);
    MPI_Alltoallw(out, counts, byte_places, types, in, own, byte_places, types, WORLD);
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter_block(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Scan(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Exscan(out, in, 1, MPI_INT, MPI_SUM, WORLD);
}

CASE in_place(void)
{
    static const count_type ones[] = {1, 1, 1};
    MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT};
    if (rank == ROOT) {
        MPI_Scatter(out, 1, MPI_INT, MPI_IN_PLACE, 1, NONE, ROOT, WORLD);
        MPI_Gatherv(MPI_IN_PLACE, 1, NONE, in, counts, places, MPI_INT, ROOT, WORLD);
    } else {
        MPI_Scatter(NULL, 1, NONE, in, 1, MPI_INT, ROOT, WORLD);
        MPI_Gatherv(out, counts[rank], MPI_INT, NULL, NULL, NULL, NONE, ROOT, WORLD);
    }
    MPI_Allreduce(MPI_IN_PLACE, in, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Allgatherv(MPI_IN_PLACE, 1, NONE, in, counts, places, MPI_INT, WORLD);
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, NONE, in, ones, places, MPI_INT, WORLD);
    MPI_Alltoallw(MPI_IN_PLACE, NULL, NULL, NULL, in, ones, byte_places, types, WORLD);
    MPI_Scan(MPI_IN_PLACE, in, 1, MPI_INT, MPI_SUM, WORLD);
}

CASE nonblocking(void)
{
    MPI_Request requests[3];
    MPI_Ibarrier(WORLD, &requests[0]);
    MPI_Ibcast(out + 8, 1, MPI_INT, ROOT, WORLD, &requests[1]);
    MPI_Iallreduce(out, in, 2, MPI_INT, MPI_SUM, WORLD, &requests[2]);
    MPI_Wait(&requests[2], IGNORE);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* A line with open ends, and a graph with edges from rank 0 to the others. */
CASE neighbours(void)
{
    MPI_Comm line;
    MPI_Comm star;
    MPI_Request request;
    MPI_Cart_create(WORLD, 1, (int[]){3}, (int[]){0}, 0, &line);
    MPI_Comm_set_name(line, "line");
    MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, line);
    MPI_Dist_graph_create_adjacent(WORLD, rank > 0, (int[]){0}, (int[]){1}, rank ? 0 : 2,
                                   (int[]){1, 2}, (int[]){1, 1}, MPI_INFO_NULL, 0, &star);
    MPI_Comm_set_name(star, "star");
    MPI_Ineighbor_allgather(out, 2, MPI_INT, in, 2, MPI_INT, star, &request);
    MPI_Wait(&request, IGNORE);
    MPI_Comm_free(&line);
    MPI_Comm_free(&star);
}

/* Ranks 0 and 1 on one side, and rank 2 on the other. */
CASE between_groups(void)
{
    MPI_Comm side;
    MPI_Comm bridge;
    MPI_Comm_split(WORLD, rank / 2, 0, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank < 2 ? 2 : 0, 9, &bridge);
    MPI_Comm_set_name(bridge, "bridge");
    MPI_Bcast(out, 1, MPI_INT, (int[]){MPI_PROC_NULL, MPI_ROOT, 1}[rank], bridge);
    MPI_Gather(out, 1, MPI_INT, in, 1, MPI_INT, rank < 2 ? 0 : MPI_ROOT, bridge);
    MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, bridge);
    MPI_Comm_free(&bridge);
    MPI_Comm_free(&side);
}

int main(void)
{
    start(MPI_THREAD_SINGLE);
    rooted();
    among_all();
    in_place();
    nonblocking();
    neighbours();
    between_groups();
    MPI_Finalize();
    return 0;
}
