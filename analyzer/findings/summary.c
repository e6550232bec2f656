#include "analyzer/findings/summary.h"

#include "analyzer/findings/cores.h"
#include "analyzer/findings/estimates.h"
#include "analyzer/findings/sampled.h"
#include "analyzer/findings/script.h"
#include "analyzer/findings/words.h"
#include "common/terminal.h"

enum { MOST_HOTSPOTS = 3 };
static const double HOT = 0.05, TOLERABLE_EFFICIENCY = 0.8;

static void copy_metadata(json_t *summary, const struct instr_trace *trace, const char *key)
{
    const char *value = instr_trace_metadata(trace, key);
    if (value)
        json_object_set_new(summary, key, instr_json_text(value));
}

/* The nodes that hold processes. */
static json_t *hosts_json(const struct instr_trace *trace)
{
    bool *is_listed = instr_alloc(trace->node_count, sizeof *is_listed);
    json_t *hosts = json_array();
    for (uint32_t i = 0; i < trace->process_count; i++) {
        uint32_t node = trace->processes[i].node;
        if (node != NONE && !is_listed[node]) {
            is_listed[node] = true;
            json_array_append_new(hosts, instr_json_text(trace->nodes[node].name));
        }
    }
    free(is_listed);
    return hosts;
}

static json_t *run_json(const struct result *result, const struct notes *notes, bool is_healthy)
{
    const struct analysis *analysis = result->analysis;
    const struct instr_trace *trace = analysis->trace;
    json_int_t events = 0;
    for (uint32_t i = 0; i < trace->location_count; i++)
        events += (json_int_t)analysis->locations[i].facts.events;
    json_t *summary = json_pack(
        "{s:o, s:o, s:I, s:I, s:I, s:I, s:f, s:f, s:b, s:b, s:I}", "program",
        instr_json_text(analysis->program), "hosts", hosts_json(trace), "ranks",
        (json_int_t)analysis->master_count, "threads", (json_int_t)analysis->thread_count,
        "locations", (json_int_t)trace->location_count, "events", events, "wall_time",
        analysis_seconds(analysis, analysis_ticks(analysis)), "total_time",
        analysis_seconds(analysis, result_total(result, METRIC_TIME)), "partial", notes->is_partial,
        "healthy", is_healthy, "clock_violations", (json_int_t)analysis->clock_violations);
    json_object_set_new(summary, "work_time",
                        json_real(analysis_seconds(analysis, analysis_work(analysis))));
    if (notes->overhead >= 0)
        json_object_set_new(summary, "overhead", json_real(notes->overhead));
    copy_metadata(summary, trace, INSTR_META_COMMAND);
    copy_metadata(summary, trace, INSTR_META_DATE);
    copy_metadata(summary, trace, INSTR_META_COMPILER);
    return summary;
}

json_t *summary_efficiencies(const struct efficiencies *efficiencies)
{
    json_t *list = json_array();
    for (size_t i = 0; i < efficiencies->count; i++) {
        const struct efficiency *item = &efficiencies->items[i];
        json_array_append_new(list,
                              json_pack("{s:s, s:s, s:o, s:s*, s:s}", "name", item->name, "title",
                                        item->title, "value", instr_json_number(item->value),
                                        "parent", item->parent, "meaning", item->meaning));
    }
    return list;
}

/* Says so if the time of the region at `path` rests on samples. */
static void mark_estimate(struct instr_text *text, json_t *object, const struct result *result,
                          uint32_t path)
{
    const struct analysis *analysis = result->analysis;
    const struct cube_cnode *nodes = result->cube->cnodes;
    double *counts = result_by_path(result, METRIC_STACK_SAMPLES, false), samples = 0;
    bool is_estimate = false;
    for (uint32_t i = 0; i < analysis->tree.count; i++) {
        bool is_same = nodes[i].region == nodes[path].region;
        samples += is_same ? counts[i] : 0;
        is_estimate |=
            is_sampled(analysis, i) &&
            (is_same || nodes[analysis->tree.items[i].host].region == nodes[path].region);
    }
    free(counts);
    if (!is_estimate || samples < FEWEST_SAMPLES)
        return;
    json_object_set_new(object, "samples", json_integer((json_int_t)samples));
    instr_text_printf(text, " (estimate from %s samples)", instr_count_text(samples).text);
}

/* Their time goes back to the timed region that it was taken from. */
static void drop_rarely_sampled(const struct result *result, const double *ticks, double *by_region)
{
    double *counts = result_by_path(result, METRIC_STACK_SAMPLES, false);
    double *samples = instr_alloc(result->cube->region_count, sizeof *samples);
    for (uint32_t i = 0; i < result->cube->cnode_count; i++)
        samples[result->cube->cnodes[i].region] += counts[i];
    for (uint32_t i = 0; i < result->cube->cnode_count; i++) {
        if (!is_sampled(result->analysis, i) ||
            samples[result->cube->cnodes[i].region] >= FEWEST_SAMPLES)
            continue;
        uint32_t host = result->analysis->tree.items[i].host;
        by_region[result->cube->cnodes[i].region] = 0;
        if (strcmp(result->cube->regions[result->cube->cnodes[host].region].role, "artificial") !=
            0)
            by_region[result->cube->cnodes[host].region] += ticks[i];
    }
    free(samples);
    free(counts);
}

