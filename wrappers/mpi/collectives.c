#include "wrappers/mpi/collectives.h"

#include "wrappers/mpi/comm.h"
#include "wrappers/mpi/handles.h"
#include "wrappers/mpi/neighbors.h"
#include "wrappers/mpi/requests.h"

#include <string.h>

enum { NOBODY = -1 };

static MPI_Count count_at(const struct instr_mpi_blocks *blocks, int index)
{
    return blocks->are_large ? ((const MPI_Count *)blocks->counts)[index]
                             : ((const int *)blocks->counts)[index];
}

static uint64_t block(const struct instr_mpi_blocks *blocks, int index)
{
    MPI_Count count = blocks->counts ? count_at(blocks, index) : blocks->count;
    return count > 0 ? instr_mpi_bytes(count, blocks->types ? blocks->types[index] : blocks->type)
                     : 0;
}

/* The bytes of the first `count` blocks, without that of `except`. */
static uint64_t total(const struct instr_mpi_blocks *blocks, int count, int except)
{
    if (!blocks->counts)
        return (uint64_t)(count - (except != NOBODY)) * block(blocks, 0);
    uint64_t sum = 0;
    for (int i = 0; i < count; i++)
        if (i != except && count_at(blocks, i) > 0)
            sum += blocks->types ? block(blocks, i) : (uint64_t)count_at(blocks, i);
    return blocks->types || sum == 0 ? sum : sum * instr_mpi_bytes(1, blocks->type);
}

static int self_if_in_place(const struct instr_mpi_comm *comm, const void *buffer)
{
    return buffer == MPI_IN_PLACE && !comm->is_inter ? comm->rank : NOBODY;
}

struct instr_mpi_comm *instr_mpi_describe(struct instr_mpi_call *call, uint8_t operation,
                                          MPI_Comm handle)
{
    struct instr_mpi_comm *comm = instr_mpi_comm(handle);
    call->object = comm;
    call->record = (struct instr_record){
        .kind = comm ? INSTR_RECORD_MPI_COLLECTIVE_END : 0,
        .operation = operation,
        .comm = comm ? comm->id : INSTR_NO_ID,
        .root = INSTR_ROOT_NONE,
    };
    return comm;
}

/* The bytes of an operation in which a root exchanges a block with each of its partners. */
static void describe_rooted(struct instr_mpi_call *call, const struct instr_mpi_comm *comm,
                            int root, const void *own_buffer,
                            const struct instr_mpi_blocks *root_blocks, uint64_t *root_bytes,
                            const struct instr_mpi_blocks *own_block, uint64_t *own_bytes)
{
    if (comm->is_inter && root == MPI_ROOT) {
        call->record.root = INSTR_ROOT_SELF;
        *root_bytes = total(root_blocks, comm->peers, NOBODY);
    } else if (comm->is_inter && root == MPI_PROC_NULL) {
        call->record.root = INSTR_ROOT_THIS_GROUP;
    } else if (root < 0 || root >= comm->peers) {
        call->record.kind = 0; /* MPI will refuse it */
    } else {
        bool is_root = !comm->is_inter && root == comm->rank;
        int except = is_root ? self_if_in_place(comm, own_buffer) : NOBODY;
        call->record.root = (uint32_t)root;
        if (is_root)
            *root_bytes = total(root_blocks, comm->size, except);
        if (except == NOBODY)
            *own_bytes = block(own_block, 0);
    }
}

void instr_mpi_barrier(struct instr_mpi_call *call, MPI_Comm handle)
{
    instr_mpi_describe(call, INSTR_OP_BARRIER, handle);
}

void instr_mpi_one_to_all(struct instr_mpi_call *call, uint8_t operation,
                          const struct instr_mpi_blocks *out, const void *receive_buffer,
                          const struct instr_mpi_blocks *in, int root, MPI_Comm handle)
{
    const struct instr_mpi_comm *comm = instr_mpi_describe(call, operation, handle);
    if (comm)
        describe_rooted(call, comm, root, receive_buffer, out, &call->record.bytes, in,
                        &call->record.bytes_received);
}

void instr_mpi_all_to_one(struct instr_mpi_call *call, uint8_t operation, const void *send_buffer,
                          const struct instr_mpi_blocks *out, const struct instr_mpi_blocks *in,
                          int root, MPI_Comm handle)
{
    const struct instr_mpi_comm *comm = instr_mpi_describe(call, operation, handle);
    if (comm)
        describe_rooted(call, comm, root, send_buffer, in, &call->record.bytes_received, out,
                        &call->record.bytes);
}

void instr_mpi_all_to_all(struct instr_mpi_call *call, uint8_t operation, const void *send_buffer,
                          const struct instr_mpi_blocks *out, const struct instr_mpi_blocks *in,
                          MPI_Comm handle)
{
    const struct instr_mpi_comm *comm = instr_mpi_describe(call, operation, handle);
    if (!comm)
        return;
    int except = self_if_in_place(comm, send_buffer);
    call->record.bytes_received = total(in, comm->peers, except);
    if (send_buffer != MPI_IN_PLACE)
        call->record.bytes = total(out, comm->peers, NOBODY);
    else if (operation == INSTR_OP_ALLGATHERV)
        call->record.bytes = (uint64_t)(comm->size - 1) * block(in, comm->rank);
    else
        call->record.bytes = call->record.bytes_received;
}

void instr_mpi_reduce_scatter(struct instr_mpi_call *call, uint8_t operation,
                              const void *send_buffer, const struct instr_mpi_blocks *blocks,
                              MPI_Comm handle)
{
    const struct instr_mpi_comm *comm = instr_mpi_describe(call, operation, handle);
    if (!comm)
        return;
    int except = self_if_in_place(comm, send_buffer);
    uint64_t sources = (uint64_t)(comm->peers - (except != NOBODY));
    call->record.bytes = total(blocks, comm->size, except);
    call->record.bytes_received = sources * block(blocks, comm->rank);
}

