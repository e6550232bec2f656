/* The report of `instr offload` as JSON. */
#include "common/json.h"

#include "tools/offload/report.h"

/* What is not known is absent. */
static void put_number(json_t *object, const char *key, double number)
{
    if (!isnan(number))
        json_object_set_new(object, key, instr_json_number(number));
}

static void put_text(json_t *object, const char *key, const char *text)
{
    if (text && *text)
        json_object_set_new(object, key, instr_json_text(text));
}

static void put_integer(json_t *object, const char *key, size_t number)
{
    json_object_set_new(object, key, json_integer((json_int_t)number));
}

static json_t *target_to_json(const struct target *target)
{
    json_t *object = json_object();
    put_text(object, "name", target->name);
    put_text(object, "description", target->description);
    put_text(object, "kind", target->is_core ? "core" : "device");
    return object;
}

static void put_place(json_t *object, const struct cube *cube, cube_id cnode)
{
    const struct cube_region *region = &cube->regions[cube->cnodes[cnode].region];
    json_object_set_new(object, "name", instr_json_text(region->name));
    put_text(object, "file", region->file);
    if (region->begin_line)
        put_integer(object, "line", region->begin_line);
    put_integer(object, "cnode", cnode);
    char *path = cube_callpath(cube, cnode, ";");
    put_text(object, "callpath", path);
    free(path);
}

static void put_share(json_t *object, const struct share *share, double goal)
{
    put_number(object, "seconds", share->seconds);
    put_number(object, "share", share->share);
    put_number(object, "highest_share", share->highest);
    put_number(object, "calls", share->calls > 0 ? share->calls : NAN);
    json_t *speedups = json_object();
    for (size_t i = 0; i < PROJECTION_FACTOR_COUNT; i++) {
        char key[16];
        snprintf(key, sizeof key, "%g", projection_factors[i]);
        put_number(speedups, key, amdahl_speedup(share->share, projection_factors[i]));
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
        put_number(object, "own_share", row->own);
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

static json_t *input_to_json(const struct report *report, const struct report_input *input)
{
    json_t *object = json_object();
    put_text(object, "path", input->path);
    put_text(object, "command", cube_attr(&input->cube->attrs, CUBE_ATTR_COMMAND));
    put_number(object, "seconds", input->shares.seconds);
    put_integer(object, "ranks", input->shares.ranks);
    put_integer(object, "threads", input->shares.most_threads);
    json_object_set_new(object, "projection", projection_to_json(report, input));
    if (report->selection.count)
        json_object_set_new(object, "selection", selection_to_json(report, input));
    return object;
}

json_t *report_to_json(const struct report *report)
{
    static const char *const units[] = {"function", "callpath", "loop"};
    json_t *inputs = json_array();
    instr_vec_each (input, &report->inputs)
        json_array_append_new(inputs, input_to_json(report, input));
    return json_pack("{si so sf ss so}", "version", 1, "target", target_to_json(&report->target),
                     "goal", report->goal, "by", units[report->unit], "inputs", inputs);
}
