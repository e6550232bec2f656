/* The whole run at a bounded resolution: sampled during the scan, and stored as
 * instr.timeline.json, which docs/formats/results.md describes.
 *
 * Times are the trace's ticks. A function that returns JSON returns a new reference. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** The extent of the run. `begin` is time 0 in every member. */
struct instr_run_span {
    uint64_t begin, end;
    uint64_t ticks_per_second;
};

/** A tick as a point in time of the members. */
static inline double instr_span_seconds(const struct instr_run_span *span, uint64_t tick)
{
    return (double)(int64_t)(tick - span->begin) / (double)span->ticks_per_second;
}

/** A stretch of the critical path. `location` is the result's location id. */
struct instr_path_segment {
    uint32_t location;
    uint64_t begin, end;
};

/** The whole critical path, in order of time. May be empty. */
struct instr_path_segments {
    const struct instr_path_segment *items;
    size_t count;
};

/** The call path of a location that is outside every region. */
#define INSTR_LANE_OUTSIDE UINT32_MAX

/** Samples one location's call path during the scan, at one comparison per event, so that the
 *  timeline needs no pass of its own. Lanes are independent: each thread may fill its own. */
struct instr_lane {
    uint64_t next; /* the tick of the next sample; UINT64_MAX when none is due */
    struct instr_run_span span;
    uint32_t *paths; /* NULL if the location has no lane */
    uint32_t taken, samples;
};

/** Prepares the lane of location number `index` out of `location_count`. In a large run most
 *  locations get none; all calls on such a lane do nothing. */
void instr_lane_init(struct instr_lane *lane, const struct instr_run_span *span, size_t index,
                     size_t location_count);

void instr_lane_sample(struct instr_lane *lane, uint64_t now, uint32_t path);

/** Says that the location was in `path` from the previous call until `now`: call it at each enter
 *  and leave, before the stack changes. `path` is any id of the caller's, or INSTR_LANE_OUTSIDE. */
static inline void instr_lane_advance(struct instr_lane *lane, uint64_t now, uint32_t path)
{
    if (__builtin_expect(now > lane->next, 0))
        instr_lane_sample(lane, now, path);
}

/** Returns an element of the timeline's "lanes", or NULL if the location has no lane.
 *  `cnode_of_path` turns the ids given to instr_lane_advance into the result's; NULL keeps them. */
json_t *instr_lane_json(const struct instr_lane *lane, uint32_t location,
                        const uint32_t *cnode_of_path);

void instr_lane_free(struct instr_lane *lane);

/** Returns instr.timeline.json. Takes over `lanes`, an array of instr_lane_json's results. */
json_t *instr_timeline_json(const struct instr_run_span *span, size_t location_count, json_t *lanes,
                            struct instr_path_segments critical_path);