/* The regions that compute the most, over all their call paths. */
static json_t *hotspots_json(const struct result *result)
{
    const struct analysis *analysis = result->analysis;
    double *ticks = result_by_path(result, sampled_metric(result), false);
    double *by_region = instr_alloc(result->cube->region_count, sizeof *by_region);
    for (uint32_t i = 0; i < analysis->tree.count; i++)
        by_region[result->cube->cnodes[i].region] += ticks[i];
    script_drop_doubtful(result, by_region);
    drop_rarely_sampled(result, ticks, by_region);

    double total = fmax(1, result_total(result, METRIC_TIME));
    json_t *list = json_array();
    while (json_array_size(list) < MOST_HOTSPOTS) {
        uint32_t best = 0;
        for (uint32_t i = 1; i < analysis->tree.count; i++) {
            double lead = by_region[result->cube->cnodes[i].region] -
                          by_region[result->cube->cnodes[best].region];
            best = lead > 0 || (lead == 0 && ticks[i] > ticks[best]) ? i : best;
        }
        double *hottest = &by_region[result->cube->cnodes[best].region];
        if (*hottest < HOT * total)
            break;
        json_t *object = json_pack("{s:f, s:f}", "seconds", analysis_seconds(analysis, *hottest),
                                   "share", *hottest / total);
        words_set_place(object, result, best);
        struct instr_text text = {0};
        words_add_percent(&text, *hottest / total);
        instr_text_add(&text, " in ");
        words_add_place(&text, analysis, best, true);
        mark_estimate(&text, object, result, best);
        words_set_text(object, "text", &text);
        json_array_append_new(list, object);
        *hottest = 0;
    }
    free(by_region);
    free(ticks);
    return list;
}

/* Returns whether some change would gain much, although no one finding would. */
static bool notes_sweep(struct notes *notes, const struct findings *findings,
                        const struct analysis *analysis)
{
    if (findings->sweep_gain <= 0 || findings->sweep_gain < NOTABLE_GAIN * work_ticks(analysis))
        return false;
    char *what_if = what_if_text(&findings->sweep);
    struct instr_text text = {0};
    instr_text_add(&text, "Small losses add up: --what-if ");
    instr_text_add_shell_word(&text, what_if);
    instr_text_add(&text, " would save ");
    gain_add(&text, analysis, findings->sweep_gain);
    if (!notes->is_partial && findings->sweep_gain > NOISE * analysis_ticks(analysis))
        notes_add(notes, false, "%s.", text.data);
    instr_text_free(&text);
    free(what_if);
    return true;
}

static bool reaches_end(const struct analysis *analysis)
{
    const span_list *chosen = &analysis->processes[0].chosen;
    return !analysis->part.holds &&
           (!analysis->part.is_timed ||
            exchange_any(analysis->share.exchange,
                         chosen->count > 0 && instr_vec_last(chosen).end >= analysis->end));
}

json_t *summary_json(const struct result *result, const struct efficiencies *efficiencies,
                     const struct findings *findings, const struct loop *loop, struct notes *notes)
{
    json_t *list = json_array();
    if (reaches_end(result->analysis))
        findings_describe_stuck(result, list);
    json_t *losses = json_array();
    findings_describe(findings, result, loop, losses);
    estimates_add_missed(result, losses);
    if (!result->analysis->part.is_chosen)
        cores_place_finding(cores_finding(result), losses);
    json_array_extend(list, losses);
    json_decref(losses);
    bool is_healthy =
        json_array_size(list) == 0 && !notes_sweep(notes, findings, result->analysis) &&
        !notes->is_partial && !notes->is_blind &&
        (efficiencies->count == 0 || efficiencies->items[0].value >= TOLERABLE_EFFICIENCY);
    return json_pack("{s:i, s:o, s:o, s:o, s:o, s:o}", "version", 1, "summary",
                     run_json(result, notes, is_healthy), "efficiencies",
                     summary_efficiencies(efficiencies), "findings", list, "hotspots",
                     hotspots_json(result), "notes", notes->list);
}

json_t *summary_prediction(const struct analysis *analysis, const struct what_if *what_if,
                           struct prediction prediction)
{
    double run_time = prediction.run_time;
    double measured = analysis_ticks(analysis);
    char *text = what_if_text(what_if);
    json_t *object = json_pack("{s:o, s:f, s:f, s:f, s:f}", "what_if", instr_json_text(text),
                               "work_time", analysis_seconds(analysis, prediction.work_time),
                               "wall_time", analysis_seconds(analysis, run_time), "seconds",
                               analysis_seconds(analysis, measured - run_time), "share",
                               (measured - run_time) / fmax(1, measured));
    free(text);
    return object;
}
