/* The loop and its steps, as JSON. */
#include "analyzer/loop/loop.h"

#include "analyzer/findings/words.h"
#include "analyzer/part.h"
#include "analyzer/timeline/members.h"
#include "common/quantile.h"

static json_t *seconds(const struct analysis *analysis, instr_ticks ticks)
{
    return json_real(analysis_seconds(analysis, (double)ticks));
}

bool loop_step_counts(const struct analysis *analysis, const struct loop_step *step)
{
    const struct span *span = &analysis->part.extent;
    return !analysis->part.is_timed ||
           2 * span_overlap(*span, step->begin, step->end) > step->end - step->begin;
}

static void add_lengths(json_t *object, const struct loop *loop, const struct analysis *analysis)
{
    const struct loop_step *longest = NULL;
    INSTR_VEC(double) lengths = {0};
    instr_vec_each (step, &loop->steps) {
        if (!loop_step_counts(analysis, step))
            continue;
        instr_vec_push(&lengths, (double)(step->end - step->begin));
        if (!longest || step->end - step->begin > longest->end - longest->begin)
            longest = step;
    }
    if (longest) {
        double median = instr_quantile(lengths.items, lengths.count, 0.5);
        json_object_set_new(object, "step_time", json_real(analysis_seconds(analysis, median)));
    }
    if (longest && !analysis_estimates(analysis)) {
        json_object_set_new(object, "longest_step",
                            seconds(analysis, longest->end - longest->begin));
        instr_json_set_integer(object, "longest_step_number", longest->number);
    }
    if (!longest && analysis_estimates(analysis))
        json_object_set_new(object, "step_time",
                            seconds(analysis, (loop->end - loop->begin) / loop->count));
    instr_vec_free(&lengths);
}

json_t *loop_json(const struct loop *loop, const struct result *result)
{
    const struct analysis *analysis = result->analysis;
    if (loop->count == 0)
        return json_pack("{s:i}", "steps", 0);
    json_t *marker = json_object();
    words_set_place(marker, result, loop->path);
    json_t *object =
        json_pack("{s:I, s:o, s:o, s:o, s:o}", "steps", (json_int_t)loop->count, "setup_time",
                  seconds(analysis, ticks_between(analysis->begin, loop->begin)), "steps_time",
                  seconds(analysis, loop->end - loop->begin), "end_time",
                  seconds(analysis, ticks_between(loop->end, analysis->end)), "marker", marker);
    add_lengths(object, loop, analysis);
    return object;
}

/* Each thread's computation is tallied alone, to find the busiest. */
struct sums {
    struct tally waiting;
    struct work {
        double computing, most;
        uint32_t busiest;
    } *work;
};

static void add_work(void *item, const void *later)
{
    struct work *sum = item;
    const struct work *more = later;
    sum->computing += more->computing;
    sum->busiest = more->most > sum->most ? more->busiest : sum->busiest;
    sum->most = fmax(sum->most, more->most);
}

static void add_location(struct sums *sums, const struct analysis *analysis, uint32_t index,
                         const bool *is_computation)
{
    const struct location *location = &analysis->locations[index];
    struct tally own = tally_new(sums->waiting.loop);
    tally_add_paths(&own, location, is_computation);
    for (size_t i = 0; i < own.loop->steps.count; i++)
        add_work(&sums->work[i], &(struct work){own.by_step[i], own.by_step[i], index});
    free(own.by_step);
    sums->waiting.at = 0;
    instr_vec_each (wait, &location->waits) {
        instr_ticks enter = location->calls.items[wait->call].enter;
        if (instr_catalog[wait->metric].kind == METRIC_IS_WAIT)
            tally_add(&sums->waiting, enter, enter + wait->ticks);
    }
}

json_t *loop_steps_json(const struct loop *loop, const struct analysis *analysis)
{
    struct sums sums = {tally_new(loop), instr_alloc(loop->steps.count, sizeof *sums.work)};
    bool *is_computation = instr_alloc(analysis->tree.count, sizeof *is_computation);
    for (uint32_t i = 0; i < analysis->tree.count; i++)
        is_computation[i] = analysis->tree.items[i].time_class == METRIC_COMP;
    double threads = 0;
    for (uint32_t i = 0; i < analysis->trace->location_count; i++) {
        if (is_thread(analysis, i) && analysis->locations[i].facts.events > 0) {
            if (holds_location(analysis, i))
                add_location(&sums, analysis, i, is_computation);
            threads++;
        }
    }
    tally_share(&sums.waiting, analysis->share.exchange);
    exchange_combine(analysis->share.exchange, sums.work, loop->steps.count, sizeof *sums.work,
                     add_work);
    instr_ticks zero = members_span(analysis).begin;
    json_t *list = json_array();
    for (size_t i = 0; i < loop->steps.count; i++) {
        const struct loop_step *step = &loop->steps.items[i];
        double length = fmax(1, (double)(step->end - step->begin));
        if (loop_step_counts(analysis, step))
            json_array_append_new(
                list,
                json_pack("{s:I, s:o, s:o, s:f, s:f, s:I}", "step", (json_int_t)step->number,
                          "begin", seconds(analysis, ticks_between(zero, step->begin)), "seconds",
                          seconds(analysis, step->end - step->begin), "waiting",
                          analysis_seconds(analysis, sums.waiting.by_step[i] / threads),
                          "efficiency", fmin(1, sums.work[i].computing / threads / length),
                          "busiest_rank", (json_int_t)rank_of(analysis, sums.work[i].busiest)));
    }
    free(is_computation);
    free(sums.waiting.by_step);
    free(sums.work);
    return list;
}
