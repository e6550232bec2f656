#include "tests/trace/reference.h"

#include "common/path.h"
#include "common/text.h"
#include "trace/read/decode.h"

const char *const reference_metrics[] = {
    "visits",
    "bytes_sent",
    "bytes_rcvd",
    "mpi_latesender",
    "mpi_latesender_wo",
    "mpi_lswo_same",
    "mpi_lswo_different",
    "mpi_latereceiver",
    "mpi_barrier_wait",
    "mpi_barrier_completion",
    "mpi_wait_nxn",
    "mpi_nxn_completion",
    "mpi_latebroadcast",
    "mpi_earlyreduce",
    "mpi_earlyscan",
    "mpi_init_completion",
    "mpi_finalize_wait",
    "omp_ebarrier_wait",
    "omp_ibarrier_wait",
    "omp_fork",
    NULL,
};

struct visit {
    const struct instr_trace_region *region;
    const char *path;
    uint32_t location;
    int64_t enter, leave, fork; /* the last only for a parallel region */
    int64_t late_sender, late_receiver;
    const struct note *latest_send; /* that the Late Sender time is due to */
};

/* Any record other than Enter and Leave. */
struct note {
    struct instr_record record;
    int64_t time;
    struct visit *call;
    const struct note *partner; /* of a receive: its send */
};

static const struct instr_trace *trace;
static struct cells *cells;
static INSTR_VEC(struct visit *) visits;
static INSTR_VEC(struct note) notes; /* location by location, each in order */

void cells_add(struct cells *to, const char *metric, const char *path, uint32_t rank,
               uint32_t thread, double value)
{
    char *name = instr_format("%s,%s,%u,%u", metric, path, rank, thread);
    uint32_t index = instr_keys_add_string(&to->names, name);
    instr_vec_resize(&to->values, to->names.list.count);
    to->values.items[index] += value;
    free(name);
}

static uint32_t rank_of(const struct visit *visit)
{
    return trace->processes[trace->locations[visit->location].process].rank;
}

static void count(const char *metric, const struct visit *visit, double value)
{
    cells_add(cells, metric, visit->path, rank_of(visit), trace->locations[visit->location].thread,
              value);
}

static void charge(const char *metric, const struct visit *visit, int64_t ticks)
{
    if (ticks > 0)
        count(metric, visit, (double)ticks / (double)trace->ticks_per_second);
}

static int64_t min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static bool is_named(const struct visit *visit, const char *prefix)
{
    return instr_starts_with(visit->region->name, prefix);
}

/* The last fork of the process at or before `time`. */
static const struct note *fork_before(uint32_t location, int64_t time)
{
    const struct note *last = NULL;
    instr_vec_each (note, &notes)
        if (note->record.kind == INSTR_RECORD_THREAD_FORK && note->time <= time &&
            trace->locations[note->call->location].process == trace->locations[location].process)
            last = note;
    return last;
}

static struct visit *begin_visit(const struct instr_event *event, uint32_t location,
                                 const char *caller)
{
    struct visit *visit = instr_alloc(1, sizeof *visit);
    visit->region = &trace->regions[event->record.region];
    visit->location = location;
    visit->enter = (int64_t)event->time;
    if (visit->region->role == INSTR_ROLE_PARALLEL) { /* workers continue the path that forked */
        visit->fork = fork_before(location, visit->enter)->time;
        caller = fork_before(location, visit->enter)->call->path;
    }
    visit->path = instr_format("%s%s%s", caller, *caller ? ";" : "", visit->region->name);
    instr_vec_push(&visits, visit);
    count("visits", visit, 1);
    return visit;
}

static int load_location(uint32_t location, struct instr_error *err)
{
    struct instr_decoder decoder;
    struct instr_event event;
    if (instr_decoder_open(&decoder, trace, location, err) < 0)
        return -1;
    INSTR_VEC(struct visit *) stack = {0};
    const char *root = "";
    int rc;
    while ((rc = instr_decoder_next(&decoder, &event, err)) > 0) {
        struct visit *top = stack.count ? instr_vec_last(&stack) : NULL;
        if (event.record.kind == INSTR_RECORD_PROGRAM_BEGIN) {
            root = instr_path_base(trace->strings[event.record.string]);
            count("visits", &(struct visit){.path = root, .location = location}, 1);
        } else if (event.record.kind == INSTR_RECORD_ENTER) {
            instr_vec_push(&stack, begin_visit(&event, location, top ? top->path : root));
        } else if (top && event.record.kind == INSTR_RECORD_LEAVE) {
            top->leave = (int64_t)event.time;
            stack.count--;
        } else if (top) {
            instr_vec_push(&notes, {event.record, (int64_t)event.time, top, NULL});
        }
    }
    instr_vec_free(&stack);
    instr_decoder_close(&decoder);
    return rc;
}

