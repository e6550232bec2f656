#include "cube/unite.h"

#include "common/path.h"
#include "common/text.h"
#include "cube/counters.h"

static void copy_attrs(struct cube *result, struct cube_attrs *to, const struct cube_attrs *from)
{
    for (uint32_t i = 0; i < from->count; i++)
        cube_set_attr(result, to, from->items[i].key, from->items[i].value);
}

/* A key made of a number and texts, none of which can run into the next. */
static void start_key(struct instr_text *key, uint32_t number)
{
    key->length = 0;
    instr_text_append(key, &number, sizeof number);
}

static void extend_key(struct instr_text *key, const char *text)
{
    instr_text_append(key, text, strlen(text) + 1);
}

/* The system */

struct system_keys {
    struct instr_keys nodes, processes, locations; /* numbered as the result's ids */
    struct instr_text key;
};

static cube_id unite_node(struct cube *result, struct system_keys *keys, const struct cube *cube,
                          cube_id node, cube_id *node_ids)
{
    INSTR_VEC(cube_id) missing = {0};
    for (cube_id at = node; at != CUBE_NONE && node_ids[at] == CUBE_NONE;
         at = cube->system_nodes[at].parent)
        instr_vec_push(&missing, at);
    while (missing.count > 0) {
        cube_id at = missing.items[--missing.count];
        const struct cube_system_node *from = &cube->system_nodes[at];
        cube_id parent = from->parent == CUBE_NONE ? CUBE_NONE : node_ids[from->parent];
        start_key(&keys->key, parent);
        extend_key(&keys->key, from->name);
        node_ids[at] = instr_keys_add(&keys->nodes, keys->key.data, keys->key.length);
        if (node_ids[at] == result->system_node_count)
            cube_add_system_node(result, parent, from->name, from->kind);
    }
    instr_vec_free(&missing);
    return node_ids[node];
}

/* Numbers a key within the result. An operand that has the same key twice, as some have for GPU
 * streams, keeps the two apart. */
static uint32_t claim(struct instr_keys *keys, struct instr_text *key, struct instr_keys *own,
                      struct instr_map *repeats)
{
    uint64_t repeat = (*instr_map_slot(repeats, instr_keys_add(own, key->data, key->length)))++;
    instr_text_append(key, &repeat, sizeof repeat);
    return instr_keys_add(keys, key->data, key->length);
}

static void unite_system(struct cube *result, struct system_keys *keys, const struct cube *cube,
                         cube_id *location_ids)
{
    cube_id *node_ids = cube_new_ids(cube->system_node_count);
    cube_id *process_ids = cube_new_ids(cube->process_count);
    struct instr_keys own = {0};
    struct instr_map repeats = {0};
    for (cube_id id = 0; id < cube->process_count; id++) {
        struct cube_process process = cube->processes[id];
        start_key(&keys->key, process.rank);
        extend_key(&keys->key, process.type);
        process_ids[id] = claim(&keys->processes, &keys->key, &own, &repeats);
        if (process_ids[id] == result->process_count) {
            process.node = unite_node(result, keys, cube, process.node, node_ids);
            cube_add_process(result, &process);
        }
    }
    instr_keys_free(&own);
    instr_map_free(&repeats);
    for (cube_id id = 0; id < cube->location_count; id++) {
        struct cube_location location = cube->locations[id];
        location.process = process_ids[location.process];
        start_key(&keys->key, location.process);
        instr_text_printf(&keys->key, "%u %s", location.thread, location.type);
        location_ids[id] = claim(&keys->locations, &keys->key, &own, &repeats);
        if (location_ids[id] == result->location_count)
            cube_add_location(result, &location);
    }
    instr_keys_free(&own);
    instr_map_free(&repeats);
    free(process_ids);
    free(node_ids);
}

