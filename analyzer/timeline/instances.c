/* instr.instances.json */
#include "analyzer/timeline/members.h"

#include "analyzer/part.h"
#include "analyzer/timeline/windows.h"

enum { WORST = 5, BINS = 200 };

typedef INSTR_VEC(struct window_request) window_requests;

struct pattern {
    uint64_t count;
    struct window_request worst[WORST]; /* the longest first */
    double bins[BINS];
};

static void keep_if_worst(struct pattern *pattern, struct window_request instance)
{
    size_t at = pattern->count < WORST ? pattern->count : WORST;
    for (; at > 0 && pattern->worst[at - 1].wait->ticks < instance.wait->ticks; at--) {
        if (at < WORST)
            pattern->worst[at] = pattern->worst[at - 1];
    }
    if (at < WORST)
        pattern->worst[at] = instance;
    pattern->count++;
}

/* Both ends are in bins. */
static void spread(double *bins, double begin, double end)
{
    size_t bin = begin < BINS ? (size_t)begin : BINS - 1;
    for (; bin + 1 < BINS && end > (double)(bin + 1); bin++) {
        bins[bin] += (double)(bin + 1) - begin;
        begin = (double)(bin + 1);
    }
    bins[bin] += end - begin;
}

static json_t *instance_json(const struct analysis *analysis, const struct instr_run_span *span,
                             struct window_request instance)
{
    const struct location *location = &analysis->locations[instance.location];
    const struct call *call = &location->calls.items[instance.wait->call];
    uint32_t cause = instance.wait->cause.location;
    return json_pack("{s:I, s:I, s:I, s:f, s:f, s:{s:I, s:I}}", "cnode",
                     (json_int_t)location->paths.items[call->path].global, "location",
                     (json_int_t)instance.location, "rank",
                     (json_int_t)rank_of(analysis, instance.location), "begin",
                     instr_span_seconds(span, call->enter), "seconds",
                     analysis_seconds(analysis, (double)instance.wait->ticks), "cause", "location",
                     (json_int_t)cause, "rank", (json_int_t)rank_of(analysis, cause));
}

static json_t *pattern_json(const struct analysis *analysis, const struct instr_run_span *span,
                            enum instr_metric metric, struct pattern *pattern,
                            window_requests *requests)
{
    double length = instr_span_seconds(span, span->end);
    json_t *seconds = json_array(), *worst = json_array();
    for (size_t i = 0; i < BINS; i++)
        json_array_append_new(seconds, json_real(pattern->bins[i] * length / BINS));
    for (size_t i = 0; i < WORST && i < pattern->count; i++) {
        pattern->worst[i].instance = instance_json(analysis, span, pattern->worst[i]);
        json_array_append_new(worst, pattern->worst[i].instance);
        instr_vec_push(requests, pattern->worst[i]);
    }
    return json_pack("{s:s, s:I, s:{s:f, s:f, s:o}, s:o}", "metric", instr_catalog[metric].name,
                     "count", (json_int_t)pattern->count, "over_time", "begin", 0.0, "end", length,
                     "seconds", seconds, "worst", worst);
}

json_t *members_instances(const struct analysis *analysis)
{
    struct instr_run_span span = members_span(analysis);
    double bins_per_tick = BINS / (double)ticks_max(1, span.end - span.begin);
    struct pattern *patterns = instr_alloc(METRIC_COUNT, sizeof *patterns);
    for (uint32_t i = 0; i < analysis->trace->location_count; i++) {
        const struct location *location = &analysis->locations[i];
        instr_vec_each (wait, &location->waits) {
            if (part_wait_share(analysis, i, wait) == 0)
                continue;
            double begin =
                (double)ticks_between(span.begin, location->calls.items[wait->call].enter);
            keep_if_worst(&patterns[wait->metric], (struct window_request){NULL, i, wait});
            spread(patterns[wait->metric].bins, begin * bins_per_tick,
                   (begin + (double)wait->ticks) * bins_per_tick);
        }
    }
    json_t *list = json_array();
    window_requests requests = {0};
    for (enum instr_metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (patterns[metric].count > 0)
            json_array_append_new(
                list, pattern_json(analysis, &span, metric, &patterns[metric], &requests));
    }
    windows_add(analysis, &span, requests.items, requests.count);
    instr_vec_free(&requests);
    free(patterns);
    return json_pack("{s:i, s:o}", "version", 1, "patterns", list);
}
