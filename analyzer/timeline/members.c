#include "analyzer/timeline/members.h"

#include "analyzer/part.h"
#include "common/mail.h"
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

/* The texts of all processes, as one on the first. Takes over `own`. */
static char *gather_text(const struct analysis *analysis, struct instr_text *own)
{
    struct mail mail = mail_new(analysis->share.exchange);
    if (own->length > 0)
        memcpy(mail_room(&mail, 0, own->length), own->data, own->length);
    instr_text_free(own);
    mail_deliver(&mail, false);
    char *all =
        mail.in.count > 0 ? instr_strndup((const char *)mail.in.items, mail.in.count) : NULL;
    mail_free(&mail);
    return all;
}

/* A lane's samples as nodes of the united tree, on their way to the first process. */
struct parcel {
    uint32_t location, taken;
};

static json_t *lanes_json(const struct analysis *analysis)
{
    struct mail mail = mail_new(analysis->share.exchange);
    each_held_location (i, analysis) {
        const struct location *location = &analysis->locations[i];
        if (!location->lane.paths || analysis->trace->locations[i].type == INSTR_LOCATION_METRIC)
            continue;
        mail_post(&mail, 0, (struct parcel){i, location->lane.taken});
        for (uint32_t k = 0; k < location->lane.taken; k++) {
            uint32_t path = location->lane.paths[k];
            bool is_outside = path == INSTR_LANE_OUTSIDE || path == PATH_OUTSIDE;
            mail_post(&mail, 0,
                      is_outside ? INSTR_LANE_OUTSIDE : location->paths.items[path].global);
        }
    }
    mail_deliver(&mail, false);
    json_t *lanes = json_array();
    for (size_t at = 0; at < mail.in.count;) {
        struct parcel *parcel = (struct parcel *)(mail.in.items + at);
        struct instr_lane lane = analysis->locations[parcel->location].lane;
        lane.paths = (uint32_t *)(parcel + 1);
        lane.taken = parcel->taken;
        json_array_append_new(lanes, instr_lane_json(&lane, parcel->location, NULL));
        at += sizeof *parcel + parcel->taken * sizeof *lane.paths;
    }
    mail_free(&mail);
    return lanes;
}

json_t *members_timeline(const struct analysis *analysis)
{
    if (!declared_span_fits(analysis))
        return NULL;
    json_t *lanes = lanes_json(analysis);
    struct instr_run_span span = analysis_declared_span(analysis);
    return instr_timeline_json(&span, analysis->trace->location_count, lanes,
                               critical_path(analysis));
}

/* By sending and receiving process, in ticks; of the senders that are held here. */
static struct instr_map waits_by_pair(const struct analysis *analysis)
{
    const struct instr_trace *trace = analysis->trace;
    struct instr_map ticks = {0};
    each_held_location (i, analysis) {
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
    struct mail mail = mail_new(analysis->share.exchange);
    struct instr_map_entry pair;
    for (size_t at = 0; instr_map_next(&ticks, &at, &pair);)
        if (!holds_process(analysis, pair.key >> 32))
            mail_post(&mail, holder_of_process(analysis, pair.key >> 32), pair);
    mail_deliver(&mail, false);
    mail_each (const struct instr_map_entry, more, &mail)
        *instr_map_slot(&ticks, more->key) += more->value;
    mail_free(&mail);
    return ticks;
}

char *members_communication(const struct analysis *analysis)
{
    const struct instr_trace *trace = analysis->trace;
    if (analysis->part.holds) /* the scan counts a route's messages whatever their paths */
        return NULL;
    struct instr_map waits = waits_by_pair(analysis);
    struct instr_text text = {0};
    each_held_process (i, analysis) {
        instr_vec_each (route, &analysis->processes[i].routes) {
            const uint64_t *ticks = instr_map_find(&waits, (uint64_t)i << 32 | route->peer);
            if (route->messages > 0)
                instr_text_printf(&text, ",[%u,%u,%" PRIu64 ",%" PRIu64 ",%.9g]",
                                  trace->processes[i].rank, trace->processes[route->peer].rank,
                                  route->messages, route->bytes,
                                  ticks ? analysis_seconds(analysis, (double)*ticks) : 0.0);
        }
    }
    instr_map_free(&waits);
    char *pairs = gather_text(analysis, &text);
    char *member =
        pairs ? instr_format("{\"version\":1,\"ranks\":%u,\"pairs\":[%s]}",
                             trace->mpi_size ? trace->mpi_size : trace->process_count, pairs + 1)
              : NULL;
    free(pairs);
    return member;
}