void instr_mpi_scan(struct instr_mpi_call *call, uint8_t operation, const void *send_buffer,
                    const struct instr_mpi_blocks *blocks, MPI_Comm handle)
{
    const struct instr_mpi_comm *comm = instr_mpi_describe(call, operation, handle);
    if (!comm)
        return;
    int itself = operation == INSTR_OP_SCAN && send_buffer != MPI_IN_PLACE;
    uint64_t bytes = block(blocks, 0);
    call->record.bytes = (uint64_t)(comm->size - comm->rank - 1 + itself) * bytes;
    call->record.bytes_received = (uint64_t)(comm->rank + itself) * bytes;
}

/* Beyond the edge of a grid there is a block in the buffers, but no neighbour. */
static void count_in_grid(struct instr_record *record, const struct instr_mpi_blocks *out,
                          const struct instr_mpi_blocks *in, MPI_Comm handle)
{
    int dimensions = 0;
    PMPI(Cartdim_get)(handle, &dimensions);
    for (int dimension = 0; dimension < dimensions; dimension++) {
        int neighbours[2];
        PMPI(Cart_shift)(handle, dimension, 1, &neighbours[0], &neighbours[1]);
        for (int side = 0; side < 2; side++) {
            if (neighbours[side] == MPI_PROC_NULL)
                continue;
            record->bytes += block(out, 2 * dimension + side);
            record->bytes_received += block(in, 2 * dimension + side);
        }
    }
}

void instr_mpi_neighbors(struct instr_mpi_call *call, const struct instr_mpi_blocks *out,
                         const struct instr_mpi_blocks *in, MPI_Comm handle)
{
    struct instr_mpi_comm *comm = instr_mpi_describe(call, INSTR_OP_ALLTOALLV, handle);
    if (!comm)
        return;
    int topology = MPI_UNDEFINED;
    int sources = 0;
    int destinations = 0;
    int is_weighted = 0;
    PMPI(Topo_test)(handle, &topology);
    if (topology == MPI_CART) {
        count_in_grid(&call->record, out, in, handle);
    } else if (topology == MPI_GRAPH) {
        PMPI(Graph_neighbors_count)(handle, comm->rank, &sources);
        destinations = sources;
    } else if (topology == MPI_DIST_GRAPH) {
        PMPI(Dist_graph_neighbors_count)(handle, &sources, &destinations, &is_weighted);
    } else {
        call->record.kind = 0;
    }
    if (call->record.kind && !comm->has_neighbors_defined)
        instr_mpi_define_neighbors(comm, handle, topology, sources, destinations);
    if (destinations > 0)
        call->record.bytes = total(out, destinations, NOBODY);
    if (sources > 0)
        call->record.bytes_received = total(in, sources, NOBODY);
}

static bool is_persistent(const struct instr_mpi_call *call)
{
    return call->function->flags & INSTR_MPI_PERSISTENT;
}

/* Ranks make their persistent collectives in one order, but may start them in any. */
static void prepare_collective(struct instr_mpi_call *call, const MPI_Request *request)
{
    struct instr_mpi_comm *comm = call->object;
    uint64_t ordinal = comm ? comm->children++ : 0; /* also on a rank where the call failed */
    struct instr_record *record = &call->record;
    if (call->result == MPI_SUCCESS) {
        if (comm && record->kind) {
            bool is_among_neighbors = strstr(call->function->region.name, "_Neighbor_");
            record->kind = INSTR_RECORD_NON_BLOCKING_COLLECTIVE_COMPLETE;
            record->comm = instr_mpi_define_channel(comm->id, ordinal,
                                                    is_among_neighbors ? INSTR_NEIGHBORHOOD_COMM
                                                                       : INSTR_PERSISTENT_COMM);
        }
        record->request = instr_mpi_new_id();
        instr_mpi_request_put(
            request, &(struct instr_mpi_request){.record = *record, .is_persistent = true});
    }
    instr_mpi_met(call);
}

void instr_mpi_begin_collective(struct instr_mpi_call *call, const MPI_Request *request)
{
    if (request && is_persistent(call))
        instr_mpi_await_comm(call, call->record.comm, INSTR_NO_ID);
    if (request || !call->record.kind)
        return;
    instr_mpi_enter(call, &(struct instr_record){.kind = INSTR_RECORD_MPI_COLLECTIVE_BEGIN});
    instr_await(INSTR_AWAITED_COLLECTIVE, call->record.comm, INSTR_NO_ID, INSTR_NO_ID);
    call->has_record = true;
}

void instr_mpi_end_collective(struct instr_mpi_call *call, const MPI_Request *request)
{
    if (!request)
        return;
    if (is_persistent(call)) {
        prepare_collective(call, request);
        return;
    }
    if (call->result != MPI_SUCCESS)
        return;
    if (!call->record.kind) {
        instr_mpi_track(request, NULL);
        return;
    }
    call->record.kind = INSTR_RECORD_NON_BLOCKING_COLLECTIVE_COMPLETE;
    call->record.request = instr_mpi_new_id();
    instr_mpi_enter(call,
                    &(struct instr_record){.kind = INSTR_RECORD_NON_BLOCKING_COLLECTIVE_REQUEST,
                                           .request = call->record.request});
    instr_mpi_track(request, &call->record);
}

void instr_mpi_start_flush(struct instr_mpi_call *call, const MPI_Request *request)
{
    instr_mpi_describe(call, INSTR_OP_DEALLOCATE, MPI_COMM_SELF);
    instr_mpi_end_collective(call, request);
}
