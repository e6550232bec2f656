#include "tests/generator/operations.h"

enum { BLOCK_BYTES = 64, HALO_BYTES = 4096, SHIFT_TAG = 100, HALO_TAG = 200 };

/* More than the microsecond that clock repair takes for the least. */
static uint64_t latency(struct job *job)
{
    return job_random(job, 1200, 2500);
}

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static void record_end(struct job *job, struct job_message message, uint8_t kind, uint64_t request)
{
    bool sends = kind == INSTR_RECORD_MPI_SEND || kind == INSTR_RECORD_MPI_ISEND;
    uint32_t rank = job_world_rank(job, message.comm, sends ? message.from : message.to);
    job_record(job, rank,
               (struct instr_record){.kind = kind,
                                     .comm = job_comm_id(job, rank, message.comm),
                                     .peer = sends ? message.to : message.from,
                                     .tag = message.tag,
                                     .bytes = message.bytes,
                                     .request = request});
}

uint64_t job_send(struct job *job, struct job_message message)
{
    uint32_t rank = job_world_rank(job, message.comm, message.from);
    job_enter(job, rank, REGION_SEND);
    record_end(job, message, INSTR_RECORD_MPI_SEND, 0);
    job_leave(job, rank, REGION_SEND);
    return job->ranks[rank].now + latency(job);
}

void job_receive(struct job *job, struct job_message message, uint64_t arrival)
{
    uint32_t rank = job_world_rank(job, message.comm, message.to);
    job_enter(job, rank, REGION_RECV);
    job_wait_until(job, rank, arrival);
    record_end(job, message, INSTR_RECORD_MPI_RECV, 0);
    job_leave(job, rank, REGION_RECV);
}

void job_handshake(struct job *job, struct job_message message)
{
    uint32_t sender = job_world_rank(job, message.comm, message.from);
    job_enter(job, sender, REGION_SSEND);
    record_end(job, message, INSTR_RECORD_MPI_SEND, 0);
    uint64_t met = later(job->ranks[sender].now,
                         job->ranks[job_world_rank(job, message.comm, message.to)].now);
    job_receive(job, message, met + latency(job));
    job_wait_until(job, sender, met + latency(job));
    job_leave(job, sender, REGION_SSEND);
}

void job_shift(struct job *job, enum job_comm comm)
{
    uint32_t size = job_comm_size(job, comm);
    uint64_t *sent = instr_alloc(size, sizeof *sent);
    for (uint32_t from = 0; from < size; from++) {
        uint32_t rank = job_world_rank(job, comm, from);
        job_enter(job, rank, REGION_SENDRECV);
        record_end(job, (struct job_message){comm, from, (from + 1) % size, SHIFT_TAG, 8},
                   INSTR_RECORD_MPI_SEND, 0);
        sent[from] = job->ranks[rank].now;
    }
    for (uint32_t from = 0; from < size; from++) {
        struct job_message message = {comm, from, (from + 1) % size, SHIFT_TAG, 8};
        uint32_t rank = job_world_rank(job, comm, message.to);
        job_wait_until(job, rank, sent[from] + latency(job));
        record_end(job, message, INSTR_RECORD_MPI_RECV, 0);
        job_leave(job, rank, REGION_SENDRECV);
    }
    free(sent);
}

/* Side 0 sends to the next member, side 1 to the previous. */
struct halo {
    uint64_t posted[2], sent[2];
    uint64_t first_request; /* two receives, then two sends */
};

static struct job_message halo_message(const struct job *job, enum job_comm comm, uint32_t member,
                                       unsigned side, bool sends)
{
    uint32_t size = job_comm_size(job, comm);
    uint32_t other = (member + (side == !sends ? 1 : size - 1)) % size;
    return (struct job_message){comm, sends ? member : other, sends ? other : member,
                                HALO_TAG + side, HALO_BYTES};
}

static void start_halo(struct job *job, enum job_comm comm, uint32_t member, struct halo *halo,
                       uint64_t work)
{
    uint32_t rank = job_world_rank(job, comm, member);
    struct job_rank *state = &job->ranks[rank];
    halo->first_request = state->next_request + 1;
    for (unsigned side = 0; side < 2; side++) {
        job_enter(job, rank, REGION_IRECV);
        job_record(job, rank,
                   (struct instr_record){INSTR_RECORD_MPI_IRECV_REQUEST,
                                         .request = ++state->next_request});
        halo->posted[side] = state->now;
        job_leave(job, rank, REGION_IRECV);
    }
    job_compute(job, rank, REGION_PACK, job_random(job, 0, work));
    for (unsigned side = 0; side < 2; side++) {
        job_enter(job, rank, REGION_ISEND);
        record_end(job, halo_message(job, comm, member, side, true), INSTR_RECORD_MPI_ISEND,
                   ++state->next_request);
        halo->sent[side] = state->now;
        job_leave(job, rank, REGION_ISEND);
    }
}

