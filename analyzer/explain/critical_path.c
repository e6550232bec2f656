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

/* Where the walk is. It goes to the holder of `at`, and all follow it. */
struct token {
    struct point at;
    struct point before;               /* the call whose wait leads there, or on location NONE */
    instr_ticks resumed;               /* when that wait ended */
    struct instr_path_segment segment; /* the one being extended backwards */
    bool is_finished;
};

struct walk {
    struct analysis *analysis;
    struct trail *trails;
    struct token token;
    instr_ticks finest; /* shorter segments are merged into the next */
};

/* The timeline shows this many at the most, and a window around one wait far fewer. */
enum { MAX_SEGMENTS = 1 << 18 };

static void keep_later(void *item, const void *later)
{
    struct token *end = item;
    const struct token *other = later;
    if (other->at.location != NONE &&
        (end->at.location == NONE || other->segment.end > end->segment.end))
        *end = *other;
}

static struct token find_end(const struct analysis *analysis)
{
    struct token end = {.at = {NONE, 0}};
    bool by_finalize = analysis->work_end < analysis->end;
    each_held_location (i, analysis) {
        const struct location *location = &analysis->locations[i];
        struct point last = {i, by_finalize ? location->facts.finalize_call
                                            : location->calls.count - 1};
        if (last.call > 0 && (by_finalize ? is_thread(analysis, i) : is_master(analysis, i)))
            keep_later(&end, &(struct token){last,
                                             {NONE, 0},
                                             .segment = {i, 0, call_at(analysis, last)->enter}});
    }
    exchange_combine(analysis->share.exchange, &end, 1, sizeof end, keep_later);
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
    walk->token.segment.begin = ticks_min(begin, walk->token.segment.end);
    if (walk->token.segment.end - walk->token.segment.begin <= walk->finest)
        return;
    instr_vec_push(&analysis->critical_path, walk->token.segment);
    walk->token.segment.end = walk->token.segment.begin;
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
    each_held_location (i, analysis)
        has_mixtures |= analysis->locations[i].ingredients.count > 0;
    if (!exchange_any(analysis->share.exchange, has_mixtures))
        return;
    each_held_location (i, analysis) {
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
static void step_back(struct walk *walk)
{
    struct point at = walk->token.at;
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

    walk->token.at = cause.location == NONE ? at : cause;
    walk->token.before = cause.location == NONE ? cause : at;
    walk->token.resumed = call->enter + waited;
}

/* The walk stays with the waiter if it has passed the cause already. */
static void cross_over(struct walk *walk)
{
    struct token *token = &walk->token;
    if (token->at.call > trail_of(walk, token->at.location)->call) {
        token->at = token->before;
    } else {
        close_segment(walk, token->resumed);
        token->segment.location = token->at.location;
    }
    token->before.location = NONE;
}

static void walk_while_held(struct walk *walk)
{
    struct token *token = &walk->token;
    while (!token->is_finished && holds_location(walk->analysis, token->at.location)) {
        if (token->before.location != NONE) {
            cross_over(walk);
        } else if (token->at.call > walk->analysis->locations[token->at.location].facts.init_call) {
            step_back(walk);
        } else {
            close_segment(walk, call_at(walk->analysis, token->at)->enter);
            token->is_finished = true;
        }
    }
}

static int compare_segments(const void *left, const void *right)
{
    return INSTR_COMPARE(((const struct instr_path_segment *)left)->end,
                         ((const struct instr_path_segment *)right)->end);
}

void explain_critical_path(struct analysis *analysis)
{
    struct walk walk = {.analysis = analysis,
                        .token = find_end(analysis),
                        .finest = (analysis->end - analysis->begin) / MAX_SEGMENTS};
    if (walk.token.at.location == NONE)
        return;
    walk.trails = instr_alloc(analysis->trace->location_count, sizeof *walk.trails);
    while (!walk.token.is_finished) {
        uint32_t from = walk.token.at.location;
        walk_while_held(&walk);
        analysis_learn(analysis, from, &walk.token, sizeof walk.token);
    }
    exchange_join(analysis->share.exchange, &analysis->critical_path);
    instr_vec_sort(&analysis->critical_path, compare_segments);
    share_by_samples(&walk);
    each_held_location (i, analysis)
        free(walk.trails[i].by_mixture);
    free(walk.trails);
}
