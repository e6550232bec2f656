/* Builds a cube's definitions from anchor.xml. Each element's `id` is set to what it became. */
#include "cube/anchor.h"

#include "common/text.h"
#include "cube/xml.h"

enum { MAX_DIMENSIONS = 64, MAX_ATTRS = 4096 };

typedef struct cube_xml_element element;
typedef INSTR_VEC(element *) element_list;

struct reader {
    struct cube *cube;
    struct cube_layout *layout;
    const char *path;
    struct instr_error *err;
    /* Each in document order. */
    element_list metrics, regions, cnodes, system, locations, topologies;
    struct instr_map region_by_number;
    bool has_renamed;
};

static int fail(const struct reader *reader, const element *where, const char *cause)
{
    return instr_fail(reader->err, reader->path, 0, "anchor.xml, line %ld: <%s> %s", where->line,
                      where->name, cause);
}

/* CUBE_NONE for anything but a number from 0. */
static uint32_t number(const char *text)
{
    long long value;
    return instr_parse_integer(text, 0, CUBE_NONE - 1, &value) ? (uint32_t)value : CUBE_NONE;
}

static uint32_t number_or_zero(const char *text)
{
    uint32_t value = number(text);
    return value == CUBE_NONE ? 0 : value;
}

static uint32_t file_id(const element *definition)
{
    const char *text = cube_xml_attribute(definition, "id");
    return number(*text ? text : cube_xml_attribute(definition, "Id"));
}

static const char *attr_value(const element *definition, const char *key)
{
    for (element *child = definition->first_child; child; child = child->next_sibling)
        if (cube_xml_is(child, "attr") && strcmp(cube_xml_attribute(child, "key"), key) == 0)
            return cube_xml_attribute(child, "value");
    return NULL;
}

static bool is_artificial(const element *definition)
{
    return attr_value(definition, CUBE_XML_ARTIFICIAL) != NULL;
}

static void read_attrs(struct cube *cube, struct cube_attrs *attrs, const element *definition)
{
    for (element *child = definition->first_child; child; child = child->next_sibling) {
        const char *key = cube_xml_attribute(child, "key");
        if (cube_xml_is(child, "attr") && !instr_starts_with(key, CUBE_XML_PREFIX) &&
            attrs->count < MAX_ATTRS)
            cube_set_attr(cube, attrs, key, cube_xml_attribute(child, "value"));
    }
}

/* What the enclosing element became, if it is of the same kind. */
static cube_id parent_id(const element *definition)
{
    return cube_xml_is(definition->parent, definition->name) ? definition->parent->id : CUBE_NONE;
}

static bool is_system_node(const element *e)
{
    return cube_xml_is(e, "systemtreenode") || cube_xml_is(e, "machine") || cube_xml_is(e, "node");
}

static bool is_process(const element *e)
{
    return cube_xml_is(e, "locationgroup") || cube_xml_is(e, "process");
}

static void sort_elements(struct reader *reader, element *root)
{
    for (element *e = root->next; e; e = e->next) {
        if (cube_xml_is(e, "metric"))
            instr_vec_push(&reader->metrics, e);
        else if (cube_xml_is(e, "region"))
            instr_vec_push(&reader->regions, e);
        else if (cube_xml_is(e, "cnode"))
            instr_vec_push(&reader->cnodes, e);
        else if (is_system_node(e) || is_process(e))
            instr_vec_push(&reader->system, e);
        else if (cube_xml_is(e, "location") || cube_xml_is(e, "thread"))
            instr_vec_push(&reader->locations, e);
        else if (cube_xml_is(e, "cart"))
            instr_vec_push(&reader->topologies, e);
    }
}