static void copy_topologies(struct cube *result, const struct cube *cube,
                            const cube_id *location_ids)
{
    for (cube_id id = 0; id < cube->topology_count; id++) {
        const struct cube_topology *grid = &cube->topologies[id];
        cube_id copy =
            cube_add_topology(result, grid->name, grid->dimensions, grid->dimension_count);
        for (uint32_t point = 0; point < grid->point_count; point++)
            cube_add_point(result, copy, location_ids[grid->locations[point]],
                           grid->coordinates + (size_t)point * grid->dimension_count);
    }
}

static void unite_systems(struct cube_union *all)
{
    struct system_keys keys = {0};
    size_t largest = 0;
    for (size_t i = 0; i < all->count; i++) {
        unite_system(all->result, &keys, all->operands[i].cube, all->mappings[i].locations);
        if (all->operands[i].cube->location_count > all->operands[largest].cube->location_count)
            largest = i;
    }
    copy_topologies(all->result, all->operands[largest].cube, all->mappings[largest].locations);
    for (size_t i = 0; i < all->count; i++)
        if (all->operands[i].cube->location_count != all->result->location_count)
            cube_add_note(all->result,
                          "%s has only %u of the %u locations, and counts as zero on the others; "
                          "--collapse joins all locations into one",
                          all->operands[i].name, all->operands[i].cube->location_count,
                          all->result->location_count);
    instr_keys_free(&keys.nodes);
    instr_keys_free(&keys.processes);
    instr_keys_free(&keys.locations);
    instr_text_free(&keys.key);
}

static void collapse_systems(struct cube_union *all)
{
    struct cube *result = all->result;
    cube_id machine = cube_add_system_node(result, CUBE_NONE, "All nodes", "machine");
    cube_add_process(result, &(struct cube_process){.name = "All ranks", .node = machine});
    cube_add_location(result, &(struct cube_location){.name = CUBE_ALL_THREADS});
    for (size_t i = 0; i < all->count; i++)
        memset(all->mappings[i].locations, 0,
               all->operands[i].cube->location_count * sizeof(cube_id));
}

/* Where the result came from */

static void record_origins(struct cube_union *all, const char *operation)
{
    static const char *const facts[] = {CUBE_ATTR_COMMAND, CUBE_ATTR_DATE, CUBE_ATTR_HOSTS,
                                        CUBE_ATTR_COMPILER, CUBE_ATTR_SETTINGS};
    struct cube *result = all->result;
    struct instr_text names = {0};
    for (size_t i = 0; i < all->count; i++) {
        const struct cube_attrs *attrs = &all->operands[i].cube->attrs;
        instr_text_add(&names, i ? " " : "");
        instr_text_add_shell_word(&names, all->operands[i].name);
        if (cube_attr(attrs, CUBE_ATTR_SIGNED))
            cube_set_attr(result, &result->attrs, CUBE_ATTR_SIGNED, "true");
        for (size_t fact = 0; fact < INSTR_COUNT(facts); fact++) {
            const char *value = cube_attr(attrs, facts[fact]);
            const char *first = cube_attr(&result->attrs, facts[fact]);
            if (!value || (first && strcmp(value, first) == 0))
                continue;
            char *key = first ? instr_format("%s.%zu", facts[fact], i + 1) : NULL;
            cube_set_attr(result, &result->attrs, key ? key : facts[fact], value);
            free(key);
        }
    }
    cube_set_attr(result, &result->attrs, CUBE_ATTR_CREATOR, "instr");
    cube_set_attr(result, &result->attrs, CUBE_ATTR_OPERATION, operation);
    cube_set_attr(result, &result->attrs, CUBE_ATTR_OPERANDS, names.data);
    instr_text_free(&names);
}

static void keep_members(struct cube_union *all)
{
    static const char *const kept[] = {"instr.sources.json", CUBE_MEMBER_SPEC};
    for (size_t i = 0; i < all->count; i++) {
        for (size_t k = 0; k < INSTR_COUNT(kept); k++) {
            const struct cube_member *member = cube_member(all->operands[i].cube, kept[k]);
            if (member && !cube_member(all->result, kept[k]))
                cube_set_member(all->result, kept[k], member->data, member->size);
        }
    }
}

/* Regions are known by their names. Only where one operand has several of a name, as with static
 * functions, does the file tell them apart. All are kept: a throttled one has no call node. */
