/* Writes anchor.xml. CubeLib reads it with a fixed grammar, not an XML parser, so the order of
 * elements and attributes, and which elements close themselves, all matter. */
#include "cube/anchor.h"

#include "common/text.h"
#include "common/alloc.h"
#include "cube/xml.h"

#include <math.h>

static void put_attribute(FILE *out, const char *name, const char *value)
{
    fprintf(out, " %s=\"", name);
    cube_xml_write_text(out, value);
    fputc('"', out);
}

static void put_element(FILE *out, const char *name, const char *text)
{
    fprintf(out, "<%s>", name);
    cube_xml_write_text(out, text);
    fprintf(out, "</%s>\n", name);
}

static void put_attr(FILE *out, const char *key, const char *value)
{
    fputs("<attr", out);
    put_attribute(out, "key", key);
    put_attribute(out, "value", value);
    fputs("/>\n", out);
}

static void put_attrs(FILE *out, const struct cube_attrs *attrs)
{
    for (uint32_t i = 0; i < attrs->count; i++)
        put_attr(out, attrs->items[i].key, attrs->items[i].value);
}

/* Closes open elements until `*open` is `depth`. */
static void close_elements(FILE *out, const char *name, uint32_t *open, uint32_t depth)
{
    for (; *open > depth; --*open)
        fprintf(out, "</%s>\n", name);
}

static bool has_one_root(const struct cube_links *roots)
{
    return roots->first_child != CUBE_NONE && roots->first_child == roots->last_child;
}

/* Metrics */

static bool all_whole(const struct cube *cube, cube_id metric)
{
    for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++) {
        CUBE_ROW(row, cube, metric, cnode);
        for (cube_id location = 0; row && location < cube->band.count; location++)
            if (!(fabs(row[location]) < 0x1p63) || row[location] != (double)(int64_t)row[location])
                return false;
    }
    return true;
}

static const char *choose_dtype(const struct cube *cube, cube_id id)
{
    const struct cube_metric *metric = &cube->metrics[id];
    if (metric->aggregation == CUBE_MIN)
        return "MINDOUBLE";
    if (metric->aggregation == CUBE_MAX)
        return "MAXDOUBLE";
    return metric->integer && !exchange_any(cube->band.exchange, !all_whole(cube, id)) ? "INT64"
                                                                                       : "DOUBLE";
}

static void put_metric(FILE *out, const struct cube *cube, const struct cube_metric *metric,
                       const struct cube_stored_metric *stored)
{
    fprintf(out, "<metric id=\"%u\" type=\"EXCLUSIVE\">\n", stored->number);
    put_element(out, "disp_name", metric->title);
    put_element(out, "uniq_name", metric->name);
    put_element(out, "dtype", stored->type->name);
    put_element(out, "uom", metric->unit);
    /* pycubexr refuses a file with a derived metric. VOID keeps Cube from showing zeros. */
    if (metric->aggregation == CUBE_RATIO)
        put_element(out, "val", "VOID");
    put_element(out, "url", metric->url);
    put_element(out, "descr", metric->description);
    put_attrs(out, &metric->attrs);
    if (metric->hidden)
        put_attr(out, CUBE_XML_HIDDEN, "true");
    if (metric->aggregation == CUBE_RATIO) {
        put_attr(out, CUBE_XML_NUMERATOR, cube->metrics[metric->numerator].name);
        put_attr(out, CUBE_XML_DENOMINATOR, cube->metrics[metric->denominator].name);
    }
}

static void put_metrics(FILE *out, const struct cube *cube, struct cube_layout *layout)
{
    layout->metrics = instr_alloc(cube->metric_count, sizeof *layout->metrics);
    uint32_t number = 0, open = 0;
    for (cube_id id = cube->metric_roots.first_child; id != CUBE_NONE;
         id = cube_next_metric(cube, id, CUBE_NONE)) {
        layout->metrics[id].number = number++;
        layout->metrics[id].type = cube_value_type(choose_dtype(cube, id));
        close_elements(out, "metric", &open, cube->metrics[id].links.depth);
        put_metric(out, cube, &cube->metrics[id], &layout->metrics[id]);
        open++;
    }
    close_elements(out, "metric", &open, 0);
}

/* The program */

