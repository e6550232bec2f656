/* MPI operations of a simulated job. Ranks are members of `comm`. */
#pragma once

#include "tests/generator/job.h"

struct job_message {
    enum job_comm comm;
    uint32_t from, to, tag;
    uint64_t bytes;
};

/** An eager send. Returns when the message can be received, for job_receive. */
uint64_t job_send(struct job *job, struct job_message message);
void job_receive(struct job *job, struct job_message message, uint64_t arrival);

/** MPI_Ssend and its MPI_Recv. */
void job_handshake(struct job *job, struct job_message message);

/** Every member passes a message to the next with MPI_Sendrecv. */
void job_shift(struct job *job, enum job_comm comm);

/** Every member exchanges with both neighbours through four requests, working for up to `work`
 *  between the steps. They end in one MPI_Waitall, or in four MPI_Wait. */
void job_halo(struct job *job, enum job_comm comm, uint64_t work, bool waits_for_all);

/** `region` is one of the five collectives. */
void job_collective(struct job *job, enum job_comm comm, enum job_region region, uint32_t root);

/** Every rank enters MPI_Recv for the next one, and stays there. */
void job_deadlock(struct job *job);
