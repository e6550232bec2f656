#include "analyzer/timeline/windows.h"

#include "common/json.h"
#include "common/mail.h"
#include "common/workers.h"

enum { MAX_LANES = 8, LANES_OF_A_LARGE_RUN = 4, MAX_SEGMENTS = 2000 };

/* What a window shows before and after the wait, as a share of the wait. */
static const double MARGIN = 0.6;

struct view {
    instr_ticks begin, end;
    struct window_lane lanes[MAX_LANES]; /* by location */
    size_t lane_count;
    bool is_truncated;
};

static bool has_lane(const struct view *view, int64_t location)
{
    for (size_t i = 0; i < view->lane_count; i++) {
        if (view->lanes[i].location == location)
            return true;
    }
    return false;
}

static void add_lane(const struct instr_trace *trace, struct view *view, int64_t location)
{
    size_t limit = trace->location_count <= MAX_LANES ? MAX_LANES : LANES_OF_A_LARGE_RUN;
    if (location < 0 || location >= trace->location_count || view->lane_count == limit ||
        has_lane(view, location) || trace->locations[location].type == INSTR_LOCATION_METRIC)
        return;
    size_t at = view->lane_count++;
    for (; at > 0 && view->lanes[at - 1].location > location; at--)
        view->lanes[at] = view->lanes[at - 1];
    view->lanes[at] =
        (struct window_lane){.location = location, .begin = view->begin, .end = view->end};
}

static void plan(const struct analysis *analysis, const struct instr_run_span *span,
                 const struct window_request *request, struct view *view)
{
    instr_ticks began = request->began;
    instr_ticks margin = MARGIN * (double)request->wait.ticks;
    view->begin = ticks_max(span->begin, ticks_between(margin, began));
    view->end = ticks_max(view->begin, ticks_min(span->end, began + request->wait.ticks + margin));
    add_lane(analysis->trace, view, request->location);
    add_lane(analysis->trace, view, request->wait.cause.location);
    for (int64_t distance = 1; distance < MAX_LANES; distance++) {
        add_lane(analysis->trace, view, request->location - distance);
        add_lane(analysis->trace, view, request->location + distance);
    }
}

static int compare_lanes(const void *left, const void *right)
{
    const struct window_lane *a = *(struct window_lane *const *)left,
                             *b = *(struct window_lane *const *)right;
    return a->location != b->location ? INSTR_COMPARE(a->location, b->location)
                                      : INSTR_COMPARE(a->begin, b->begin);
}

struct filling {
    const struct analysis *analysis;
    INSTR_VEC(struct window_lane *) lanes;
    INSTR_VEC(size_t) starts; /* of each location's lanes, then their count */
};

static void fill_location(void *context, size_t index)
{
    const struct filling *filling = context;
    const size_t *start = &filling->starts.items[index];
    window_lanes_fill(filling->analysis, filling->lanes.items + start[0], start[1] - start[0]);
}

static void fill(const struct analysis *analysis, struct view *views, size_t count)
{
    struct filling filling = {.analysis = analysis};
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < views[i].lane_count; k++)
            if (holds_location(analysis, views[i].lanes[k].location))
                instr_vec_push(&filling.lanes, &views[i].lanes[k]);
    }
    instr_vec_sort(&filling.lanes, compare_lanes);
    for (size_t i = 0; i < filling.lanes.count; i++) {
        if (i == 0 || filling.lanes.items[i]->location != filling.lanes.items[i - 1]->location)
            instr_vec_push(&filling.starts, i);
    }
    instr_vec_push(&filling.starts, filling.lanes.count);
    workers_run(analysis->jobs, filling.starts.count - 1, fill_location, &filling);
    instr_vec_free(&filling.lanes);
    instr_vec_free(&filling.starts);
}

/* A filled lane on its way to the first process. Its visits and messages follow. */
struct parcel {
    size_t view, lane;
    size_t visits, messages;
    bool is_truncated;
};

static void post_lane(struct mail *mail, struct parcel parcel, struct window_lane *lane)
{
    mail_post(mail, 0, parcel);
    instr_vec_each (visit, &lane->visits)
        mail_post(mail, 0, *visit);
    instr_vec_each (message, &lane->received)
        mail_post(mail, 0, *message);
    instr_vec_free(&lane->visits);
    instr_vec_free(&lane->received);
}

