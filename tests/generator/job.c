#include "tests/generator/job.h"

#include "common/random.h"

/* Late enough that a clock which is behind stays positive. */
#define START UINT64_C(1000000000000)

enum { UNDEFINED_ID = 4000 };

uint64_t job_random(struct job *job, uint64_t low, uint64_t high)
{
    return low + instr_random_below(&job->random, high - low + 1);
}

uint32_t job_comm_size(const struct job *job, enum job_comm comm)
{
    return comm == COMM_WORLD ? job->size : (job->size + (comm == COMM_EVEN)) / 2;
}

uint32_t job_world_rank(const struct job *job, enum job_comm comm, uint32_t member)
{
    if (comm == COMM_WORLD)
        return member;
    return 2 * (job_comm_size(job, comm) - 1 - member) + (comm == COMM_ODD);
}

static uint32_t define_half(struct job *job, uint32_t rank, enum job_comm comm)
{
    uint32_t size = job_comm_size(job, comm), leader = job_world_rank(job, comm, 0);
    uint32_t *members = instr_alloc(rank == leader ? size : 0, sizeof *members);
    for (uint32_t i = 0; rank == leader && i < size; i++)
        members[i] = job_world_rank(job, comm, i);
    uint32_t id = writer_define(
        job->ranks[rank].process,
        (struct instr_definition){INSTR_DEF_COMM,
                                  .comm = {.form = INSTR_COMM_INTRA,
                                           .parent = job_comm_id(job, rank, COMM_WORLD),
                                           .leader = leader,
                                           .rank = size - 1 - rank / 2,
                                           .size = size,
                                           .members = {rank == leader ? size : 0, members}}});
    free(members);
    return id;
}

uint32_t job_comm_id(struct job *job, uint32_t rank, enum job_comm comm)
{
    struct job_rank *state = &job->ranks[rank];
    if (comm == COMM_WORLD && !state->world)
        state->world =
            1 + writer_define(state->process, (struct instr_definition){
                                                  INSTR_DEF_COMM, .comm.form = INSTR_COMM_WORLD});
    if (comm != COMM_WORLD && !state->half)
        state->half = 1 + define_half(job, rank, comm);
    return (comm == COMM_WORLD ? state->world : state->half) - 1;
}

