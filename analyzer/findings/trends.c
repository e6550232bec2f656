/* How a loss goes on over the steps. */
#include "analyzer/findings/stages.h"

#include "analyzer/findings/files.h"
#include "analyzer/findings/words.h"
#include "analyzer/part.h"
#include "common/quantile.h"

#include <inttypes.h>

enum { FEWEST_FOR_SLOPE = 8, QUARTERS = 4 };

/* A loss by step, on the average thread of those that have it. */
struct series {
    const struct analysis *analysis;
    INSTR_VEC(struct loop_step) steps;
    INSTR_VEC(double) ticks;
    double sum;
};

static bool lies_at(const struct analysis *analysis, const struct loss *loss, uint32_t path)
{
    const struct call_path *node = &analysis->tree.items[path];
    if (loss->files)
        return instr_catalog_within(node->time_class, METRIC_IO) &&
               files_hold_path(analysis, loss->files, path);
    if (!loss->spread)
        return path == loss->path;
    return node->time_class == analysis->tree.items[loss->path].time_class &&
           (loss->metric != METRIC_IDLE_THREADS || !node->in_parallel);
}

static void add_waits(struct tally *tally, const struct location *location, const bool *is_chosen,
                      enum instr_metric metric)
{
    tally->at = 0;
    instr_vec_each (wait, &location->waits) {
        const struct call *call = &location->calls.items[wait->call];
        if (is_chosen[location->paths.items[call->path].global] &&
            (metric == METRIC_NONE || instr_catalog_within(wait->metric, metric) ||
             instr_catalog_within(metric, wait->metric)))
            tally_add(tally, call->enter, call->enter + wait->ticks);
    }
}

/* A cost is a path's time without the waiting in it. */
static struct tally tally_loss(const struct finding *finding, const struct analysis *analysis,
                               const struct loop *loop)
{
    const struct loss *loss = &finding->loss;
    bool *is_chosen = instr_alloc(analysis->tree.count, sizeof *is_chosen);
    for (uint32_t i = 0; i < analysis->tree.count; i++)
        is_chosen[i] = ((is_wait(finding) && loss->spread) || lies_at(analysis, loss, i)) &&
                       (!analysis->part.holds || analysis->part.holds[i]);
    struct tally waits = tally_new(loop), all = tally_new(loop);
    each_held_location (i, analysis) {
        add_waits(&waits, &analysis->locations[i], is_chosen,
                  is_wait(finding) ? loss->metric : METRIC_NONE);
        if (!is_wait(finding))
            tally_add_paths(&all, &analysis->locations[i], is_chosen);
    }
    tally_share(&waits, analysis->share.exchange);
    tally_share(&all, analysis->share.exchange);
    free(is_chosen);
    for (size_t i = 0; i < loop->steps.count; i++)
        all.by_step[i] = fmax(0, all.by_step[i] - waits.by_step[i]);
    all.before -= waits.before;
    all.after -= waits.after;
    all.inside -= waits.inside;
    free(is_wait(finding) ? all.by_step : waits.by_step);
    return is_wait(finding) ? waits : all;
}

static double quantile_of(const struct series *series, size_t first, size_t end, double share)
{
    size_t count = end - first;
    double *copy = instr_alloc(count, sizeof *copy);
    double value = instr_quantile(memcpy(copy, series->ticks.items + first, count * sizeof *copy),
                                  count, share);
    free(copy);
    return value;
}

static struct instr_quantity time_text(const struct series *series, double ticks)
{
    return instr_seconds_text(analysis_seconds(series->analysis, ticks));
}

/* Steps in a row that stand out, since a wait may reach into the next. */
struct peak {
    uint64_t number; /* of the highest */
    double height, excess;
    size_t width;
};

typedef INSTR_VEC(struct peak) peaks;

/* Half of what lies above the usual is in steps at least this high above it. */
static double tall_level(const struct series *series, double usual)
{
    enum { HALVINGS = 12 };
    double above = 0, low = 0, high = 0;
    instr_vec_each (ticks, &series->ticks) {
        above += fmax(0, *ticks - usual);
        high = fmax(high, *ticks - usual);
    }
    for (int i = 0; i < HALVINGS; i++) {
        double level = (low + high) / 2, taken = 0;
        instr_vec_each (ticks, &series->ticks)
            taken += *ticks - usual >= level ? *ticks - usual : 0;
        *(taken >= above / 2 ? &low : &high) = level;
    }
    return high;
}

