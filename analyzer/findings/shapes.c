/* Describes a cause: on which locations it was slow, by how much, and when. */
#include "analyzer/findings/findings.h"

#include "analyzer/findings/sampled.h"
#include "analyzer/findings/script.h"
#include "analyzer/findings/steps.h"
#include "analyzer/part.h"

#include <math.h>

/* Of the gain: other work that is this uneven is named too. */
static const double RIVALLING = 0.3;
/* Equal work differs by nearly this much on most machines. */
static const double LEAST_RATIO = 1.1;
/* Slow steps are spikes if they are at most this share of all, and hold little of the usual work.
 */
static const double RARE = 0.25;
/* Those on changing locations must also be this few, or this many times as long. */
static const double FEW = 3, TALL = 4;
/* Slow steps with this much of a cause's time stand for the whole run. */
static const double NEARLY_ALL = 0.75;

/* A new array of each location's time in the cause. That is its time in the part that is analysed,
 * unless the cause came before or beside that. */
static double *find_totals(const struct analysis *analysis, const struct finding *finding)
{
    uint32_t count = analysis->trace->location_count;
    double *inside = instr_alloc(count, sizeof *inside), *all = instr_alloc(count, sizeof *all);
    each_held_location (i, analysis) {
        const struct paths *paths = &analysis->locations[i].paths;
        for (uint32_t k = PATH_ROOT; is_thread(analysis, i) && k < paths->count; k++) {
            const struct path *path = &paths->items[k];
            if (!cause_holds(analysis, &finding->cause, path->global))
                continue;
            inside[i] += path_estimate(path);
            all[i] += path_estimate(path) + (double)(int64_t)path->time_outside;
        }
    }
    exchange_merge(analysis->share.exchange, inside, count * sizeof *inside);
    exchange_merge(analysis->share.exchange, all, count * sizeof *all);
    bool is_inside =
        4 * inside[largest_of(inside, count)] >= finding->cause.share * finding->loss.longest;
    free(is_inside ? all : inside);
    return is_inside ? inside : all;
}

/* Only the last to arrive is blamed for a wait, so those that were as slow are found by totals. */
static uint32_t accuse_from(struct cause *cause, const struct analysis *analysis,
                            const double *totals, double least)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < analysis->trace->location_count; i++)
        count += cause->culprits[i] = totals[i] > 0 && totals[i] >= least;
    return count;
}

/* Returns how many there are. Each was the last in some step. */
static uint32_t accuse_blamed(struct cause *cause, const struct analysis *analysis,
                              const steps *all)
{
    uint32_t count = analysis->trace->location_count;
    double *weights = instr_alloc(count, sizeof *weights), most = 0;
    instr_vec_each (step, all)
        most = fmax(most, weights[step->culprit] += step->weight);
    uint32_t accused = accuse_from(cause, analysis, weights, most / 8);
    free(weights);
    return accused;
}

/* A process may run the same code with a lock that nobody wants. */
static void acquit_uncontended(struct finding *finding, const struct analysis *analysis)
{
    const struct instr_trace *trace = analysis->trace;
    double *waited = instr_alloc(trace->process_count, sizeof *waited), most = 0;
    each_held_location (i, analysis) {
        double *sum = &waited[trace->locations[i].process];
        for (uint32_t k = PATH_ROOT; k < analysis->locations[i].paths.count; k++)
            *sum += location_value(&analysis->locations[i], finding->loss.metric, k);
        most = fmax(most, *sum);
    }
    exchange_merge(analysis->share.exchange, waited, trace->process_count * sizeof *waited);
    exchange_max_real(analysis->share.exchange, &most, 1);
    for (uint32_t i = 0; i < trace->location_count; i++)
        finding->cause.culprits[i] &= waited[trace->locations[i].process] >= most / 4;
    free(waited);
}

/* How often the call that waits is made by the location that visits it most. Failed polls in a row
 * are one call. */
