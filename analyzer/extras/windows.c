/* The events around each of the worst instances. */
#include "analyzer/extras/extras.h"

#include "analyzer/extras/walk.h"
#include "common/json.h"

enum {
    MAX_LANES = 8,
    LANES_OF_A_LARGE_RUN = 4,
    MAX_VISITS = 400,
    MAX_MESSAGES = 400,
    MAX_SEGMENTS = 2000,
};

/* What a window shows before and after the wait, as a share of the wait. */
static const double margin = 0.6;

struct window {
    const struct instr_trace *trace;
    const struct instr_run_span *span;
    const struct instr_window_source *source;
    uint64_t begin, end;
    uint32_t locations[MAX_LANES];
    size_t lane_count;
    json_t *regions, *messages;
    struct instr_map region_numbers; /* the trace's region -> its place in `regions` plus 1 */
    bool truncated;
};

struct lane {
    struct window *window;
    uint64_t shift; /* from the trace's ticks to repaired ones */
    INSTR_VEC(struct instr_visit) visits;
    uint64_t shortest; /* visits no longer than this have been crowded out */
    struct instr_message_matcher peers;
    INSTR_VEC(uint32_t) senders; /* the processes that the present call has received from */
};

static bool has_lane(const struct window *window, uint32_t location)
{
    for (size_t i = 0; i < window->lane_count; i++) {
        if (window->locations[i] == location)
            return true;
    }
    return false;
}

static void add_lane(struct window *window, int64_t location)
{
    uint32_t count = window->trace->location_count;
    size_t limit = count <= MAX_LANES ? MAX_LANES : LANES_OF_A_LARGE_RUN;
    if (location >= 0 && location < count && window->lane_count < limit &&
        !has_lane(window, (uint32_t)location))
        window->locations[window->lane_count++] = (uint32_t)location;
}

/* An object's "location", or -1. */
static int64_t location_in(const json_t *object)
{
    const json_t *location = json_object_get(object, "location");
    return json_is_integer(location) ? json_integer_value(location) : -1;
}

static uint64_t tick_at(const struct instr_run_span *span, double seconds)
{
    double ticks = seconds * (double)span->ticks_per_second;
    if (!(ticks > 0))
        return span->begin;
    return ticks < (double)(span->end - span->begin) ? span->begin + (uint64_t)ticks : span->end;
}

