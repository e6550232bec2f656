/* instr.instances.json */
#include "analyzer/timeline/members.h"

#include "analyzer/part.h"
#include "analyzer/timeline/windows.h"

enum { WORST = 5, BINS = 200 };

typedef INSTR_VEC(struct window_request) window_requests;

struct pattern {
    uint64_t count;
    struct window_request worst[WORST]; /* the longest first; the unused ones have no length */
    instr_ticks bins[BINS];
};

static void keep_if_worst(struct pattern *pattern, const struct window_request *instance)
{
    size_t at = WORST;
    for (; at > 0 && pattern->worst[at - 1].wait.ticks < instance->wait.ticks; at--) {
        if (at < WORST)
            pattern->worst[at] = pattern->worst[at - 1];
    }
    if (at < WORST)
        pattern->worst[at] = *instance;
}

static void add_pattern(void *item, const void *later)
{
    struct pattern *sum = item;
    const struct pattern *more = later;
    sum->count += more->count;
    for (size_t i = 0; i < WORST; i++)
        keep_if_worst(sum, &more->worst[i]);
    for (size_t i = 0; i < BINS; i++)
        sum->bins[i] += more->bins[i];
}

/* `ends` are those of the bins. A location's waits come in order, so `bin` only grows. */
static void add_waits(const struct analysis *analysis, uint32_t index, const instr_ticks *ends,
                      struct pattern *patterns)
{
    const struct location *location = &analysis->locations[index];
    size_t bin = 0;
    instr_vec_each (wait, &location->waits) {
        if (part_wait_share(analysis, index, wait) == 0)
            continue;
        const struct call *call = &location->calls.items[wait->call];
        struct pattern *pattern = &patterns[wait->metric];
        pattern->count++;
        if (wait->ticks > pattern->worst[WORST - 1].wait.ticks)
            keep_if_worst(pattern, &(struct window_request){
                                       NULL, index, location->paths.items[call->path].global,
                                       call->enter, *wait});
        instr_ticks from = call->enter, to = from + wait->ticks;
        while (bin + 1 < BINS && ends[bin] <= from)
            bin++;
        size_t at = bin;
        for (; at + 1 < BINS && ends[at] < to; from = ends[at++])
            pattern->bins[at] += ends[at] - from;
        pattern->bins[at] += to - from;
    }
}

static json_t *instance_json(const struct analysis *analysis, const struct instr_run_span *span,
                             struct window_request instance)
{
    uint32_t cause = instance.wait.cause.location;
    return json_pack("{s:I, s:I, s:I, s:f, s:f, s:{s:I, s:I}}", "cnode", (json_int_t)instance.cnode,
                     "location", (json_int_t)instance.location, "rank",
                     (json_int_t)rank_of(analysis, instance.location), "begin",
                     instr_span_seconds(span, instance.began), "seconds",
                     analysis_seconds(analysis, (double)instance.wait.ticks), "cause", "location",
                     (json_int_t)cause, "rank", (json_int_t)rank_of(analysis, cause));
}

static json_t *pattern_json(const struct analysis *analysis, const struct instr_run_span *span,
                            enum instr_metric metric, struct pattern *pattern,
                            window_requests *requests)
{
    double length = instr_span_seconds(span, span->end);
    json_t *seconds = json_array(), *worst = json_array();
    for (size_t i = 0; i < BINS; i++)
        json_array_append_new(seconds,
                              json_real(analysis_seconds(analysis, (double)pattern->bins[i])));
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
    instr_ticks length = span.end - span.begin, ends[BINS];
    for (size_t i = 0; i < BINS; i++)
        ends[i] = span.begin + length / BINS * (i + 1) + length % BINS * (i + 1) / BINS;
    struct pattern *patterns = instr_alloc(METRIC_COUNT, sizeof *patterns);
    each_held_location (i, analysis)
        add_waits(analysis, i, ends, patterns);
    exchange_combine(analysis->share.exchange, patterns, METRIC_COUNT, sizeof *patterns,
                     add_pattern);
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
