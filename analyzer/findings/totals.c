#include "analyzer/findings/totals.h"

#include "analyzer/findings/files.h"
#include "analyzer/findings/lags.h"
#include "analyzer/findings/summary.h"
#include "analyzer/findings/words.h"

static const double NOTABLE_MPI = 0.1;

json_t *totals_begin_finding(const struct totals *totals, enum instr_metric metric,
                             const char *title, uint32_t path, double ticks, const bool *affected)
{
    json_t *finding = json_pack(
        "{s:s, s:s, s:f, s:f, s:o, s:b}", "metric", instr_catalog[metric].name, "title", title,
        "seconds", analysis_seconds(totals->analysis, ticks), "share", ticks / totals->time,
        "ranks", words_ranks(totals->analysis, affected), "from_totals", true);
    words_set_place(finding, totals->result, path);
    return finding;
}

void totals_add_finding(struct totals *totals, json_t *finding, const char *remedy, double gain,
                        const char *advice)
{
    const struct analysis *analysis = totals->analysis;
    double seconds = analysis_seconds(analysis, gain);
    json_t *object = json_pack("{s:f, s:f}", "seconds", seconds, "share",
                               gain / fmax(1, analysis_ticks(analysis)));
    struct instr_text text = {0};
    instr_text_add(&text, remedy);
    words_add_percent(&text, gain / fmax(1, analysis_ticks(analysis)));
    if (analysis->part.whose)
        instr_text_printf(&text, " of %s time", analysis->part.whose);
    instr_text_add(&text, ".");
    words_set_text(object, "text", &text);
    json_object_set_new(finding, "gain", object);
    json_object_set_new(finding, "advice", json_string(advice));
    size_t at = 0;
    while (at < json_array_size(totals->list) &&
           instr_json_number_at(json_object_get(json_array_get(totals->list, at), "gain"),
                                "seconds") >= seconds)
        at++;
    json_array_insert_new(totals->list, at, finding);
    json_array_remove(totals->list, MAX_FINDINGS);
}

static bool *all_masters(const struct totals *totals)
{
    bool *chosen = instr_alloc(totals->location_count, sizeof *chosen);
    for (uint32_t i = 0; i < totals->location_count; i++)
        chosen[i] = is_master(totals->analysis, i);
    return chosen;
}

/* `what` continues "12% of the time is", and is followed by the place. */
static json_t *simple_finding(const struct totals *totals, enum instr_metric metric, uint32_t path,
                              double ticks, const char *what)
{
    bool *affected = all_masters(totals);
    json_t *finding =
        totals_begin_finding(totals, metric, instr_catalog[metric].title, path, ticks, affected);
    struct instr_text text = {0};
    words_add_percent(&text, ticks / totals->time);
    instr_text_printf(&text, " of the time is %s", what);
    words_add_place(&text, totals->analysis, path, true);
    instr_text_add(&text, ".");
    words_set_text(finding, "text", &text);
    free(affected);
    return finding;
}

static void find_serial_code(struct totals *totals)
{
    const struct analysis *analysis = totals->analysis;
    double *idle = result_by_path(totals->result, METRIC_IDLE_THREADS, false), sum = 0;
    for (uint32_t i = 0; i < totals->path_count; i++)
        sum += idle[i] = class_of(totals, i) == METRIC_COMP && !analysis->tree.items[i].in_parallel
                             ? idle[i]
                             : 0;
    double gain = sum / analysis->thread_count;
    if (gain >= NOTABLE_GAIN * totals->work)
        totals_add_finding(totals,
                           simple_finding(totals, METRIC_IDLE_THREADS,
                                          largest_of(idle, totals->path_count), sum,
                                          "Idle Threads during serial code, most in "),
                           "Running that on all threads could save about ", gain,
                           instr_catalog[METRIC_IDLE_THREADS].advice);
    free(idle);
}

