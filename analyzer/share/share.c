#include "analyzer/share/share.h"

#include "analyzer/part.h"
#include "analyzer/scan/scan.h"
#include "common/workers.h"

#include <limits.h>

/* What the first process asks of another. */
struct assignment {
    char anchor[PATH_MAX];                 /* empty: nothing */
    uint32_t first, end;                   /* processes of the trace */
    uint32_t location_count, column_count; /* to check that both read the same trace */
    unsigned jobs;
    struct span chosen; /* on every process; of weight 0 if all time counts */
};

/* One direction of a connection, so that the same code sends and receives. */
struct channel {
    const struct exchange *exchange;
    int peer;
    bool is_receiving;
};

static void move(const struct channel *channel, void *bytes, size_t size)
{
    if (channel->is_receiving)
        channel->exchange->receive(channel->peer, bytes, size);
    else
        channel->exchange->send(channel->peer, bytes, size);
}

#define move_vec(channel, vec)                                          \
    do {                                                                \
        size_t length_ = (vec)->count;                                  \
        move(channel, &length_, sizeof length_);                        \
        instr_vec_reserve(vec, length_);                                \
        (vec)->count = length_;                                         \
        move(channel, (vec)->items, length_ *instr_vec_item_size(vec)); \
    } while (0)

static void move_columns(const struct channel *channel, struct location *location)
{
    INSTR_VEC(uint32_t) used = {0};
    for (uint32_t i = 0; i < location->paths.column_count; i++) {
        if (location->paths.columns[i])
            instr_vec_push(&used, i);
    }
    move_vec(channel, &used);
    instr_vec_each (column, &used) {
        move(channel, location_column(location, *column), location->paths.count * sizeof(double));
    }
    instr_vec_free(&used);
}

static void move_process(const struct channel *channel, struct analysis *analysis, uint32_t index)
{
    struct process *process = &analysis->processes[index];
    move(channel, &process->facts, sizeof process->facts);
    move_vec(channel, &process->damage);
    move_vec(channel, &process->sends);
    move_vec(channel, &process->receives);
    move_vec(channel, &process->routes);
    move_vec(channel, &process->arrivals);
    move_vec(channel, &process->folded);
    move_vec(channel, &process->handoffs);
    move_vec(channel, &process->window_locks);
    move_vec(channel, &process->accesses);
    move_vec(channel, &process->held_locks);
    move_vec(channel, &process->skipped);

    const struct instr_trace_process *definition = &analysis->trace->processes[index];
    for (uint32_t i = 0; i < definition->location_count; i++) {
        struct location *location = &analysis->locations[definition->first_location + i];
        move(channel, &location->facts, sizeof location->facts);
        move(channel, &location->paths.master, sizeof location->paths.master);
        move_vec(channel, &location->paths);
        move_vec(channel, &location->paths.file_uses);
        move_vec(channel, &location->calls);
        move_vec(channel, &location->slices);
        move_vec(channel, &location->mixture_of_slice);
        move_vec(channel, &location->ingredients);
        move_vec(channel, &location->glimpses);
        move_vec(channel, &location->missed);
        move_vec(channel, &location->gaps);
        move_vec(channel, &location->bookmarks);
        move_vec(channel, &location->marked_levels);
        move_vec(channel, &location->marked_tasks);
        move_vec(channel, &location->awaited);
        move_columns(channel, location);
        if (location->lane.paths) {
            move(channel, &location->lane.taken, sizeof location->lane.taken);
            move(channel, location->lane.paths,
                 location->lane.taken * sizeof *location->lane.paths);
        }
    }
}

/* Declared counts may be wrong, which only makes the shares uneven. */
static double weight_of(const struct instr_trace *trace, uint32_t process)
{
    const struct instr_trace_process *definition = &trace->processes[process];
    double events = 1;
    for (uint32_t i = 0; i < definition->location_count; i++)
        events += (double)trace->locations[definition->first_location + i].event_count;
    return events;
}

/* Share k is from bounds[k] to bounds[k + 1]. */
static uint32_t *divide(const struct instr_trace *trace, int shares)
{
    double total = 0, taken = 0;
    for (uint32_t i = 0; i < trace->process_count; i++)
        total += weight_of(trace, i);
    uint32_t *bounds = instr_alloc((size_t)shares + 1, sizeof *bounds), next = 0;
    for (int share = 1; share < shares; share++) {
        for (; next < trace->process_count &&
               taken + weight_of(trace, next) / 2 <= total * share / shares;
             next++)
            taken += weight_of(trace, next);
        bounds[share] = next;
    }
    bounds[shares] = trace->process_count;
    return bounds;
}

