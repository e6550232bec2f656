/* The events around each of the worst instances. */
#include "analyzer/extras/extras.h"

#include "analyzer/extras/walk.h"
#include "common/json.h"

enum {
    MAX_LANES = 8,
    LANES_OF_A_LARGE_RUN = 4, /* each lane costs a pass over its process's events */
    MAX_VISITS = 400,
    MAX_MESSAGES = 400,
    MAX_SEGMENTS = 2000,
    MAX_ENDS = 50 * MAX_MESSAGES,
};

/* What a window shows before and after the wait, as a share of the wait. */
static const double margin = 0.6;

struct window;

struct lane {
    struct window *window;
    uint32_t location; /* the trace's */
    INSTR_VEC(struct instr_visit) visits;
    uint64_t shortest; /* visits shorter than this have been crowded out */
};

struct window {
    json_t *instance;
    uint64_t begin, end;
    struct lane lanes[MAX_LANES];
    size_t lane_count;
    INSTR_VEC(struct instr_message_end) ends;
    bool truncated;
};

struct collector {
    const struct instr_trace *trace;
    const struct instr_run_span *span;
    const uint32_t *result_location;
    struct instr_map trace_location; /* by the result's id */
    INSTR_VEC(struct window) windows;

    /* Of the process being walked. Time only advances, so two ticks rule out nearly every visit. */
    INSTR_VEC(struct lane *) lanes; /* by their windows' begin */
    size_t begun;                   /* how many of those have begun */
    uint64_t next_begin, latest_end;
};

static uint32_t result_id(const struct collector *collector, uint32_t location)
{
    return collector->result_location ? collector->result_location[location] : location;
}

static struct lane *find_lane(struct window *window, uint32_t location)
{
    for (size_t i = 0; i < window->lane_count; i++) {
        if (window->lanes[i].location == location)
            return &window->lanes[i];
    }
    return NULL;
}

static void add_lane(const struct collector *collector, struct window *window, int64_t location)
{
    const struct instr_trace *trace = collector->trace;
    size_t limit = trace->location_count <= MAX_LANES ? MAX_LANES : LANES_OF_A_LARGE_RUN;
    if (location < 0 || location >= trace->location_count || window->lane_count == limit)
        return;
    uint32_t id = (uint32_t)location;
    if (result_id(collector, id) != UINT32_MAX && !find_lane(window, id))
        window->lanes[window->lane_count++].location = id;
}

/* The trace's index for an object's "location", or -1. */
static int64_t location_in(const struct collector *collector, const json_t *object)
{
    const json_t *id = json_object_get(object, "location");
    const uint64_t *found =
        instr_map_find(&collector->trace_location, (uint64_t)json_integer_value(id));
    return json_is_integer(id) && found ? (int64_t)*found : -1;
}

static uint64_t tick_at(const struct instr_run_span *span, double seconds)
{
    double ticks = seconds * (double)span->ticks_per_second;
    if (!(ticks > 0))
        return span->begin;
    return ticks < (double)(span->end - span->begin) ? span->begin + (uint64_t)ticks : span->end;
}

static int compare_lane_locations(const void *a, const void *b)
{
    return INSTR_COMPARE(((const struct lane *)a)->location, ((const struct lane *)b)->location);
}

