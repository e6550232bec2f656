/* The report of `instr offload` as JSON (docs/formats/offload.md). What is not known is absent. */
#include "common/json.h"

#include "tools/offload/report.h"

static json_t *target_to_json(const struct target *target)
{
    json_t *object = json_object();
    instr_json_set_text(object, "name", target->name);
    instr_json_set_text(object, "description", target->description);
    instr_json_set_text(object, "kind", target->is_core ? "core" : "device");
    return object;
}

static void put_place(json_t *object, const struct cube *cube, cube_id cnode)
{
    const struct cube_region *region = &cube->regions[cube->cnodes[cnode].region];
    json_object_set_new(object, "name", instr_json_text(region->name));
    instr_json_set_text(object, "file", region->file);
    if (region->begin_line)
        instr_json_set_integer(object, "line", region->begin_line);
    instr_json_set_integer(object, "cnode", cnode);
    char *path = cube_callpath(cube, cnode, ";");
    instr_json_set_text(object, "callpath", path);
    free(path);
}

static void put_share(json_t *object, const struct share *share, double goal)
{
    instr_json_set_number(object, "seconds", share->seconds);
    instr_json_set_number(object, "share", share->share);
    instr_json_set_number(object, "highest_share", share->highest);
    instr_json_set_number(object, "calls", share->calls > 0 ? share->calls : NAN);
    json_t *speedups = json_object();
    for (size_t i = 0; i < PROJECTION_FACTOR_COUNT; i++) {
        char key[16];
        snprintf(key, sizeof key, "%g", projection_factors[i]);
        instr_json_set_number(speedups, key, amdahl_speedup(share->share, projection_factors[i]));
    }
    json_object_set_new(object, "speedup_at", speedups);
    json_object_set_new(object, "factor_for_goal",
                        instr_json_number(amdahl_factor(share->share, goal)));
}

static json_t *projection_to_json(const struct report *report, const struct report_input *input)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < report_shown(report, input->rows.count); i++) {
        const struct projection_row *row = &input->rows.items[i];
        json_t *object = json_object();
        put_place(object, input->cube, row->cnode);
        put_share(object, &row->share, report->goal);
        instr_json_set_number(object, "own_share", row->own);
        json_array_append_new(rows, object);
    }
    return rows;
}

static json_t *selection_to_json(const struct report *report, const struct report_input *input)
{
    json_t *names = json_array();
    instr_vec_each (name, &report->selection)
        json_array_append_new(names, instr_json_text(*name));
    json_t *object = json_pack("{so}", "names", names);
    put_share(object, &input->selected, report->goal);
    return object;
}

static void put_case(json_t *object, const char *key, const struct candidate *candidate,
                     double seconds)
{
    if (isnan(seconds))
        return;
    json_t *figures = json_object();
    instr_json_set_number(figures, "seconds", seconds);
    instr_json_set_number(figures, "factor", candidate_factor(candidate, seconds));
    instr_json_set_number(figures, "speedup", candidate_speedup(candidate, seconds));
    json_object_set_new(object, key, figures);
}

static json_t *prediction_to_json(const struct candidate *candidate, const struct target *target)
{
    const struct call *call = &candidate->facts.call;
    const struct prediction *prediction = &candidate->prediction;
    bool is_blas = candidate->facts.source == FROM_BLAS;
    json_t *object = json_object();
    instr_json_set_text(object, "source", is_blas ? "blas" : "memory");
    instr_json_set_number(object, "operations", call->operations);
    instr_json_set_number(object, "bytes_moved", call->in + call->out);
    instr_json_set_number(object, "bytes_in", is_blas ? NAN : call->in);
    instr_json_set_number(object, "bytes_out", is_blas ? NAN : call->out);
    instr_json_set_number(object, "footprint", call->footprint);
    instr_json_set_number(object, "parallelism",
                          isinf(call->parallelism) ? NAN : call->parallelism);
    instr_json_set_number(object, "work_exponent",
                          candidate->facts.knows_growth ? call->exponent : NAN);
    instr_json_set_number(object, "measured_seconds", call->seconds);
    instr_json_set_number(object, "host_seconds", prediction->host);
    instr_json_set_number(object, "launches", call->launches);
    instr_json_set_number(object, "launch_seconds", prediction->launch);
    instr_json_set_number(object, "transfer_seconds", prediction->transfer);
    instr_json_set_number(object, "kernel_seconds", prediction->kernel);
    put_case(object, "alone", candidate, prediction->alone);
    put_case(object, "overlapped", candidate, prediction->overlapped);
    put_case(object, "resident", candidate, prediction->resident);
    if (!target->is_core)
        json_object_set_new(object, "break_even_bytes", instr_json_number(prediction->break_even));
    instr_json_set_number(object, "break_even_size", candidate_break_even_size(candidate));
    json_object_set_new(object, "fits", json_boolean(prediction->fits));
    return object;
}

