#include "tools/offload/memory/report.h"

#include "common/json.h"

#include <inttypes.h>

enum { JSON_VERSION = 1 };

static json_t *figures_json(const struct footprint_figures *figures)
{
    json_t *object = json_object();
    instr_json_set_integer(object, "accesses", figures->accesses);
    instr_json_set_integer(object, "traffic", figures->traffic);
    instr_json_set_integer(object, "flops", figures->flops);
    instr_json_set_integer(object, "operations", figures->operations);
    instr_json_set_integer(object, "read", figures->read);
    instr_json_set_integer(object, "written", figures->written);
    instr_json_set_integer(object, "touched", figures->touched);
    instr_json_set_integer(object, "in", figures->in);
    instr_json_set_integer(object, "out", figures->out);
    return object;
}

static json_t *place_json(const struct footprint_place *place)
{
    json_t *object = json_object();
    instr_json_set_text_or_null(object, "variable", place->variable);
    instr_json_set_text_or_null(object, "file", place->file);
    instr_json_set_integer(object, "line", place->line);
    return object;
}

static json_t *hot_json(const struct footprint_region *region)
{
    json_t *list = json_array();
    instr_vec_each (hot, &region->hot) {
        json_t *object = place_json(&hot->place);
        json_object_set_new(object, "address", json_sprintf("0x%" PRIx64, hot->address));
        instr_json_set_integer(object, "accesses", hot->accesses);
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *law_json(struct growth_law law)
{
    if (!law.is_known)
        return json_null();
    return json_pack("{so so so}", "factor", instr_json_number(law.factor), "exponent",
                     instr_json_number(law.exponent), "error", instr_json_number(law.error));
}

static json_t *growth_json(const struct footprint_report *report,
                           const struct footprint_region *region)
{
    if (report->run_count < 2 || region->kind == FOOTPRINT_INNER_LOOP)
        return json_null();
    struct growth growth = growth_of(report->runs, report->sizes, report->run_count, region);
    return json_pack("{so so so so so}", "touched", law_json(growth.touched), "moved",
                     law_json(growth.moved), "flops", law_json(growth.flops), "operations",
                     law_json(growth.operations), "work_by_moved", law_json(growth.work_by_moved));
}

static void set_figures(json_t *object, const struct footprint_region *region)
{
    json_t *calls = json_array(), *strides = json_object();
    instr_vec_each (call, &region->first_calls)
        json_array_append_new(calls, figures_json(call));
    for (enum footprint_stride stride = 0; stride < FOOTPRINT_STRIDE_COUNT; stride++)
        instr_json_set_integer(strides, footprint_stride_name(stride), region->strides[stride]);
    json_object_set_new(object, "total", figures_json(&region->total));
    json_object_set_new(object, "whole", figures_json(&region->whole));
    json_object_set_new(object, "largest", figures_json(&region->largest));
    json_object_set_new(object, "first_calls", calls);
    json_object_set_new(object, "reuse",
                        region->total.touched ? json_real(footprint_reuse(region)) : json_null());
    json_object_set_new(object, "strides", strides);
}

static void set_dependence(json_t *object, const struct footprint_region *region)
{
    instr_json_set_text_or_null(object, "dependence",
                                footprint_dependence_name(region->dependence));
    json_object_set_new(object, "cause",
                        region->dependence >= FOOTPRINT_REDUCTION ? place_json(&region->cause)
                                                                  : json_null());
    json_object_set_new(object, "needs_private", json_boolean(region->needs_private));
    json_object_set_new(object, "overwrites_result", json_boolean(region->overwrites_result));
    instr_json_set_text_or_null(object, "main_loop",
                                region->main_loop ? region->main_loop->name : NULL);
    json_object_set_new(object, "parallelism",
                        region->parallelism > 0 ? json_real(region->parallelism) : json_null());
}

static json_t *region_json(const struct footprint_report *report,
                           const struct footprint_region *region)
{
    json_t *object = json_object();
    instr_json_set_text_or_null(object, "name", region->name);
    instr_json_set_text_or_null(object, "kind", footprint_kind_name(region->kind));
    instr_json_set_text_or_null(object, "file", region->file);
    instr_json_set_integer(object, "line", region->line);
    instr_json_set_text_or_null(object, "function", region->function);
    instr_json_set_integer(object, "processes", region->processes);
    json_object_set_new(object, "in_team", json_boolean(region->in_team));
    instr_json_set_integer(object, "calls", region->calls);
    instr_json_set_integer(object, "iterations", region->iterations);
    instr_json_set_integer(object, "math_calls", region->math_calls);
    instr_json_set_integer(object, "unseen_calls", region->unseen_calls);
    set_figures(object, region);
    set_dependence(object, region);
    json_object_set_new(object, "hot", hot_json(region));
    json_object_set_new(object, "growth", growth_json(report, region));
    return object;
}

static json_t *run_json(const struct footprint_report *report, size_t index)
{
    const struct footprint_run *run = &report->runs[index];
    json_t *object = json_object();
    instr_json_set_text_or_null(object, "path", run->path);
    instr_json_set_text_or_null(object, "command", run->command);
    instr_json_set_text_or_null(object, "level", run->is_full ? "full" : "footprint");
    instr_json_set_integer(object, "processes", run->processes);
    instr_json_set_integer(object, "missing", run->missing);
    instr_json_set_integer(object, "shadow", run->shadow);
    json_object_set_new(object, "size",
                        report->sizes ? json_real(report->sizes[index]) : json_null());
    return object;
}

void footprint_print_json(const struct footprint_report *report, FILE *out)
{
    json_t *runs = json_array(), *regions = json_array();
    for (size_t i = 0; i < report->run_count; i++)
        json_array_append_new(runs, run_json(report, i));
    instr_vec_each (region, &report->regions)
        json_array_append_new(regions, region_json(report, *region));
    json_t *whole = json_pack("{si so si so}", "version", JSON_VERSION, "runs", runs, "shown",
                              (int)(report->shown - report->runs), "regions", regions);
    instr_json_print(out, whole, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
}