static bool is_send(const struct note *note)
{
    return note->record.kind == INSTR_RECORD_MPI_SEND ||
           note->record.kind == INSTR_RECORD_MPI_ISEND;
}

static bool is_receive(const struct note *note)
{
    return note->record.kind == INSTR_RECORD_MPI_RECV ||
           note->record.kind == INSTR_RECORD_MPI_IRECV;
}

static const struct instr_trace_group *group_of(const struct note *note)
{
    return &trace->groups[trace->comms[note->record.comm].group];
}

static bool fits(const struct note *send, const struct note *receive)
{
    return is_send(send) && is_receive(receive) && send->record.comm == receive->record.comm &&
           send->record.tag == receive->record.tag &&
           group_of(send)->locations[send->record.peer] == receive->call->location &&
           group_of(receive)->locations[receive->record.peer] == send->call->location;
}

static const struct note *posting_of(const struct note *receive)
{
    const struct note *note = receive;
    while (receive->record.kind == INSTR_RECORD_MPI_IRECV &&
           (note->record.kind != INSTR_RECORD_MPI_IRECV_REQUEST ||
            note->record.request != receive->record.request))
        note--;
    return note;
}

static const struct note *completion_of(const struct note *send)
{
    const struct note *note = send;
    while (send->record.kind == INSTR_RECORD_MPI_ISEND &&
           (note->record.kind != INSTR_RECORD_MPI_ISEND_COMPLETE ||
            note->record.request != send->record.request))
        note++;
    return note;
}

/* The nth receive to be posted with an envelope meets the nth send. */
static const struct note *send_for(const struct note *receive)
{
    size_t earlier = 0;
    instr_vec_each (send, &notes) {
        if (!fits(send, receive))
            continue;
        size_t position = 0;
        instr_vec_each (other, &notes)
            position += fits(send, other) && posting_of(other) < posting_of(receive);
        if (earlier++ == position)
            return send;
    }
    abort();
}

static void weigh_message(struct note *receive)
{
    const struct note *send = receive->partner = send_for(receive);
    struct visit *receiving = receive->call, *completing = completion_of(send)->call;
    count("bytes_sent", send->call, (double)send->record.bytes);
    count("bytes_rcvd", receiving, (double)send->record.bytes);

    int64_t late = min(send->call->enter, receiving->leave) - receiving->enter;
    if (!is_named(receiving, "MPI_Test") && late > receiving->late_sender) {
        receiving->late_sender = late;
        receiving->latest_send = send;
    }
    int64_t posted = posting_of(receive)->call->enter;
    bool can_wait = strcmp(completing->region->name, "MPI_Send") == 0 ||
                    is_named(completing, "MPI_Ssend") || is_named(completing, "MPI_Wait");
    if (can_wait && completing->enter < posted && posted < completing->leave)
        completing->late_receiver = max(completing->late_receiver, posted - completing->enter);
}

/* The first later receive of a message that was sent earlier convicts a Late Sender. */
static void charge_wrong_order(const struct visit *waiter)
{
    instr_vec_each (later, &notes) {
        if (!is_receive(later) || later->call->location != waiter->location ||
            later->call->enter <= waiter->enter ||
            later->partner->time >= waiter->latest_send->time)
            continue;
        bool is_same = later->partner->call->location == waiter->latest_send->call->location;
        charge("mpi_latesender_wo", waiter, waiter->late_sender);
        charge(is_same ? "mpi_lswo_same" : "mpi_lswo_different", waiter, waiter->late_sender);
        return;
    }
}

static void charge_messages(void)
{
    instr_vec_each (note, &notes)
        if (is_receive(note))
            weigh_message(note);
    instr_vec_each (slot, &visits) {
        const struct visit *visit = *slot;
        charge("mpi_latesender", visit, visit->late_sender);
        if (visit->late_sender > 0)
            charge_wrong_order(visit);
        else
            charge("mpi_latereceiver", visit, visit->late_receiver);
    }
}

static bool ends_collective(const struct note *note, uint32_t location, uint32_t comm)
{
    return note->record.kind == INSTR_RECORD_MPI_COLLECTIVE_END && note->record.comm == comm &&
           note->call->location == location;
}

