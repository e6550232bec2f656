#include "wrappers/mpi/comm.h"

#include "measurement/api/define.h"
#include "measurement/api/job.h"
#include "wrappers/mpi/collectives.h"
#include "wrappers/mpi/handles.h"
#include "wrappers/mpi/lock.h"
#include "wrappers/mpi/sessions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DIMENSIONS = 32 };

struct instr_mpi_comm instr_mpi_world;
static struct instr_mpi_comm self;

static struct instr_map comms;

/* How often each set of members has assembled a communicator. */
static struct instr_map assemblies;

/* The local and the remote group of a communicator, as world ranks. */
struct sides {
    uint32_t *ranks[2];
    uint32_t count[2];
};

static void note_unknown(void)
{
    static bool was_noted;
    if (!__atomic_test_and_set(&was_noted, __ATOMIC_RELAXED))
        instr_note("Some MPI calls have no messages or waits: their communicator reaches beyond "
                   "MPI_COMM_WORLD, or was made in a callback or by an extension of MPI.");
}

struct instr_mpi_comm *instr_mpi_find_comm(MPI_Comm handle)
{
    if (handle == MPI_COMM_SELF && self.size > 0)
        return &self;
    struct instr_mpi_comm *comm = instr_mpi_handle_find(&comms, INSTR_MPI_KEY(handle));
    if (!comm && handle != MPI_COMM_NULL)
        note_unknown();
    return comm;
}

static struct instr_mpi_comm predefined(uint32_t form, int rank, int size)
{
    struct instr_definition definition = {
        .kind = INSTR_DEF_COMM,
        .comm = {.form = form, .parent = INSTR_NO_ID, .rank = rank, .size = size},
    };
    return (struct instr_mpi_comm){
        .id = instr_define(&definition), .rank = rank, .size = size, .peers = size};
}

void instr_mpi_define_world(int rank, int size)
{
    instr_mpi_world = predefined(INSTR_COMM_WORLD, rank, size);
    self = predefined(INSTR_COMM_SELF, 0, 1);
}

/* The first `most` of them. */
static bool world_ranks(MPI_Group group, int most, uint32_t **ranks, uint32_t *count)
{
    int size = 0;
    PMPI(Group_size)(group, &size);
    size = size < most ? size : most;
    int *translated = calloc(2 * (size_t)size + 1, sizeof *translated);
    *ranks = (uint32_t *)translated;
    *count = (uint32_t)size;
    if (!translated) {
        instr_mpi_out_of_memory();
        return false;
    }

    int *own = translated + size;
    for (int i = 0; i < size; i++)
        own[i] = i;
    instr_mpi_translate(group, size, own, translated);
    for (int i = 0; i < size; i++)
        if (translated[i] == MPI_UNDEFINED)
            return false;
    return true;
}

bool instr_mpi_world_ranks(MPI_Group group, uint32_t **ranks, uint32_t *count)
{
    return world_ranks(group, INT_MAX, ranks, count);
}

static bool is_inter(MPI_Comm handle)
{
    int flag = 0;
    PMPI(Comm_test_inter)(handle, &flag);
    return flag;
}

/* Gets at most `most` members of each side. Call free_sides even after a failure. */
static bool get_sides(MPI_Comm handle, int most, struct sides *sides)
{
    *sides = (struct sides){0};
    bool is_within_world = true;
    for (int side = 0; side <= is_inter(handle) && is_within_world; side++) {
        MPI_Group group;
        (side == 0 ? PMPI(Comm_group) : PMPI(Comm_remote_group))(handle, &group);
        is_within_world = world_ranks(group, most, &sides->ranks[side], &sides->count[side]);
        PMPI(Group_free)(&group);
    }
    return is_within_world;
}

static void free_sides(struct sides *sides)
{
    free(sides->ranks[0]);
    free(sides->ranks[1]);
}

bool instr_mpi_spans_world(MPI_Comm handle)
{
    if (handle == MPI_COMM_NULL)
        return false;
    struct sides sides;
    bool spans_world = get_sides(handle, INT_MAX, &sides) &&
                       sides.count[0] + sides.count[1] == (uint32_t)instr_mpi_world.size;
    free_sides(&sides);
    return spans_world;
}

uint32_t instr_mpi_define_channel(uint32_t parent, uint64_t ordinal, const char *name)
{
    uint32_t id = instr_define(&(struct instr_definition){
        .kind = INSTR_DEF_COMM,
        .comm =
            {.form = INSTR_COMM_INTRA, .parent = parent, .ordinal = ordinal, .leader = INSTR_NO_ID},
    });
    instr_define(&(struct instr_definition){.kind = INSTR_DEF_COMM_NAME, .comm_name = {id, name}});
    return id;
}

int instr_mpi_tag_of(const char *text)
{
    return text ? (int)(instr_hash_bytes(text, strlen(text)) & INT_MAX) : 0;
}

