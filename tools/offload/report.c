#include "tools/offload/report.h"

#include "common/json.h"
#include "common/path.h"
#include "tools/support/results.h"

#include <math.h>

static const double UNEVEN = 1.2; /* the busiest rank over the mean */
static const double NOTABLE_SHARE = 0.1;

#define ADD_NOTE(input, ...) instr_vec_push(&(input)->notes, instr_format(__VA_ARGS__))

bool report_shows(const struct report *report, const struct verdict *verdict, size_t index)
{
    const struct candidate *all = verdict->candidates.items;
    for (size_t i = 0; i < verdict->candidates.count; i++)
        if ((i < report->top || all[i].is_chosen) &&
            (i == index || all[i].driver == all[index].region))
            return true;
    return false;
}

static bool has_obstacle(const struct report *report, const struct report_input *input,
                         enum obstacle obstacle)
{
    for (size_t i = 0; i < report_shown(report, input->verdict.candidates.count); i++)
        if (input->verdict.candidates.items[i].obstacle == obstacle)
            return true;
    return false;
}

static void note_memory_run(const struct report *report, struct report_input *input)
{
    const struct footprint_run *run = input->evidence.run;
    if (!run) {
        if (has_obstacle(report, input, OBSTACLE_NO_FOOTPRINT))
            ADD_NOTE(input, "Without a memory run it is unknown how much data a call moves, and "
                            "whether its iterations depend on each other.");
        return;
    }
    if (input->evidence.likeness == OTHER_PROBLEM)
        ADD_NOTE(input,
                 "%s ran '%s' on %u rank%s, which is not this result's problem, so only its "
                 "dependences are used. If each call does the same work in both, as with fewer "
                 "time steps, add --same-size.",
                 run->path, run->command, run->processes, run->processes == 1 ? "" : "s");
    if (!run->is_full)
        ADD_NOTE(input, "%s did not look for dependences: run it without INSTR_MEMORY.", run->path);
    if (run->missing)
        ADD_NOTE(input, "%s lacks %u of its processes, which died.", run->path, run->missing);
}

static void note_growth(const struct report *report, struct report_input *input)
{
    for (size_t i = 0; i < report_shown(report, input->verdict.candidates.count); i++) {
        const struct candidate *candidate = &input->verdict.candidates.items[i];
        if (candidate_is_predicted(candidate) && !candidate->facts.knows_growth &&
            !report->target.is_core) {
            ADD_NOTE(input, "A break-even marked ~ takes the work to grow as the data does. Add a "
                            "memory run of another size to measure that.");
            return;
        }
    }
}

static void note_imbalance(struct report_input *input)
{
    instr_vec_each (candidate, &input->verdict.candidates) {
        const struct share *share = &candidate->share;
        if (share->highest < NOTABLE_SHARE || share->highest < UNEVEN * share->share)
            continue;
        ADD_NOTE(input,
                 "%s takes %.0f%% on its busiest rank and %.0f%% on average. If the others wait "
                 "for it, the gain is larger than shown; pattern-analyzer --what-if "
                 "speedup=REGION:FACTOR replays the waiting too.",
                 candidate->name, 100 * share->highest, 100 * share->share);
        return;
    }
}

static void note_what_stays(struct report_input *input)
{
    const struct cube *cube = input->cube;
    bool *is_chosen = instr_alloc(cube->cnode_count, sizeof *is_chosen);
    for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++)
        is_chosen[cnode] = true;
    double computation = share_of_set(&input->shares, is_chosen).share;
    free(is_chosen);
    if (1 - computation >= NOTABLE_SHARE && computation > 0)
        ADD_NOTE(input,
                 "%.0f%% of the run is communication, waiting or files, and is taken to stay: "
                 "moving all computation gives at most %s.",
                 100 * (1 - computation),
                 verdict_factor_text(amdahl_speedup(computation, INFINITY)).text);
}

static void note_partial_result(struct report_input *input)
{
    json_t *findings = instr_load_findings(input->cube);
    if (instr_json_flag_at(json_object_get(findings, "summary"), "partial"))
        ADD_NOTE(input, "The result is partial, so the shares are of what was recorded.");
    json_decref(findings);
}

void report_add_notes(const struct report *report, struct report_input *input)
{
    note_partial_result(input);
    note_memory_run(report, input);
    note_growth(report, input);
    note_what_stays(input);
    note_imbalance(input);
    if (input->verdict.why_no_mix)
        ADD_NOTE(input, "%s", input->verdict.why_no_mix);
    if (input->shares.ranks > 1 && input->evidence.ranks_per_device == 1 && !report->target.is_core)
        ADD_NOTE(input, "Each rank is taken to have a device of its own; see --ranks-per-device.");
}

static bool is_same(const struct candidate *a, const struct candidate *b)
{
    return strcmp(a->region->name, b->region->name) == 0 &&
           strcmp(instr_path_base(a->region->file), instr_path_base(b->region->file)) == 0;
}

static size_t rank_in(const struct verdict *verdict, const struct candidate *candidate)
{
    for (size_t i = 0; i < verdict->candidates.count; i++)
        if (is_same(&verdict->candidates.items[i], candidate))
            return i + 1;
    return 0;
}

static void add_ranking(struct report *report, const struct candidate *candidate)
{
    instr_vec_each (ranking, &report->rankings)
        if (is_same(ranking->candidate, candidate))
            return;
    struct report_ranking ranking = {.candidate = candidate,
                                     .ranks = instr_alloc(report->inputs.count, sizeof(size_t))};
    for (size_t i = 0; i < report->inputs.count; i++) {
        ranking.ranks[i] = rank_in(&report->inputs.items[i].verdict, candidate);
        ranking.changes = ranking.changes || ranking.ranks[i] != ranking.ranks[0];
    }
    instr_vec_push(&report->rankings, ranking);
}

void report_compare_ranks(struct report *report)
{
    if (report->inputs.count < 2)
        return;
    instr_vec_each (input, &report->inputs)
        for (size_t i = 0; i < report_shown(report, input->verdict.candidates.count); i++)
            add_ranking(report, &input->verdict.candidates.items[i]);
}

void report_free(struct report *report)
{
    instr_vec_each (ranking, &report->rankings)
        free(ranking->ranks);
    instr_vec_each (input, &report->inputs) {
        instr_vec_each (note, &input->notes)
            free(*note);
        instr_vec_free(&input->notes);
        verdict_free(&input->verdict);
        instr_vec_free(&input->rows);
        free(input->is_selected);
        shares_close(&input->shares);
        cube_free(input->cube);
    }
    instr_vec_free(&report->rankings);
    instr_vec_free(&report->inputs);
    instr_vec_free(&report->selection);
}