/* Returns the elements by their number, or NULL unless the numbers are 0, 1, 2 ... in any order. */
static element **arrange(element_list *list, uint32_t (*number_of)(const element *))
{
    element **arranged = instr_alloc(list->count, sizeof *arranged);
    instr_vec_each (e, list) {
        uint32_t position = number_of(*e);
        if (position >= list->count || arranged[position]) {
            free(arranged);
            return NULL;
        }
        arranged[position] = *e;
    }
    return arranged;
}

/* Metrics */

static struct cube_metric metric_fields(const element *e)
{
    return (struct cube_metric){
        .name = cube_xml_child_text(e, "uniq_name"),
        .title = cube_xml_child_text(e, "disp_name"),
        .unit = cube_xml_child_text(e, "uom"),
        .description = cube_xml_child_text(e, "descr"),
        .url = cube_xml_child_text(e, "url"),
        .parent = parent_id(e),
        .hidden = strcmp(cube_xml_attribute(e, "viztype"), "GHOST") == 0 ||
                  attr_value(e, CUBE_XML_HIDDEN),
    };
}

static void add_metric(struct reader *reader, element *e, const struct cube_metric *metric)
{
    e->id = cube_add_metric(reader->cube, metric);
    read_attrs(reader->cube, &reader->cube->metrics[e->id].attrs, e);
}

static bool is_derived(const element *e)
{
    return strstr(cube_xml_attribute(e, "type"), "DERIVED") || attr_value(e, CUBE_XML_NUMERATOR);
}

/* CubeLib's algebra keeps two metrics of one name apart if their parents differ. Returns a new
 * string. */
static char *free_name(struct reader *reader, const char *name, uint32_t id)
{
    if (cube_find_metric(reader->cube, name) == CUBE_NONE)
        return instr_strdup(name);
    char *other = instr_format("%s_%u", name, id);
    if (!reader->has_renamed)
        cube_add_note(reader->cube,
                      "some metrics occur twice, and the second has its id added, as in %s", other);
    reader->has_renamed = true;
    return other;
}

static int read_stored_metric(struct reader *reader, element *e)
{
    struct cube_metric metric = metric_fields(e);
    e->id = metric.parent; /* where its children go if it is left out */
    if (is_derived(e) || strcmp(cube_xml_child_text(e, "val"), "VOID") == 0)
        return 0;
    if (file_id(e) == CUBE_NONE || !*metric.name)
        return fail(reader, e, "lacks an id or a unique name");

    const char *dtype = cube_xml_child_text(e, "dtype");
    const struct cube_value_type *type = cube_value_type(dtype);
    if (!type) {
        cube_add_note(reader->cube, "metric %s is left out: values of type %s are not supported",
                      metric.name, dtype);
        return 0;
    }
    metric.aggregation = type->aggregation;
    metric.integer = type->kind != CUBE_REAL;
    char *name = free_name(reader, metric.name, file_id(e));
    metric.name = name;
    bool is_free = cube_find_metric(reader->cube, name) == CUBE_NONE;
    if (is_free)
        add_metric(reader, e, &metric);
    free(name);
    if (!is_free)
        return fail(reader, e, "repeats a unique name");
    reader->layout->metrics[e->id] = (struct cube_stored_metric){
        .number = file_id(e),
        .ghost = strcmp(cube_xml_attribute(e, "viztype"), "GHOST") == 0,
        .inclusive = strcmp(cube_xml_attribute(e, "type"), "INCLUSIVE") == 0 &&
                     type->aggregation == CUBE_SUM,
        .type = type,
    };
    return 0;
}

static cube_id find_operand(const struct cube *cube, const char *name)
{
    cube_id id = name ? cube_find_metric(cube, name) : CUBE_NONE;
    return id != CUBE_NONE && cube->metrics[id].aggregation == CUBE_SUM ? id : CUBE_NONE;
}