/* A send completes only once its receive is posted. */
static void complete_request(struct job *job, enum job_comm comm, uint32_t member,
                             const struct halo *halos, unsigned request)
{
    uint32_t rank = job_world_rank(job, comm, member);
    unsigned side = request % 2;
    bool sends = request >= 2;
    struct job_message message = halo_message(job, comm, member, side, sends);
    uint64_t id = halos[member].first_request + request;
    job_wait_until(job, rank,
                   later(halos[message.from].sent[side], halos[message.to].posted[side]) +
                       latency(job));
    if (sends)
        job_record(job, rank,
                   (struct instr_record){INSTR_RECORD_MPI_ISEND_COMPLETE, .request = id});
    else
        record_end(job, message, INSTR_RECORD_MPI_IRECV, id);
}

void job_halo(struct job *job, enum job_comm comm, uint64_t work, bool waits_for_all)
{
    uint32_t size = job_comm_size(job, comm);
    struct halo *halos = instr_alloc(size, sizeof *halos);
    for (uint32_t member = 0; member < size; member++)
        start_halo(job, comm, member, &halos[member], work);
    enum job_region call = waits_for_all ? REGION_WAITALL : REGION_WAIT;
    for (uint32_t member = 0; member < size; member++) {
        uint32_t rank = job_world_rank(job, comm, member);
        unsigned first = (unsigned)job_random(job, 0, 3);
        for (unsigned i = 0; i < 4; i++) {
            if (i == 0 || !waits_for_all)
                job_enter(job, rank, call);
            complete_request(job, comm, member, halos, (first + i) % 4);
            if (i == 3 || !waits_for_all)
                job_leave(job, rank, call);
        }
    }
    free(halos);
}

/* The bytes follow Score-P's rule: one block for each pair, a rank and itself included. */
static struct instr_record collective_end(enum job_region region, uint32_t member, uint32_t root,
                                          uint32_t size)
{
    struct instr_record end = {INSTR_RECORD_MPI_COLLECTIVE_END, .root = INSTR_ROOT_NONE};
    uint64_t all = (uint64_t)size * BLOCK_BYTES, at_root = member == root ? all : 0;
    if (region == REGION_ALLREDUCE) {
        end.operation = INSTR_OP_ALLREDUCE;
        end.bytes = end.bytes_received = all;
    } else if (region == REGION_SCAN) {
        end.operation = INSTR_OP_SCAN;
        end.bytes = (uint64_t)(size - member) * BLOCK_BYTES;
        end.bytes_received = (uint64_t)(member + 1) * BLOCK_BYTES;
    } else if (region != REGION_BARRIER) {
        bool spreads = region == REGION_BCAST;
        end.operation = spreads ? INSTR_OP_BCAST : INSTR_OP_REDUCE;
        end.root = root;
        end.bytes = spreads ? at_root : BLOCK_BYTES;
        end.bytes_received = spreads ? BLOCK_BYTES : at_root;
    }
    return end;
}

void job_collective(struct job *job, enum job_comm comm, enum job_region region, uint32_t root)
{
    uint32_t size = job_comm_size(job, comm);
    uint64_t latest = 0, latest_so_far = 0;
    for (uint32_t member = 0; member < size; member++) {
        uint32_t rank = job_world_rank(job, comm, member);
        job_enter(job, rank, region);
        job_record(job, rank, (struct instr_record){.kind = INSTR_RECORD_MPI_COLLECTIVE_BEGIN});
        latest = later(latest, job->ranks[rank].now);
    }
    uint64_t root_came = job->ranks[job_world_rank(job, comm, root)].now;
    for (uint32_t member = 0; member < size; member++) {
        uint32_t rank = job_world_rank(job, comm, member);
        uint64_t ready = latest;
        latest_so_far = later(latest_so_far, job->ranks[rank].now);
        if (region == REGION_SCAN)
            ready = latest_so_far;
        else if (region == REGION_BCAST)
            ready = root_came;
        else if (region == REGION_REDUCE && member != root)
            ready = 0;
        job_wait_until(job, rank, later(ready, job->ranks[rank].now) + latency(job));
        struct instr_record end = collective_end(region, member, root, size);
        end.comm = job_comm_id(job, rank, comm);
        job_record(job, rank, end);
        job_leave(job, rank, region);
    }
}

void job_deadlock(struct job *job)
{
    for (uint32_t rank = 0; rank < job->size; rank++) {
        struct writer_thread *master = writer_thread(job->ranks[rank].process, 0);
        uint32_t world = job_comm_id(job, rank, COMM_WORLD);
        job_enter(job, rank, REGION_RECV);
        writer_await(
            master, (struct instr_wait){INSTR_AWAITED_MESSAGE, world, (rank + 1) % job->size, {7}});
    }
}