static void unite_regions(struct cube_union *all, size_t operand,
                          const struct instr_keys *ambiguous)
{
    const struct cube *cube = all->operands[operand].cube;
    struct cube *result = all->result;
    struct instr_text key = {0};
    for (cube_id id = 0; id < cube->region_count; id++) {
        const struct cube_region *region = &cube->regions[id];
        key.length = 0;
        extend_key(&key, region->name);
        if (instr_keys_find_string(ambiguous, region->name) != INSTR_NO_KEY)
            extend_key(&key, instr_path_base(region->file));
        cube_id united = instr_keys_add(&all->region_keys, key.data, key.length);
        if (united == result->region_count) {
            cube_add_region(result, region);
            copy_attrs(result, &result->regions[united].attrs, &region->attrs);
        }
        result->regions[united].throttled |= region->throttled;
        all->mappings[operand].regions[id] = united;
    }
    instr_text_free(&key);
}

static void find_ambiguous_names(const struct cube *cube, struct instr_keys *ambiguous)
{
    struct instr_keys seen = {0};
    for (cube_id id = 0; id < cube->region_count; id++) {
        size_t before = seen.list.count;
        if (instr_keys_add_string(&seen, cube->regions[id].name) < before)
            instr_keys_add_string(ambiguous, cube->regions[id].name);
    }
    instr_keys_free(&seen);
}

static uint64_t call_key(const struct cube_union *all, size_t operand, cube_id cnode)
{
    const struct cube_cnode *cnodes = all->operands[operand].cube->cnodes;
    const cube_id *regions = all->mappings[operand].regions;
    cube_id parent = cnodes[cnode].parent;
    uint64_t caller = parent == CUBE_NONE ? CUBE_NONE : regions[cnodes[parent].region];
    return caller << 32 | regions[cnodes[cnode].region];
}

/* For each caller and callee, a hash of the set of their call sites. */
static struct instr_map hash_call_sites(const struct cube_union *all, size_t operand)
{
    const struct cube *cube = all->operands[operand].cube;
    struct instr_map hashes = {0}, seen = {0};
    for (cube_id id = 0; id < cube->cnode_count; id++) {
        const char *file = instr_path_base(cube->cnodes[id].file);
        uint64_t call = call_key(all, operand, id);
        uint64_t site = instr_hash(instr_hash_bytes(file, strlen(file)) ^ cube->cnodes[id].line);
        if ((*instr_map_slot(&seen, instr_hash(call) ^ site))++ == 0)
            *instr_map_slot(&hashes, call) += site;
    }
    instr_map_free(&seen);
    return hashes;
}

/* An edit moves call sites, and equal calls must still meet. So sites tell a caller's calls of one
 * callee apart only where all operands agree on them. */
static void find_moved_calls(struct cube_union *all)
{
    struct instr_map first = {0};
    for (size_t i = 0; i < all->count; i++) {
        struct instr_map hashes = hash_call_sites(all, i);
        struct instr_map_entry call;
        for (size_t position = 0; instr_map_next(&hashes, &position, &call);) {
            const uint64_t *known = instr_map_find(&first, call.key);
            if (!known)
                *instr_map_slot(&first, call.key) = call.value;
            else if (*known != call.value)
                instr_map_slot(&all->moved_calls, call.key);
        }
        instr_map_free(&hashes);
    }
    instr_map_free(&first);
}

void cube_union_begin(struct cube_union *all, const char *operation,
                      const struct cube_operand *operands, size_t count, bool collapse)
{
    *all = (struct cube_union){
        .result = cube_new(),
        .operands = operands,
        .mappings = instr_alloc(count, sizeof *all->mappings),
        .count = count,
    };
    struct instr_keys ambiguous = {0};
    for (size_t i = 0; i < count; i++) {
        const struct cube *cube = operands[i].cube;
        all->mappings[i] = (struct cube_mapping){
            .metrics = cube_new_ids(cube->metric_count),
            .regions = cube_new_ids(cube->region_count),
            .cnodes = cube_new_ids(cube->cnode_count),
            .locations = cube_new_ids(cube->location_count),
        };
        find_ambiguous_names(cube, &ambiguous);
    }
    for (size_t i = 0; i < count; i++)
        unite_regions(all, i, &ambiguous);
    instr_keys_free(&ambiguous);
    find_moved_calls(all);
    if (collapse)
        collapse_systems(all);
    else
        unite_systems(all);
    record_origins(all, operation);
    keep_members(all);
}

