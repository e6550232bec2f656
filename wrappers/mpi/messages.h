/* The steps of point-to-point calls. */
#pragma once

#include "wrappers/mpi/collectives.h"

#pragma GCC visibility push(hidden)

/** Fills in a send's or a receive's record. Its kind is 0 if no message moves: the peer is
 *  MPI_PROC_NULL, or MPI will refuse. */
void instr_mpi_describe_message(struct instr_record *record, uint8_t kind, MPI_Count count,
                                MPI_Datatype type, int peer, int tag, MPI_Comm comm);

/** Writes the Leave, which names the message in `call->record`. */
void instr_mpi_leave_with_envelope(struct instr_mpi_call *call);

void instr_mpi_send(struct instr_mpi_call *call, MPI_Count count, MPI_Datatype type, int dest,
                    int tag, MPI_Comm comm);

/** For MPI_Send. A short answer to the message just received leaves first and is recorded second,
 *  since its partner is waiting. Other sends may block, so they must be in the trace by then. */
void instr_mpi_send_or_answer(struct instr_mpi_call *call, MPI_Count count, MPI_Datatype type,
                              int dest, int tag, MPI_Comm comm);
void instr_mpi_answered(struct instr_mpi_call *call);

void instr_mpi_isend(struct instr_mpi_call *call, MPI_Count count, MPI_Datatype type, int dest,
                     int tag, MPI_Comm comm, const MPI_Request *request);
void instr_mpi_send_init(struct instr_mpi_call *call, MPI_Count count, MPI_Datatype type, int dest,
                         int tag, MPI_Comm comm, const MPI_Request *request);

/** Before a blocking receive or probe, and after each of them. */
void instr_mpi_expect(struct instr_mpi_call *call, int source, int tag, MPI_Comm comm,
                      MPI_Status **status);
void instr_mpi_receive(struct instr_mpi_call *call, const MPI_Status *status);
void instr_mpi_probed(struct instr_mpi_call *call, const MPI_Status *status);

/** Before MPI_Sendrecv: the send, and then instr_mpi_expect. */
void instr_mpi_exchange(struct instr_mpi_call *call, MPI_Count count, MPI_Datatype type, int dest,
                        int send_tag, int source, int receive_tag, MPI_Comm comm,
                        MPI_Status **status);

void instr_mpi_irecv(struct instr_mpi_call *call, MPI_Count count, MPI_Datatype type, int source,
                     int tag, MPI_Comm comm, const MPI_Request *request);
void instr_mpi_recv_init(struct instr_mpi_call *call, MPI_Count count, MPI_Datatype type,
                         int source, int tag, MPI_Comm comm, const MPI_Request *request);

void instr_mpi_isendrecv(struct instr_mpi_call *call, const struct instr_mpi_blocks *out, int dest,
                         int send_tag, const struct instr_mpi_blocks *in, int source,
                         int receive_tag, MPI_Comm comm, const MPI_Request *request);

/** A matched probe remembers the communicator of its message, and the receive claims that. */
void instr_mpi_matched(struct instr_mpi_call *call, bool has_found, MPI_Comm comm,
                       const MPI_Message *message);
void instr_mpi_claim_message(struct instr_mpi_call *call, const MPI_Message *message);
void instr_mpi_imrecv(struct instr_mpi_call *call, const MPI_Request *request);

/** Starts the persistent requests that the call watches. */
void instr_mpi_start(struct instr_mpi_call *call, const MPI_Request *requests);

/** MPICH leaves in the status of MPI_Isendrecv whatever an earlier request had there. */
#ifdef OPEN_MPI
enum { INSTR_MPI_EXCHANGES_HAVE_STATUS = true };
#else
enum { INSTR_MPI_EXCHANGES_HAVE_STATUS = false };
#endif

/** Fills in the source, tag and size of a received message. False if there was none. */
static inline bool instr_mpi_read_status(struct instr_record *record, const MPI_Status *status)
{
    record->peer = (uint32_t)status->MPI_SOURCE;
    record->tag = (uint32_t)status->MPI_TAG;
    record->bytes = instr_mpi_status_bytes(status);
    return status->MPI_SOURCE >= 0;
}

#pragma GCC visibility pop
