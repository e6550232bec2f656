/* Fits each call path's time to a + b f(p), for the simplest f that predicts the sizes which were
 * left out of the fit, and adds the paths up. */
#include "tools/scaling/study.h"

#include "common/text.h"

enum { FEWEST_SIZES = 4, FURTHEST = 16 };

/* Of the run time. Smaller paths are fitted together. */
static const double OWN_FIT = 0.01;
/* The errors of fits, as shares of the run time: below NOISE they count as equal, and a later shape
 * must bring one down to BETTER. Those within NEAR of the best widen the range. */
static const double NOISE = 0.002, BETTER = 0.6, NEAR = 1.5;
/* Shares of the projected time. */
static const double LEAST_RANGE = 0.03, WORST_TRIAL = 0.25, WIDEST_RANGE = 0.5;

/* f(p) = p^power log2(p)^logs, with the slowest to grow and the most usual first. */
static const struct shape {
    double power, logs;
} shapes[] = {{0, 0},        {-1, 0},       {0, 1},   {1, 0}, {-0.5, 0},
              {-2.0 / 3, 0}, {-1.0 / 3, 0}, {0.5, 0}, {1, 1}, {2, 0}};

/* One path's times at the first `count` sizes. */
struct series {
    const struct scaling_size *sizes;
    const double *seconds;
    size_t count;
};

struct forecast {
    double seconds, low, high;
};

static double shape_at(struct shape shape, double threads)
{
    return pow(threads, shape.power) * pow(log2(threads), shape.logs);
}

/* Least squares of the errors as shares of each size's run time, without the size `omitted`. */
static double predict(struct series series, struct shape shape, size_t omitted, double threads)
{
    double w = 0, x = 0, y = 0, xx = 0, xy = 0;
    for (size_t i = 0; i < series.count; i++) {
        double weight = i == omitted ? 0 : pow(series.sizes[i].seconds, -2);
        double f = shape_at(shape, series.sizes[i].threads);
        w += weight;
        x += weight * f;
        y += weight * series.seconds[i];
        xx += weight * f * f;
        xy += weight * f * series.seconds[i];
    }
    double variance = xx - x * x / w,
           slope = variance > 1e-12 * xx ? (xy - x * y / w) / variance : 0;
    return fmax(0, (y + slope * (w * shape_at(shape, threads) - x)) / w);
}

/* The smallest size says least about a larger one, so it is never the one to be predicted. */
static double trial_error(struct series series, struct shape shape)
{
    double sum = 0;
    for (size_t i = 1; i < series.count; i++)
        sum += pow((predict(series, shape, i, series.sizes[i].threads) - series.seconds[i]) /
                       series.sizes[i].seconds,
                   2);
    return fmax(NOISE, sqrt(sum / (double)(series.count - 1)));
}

static void add_series(struct forecast *sum, struct series series, double threads)
{
    double errors[INSTR_COUNT(shapes)];
    size_t best = 0;
    for (size_t i = 0; i < INSTR_COUNT(shapes); i++) {
        errors[i] = trial_error(series, shapes[i]);
        best = errors[i] < BETTER * errors[best] ? i : best;
    }
    double seconds = predict(series, shapes[best], SIZE_MAX, threads), low = seconds,
           high = seconds;
    for (size_t i = 0; i < INSTR_COUNT(shapes); i++) {
        double other = errors[i] <= NEAR * errors[best]
                           ? predict(series, shapes[i], SIZE_MAX, threads)
                           : seconds;
        low = fmin(low, other);
        high = fmax(high, other);
    }
    *sum = (struct forecast){sum->seconds + seconds, sum->low + low, sum->high + high};
}

/* From the first `count` sizes. */
static struct forecast forecast_from(const struct scaling_study *study, size_t count,
                                     double threads)
{
    const struct scaling_size *sizes = study->sizes.items;
    double *own = instr_alloc(count, sizeof *own), *rest = instr_alloc(count, sizeof *rest);
    struct forecast sum = {0};
    for (size_t path = 0; path < study->paths.count; path++) {
        bool is_large = false;
        for (size_t i = 0; i < count; i++) {
            own[i] = scaling_sum(&sizes[i].amounts.items[path]);
            is_large |= own[i] >= OWN_FIT * sizes[i].seconds;
        }
        for (size_t i = 0; i < count && !is_large; i++)
            rest[i] += own[i];
        if (is_large)
            add_series(&sum, (struct series){sizes, own, count}, threads);
    }
    add_series(&sum, (struct series){sizes, rest, count}, threads);
    free(rest);
    free(own);
    return sum;
}

static json_t *refuse(double threads, char *why)
{
    json_t *object =
        json_pack("{s:I, s:o}", "threads", (json_int_t)threads, "refusal", instr_json_text(why));
    free(why);
    return object;
}

json_t *scaling_project(const struct scaling_study *study, double threads)
{
    const struct scaling_size *sizes = study->sizes.items,
                              *largest = &instr_vec_last(&study->sizes);
    size_t count = study->sizes.count;
    double scatter = 0;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && sizes[i].threads == sizes[i - 1].threads)
            return refuse(
                threads,
                instr_format("some runs divide %u threads among different numbers of ranks",
                             sizes[i].threads));
        scatter = fmax(scatter, (sizes[i].longest - sizes[i].shortest) / 2 / sizes[i].seconds);
    }
    if (count < FEWEST_SIZES)
        return refuse(threads, instr_format("it takes runs of %d sizes, and there are %zu",
                                            FEWEST_SIZES, count));
    if (threads <= largest->threads || threads > FURTHEST * (double)largest->threads)
        return refuse(
            threads, instr_format("it must lie beyond the largest run, and at most %d times as far",
                                  FURTHEST));

    double trial = forecast_from(study, count - 1, largest->threads).seconds / largest->seconds - 1;
    if (fabs(trial) > WORST_TRIAL)
        return refuse(threads,
                      instr_format("the smaller runs miss the time of the largest by %.0f%%, so "
                                   "the program changes its behaviour between them, or a run was "
                                   "disturbed; repeats would tell",
                                   100 * fabs(trial)));
    struct forecast forecast = forecast_from(study, count, threads);
    double reach = fmax(1, log(threads / largest->threads) /
                               log((double)largest->threads / largest[-1].threads));
    double margin = forecast.seconds * fmax(scatter, reach * fmax(LEAST_RANGE, fabs(trial)));
    double low = fmin(forecast.low, forecast.seconds - margin),
           high = fmax(forecast.high, forecast.seconds + margin);
    if (!(high - low <= 2 * WIDEST_RANGE * forecast.seconds))
        return refuse(threads, instr_format("the runs allow anything from %s to %s",
                                            instr_seconds_text(fmax(0, low)).text,
                                            instr_seconds_text(high).text));
    return json_pack("{s:I, s:f, s:f, s:f, s:f}", "threads", (json_int_t)threads, "seconds",
                     forecast.seconds, "low", low, "high", high, "global",
                     scaling_ideal(study, sizes->computing, threads) / forecast.seconds);
}