static void gather(const struct analysis *analysis, struct view *views, size_t count)
{
    struct mail mail = mail_new(analysis->share.exchange);
    for (size_t i = 0; exchange_rank(mail.exchange) > 0 && i < count; i++) {
        for (size_t k = 0; k < views[i].lane_count; k++) {
            struct window_lane *lane = &views[i].lanes[k];
            if (holds_location(analysis, lane->location))
                post_lane(&mail,
                          (struct parcel){i, k, lane->visits.count, lane->received.count,
                                          lane->is_truncated},
                          lane);
        }
    }
    mail_deliver(&mail, false);
    for (size_t at = 0; at < mail.in.count;) {
        const struct parcel *parcel = (const struct parcel *)(mail.in.items + at);
        const struct window_visit *visits = (const struct window_visit *)(parcel + 1);
        const struct window_message *messages =
            (const struct window_message *)(visits + parcel->visits);
        struct window_lane *lane = &views[parcel->view].lanes[parcel->lane];
        lane->is_truncated = parcel->is_truncated;
        for (size_t i = 0; i < parcel->visits; i++)
            instr_vec_push(&lane->visits, visits[i]);
        for (size_t i = 0; i < parcel->messages; i++)
            instr_vec_push(&lane->received, messages[i]);
        at = (size_t)((const unsigned char *)(messages + parcel->messages) - mail.in.items);
    }
    mail_free(&mail);
}

/* `regions` grows to hold those that the lane names; `numbers` has their places plus 1. */
static json_t *lane_json(const struct instr_trace *trace, const struct instr_run_span *span,
                         const struct window_lane *lane, json_t *regions, struct instr_map *numbers)
{
    json_t *visits = json_array();
    instr_vec_each (visit, &lane->visits) {
        uint64_t *number = instr_map_slot(numbers, visit->region);
        if (!*number) {
            const struct instr_trace_region *region = &trace->regions[visit->region];
            json_array_append_new(regions,
                                  json_pack("{s:o, s:s}", "name", instr_json_text(region->name),
                                            "kind", region_activity_word(region)));
            *number = json_array_size(regions);
        }
        json_array_append_new(visits,
                              json_pack("[IIff]", (json_int_t)*number - 1, (json_int_t)visit->depth,
                                        instr_span_seconds(span, visit->enter),
                                        instr_span_seconds(span, visit->leave)));
    }
    return json_pack("{s:I, s:o}", "location", (json_int_t)lane->location, "visits", visits);
}

static void add_messages(json_t *messages, const struct instr_run_span *span, struct view *view,
                         const struct window_lane *lane)
{
    instr_vec_each (message, &lane->received) {
        if (message->sent < view->begin || !has_lane(view, message->from))
            continue;
        if (json_array_size(messages) == WINDOW_MAX_MESSAGES) {
            view->is_truncated = true;
            return;
        }
        json_array_append_new(
            messages,
            json_pack("{s:I, s:I, s:f, s:f, s:I, s:I}", "from", (json_int_t)message->from, "to",
                      (json_int_t)lane->location, "sent", instr_span_seconds(span, message->sent),
                      "received", instr_span_seconds(span, message->received), "bytes",
                      (json_int_t)message->bytes, "tag", (json_int_t)message->tag));
    }
}

static json_t *path_json(const struct analysis *analysis, const struct instr_run_span *span,
                         struct view *view)
{
    json_t *segments = json_array();
    instr_vec_each (segment, &analysis->critical_path) {
        if (segment->end <= view->begin)
            continue;
        if (segment->begin >= view->end)
            break;
        if (json_array_size(segments) == MAX_SEGMENTS) {
            view->is_truncated = true;
            break;
        }
        json_array_append_new(
            segments, json_pack("[Iff]", (json_int_t)segment->location,
                                instr_span_seconds(span, ticks_max(segment->begin, view->begin)),
                                instr_span_seconds(span, ticks_min(segment->end, view->end))));
    }
    return segments;
}

/* Empties the lanes. */
static json_t *view_json(const struct analysis *analysis, const struct instr_run_span *span,
                         struct view *view)
{
    json_t *regions = json_array(), *lanes = json_array(), *messages = json_array();
    struct instr_map numbers = {0};
    for (struct window_lane *lane = view->lanes; lane < view->lanes + view->lane_count; lane++) {
        json_array_append_new(lanes, lane_json(analysis->trace, span, lane, regions, &numbers));
        add_messages(messages, span, view, lane);
        view->is_truncated |= lane->is_truncated;
        instr_vec_free(&lane->visits);
        instr_vec_free(&lane->received);
    }
    instr_map_free(&numbers);
    json_t *segments = path_json(analysis, span, view);
    return json_pack(
        "{s:f, s:f, s:b, s:o, s:o, s:o, s:o}", "begin", instr_span_seconds(span, view->begin),
        "end", instr_span_seconds(span, view->end), "truncated", view->is_truncated, "regions",
        regions, "lanes", lanes, "messages", messages, "critical_path", segments);
}

void windows_add(const struct analysis *analysis, const struct instr_run_span *span,
                 const struct window_request *requests, size_t count)
{
    struct view *views = instr_alloc(count, sizeof *views);
    for (size_t i = 0; i < count; i++)
        plan(analysis, span, &requests[i], &views[i]);
    fill(analysis, views, count);
    gather(analysis, views, count);
    for (size_t i = 0; i < count; i++)
        json_object_set_new(requests[i].instance, "window", view_json(analysis, span, &views[i]));
    free(views);
}