static json_t *candidate_to_json(const struct report *report, const struct report_input *input,
                                 size_t index)
{
    const struct candidate *candidate = &input->verdict.candidates.items[index];
    json_t *object = json_object();
    instr_json_set_integer(object, "rank", index + 1);
    put_place(object, input->cube, candidate->cnode);
    instr_json_set_text(object, "kind", candidate->is_loop ? "loop" : "function");
    instr_json_set_text(object, "within", candidate->within ? candidate->within->name : NULL);
    instr_json_set_text(object, "driver", candidate->driver ? candidate->driver->name : NULL);
    put_share(object, &candidate->share, report->goal);
    instr_json_set_text(object, "mix", candidate->mix);
    instr_json_set_number(object, "fit", candidate->fit);
    instr_json_set_number(object, "score", candidate->score);
    instr_json_set_text(object, "dependence",
                        footprint_dependence_name(candidate->facts.dependence));
    if (candidate_is_predicted(candidate))
        json_object_set_new(object, "prediction", prediction_to_json(candidate, &report->target));
    instr_json_set_text(object, "verdict", verdict_answer_name(candidate->answer));
    instr_json_set_text(object, "obstacle", verdict_obstacle_name(candidate->obstacle));
    instr_json_set_text(object, "reason", candidate->reason);
    return object;
}

static void put_verdict(json_t *object, const struct report *report,
                        const struct report_input *input)
{
    const struct verdict *verdict = &input->verdict;
    json_t *candidates = json_array(), *recommended = json_object();
    for (size_t i = 0; i < verdict->candidates.count; i++)
        if (report_shows(report, verdict, i))
            json_array_append_new(candidates, candidate_to_json(report, input, i));
    json_object_set_new(object, "candidates", candidates);
    instr_json_set_number(recommended, "share", verdict->share);
    instr_json_set_number(recommended, "speedup", verdict->speedup);
    instr_json_set_number(recommended, "overlapped_speedup", verdict->overlapped_speedup);
    json_object_set_new(object, "recommended", recommended);
}

static json_t *input_to_json(const struct report *report, const struct report_input *input)
{
    json_t *object = json_object(), *notes = json_array();
    instr_json_set_text(object, "path", input->path);
    instr_json_set_text(object, "command", cube_attr(&input->cube->attrs, CUBE_ATTR_COMMAND));
    instr_json_set_text(object, "memory_run",
                        input->evidence.run ? input->evidence.run->path : NULL);
    instr_json_set_number(object, "seconds", input->shares.seconds);
    instr_json_set_integer(object, "ranks", input->shares.ranks);
    instr_json_set_integer(object, "threads", input->shares.most_threads);
    json_object_set_new(object, "projection", projection_to_json(report, input));
    if (report->selection.count)
        json_object_set_new(object, "selection", selection_to_json(report, input));
    put_verdict(object, report, input);
    instr_vec_each (note, &input->notes)
        json_array_append_new(notes, instr_json_text(*note));
    json_object_set_new(object, "notes", notes);
    return object;
}

static json_t *ranking_to_json(const struct report *report, const struct report_ranking *ranking)
{
    json_t *ranks = json_array();
    for (size_t i = 0; i < report->inputs.count; i++)
        json_array_append_new(ranks, ranking->ranks[i] ? json_integer((json_int_t)ranking->ranks[i])
                                                       : json_null());
    return json_pack("{so so sb}", "name", instr_json_text(ranking->candidate->region->name),
                     "ranks", ranks, "changes", ranking->changes);
}

json_t *report_to_json(const struct report *report)
{
    static const char *const units[] = {"function", "callpath", "loop"};
    json_t *inputs = json_array(), *rankings = json_array();
    instr_vec_each (input, &report->inputs)
        json_array_append_new(inputs, input_to_json(report, input));
    instr_vec_each (ranking, &report->rankings)
        json_array_append_new(rankings, ranking_to_json(report, ranking));
    return json_pack("{si so sf ss so so}", "version", 1, "target", target_to_json(&report->target),
                     "goal", report->goal, "by", units[report->unit], "inputs", inputs, "rankings",
                     rankings);
}