static void plan_window(struct collector *collector, json_t *instance)
{
    int64_t waiter = location_in(collector, instance);
    double begin = json_number_value(json_object_get(instance, "begin"));
    double seconds = json_number_value(json_object_get(instance, "seconds"));
    struct window window = {
        .instance = instance,
        .begin = tick_at(collector->span, begin - margin * seconds),
        .end = tick_at(collector->span, begin + (1 + margin) * seconds),
    };
    if (waiter < 0 || window.end <= window.begin)
        return;
    add_lane(collector, &window, waiter);
    add_lane(collector, &window, location_in(collector, json_object_get(instance, "cause")));
    for (int distance = 1; distance < MAX_LANES; distance++) {
        add_lane(collector, &window, waiter - distance);
        add_lane(collector, &window, waiter + distance);
    }
    qsort(window.lanes, window.lane_count, sizeof *window.lanes, compare_lane_locations);
    instr_vec_push(&collector->windows, window);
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

static void keep_visit(struct lane *lane, struct instr_visit visit)
{
    const struct window *window = lane->window;
    if (visit.location != lane->location || visit.enter >= window->end)
        return;
    visit.enter = visit.enter > window->begin ? visit.enter : window->begin;
    visit.leave = visit.leave < window->end ? visit.leave : window->end;
    if (visit.leave < visit.enter ||
        (lane->shortest && visit.leave - visit.enter <= lane->shortest))
        return;
    instr_vec_push(&lane->visits, visit);
    if (lane->visits.count == (size_t)4 * MAX_VISITS)
        keep_longest(lane);
}

static void take_visit(void *context, const struct instr_visit *visit)
{
    struct collector *collector = context;
    while (visit->leave > collector->next_begin) {
        uint64_t end = collector->lanes.items[collector->begun++]->window->end;
        collector->latest_end = end > collector->latest_end ? end : collector->latest_end;
        collector->next_begin = collector->begun < collector->lanes.count
                                    ? collector->lanes.items[collector->begun]->window->begin
                                    : UINT64_MAX;
    }
    if (visit->enter >= collector->latest_end)
        return;
    for (size_t i = 0; i < collector->begun; i++)
        keep_visit(collector->lanes.items[i], *visit);
}

static void take_message(void *context, const struct instr_message_end *end)
{
    struct collector *collector = context;
    instr_vec_each (lane, &collector->lanes) {
        struct window *window = (*lane)->window;
        if (end->time < window->begin)
            return;
        if (end->time > window->end || end->location != (*lane)->location)
            continue;
        if (window->ends.count < MAX_ENDS)
            instr_vec_push(&window->ends, *end);
        else
            window->truncated = true;
    }
}

static int compare_lane_begins(const void *a, const void *b)
{
    return INSTR_COMPARE((*(struct lane *const *)a)->window->begin,
                         (*(struct lane *const *)b)->window->begin);
}

static void collect_process(struct collector *collector, uint32_t process)
{
    struct instr_walk walk = {.context = collector, .leave = take_visit, .message = take_message};
    collector->lanes.count = 0;
    instr_vec_each (window, &collector->windows) {
        for (struct lane *lane = window->lanes; lane < window->lanes + window->lane_count; lane++) {
            if (collector->trace->locations[lane->location].process != process)
                continue;
            lane->window = window;
            instr_vec_push(&collector->lanes, lane);
            walk.end = window->end > walk.end ? window->end : walk.end;
        }
    }
    if (collector->lanes.count == 0)
        return;
    instr_vec_sort(&collector->lanes, compare_lane_begins);
    walk.begin = collector->next_begin = collector->lanes.items[0]->window->begin;
    collector->begun = 0;
    collector->latest_end = 0;
    struct instr_error reported_by_the_scan;
    instr_walk_process(collector->trace, process, &walk, &reported_by_the_scan);
}

/* `regions` grows to hold those that the lane names; `numbers` has their places plus 1. */
static json_t *lane_json(const struct collector *collector, struct lane *lane, json_t *regions,
                         struct instr_map *numbers)
{
    json_t *visits = json_array();
    keep_longest(lane);
    instr_vec_each (visit, &lane->visits) {
        uint64_t *number = instr_map_slot(numbers, visit->region);
        if (!*number) {
            const struct instr_trace_region *region = &collector->trace->regions[visit->region];
            json_t *name = instr_json_text(region->name);
            json_array_append_new(
                regions, json_pack("{s:o, s:s}", "name", name, "kind", instr_region_kind(region)));
            *number = json_array_size(regions);
        }
        json_array_append_new(visits,
                              json_pack("[IIff]", (json_int_t)*number - 1, (json_int_t)visit->depth,
                                        instr_span_seconds(collector->span, visit->enter),
                                        instr_span_seconds(collector->span, visit->leave)));
    }
    return json_pack("{s:I, s:o}", "location", (json_int_t)result_id(collector, lane->location),
                     "visits", visits);
}

static json_t *messages_json(const struct collector *collector, struct window *window)
{
    struct instr_map sends = {0};
    for (size_t i = 0; i < window->ends.count; i++) {
        if (window->ends.items[i].is_send)
            *instr_map_slot(&sends, window->ends.items[i].id) = i;
    }
    json_t *messages = json_array();
    instr_vec_each (receive, &window->ends) {
        const uint64_t *index = receive->is_send ? NULL : instr_map_find(&sends, receive->id);
        if (!index)
            continue;
        if (json_array_size(messages) == MAX_MESSAGES) {
            window->truncated = true;
            break;
        }
        const struct instr_message_end *send = &window->ends.items[*index];
        json_array_append_new(messages,
                              json_pack("{s:I, s:I, s:f, s:f, s:I, s:I}", "from",
                                        (json_int_t)result_id(collector, send->location), "to",
                                        (json_int_t)result_id(collector, receive->location), "sent",
                                        instr_span_seconds(collector->span, send->time), "received",
                                        instr_span_seconds(collector->span, receive->time), "bytes",
                                        (json_int_t)send->bytes, "tag", (json_int_t)send->tag));
    }
    instr_map_free(&sends);
    return messages;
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

static json_t *path_json(const struct instr_run_span *span, struct window *window,
                         struct instr_path_segments path)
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
                                                  instr_span_seconds(span, begin),
                                                  instr_span_seconds(span, end)));
    }
    return segments;
}

