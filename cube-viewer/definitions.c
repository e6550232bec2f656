#include "cube-viewer/definitions.h"

#include "common/json.h"
#include "symbols/shorten.h"

typedef json_t *describer(const struct cube *cube, cube_id id);

static json_t *id_json(cube_id id)
{
    return json_integer(id == CUBE_NONE ? -1 : (json_int_t)id);
}

static json_t *attrs_json(const struct cube_attrs *attrs)
{
    json_t *object = json_object();
    for (uint32_t i = 0; i < attrs->count; i++)
        json_object_set_new(object, attrs->items[i].key, instr_json_text(attrs->items[i].value));
    return object;
}

static json_t *integers_json(const uint32_t *integers, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_integer(integers[i]));
    return array;
}

static void set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, instr_json_text(text));
}

static json_t *named(const char *name)
{
    json_t *object = json_object();
    set_text(object, "name", name);
    return object;
}

static json_t *metric_json(const struct cube *cube, cube_id id)
{
    static const char *const aggregations[] = {
        [CUBE_SUM] = "sum", [CUBE_MIN] = "min", [CUBE_MAX] = "max", [CUBE_RATIO] = "ratio"};
    const struct cube_metric *metric = &cube->metrics[id];
    json_t *object = named(metric->name);
    set_text(object, "title", metric->title);
    set_text(object, "unit", metric->unit);
    set_text(object, "description", metric->description);
    set_text(object, "aggregation", aggregations[metric->aggregation]);
    json_object_set_new(object, "parent", id_json(metric->parent));
    json_object_set_new(object, "numerator", id_json(metric->numerator));
    json_object_set_new(object, "denominator", id_json(metric->denominator));
    json_object_set_new(object, "hidden", json_boolean(metric->hidden));
    json_object_set_new(object, "attrs", attrs_json(&metric->attrs));
    return object;
}

static json_t *region_json(const struct cube *cube, cube_id id)
{
    const struct cube_region *region = &cube->regions[id];
    json_t *object = named(region->name);
    char *demangled = name_demangle(region->name);
    if (strcmp(demangled, region->name) != 0)
        set_text(object, "demangled", demangled);
    free(demangled);
    set_text(object, "file", region->file);
    set_text(object, "paradigm", region->paradigm);
    set_text(object, "role", region->role);
    json_object_set_new(object, "begin", json_integer(region->begin_line));
    json_object_set_new(object, "end", json_integer(region->end_line));
    json_object_set_new(object, "throttled", json_boolean(region->throttled));
    return object;
}

static json_t *cnode_json(const struct cube *cube, cube_id id)
{
    const struct cube_cnode *cnode = &cube->cnodes[id];
    json_t *object = json_object();
    json_object_set_new(object, "parent", id_json(cnode->parent));
    json_object_set_new(object, "region", id_json(cnode->region));
    set_text(object, "file", cnode->file);
    json_object_set_new(object, "line", json_integer(cnode->line));
    if (cnode->parameters.count > 0)
        json_object_set_new(object, "parameters", attrs_json(&cnode->parameters));
    return object;
}

static json_t *node_json(const struct cube *cube, cube_id id)
{
    const struct cube_system_node *node = &cube->system_nodes[id];
    json_t *object = named(node->name);
    set_text(object, "kind", node->kind);
    json_object_set_new(object, "parent", id_json(node->parent));
    return object;
}

static json_t *process_json(const struct cube *cube, cube_id id)
{
    const struct cube_process *process = &cube->processes[id];
    json_t *object = named(process->name);
    json_object_set_new(object, "rank", json_integer(process->rank));
    json_object_set_new(object, "node", id_json(process->node));
    return object;
}

static json_t *location_json(const struct cube *cube, cube_id id)
{
    const struct cube_location *location = &cube->locations[id];
    json_t *object = named(location->name);
    set_text(object, "type", location->type);
    json_object_set_new(object, "thread", json_integer(location->thread));
    json_object_set_new(object, "process", id_json(location->process));
    return object;
}

static json_t *topology_json(const struct cube *cube, cube_id id)
{
    const struct cube_topology *topology = &cube->topologies[id];
    json_t *dimensions = json_array();
    for (uint32_t i = 0; i < topology->dimension_count; i++) {
        json_t *dimension = named(topology->dimensions[i].name);
        json_object_set_new(dimension, "size", json_integer(topology->dimensions[i].size));
        json_object_set_new(dimension, "periodic", json_boolean(topology->dimensions[i].periodic));
        json_array_append_new(dimensions, dimension);
    }
    size_t points = topology->point_count;
    json_t *object = named(topology->name);
    json_object_set_new(object, "dimensions", dimensions);
    json_object_set_new(object, "locations", integers_json(topology->locations, points));
    json_object_set_new(object, "coordinates",
                        integers_json(topology->coordinates, points * topology->dimension_count));
    return object;
}

static json_t *note_json(const struct cube *cube, cube_id id)
{
    return instr_json_text(cube->notes[id]);
}

json_t *viewer_definitions(const struct cube *cube, struct viewer_rows *rows)
{
    const struct {
        const char *key;
        uint32_t count;
        describer *describe;
    } lists[] = {
        {"metrics", cube->metric_count, metric_json},
        {"regions", cube->region_count, region_json},
        {"cnodes", cube->cnode_count, cnode_json},
        {"nodes", cube->system_node_count, node_json},
        {"processes", cube->process_count, process_json},
        {"locations", cube->location_count, location_json},
        {"topologies", cube->topology_count, topology_json},
        {"notes", cube->note_count, note_json},
    };
    json_t *definitions = json_object();
    for (size_t i = 0; i < INSTR_COUNT(lists); i++) {
        json_t *list = json_array();
        for (cube_id id = 0; id < lists[i].count; id++)
            json_array_append_new(list, lists[i].describe(cube, id));
        json_object_set_new(definitions, lists[i].key, list);
    }
    const json_t *metrics = json_object_get(definitions, "metrics");
    for (cube_id metric = 0; metric < cube->metric_count; metric++)
        viewer_rows_add_metric(rows, metric, json_array_get(metrics, metric));
    json_object_set_new(definitions, "attrs", attrs_json(&cube->attrs));
    json_object_set_new(definitions, "rowsPerChunk", json_integer(rows->rows_per_chunk));
    if (rows->groups->column_of)
        json_object_set_new(definitions, "columns",
                            integers_json(rows->groups->column_of, cube->location_count));
    return definitions;
}
