#include "analyzer/study.h"

#include "analyzer/detect/detect.h"
#include "analyzer/findings/estimates.h"
#include "analyzer/findings/summary.h"
#include "analyzer/match/match.h"
#include "analyzer/part.h"
#include "analyzer/scan/scan.h"
#include "analyzer/share/share.h"
#include "analyzer/timeline/members.h"
#include "common/workers.h"
#include "common/terminal.h"
#include "cube/samples.h"
#include "result/members.h"

/* What the steps after detection share. Steps of one group run side by side. */
struct study {
    struct analysis *analysis;
    const struct analyze_options *options;
    struct instr_progress progress;
    void (*const *steps)(struct study *study);

    struct loop *loop;
    struct result result;
    struct findings findings;
    struct efficiencies efficiencies;
    json_t *instances, *timeline, *predictions, *step_list;
    char *communication;
};

static void step_detect(struct study *study)
{
    detect_waits(study->analysis);
    const struct analysis *analysis = study->analysis;
    study->result = (struct result){analysis->trace,
                                    analysis->paths,
                                    &analysis->tree,
                                    .analysis = analysis,
                                    .stacks = &analysis->stacks,
                                    .band = analysis->share.band,
                                    .is_of_part = analysis->part.is_chosen};
    result_begin(&study->result);
    study->findings = findings_choose(&study->result);
}

static void step_order(struct study *study)
{
    order_calls(study->analysis);
}

static void step_delays(struct study *study)
{
    findings_explain(&study->findings, study->analysis);
}

static void step_timeline(struct study *study)
{
    explain_critical_path(study->analysis);
    study->timeline = members_timeline(study->analysis);
    study->instances = members_instances(study->analysis);
}

static void step_efficiencies(struct study *study)
{
    study->efficiencies = explain_efficiencies(study->analysis);
}

/* One thread without file I/O has no loss whose course the steps could show. */
static void step_loop(struct study *study)
{
    enum { MOST_FOR_TRENDS = 100000 }; /* or memory would grow with the events of functions */
    const struct analyze_options *options = study->options;
    const struct analysis *analysis = study->analysis;
    if (study->loop->count == 0) {
        loop_free(study->loop);
        bool can_lose = analysis->thread_count > 1 || study->result.files.count > 0;
        *study->loop = loop_find(analysis, options->step_region,
                                 options->times_steps || options->lists_steps ? UINT64_MAX
                                 : can_lose                                   ? MOST_FOR_TRENDS
                                                                              : 0);
    }
    if (options->lists_steps)
        study->step_list = loop_steps_json(study->loop, analysis);
}

static void step_communication(struct study *study)
{
    study->communication = members_communication(study->analysis);
}

static void step_predictions(struct study *study)
{
    study->predictions = json_array();
    for (size_t i = 0; i < study->options->what_if_count; i++) {
        const struct what_if *what_if = &study->options->what_ifs[i];
        struct prediction prediction = what_if_predict(what_if, study->analysis);
        json_array_append_new(study->predictions,
                              summary_prediction(study->analysis, what_if, prediction));
    }
}

static void (*const detection[])(struct study *) = {step_detect, step_order};
static void (*const explanation[])(struct study *) = {
    step_delays, step_timeline, step_efficiencies, step_predictions, step_loop, step_communication};
static void (*const findings_only[])(struct study *) = {step_delays, step_efficiencies};

static void run_step(void *context, size_t index)
{
    struct study *study = context;
    study->steps[index](study);
    instr_progress_advance(&study->progress, 1);
}

static void run_steps(struct study *study, void (*const *steps)(struct study *), size_t count)
{
    study->steps = steps;
    workers_run(analysis_talking_jobs(study->analysis), count, run_step, study);
}

static int check_damage(const struct analysis *analysis, bool allow_damage, struct instr_error *err)
{
    for (uint32_t i = 0; i < analysis->trace->process_count; i++) {
        const struct process *process = &analysis->processes[i];
        if (process->facts.is_refused)
            return instr_fail(err, NULL, 0, "%s", process->damage.items);
        if (process->damage.count > 0 && !allow_damage)
            return instr_fail(err, NULL, 0, "%s; --partial analyses what can be read",
                              process->damage.items);
    }
    return 0;
}

static int check_events(const struct analysis *analysis, struct instr_error *err)
{
    for (uint32_t i = 0; i < analysis->trace->location_count; i++)
        if (analysis->locations[i].facts.events > 0)
            return 0;
    return instr_fail(err, NULL, 0,
                      "the run has recorded no event, so there is nothing to analyse");
}

static int check_region(const char *region, const struct analysis *analysis,
                        struct instr_error *err)
{
    return what_if_check(&(struct what_if){.region = (char *)region}, analysis, err);
}

static void choose_phase(struct analysis *analysis, const char *phase)
{
    bool *is_named = instr_alloc(analysis->tree.count, sizeof *is_named);
    for (uint32_t i = 0; i < analysis->tree.count; i++)
        is_named[i] = what_if_names(phase, analysis, i);
    part_choose_paths(analysis, is_named);
}