/* Of CubePL, only the quotient of two metrics is understood. */
static void read_derived_metric(struct reader *reader, element *e)
{
    const char *numerator = attr_value(e, CUBE_XML_NUMERATOR);
    const char *denominator = attr_value(e, CUBE_XML_DENOMINATOR);
    const char *formula = cube_xml_child_text(e, "cubepl");
    char names[2][256];
    int end = 0;
    if (strcmp(cube_xml_attribute(e, "type"), "POSTDERIVED") == 0 &&
        sscanf(formula, " metric::%255[^( ] ( ) / metric::%255[^( ] ( ) %n", names[0], names[1],
               &end) == 2 &&
        end > 0 && !formula[end]) {
        numerator = names[0];
        denominator = names[1];
    }
    struct cube_metric metric = metric_fields(e);
    metric.parent = CUBE_NONE;
    metric.aggregation = CUBE_RATIO;
    metric.numerator = find_operand(reader->cube, numerator);
    metric.denominator = find_operand(reader->cube, denominator);
    if (metric.numerator != CUBE_NONE && metric.denominator != CUBE_NONE && *metric.name &&
        cube_find_metric(reader->cube, metric.name) == CUBE_NONE)
        add_metric(reader, e, &metric);
    else
        cube_add_note(reader->cube,
                      "metric %s is left out: its formula is not evaluated "
                      "(cube_remap2 -d stores its values)",
                      metric.name);
}

static int read_metrics(struct reader *reader)
{
    reader->layout->metrics = instr_alloc(reader->metrics.count, sizeof *reader->layout->metrics);
    instr_vec_each (e, &reader->metrics)
        if (read_stored_metric(reader, *e) < 0)
            return -1;
    instr_vec_each (e, &reader->metrics)
        if (is_derived(*e))
            read_derived_metric(reader, *e);
    return 0;
}

/* The program */

static int read_region(struct reader *reader, element *e)
{
    if (file_id(e) == CUBE_NONE || instr_map_find(&reader->region_by_number, file_id(e)))
        return fail(reader, e, "lacks an id of its own");
    if (!is_artificial(e)) {
        struct cube_region region = {
            .name = cube_xml_child_text(e, "name"),
            .mangled_name = cube_xml_child_text(e, "mangled_name"),
            .file = cube_xml_attribute(e, "mod"),
            .begin_line = number_or_zero(cube_xml_attribute(e, "begin")),
            .end_line = number_or_zero(cube_xml_attribute(e, "end")),
            .paradigm = cube_xml_child_text(e, "paradigm"),
            .role = cube_xml_child_text(e, "role"),
            .description = cube_xml_child_text(e, "descr"),
            .url = cube_xml_child_text(e, "url"),
            .throttled = attr_value(e, CUBE_XML_THROTTLED) != NULL,
        };
        e->id = cube_add_region(reader->cube, &region);
        read_attrs(reader->cube, &reader->cube->regions[e->id].attrs, e);
    }
    *instr_map_slot(&reader->region_by_number, file_id(e)) = e->id;
    return 0;
}

static int read_cnode(struct reader *reader, element *e)
{
    const uint64_t *region =
        instr_map_find(&reader->region_by_number, number(cube_xml_attribute(e, "calleeId")));
    if (!region)
        return fail(reader, e, "calls a region that is not defined");
    if (*region == CUBE_NONE)
        return 0;

    struct cube *cube = reader->cube;
    e->id = cube_add_cnode(cube, parent_id(e), (cube_id)*region, cube_xml_attribute(e, "mod"),
                           number_or_zero(cube_xml_attribute(e, "line")));
    struct cube_cnode *cnode = &cube->cnodes[e->id];
    read_attrs(cube, &cnode->attrs, e);
    for (element *child = e->first_child; child; child = child->next_sibling)
        if (cube_xml_is(child, "parameter") && cnode->parameters.count < MAX_ATTRS)
            cube_set_attr(cube, &cnode->parameters, cube_xml_attribute(child, "parkey"),
                          cube_xml_attribute(child, "parvalue"));
    return 0;
}

