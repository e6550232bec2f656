/* A cube's definitions. */
#include "cube/cube.h"

#include "common/keys.h"

#include <stdarg.h>
#include <stdio.h>

struct cube_store {
    struct instr_keys strings;
    struct instr_map metric_by_name; /* by the number of the name among the strings */
};

static const struct cube_links no_links = {CUBE_NONE, CUBE_NONE, CUBE_NONE, 0};

/* Makes the array's newest item the last child of its parent. */
#define LINK(items, id, roots)                                                             \
    do {                                                                                   \
        cube_id parent_ = (items)[id].parent;                                              \
        struct cube_links *up_ = parent_ == CUBE_NONE ? (roots) : &(items)[parent_].links; \
        (items)[id].links = no_links;                                                      \
        (items)[id].links.depth = parent_ == CUBE_NONE ? 0 : up_->depth + 1;               \
        if (up_->last_child == CUBE_NONE)                                                  \
            up_->first_child = (id);                                                       \
        else                                                                               \
            (items)[up_->last_child].links.next_sibling = (id);                            \
        up_->last_child = (id);                                                            \
    } while (0)

cube_id *cube_new_ids(size_t count)
{
    cube_id *ids = instr_alloc(count, sizeof *ids);
    for (size_t i = 0; i < count; i++)
        ids[i] = CUBE_NONE;
    return ids;
}

struct cube *cube_new(void)
{
    struct cube *cube = instr_alloc(1, sizeof *cube);
    cube->store = instr_alloc(1, sizeof *cube->store);
    cube->metric_roots = cube->cnode_roots = cube->system_roots = no_links;
    return cube;
}

void cube_discard_metric(struct cube_metric *metric)
{
    for (uint32_t slot = 0; slot < metric->row_slots; slot++)
        cube_release_row(metric->rows[slot]);
    free((void *)metric->rows);
    free(metric->attrs.items);
}

static void free_store(struct cube_store *store)
{
    instr_keys_free(&store->strings);
    instr_map_free(&store->metric_by_name);
    free(store);
}

void cube_free(struct cube *cube)
{
    if (!cube)
        return;
    for (cube_id id = 0; id < cube->metric_count; id++)
        cube_discard_metric(&cube->metrics[id]);
    for (cube_id id = 0; id < cube->region_count; id++)
        free(cube->regions[id].attrs.items);
    for (cube_id id = 0; id < cube->cnode_count; id++) {
        free(cube->cnodes[id].attrs.items);
        free(cube->cnodes[id].parameters.items);
    }
    for (cube_id id = 0; id < cube->topology_count; id++) {
        free(cube->topologies[id].dimensions);
        free(cube->topologies[id].locations);
        free(cube->topologies[id].coordinates);
    }
    for (cube_id id = 0; id < cube->member_count; id++)
        free(cube->members[id].data);
    free(cube->metrics);
    free(cube->regions);
    free(cube->cnodes);
    free(cube->system_nodes);
    free(cube->processes);
    free(cube->locations);
    free(cube->topologies);
    free(cube->members);
    free(cube->notes);
    free(cube->attrs.items);
    free_store(cube->store);
    free(cube);
}

const char *cube_string(struct cube *cube, const char *text)
{
    return instr_keys_intern(&cube->store->strings, text ? text : "");
}

static const char *string_or(struct cube *cube, const char *text, const char *fallback)
{
    return cube_string(cube, text && *text ? text : fallback);
}

cube_id cube_find_metric(const struct cube *cube, const char *name)
{
    const uint64_t *id = instr_map_find(&cube->store->metric_by_name,
                                        instr_keys_find_string(&cube->store->strings, name));
    return id ? (cube_id)*id : CUBE_NONE;
}

