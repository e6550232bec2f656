/* A simulated job. Each rank has a clock, and each operation advances the clocks of those who take
 * part, so that nothing is received before it is sent. */
#pragma once

#include "tests/generator/writer.h"

/* X(NAME, name, role, paradigm) */
#define JOB_REGIONS(X)                                                                 \
    X(MAIN, "main", FUNCTION, COMPILER)                                                \
    X(SOLVE, "solve", FUNCTION, COMPILER)                                              \
    X(EXCHANGE, "exchange", FUNCTION, COMPILER)                                        \
    X(ADAPT, "adapt", FUNCTION, COMPILER)                                              \
    X(COMPUTE, "compute", FUNCTION, COMPILER)                                          \
    X(PACK, "pack", FUNCTION, COMPILER)                                                \
    X(SMOOTH, "smooth", FUNCTION, COMPILER)                                            \
    X(PARALLEL, "!$omp parallel @app.c:200", PARALLEL, OPENMP)                         \
    X(OMP_BARRIER, "!$omp barrier @app.c:205", BARRIER, OPENMP)                        \
    X(IMPLICIT_BARRIER, "!$omp implicit barrier @app.c:210", IMPLICIT_BARRIER, OPENMP) \
    X(INIT, "MPI_Init", FUNCTION, MPI)                                                 \
    X(FINALIZE, "MPI_Finalize", FUNCTION, MPI)                                         \
    X(SEND, "MPI_Send", POINT2POINT, MPI)                                              \
    X(SSEND, "MPI_Ssend", POINT2POINT, MPI)                                            \
    X(RECV, "MPI_Recv", POINT2POINT, MPI)                                              \
    X(SENDRECV, "MPI_Sendrecv", POINT2POINT, MPI)                                      \
    X(ISEND, "MPI_Isend", POINT2POINT, MPI)                                            \
    X(IRECV, "MPI_Irecv", POINT2POINT, MPI)                                            \
    X(WAIT, "MPI_Wait", FUNCTION, MPI)                                                 \
    X(WAITALL, "MPI_Waitall", FUNCTION, MPI)                                           \
    X(BARRIER, "MPI_Barrier", BARRIER, MPI)                                            \
    X(ALLREDUCE, "MPI_Allreduce", COLL_ALL2ALL, MPI)                                   \
    X(BCAST, "MPI_Bcast", COLL_ONE2ALL, MPI)                                           \
    X(REDUCE, "MPI_Reduce", COLL_ALL2ONE, MPI)                                         \
    X(SCAN, "MPI_Scan", COLL_OTHER, MPI)

enum job_region {
#define JOB_REGION_ID(NAME, name, role, paradigm) REGION_##NAME,
    JOB_REGIONS(JOB_REGION_ID) REGION_COUNT
};

/** Faults that the last rank puts into its events, once. */
enum job_fault {
    FAULT_NONE,
    FAULT_LOST_SEND,
    FAULT_LOST_RECEIVE,
    FAULT_LOST_COLLECTIVE,
    FAULT_LOST_LEAVE,
    FAULT_LOST_ENTER,
    FAULT_UNDEFINED_REGION,
    FAULT_UNDEFINED_COMM,
};

struct job_rank {
    struct writer_process *process;
    uint64_t now, next_request;
    uint32_t regions[REGION_COUNT]; /* local ids plus one, given on first use */
    uint32_t world, half, team;     /* likewise */
};

struct job {
    uint64_t random;
    uint32_t size, threads;
    bool uses_mpi;
    double offset, drift; /* of the odd ranks' clocks: nanoseconds, and a fraction */
    bool knows_offsets;   /* they are journalled, so that a reader takes them out again */
    enum job_fault fault;
    struct job_rank *ranks;
};

/** All ranks, or the even or the odd ones in reverse order. */
enum job_comm { COMM_WORLD, COMM_EVEN, COMM_ODD };

uint32_t job_comm_size(const struct job *job, enum job_comm comm);
uint32_t job_world_rank(const struct job *job, enum job_comm comm, uint32_t member);

/** The local id of a communicator on a rank that belongs to it. */
uint32_t job_comm_id(struct job *job, uint32_t rank, enum job_comm comm);

uint64_t job_random(struct job *job, uint64_t low, uint64_t high);

/** Starts every rank, enters main and goes through MPI_Init. */
void job_start(struct job *job, const char *experiment);

/** Goes through MPI_Finalize and leaves main; or else stops where it is. */
void job_finish(struct job *job, enum writer_ending ending);

/** These write at the rank's clock, and then advance it a little. */
void job_enter(struct job *job, uint32_t rank, enum job_region region);
void job_leave(struct job *job, uint32_t rank, enum job_region region);
void job_record(struct job *job, uint32_t rank, struct instr_record record);

void job_wait_until(struct job *job, uint32_t rank, uint64_t time);
void job_compute(struct job *job, uint32_t rank, enum job_region region, uint64_t duration);

/** A parallel region in which each thread works for up to `work`, and again after a barrier. */
void job_parallel(struct job *job, uint32_t rank, uint64_t work, bool has_barrier);