static uint32_t region_id(struct job_rank *rank, enum job_region region)
{
#define DESCRIBE(NAME, text, ROLE, PARADIGM) \
    {.name = (text), .role = INSTR_ROLE_##ROLE, .paradigm = INSTR_PARADIGM_##PARADIGM},
    static const struct instr_region_def regions[] = {JOB_REGIONS(DESCRIBE)};
    if (!rank->regions[region]) {
        struct instr_region_def definition = regions[region];
        bool is_mpi = definition.paradigm == INSTR_PARADIGM_MPI;
        definition.file = is_mpi ? "MPI" : "app.c";
        definition.begin_line = is_mpi ? 0 : 10 * (region + 1);
        rank->regions[region] =
            1 + writer_define(rank->process,
                              (struct instr_definition){INSTR_DEF_REGION, .region = definition});
    }
    return rank->regions[region] - 1;
}

static uint64_t local_time(const struct job *job, uint32_t rank, uint64_t time)
{
    return rank % 2 ? time + (uint64_t)(int64_t)(job->offset + job->drift * (double)(time - START))
                    : time;
}

/* Returns false if the record is to be lost. */
static bool plant_fault(struct job *job, struct job_rank *rank, struct instr_record *record)
{
    uint8_t kind = record->kind;
    bool is_send = kind == INSTR_RECORD_MPI_SEND || kind == INSTR_RECORD_MPI_ISEND;
    bool is_compute = record->region + 1 == rank->regions[REGION_COMPUTE];
    enum job_fault fault = job->fault;
    job->fault = FAULT_NONE;
    if ((fault == FAULT_LOST_SEND && is_send) ||
        (fault == FAULT_LOST_RECEIVE &&
         (kind == INSTR_RECORD_MPI_RECV || kind == INSTR_RECORD_MPI_IRECV)) ||
        (fault == FAULT_LOST_COLLECTIVE && kind == INSTR_RECORD_MPI_COLLECTIVE_END) ||
        (fault == FAULT_LOST_LEAVE && kind == INSTR_RECORD_LEAVE && is_compute) ||
        (fault == FAULT_LOST_ENTER && kind == INSTR_RECORD_ENTER && is_compute))
        return false;
    if (fault == FAULT_UNDEFINED_REGION && kind == INSTR_RECORD_ENTER && is_compute)
        record->region = UNDEFINED_ID;
    else if (fault == FAULT_UNDEFINED_COMM && is_send)
        record->comm = UNDEFINED_ID;
    else
        job->fault = fault;
    return true;
}

static void write_on(struct job *job, uint32_t rank, uint32_t thread, uint64_t *clock,
                     struct instr_record record)
{
    struct job_rank *state = &job->ranks[rank];
    if (job->fault == FAULT_NONE || rank + 1 < job->size || plant_fault(job, state, &record))
        writer_record(writer_thread(state->process, thread), local_time(job, rank, *clock), record);
    *clock += job_random(job, 20, 60);
}

void job_record(struct job *job, uint32_t rank, struct instr_record record)
{
    write_on(job, rank, 0, &job->ranks[rank].now, record);
}

static struct instr_record visit(struct job *job, uint32_t rank, uint8_t kind,
                                 enum job_region region)
{
    return (struct instr_record){.kind = kind, .region = region_id(&job->ranks[rank], region)};
}

void job_enter(struct job *job, uint32_t rank, enum job_region region)
{
    job_record(job, rank, visit(job, rank, INSTR_RECORD_ENTER, region));
}

void job_leave(struct job *job, uint32_t rank, enum job_region region)
{
    job_record(job, rank, visit(job, rank, INSTR_RECORD_LEAVE, region));
}

void job_wait_until(struct job *job, uint32_t rank, uint64_t time)
{
    if (job->ranks[rank].now < time)
        job->ranks[rank].now = time;
}

void job_compute(struct job *job, uint32_t rank, enum job_region region, uint64_t duration)
{
    job_enter(job, rank, region);
    job->ranks[rank].now += duration;
    job_leave(job, rank, region);
}

static uint32_t team_id(struct job *job, struct job_rank *rank)
{
    if (!rank->team) {
        uint32_t *threads = instr_alloc(job->threads, sizeof *threads);
        for (uint32_t i = 0; i < job->threads; i++)
            threads[i] = writer_thread(rank->process, i)->number;
        rank->team =
            1 + writer_define(rank->process,
                              (struct instr_definition){
                                  INSTR_DEF_TEAM, .team = {INSTR_NO_ID, {job->threads, threads}}});
        free(threads);
    }
    return rank->team - 1;
}

static void work_and_meet(struct job *job, uint32_t rank, uint64_t *clocks, uint64_t work,
                          enum job_region barrier)
{
    uint64_t latest = 0;
    for (uint32_t i = 0; i < job->threads; i++) {
        write_on(job, rank, i, &clocks[i], visit(job, rank, INSTR_RECORD_ENTER, REGION_SMOOTH));
        clocks[i] += job_random(job, work / 4, work);
        write_on(job, rank, i, &clocks[i], visit(job, rank, INSTR_RECORD_LEAVE, REGION_SMOOTH));
        write_on(job, rank, i, &clocks[i], visit(job, rank, INSTR_RECORD_ENTER, barrier));
        latest = clocks[i] > latest ? clocks[i] : latest;
    }
    for (uint32_t i = 0; i < job->threads; i++) {
        clocks[i] = latest + job_random(job, 50, 300);
        write_on(job, rank, i, &clocks[i], visit(job, rank, INSTR_RECORD_LEAVE, barrier));
    }
}

void job_parallel(struct job *job, uint32_t rank, uint64_t work, bool has_barrier)
{
    uint32_t team = team_id(job, &job->ranks[rank]);
    uint64_t *clocks = instr_alloc(job->threads, sizeof *clocks);
    job_record(job, rank,
               (struct instr_record){INSTR_RECORD_THREAD_FORK, .paradigm = INSTR_PARADIGM_OPENMP,
                                     .threads = job->threads});
    for (uint32_t i = 0; i < job->threads; i++) {
        clocks[i] = job->ranks[rank].now + job_random(job, 50, 500);
        write_on(job, rank, i, &clocks[i],
                 (struct instr_record){INSTR_RECORD_THREAD_TEAM_BEGIN, .comm = team});
        write_on(job, rank, i, &clocks[i], visit(job, rank, INSTR_RECORD_ENTER, REGION_PARALLEL));
    }
    if (has_barrier)
        work_and_meet(job, rank, clocks, work, REGION_OMP_BARRIER);
    work_and_meet(job, rank, clocks, work, REGION_IMPLICIT_BARRIER);
    for (uint32_t i = 0; i < job->threads; i++) {
        write_on(job, rank, i, &clocks[i], visit(job, rank, INSTR_RECORD_LEAVE, REGION_PARALLEL));
        write_on(job, rank, i, &clocks[i],
                 (struct instr_record){INSTR_RECORD_THREAD_TEAM_END, .comm = team});
        job_wait_until(job, rank, clocks[i]);
    }
    job_record(job, rank,
               (struct instr_record){INSTR_RECORD_THREAD_JOIN, .paradigm = INSTR_PARADIGM_OPENMP});
    free(clocks);
}

static void note_offset(struct job *job, uint32_t rank)
{
    uint64_t time = job->ranks[rank].now, local = local_time(job, rank, time);
    if (job->knows_offsets)
        writer_define(
            job->ranks[rank].process,
            (struct instr_definition){INSTR_DEF_CLOCK_OFFSET,
                                      .clock_offset = {local, (int64_t)(time - local), 0}});
}

/* MPI_Init and MPI_Finalize hold every rank until the last has come. */
static void meet_in(struct job *job, enum job_region region)
{
    uint64_t latest = 0;
    for (uint32_t rank = 0; rank < job->size; rank++) {
        job_enter(job, rank, region);
        latest = job->ranks[rank].now > latest ? job->ranks[rank].now : latest;
    }
    for (uint32_t rank = 0; rank < job->size; rank++) {
        job_wait_until(job, rank, latest + job_random(job, 2000, 5000));
        note_offset(job, rank);
        job_leave(job, rank, region);
    }
}

void job_start(struct job *job, const char *experiment)
{
    job->ranks = instr_alloc(job->size, sizeof *job->ranks);
    for (uint32_t rank = 0; rank < job->size; rank++) {
        job->ranks[rank].process = writer_start(experiment, rank, job->uses_mpi ? job->size : 0);
        job->ranks[rank].now = START + job_random(job, 0, 3000);
        job_enter(job, rank, REGION_MAIN);
    }
    if (job->uses_mpi)
        meet_in(job, REGION_INIT);
}

void job_finish(struct job *job, enum writer_ending ending)
{
    if (job->uses_mpi && ending == WRITER_EXITS)
        meet_in(job, REGION_FINALIZE);
    for (uint32_t rank = 0; rank < job->size; rank++) {
        if (ending == WRITER_EXITS)
            job_leave(job, rank, REGION_MAIN);
        writer_end(job->ranks[rank].process, ending);
    }
    free(job->ranks);
}
