/* Communicators. Their members agree on which is which without exchanging a message. */
#pragma once

#include "wrappers/mpi/call.h"

#pragma GCC visibility push(hidden)

struct instr_mpi_comm {
    uint32_t id;
    int rank, size; /* in the local group */
    int peers;      /* the size of the group that ranks in calls refer to */
    bool is_inter, has_neighbors_defined;
    uint64_t children; /* communicators, windows, files and channels made from it so far */
};

extern struct instr_mpi_comm instr_mpi_world;

struct instr_mpi_comm *instr_mpi_find_comm(MPI_Comm handle);

/** NULL for one on which nothing is recorded: it is invalid, reaches beyond MPI_COMM_WORLD, or was
 *  not made by a recorded call. All its members then agree on that. */
static inline struct instr_mpi_comm *instr_mpi_comm(MPI_Comm handle)
{
    if (handle == MPI_COMM_WORLD && instr_mpi_world.size > 0)
        return &instr_mpi_world;
    return instr_mpi_find_comm(handle);
}

void instr_mpi_define_world(int rank, int size);

/** Stores a group's world ranks, for the caller to free. False if one of them has none, or when
 *  out of memory. */
bool instr_mpi_world_ranks(MPI_Group group, uint32_t **ranks, uint32_t *count);

/** Whether all ranks are in it, and no other process. */
bool instr_mpi_spans_world(MPI_Comm handle);

/** Returns the id of a channel: see INSTR_PERSISTENT_COMM. Its users agree on `ordinal`. */
uint32_t instr_mpi_define_channel(uint32_t parent, uint64_t ordinal, const char *name);

/** A number that stands for the text by which sessions tell their communicators apart. */
int instr_mpi_tag_of(const char *text);

/* Steps. */

/** For a call that is collective over `handle`. Leaves its communicator in `call->object`. */
void instr_mpi_await_members(struct instr_mpi_call *call, MPI_Comm handle);

/** The same by the communicator's id. `sequence` tells a file's calls from the others there, and
 *  is INSTR_NO_ID for those. */
void instr_mpi_await_comm(struct instr_mpi_call *call, uint32_t comm, uint32_t sequence);

/** The last step of a call that awaited a communicator, and has no record of a collective: its
 *  Leave names the communicator. Scalasca 2.6 aborts on the records that Score-P 9 writes here. */
void instr_mpi_met(struct instr_mpi_call *call);

/** The result of a call that is collective over a communicator. */
void instr_mpi_derive_comm(struct instr_mpi_call *call, MPI_Comm handle);

/** For such a call that makes an INSTR_DEF_WINDOW or INSTR_DEF_FILE. False if it made none that is
 *  recorded. */
bool instr_mpi_define_handle(struct instr_mpi_call *call, uint32_t kind, const char *name,
                             uint32_t *id);

/** The result of MPI_Comm_idup, which may not be used yet. */
void instr_mpi_duplicate_comm(struct instr_mpi_call *call, MPI_Comm original, MPI_Comm handle,
                              const MPI_Request *request);

/** One made by its members alone, who are then those that the call has met. They share `tag`. */
void instr_mpi_assemble_comm(struct instr_mpi_call *call, int tag, MPI_Comm handle);

/** The same in two steps, where the members are known before the call. `parent` may be null. */
void instr_mpi_await_group(struct instr_mpi_call *call, MPI_Comm parent, MPI_Group group, int tag);
void instr_mpi_adopt_awaited(struct instr_mpi_call *call, MPI_Comm handle);

/** The Leave names the communicator whose buffer the call empties. */
void instr_mpi_name_buffer(struct instr_mpi_call *call, MPI_Comm handle);

void instr_mpi_define_grid(struct instr_mpi_call *call, MPI_Comm handle);
void instr_mpi_name_comm(struct instr_mpi_call *call, MPI_Comm handle, const char *name);
void instr_mpi_forget_comm(struct instr_mpi_call *call, const MPI_Comm *handle);

#pragma GCC visibility pop
