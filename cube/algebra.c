#include "cube/algebra.h"

#include "common/text.h"
#include "cube/io.h"
#include "cube/unite.h"

#include <sys/stat.h>

/* Maps an operand's metrics, or with `wanted` those that it marks. */
static void add_metrics(struct cube_union *all, size_t operand, const bool *wanted)
{
    const struct cube *cube = all->operands[operand].cube;
    for (int ratios = 0; ratios <= 1; ratios++)
        for (cube_id id = 0; id < cube->metric_count; id++)
            if ((cube->metrics[id].aggregation == CUBE_RATIO) == ratios && (!wanted || wanted[id]))
                cube_union_add_metric(all, operand, id);
}

/* Score-P names the root after the program, so two builds may differ in that alone. */
static bool has_program_root(const struct cube *cube)
{
    cube_id root = cube->cnode_roots.first_child;
    return root != CUBE_NONE && root == cube->cnode_roots.last_child &&
           strcmp(cube->regions[cube->cnodes[root].region].role, "artificial") == 0;
}

static void add_call_trees(struct cube_union *all)
{
    for (size_t i = 0; i < all->count; i++) {
        const struct cube *cube = all->operands[i].cube;
        cube_id *ids = all->mappings[i].cnodes;
        bool shares_root = i > 0 && has_program_root(cube) && has_program_root(all->result);
        for (cube_id id = 0; id < cube->cnode_count; id++) {
            cube_id parent = cube->cnodes[id].parent;
            if (parent == CUBE_NONE && shares_root)
                ids[id] = all->result->cnode_roots.first_child;
            else
                cube_union_add_cnode(all, i, id, parent == CUBE_NONE ? CUBE_NONE : ids[parent]);
        }
    }
}

/* Combines the rows of `first` and of those that `next` chains to it, in the result's locations. */
static void project(const struct cube_union *all, size_t operand, const struct cube *cube,
                    cube_id metric, cube_id first, const cube_id *next, double *cells)
{
    const cube_id *locations = all->mappings[operand].locations;
    memset(cells, 0, all->result->location_count * sizeof *cells);
    for (cube_id cnode = first; cnode != CUBE_NONE; cnode = next[cnode]) {
        CUBE_ROW(row, cube, metric, cnode);
        for (cube_id i = 0; row && i < cube->location_count; i++)
            cells[locations[i]] =
                cube_combine(cube->metrics[metric].aggregation, cells[locations[i]], row[i]);
    }
}

/* Adds `weight` times an operand's values of one metric, which `cube` has, to the result. `skipped`
 * may be NULL. */