cube_id cube_restore_metric(struct cube *cube, const struct cube_metric *metric)
{
    struct cube_metric copy = *metric;
    copy.name = cube_string(cube, metric->name);
    copy.title = string_or(cube, metric->title, copy.name);
    copy.unit = cube_string(cube, metric->unit);
    copy.description = cube_string(cube, metric->description);
    copy.url = cube_string(cube, metric->url);

    cube_id id = instr_append(cube->metrics, cube->metric_count, copy);
    LINK(cube->metrics, id, &cube->metric_roots);
    *instr_map_slot(&cube->store->metric_by_name,
                    instr_keys_find_string(&cube->store->strings, copy.name)) = id;
    return id;
}

cube_id cube_add_metric(struct cube *cube, const struct cube_metric *metric)
{
    cube_id id = cube_find_metric(cube, cube_string(cube, metric->name));
    if (id != CUBE_NONE)
        return id;
    struct cube_metric empty = *metric;
    empty.attrs = (struct cube_attrs){0};
    empty.rows = NULL;
    empty.row_slots = 0;
    return cube_restore_metric(cube, &empty);
}

struct cube_metric *cube_detach_metrics(struct cube *cube, uint32_t *count)
{
    struct cube_metric *metrics = cube->metrics;
    *count = cube->metric_count;
    cube->metrics = NULL;
    cube->metric_count = 0;
    cube->metric_roots = no_links;
    instr_map_free(&cube->store->metric_by_name);
    return metrics;
}

cube_id cube_add_region(struct cube *cube, const struct cube_region *region)
{
    struct cube_region copy = {
        .name = cube_string(cube, region->name),
        .mangled_name = string_or(cube, region->mangled_name, region->name),
        .file = cube_string(cube, region->file),
        .begin_line = region->begin_line,
        .end_line = region->end_line,
        .paradigm = string_or(cube, region->paradigm, "unknown"),
        .role = string_or(cube, region->role, "unknown"),
        .description = cube_string(cube, region->description),
        .url = cube_string(cube, region->url),
        .throttled = region->throttled,
    };
    return instr_append(cube->regions, cube->region_count, copy);
}

cube_id cube_add_system_node(struct cube *cube, cube_id parent, const char *name, const char *kind)
{
    struct cube_system_node node = {
        .name = cube_string(cube, name),
        .kind = cube_string(cube, kind),
        .parent = parent,
    };
    cube_id id = instr_append(cube->system_nodes, cube->system_node_count, node);
    LINK(cube->system_nodes, id, &cube->system_roots);
    return id;
}

cube_id cube_add_process(struct cube *cube, const struct cube_process *process)
{
    struct cube_process copy = *process;
    copy.name = cube_string(cube, process->name);
    copy.type = string_or(cube, process->type, "process");
    return instr_append(cube->processes, cube->process_count, copy);
}

cube_id cube_add_location(struct cube *cube, const struct cube_location *location)
{
    struct cube_location copy = *location;
    copy.name = cube_string(cube, location->name);
    copy.type = string_or(cube, location->type, "thread");
    cube->band.count++;
    return instr_append(cube->locations, cube->location_count, copy);
}

cube_id cube_add_cnode(struct cube *cube, cube_id parent, cube_id region, const char *file,
                       uint32_t line)
{
    struct cube_cnode cnode = {
        .parent = parent,
        .region = region,
        .file = cube_string(cube, file),
        .line = line,
    };
    cube_id id = instr_append(cube->cnodes, cube->cnode_count, cnode);
    LINK(cube->cnodes, id, &cube->cnode_roots);
    return id;
}

cube_id cube_add_topology(struct cube *cube, const char *name,
                          const struct cube_dimension *dimensions, uint32_t dimension_count)
{
    struct cube_topology topology = {
        .name = cube_string(cube, name),
        .dimensions = instr_alloc(dimension_count, sizeof *dimensions),
        .dimension_count = dimension_count,
    };
    for (uint32_t i = 0; i < dimension_count; i++) {
        topology.dimensions[i] = dimensions[i];
        topology.dimensions[i].name = cube_string(cube, dimensions[i].name);
    }
    return instr_append(cube->topologies, cube->topology_count, topology);
}