int study_read(struct analysis *analysis, const struct analyze_options *options,
               struct instr_error *err)
{
    instr_stacks_open(&analysis->stacks, analysis->trace, &analysis->stacks_fault);
    if (share_check_trace(analysis, err) < 0)
        return -1;
    scan_held(analysis);
    share_scan(analysis);
    if (check_damage(analysis, options->allow_damage, err) < 0 || check_events(analysis, err) < 0)
        return -1;
    scan_unite(analysis);
    analysis_label_regions(analysis);
    for (size_t i = 0; i < options->what_if_count; i++) {
        if (what_if_check(&options->what_ifs[i], analysis, err) < 0)
            return -1;
    }
    if (check_region(options->part.phase, analysis, err) < 0 ||
        check_region(options->step_region, analysis, err) < 0)
        return -1;
    if (options->part.phase)
        choose_phase(analysis, options->part.phase);
    match_all(analysis, !options->keep_clocks);
    share_matches(analysis);
    return 0;
}

static void note_stacks(struct notes *notes, const struct result *result)
{
    const struct analysis *analysis = result->analysis;
    if (analysis->stacks_fault.text[0])
        notes_add(notes, true, "The call stacks are left out: %s.", analysis->stacks_fault.text);
    else if (analysis->has_damaged_stacks)
        notes_add(notes, true, "The call stacks of some threads are left out: %s is damaged.",
                  analysis->stacks.path);
    members_add_estimate_note(result, notes->list);
}

static json_t *conclude(struct study *study)
{
    struct result *result = &study->result;
    result_add_columns(result, METRIC_DELAY, METRIC_COUNT);
    explain_imbalance(result);
    struct notes notes = notes_collect(result, &study->findings, study->options->what_if_count > 0);
    json_t *windows = estimates_describe(&notes, result);
    note_stacks(&notes, result);
    struct instr_error err;
    if (!result->is_of_part && exchange_rank(result->band.exchange) == 0 &&
        members_take_samples(result->cube, result->analysis->trace->directory, &err) < 0)
        notes_add(&notes, true, "The samples are left out: %s.", err.text);
    else if (cube_member(result->cube, CUBE_MEMBER_SAMPLES))
        notes_add(&notes, false,
                  "The run was sampled: `instr report --lines` lists its hot lines.");
    json_t *report =
        summary_json(result, &study->efficiencies, &study->findings, study->loop, &notes);
    json_object_set_new(report, "loop", loop_json(study->loop, result));
    if (windows)
        json_object_set_new(report, "windows", windows);
    if (study->step_list)
        json_object_set_new(report, "steps", study->step_list);
    json_object_set_new(report, "predictions", study->predictions);
    if (result->files.count > 0)
        json_object_set_new(report, "files", file_groups_json(&result->files, result->trace));
    if (!study->options->omit_sources)
        members_add_sources(result);

    if (result_finish(result, &err) < 0)
        notes_add(&notes, true, "The counters are shown without a hierarchy: %s", err.text);
    members_add_doubts(result->cube, true, notes.list);
    members_store(result->cube, "instr.instances.json", study->instances);
    members_store(result->cube, "instr.timeline.json", study->timeline);
    members_store_text(result->cube, "instr.communication.json", study->communication);
    return report;
}

static void explain(struct study *study, void (*const *steps)(struct study *), size_t count)
{
    if (exchange_rank(study->analysis->share.exchange) == 0)
        instr_progress_begin(&study->progress, "Finding causes", INSTR_COUNT(detection) + count);
    run_steps(study, detection, INSTR_COUNT(detection));
    run_steps(study, steps, count);
    instr_progress_end(&study->progress);
}

static void study_free(struct study *study)
{
    findings_free(&study->findings);
    result_free(&study->result);
}

struct cube *study_all(struct analysis *analysis, const struct analyze_options *options,
                       struct loop *loop, json_t **report)
{
    struct study study = {.analysis = analysis, .options = options, .loop = loop};
    explain(&study, explanation, INSTR_COUNT(explanation));
    *report = conclude(&study);
    study_free(&study);
    return study.result.cube;
}

json_t *study_findings(struct analysis *analysis, const struct loop *loop, double **seconds)
{
    struct study study = {.analysis = analysis};
    explain(&study, findings_only, INSTR_COUNT(findings_only));
    result_add_columns(&study.result, METRIC_DELAY, METRIC_COUNT);
    struct notes notes = {.list = json_array(), .overhead = -1};
    json_t *report =
        summary_json(&study.result, &study.efficiencies, &study.findings, loop, &notes);
    *seconds = result_by_path(&study.result, METRIC_TIME, false);
    for (size_t i = 0; i < analysis->tree.count; i++)
        (*seconds)[i] = analysis_seconds(analysis, (*seconds)[i]);
    study_free(&study);
    cube_free(study.result.cube);
    return report;
}
