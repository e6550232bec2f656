#include "result/frame.h"

#include "common/alloc.h"
#include "common/map.h"
#include "common/text.h"
#include "cube/catalog.h"
#include "cube/counters.h"
#include "result/regions.h"
#include "common/utf8.h"

#include <ctype.h>
#include <sys/param.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

cube_id frame_add_region(struct cube *cube, const struct instr_trace_region *region)
{
    struct cube_region definition = {
        .name = region->name,
        .mangled_name = region->canonical_name,
        .file = region->file,
        .begin_line = region->begin_line,
        .end_line = region->end_line,
        .paradigm = region_paradigm_word(region),
        .role = region_role_word(region),
        .description = region->description,
        .throttled = region->throttled,
    };
    return cube_add_region(cube, &definition);
}

/* The description of a quantity starts with "[UNIT] ", that of a built-in one with where it is
 * found. Returns the rest. */
static const char *split_description(const char *description, char *unit, size_t size)
{
    const char *unit_end = strstr(description, "] "), *colon = strstr(description, ": ");
    if (description[0] == '[' && unit_end) {
        size_t length = MIN((size_t)(unit_end - description - 1), size - 1);
        snprintf(unit, size, "%.*s", instr_utf8_prefix(description + 1, length), description + 1);
        return unit_end + 2;
    }
    return colon && instr_starts_with(description, "Enter") ? colon + 2 : description;
}

cube_id frame_add_amount(struct cube *cube, const struct instr_trace_attribute *attribute)
{
    const char *title = attribute->name;
    if (instr_starts_with(title, "instr::"))
        title += strlen("instr::");
    if (strcmp(title, "bytes") == 0) /* which is MPI's */
        title = "memory_bytes";
    char *name = instr_format(instr_catalog_find(title) == METRIC_NONE ? "%s" : "user_%s", title);
    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '_';

    char unit[32] = "";
    const char *description = split_description(attribute->description, unit, sizeof unit);
    const char *usual_unit = strstr(name, "bytes") ? "bytes" : "occ";
    struct cube_metric metric = {
        .name = name,
        .title = title,
        .unit = *unit ? unit : usual_unit,
        .description = description,
        .parent = CUBE_NONE,
    };
    cube_id id = cube_add_metric(cube, &metric);
    free(name);
    return id;
}

static void add_processes(struct cube *cube, const struct instr_trace *trace)
{
    for (uint32_t i = 0; i < trace->node_count; i++)
        cube_add_system_node(cube, trace->nodes[i].parent, trace->nodes[i].name,
                             trace->nodes[i].class_name);
    cube_id unknown_node = CUBE_NONE;
    for (uint32_t i = 0; i < trace->process_count; i++) {
        const struct instr_trace_process *process = &trace->processes[i];
        if (process->node == INSTR_NO_ID && unknown_node == CUBE_NONE)
            unknown_node = cube_add_system_node(cube, CUBE_NONE, "unknown", "machine");
        struct cube_process definition = {
            .name = process->name,
            .rank = process->rank == INSTR_NO_ID ? 0 : process->rank,
            .node = process->node == INSTR_NO_ID ? unknown_node : process->node,
        };
        cube_add_process(cube, &definition);
    }
}

/* A device's streams are numbered after the threads of the rank that owns it. */
static void add_locations(struct cube *cube, const struct instr_trace *trace)
{
    struct instr_map next_thread = {0};
    for (uint32_t i = 0; i < trace->process_count; i++) {
        if (!trace->processes[i].is_accelerator)
            *instr_map_slot(&next_thread, trace->processes[i].rank) =
                trace->processes[i].location_count;
    }
    for (uint32_t i = 0; i < trace->location_count; i++) {
        const struct instr_trace_location *location = &trace->locations[i];
        const struct instr_trace_process *process = &trace->processes[location->process];
        struct cube_location definition = {
            .name = location->name,
            .type = location->type == INSTR_LOCATION_THREAD   ? "thread"
                    : location->type == INSTR_LOCATION_METRIC ? "metric"
                                                              : "gpu",
            .thread = process->is_accelerator ? (*instr_map_slot(&next_thread, process->rank))++
                                              : location->thread,
            .process = location->process,
        };
        cube_add_location(cube, &definition);
    }
    instr_map_free(&next_thread);
}

static void add_topology(struct cube *cube, const struct instr_trace_topology *topology)
{
    struct cube_dimension *dimensions = instr_alloc(topology->dimension_count, sizeof *dimensions);
    bool is_grid = topology->dimension_count > 0;
    for (uint32_t i = 0; i < topology->dimension_count; i++) {
        const struct instr_trace_dimension *dimension = &topology->dimensions[i];
        dimensions[i] =
            (struct cube_dimension){dimension->name, dimension->size, dimension->periodic};
        is_grid &= dimension->size > 0;
    }
    cube_id id =
        is_grid ? cube_add_topology(cube, topology->name, dimensions, topology->dimension_count)
                : CUBE_NONE;
    for (uint32_t i = 0; is_grid && i < topology->point_count; i++) {
        if (topology->locations[i] != INSTR_NO_ID)
            cube_add_point(cube, id, topology->locations[i],
                           topology->coordinates + (size_t)i * topology->dimension_count);
    }
    free(dimensions);
}

static void add_provenance(struct cube *cube, const struct instr_trace *trace)
{
    static const char *const keys[][2] = {
        {INSTR_META_COMMAND, CUBE_ATTR_COMMAND},
        {INSTR_META_DATE, CUBE_ATTR_DATE},
        {INSTR_META_HOSTS, CUBE_ATTR_HOSTS},
        {INSTR_META_COMPILER, CUBE_ATTR_COMPILER},
        {INSTR_META_SETTINGS, CUBE_ATTR_SETTINGS},
        {INSTR_META_BINARIES, CUBE_ATTR_BINARIES},
        {INSTR_META_BINARIES_AT_EXIT, CUBE_ATTR_BINARIES},
    };
    for (size_t i = 0; i < INSTR_COUNT(keys); i++) {
        const char *value = instr_trace_metadata(trace, keys[i][0]);
        if (value)
            cube_set_attr(cube, &cube->attrs, keys[i][1], value);
    }
    const char *spec = instr_trace_metadata(trace, "metrics_spec");
    if (spec)
        cube_set_member(cube, CUBE_MEMBER_SPEC, spec, strlen(spec));
}

struct cube *frame_new(const struct instr_trace *trace)
{
    struct cube *cube = cube_new();
    for (uint32_t i = 0; i < trace->region_count; i++)
        frame_add_region(cube, &trace->regions[i]);
    add_processes(cube, trace);
    add_locations(cube, trace);
    for (uint32_t i = 0; i < trace->topology_count; i++)
        add_topology(cube, &trace->topologies[i]);
    cube_add_system_topology(cube);
    add_provenance(cube, trace);
    return cube;
}