/* The world rank of the first member; of an inter-communicator, the lower of its two. */
static uint32_t leader_of(MPI_Comm handle)
{
    struct sides first;
    uint32_t leader = INSTR_NO_ID;
    if (get_sides(handle, 1, &first))
        for (int side = 0; side < 2; side++)
            if (first.count[side] > 0 && first.ranks[side][0] < leader)
                leader = first.ranks[side][0];
    free_sides(&first);
    return leader;
}

static void keep(MPI_Comm handle, struct instr_mpi_comm comm)
{
    struct instr_mpi_comm *kept = malloc(sizeof *kept);
    if (kept)
        *kept = comm;
    instr_mpi_handle_add(&comms, INSTR_MPI_KEY(handle), kept);
}

/* Defines `handle`, which has the groups of `model`, and returns its id. */
static uint32_t adopt(MPI_Comm handle, MPI_Comm model, uint32_t parent, uint64_t ordinal)
{
    struct instr_mpi_comm comm = {.is_inter = is_inter(model)};
    PMPI(Comm_rank)(model, &comm.rank);
    PMPI(Comm_size)(model, &comm.size);
    comm.peers = comm.size;
    if (comm.is_inter)
        PMPI(Comm_remote_size)(model, &comm.peers);

    struct instr_definition definition = {
        .kind = INSTR_DEF_COMM,
        .comm = {.form = comm.is_inter ? INSTR_COMM_INTER : INSTR_COMM_INTRA,
                 .parent = parent,
                 .ordinal = ordinal,
                 .leader = leader_of(model),
                 .rank = comm.rank,
                 .size = comm.size},
    };
    struct sides sides = {0};
    bool is_leader = definition.comm.leader == (uint32_t)instr_mpi_world.rank;
    if (is_leader && get_sides(model, INT_MAX, &sides)) {
        definition.comm.members = (struct instr_ids){sides.count[0], sides.ranks[0]};
        definition.comm.remote_members = (struct instr_ids){sides.count[1], sides.ranks[1]};
    }
    comm.id = instr_define(&definition);
    free_sides(&sides);
    keep(handle, comm);
    return comm.id;
}

void instr_mpi_await_comm(struct instr_mpi_call *call, uint32_t comm, uint32_t sequence)
{
    call->members = comm;
    call->sequence = sequence;
    if (comm != INSTR_NO_ID)
        instr_mpi_await(call, INSTR_AWAITED_COLLECTIVE, comm, MPI_ANY_SOURCE, MPI_ANY_TAG);
}

void instr_mpi_await_members(struct instr_mpi_call *call, MPI_Comm handle)
{
    struct instr_mpi_comm *comm = instr_mpi_comm(handle);
    call->object = comm;
    instr_mpi_await_comm(call, comm ? comm->id : INSTR_NO_ID, INSTR_NO_ID);
}

void instr_mpi_met(struct instr_mpi_call *call)
{
    if (call->members == INSTR_NO_ID)
        return;
    if (call->has_record)
        instr_mpi_write(call, &call->record);
    const struct instr_attribute among[] = {
        {INSTR_ATTRIBUTE_COMM, INSTR_TYPE_COMM, call->members},
        {INSTR_ATTRIBUTE_TAG, INSTR_TYPE_UINT32, call->sequence},
    };
    instr_leave_with(call->token, call->end, among, call->sequence == INSTR_NO_ID ? 1 : 2);
    call->token = 0;
    call->has_record = false;
}

void instr_mpi_derive_comm(struct instr_mpi_call *call, MPI_Comm handle)
{
    struct instr_mpi_comm *parent = call->object;
    if (!parent) {
        instr_mpi_assemble_comm(call, 0, handle);
        return;
    }
    uint64_t ordinal = parent->children++; /* also on a rank that is left out */
    if (handle != MPI_COMM_NULL)
        adopt(handle, handle, parent->id, ordinal);
}

bool instr_mpi_define_handle(struct instr_mpi_call *call, uint32_t kind, const char *name,
                             uint32_t *id)
{
    struct instr_mpi_comm *comm = call->object;
    if (!comm)
        return false;
    uint64_t ordinal = comm->children++; /* also on a rank where the call failed */
    if (call->result != MPI_SUCCESS)
        return false;
    /* `window` and `file` are the same member. */
    *id =
        instr_define(&(struct instr_definition){.kind = kind, .window = {comm->id, ordinal, name}});
    return true;
}

void instr_mpi_duplicate_comm(struct instr_mpi_call *call, MPI_Comm original, MPI_Comm handle,
                              const MPI_Request *request)
{
    struct instr_mpi_comm *parent = instr_mpi_describe(call, INSTR_OP_CREATE_HANDLE, original);
    if (parent)
        adopt(handle, original, parent->id, parent->children++);
    instr_mpi_end_collective(call, request);
}

/* The same number on every member: it stands for the members and tag, and counts their uses. */
static uint64_t assembly_ordinal(const struct sides *sides, uint32_t parent, int tag)
{
    uint64_t members = (uint32_t)tag;
    for (int side = 0; side < 2; side++) /* a sum, as each side sees the other as the remote one */
        if (sides->count[side] > 0)
            members += instr_hash_bytes(sides->ranks[side], sides->count[side] * sizeof(uint32_t));
    members = instr_hash(members);

    instr_mpi_lock();
    uint64_t *uses = instr_map_try_slot(&assemblies, members ^ instr_hash(parent));
    uint64_t ordinal = members + (uses ? (*uses)++ : 0);
    instr_mpi_unlock();
    return ordinal;
}