/* What even the rank with the least of it spends in MPI is not for want of balance over the run. */
static void find_communication(struct totals *totals)
{
    double *by_path = result_by_path(totals->result, METRIC_MPI, false), least = INFINITY;
    double *by_location = instr_alloc(totals->location_count, sizeof *by_location);
    for (uint32_t k = 0; k < totals->path_count; k++) {
        by_path[k] = class_of(totals, k) == METRIC_MPI_INIT_EXIT ? 0 : by_path[k];
        if (by_path[k] > 0)
            add_time_row(totals, k, by_location);
    }
    for (uint32_t i = 0; i < totals->location_count; i++)
        least = is_master(totals->analysis, i) ? fmin(least, by_location[i]) : least;
    if (totals->analysis->master_count > 1 && least >= NOTABLE_MPI * totals->work)
        totals_add_finding(
            totals,
            simple_finding(
                totals, METRIC_MPI, largest_of(by_path, totals->path_count),
                least * totals->analysis->master_count,
                "what every rank spends in MPI at least; the call with the most time is "),
            "Avoiding it could save up to ", least,
            "Record a trace, since totals cannot tell transfer from ranks that wait in turn.");
    free(by_location);
    free(by_path);
}

static void find_files(struct totals *totals)
{
    instr_vec_each (group, &totals->result->files) {
        struct loss loss = files_loss(totals->result, group);
        if (loss.longest < NOTABLE_GAIN * totals->work)
            continue;
        struct instr_text what = {0};
        instr_text_add(&what, "File I/O on ");
        files_add_name(&what, group);
        instr_text_add(&what, loss.spread ? ", most in " : " in ");
        json_t *finding = simple_finding(totals, METRIC_IO, loss.path, loss.ticks, what.data);
        instr_text_free(&what);
        double *ticks = loss_by_location(totals->result, &loss);
        bool *affected = instr_alloc(totals->location_count, sizeof *affected);
        for (uint32_t i = 0; i < totals->location_count; i++)
            affected[i] = ticks[i] >= loss.longest / 4;
        json_object_set_new(finding, "ranks", words_ranks(totals->analysis, affected));
        totals_add_finding(totals, finding, "Avoiding it could save up to ", loss.longest, "");
        files_describe(finding, totals->result, group);
        free(affected);
        free(ticks);
    }
}

static struct totals totals_of(const struct result *result, json_t *findings)
{
    const struct analysis *analysis = result->analysis;
    return (struct totals){
        result,
        analysis,
        analysis->trace->location_count,
        analysis->tree.count,
        fmax(1, result_total(result, METRIC_TIME)),
        fmax(NOISE / NOTABLE_GAIN * analysis_ticks(analysis), analysis_work(analysis)),
        findings};
}

void totals_add_waits(const struct result *result, json_t *findings)
{
    struct totals totals = totals_of(result, findings);
    lags_find(&totals);
}

static json_t *find_all(const struct result *result)
{
    struct totals totals = totals_of(result, json_array());
    find_files(&totals);
    lags_find(&totals);
    find_serial_code(&totals);
    find_communication(&totals);
    return totals.list;
}

/* A run lasts as long as its longest master. */
static void measure_run(struct analysis *analysis)
{
    for (uint32_t i = 0; i < analysis->trace->location_count; i++) {
        struct location *location = &analysis->locations[i];
        instr_ticks all = 0, work = 0;
        for (uint32_t k = PATH_ROOT; k < location->paths.count; k++) {
            all += location->paths.items[k].time;
            if (traits_of(analysis, location, k)->time_class != METRIC_MPI_INIT_EXIT)
                work += location->paths.items[k].time;
            location->facts.events += location->paths.items[k].visits;
        }
        if (is_master(analysis, i)) {
            analysis->end = ticks_max(analysis->end, all);
            analysis->work_end = ticks_max(analysis->work_end, work);
        }
    }
}

/* The words of a finding need an analysis, so one is made that borrows the paths. */
void totals_report(const struct result *result, json_t *report)
{
    struct analysis *analysis = analysis_new(result->trace, 1, NULL, NULL);
    if (!analysis || result->tree->count == 0) {
        analysis_free(analysis);
        return;
    }
    for (uint32_t i = 0; i < result->trace->location_count; i++) {
        paths_free(analysis->paths[i]);
        *analysis->paths[i] = *result->locations[i];
    }
    analysis->tree = *result->tree;
    analysis->has_only_totals = true;
    analysis_label_regions(analysis);
    measure_run(analysis);

    struct result own = *result;
    own.analysis = analysis;
    struct efficiencies efficiencies = explain_efficiencies(analysis);
    if (efficiencies.count > 0)
        json_object_set_new(report, "efficiencies", summary_efficiencies(&efficiencies));
    json_object_set_new(report, "findings", find_all(&own));

    for (uint32_t i = 0; i < result->trace->location_count; i++)
        *analysis->paths[i] = (struct paths){0};
    analysis->tree = (call_tree){0};
    analysis_free(analysis);
}
