/* Reads the visits and messages of a location's windows. */
#include "analyzer/timeline/windows.h"
#include "trace/read/walk.h"

enum { MAX_VISITS = 400 };

struct reader {
    const struct analysis *analysis;
    const struct location *location;
    uint32_t index;
    struct instr_walker walker;

    struct window_lane *const *lanes;
    size_t count, begun;
    instr_ticks busy_until; /* the latest end of a lane that has begun */

    struct instr_map remote_groups;
    uint32_t receiving_call;
    INSTR_VEC(uint32_t) senders; /* the processes that this call has received from so far */
};

static int compare_longest_first(const void *left, const void *right)
{
    const struct window_visit *a = left, *b = right;
    if (a->leave - a->enter != b->leave - b->enter)
        return INSTR_COMPARE(b->leave - b->enter, a->leave - a->enter);
    return a->depth != b->depth ? INSTR_COMPARE(a->depth, b->depth)
                                : INSTR_COMPARE(a->enter, b->enter);
}

static void keep_longest(struct window_lane *lane)
{
    instr_vec_sort(&lane->visits, compare_longest_first);
    if (lane->visits.count <= MAX_VISITS)
        return;
    lane->visits.count = MAX_VISITS;
    lane->shortest = instr_vec_last(&lane->visits).leave - instr_vec_last(&lane->visits).enter;
    lane->is_truncated = true;
}

static void keep_visit(struct window_lane *lane, struct window_visit visit)
{
    if (visit.enter >= lane->end)
        return;
    visit.enter = ticks_max(visit.enter, lane->begin);
    visit.leave = ticks_min(visit.leave, lane->end);
    if (visit.leave < visit.enter ||
        (lane->is_truncated && visit.leave - visit.enter <= lane->shortest))
        return;
    instr_vec_push(&lane->visits, visit);
    if (lane->visits.count == (size_t)4 * MAX_VISITS)
        keep_longest(lane);
}

static void begin_lanes(struct reader *reader)
{
    while (reader->begun < reader->count &&
           reader->lanes[reader->begun]->begin <= reader->walker.now)
        reader->busy_until = ticks_max(reader->busy_until, reader->lanes[reader->begun++]->end);
}

static void leave(void *context, const struct instr_visit *visit)
{
    struct reader *reader = context;
    begin_lanes(reader);
    for (size_t i = 0; visit->enter < reader->busy_until && i < reader->begun; i++)
        keep_visit(reader->lanes[i],
                   (struct window_visit){visit->region, visit->depth, visit->enter, visit->leave});
}

/* The first link of the call that was open at `now`. */
static const struct link *links_now(const struct reader *reader)
{
    const struct location *location = reader->location;
    size_t low = 0, high = location->links.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (location->calls.items[location->links.items[middle].call].leave < reader->walker.now)
            low = middle + 1;
        else
            high = middle;
    }
    return low < location->links.count ? &location->links.items[low] : NULL;
}

/* A call's nth record from some process is taken to be its nth link to that process. */
static const struct link *find_link(struct reader *reader, uint32_t sender)
{
    const struct link *link = links_now(reader);
    if (!link)
        return NULL;
    if (link->call != reader->receiving_call)
        reader->senders.count = 0;
    reader->receiving_call = link->call;
    size_t earlier = 0;
    instr_vec_each (other, &reader->senders)
        earlier += *other == sender;
    instr_vec_push(&reader->senders, sender);

    const struct link *end = reader->location->links.items + reader->location->links.count;
    for (; link < end && link->call == reader->receiving_call; link++) {
        if (link->kind == LINK_MESSAGE &&
            reader->analysis->trace->locations[link->location].process == sender && earlier-- == 0)
            return link;
    }
    return NULL;
}

static bool wants_message(struct window_lane *lane, instr_ticks now)
{
    if (now > lane->end)
        return false;
    lane->is_truncated |= lane->received.count == WINDOW_MAX_MESSAGES;
    return lane->received.count < WINDOW_MAX_MESSAGES;
}

static uint32_t sender_of(struct reader *reader, const struct instr_record *record)
{
    const struct instr_trace *trace = reader->analysis->trace;
    return instr_trace_peer(trace, trace->locations[reader->index].process, &reader->remote_groups,
                            record->comm, record->peer);
}

static void receive(struct reader *reader, const struct instr_record *record)
{
    const struct link *link = NULL;
    for (size_t i = 0; i < reader->begun; i++) {
        if (!wants_message(reader->lanes[i], reader->walker.now))
            continue;
        if (!link)
            link = find_link(reader, sender_of(reader, record));
        if (!link)
            return;
        struct window_message message = {link->location, record->tag, link->time,
                                         reader->walker.now, record->bytes};
        instr_vec_push(&reader->lanes[i]->received, message);
    }
}

/* Goes on towards the next lane, from its bookmark unless that lies behind. */
static bool skip_ahead(struct reader *reader)
{
    const struct location *location = reader->location;
    instr_ticks begin = reader->lanes[reader->begun]->begin;
    reader->walker.shift = location_shift_at(location, begin);
    size_t count = 0;
    while (count < location->bookmarks.count &&
           location->bookmarks.items[count].position.time + reader->walker.shift < begin)
        count++;
    const struct bookmark *mark = count > 0 ? &location->bookmarks.items[count - 1] : NULL;
    if (!mark || mark->position.offset <= instr_decoder_offset(&reader->walker.decoder))
        return true;

    const struct instr_stack stack = {
        location->marked_levels.items + mark->first_level, mark->levels,
        .tasks = {mark->tasks ? location->marked_tasks.items + mark->first_task : NULL,
                  mark->tasks}};
    return instr_walker_jump(&reader->walker, mark->position, &stack, NULL) == 0;
}

/* Reads until the lanes that it has come to are over. Returns false at the end of the events. */
static bool read_lanes(struct reader *reader)
{
    size_t first = reader->begun;
    struct instr_event event;
    while (reader->begun == first || reader->walker.now <= reader->busy_until) {
        if (instr_walker_next(&reader->walker, &event, NULL) <= 0)
            return false;
        begin_lanes(reader);
        if (event.record.kind == INSTR_RECORD_MPI_RECV ||
            event.record.kind == INSTR_RECORD_MPI_IRECV)
            receive(reader, &event.record);
    }
    return true;
}

void window_lanes_fill(const struct analysis *analysis, struct window_lane *const *lanes,
                       size_t count)
{
    struct reader reader = {.analysis = analysis,
                            .location = &analysis->locations[lanes[0]->location],
                            .index = lanes[0]->location,
                            .lanes = lanes,
                            .count = count};
    struct instr_walk walk = {.end = UINT64_MAX, .context = &reader, .leave = leave};
    if (instr_walker_open(&reader.walker, analysis->trace, reader.index, walk, NULL) < 0)
        return;
    while (reader.begun < count && skip_ahead(&reader) && read_lanes(&reader)) {
    }
    instr_walker_close(&reader.walker);
    for (size_t i = 0; i < count; i++)
        keep_longest(lanes[i]);
    instr_vec_free(&reader.senders);
    instr_map_free(&reader.remote_groups);
}
