/* Joins the call trees of all locations. The result depends on the trace alone, not on who scanned
 * which part. */
#include "analyzer/scan/scan.h"

#include "common/keys.h"
#include "common/path.h"

struct node {
    uint32_t parent, region, site;
    uint32_t size;      /* of its subtree */
    uint32_t position;  /* in depth-first order */
    uint32_t next_free; /* the position of its next child */
};

struct forest {
    INSTR_VEC(struct node) nodes; /* parents first */
    struct instr_keys index;
};

static uint32_t find_or_add(struct forest *forest, uint32_t parent, const struct path *path)
{
    uint32_t key[] = {parent, path->region, path->site};
    uint32_t id = instr_keys_add(&forest->index, key, sizeof key);
    if (id == forest->nodes.count) {
        struct node node = {
            .parent = parent, .region = path->region, .site = path->site, .size = 1};
        instr_vec_push(&forest->nodes, node);
    }
    return id;
}

static void add_location(struct forest *forest, struct location *location)
{
    struct path *paths = location->paths.items;
    paths[PATH_OUTSIDE].global = paths[PATH_ROOT].global =
        find_or_add(forest, NONE, &paths[PATH_ROOT]);
    for (size_t i = PATH_ROOT + 1; i < location->paths.count; i++)
        paths[i].global = find_or_add(forest, paths[paths[i].parent].global, &paths[i]);
}

/* The program is the root, unless it would only wrap a single function and add nothing to it. */
static bool needs_root(const struct analysis *analysis, const struct forest *forest)
{
    size_t children = 0;
    instr_vec_each (node, &forest->nodes)
        children += node->parent == 0;
    for (uint32_t i = 0; i < analysis->trace->location_count; i++) {
        const struct location *location = &analysis->locations[i];
        if (location->paths.items[PATH_ROOT].visits || location->paths.items[PATH_ROOT].time)
            return true;
    }
    return children != 1;
}

static void number_depth_first(struct forest *forest, bool keep_root)
{
    struct node *nodes = forest->nodes.items;
    for (size_t i = forest->nodes.count; i-- > 1;)
        nodes[nodes[i].parent].size += nodes[i].size;
    nodes[0].next_free = keep_root;
    for (size_t i = 1; i < forest->nodes.count; i++) {
        struct node *parent = &nodes[nodes[i].parent];
        nodes[i].position = parent->next_free;
        nodes[i].next_free = nodes[i].position + 1;
        parent->next_free += nodes[i].size;
    }
}

static void build_tree(struct analysis *analysis, const struct forest *forest, bool keep_root)
{
    instr_vec_resize(&analysis->tree, forest->nodes.count - !keep_root);
    struct call_path *tree = analysis->tree.items;
    for (size_t i = !keep_root; i < forest->nodes.count; i++) {
        const struct node *node = &forest->nodes.items[i];
        struct call_path path = {.parent = NONE,
                                 .region = node->region,
                                 .site = node->site,
                                 .end = node->position + node->size,
                                 .time_class = METRIC_COMP};
        if (node->position > 0) {
            path.parent = forest->nodes.items[node->parent].position;
            path.in_parallel = tree[path.parent].in_parallel;
        }
        if (node->region != NONE) {
            path.time_class = analysis->traits[node->region].time_class;
            path.in_parallel |= analysis->traits[node->region].kind == REGION_PARALLEL;
        }
        tree[node->position] = path;
    }
}

static const char *program_name(const struct analysis *analysis)
{
    const struct instr_trace *trace = analysis->trace;
    const char *name = instr_trace_metadata(trace, INSTR_META_PROGRAM);
    for (uint32_t i = 0; i < trace->location_count && !name; i++) {
        if (analysis->locations[i].facts.program < trace->string_count)
            name = trace->strings[analysis->locations[i].facts.program];
    }
    return name && *instr_path_base(name) ? instr_path_base(name) : "program";
}

void scan_unite(struct analysis *analysis)
{
    analysis->program = program_name(analysis);
    struct forest forest = {0};
    for (uint32_t i = 0; i < analysis->trace->location_count; i++)
        add_location(&forest, &analysis->locations[i]);
    bool keep_root = needs_root(analysis, &forest);
    number_depth_first(&forest, keep_root);
    build_tree(analysis, &forest, keep_root);
    for (uint32_t i = 0; i < analysis->trace->location_count; i++) {
        struct location *location = &analysis->locations[i];
        instr_vec_each (path, &location->paths)
            path->global = forest.nodes.items[path->global].position;
        if (location->facts.master != NONE)
            analysis->locations[location->facts.master].facts.workers++;
    }
    instr_vec_free(&forest.nodes);
    instr_keys_free(&forest.index);
}