static double count_steps(const struct loss *loss, const struct analysis *analysis)
{
    struct {
        uint64_t visits;
        uint32_t location, path;
    } most = {0, 0, NONE};
    exchange_in_turn (analysis->share.exchange, EXCHANGE_ONE(most))
        each_held_location (i, analysis) {
            const struct paths *paths = &analysis->locations[i].paths;
            for (uint32_t k = PATH_ROOT; k < paths->count; k++)
                if (paths->items[k].global == loss->path && paths->items[k].visits > most.visits)
                    most = (__typeof__(most)){paths->items[k].visits, i, k};
        }
    double calls = 0;
    instr_vec_each (call, &analysis->locations[most.location].calls)
        if (call->path == most.path)
            calls += part_time_share(analysis, most.location, call->enter, call->leave);
    analysis_learn(analysis, most.location, &calls, sizeof calls);
    return fmin(ceil(calls), (double)most.visits);
}

double visits_to(const struct analysis *analysis, uint32_t location, uint32_t path)
{
    const struct paths *paths = &analysis->locations[location].paths;
    double visits = 0;
    for (uint32_t k = PATH_ROOT; k < paths->count; k++)
        visits += paths->items[k].global == path ? (double)paths->items[k].visits : 0;
    return visits;
}

/* Over the whole run: the average culprit, against the others that have this work or wait for it.
 */
static double overall_ratio(const struct finding *finding, const struct analysis *analysis,
                            const steps *all, double least, const double *totals)
{
    const struct cause *cause = &finding->cause;
    bool is_joining = finding->loss.metric == METRIC_JOIN_WAIT;
    bool *waits = instr_alloc(analysis->trace->location_count, sizeof *waits);
    instr_vec_each (step, all)
        waits[step->waiter] |= step->excess >= least && !is_joining;
    double sums[2] = {0, 0}, counts[2] = {0, 0};
    for (uint32_t i = 0; i < analysis->trace->location_count; i++) {
        sums[cause->culprits[i]] += totals[i];
        counts[cause->culprits[i]] += totals[i] > 0 || waits[i];
    }
    free(waits);
    return sums[false] > 0 ? sums[true] / counts[true] / (sums[false] / counts[false]) : INFINITY;
}

/* The mean of `totals` over those that have the loss. They may wait through one that has none. */
static double total_of_sufferers(const struct loss *loss, const struct analysis *analysis,
                                 const double *totals)
{
    double sum = 0;
    exchange_in_turn (analysis->share.exchange, EXCHANGE_ONE(sum))
        each_held_location (i, analysis) {
            const struct location *location = &analysis->locations[i];
            for (uint32_t k = PATH_ROOT; k < location->paths.count; k++) {
                if (loss->spread || location->paths.items[k].global == loss->path)
                    sum += totals[i] * location_value(location, loss->metric, k);
            }
        }
    return sum / loss->ticks;
}