static peaks find_peaks(const struct series *series)
{
    double usual = quantile_of(series, 0, series->ticks.count, 0.25);
    double least = usual + fmax(usual, 0.3 * tall_level(series, usual));
    peaks all = {0};
    for (size_t i = 0; i < series->ticks.count; i++) {
        double ticks = series->ticks.items[i];
        uint64_t number = series->steps.items[i].number;
        if (ticks <= least)
            continue;
        if (!all.items || series->ticks.items[i - 1] <= least ||
            series->steps.items[i - 1].number + 1 != number)
            instr_vec_push(&all, {0});
        struct peak *peak = &instr_vec_last(&all);
        peak->number = ticks > peak->height ? number : peak->number;
        peak->height = fmax(peak->height, ticks);
        peak->excess += ticks - usual;
        peak->width++;
    }
    return all;
}

/* The number of steps between peaks, or 0. A trace of windows lacks some of them. */
static uint64_t find_period(const peaks *all, bool has_gaps)
{
    if (all->count < 3)
        return 0;
    double *spacings = instr_alloc(all->count, sizeof *spacings);
    for (size_t i = 1; i < all->count; i++)
        spacings[i - 1] = (double)(all->items[i].number - all->items[i - 1].number);
    uint64_t period = (uint64_t)instr_quantile(spacings, all->count - 1, has_gaps ? 0.2 : 0.5);
    size_t fitting = 0;
    for (size_t i = 0; i + 1 < all->count; i++)
        fitting +=
            (uint64_t)spacings[i] == period || (has_gaps && (uint64_t)spacings[i] % period == 0);
    free(spacings);
    return 4 * fitting >= 3 * (all->count - 1) && period > 1 ? period : 0;
}

static json_t *trend_of(const char *kind, char *text)
{
    json_t *trend = json_pack("{s:s, s:o}", "kind", kind, "text", instr_json_text(text));
    free(text);
    return trend;
}

static json_t *describe_peaks(const struct series *series, const peaks *all)
{
    struct peak highest = {0};
    double excess = 0, heights = 0;
    size_t width = 0, count = series->steps.count;
    instr_vec_each (peak, all) {
        highest = peak->excess > highest.excess ? *peak : highest;
        excess += peak->excess;
        heights += peak->height;
        width += peak->width;
    }
    if (!all->items || 2 * excess < series->sum)
        return NULL;
    json_t *trend = NULL;
    uint64_t period = find_period(
        all, instr_vec_last(&series->steps).number - series->steps.items[0].number >= count);
    if (period && 3 * width <= 2 * count) {
        trend = trend_of("periodic",
                         instr_format("Periodic: every %" PRIu64 " steps, from step %" PRIu64
                                      " on, about %s each time.",
                                      period, all->items[0].number,
                                      time_text(series, heights / (double)all->count).text));
        instr_json_set_integer(trend, "period", period);
    } else if (highest.width <= 2 && 2 * highest.excess >= series->sum &&
               highest.excess >= 0.75 * excess) {
        trend =
            trend_of("spike", instr_format("A single spike, in step %" PRIu64 ": %s.",
                                           highest.number, time_text(series, highest.height).text));
    } else if (4 * width <= count && width <= 2 * all->count) {
        trend =
            trend_of("occasional",
                     instr_format("Now and then: in %zu of %zu steps, most in step %" PRIu64 ".",
                                  width, count, highest.number));
    } else if (all->count == 1 && 2 * width <= count) {
        trend = trend_of(
            "episode", instr_format("For a while: in %zu steps in a row, most in step %" PRIu64 ".",
                                    width, highest.number));
    }
    if (trend)
        instr_json_set_integer(trend, "step", period ? all->items[0].number : highest.number);
    return trend;
}

/* It must rise or fall in the middle too, or it would be one episode. */
static json_t *describe_slope(const struct series *series)
{
    size_t count = series->ticks.count;
    if (count < FEWEST_FOR_SLOPE)
        return NULL;
    double medians[QUARTERS];
    for (size_t i = 0; i < QUARTERS; i++)
        medians[i] = quantile_of(series, i * count / QUARTERS, (i + 1) * count / QUARTERS, 0.5);
    double first = medians[0], last = medians[QUARTERS - 1], change = last - first;
    if (fmax(first, last) < 1.5 * fmin(first, last) ||
        fabs(change) * (double)count < series->sum / 4)
        return NULL;
    unsigned moves = 0;
    for (size_t i = 1; i < QUARTERS; i++) {
        double part = (medians[i] - medians[i - 1]) / change;
        if (part < -0.1)
            return NULL;
        moves += part > 0.1;
    }
    if (moves < 2)
        return NULL;
    return trend_of(
        change > 0 ? "growing" : "shrinking",
        instr_format("%s: from %s a step in the first quarter of the steps to %s in the last.",
                     change > 0 ? "Growing" : "Shrinking", time_text(series, first).text,
                     time_text(series, last).text));
}