static void number_rows(struct reader *reader)
{
    struct cube_layout *layout = reader->layout;
    layout->exclusive_rows = instr_alloc(reader->cnodes.count, sizeof(cube_id));
    layout->inclusive_rows = instr_alloc(reader->cnodes.count, sizeof(cube_id));
    cube_id *inclusive = layout->inclusive_rows;
    instr_vec_each (e, &reader->cnodes) {
        layout->exclusive_rows[layout->row_count++] = (*e)->id;
        if (!cube_xml_is((*e)->parent, "cnode"))
            *inclusive++ = (*e)->id;
        for (element *child = (*e)->first_child; child; child = child->next_sibling)
            if (cube_xml_is(child, "cnode"))
                *inclusive++ = child->id;
    }
}

static bool parents_come_first(element_list *cnodes)
{
    instr_vec_each (e, cnodes)
        if (cube_xml_is((*e)->parent, "cnode") && file_id((*e)->parent) > file_id(*e))
            return false;
    return true;
}

static int read_program(struct reader *reader)
{
    instr_vec_each (e, &reader->regions)
        if (read_region(reader, *e) < 0)
            return -1;

    /* Extra members refer to call nodes by id, so keep the file's order where a cube can. */
    element **by_id =
        parents_come_first(&reader->cnodes) ? arrange(&reader->cnodes, file_id) : NULL;
    int rc = 0;
    for (size_t i = 0; i < reader->cnodes.count && rc == 0; i++)
        rc = read_cnode(reader, by_id ? by_id[i] : reader->cnodes.items[i]);
    free(by_id);
    number_rows(reader);
    return rc;
}

/* The system */

static int read_system_element(struct reader *reader, element *e)
{
    cube_id node = is_system_node(e->parent) ? e->parent->id : CUBE_NONE;
    const char *name = cube_xml_child_text(e, "name");
    if (is_process(e)) {
        if (node == CUBE_NONE)
            return fail(reader, e, "is not inside a node");
        struct cube_process process = {
            .name = name,
            .type = cube_xml_child_text(e, "type"),
            .rank = number_or_zero(cube_xml_child_text(e, "rank")),
            .node = node,
        };
        e->id = cube_add_process(reader->cube, &process);
    } else if (!is_artificial(e)) {
        bool has_class = cube_xml_is(e, "systemtreenode");
        e->id = cube_add_system_node(reader->cube, node, name,
                                     has_class ? cube_xml_child_text(e, "class") : e->name);
    }
    return 0;
}

static uint32_t original_id(const element *location)
{
    const char *text = attr_value(location, CUBE_XML_ID);
    return text ? number(text) : file_id(location);
}

static int read_location(struct reader *reader, element *e)
{
    if (!is_process(e->parent))
        return fail(reader, e, "is not inside a process");
    struct cube_location location = {
        .name = cube_xml_child_text(e, "name"),
        .type = cube_xml_child_text(e, "type"),
        .thread = number_or_zero(cube_xml_child_text(e, "rank")),
        .process = e->parent->id,
    };
    e->id = cube_add_location(reader->cube, &location);
    reader->layout->columns[file_id(e)] = e->id;
    return 0;
}

static int read_system(struct reader *reader)
{
    instr_vec_each (e, &reader->system)
        if (read_system_element(reader, *e) < 0)
            return -1;
    if (reader->locations.count == 0)
        return instr_fail(reader->err, reader->path, 0, "anchor.xml defines no location");

    element **by_column = arrange(&reader->locations, file_id);
    element **by_id = arrange(&reader->locations, original_id);
    reader->layout->columns = instr_alloc(reader->locations.count, sizeof(cube_id));
    int rc = 0;
    if (by_column && by_id) {
        for (size_t i = 0; i < reader->locations.count && rc == 0; i++)
            rc = read_location(reader, by_id[i]);
    } else {
        rc = fail(reader, reader->locations.items[0], "and its like are not numbered 0, 1, 2 ...");
    }
    free(by_column);
    free(by_id);
    return rc;
}