static void find_shape(struct finding *finding, const struct analysis *analysis, steps *all,
                       const double *totals)
{
    struct cause *cause = &finding->cause;
    instr_vec_each (step, all)
        step->key = step->excess;
    struct step middling = steps_median(all);
    double least = middling.excess / 4; /* smaller ones are not where the wait arose */
    double waited = cause->share * finding->loss.longest;
    cause->ratio = steps_ratio(all, least, NULL);
    cause->when = middling.began;
    cause->steps = count_steps(&finding->loss, analysis);
    cause->slow_steps = fmax(1, round(waited / steps_mean_excess(all, least)));
    double visits = visits_to(analysis, middling.culprit, cause->path);
    analysis_learn(analysis, middling.culprit, &visits, sizeof visits);
    /* A step of the program may wait several times. */
    if (cause->slow_steps <= RARE * visits && !script_is_function(analysis, cause->path) &&
        !is_sampled(analysis, cause->path))
        cause->steps = fmin(cause->steps, visits);
    bool is_rare = cause->slow_steps <= RARE * cause->steps &&
                   cause->slow_steps * middling.fast < 2 * RARE * totals[middling.waiter];

    instr_vec_each (step, all)
        step->key = totals[step->culprit] - totals[step->waiter];
    struct step pair = steps_median(all);
    bool holds_lock = delay_metric_of(finding->loss.metric) == METRIC_DELAY_LOCK;
    bool works_alone = cause->ratio >= EXCLUSIVE_RATIO || steps_are_turns(all);
    double lead = pair.key;
    if (works_alone)
        lead =
            fmin(lead, totals[pair.culprit] - total_of_sufferers(&finding->loss, analysis, totals));
    if (3 * lead >= waited && !holds_lock) {
        cause->shape = is_rare ? SHAPE_SPIKES : SHAPE_STEADY;
        accuse_from(cause, analysis, totals, totals[pair.culprit] - pair.key / 3);
        cause->ratio = steps_ratio(all, least, cause->culprits);
        /* Totals are easier to check, and know of a part that a waiter does only after its wait. */
        if (!is_rare &&
            (cause->ratio >= EXCLUSIVE_RATIO ||
             cause->slow_steps * middling.slow >= NEARLY_ALL * totals[middling.culprit])) {
            cause->ratio = overall_ratio(finding, analysis, all, least, totals);
            cause->slow_steps = cause->steps;
        }
    } else if (works_alone || holds_lock ||
               (finding->remedy.kind == WHAT_IF_NO_WAIT && steps_are_one_way(all, least))) {
        cause->shape = SHAPE_TURNS;
        accuse_from(cause, analysis, totals, totals[pair.culprit] / 2);
    } else {
        /* Each waiter sees only some of the slow steps, so they may be more than they seem. */
        bool stands_out = cause->slow_steps <= FEW || cause->ratio >= TALL;
        cause->shape = is_rare && stands_out ? SHAPE_SPIKES : SHAPE_MOVING;
        uint32_t blamed = accuse_blamed(cause, analysis, all);
        cause->slow_steps = fmax(cause->slow_steps, blamed);
        cause->changes_places = cause->shape == SHAPE_MOVING || blamed > 1;
        cause->has_phases = steps_have_fixed_roles(cause, all, least);
        if (cause->shape == SHAPE_MOVING) /* the waiters too are slow at some time */
            accuse_from(cause, analysis, totals, totals[pair.culprit] / 2);
    }
    /* The waiter did its own part of that step before the two were last in step. */
    if (cause->shape == SHAPE_SPIKES && isinf(cause->ratio))
        cause->ratio = middling.slow / (totals[middling.waiter] / cause->steps);
    if (holds_lock && !instr_catalog_within(finding->loss.metric, METRIC_MPI))
        acquit_uncontended(finding, analysis);
}

/* Where the remedy reaches beyond the cause: the path there in which one location is furthest above
 * the average, if that is a good part of the gain. */
static void find_rival(struct finding *finding, const struct analysis *analysis)
{
    struct cause *cause = &finding->cause;
    struct tally {
        double sum, count, most;
        uint32_t location;
    } *tallies = instr_alloc(analysis->tree.count, sizeof *tallies);
    exchange_in_turn (analysis->share.exchange, EXCHANGE_ARRAY(tallies, analysis->tree.count))
        each_held_location (i, analysis) {
            const struct paths *paths = &analysis->locations[i].paths;
            for (uint32_t k = PATH_ROOT; is_thread(analysis, i) && k < paths->count; k++) {
                struct tally *tally = &tallies[paths->items[k].global];
                double ticks = (double)paths->items[k].time;
                tally->sum += ticks;
                tally->count += ticks > 0;
                tally->location = ticks > tally->most ? i : tally->location;
                tally->most = fmax(tally->most, ticks);
            }
        }
    double largest = RIVALLING * finding->gain;
    for (uint32_t i = finding->reach; i < analysis->tree.items[finding->reach].end; i++) {
        double mean = tallies[i].sum / fmax(1, tallies[i].count), lead = tallies[i].most - mean;
        if (lead > largest && tallies[i].most >= LEAST_RATIO * mean && is_work(analysis, i) &&
            !cause_holds(analysis, cause, i) && i != analysis->tree.items[cause->path].host &&
            script_supports(analysis, i, lead)) {
            largest = lead;
            cause->rival = i;
            cause->rival_location = tallies[i].location;
        }
    }
    free(tallies);
}

void cause_characterise(struct finding *finding, const struct analysis *analysis)
{
    struct cause *cause = &finding->cause;
    if (cause->path == NONE)
        return;
    steps all = steps_measure(finding, analysis);
    double *totals = find_totals(analysis, finding);
    cause->culprits = instr_alloc(analysis->trace->location_count, sizeof *cause->culprits);
    if (all.count > 0)
        find_shape(finding, analysis, &all, totals);
    if (cause->ratio < LEAST_RATIO && cause->shape != SHAPE_TURNS)
        cause->path = NONE;
    else if (is_cured_by_balance(finding))
        find_rival(finding, analysis);
    free(totals);
    instr_vec_free(&all);
}