void instr_mpi_assemble_comm(struct instr_mpi_call *call, int tag, MPI_Comm handle)
{
    if (handle == MPI_COMM_NULL || instr_mpi_world.size == 0)
        return;
    struct sides sides;
    if (get_sides(handle, INT_MAX, &sides))
        call->members =
            adopt(handle, handle, INSTR_NO_ID, assembly_ordinal(&sides, INSTR_NO_ID, tag));
    free_sides(&sides);
}

/* Returns INSTR_NO_ID if this rank is no member. */
static uint32_t define_group(const struct sides *sides, uint32_t parent, int tag)
{
    uint32_t rank = 0, size = sides->count[0];
    while (rank < size && sides->ranks[0][rank] != (uint32_t)instr_mpi_world.rank)
        rank++;
    if (rank == size)
        return INSTR_NO_ID;
    return instr_define(&(struct instr_definition){
        .kind = INSTR_DEF_COMM,
        .comm = {.form = INSTR_COMM_INTRA,
                 .parent = parent,
                 .ordinal = assembly_ordinal(sides, parent, tag),
                 .leader = sides->ranks[0][0],
                 .rank = rank,
                 .size = size,
                 .members = {rank == 0 ? size : 0, sides->ranks[0]}},
    });
}

void instr_mpi_await_group(struct instr_mpi_call *call, MPI_Comm parent, MPI_Group group, int tag)
{
    const struct instr_mpi_comm *known = instr_mpi_comm(parent);
    struct sides sides = {0};
    uint32_t id = INSTR_NO_ID;
    if (group != MPI_GROUP_NULL && INSTR_MPI_KEY(group) != 0 && instr_mpi_world.size > 0 &&
        instr_mpi_world_ranks(group, &sides.ranks[0], &sides.count[0]))
        id = define_group(&sides, known ? known->id : INSTR_NO_ID, tag);
    free_sides(&sides);
    instr_mpi_await_comm(call, id, INSTR_NO_ID);
}

void instr_mpi_adopt_awaited(struct instr_mpi_call *call, MPI_Comm handle)
{
    if (handle == MPI_COMM_NULL || call->members == INSTR_NO_ID)
        return;
    struct instr_mpi_comm comm = {.id = call->members};
    PMPI(Comm_rank)(handle, &comm.rank);
    PMPI(Comm_size)(handle, &comm.size);
    comm.peers = comm.size;
    keep(handle, comm);
}

void instr_mpi_name_buffer(struct instr_mpi_call *call, MPI_Comm handle)
{
    const struct instr_mpi_comm *comm = instr_mpi_comm(handle);
    call->members = comm ? comm->id : INSTR_NO_ID;
    call->sequence = INSTR_NO_ID;
    instr_mpi_met(call);
}

void instr_mpi_define_grid(struct instr_mpi_call *call, MPI_Comm handle)
{
    (void)call;
    const struct instr_mpi_comm *comm = instr_mpi_comm(handle);
    int count = 0;
    if (!comm || comm->rank != 0)
        return;
    PMPI(Cartdim_get)(handle, &count);
    if (count < 1 || count > MOST_DIMENSIONS)
        return;

    int sizes[MOST_DIMENSIONS];
    int periodic[MOST_DIMENSIONS];
    int position[MOST_DIMENSIONS];
    PMPI(Cart_get)(handle, count, sizes, periodic, position);
    char name[16 * MOST_DIMENSIONS] = "MPI Cartesian";
    size_t length = sizeof "MPI Cartesian" - 1;
    for (int i = 0; i < count; i++) {
        length += snprintf(name + length, sizeof name - length, i ? "x%d" : " %d", sizes[i]);
        periodic[i] = periodic[i] != 0;
    }
    instr_define(&(struct instr_definition){
        .kind = INSTR_DEF_TOPOLOGY,
        .topology = {name, comm->id, {count, (uint32_t *)sizes}, {count, (uint32_t *)periodic}},
    });
}

void instr_mpi_name_comm(struct instr_mpi_call *call, MPI_Comm handle, const char *name)
{
    (void)call;
    const struct instr_mpi_comm *comm = instr_mpi_comm(handle);
    /* Readers know these two by their names. */
    if (comm && comm != &instr_mpi_world && comm != &self)
        instr_define(
            &(struct instr_definition){.kind = INSTR_DEF_COMM_NAME, .comm_name = {comm->id, name}});
}

void instr_mpi_forget_comm(struct instr_mpi_call *call, const MPI_Comm *handle)
{
    struct instr_mpi_comm *comm = NULL;
    if (handle && instr_mpi_world.size > 0)
        comm = instr_mpi_handle_take(&comms, INSTR_MPI_KEY(*handle));
    if (call->active)
        instr_mpi_await_comm(call, comm ? comm->id : INSTR_NO_ID, INSTR_NO_ID);
    free(comm);
}