static void add_values(struct cube_union *all, size_t operand, const struct cube *cube,
                       cube_id metric, double weight, const bool *skipped)
{
    const struct cube_mapping *mapping = &all->mappings[operand];
    struct cube *result = all->result;
    cube_id *first = cube_new_ids(result->cnode_count), *next = cube_new_ids(cube->cnode_count);
    for (cube_id cnode = cube->cnode_count; cnode-- > 0;) {
        cube_id target = mapping->cnodes[cnode];
        if (target == CUBE_NONE || !cube_has_row(cube, metric, cnode) ||
            (skipped && skipped[cnode]))
            continue;
        next[cnode] = first[target];
        first[target] = cnode;
    }
    double *cells = instr_alloc(result->location_count, sizeof *cells);
    for (cube_id target = 0; target < result->cnode_count; target++) {
        if (first[target] == CUBE_NONE)
            continue;
        project(all, operand, cube, metric, first[target], next, cells);
        double *row = cube_writable_row(result, mapping->metrics[metric], target);
        for (cube_id location = 0; location < result->location_count; location++)
            row[location] += weight * cells[location];
        cube_pack_row(result, mapping->metrics[metric], target);
        cube_share_equal_row(result, mapping->metrics[metric], target);
    }
    free(cells);
    free(next);
    free(first);
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Two partial sums are the same quantity only if they lack the same parts. */
static bool same_parts(const struct cube_metric *a, const struct cube_metric *b)
{
    return same_text(cube_attr(&a->attrs, CUBE_ATTR_PARTIAL),
                     cube_attr(&b->attrs, CUBE_ATTR_PARTIAL));
}

/* Marks the metrics that `other` has too, and notes the rest: absent is not zero. */
static bool *common_metrics(struct cube *result, struct cube_operand operand,
                            const struct cube *other)
{
    enum { MAX_NAMED = 8 };
    bool *common = instr_alloc(operand.cube->metric_count, sizeof *common);
    struct instr_text names = {0};
    size_t count = 0;
    for (cube_id id = 0; id < operand.cube->metric_count; id++) {
        const struct cube_metric *metric = &operand.cube->metrics[id];
        if (metric->aggregation == CUBE_RATIO)
            continue;
        cube_id twin = cube_find_metric(other, metric->name);
        common[id] = twin != CUBE_NONE && cube_metrics_agree(metric, &other->metrics[twin]) &&
                     same_parts(metric, &other->metrics[twin]);
        if (!common[id] && count++ < MAX_NAMED)
            instr_text_printf(&names, "%s%s", names.length ? ", " : "", metric->name);
    }
    if (count > MAX_NAMED)
        instr_text_printf(&names, " and %zu more", count - MAX_NAMED);
    if (count > 0)
        cube_add_note(result, "left out, since only %s has them: %s", operand.name, names.data);
    instr_text_free(&names);
    return common;
}

struct cube *cube_diff(struct cube_operand a, struct cube_operand b, bool collapse,
                       struct instr_error *err)
{
    const struct cube_operand operands[] = {a, b};
    struct cube_union all;
    cube_union_begin(&all, "diff", operands, 2, collapse);
    cube_set_attr(all.result, &all.result->attrs, CUBE_ATTR_SIGNED, "true");
    add_call_trees(&all);
    for (size_t i = 0; i < 2; i++) {
        bool *common = common_metrics(all.result, operands[i], operands[1 - i].cube);
        add_metrics(&all, i, common);
        for (cube_id id = 0; id < operands[i].cube->metric_count; id++)
            if (common[id])
                add_values(&all, i, operands[i].cube, id, i == 0 ? 1 : -1, NULL);
        free(common);
    }
    struct cube *result = cube_union_end(&all);
    if (result->metric_count > 0)
        return result;
    cube_free(result);
    instr_fail(err, NULL, 0, "%s and %s have no metric in common", a.name, b.name);
    return NULL;
}

void cube_shelve(struct cube *cube, const char *path)
{
    char *file = cube_result_path(path);
    struct stat status;
    if (stat(file, &status) == 0 && S_ISREG(status.st_mode))
        cube->shelf = cube_string(cube, file);
    for (cube_id metric = 0; cube->shelf && metric < cube->metric_count; metric++)
        for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++)
            cube_clear_row(cube, metric, cnode);
    free(file);
}

/* Replaces `*values` by the operand with its values; by NULL if it has them itself. */
static int fetch(const struct cube *cube, struct cube **values, struct instr_error *err)
{
    cube_free(*values);
    *values = cube->shelf ? cube_read(cube->shelf, err) : NULL;
    if (!*values)
        return cube->shelf ? -1 : 0;
    if ((*values)->metric_count != cube->metric_count ||
        (*values)->cnode_count != cube->cnode_count ||
        (*values)->location_count != cube->location_count)
        return instr_fail(err, cube->shelf, 0, "changed while it was read");
    return 0;
}

static struct cube *conclude(struct cube_union *all, struct cube *values, int rc)
{
    cube_free(values);
    struct cube *result = cube_union_end(all);
    if (rc == 0)
        return result;
    cube_free(result);
    return NULL;
}

struct cube *cube_merge(const struct cube_operand *operands, size_t count, bool collapse,
                        struct instr_error *err)
{
    struct cube_union all;
    cube_union_begin(&all, "merge", operands, count, collapse);
    add_call_trees(&all);
    struct cube *values = NULL;
    int rc = 0;
    for (size_t i = 0; i < count && (rc = fetch(operands[i].cube, &values, err)) == 0; i++) {
        cube_id first_new = all.result->metric_count;
        add_metrics(&all, i, NULL);
        for (cube_id id = 0; id < operands[i].cube->metric_count; id++) {
            cube_id target = all.mappings[i].metrics[id];
            if (target != CUBE_NONE && target >= first_new)
                add_values(&all, i, values ? values : operands[i].cube, id, 1, NULL);
        }
    }
    return conclude(&all, values, rc);
}