static json_t *describe_series(const struct series *series, const struct cause *cause)
{
    json_t *trend = describe_slope(series);
    peaks all = find_peaks(series);
    trend = trend ? trend : describe_peaks(series, &all);
    instr_vec_free(&all);
    if (trend)
        return trend;
    size_t count = series->ticks.count;
    struct instr_quantity mean = time_text(series, series->sum / (double)count);
    if (cause->path != NONE && cause->shape == SHAPE_MOVING)
        return trend_of(
            "moving",
            instr_format("Moving: about %s a step, while the cause changes places.", mean.text));
    if (quantile_of(series, 0, count, 0.25) * 4 < quantile_of(series, 0, count, 0.75))
        return trend_of("varying",
                        instr_format("Varying from step to step: %s on average.", mean.text));
    return trend_of("steady", instr_format("Steady: about %s in each step.", mean.text));
}

/* The steps in windows stand for all only if they lose as much on average. A peak there may be all
 * of the loss, or one of many, or noise beside one that lies in a gap. */
static json_t *check_against_totals(json_t *trend, const struct series *series, double steps,
                                    double ticks)
{
    double scaled = series->sum / (double)series->ticks.count * steps;
    bool is_peak = json_object_get(trend, "step") && !json_object_get(trend, "period");
    bool is_spike = instr_json_has_text(trend, "kind", "spike") ||
                    instr_json_has_text(trend, "kind", "episode");
    if (is_spike ? 2 * series->sum >= ticks : !is_peak && 2 * scaled >= ticks)
        return trend;
    json_decref(trend);
    return trend_of("unseen",
                    instr_strdup("In some steps only, most of which lie between the windows."));
}

void trend_describe(json_t *object, const struct finding *finding, const struct analysis *analysis,
                    const struct loop *loop)
{
    if (loop->count == 0)
        return;
    struct tally tally = tally_loss(finding, analysis, loop);
    if (analysis_estimates(
            analysis)) /* what the windows missed lies in the gaps, among the steps */
        tally.inside = fmax(tally.inside, loop_ticks_outside(loop, analysis) < finding->loss.longest
                                              ? finding->loss.ticks
                                              : 0);
    bool is_of_steps = analysis->part.whose || tally.inside >= tally.before + tally.after;
    if (!analysis->part.is_chosen || analysis->part.whose)
        json_object_set_new(object, "stage",
                            json_string(is_of_steps                   ? "steps"
                                        : tally.before >= tally.after ? "set-up"
                                                                      : "end"));
    /* Idle threads are tallied by their master's work. */
    double sufferers = finding->loss.metric == METRIC_IDLE_THREADS
                           ? analysis->master_count
                           : fmax(1, round(finding->loss.ticks / finding->loss.longest));
    struct series series = {.analysis = analysis};
    for (size_t i = 0; i < loop->steps.count; i++) {
        if (!loop_step_counts(analysis, &loop->steps.items[i]))
            continue;
        instr_vec_push(&series.steps, loop->steps.items[i]);
        instr_vec_push(&series.ticks, tally.by_step[i] / sufferers);
        series.sum += instr_vec_last(&series.ticks);
    }
    if ((is_of_steps || analysis->part.is_timed) && series.steps.count >= FEWEST_STEPS &&
        series.sum > 0) {
        json_t *trend = describe_series(&series, &finding->cause);
        double steps =
            (double)(instr_vec_last(&series.steps).number - series.steps.items[0].number + 1);
        if (analysis_estimates(analysis) && finding->loss.metric != METRIC_IDLE_THREADS)
            trend = check_against_totals(
                trend, &series,
                analysis->part.is_timed && !analysis->part.whose ? steps : (double)loop->count,
                finding->loss.ticks / sufferers);
        json_object_set_new(object, "trend", trend);
    }
    instr_vec_free(&series.steps);
    instr_vec_free(&series.ticks);
    free(tally.by_step);
}