static json_t *window_json(const struct collector *collector, struct window *window,
                           struct instr_path_segments path)
{
    json_t *regions = json_array(), *lanes = json_array();
    struct instr_map numbers = {0};
    for (size_t i = 0; i < window->lane_count; i++)
        json_array_append_new(lanes, lane_json(collector, &window->lanes[i], regions, &numbers));
    instr_map_free(&numbers);
    json_t *messages = messages_json(collector, window);
    json_t *segments = path_json(collector->span, window, path);
    return json_pack("{s:f, s:f, s:b, s:o, s:o, s:o, s:o}", "begin",
                     instr_span_seconds(collector->span, window->begin), "end",
                     instr_span_seconds(collector->span, window->end), "truncated",
                     window->truncated, "regions", regions, "lanes", lanes, "messages", messages,
                     "critical_path", segments);
}

void instr_instances_add_windows(json_t *instances, const struct instr_trace *trace,
                                 const struct instr_run_span *span, const uint32_t *result_location,
                                 struct instr_path_segments critical_path)
{
    struct collector collector = {.trace = trace, .span = span, .result_location = result_location};
    for (uint32_t location = 0; location < trace->location_count; location++)
        *instr_map_slot(&collector.trace_location, result_id(&collector, location)) = location;

    const json_t *patterns = json_object_get(instances, "patterns");
    for (size_t pattern = 0; pattern < json_array_size(patterns); pattern++) {
        const json_t *worst = json_object_get(json_array_get(patterns, pattern), "worst");
        for (size_t i = 0; i < json_array_size(worst); i++)
            plan_window(&collector, json_array_get(worst, i));
    }
    for (uint32_t process = 0; process < trace->process_count; process++)
        collect_process(&collector, process);

    instr_vec_each (window, &collector.windows) {
        json_object_set_new(window->instance, "window",
                            window_json(&collector, window, critical_path));
        for (size_t i = 0; i < window->lane_count; i++)
            instr_vec_free(&window->lanes[i].visits);
        instr_vec_free(&window->ends);
    }
    instr_vec_free(&collector.windows);
    instr_vec_free(&collector.lanes);
    instr_map_free(&collector.trace_location);
}