/* The same instance of a collective, on another member. */
static const struct note *same_collective(const struct note *end, uint32_t member)
{
    size_t position = 0;
    for (const struct note *note = notes.items; note < end; note++)
        position += ends_collective(note, end->call->location, end->record.comm);
    instr_vec_each (note, &notes)
        if (ends_collective(note, group_of(end)->locations[member], end->record.comm) &&
            position-- == 0)
            return note;
    abort();
}

/* Every member is taken to send and to receive where the operation has it do so. */
static void charge_collective(const struct note *end)
{
    int64_t begin = end[-1].time, latest = 0, latest_up_to_own = 0, root_began = 0,
            first_end = INT64_MAX;
    bool is_root = false;
    for (uint32_t member = 0; member < group_of(end)->size; member++) {
        const struct note *other = same_collective(end, member);
        latest = max(latest, other[-1].time);
        first_end = min(first_end, other->time);
        if (other == end)
            latest_up_to_own = latest;
        if (member == end->record.root) {
            root_began = other[-1].time;
            is_root = other == end;
        }
    }
    int64_t completion = end->time - max(first_end, min(latest, end->time));
    enum instr_role role = end->call->region->role;
    if (end->record.operation == INSTR_OP_ALLTOALLV || end->record.operation == INSTR_OP_ALLTOALLW)
        return;
    if (role == INSTR_ROLE_BARRIER || role == INSTR_ROLE_COLL_ALL2ALL) {
        bool is_barrier = role == INSTR_ROLE_BARRIER;
        charge(is_barrier ? "mpi_barrier_wait" : "mpi_wait_nxn", end->call,
               min(latest, end->time) - begin);
        charge(is_barrier ? "mpi_barrier_completion" : "mpi_nxn_completion", end->call, completion);
    } else if (role == INSTR_ROLE_COLL_ONE2ALL) {
        charge("mpi_latebroadcast", end->call, min(root_began, end->time) - begin);
    } else if (role == INSTR_ROLE_COLL_ALL2ONE && is_root) {
        charge("mpi_earlyreduce", end->call, min(latest, end->time) - begin);
    } else if (role == INSTR_ROLE_COLL_OTHER) {
        charge("mpi_earlyscan", end->call, min(latest_up_to_own, end->time) - begin);
    }
}

static void charge_init_or_finalize(const struct visit *visit)
{
    int64_t latest = 0, first_end = INT64_MAX;
    instr_vec_each (other, &visits) {
        if ((*other)->region == visit->region) {
            latest = max(latest, (*other)->enter);
            first_end = min(first_end, (*other)->leave);
        }
    }
    if (is_named(visit, "MPI_Init"))
        charge("mpi_init_completion", visit,
               visit->leave - max(first_end, min(latest, visit->leave)));
    else
        charge("mpi_finalize_wait", visit, min(latest, visit->leave) - visit->enter);
}

/* A team's visits to one barrier are those that overlap in time. */
static void charge_thread_barrier(const struct visit *visit)
{
    int64_t latest = 0;
    instr_vec_each (slot, &visits) {
        const struct visit *other = *slot;
        if (other->region == visit->region && rank_of(other) == rank_of(visit) &&
            other->enter < visit->leave && visit->enter < other->leave)
            latest = max(latest, other->enter);
    }
    bool is_explicit = visit->region->role == INSTR_ROLE_BARRIER;
    charge(is_explicit ? "omp_ebarrier_wait" : "omp_ibarrier_wait", visit, latest - visit->enter);
}

int reference_compute(const struct instr_trace *given, struct cells *result,
                      struct instr_error *err)
{
    trace = given;
    cells = result;
    for (uint32_t location = 0; location < trace->location_count; location++)
        if (load_location(location, err) < 0)
            return -1;
    charge_messages();
    instr_vec_each (note, &notes)
        if (note->record.kind == INSTR_RECORD_MPI_COLLECTIVE_END && group_of(note)->size > 1)
            charge_collective(note);
    instr_vec_each (slot, &visits) {
        const struct visit *visit = *slot;
        if (is_named(visit, "MPI_Init") || is_named(visit, "MPI_Finalize"))
            charge_init_or_finalize(visit);
        else if (is_named(visit, "!$omp barrier") || is_named(visit, "!$omp implicit barrier"))
            charge_thread_barrier(visit);
        else if (visit->region->role == INSTR_ROLE_PARALLEL)
            charge("omp_fork", visit, visit->enter - visit->fork);
    }
    return 0;
}