static void put_region(FILE *out, const struct cube_region *region, cube_id id, const char *flag)
{
    fprintf(out, "<region id=\"%u\"", id);
    put_attribute(out, "mod", region->file);
    fprintf(out, " begin=\"%lld\" end=\"%lld\">\n", region->begin_line ? region->begin_line : -1LL,
            region->end_line ? region->end_line : -1LL);
    put_element(out, "name", region->name);
    put_element(out, "mangled_name", region->mangled_name);
    put_element(out, "paradigm", region->paradigm);
    put_element(out, "role", region->role);
    put_element(out, "url", region->url);
    put_element(out, "descr", region->description);
    put_attrs(out, &region->attrs);
    if (flag)
        put_attr(out, flag, "true");
    fputs("</region>\n", out);
}

static void put_cnode(FILE *out, const struct cube_cnode *cnode, uint32_t number)
{
    fprintf(out, "<cnode id=\"%u\"", number);
    if (cnode->line)
        fprintf(out, " line=\"%u\"", cnode->line);
    if (*cnode->file)
        put_attribute(out, "mod", cnode->file);
    fprintf(out, " calleeId=\"%u\">\n", cnode->region);
    for (uint32_t i = 0; i < cnode->parameters.count; i++) {
        const struct cube_attr *parameter = &cnode->parameters.items[i];
        double value;
        fprintf(out, "<parameter partype=\"%s\"",
                instr_parse_double(parameter->value, &value) ? "numeric" : "string");
        put_attribute(out, "parkey", parameter->key);
        put_attribute(out, "parvalue", parameter->value);
        fputs("/>\n", out);
    }
    put_attrs(out, &cnode->attrs);
}

static void put_artificial_root(FILE *out, cube_id region_id)
{
    static const struct cube_region region = {
        .name = "PROGRAM",
        .mangled_name = "PROGRAM",
        .file = "",
        .paradigm = "measurement",
        .role = "artificial",
        .description = "",
        .url = "",
    };
    put_region(out, &region, region_id, CUBE_XML_ARTIFICIAL);
    fprintf(out, "<cnode id=\"0\" calleeId=\"%u\">\n", region_id);
}

static void put_program(FILE *out, const struct cube *cube, struct cube_layout *layout)
{
    for (cube_id id = 0; id < cube->region_count; id++)
        put_region(out, &cube->regions[id], id,
                   cube->regions[id].throttled ? CUBE_XML_THROTTLED : NULL);

    layout->exclusive_rows = instr_alloc((size_t)cube->cnode_count + 1, sizeof(cube_id));
    uint32_t added = has_one_root(&cube->cnode_roots) ? 0 : 1;
    if (added) {
        put_artificial_root(out, cube->region_count);
        layout->exclusive_rows[layout->row_count++] = CUBE_NONE;
    }
    uint32_t open = added;
    for (cube_id id = cube->cnode_roots.first_child; id != CUBE_NONE;
         id = cube_next_cnode(cube, id, CUBE_NONE)) {
        layout->exclusive_rows[layout->row_count++] = id;
        close_elements(out, "cnode", &open, cube->cnodes[id].links.depth + added);
        put_cnode(out, &cube->cnodes[id], id + added);
        open++;
    }
    close_elements(out, "cnode", &open, 0);
}

/* The system */

/* Items grouped by owner, each group in ascending order and ended by CUBE_NONE. */
struct groups {
    cube_id *first; /* by owner */
    cube_id *next;  /* by item */
};

static struct groups new_groups(uint32_t owner_count, uint32_t item_count)
{
    return (struct groups){cube_new_ids(owner_count), cube_new_ids(item_count)};
}

static void prepend(struct groups *groups, cube_id owner, cube_id item)
{
    groups->next[item] = groups->first[owner];
    groups->first[owner] = item;
}

struct system_writer {
    FILE *out;
    const struct cube *cube;
    struct cube_layout *layout;
    struct groups processes, locations;
    uint32_t *column_of; /* by location */
    uint32_t node_count, process_count, column_count;
};

/* Columns follow the document's order, as pycubexr assumes. */
static void put_location(struct system_writer *writer, cube_id id)
{
    const struct cube_location *location = &writer->cube->locations[id];
    uint32_t column = writer->column_count++;
    writer->layout->columns[column] = id;
    writer->column_of[id] = column;
    fprintf(writer->out, "<location Id=\"%u\">\n", column);
    put_element(writer->out, "name", location->name);
    fprintf(writer->out, "<rank>%u</rank>\n", location->thread);
    put_element(writer->out, "type", location->type);
    if (column != id)
        fprintf(writer->out, "<attr key=\"" CUBE_XML_ID "\" value=\"%u\"/>\n", id);
    fputs("</location>\n", writer->out);
}