bool cube_add_point(struct cube *cube, cube_id topology, cube_id location,
                    const uint32_t *coordinates)
{
    struct cube_topology *grid = &cube->topologies[topology];
    if (location >= cube->location_count || grid->dimension_count == 0)
        return false;
    for (uint32_t i = 0; i < grid->dimension_count; i++)
        if (coordinates[i] >= grid->dimensions[i].size)
            return false;

    size_t point_size = grid->dimension_count * sizeof *coordinates;
    grid->coordinates = instr_grow_by_one(grid->coordinates, grid->point_count, point_size);
    memcpy((char *)grid->coordinates + grid->point_count * point_size, coordinates, point_size);
    instr_append(grid->locations, grid->point_count, location);
    return true;
}

void cube_add_system_topology(struct cube *cube)
{
    enum { NODE, RANK, THREAD, DIMENSIONS };
    struct cube_dimension dimensions[] = {{.name = "Node"}, {.name = "Rank"}, {.name = "Thread"}};
    struct tally {
        uint32_t position, children;
    };
    struct tally *nodes = instr_alloc(cube->system_node_count, sizeof *nodes);
    struct tally *processes = instr_alloc(cube->process_count, sizeof *processes);
    uint32_t(*points)[DIMENSIONS] = instr_alloc(cube->location_count, sizeof *points);

    for (cube_id id = 0; id < cube->location_count; id++) {
        struct tally *process = &processes[cube->locations[id].process];
        struct tally *node = &nodes[cube->processes[cube->locations[id].process].node];
        if (node->children == 0)
            node->position = dimensions[NODE].size;
        if (process->children == 0)
            process->position = node->children++;
        points[id][NODE] = node->position;
        points[id][RANK] = process->position;
        points[id][THREAD] = process->children++;
        for (int i = 0; i < DIMENSIONS; i++)
            if (dimensions[i].size <= points[id][i])
                dimensions[i].size = points[id][i] + 1;
    }
    cube_id topology = cube_add_topology(cube, "Node x Rank x Thread", dimensions, DIMENSIONS);
    for (cube_id id = 0; id < cube->location_count; id++)
        cube_add_point(cube, topology, id, points[id]);
    free(points);
    free(processes);
    free(nodes);
}

void cube_set_attr(struct cube *cube, struct cube_attrs *attrs, const char *key, const char *value)
{
    struct cube_attr attr = {cube_string(cube, key), cube_string(cube, value)};
    for (uint32_t i = 0; i < attrs->count; i++) {
        if (attrs->items[i].key == attr.key) {
            attrs->items[i] = attr;
            return;
        }
    }
    instr_append(attrs->items, attrs->count, attr);
}

const char *cube_attr(const struct cube_attrs *attrs, const char *key)
{
    for (uint32_t i = 0; i < attrs->count; i++)
        if (strcmp(attrs->items[i].key, key) == 0)
            return attrs->items[i].value;
    return NULL;
}

const struct cube_member *cube_member(const struct cube *cube, const char *name)
{
    for (uint32_t i = 0; i < cube->member_count; i++)
        if (strcmp(cube->members[i].name, name) == 0)
            return &cube->members[i];
    return NULL;
}

void cube_set_member(struct cube *cube, const char *name, const void *data, size_t size)
{
    struct cube_member member = {cube_string(cube, name), instr_alloc(size + 1, 1), size};
    if (size)
        memcpy(member.data, data, size);
    const struct cube_member *old = cube_member(cube, name);
    if (old) {
        free(old->data);
        cube->members[old - cube->members] = member;
    } else {
        instr_append(cube->members, cube->member_count, member);
    }
}

void cube_add_note(struct cube *cube, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    instr_append(cube->notes, cube->note_count, cube_string(cube, text));
}