struct scanning {
    struct analysis *analysis;
    uint32_t first;
    struct instr_progress progress;
};

static void scan_one(void *context, size_t index)
{
    struct scanning *scanning = context;
    scan_process(scanning->analysis, scanning->first + index, &scanning->progress);
}

static void read_share(struct analysis *analysis, uint32_t first, uint32_t end, bool show_progress)
{
    struct scanning scanning = {.analysis = analysis, .first = first};
    double events = 0;
    for (uint32_t i = first; i < end; i++)
        events += weight_of(analysis->trace, i);
    if (show_progress)
        instr_progress_begin(&scanning.progress, "Reading events",
                             events < 0x1p63 ? (uint64_t)events : 0);
    workers_run(analysis->jobs, end - first, scan_one, &scanning);
    instr_progress_end(&scanning.progress);
}

static void close_exchange(struct exchange *exchange)
{
    if (exchange->close)
        exchange->close();
    *exchange = (struct exchange){.rank = exchange->rank, .size = 1};
}

int share_scan(struct exchange *exchange, struct analysis *analysis, struct instr_error *err)
{
    const struct instr_trace *trace = analysis->trace;
    uint32_t *bounds = divide(trace, exchange->size);
    struct assignment assignment = {.location_count = trace->location_count,
                                    .column_count = analysis->paths[0]->column_count,
                                    .jobs = analysis->jobs};
    if (analysis->processes[0].chosen.count > 0)
        assignment.chosen = analysis->processes[0].chosen.items[0];
    if (!realpath(trace->anchor, assignment.anchor))
        snprintf(assignment.anchor, sizeof assignment.anchor, "%s", trace->anchor);
    for (int peer = 1; peer < exchange->size; peer++) {
        assignment.first = bounds[peer];
        assignment.end = bounds[peer + 1];
        exchange->send(peer, &assignment, sizeof assignment);
    }
    read_share(analysis, 0, bounds[1], true);

    int rc = 0;
    for (int peer = 1; peer < exchange->size; peer++) {
        struct channel channel = {exchange, peer, true};
        struct instr_error failure;
        move(&channel, &failure, sizeof failure);
        if (*failure.text && rc == 0)
            rc = instr_fail(err, NULL, 0, "on process %d of the analysis: %s", peer, failure.text);
        for (uint32_t i = bounds[peer]; !*failure.text && i < bounds[peer + 1]; i++)
            move_process(&channel, analysis, i);
    }
    free(bounds);
    close_exchange(exchange);
    return rc;
}

void share_dismiss(struct exchange *exchange)
{
    struct assignment nothing = {0};
    for (int peer = 1; peer < exchange->size; peer++)
        exchange->send(peer, &nothing, sizeof nothing);
    close_exchange(exchange);
}

static void carry_out(const struct exchange *exchange, const struct assignment *assignment)
{
    struct instr_error failure = {0};
    struct instr_trace *trace = instr_trace_open(assignment->anchor, &failure);
    struct analysis *analysis = trace ? analysis_new(trace, assignment->jobs, &failure) : NULL;
    bool is_ready = analysis && trace->location_count == assignment->location_count &&
                    analysis->paths[0]->column_count == assignment->column_count &&
                    assignment->end <= trace->process_count;
    if (is_ready) {
        failure.text[0] = '\0';
        for (uint32_t i = 0; assignment->chosen.weight > 0 && i < trace->process_count; i++)
            part_choose_span(analysis, i, assignment->chosen.begin, assignment->chosen.end);
        instr_stacks_open(&analysis->stacks, trace, NULL); /* the first process tells of a fault */
        read_share(analysis, assignment->first, assignment->end, false);
    } else if (analysis) {
        instr_fail(&failure, assignment->anchor, 0, "is another trace on this host");
    }

    struct channel channel = {exchange, 0, false};
    move(&channel, &failure, sizeof failure);
    for (uint32_t i = assignment->first; is_ready && i < assignment->end; i++)
        move_process(&channel, analysis, i);
    analysis_free(analysis);
    instr_trace_close(trace);
}

void share_serve(struct exchange *exchange)
{
    struct assignment assignment = {0};
    if (exchange->size > 1)
        exchange->receive(0, &assignment, sizeof assignment);
    if (*assignment.anchor)
        carry_out(exchange, &assignment);
    close_exchange(exchange);
}
