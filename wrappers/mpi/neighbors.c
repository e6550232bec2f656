#include "wrappers/mpi/neighbors.h"

#include "measurement/api/define.h"
#include "wrappers/mpi/handles.h"

#include <stdlib.h>
#include <string.h>

/* Defines a communicator of this rank and of those `neighbors` whose `unused` world rank is still
 * there, which it takes away. `members` has room for them. */
static void define_side(const struct instr_mpi_comm *comm, const char *name, uint64_t ordinal,
                        const int *neighbors, int count, uint32_t *unused, uint32_t *members)
{
    uint32_t size = 0;
    members[size++] = (uint32_t)instr_mpi_world.rank;
    for (int i = 0; i < count; i++) {
        int rank = neighbors[i];
        if (rank < 0 || rank >= comm->size || rank == comm->rank || unused[rank] == INSTR_NO_ID)
            continue;
        members[size++] = unused[rank];
        unused[rank] = INSTR_NO_ID;
    }
    if (size == 1 && strcmp(name, INSTR_DESTINATIONS_COMM) == 0)
        return;
    uint32_t id = instr_define(&(struct instr_definition){
        .kind = INSTR_DEF_COMM,
        .comm = {.form = INSTR_COMM_INTRA,
                 .parent = comm->id,
                 .ordinal = ordinal,
                 .leader = members[0],
                 .size = size,
                 .members = {size, members}},
    });
    instr_define(&(struct instr_definition){.kind = INSTR_DEF_COMM_NAME, .comm_name = {id, name}});
}

/* `ranks` gets the sources and then the destinations, and has as much room again for weights. */
static void get_neighbors(const struct instr_mpi_comm *comm, MPI_Comm handle, int topology,
                          int sources, int destinations, int *ranks)
{
    int *weights = ranks + sources + destinations;
    if (topology == MPI_DIST_GRAPH)
        PMPI(Dist_graph_neighbors)(handle, sources, ranks, weights, destinations, ranks + sources,
                                   weights + sources);
    if (topology == MPI_GRAPH)
        PMPI(Graph_neighbors)(handle, comm->rank, sources, ranks);
    for (int i = 0; topology == MPI_CART && i < sources; i += 2)
        PMPI(Cart_shift)(handle, i / 2, 1, &ranks[i], &ranks[i + 1]);
}

void instr_mpi_define_neighbors(struct instr_mpi_comm *comm, MPI_Comm handle, int topology,
                                int sources, int destinations)
{
    comm->has_neighbors_defined = true;
    if (topology == MPI_CART) {
        PMPI(Cartdim_get)(handle, &sources);
        sources *= 2;
    }
    if (topology != MPI_DIST_GRAPH)
        destinations = 0; /* they are the sources */
    size_t room = (size_t)sources + (size_t)destinations + 1;
    int *ranks = calloc(2 * room, sizeof *ranks);
    uint32_t *members = calloc(room, sizeof *members), *world_ranks = NULL, count = 0;
    MPI_Group group;
    PMPI(Comm_group)(handle, &group);
    if (!ranks || !members) {
        instr_mpi_out_of_memory();
    } else if (instr_mpi_world_ranks(group, &world_ranks, &count)) {
        get_neighbors(comm, handle, topology, sources, destinations, ranks);
        /* No count of a communicator's children gets to these ordinals. */
        define_side(comm, INSTR_SOURCES_COMM, UINT64_MAX, ranks, sources, world_ranks, members);
        define_side(comm, INSTR_DESTINATIONS_COMM, UINT64_MAX - 1, ranks + sources, destinations,
                    world_ranks, members);
    }
    PMPI(Group_free)(&group);
    free(world_ranks);
    free(members);
    free(ranks);
}