static int compare_locations(const void *a, const void *b)
{
    return INSTR_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void plan_window(struct window *window, const json_t *instance)
{
    double begin = json_number_value(json_object_get(instance, "begin"));
    double seconds = json_number_value(json_object_get(instance, "seconds"));
    window->begin = tick_at(window->span, begin - margin * seconds);
    window->end = tick_at(window->span, begin + (1 + margin) * seconds);
    int64_t waiter = location_in(instance);
    add_lane(window, waiter);
    add_lane(window, location_in(json_object_get(instance, "cause")));
    for (int distance = 1; distance < MAX_LANES; distance++) {
        add_lane(window, waiter - distance);
        add_lane(window, waiter + distance);
    }
    qsort(window->locations, window->lane_count, sizeof *window->locations, compare_locations);
}

static int compare_longest_first(const void *left, const void *right)
{
    const struct instr_visit *a = left, *b = right;
    if (a->leave - a->enter != b->leave - b->enter)
        return INSTR_COMPARE(b->leave - b->enter, a->leave - a->enter);
    return a->depth != b->depth ? INSTR_COMPARE(a->depth, b->depth)
                                : INSTR_COMPARE(a->enter, b->enter);
}

static void keep_longest(struct lane *lane)
{
    instr_vec_sort(&lane->visits, compare_longest_first);
    if (lane->visits.count <= MAX_VISITS)
        return;
    lane->visits.count = MAX_VISITS;
    lane->shortest = instr_vec_last(&lane->visits).leave - instr_vec_last(&lane->visits).enter;
    lane->window->truncated = true;
}

static void start_visit(void *context, struct instr_visit *visit)
{
    (void)visit;
    ((struct lane *)context)->senders.count = 0;
}

static void keep_visit(void *context, const struct instr_visit *visit)
{
    struct lane *lane = context;
    if (lane->shortest && visit->leave - visit->enter <= lane->shortest)
        return;
    instr_vec_push(&lane->visits, *visit);
    if (lane->visits.count == (size_t)4 * MAX_VISITS)
        keep_longest(lane);
}

static void keep_message(void *context, uint32_t location, const struct instr_event *event)
{
    struct lane *lane = context;
    struct window *window = lane->window;
    const struct instr_record *record = &event->record;
    if (record->kind != INSTR_RECORD_MPI_RECV && record->kind != INSTR_RECORD_MPI_IRECV)
        return;
    if (json_array_size(window->messages) == MAX_MESSAGES) {
        window->truncated = true;
        return;
    }
    uint32_t peer = instr_message_peer(&lane->peers, record), nth = 0, from;
    instr_vec_each (sender, &lane->senders)
        nth += *sender == peer;
    instr_vec_push(&lane->senders, peer);
    uint64_t received = event->time + lane->shift, sent;
    const struct instr_window_source *source = window->source;
    if (peer == INSTR_NO_ID ||
        !source->sender(source->context, location, received, peer, nth, &from, &sent) ||
        !has_lane(window, from) || sent < window->begin)
        return;
    json_array_append_new(window->messages,
                          json_pack("{s:I, s:I, s:f, s:f, s:I, s:I}", "from", (json_int_t)from,
                                    "to", (json_int_t)location, "sent",
                                    instr_span_seconds(window->span, sent), "received",
                                    instr_span_seconds(window->span, received), "bytes",
                                    (json_int_t)record->bytes, "tag", (json_int_t)record->tag));
}

static uint64_t unshifted(const struct lane *lane, uint64_t tick)
{
    return tick > lane->shift ? tick - lane->shift : 0;
}

static void decode_lane(struct lane *lane, uint32_t location)
{
    const struct window *window = lane->window;
    const struct instr_window_source *source = window->source;
    if (source->shift) {
        uint64_t middle = window->begin + (window->end - window->begin) / 2;
        lane->shift = source->shift(source->context, location, middle);
    }
    const struct instr_walk walk = {
        .begin = unshifted(lane, window->begin),
        .end = unshifted(lane, window->end),
        .context = lane,
        .enter = start_visit,
        .leave = keep_visit,
        .other = source->sender ? keep_message : NULL,
    };
    struct instr_bookmarks marks = {0};
    if (source->bookmarks)
        marks = source->bookmarks(source->context, location);
    struct instr_bookmark start = {0};
    for (size_t i = 0; i < marks.count && marks.items[i].position.time < walk.begin; i++)
        start = marks.items[i];
    const uint32_t *regions = start.depth ? marks.regions + start.first_region : NULL;
    struct instr_error reported_by_the_scan;
    instr_walk_location(window->trace, location, start.position, regions, start.depth, &walk,
                        &reported_by_the_scan);
}

static json_int_t region_number(struct window *window, uint32_t id)
{
    uint64_t *number = instr_map_slot(&window->region_numbers, id);
    if (!*number) {
        const struct instr_trace_region *region = &window->trace->regions[id];
        json_array_append_new(window->regions,
                              json_pack("{s:o, s:s}", "name", instr_json_text(region->name), "kind",
                                        instr_region_kind(region)));
        *number = json_array_size(window->regions);
    }
    return (json_int_t)*number - 1;
}

static json_t *lane_json(struct window *window, uint32_t location)
{
    struct lane lane = {
        .window = window,
        .peers = {.trace = window->trace, .process = window->trace->locations[location].process},
    };
    decode_lane(&lane, location);
    keep_longest(&lane);
    json_t *visits = json_array();
    instr_vec_each (visit, &lane.visits) {
        double enter = instr_span_seconds(window->span, visit->enter + lane.shift);
        double leave = instr_span_seconds(window->span, visit->leave + lane.shift);
        json_array_append_new(visits, json_pack("[IIff]", region_number(window, visit->region),
                                                (json_int_t)visit->depth, enter, leave));
    }
    instr_vec_free(&lane.visits);
    instr_vec_free(&lane.senders);
    instr_message_matcher_finish(&lane.peers);
    return json_pack("{s:I, s:o}", "location", (json_int_t)location, "visits", visits);
}

static size_t first_ending_after(struct instr_path_segments path, uint64_t tick)
{
    size_t low = 0, high = path.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (path.items[middle].end <= tick)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static json_t *path_json(struct window *window, struct instr_path_segments path)
{
    json_t *segments = json_array();
    for (size_t i = first_ending_after(path, window->begin);
         i < path.count && path.items[i].begin < window->end; i++) {
        if (json_array_size(segments) == MAX_SEGMENTS) {
            window->truncated = true;
            break;
        }
        const struct instr_path_segment *segment = &path.items[i];
        uint64_t begin = segment->begin > window->begin ? segment->begin : window->begin;
        uint64_t end = segment->end < window->end ? segment->end : window->end;
        json_array_append_new(segments, json_pack("[Iff]", (json_int_t)segment->location,
                                                  instr_span_seconds(window->span, begin),
                                                  instr_span_seconds(window->span, end)));
    }
    return segments;
}

static json_t *window_json(struct window *window, struct instr_path_segments path)
{
    window->regions = json_array();
    window->messages = json_array();
    json_t *lanes = json_array();
    for (size_t i = 0; i < window->lane_count; i++)
        json_array_append_new(lanes, lane_json(window, window->locations[i]));
    instr_map_free(&window->region_numbers);
    json_t *segments = path_json(window, path);
    return json_pack("{s:f, s:f, s:b, s:o, s:o, s:o, s:o}", "begin",
                     instr_span_seconds(window->span, window->begin), "end",
                     instr_span_seconds(window->span, window->end), "truncated", window->truncated,
                     "regions", window->regions, "lanes", lanes, "messages", window->messages,
                     "critical_path", segments);
}

void instr_instances_add_windows(json_t *instances, const struct instr_trace *trace,
                                 const struct instr_run_span *span,
                                 const struct instr_window_source *source,
                                 struct instr_path_segments critical_path)
{
    const json_t *patterns = json_object_get(instances, "patterns");
    for (size_t pattern = 0; pattern < json_array_size(patterns); pattern++) {
        const json_t *worst = json_object_get(json_array_get(patterns, pattern), "worst");
        for (size_t i = 0; i < json_array_size(worst); i++) {
            json_t *instance = json_array_get(worst, i);
            struct window window = {.trace = trace, .span = span, .source = source};
            plan_window(&window, instance);
            if (window.end > window.begin)
                json_object_set_new(instance, "window", window_json(&window, critical_path));
        }
    }
}
