/* Joins the call trees of all locations. The result depends on the trace alone, not on who scanned
 * which part. */
#include "result/paths.h"

#include "common/keys.h"

struct node {
    uint32_t parent, region, site; /* one of several programs has its number for a site */
    uint32_t host;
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
            .parent = parent, .region = path->region, .site = path->site, .host = NONE, .size = 1};
        instr_vec_push(&forest->nodes, node);
    }
    return id;
}

static void add_location(struct forest *forest, struct paths *location, uint32_t root)
{
    struct path *paths = location->items;
    paths[PATH_OUTSIDE].global = paths[PATH_ROOT].global = root;
    for (size_t i = PATH_ROOT + 1; i < location->count; i++)
        paths[i].global = find_or_add(forest, paths[paths[i].parent].global, &paths[i]);
    instr_vec_each (path, location)
        if (path->host)
            forest->nodes.items[path->global].host = paths[path->host].global;
}

static struct forest forest_new(void)
{
    struct forest forest = {0};
    find_or_add(&forest, NONE, &(struct path){.region = NONE, .site = NONE});
    return forest;
}

static void forest_free(struct forest *forest)
{
    instr_vec_free(&forest->nodes);
    instr_keys_free(&forest->index);
}

/* Replaces each process's forest by that of all. Returns the new ids of its own nodes. */
static uint32_t *join_forests(struct forest *forest, const struct exchange *exchange)
{
    struct forest all = forest_new();
    uint32_t *own_ids = NULL;
    for (int peer = 0; peer < exchange_size(exchange); peer++) {
        INSTR_VEC(struct node) nodes = {0};
        if (peer == exchange_rank(exchange))
            instr_vec_each (node, &forest->nodes)
                instr_vec_push(&nodes, *node);
        exchange_broadcast_vec(exchange, peer, &nodes);
        uint32_t *ids = instr_alloc(nodes.count, sizeof *ids);
        for (size_t i = 1; i < nodes.count; i++) {
            const struct node *node = &nodes.items[i];
            ids[i] = find_or_add(&all, ids[node->parent],
                                 &(struct path){.region = node->region, .site = node->site});
        }
        for (size_t i = 0; i < nodes.count; i++)
            if (nodes.items[i].host != NONE)
                all.nodes.items[ids[i]].host = ids[nodes.items[i].host];
        instr_vec_free(&nodes);
        if (peer == exchange_rank(exchange))
            own_ids = ids;
        else
            free(ids);
    }
    forest_free(forest);
    *forest = all;
    return own_ids;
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

static call_tree build_tree(const struct forest *forest, const struct programs *programs,
                            const struct region_traits *traits, bool keep_root)
{
    call_tree tree = {0};
    instr_vec_resize(&tree, forest->nodes.count - !keep_root);
    for (size_t i = !keep_root; i < forest->nodes.count; i++) {
        const struct node *node = &forest->nodes.items[i];
        struct call_path path = {
            .parent = NONE,
            .region = node->region,
            .site = node->site,
            .end = node->position + node->size,
            .host = node->host == NONE ? NONE : forest->nodes.items[node->host].position,
            .time_class = METRIC_COMP};
        if (i > 0 && (keep_root || node->parent > 0)) {
            path.parent = forest->nodes.items[node->parent].position;
            path.in_parallel = tree.items[path.parent].in_parallel;
        }
        if (node->region == NONE) {
            path.program = i == 0 ? programs->job : programs->names.items[node->site];
            path.site = NONE;
        } else {
            path.time_class = traits[node->region].time_class;
            path.in_parallel |= traits[node->region].kind == REGION_PARALLEL;
        }
        tree.items[node->position] = path;
    }
    return tree;
}

call_tree paths_unite(const struct instr_trace *trace, struct paths *const *locations,
                      const struct programs *programs, const struct region_traits *traits,
                      bool needs_one_root, struct cube_band band)
{
    struct forest forest = forest_new();
    bool has_several = programs->names.count > 1, keep_root = has_several;
    cube_each_location (i, band) {
        struct path program = {.region = NONE,
                               .site = programs->of_process[trace->locations[i].process]};
        add_location(&forest, locations[i], has_several ? find_or_add(&forest, 0, &program) : 0);
        keep_root |= locations[i]->items[PATH_ROOT].visits || locations[i]->items[PATH_ROOT].time;
    }
    keep_root = exchange_any(band.exchange, keep_root);
    uint32_t *ids = join_forests(&forest, band.exchange);
    size_t outermost = 0;
    instr_vec_each (node, &forest.nodes)
        outermost += node->parent == 0;
    keep_root |= needs_one_root && outermost != 1;

    number_depth_first(&forest, keep_root);
    call_tree tree = build_tree(&forest, programs, traits, keep_root);
    cube_each_location (i, band)
        instr_vec_each (path, locations[i])
            path->global = forest.nodes.items[ids[path->global]].position;
    free(ids);
    forest_free(&forest);
    return tree;
}
