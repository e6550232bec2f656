/* Walks back from the end of the run. Where the location waited, the walk goes on with the one that
 * it waited for. */
#include "analyzer/explain/explain.h"

#include "analyzer/match/match.h"
#include "analyzer/part.h"

#include <math.h>

/* The walk only ever moves back on each location. */
struct trail {
    uint32_t call, wait, link; /* those from here on have been passed */
    bool is_begun;
    double *by_mixture; /* the ticks of its slices on the path; NULL without mixtures */
};

struct walk {
    struct analysis *analysis;
    struct trail *trails;
    struct instr_path_segment segment; /* the one being extended backwards */
    instr_ticks finest;                /* shorter segments are merged into the next */
};

/* The timeline shows this many at the most, and a window around one wait far fewer. */
enum { MAX_SEGMENTS = 1 << 18 };

static struct point find_end(const struct analysis *analysis)
{
    struct point end = {NONE, 0};
    bool by_finalize = analysis->work_end < analysis->end;
    for (uint32_t i = 0; i < analysis->trace->location_count; i++) {
        const struct location *location = &analysis->locations[i];
        struct point last = {i, by_finalize ? location->facts.finalize_call
                                            : location->calls.count - 1};
        if (last.call == 0 || !(by_finalize ? is_thread(analysis, i) : is_master(analysis, i)))
            continue;
        if (end.location == NONE || call_at(analysis, last)->enter > call_at(analysis, end)->enter)
            end = last;
    }
    return end;
}

static struct trail *trail_of(struct walk *walk, uint32_t index)
{
    const struct location *location = &walk->analysis->locations[index];
    struct trail *trail = &walk->trails[index];
    if (!trail->is_begun)
        *trail = (struct trail){
            location->calls.count, location->waits.count, location->links.count, true,
            location->ingredients.count ? instr_alloc(location->facts.mixture_count, sizeof(double))
                                        : NULL};
    return trail;
}

static const struct wait *traced_wait(const struct location *location, struct trail *trail,
                                      uint32_t call)
{
    trail->wait = location_wait_index(location, call, trail->wait);
    if (trail->wait == location->waits.count)
        return NULL;
    const struct wait *wait = &location->waits.items[trail->wait];
    prefetch_earlier(wait);
    return wait->call == call && wait->is_traced ? wait : NULL;
}

static struct point thread_origin(const struct analysis *analysis, const struct location *location,
                                  struct trail *trail, uint32_t call)
{
    while (trail->link > 0 && location->links.items[trail->link - 1].call > call)
        trail->link--;
    if (trail->link == 0 || location->links.items[trail->link - 1].call != call)
        return (struct point){NONE, 0};
    return link_dependence(analysis, &location->links.items[trail->link - 1]).point;
}

static void close_segment(struct walk *walk, instr_ticks begin)
{
    struct analysis *analysis = walk->analysis;
    walk->segment.begin = ticks_min(begin, walk->segment.end);
    if (walk->segment.end - walk->segment.begin <= walk->finest)
        return;
    instr_vec_push(&analysis->critical_path, walk->segment);
    walk->segment.end = walk->segment.begin;
}

static void add_slices(struct analysis *analysis, struct trail *trail, struct point at)
{
    struct location *location = &analysis->locations[at.location];
    double share = part_gap_share(analysis, at);
    for (uint32_t i = slices_begin(location, at.call); i < call_at(analysis, at)->slices_end; i++) {
        struct slice slice = location->slices.items[i];
        double ticks =
            part_holds(analysis, at.location, slice.path) ? share * (double)slice.ticks : 0;
        location_add(location, METRIC_CRITICAL_PATH, slice.path, ticks);
        if (trail->by_mixture)
            trail->by_mixture[location->mixture_of_slice.items[i]] += ticks;
    }
}

/* Where probes have timed the functions, the estimates are a metric of their own. */
static void share_by_samples(struct walk *walk)
{
    struct analysis *analysis = walk->analysis;
    bool has_mixtures = false;
    for (uint32_t i = 0; i < analysis->trace->location_count; i++)
        has_mixtures |= analysis->locations[i].ingredients.count > 0;
    for (uint32_t i = 0; has_mixtures && i < analysis->trace->location_count; i++) {
        struct location *location = &analysis->locations[i];
        const double *measured = location->paths.columns[METRIC_CRITICAL_PATH];
        const double *by_mixture = walk->trails[i].by_mixture;
        if (!measured)
            continue;
        double *cells =
            location_column(location, analysis->stacks.is_unprobed ? METRIC_CRITICAL_PATH
                                                                   : METRIC_SAMPLED_CRITICAL_PATH);
        memmove(cells, measured, location->paths.count * sizeof *cells);
        instr_vec_each (part, &location->ingredients) {
            double *host = &cells[location->paths.items[part->path].host];
            double ticks = fmin(*host, round(part->share * by_mixture[part->mixture]));
            cells[part->path] += ticks;
            *host -= ticks;
        }
    }
}

/* From the enter of `at`, back to the enter of an earlier call here or elsewhere. */
static struct point step_back(struct walk *walk, struct point at)
{
    struct location *location = &walk->analysis->locations[at.location];
    struct trail *trail = trail_of(walk, at.location);
    location_prefetch_earlier(location, at.call);

    add_slices(walk->analysis, trail, at);
    trail->call = --at.call;

    const struct call *call = &location->calls.items[at.call];
    const struct wait *wait = traced_wait(location, trail, at.call);
    struct point cause = {NONE, 0};
    if (wait)
        cause = wait->cause;
    else if (call->starts_thread)
        cause = thread_origin(walk->analysis, location, trail, at.call);
    instr_ticks waited = wait ? wait->ticks : 0;
    location_add(
        location, METRIC_CRITICAL_PATH, call->path,
        part_share(walk->analysis, at.location, call->path, call->enter + waited, call->leave) *
            (double)(call->leave - call->enter - waited));

    if (cause.location == NONE || cause.call > trail_of(walk, cause.location)->call)
        return at;
    close_segment(walk, call->enter + waited);
    walk->segment.location = cause.location;
    return cause;
}

static void reverse_segments(struct analysis *analysis)
{
    struct instr_path_segment *items = analysis->critical_path.items;
    for (size_t i = 0, k = analysis->critical_path.count; i + 1 < k; i++, k--) {
        struct instr_path_segment first = items[i];
        items[i] = items[k - 1];
        items[k - 1] = first;
    }
}

void explain_critical_path(struct analysis *analysis)
{
    struct point at = find_end(analysis);
    if (at.location == NONE)
        return;
    struct walk walk = {
        .analysis = analysis,
        .trails = instr_alloc(analysis->trace->location_count, sizeof *walk.trails),
        .segment = {.location = at.location, .end = call_at(analysis, at)->enter},
        .finest = (analysis->end - analysis->begin) / MAX_SEGMENTS,
    };
    while (at.call > analysis->locations[at.location].facts.init_call)
        at = step_back(&walk, at);
    close_segment(&walk, call_at(analysis, at)->enter);
    reverse_segments(analysis);
    share_by_samples(&walk);
    for (uint32_t i = 0; i < analysis->trace->location_count; i++)
        free(walk.trails[i].by_mixture);
    free(walk.trails);
}