static bool read_point(struct reader *reader, cube_id topology, const element *coord)
{
    const char *id = cube_xml_attribute(coord, "locId");
    uint32_t column = number(*id ? id : cube_xml_attribute(coord, "thrdId"));
    if (column >= reader->cube->location_count)
        return false;

    uint32_t point[MAX_DIMENSIONS];
    const char *at = coord->text;
    for (uint32_t i = 0; i < reader->cube->topologies[topology].dimension_count; i++) {
        char *end;
        unsigned long long value = strtoull(at, &end, 10);
        if (end == at || value >= CUBE_NONE)
            return false;
        point[i] = (uint32_t)value;
        at = end;
    }
    return cube_add_point(reader->cube, topology, reader->layout->columns[column], point);
}

static void read_topology(struct reader *reader, const element *cart)
{
    const char *name = cube_xml_attribute(cart, "name");
    struct cube_dimension dimensions[MAX_DIMENSIONS];
    uint32_t count = 0;
    bool valid = true;
    for (element *dim = cart->first_child; dim; dim = dim->next_sibling) {
        if (!cube_xml_is(dim, "dim"))
            continue;
        uint32_t size = number_or_zero(cube_xml_attribute(dim, "size"));
        valid = valid && size > 0 && count < MAX_DIMENSIONS;
        if (valid)
            dimensions[count++] = (struct cube_dimension){
                .name = cube_xml_attribute(dim, "name"),
                .size = size,
                .periodic = strcmp(cube_xml_attribute(dim, "periodic"), "true") == 0,
            };
    }
    if (!valid || count == 0) {
        cube_add_note(reader->cube, "topology '%s' is left out: its dimensions are invalid", name);
        return;
    }

    cube_id topology = cube_add_topology(reader->cube, name, dimensions, count);
    size_t unplaced = 0;
    for (element *coord = cart->first_child; coord; coord = coord->next_sibling)
        unplaced += cube_xml_is(coord, "coord") && !read_point(reader, topology, coord);
    if (unplaced)
        cube_add_note(reader->cube,
                      "topology '%s': %zu points are left out: they lie outside it, or are not "
                      "locations",
                      name, unplaced);
}

static int read_document(struct reader *reader, element *root)
{
    if (!cube_xml_is(root, "cube"))
        return fail(reader, root, "is not <cube>");
    if (!instr_starts_with(cube_xml_attribute(root, "version"), "4."))
        return fail(reader, root, "has a version other than 4.x");
    read_attrs(reader->cube, &reader->cube->attrs, root);
    const char *clustering = cube_attr(&reader->cube->attrs, "CLUSTERING");
    if (clustering && strcmp(clustering, "ON") == 0)
        cube_add_note(reader->cube, "iterations are shown as Score-P clustered them");

    sort_elements(reader, root);
    if (read_metrics(reader) < 0 || read_program(reader) < 0 || read_system(reader) < 0)
        return -1;
    instr_vec_each (cart, &reader->topologies)
        read_topology(reader, *cart);
    return 0;
}

int cube_anchor_read(struct cube *cube, struct cube_layout *layout, const char *path,
                     const char *text, size_t size, struct instr_error *err)
{
    struct reader reader = {.cube = cube, .layout = layout, .path = path, .err = err};
    struct cube_xml xml = {0};
    int rc = cube_xml_parse(&xml, path, text, size, err);
    if (rc == 0)
        rc = read_document(&reader, xml.root);
    instr_vec_free(&reader.metrics);
    instr_vec_free(&reader.regions);
    instr_vec_free(&reader.cnodes);
    instr_vec_free(&reader.system);
    instr_vec_free(&reader.locations);
    instr_vec_free(&reader.topologies);
    instr_map_free(&reader.region_by_number);
    cube_xml_free(&xml);
    return rc;
}
