#include "tests/generator/shapes.h"

#include "tests/generator/operations.h"

static void run_functions(struct job *job, uint64_t visits)
{
    for (uint32_t rank = 0; rank < job->size; rank++) {
        for (uint64_t done = 0; done < visits; done += 4) {
            job_enter(job, rank, REGION_SOLVE);
            job_compute(job, rank, REGION_PACK, 0);
            job_enter(job, rank, REGION_COMPUTE);
            job_compute(job, rank, REGION_SMOOTH, 100);
            job_leave(job, rank, REGION_COMPUTE);
            job_leave(job, rank, REGION_SOLVE);
        }
    }
}

static void run_messages(struct job *job, uint64_t messages)
{
    for (uint64_t i = 0; i < messages; i++) {
        struct job_message message = {COMM_WORLD, (uint32_t)(i % job->size),
                                      (uint32_t)((i + 1) % job->size), 1, 8};
        job_receive(job, message, job_send(job, message));
    }
}

static void run_regions(struct job *job, uint64_t regions)
{
    for (uint32_t rank = 0; rank < job->size; rank++)
        for (uint64_t i = 0; i < regions; i++)
            job_parallel(job, rank, 2000, false);
}

static void run_ranks(struct job *job, uint64_t iterations)
{
    for (uint64_t i = 0; i < iterations; i++) {
        for (uint32_t rank = 0; rank < job->size; rank++)
            job_compute(job, rank, REGION_COMPUTE, job_random(job, 50000, 60000) * (rank ? 1 : 2));
        job_halo(job, COMM_WORLD, 1000, true);
        job_collective(job, COMM_WORLD, REGION_ALLREDUCE, 0);
    }
}

/* The subtree of a heap of `count` call paths. Few have a parallel region, which is three more. */
static void visit_paths(struct job *job, uint32_t rank, uint64_t node, uint64_t count)
{
    enum { BRANCHES = 3, PATHS_FOR_EACH_TEAM = 150 };
    enum job_region region = (enum job_region)(REGION_SOLVE + node % BRANCHES);
    job_enter(job, rank, region);
    job_wait_until(job, rank, job->ranks[rank].now + job_random(job, 1000, 2000));
    if (node % PATHS_FOR_EACH_TEAM == 0 && job->threads > 1)
        job_parallel(job, rank, 20000, false);
    for (uint64_t child = BRANCHES * node + 1; child <= BRANCHES * (node + 1) && child < count;
         child++)
        visit_paths(job, rank, child, count);
    job_leave(job, rank, region);
}

static void run_paths(struct job *job, uint64_t count)
{
    for (uint32_t rank = 0; rank < job->size; rank++)
        visit_paths(job, rank, 0, count);
    if (job->uses_mpi)
        job_collective(job, COMM_WORLD, REGION_ALLREDUCE, 0);
}

static uint32_t any_member(struct job *job, enum job_comm comm)
{
    return (uint32_t)job_random(job, 0, job_comm_size(job, comm) - 1);
}

static struct job_message any_message_to(struct job *job, enum job_comm comm, uint32_t to)
{
    uint32_t size = job_comm_size(job, comm);
    uint32_t from = (to + (uint32_t)job_random(job, 1, size - 1)) % size;
    uint32_t tag = (uint32_t)job_random(job, 0, 2);
    return (struct job_message){comm, from, to, tag, 512 * job_random(job, 0, 3)};
}

/* Two messages that are received in the other order than they were sent. */
static void cross_messages(struct job *job, enum job_comm comm)
{
    struct job_message first = any_message_to(job, comm, any_member(job, comm));
    struct job_message second = any_message_to(job, comm, first.to);
    second.tag = first.tag + 10;
    uint64_t first_arrival = job_send(job, first);
    job_compute(job, job_world_rank(job, comm, second.from), REGION_PACK,
                job_random(job, 0, 40000));
    job_receive(job, second, job_send(job, second));
    job_receive(job, first, first_arrival);
}

static void communicate(struct job *job, enum job_comm comm)
{
    uint64_t choice = job_random(job, job_comm_size(job, comm) > 1 ? 0 : 6, 10);
    if (choice <= 1) {
        struct job_message message = any_message_to(job, comm, any_member(job, comm));
        if (choice == 0)
            job_receive(job, message, job_send(job, message));
        else
            job_handshake(job, message);
    } else if (choice == 2) {
        cross_messages(job, comm);
    } else if (choice == 3) {
        job_shift(job, comm);
    } else if (choice <= 5) {
        job_halo(job, comm, 20000, choice == 4);
    } else {
        job_collective(job, comm, (enum job_region)(REGION_BARRIER + choice - 6),
                       any_member(job, comm));
    }
}

static void run_mixed(struct job *job, uint64_t steps)
{
    for (uint64_t step = 0; step < steps; step++) {
        enum job_region phase = (enum job_region)job_random(job, REGION_SOLVE, REGION_ADAPT);
        for (uint32_t rank = 0; rank < job->size; rank++) {
            job_enter(job, rank, phase);
            if (job_random(job, 0, 3) > 0) {
                enum job_region work =
                    (enum job_region)job_random(job, REGION_COMPUTE, REGION_SMOOTH);
                job_compute(job, rank, work, job_random(job, 0, 50000));
            }
            if (job->threads > 1 && job_random(job, 0, 2) == 0)
                job_parallel(job, rank, 30000, job_random(job, 0, 1));
        }
        if (job->uses_mpi)
            communicate(job, job_random(job, 0, 1)
                                 ? COMM_WORLD
                                 : (enum job_comm)job_random(job, COMM_EVEN, COMM_ODD));
        for (uint32_t rank = 0; rank < job->size; rank++)
            job_leave(job, rank, phase);
    }
}

const struct shape *shape_named(const char *name)
{
    static const struct shape shapes[] = {
        {"functions", 1, 1, run_functions}, {"messages", 2, 1, run_messages},
        {"regions", 1, 2, run_regions},     {"ranks", 16, 1, run_ranks},
        {"mixed", 4, 1, run_mixed},         {"paths", 16, 16, run_paths},
    };
    for (size_t i = 0; i < INSTR_COUNT(shapes); i++)
        if (strcmp(shapes[i].name, name) == 0)
            return &shapes[i];
    return NULL;
}
