#include "analyzer/timeline/lanes.h"

#include "common/alloc.h"

#include <stdlib.h>

enum { MAX_LANES = 512, MAX_SAMPLES = 4096, SAMPLES_IN_ALL = 512 * MAX_LANES };

static uint32_t sample_count(size_t location_count)
{
    size_t lanes = location_count < MAX_LANES ? location_count : MAX_LANES;
    return lanes * MAX_SAMPLES > SAMPLES_IN_ALL ? (uint32_t)(SAMPLES_IN_ALL / lanes) : MAX_SAMPLES;
}

/* Picks MAX_LANES evenly spaced locations, the first among them. */
static bool has_lane(size_t index, size_t location_count)
{
    return index * MAX_LANES % location_count < MAX_LANES;
}

/* The tick at which step number `halves` / 2 begins; an odd number gives a step's middle. */
static uint64_t step_tick(const struct instr_run_span *span, uint32_t samples, uint32_t halves)
{
    uint64_t length = span->end > span->begin ? span->end - span->begin : 0;
    uint64_t parts = 2 * (uint64_t)samples;
    return span->begin + length / parts * halves + length % parts * halves / parts;
}

void instr_lane_init(struct instr_lane *lane, const struct instr_run_span *span, size_t index,
                     size_t location_count)
{
    *lane = (struct instr_lane){.next = UINT64_MAX, .span = *span};
    if (!has_lane(index, location_count))
        return;
    lane->samples = sample_count(location_count);
    lane->paths = instr_alloc(lane->samples, sizeof *lane->paths);
    lane->next = step_tick(span, lane->samples, 1);
}

void instr_lane_sample(struct instr_lane *lane, uint64_t now, uint32_t path)
{
    while (now > lane->next) {
        lane->paths[lane->taken++] = path;
        lane->next = lane->taken < lane->samples
                         ? step_tick(&lane->span, lane->samples, 2 * lane->taken + 1)
                         : UINT64_MAX;
    }
}

static json_int_t cnode_at(const struct instr_lane *lane, uint32_t sample,
                           const uint32_t *cnode_of_path)
{
    uint32_t id = sample < lane->taken ? lane->paths[sample] : INSTR_LANE_OUTSIDE;
    if (id != INSTR_LANE_OUTSIDE && cnode_of_path)
        id = cnode_of_path[id];
    return id == INSTR_LANE_OUTSIDE ? -1 : (json_int_t)id;
}

json_t *instr_lane_json(const struct instr_lane *lane, uint32_t location,
                        const uint32_t *cnode_of_path)
{
    if (!lane->paths)
        return NULL;
    json_t *runs = json_array();
    for (uint32_t first = 0, end = 0; first < lane->samples; first = end) {
        json_int_t cnode = cnode_at(lane, first, cnode_of_path);
        while (end < lane->samples && cnode_at(lane, end, cnode_of_path) == cnode)
            end++;
        json_array_append_new(runs, json_integer(cnode));
        json_array_append_new(runs, json_integer(end - first));
    }
    return json_pack("{s:I, s:o}", "location", (json_int_t)location, "runs", runs);
}

void instr_lane_free(struct instr_lane *lane)
{
    free(lane->paths);
    *lane = (struct instr_lane){.next = UINT64_MAX};
}

/* Fills `carriers` with the location that carries the path in the middle of each step. */
static void sample_path(const struct instr_run_span *span, struct instr_path_segments path,
                        uint32_t *carriers, uint32_t samples)
{
    size_t at = 0;
    for (uint32_t sample = 0; sample < samples; sample++) {
        uint64_t tick = step_tick(span, samples, 2 * sample + 1);
        while (at < path.count && path.items[at].end <= tick)
            at++;
        bool covered = at < path.count && path.items[at].begin <= tick;
        carriers[sample] = covered ? path.items[at].location : UINT32_MAX;
    }
}

static json_t *path_json(const struct instr_run_span *span, struct instr_path_segments path,
                         uint32_t samples)
{
    uint32_t carriers[MAX_SAMPLES];
    sample_path(span, path, carriers, samples);
    json_t *segments = json_array();
    for (uint32_t first = 0, end = 0; first < samples; first = end) {
        while (end < samples && carriers[end] == carriers[first])
            end++;
        if (carriers[first] == UINT32_MAX)
            continue;
        double from = instr_span_seconds(span, step_tick(span, samples, 2 * first));
        double to = instr_span_seconds(span, step_tick(span, samples, 2 * end));
        json_array_append_new(segments, json_pack("[Iff]", (json_int_t)carriers[first], from, to));
    }
    return segments;
}

json_t *instr_timeline_json(const struct instr_run_span *span, size_t location_count, json_t *lanes,
                            struct instr_path_segments critical_path)
{
    uint32_t samples = sample_count(location_count);
    return json_pack("{s:i, s:f, s:f, s:i, s:I, s:o, s:o}", "version", 1, "begin", 0.0, "end",
                     instr_span_seconds(span, span->end), "samples", (int)samples, "locations",
                     (json_int_t)location_count, "lanes", lanes, "critical_path",
                     path_json(span, critical_path, samples));
}
