#include "analyzer/findings/steps.h"

#include "analyzer/findings/sampled.h"

#include <math.h>

struct gauge {
    const struct analysis *analysis;
    const struct cause *cause;
    struct interval_index *index;
    struct interval_profile profile;
    /* For a cause that samples have found. */
    double *shares;  /* by path: 1 if the cause holds it, else 0 */
    double **totals; /* by location, once needed, and call: the estimated time in it up to there */
};

/* Of one exhibit. Each holder fills in its own side. */
struct sides {
    double slow, fast; /* the culprit's and the waiter's time in the cause */
    instr_ticks began;

    /* The same since the culprit last waited, if it did. */
    bool has_waited;
    uint32_t released;
    instr_ticks release;
    struct opening since;
    double slow_since, fast_since;
};

static double *sum_estimates(const struct location *location, const double *shares)
{
    double *blend = location_blend(location, shares);
    double *totals = instr_alloc(location->calls.count, sizeof *totals), sum = 0;
    for (uint32_t call = 0, i = 0; call < location->calls.count; totals[call++] = sum)
        for (; i < location->calls.items[call].slices_end; i++)
            sum += (double)location->slices.items[i].ticks * blend_at(location, blend, i);
    free(blend);
    return totals;
}

/* In the interval that was measured last. */
static double time_in_cause(struct gauge *gauge, uint32_t opening, struct point end)
{
    const struct location *location = &gauge->analysis->locations[end.location];
    double ticks = 0;
    instr_vec_each (path, &gauge->profile.paths)
        if (cause_holds(gauge->analysis, gauge->cause, location->paths.items[*path].global))
            ticks += (double)gauge->profile.ticks[*path];
    gauge->profile.hint = 0;
    if (!gauge->shares || opening >= end.call)
        return ticks;
    double **totals = &gauge->totals[end.location];
    if (!*totals)
        *totals = sum_estimates(location, gauge->shares);
    return ticks + ((*totals)[end.call] - (*totals)[opening]);
}

static double time_of_waiter(struct gauge *gauge, const struct exhibit *exhibit,
                             struct opening opening)
{
    interval_measure_waiter(gauge->index, &gauge->profile, exhibit->waiter, &exhibit->wait,
                            opening);
    return time_in_cause(gauge, opening.own, (struct point){exhibit->waiter, exhibit->wait.call});
}

static double time_of_culprit(struct gauge *gauge, const struct exhibit *exhibit,
                              struct opening opening)
{
    interval_measure_cause(gauge->index, &gauge->profile, exhibit->waiter, &exhibit->wait, opening);
    return time_in_cause(gauge, opening.other, exhibit->wait.cause);
}

static void measure_culprit(struct gauge *gauge, const struct exhibit *exhibit, struct sides *sides)
{
    const struct location *culprit = &gauge->analysis->locations[exhibit->wait.cause.location];
    sides->slow = time_of_culprit(gauge, exhibit, exhibit->opening);
    sides->began = culprit->calls.items[exhibit->opening.other].leave;
    sides->has_waited = gauge->profile.end_wait > gauge->profile.first_wait;
    if (!sides->has_waited)
        return;
    sides->released = culprit->waits.items[gauge->profile.end_wait - 1].call;
    sides->release = culprit->calls.items[sides->released].leave;
}

static void measure_waiter(struct gauge *gauge, const struct exhibit *exhibit, struct sides *sides)
{
    sides->fast = time_of_waiter(gauge, exhibit, exhibit->opening);
    if (!sides->has_waited)
        return;
    struct point own = {exhibit->waiter, exhibit->wait.call + 1};
    own.call = call_before(gauge->analysis, own, sides->release);
    sides->since.settled = ticks_min(call_at(gauge->analysis, own)->leave, sides->release);
    sides->since.own = own.call;
    sides->since.other = sides->released;
    sides->fast_since = time_of_waiter(gauge, exhibit, sides->since);
}

static struct sides *measure_sides(struct gauge *gauge, const struct suspect *suspect)
{
    const struct analysis *analysis = gauge->analysis;
    const struct exhibit *exhibits = suspect->exhibits.items;
    size_t count = suspect->exhibits.count;
    struct sides *all = instr_alloc(count, sizeof *all);
    for (size_t i = 0; i < count; i++)
        if (holds_location(analysis, exhibits[i].wait.cause.location))
            measure_culprit(gauge, &exhibits[i], &all[i]);
    exchange_merge(analysis->share.exchange, all, count * sizeof *all);
    for (size_t i = 0; i < count; i++)
        if (holds_location(analysis, exhibits[i].waiter))
            measure_waiter(gauge, &exhibits[i], &all[i]);
    exchange_merge(analysis->share.exchange, all, count * sizeof *all);
    for (size_t i = 0; i < count; i++)
        if (holds_location(analysis, exhibits[i].wait.cause.location) && all[i].has_waited)
            all[i].slow_since = time_of_culprit(gauge, &exhibits[i], all[i].since);
    exchange_merge(analysis->share.exchange, all, count * sizeof *all);
    return all;
}

