/* Reads the visits and messages of a location's windows. */
#include "analyzer/timeline/windows.h"

enum { MAX_VISITS = 400, LEAVE_SEARCH_DEPTH = 64 };

struct reader {
    const struct analysis *analysis;
    const struct location *location;
    uint32_t index;
    struct instr_decoder decoder;
    instr_ticks shift, now;
    INSTR_VEC(struct window_visit) stack;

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

static void unwind(struct reader *reader, size_t depth)
{
    while (reader->stack.count > depth) {
        struct window_visit visit = reader->stack.items[--reader->stack.count];
        visit.leave = reader->now;
        for (size_t i = 0; visit.enter < reader->busy_until && i < reader->begun; i++)
            keep_visit(reader->lanes[i], visit);
    }
}

static void enter(struct reader *reader, uint32_t region)
{
    struct window_visit visit = {region, reader->stack.count, reader->now, 0};
    instr_vec_push(&reader->stack, visit);
}

static void leave(struct reader *reader, uint32_t region)
{
    size_t count = reader->stack.count;
    for (size_t depth = count; depth > 0 && count - depth < LEAVE_SEARCH_DEPTH; depth--) {
        if (reader->stack.items[depth - 1].region == region) {
            unwind(reader, depth - 1);
            return;
        }
    }
}

/* The first link of the call that was open at `now`. */
static const struct link *links_now(const struct reader *reader)
{
    const struct location *location = reader->location;
    size_t low = 0, high = location->links.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (location->calls.items[location->links.items[middle].call].leave < reader->now)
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
        if (!wants_message(reader->lanes[i], reader->now))
            continue;
        if (!link)
            link = find_link(reader, sender_of(reader, record));
        if (!link)
            return;
        struct window_message message = {link->location, record->tag, link->time, reader->now,
                                         record->bytes};
        instr_vec_push(&reader->lanes[i]->received, message);
    }
}

/* Goes on towards the next lane, from its bookmark unless that lies behind. */
static bool skip_ahead(struct reader *reader)
{
    const struct location *location = reader->location;
    instr_ticks begin = reader->lanes[reader->begun]->begin;
    reader->shift = location_shift_at(location, begin);
    size_t count = 0;
    while (count < location->bookmarks.count &&
           location->bookmarks.items[count].position.time + reader->shift < begin)
        count++;
    const struct bookmark *mark = count > 0 ? &location->bookmarks.items[count - 1] : NULL;
    if (!mark || mark->position.offset <= instr_decoder_offset(&reader->decoder))
        return true;

    unwind(reader, 0);
    for (uint32_t i = 0; i < mark->depth; i++)
        enter(reader, location->marked_regions.items[mark->first_region + i]);
    return instr_decoder_seek(&reader->decoder, mark->position, NULL) == 0;
}

/* Reads until the lanes that it has come to are over. Returns false at the end of the events. */
static bool read_lanes(struct reader *reader)
{
    size_t first = reader->begun;
    struct instr_event event;
    while (reader->begun == first || reader->now <= reader->busy_until) {
        if (instr_decoder_next(&reader->decoder, &event, NULL) <= 0)
            return false;
        reader->now = ticks_max(reader->now, event.time + reader->shift);
        while (reader->begun < reader->count && reader->lanes[reader->begun]->begin <= reader->now)
            reader->busy_until = ticks_max(reader->busy_until, reader->lanes[reader->begun++]->end);
        if (event.record.kind == INSTR_RECORD_ENTER)
            enter(reader, event.record.region);
        else if (event.record.kind == INSTR_RECORD_LEAVE)
            leave(reader, event.record.region);
        else if (event.record.kind == INSTR_RECORD_MPI_RECV ||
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
    if (instr_decoder_open(&reader.decoder, analysis->trace, reader.index, NULL) < 0)
        return;
    while (reader.begun < count && skip_ahead(&reader) && read_lanes(&reader)) {
    }
    unwind(&reader, 0);
    for (size_t i = 0; i < count; i++)
        keep_longest(lanes[i]);
    instr_decoder_close(&reader.decoder);
    instr_vec_free(&reader.stack);
    instr_vec_free(&reader.senders);
    instr_map_free(&reader.remote_groups);
}
