#include "analyzer/findings/steps.h"

#include "analyzer/findings/sampled.h"

#include <math.h>

static double time_in(const struct analysis *analysis, const struct cause *cause, uint32_t location,
                      const struct interval_profile *profile)
{
    const struct path *paths = analysis->locations[location].paths.items;
    double ticks = 0;
    instr_vec_each (path, &profile->paths)
        ticks +=
            cause_holds(analysis, cause, paths[*path].global) ? (double)profile->ticks[*path] : 0;
    return ticks;
}

struct gauge {
    struct interval_index *index;
    struct interval_profile own, other;
    /* For a cause that samples have found. */
    double *shares;  /* by path: 1 if the cause holds it, else 0 */
    double **totals; /* by location, once needed, and call: the estimated time in it up to there */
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

static double estimate_in(const struct analysis *analysis, struct gauge *gauge, uint32_t opening,
                          struct point end)
{
    if (!gauge->shares || opening >= end.call)
        return 0;
    double **totals = &gauge->totals[end.location];
    if (!*totals)
        *totals = sum_estimates(&analysis->locations[end.location], gauge->shares);
    return (*totals)[end.call] - (*totals)[opening];
}

/* The culprit's and the waiter's time in the cause. */
struct sides {
    double slow, fast;
};

static struct sides measure_sides(const struct cause *cause, const struct analysis *analysis,
                                  const struct exhibit *exhibit, struct gauge *gauge,
                                  struct opening opening)
{
    gauge->own.hint = gauge->other.hint = 0;
    interval_measure_sides(gauge->index, &gauge->own, &gauge->other, exhibit->waiter,
                           &exhibit->wait, opening);
    struct point waiting = {exhibit->waiter, exhibit->wait.call};
    return (struct sides){time_in(analysis, cause, exhibit->wait.cause.location, &gauge->other) +
                              estimate_in(analysis, gauge, opening.other, exhibit->wait.cause),
                          time_in(analysis, cause, exhibit->waiter, &gauge->own) +
                              estimate_in(analysis, gauge, opening.own, waiting)};
}

/* A turn is work that the waiter does not share. The cause may also hold work that both did before,
 * so only what the culprit did since it last waited counts. `gauge` has just measured `whole`. */
static bool is_turn(const struct finding *finding, const struct analysis *analysis,
                    const struct exhibit *exhibit, struct gauge *gauge, struct sides whole)
{
    if (gauge->other.end_wait == gauge->other.first_wait)
        return whole.slow >= EXCLUSIVE_RATIO * whole.fast;
    uint32_t culprit = exhibit->wait.cause.location;
    uint32_t released = analysis->locations[culprit].waits.items[gauge->other.end_wait - 1].call;
    struct sides since =
        measure_sides(&finding->cause, analysis, exhibit, gauge,
                      opening_after(analysis, exhibit->waiter, &exhibit->wait, released));
    double lead = whole.slow - whole.fast;
    return since.slow >= EXCLUSIVE_RATIO * since.fast && since.slow < 2 * lead &&
           lead < 2 * since.slow;
}

steps steps_measure(const struct finding *finding, const struct analysis *analysis)
{
    struct gauge gauge = {interval_index_new(analysis), interval_profile_new(analysis),
                          interval_profile_new(analysis), NULL, NULL};
    if (is_sampled(analysis, finding->cause.path)) {
        gauge.shares = instr_alloc(analysis->tree.count, sizeof *gauge.shares);
        gauge.totals = (double **)instr_alloc(analysis->trace->location_count, sizeof(double *));
        for (uint32_t i = 0; i < analysis->tree.count; i++)
            gauge.shares[i] = cause_holds(analysis, &finding->cause, i);
    }
    steps found = {0};
    instr_vec_each (exhibit, &finding->suspect.exhibits) {
        uint32_t culprit = exhibit->wait.cause.location;
        struct sides sides =
            measure_sides(&finding->cause, analysis, exhibit, &gauge, exhibit->opening);
        double slow = sides.slow, fast = sides.fast;
        if (slow <= fast)
            continue;
        *instr_vec_add(&found) = (struct step){
            .weight = exhibit->cost * (slow - fast) / exhibit->working,
            .waiter = exhibit->waiter,
            .culprit = culprit,
            .count = exhibit->cost / exhibit->working,
            .slow = slow,
            .fast = fast,
            .excess = fmin(slow - fast, (double)exhibit->wait.ticks),
            .is_turn = is_turn(finding, analysis, exhibit, &gauge, sides),
            .began = call_at(analysis, (struct point){culprit, exhibit->opening.other})->leave,
        };
    }
    for (uint32_t i = 0; gauge.totals && i < analysis->trace->location_count; i++)
        free(gauge.totals[i]);
    free((void *)gauge.totals);
    free(gauge.shares);
    interval_profile_free(&gauge.own);
    interval_profile_free(&gauge.other);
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