/* A turn is work that the waiter does not share. The cause may also hold work that both did before,
 * so only what the culprit did since it last waited counts. */
static bool is_turn(const struct sides *sides)
{
    if (!sides->has_waited)
        return sides->slow >= EXCLUSIVE_RATIO * sides->fast;
    double lead = sides->slow - sides->fast;
    return sides->slow_since >= EXCLUSIVE_RATIO * sides->fast_since &&
           sides->slow_since < 2 * lead && lead < 2 * sides->slow_since;
}

steps steps_measure(const struct finding *finding, const struct analysis *analysis)
{
    struct gauge gauge = {analysis,
                          &finding->cause,
                          interval_index_new(analysis),
                          interval_profile_new(analysis),
                          NULL,
                          NULL};
    if (is_sampled(analysis, finding->cause.path)) {
        gauge.shares = instr_alloc(analysis->tree.count, sizeof *gauge.shares);
        gauge.totals = (double **)instr_alloc(analysis->trace->location_count, sizeof(double *));
        for (uint32_t i = 0; i < analysis->tree.count; i++)
            gauge.shares[i] = cause_holds(analysis, &finding->cause, i);
    }
    struct sides *all = measure_sides(&gauge, &finding->suspect);
    steps found = {0};
    instr_vec_each (exhibit, &finding->suspect.exhibits) {
        const struct sides *sides = &all[exhibit - finding->suspect.exhibits.items];
        if (sides->slow <= sides->fast)
            continue;
        *instr_vec_add(&found) = (struct step){
            .weight = exhibit->cost * (sides->slow - sides->fast) / exhibit->working,
            .waiter = exhibit->waiter,
            .culprit = exhibit->wait.cause.location,
            .count = exhibit->cost / exhibit->working,
            .slow = sides->slow,
            .fast = sides->fast,
            .excess = fmin(sides->slow - sides->fast, (double)exhibit->wait.ticks),
            .is_turn = is_turn(sides),
            .began = sides->began,
        };
    }
    free(all);
    for (uint32_t i = 0; gauge.totals && i < analysis->trace->location_count; i++)
        free(gauge.totals[i]);
    free((void *)gauge.totals);
    free(gauge.shares);
    interval_profile_free(&gauge.profile);
    interval_index_free(gauge.index);
    return found;
}

static int compare_steps(const void *left, const void *right)
{
    const struct step *a = left, *b = right;
    return a->key != b->key ? INSTR_COMPARE(a->key, b->key) : INSTR_COMPARE(a->began, b->began);
}

struct step steps_median(steps *all)
{
    instr_vec_sort(all, compare_steps);
    double rest = 0;
    instr_vec_each (step, all)
        rest += step->weight / 2;
    const struct step *step = all->items;
    while (step < &instr_vec_last(all) && (rest -= step->weight) >= 0)
        step++;
    return *step;
}

double steps_ratio(const steps *all, double least, const bool *culprits)
{
    double slow = 0, fast = 0;
    instr_vec_each (step, all) {
        if (step->excess < least ||
            (culprits && (!culprits[step->culprit] || culprits[step->waiter])))
            continue;
        slow += step->count * step->slow;
        fast += step->count * step->fast;
    }
    return fast > 0 ? slow / fast : INFINITY;
}

double steps_mean_excess(const steps *all, double least)
{
    double sum = 0, count = 0;
    instr_vec_each (step, all) {
        sum += step->excess >= least ? step->count * step->excess : 0;
        count += step->excess >= least ? step->count : 0;
    }
    return sum / count;
}

bool steps_are_turns(const steps *all)
{
    double weights[2] = {0, 0};
    instr_vec_each (step, all)
        weights[step->is_turn] += step->weight;
    return weights[true] > weights[false];
}

bool steps_are_one_way(const steps *all, double least)
{
    struct instr_map pairs = {0};
    bool is_mutual = false;
    instr_vec_each (step, all) {
        if (step->excess < least)
            continue;
        *instr_map_slot(&pairs, (uint64_t)step->waiter << 32 | step->culprit) = true;
        is_mutual |= instr_map_find(&pairs, (uint64_t)step->culprit << 32 | step->waiter) != NULL;
    }
    instr_map_free(&pairs);
    return !is_mutual;
}

bool steps_have_fixed_roles(const struct cause *cause, const steps *all, double least)
{
    instr_vec_each (step, all) {
        if (step->excess >= least && cause->culprits[step->waiter])
            return false;
    }
    return true;
}