static void divide_rows(struct cube *result, cube_id metric, size_t divisor)
{
    for (cube_id cnode = 0; divisor > 1 && cnode < result->cnode_count; cnode++) {
        if (!cube_has_row(result, metric, cnode))
            continue;
        double *row = cube_writable_row(result, metric, cnode);
        for (cube_id location = 0; location < result->location_count; location++)
            row[location] /= (double)divisor;
        cube_pack_row(result, metric, cnode);
        cube_share_equal_row(result, metric, cnode);
    }
}

struct cube *cube_mean(const struct cube_operand *operands, size_t count, bool collapse,
                       struct instr_error *err)
{
    struct cube_union all;
    cube_union_begin(&all, "mean", operands, count, collapse);
    add_call_trees(&all);
    for (size_t i = 0; i < count; i++)
        add_metrics(&all, i, NULL);

    struct cube *result = all.result;
    size_t *runs = instr_alloc(result->metric_count, sizeof *runs);
    struct cube *values = NULL;
    int rc = 0;
    for (size_t i = 0; i < count && (rc = fetch(operands[i].cube, &values, err)) == 0; i++) {
        for (cube_id id = 0; id < operands[i].cube->metric_count; id++) {
            cube_id target = all.mappings[i].metrics[id];
            if (target == CUBE_NONE ||
                !same_parts(&operands[i].cube->metrics[id], &result->metrics[target]))
                continue;
            add_values(&all, i, values ? values : operands[i].cube, id, 1, NULL);
            runs[target]++;
        }
    }
    for (cube_id id = 0; id < result->metric_count; id++)
        divide_rows(result, id, runs[id]);
    free(runs);
    return conclude(&all, values, rc);
}

/* Maps the call tree. Returns which nodes leave their values to a caller. */
static bool *add_cut_tree(struct cube_union *all, const enum cube_cut *cuts)
{
    const struct cube *cube = all->operands[0].cube;
    cube_id *ids = all->mappings[0].cnodes;
    bool *folded = instr_alloc(cube->cnode_count, sizeof *folded);
    bool reroots = false;
    for (cube_id id = 0; id < cube->region_count; id++)
        reroots |= cuts[id] == CUBE_CUT_ROOT;

    for (cube_id id = 0; id < cube->cnode_count; id++) {
        cube_id parent = cube->cnodes[id].parent;
        cube_id caller = parent == CUBE_NONE ? CUBE_NONE : ids[parent];
        enum cube_cut cut = cuts[cube->cnodes[id].region];
        folded[id] = cut == CUBE_CUT_PRUNE ||
                     (caller != CUBE_NONE &&
                      (folded[parent] || cuts[cube->cnodes[parent].region] == CUBE_CUT_LEAF));
        if (folded[id])
            ids[id] = caller;
        else if (caller != CUBE_NONE || (reroots ? cut == CUBE_CUT_ROOT : parent == CUBE_NONE))
            cube_union_add_cnode(all, 0, id, caller);
    }
    return folded;
}

struct cube *cube_cut(struct cube_operand operand, const enum cube_cut *cuts, bool collapse,
                      struct instr_error *err)
{
    struct cube_union all;
    cube_union_begin(&all, "cut", &operand, 1, collapse);
    bool *folded = add_cut_tree(&all, cuts);
    add_metrics(&all, 0, NULL);
    for (cube_id id = 0; id < operand.cube->metric_count; id++) {
        const struct cube_metric *metric = &operand.cube->metrics[id];
        /* Visits and extremes describe the calls of one region, and say nothing of its caller. */
        bool stays = metric->aggregation != CUBE_SUM || strcmp(metric->name, "visits") == 0;
        if (metric->aggregation != CUBE_RATIO)
            add_values(&all, 0, operand.cube, id, 1, stays ? folded : NULL);
    }
    free(folded);
    struct cube *result = cube_union_end(&all);
    if (result->cnode_count > 0)
        return result;
    cube_free(result);
    instr_fail(err, operand.name, 0, "the cut leaves no call path");
    return NULL;
}