static void put_process(struct system_writer *writer, cube_id id)
{
    const struct cube_process *process = &writer->cube->processes[id];
    const struct groups *locations = &writer->locations;
    if (locations->first[id] == CUBE_NONE)
        return;
    fprintf(writer->out, "<locationgroup Id=\"%u\">\n", writer->process_count++);
    put_element(writer->out, "name", process->name);
    fprintf(writer->out, "<rank>%u</rank>\n", process->rank);
    put_element(writer->out, "type", process->type);
    for (cube_id at = locations->first[id]; at != CUBE_NONE; at = locations->next[at])
        put_location(writer, at);
    fputs("</locationgroup>\n", writer->out);
}

static void open_node(struct system_writer *writer, const char *name, const char *kind)
{
    fprintf(writer->out, "<systemtreenode Id=\"%u\">\n", writer->node_count++);
    put_element(writer->out, "name", name);
    put_element(writer->out, "class", kind);
}

static void put_system_tree(struct system_writer *writer)
{
    const struct cube *cube = writer->cube;
    const struct groups *processes = &writer->processes;
    uint32_t added = has_one_root(&cube->system_roots) ? 0 : 1;
    if (added) {
        open_node(writer, "machine", "machine");
        put_attr(writer->out, CUBE_XML_ARTIFICIAL, "true");
    }
    uint32_t open = added;
    for (cube_id id = cube->system_roots.first_child; id != CUBE_NONE;
         id = cube_next_system_node(cube, id, CUBE_NONE)) {
        const struct cube_system_node *node = &cube->system_nodes[id];
        close_elements(writer->out, "systemtreenode", &open, node->links.depth + added);
        open_node(writer, node->name, node->kind);
        open++;
        for (cube_id at = processes->first[id]; at != CUBE_NONE; at = processes->next[at])
            put_process(writer, at);
    }
    close_elements(writer->out, "systemtreenode", &open, 0);
}

static void put_topology(FILE *out, const struct cube_topology *grid, const uint32_t *column_of)
{
    fputs("<cart", out);
    if (*grid->name)
        put_attribute(out, "name", grid->name);
    fprintf(out, " ndims=\"%u\">\n", grid->dimension_count);
    for (uint32_t i = 0; i < grid->dimension_count; i++) {
        const struct cube_dimension *dimension = &grid->dimensions[i];
        fputs("<dim", out);
        if (*dimension->name)
            put_attribute(out, "name", dimension->name);
        fprintf(out, " size=\"%u\" periodic=\"%s\"/>\n", dimension->size,
                dimension->periodic ? "true" : "false");
    }
    const uint32_t *coordinate = grid->coordinates;
    for (uint32_t point = 0; point < grid->point_count; point++) {
        fprintf(out, "<coord locId=\"%u\">", column_of[grid->locations[point]]);
        for (uint32_t i = 0; i < grid->dimension_count; i++)
            fprintf(out, i ? " %u" : "%u", *coordinate++);
        fputs("</coord>\n", out);
    }
    fputs("</cart>\n", out);
}

static void put_system(FILE *out, const struct cube *cube, struct cube_layout *layout)
{
    struct system_writer writer = {
        .out = out,
        .cube = cube,
        .layout = layout,
        .processes = new_groups(cube->system_node_count, cube->process_count),
        .locations = new_groups(cube->process_count, cube->location_count),
        .column_of = instr_alloc(cube->location_count, sizeof(uint32_t)),
    };
    layout->columns = instr_alloc(cube->location_count, sizeof(cube_id));
    for (cube_id id = cube->process_count; id-- > 0;)
        prepend(&writer.processes, cube->processes[id].node, id);
    for (cube_id id = cube->location_count; id-- > 0;)
        prepend(&writer.locations, cube->locations[id].process, id);

    put_system_tree(&writer);
    fputs("<topologies>\n", out);
    for (cube_id id = 0; id < cube->topology_count; id++)
        if (cube->topologies[id].point_count > 0)
            put_topology(out, &cube->topologies[id], writer.column_of);
    fputs("</topologies>\n", out);

    free(writer.processes.first);
    free(writer.processes.next);
    free(writer.locations.first);
    free(writer.locations.next);
    free(writer.column_of);
}

void cube_anchor_write(const struct cube *cube, struct cube_layout *layout, FILE *out)
{
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\n<cube version=\"4.4\">\n", out);
    put_attrs(out, &cube->attrs);
    fputs("<doc>\n<mirrors>\n</mirrors>\n</doc>\n<metrics>\n", out);
    put_metrics(out, cube, layout);
    fputs("</metrics>\n<program>\n", out);
    put_program(out, cube, layout);
    fputs("</program>\n<system>\n", out);
    put_system(out, cube, layout);
    fputs("</system>\n</cube>\n", out);
}
