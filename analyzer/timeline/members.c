#include "analyzer/timeline/members.h"

#include "analyzer/part.h"
#include "common/text.h"

#include <inttypes.h>

/* The lanes were sampled over the extent that the trace declares, which can be anything. */
static bool declared_span_fits(const struct analysis *analysis)
{
    struct instr_run_span span = analysis_declared_span(analysis);
    instr_ticks length = analysis->end - analysis->begin;
    return span.begin <= analysis->begin && span.end > span.begin &&
           span.end + analysis->largest_shift + length / 100 >= analysis->end &&
           (span.end - span.begin) / 4 <= length;
}

struct instr_run_span members_span(const struct analysis *analysis)
{
    if (declared_span_fits(analysis))
        return analysis_declared_span(analysis);
    return (struct instr_run_span){analysis->begin, analysis->end,
                                   analysis->trace->ticks_per_second};
}

static struct instr_path_segments critical_path(const struct analysis *analysis)
{
    return (struct instr_path_segments){analysis->critical_path.items,
                                        analysis->critical_path.count};
}

json_t *members_timeline(const struct analysis *analysis)
{
    if (!declared_span_fits(analysis))
        return NULL;
    json_t *lanes = json_array();
    for (uint32_t i = 0; i < analysis->trace->location_count; i++) {
        const struct location *location = &analysis->locations[i];
        if (!location->lane.paths || analysis->trace->locations[i].type == INSTR_LOCATION_METRIC)
            continue;
        uint32_t *nodes = instr_alloc(location->paths.count, sizeof *nodes);
        nodes[PATH_OUTSIDE] = INSTR_LANE_OUTSIDE;
        for (uint32_t k = PATH_ROOT; k < location->paths.count; k++)
            nodes[k] = location->paths.items[k].global;
        json_array_append_new(lanes, instr_lane_json(&location->lane, i, nodes));
        free(nodes);
    }
    struct instr_run_span span = analysis_declared_span(analysis);
    return instr_timeline_json(&span, analysis->trace->location_count, lanes,
                               critical_path(analysis));
}

/* By sending and receiving process, in ticks. */
static struct instr_map waits_by_pair(const struct analysis *analysis)
{
    const struct instr_trace *trace = analysis->trace;
    struct instr_map ticks = {0};
    for (uint32_t i = 0; i < trace->location_count; i++) {
        uint64_t own = trace->locations[i].process;
        instr_vec_each (wait, &analysis->locations[i].waits) {
            uint64_t other = trace->locations[wait->cause.location].process;
            uint64_t counted = (uint64_t)(part_wait_share(analysis, i, wait) * (double)wait->ticks);
            if (wait->metric == METRIC_LATE_SENDER)
                *instr_map_slot(&ticks, other << 32 | own) += counted;
            else if (wait->metric == METRIC_LATE_RECEIVER)
                *instr_map_slot(&ticks, own << 32 | other) += counted;
        }
    }
    return ticks;
}

char *members_communication(const struct analysis *analysis)
{
    const struct instr_trace *trace = analysis->trace;
    if (analysis->part.holds) /* the scan counts a route's messages whatever their paths */
        return NULL;
    struct instr_map waits = waits_by_pair(analysis);
    struct instr_text text = {0};
    instr_text_printf(&text, "{\"version\":1,\"ranks\":%u,\"pairs\":[",
                      trace->mpi_size ? trace->mpi_size : trace->process_count);
    size_t pairs = 0;
    for (uint64_t i = 0; i < trace->process_count; i++) {
        instr_vec_each (route, &analysis->processes[i].routes) {
            const uint64_t *ticks = instr_map_find(&waits, i << 32 | route->peer);
            if (route->messages > 0)
                instr_text_printf(&text, "%s[%u,%u,%" PRIu64 ",%" PRIu64 ",%.9g]",
                                  pairs++ ? "," : "", trace->processes[i].rank,
                                  trace->processes[route->peer].rank, route->messages, route->bytes,
                                  ticks ? analysis_seconds(analysis, (double)*ticks) : 0.0);
        }
    }
    instr_map_free(&waits);
    instr_text_add(&text, "]}");
    if (pairs == 0)
        instr_text_free(&text);
    return text.data;
}
