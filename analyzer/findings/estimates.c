#include "analyzer/findings/estimates.h"

#include "analyzer/findings/totals.h"
#include "analyzer/findings/words.h"
#include "common/json.h"
#include "common/terminal.h"

static struct estimate sum_estimates(const struct analysis *analysis, const struct loss *loss)
{
    enum instr_metric time_class = analysis->tree.items[loss->path].time_class;
    struct estimate sum = {0};
    if (!analysis_estimates(analysis))
        return sum;
    exchange_in_turn (analysis->share.exchange, EXCHANGE_ONE(sum))
        each_held_location (i, analysis) {
            const struct location *location = &analysis->locations[i];
            for (uint32_t k = PATH_ROOT; k < location->estimates.count; k++) {
                uint32_t path = location->paths.items[k].global;
                bool is_of_loss = !loss->spread ? path == loss->path
                                  : instr_catalog[loss->metric].kind == METRIC_IS_WAIT
                                      ? location_value(location, loss->metric, k) > 0
                                      : analysis->tree.items[path].time_class == time_class;
                if (!is_of_loss)
                    continue;
                sum.doubt += location->estimates.items[k].doubt;
                sum.seen = fmax(sum.seen, location->estimates.items[k].seen);
                sum.weighed += location->estimates.items[k].weighed;
                sum.waited += location->estimates.items[k].waited;
            }
        }
    return sum;
}

double loss_doubt(const struct analysis *analysis, const struct loss *loss)
{
    return sum_estimates(analysis, loss).doubt;
}

/* Where the windows have missed most of a wait, or hold less than two rounds of it, the replay says
 * little, and the average thread's share of the wait is the better guess. The cause is then left to
 * the totals. */
void estimates_fit_gain(struct finding *finding, const struct analysis *analysis)
{
    struct estimate sum = sum_estimates(analysis, &finding->loss);
    if (analysis_estimates(analysis) && finding->loss.metric == METRIC_IDLE_THREADS)
        finding->gain = finding->loss.ticks / analysis->thread_count; /* which is exact */
    else if (analysis_estimates(analysis) && finding->loss.files)
        finding->gain = finding->loss.longest; /* the windows may have missed every checkpoint */
    else if (analysis_estimates(analysis) && !is_wait(finding))
        finding->gain = fmin(finding->gain, 2 * finding->loss.longest);
    if (!is_wait(finding) || sum.waited <= 0)
        return;
    bool are_short = sum.seen < 2 * (double)analysis->windows.count;
    if (sum.waited <= 3 * sum.weighed && !are_short) {
        if (finding->remedy.region)
            finding->gain = fmin(finding->gain * sum.waited / sum.weighed,
                                 fmax(finding->gain, finding->loss.longest));
        return;
    }
    finding->gain = (finding->loss.ticks + finding->loss.idle_ticks) / analysis->thread_count;
    finding->cause.path = NONE;
    free(finding->remedy.region);
    finding->remedy = (struct what_if){0};
}

/* With neither a cause nor a replay, the gain is only a bound. */
static bool is_guess(const json_t *finding)
{
    return totals_is_wait(finding) && !json_object_get(finding, "cause") &&
           !json_object_get(json_object_get(finding, "gain"), "what_if");
}

void estimates_add_missed(const struct result *result, json_t *findings)
{
    const struct analysis *analysis = result->analysis;
    if (!analysis_estimates(analysis))
        return;
    totals_add_waits(result, findings);
    double least = analysis_seconds(analysis, 2 * NOTABLE_GAIN * analysis_work(analysis));
    for (size_t i = json_array_size(findings); i-- > 0;) {
        const json_t *finding = json_array_get(findings, i);
        if (is_guess(finding) &&
            instr_json_number_at(json_object_get(finding, "gain"), "seconds") < least)
            json_array_remove(findings, i);
    }
}

static void note_unseen(struct notes *notes, const struct result *result)
{
    const struct analysis *analysis = result->analysis;
    double *ticks = instr_alloc(analysis->tree.count, sizeof *ticks), sum = 0;
    exchange_in_turn (analysis->share.exchange, EXCHANGE_ARRAY(ticks, analysis->tree.count),
                      EXCHANGE_ONE(sum))
        each_held_location (i, analysis) {
            const struct location *location = &analysis->locations[i];
            for (uint32_t k = PATH_ROOT; k < location->estimates.count; k++) {
                double unseen =
                    location->estimates.items[k].is_unseen ? location->estimates.items[k].doubt : 0;
                ticks[location->paths.items[k].global] += unseen;
                sum += unseen;
            }
        }
    double share = sum / fmax(1, result_total(result, METRIC_TIME));
    if (share >= NOISE) {
        struct instr_text text = {0};
        words_add_percent(&text, share);
        instr_text_add(&text, " of the time is in calls too rare for the windows to tell waiting "
                              "from transfer, most in ");
        words_add_place(&text, analysis, largest_of(ticks, analysis->tree.count), true);
        notes_add(notes, share >= NOTABLE_GAIN, "%s. A larger INSTR_BUDGET would show more.",
                  text.data);
        instr_text_free(&text);
    }
    notes->is_blind |= share >= NOTABLE_GAIN;
    free(ticks);
}

json_t *estimates_describe(struct notes *notes, const struct result *result)
{
    const struct analysis *analysis = result->analysis;
    const struct windows_seen *windows = &analysis->windows;
    if (windows->left_out > NOISE * (windows->seen + windows->hidden))
        notes_add(notes, windows->left_out > NOTABLE_GAIN * (windows->seen + windows->hidden),
                  "The part begins or ends between two windows, where the trace has only sums. "
                  "That leaves %s of it out.",
                  instr_seconds_text(analysis_seconds(analysis, windows->left_out)).text);
    else if (analysis->has_gaps && !analysis_estimates(analysis))
        notes_add(notes, false,
                  "This part was traced whole. `--from 0` gives the totals of the whole run.");
    if (!analysis_estimates(analysis))
        return NULL;
    double share = windows->seen / (windows->seen + windows->hidden);
    struct instr_text text = {0};
    words_add_percent(&text, share);
    notes_add(
        notes, false,
        "The trace has the events of %s of the time, in %zu window%s and the last stretch. Times, "
        "visits and bytes are exact; waits, causes and gains are estimates.",
        text.data, windows->count, windows->count == 1 ? "" : "s");
    instr_text_free(&text);
    note_unseen(notes, result);
    return json_pack("{s:I, s:f, s:f}", "count", (json_int_t)windows->count, "seconds",
                     analysis_seconds(analysis, windows->seen), "share", share);
}