struct cube *cube_union_end(struct cube_union *all)
{
    for (size_t i = 0; i < all->count; i++) {
        free(all->mappings[i].metrics);
        free(all->mappings[i].regions);
        free(all->mappings[i].cnodes);
        free(all->mappings[i].locations);
    }
    free(all->mappings);
    instr_keys_free(&all->region_keys);
    instr_keys_free(&all->cnode_keys);
    instr_map_free(&all->moved_calls);
    return all->result;
}

static bool same_unit(const char *a, const char *b)
{
    static const char *const counts[] = {"", "#", "occ"};
    int plain = 0;
    for (size_t i = 0; i < INSTR_COUNT(counts); i++)
        plain += (strcmp(a, counts[i]) == 0) + (strcmp(b, counts[i]) == 0);
    return plain == 2 || strcasecmp(a, b) == 0;
}

bool cube_metrics_agree(const struct cube_metric *a, const struct cube_metric *b)
{
    return a->aggregation == b->aggregation && same_unit(a->unit, b->unit);
}

void cube_union_add_metric(struct cube_union *all, size_t operand, cube_id metric)
{
    struct cube *result = all->result;
    cube_id *ids = all->mappings[operand].metrics;
    struct cube_metric copy = all->operands[operand].cube->metrics[metric];
    cube_id id = cube_find_metric(result, copy.name);
    if (id != CUBE_NONE) {
        if (cube_metrics_agree(&result->metrics[id], &copy))
            ids[metric] = id;
        else
            cube_add_note(result, "metric %s of %s is left out: it has another unit or type there",
                          copy.name, all->operands[operand].name);
        return;
    }
    if (copy.parent != CUBE_NONE)
        copy.parent = ids[copy.parent];
    if (copy.aggregation == CUBE_RATIO) {
        copy.numerator = ids[copy.numerator];
        copy.denominator = ids[copy.denominator];
        if (copy.numerator == CUBE_NONE || copy.denominator == CUBE_NONE)
            return;
    }
    ids[metric] = cube_add_metric(result, &copy);
    copy_attrs(result, &result->metrics[ids[metric]].attrs, &copy.attrs);
}

void cube_union_add_cnode(struct cube_union *all, size_t operand, cube_id cnode, cube_id parent)
{
    struct cube *result = all->result;
    const struct cube_cnode *from = &all->operands[operand].cube->cnodes[cnode];
    cube_id region = all->mappings[operand].regions[from->region];
    bool has_site = parent != CUBE_NONE || from->parent == CUBE_NONE;

    struct instr_text key = {0};
    start_key(&key, parent);
    instr_text_append(&key, &region, sizeof region);
    if (has_site && !instr_map_find(&all->moved_calls, call_key(all, operand, cnode))) {
        instr_text_append(&key, &from->line, sizeof from->line);
        extend_key(&key, instr_path_base(from->file));
    }
    for (uint32_t i = 0; i < from->parameters.count; i++) {
        extend_key(&key, from->parameters.items[i].key);
        extend_key(&key, from->parameters.items[i].value);
    }
    cube_id id = instr_keys_add(&all->cnode_keys, key.data, key.length);
    instr_text_free(&key);
    if (id == result->cnode_count) {
        cube_add_cnode(result, parent, region, has_site ? from->file : NULL,
                       has_site ? from->line : 0);
        copy_attrs(result, &result->cnodes[id].attrs, &from->attrs);
        copy_attrs(result, &result->cnodes[id].parameters, &from->parameters);
    }
    all->mappings[operand].cnodes[cnode] = id;
}
