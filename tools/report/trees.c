/* The origin, and the metric, call and system trees as text. */
#include "tools/report/report.h"

#include "common/path.h"
#include "common/text.h"
#include "cube/counters.h"

#include <math.h>

enum { MAX_SYSTEM_ROWS = 32 };

void instr_report_origin(const struct instr_report *report)
{
    static const struct {
        const char *label, *key;
    } facts[] = {
        {"Command", CUBE_ATTR_COMMAND},     {"Date", CUBE_ATTR_DATE},
        {"Hosts", CUBE_ATTR_HOSTS},         {"Compiler", CUBE_ATTR_COMPILER},
        {"Settings", CUBE_ATTR_SETTINGS},   {"Creator", CUBE_ATTR_CREATOR},
        {"Operation", CUBE_ATTR_OPERATION}, {"Operands", CUBE_ATTR_OPERANDS},
    };
    const struct cube *cube = report->cube;
    struct instr_table table = instr_table_of_terms();
    for (size_t i = 0; i < INSTR_COUNT(facts); i++) {
        const char *value = cube_attr(&cube->attrs, facts[i].key);
        if (value && *value)
            instr_table_add(&table, instr_cell_text(facts[i].label), instr_cell_text(value));
    }
    instr_table_add(&table, instr_cell_text("Size"),
                    instr_cell_format("processes %u, locations %u, call paths %u",
                                      cube->process_count, cube->location_count,
                                      cube->cnode_count));
    instr_table_print(&table, stdout);
}

/* A value, its share and a name, with no header. */
static const struct instr_column plain_columns[] = {
    {.title = ""}, {.title = ""}, {"", .layout = INSTR_LEFT}};

/* Shares of a difference, a ratio or an extreme mean nothing. */
static bool has_shares(const struct cube *cube, cube_id metric)
{
    return cube->metrics[metric].aggregation == CUBE_SUM &&
           !cube_attr(&cube->attrs, CUBE_ATTR_SIGNED);
}

static struct instr_cell share_cell(const struct cube *cube, cube_id metric, double value,
                                    double whole)
{
    return has_shares(cube, metric) && whole != 0 ? instr_cell_percent(value, whole, 1)
                                                  : instr_cell_none("");
}

static void add_with_share(struct instr_table *table, const struct cube *cube, cube_id metric,
                           double value, double whole)
{
    instr_table_add(table, instr_cell_value(&cube->metrics[metric], value),
                    share_cell(cube, metric, value, whole));
}

static struct instr_cell metric_cell(const struct cube_metric *metric)
{
    struct instr_text aside = {0};
    if (strcmp(metric->name, metric->title) != 0)
        instr_text_printf(&aside, "  %s", metric->name);
    const char *partial = cube_attr(&metric->attrs, CUBE_ATTR_PARTIAL);
    if (partial)
        instr_text_printf(&aside, " (partial: %s)", partial);
    struct instr_cell cell = instr_cell_node(metric->links.depth, metric->title, aside.data);
    instr_text_free(&aside);
    return cell;
}

void instr_report_metric_tree(const struct instr_report *report)
{
    const struct cube *cube = report->cube;
    double *totals = instr_alloc(cube->metric_count, sizeof *totals);
    bool *shown = instr_alloc(cube->metric_count, sizeof *shown);
    for (cube_id id = 0; id < cube->metric_count; id++)
        totals[id] = cube_total(cube, id);
    for (cube_id id = cube->metric_count; id-- > 0;) {
        const struct cube_metric *metric = &cube->metrics[id];
        double least = report->threshold * fabs(totals[cube_root_metric(cube, id)]);
        /* A counter that counted nothing is still news; a wait state that never happened is not. */
        shown[id] |= !metric->hidden && (cube_attr(&metric->attrs, CUBE_ATTR_COUNTER) ||
                                         (totals[id] != 0 && fabs(totals[id]) >= least));
        if (shown[id] && metric->parent != CUBE_NONE)
            shown[metric->parent] = true;
    }

    instr_print_heading(stdout, "Metrics");
    struct instr_table table = {INSTR_COLUMNS(plain_columns), .indent = 2};
    for (cube_id id = cube->metric_roots.first_child; id != CUBE_NONE;
         id = cube_next_metric(cube, id, CUBE_NONE)) {
        const struct cube_metric *metric = &cube->metrics[id];
        if (!shown[id])
            continue;
        bool in_tree = metric->parent != CUBE_NONE || metric->links.first_child != CUBE_NONE;
        add_with_share(&table, cube, id, totals[id],
                       in_tree ? totals[cube_root_metric(cube, id)] : 0);
        instr_table_add(&table, metric_cell(metric));
    }
    instr_table_print(&table, stdout);
    free(shown);
    free(totals);
}

/* What decides whether a call node gets a row: for a ratio, its denominator. */
static cube_id weighing_metric(const struct cube *cube, cube_id metric)
{
    const struct cube_metric *m = &cube->metrics[metric];
    return m->aggregation == CUBE_RATIO ? m->denominator : metric;
}

/* Sums of magnitudes, so that gains and losses below a node do not hide each other. */
static double *subtree_weights(const struct cube *cube, cube_id metric, double *whole)
{
    double *weights = instr_cnode_totals(cube, weighing_metric(cube, metric), false);
    *whole = 0;
    for (cube_id id = 0; id < cube->cnode_count; id++) {
        weights[id] = fabs(weights[id]);
        *whole += weights[id];
    }
    for (cube_id id = cube->cnode_count; id-- > 0;)
        if (cube->cnodes[id].parent != CUBE_NONE)
            weights[cube->cnodes[id].parent] += weights[id];
    return weights;
}

/* Pushes the siblings that deserve a row, so that the heaviest is popped first. */
static void push_siblings(const struct cube *cube, cube_id first, const double *weights,
                          double least, instr_ranking *stack)
{
    instr_ranking siblings = {0};
    for (cube_id id = first; id != CUBE_NONE; id = cube->cnodes[id].links.next_sibling)
        if (weights[id] > 0 && weights[id] >= least)
            instr_vec_push(&siblings, (struct instr_ranked){id, weights[id]});
    instr_vec_sort(&siblings, instr_heavier_first);
    for (size_t i = siblings.count; i-- > 0;)
        instr_vec_push(stack, siblings.items[i]);
    instr_vec_free(&siblings);
}

static struct instr_cell region_cell(unsigned depth, const char *name, const char *file,
                                     uint32_t line)
{
    char *place = line ? instr_format("  %s:%u", instr_path_base(file), line) : NULL;
    struct instr_cell cell = instr_cell_node(depth, name, place);
    free(place);
    return cell;
}

static struct instr_cell own_cell(const struct cube *cube, cube_id metric, cube_id region,
                                  double value)
{
    struct instr_cell cell = instr_cell_value(&cube->metrics[metric], value);
    if (value == 0 || !instr_report_is_estimate(cube, metric, region))
        return cell;
    char *plain = cell.text;
    cell.text = instr_format("~%s", plain);
    free(plain);
    return cell;
}

void instr_report_call_tree(const struct instr_report *report, cube_id metric)
{
    const struct cube *cube = report->cube;
    double whole, total = cube_total(cube, metric);
    double *weights = subtree_weights(cube, metric, &whole);
    double *inclusive = instr_cnode_totals(cube, metric, true),
           *own = instr_cnode_totals(cube, metric, false);

    instr_print_heading(stdout, "Call tree: %s", cube->metrics[metric].title);
    static const struct instr_column columns[] = {
        {.title = "total"}, {.title = "share"}, {.title = "self"}, {"", .layout = INSTR_NAME}};
    struct instr_table table = {INSTR_COLUMNS(columns), INSTR_DIM, .indent = 2};
    instr_ranking stack = {0};
    push_siblings(cube, cube->cnode_roots.first_child, weights, report->threshold * whole, &stack);
    while (stack.count > 0) {
        cube_id id = stack.items[--stack.count].id;
        const struct cube_cnode *cnode = &cube->cnodes[id];
        add_with_share(&table, cube, metric, inclusive[id], total);
        instr_table_add(&table, own_cell(cube, metric, cnode->region, own[id]),
                        region_cell(cnode->links.depth, report->labels[cnode->region], cnode->file,
                                    cnode->line));
        if (cnode->links.depth + 1 < report->depth)
            push_siblings(cube, cnode->links.first_child, weights, report->threshold * whole,
                          &stack);
    }
    instr_table_print(&table, stdout);
    instr_vec_free(&stack);
    free(own);
    free(inclusive);
    free(weights);
}

/* Combines a stored metric's values by region, or else by process. */
static double *group_totals(const struct cube *cube, cube_id metric, bool by_region)
{
    size_t count = by_region ? cube->cnode_count : cube->location_count;
    double *items = instr_alloc(count, sizeof *items);
    double *groups =
        instr_alloc(by_region ? cube->region_count : cube->process_count, sizeof *groups);
    if (by_region)
        cube_cnode_totals(cube, metric, false, items);
    else
        cube_location_totals(cube, metric, CUBE_NONE, true, items);
    for (size_t i = 0; i < count; i++) {
        double *group = &groups[by_region ? cube->cnodes[i].region : cube->locations[i].process];
        *group = cube_combine(cube->metrics[metric].aggregation, *group, items[i]);
    }
    free(items);
    return groups;
}

/* Each region's own value, or each process's. */
static double *group_values(const struct cube *cube, cube_id metric, bool by_region)
{
    const struct cube_metric *m = &cube->metrics[metric];
    if (m->aggregation != CUBE_RATIO)
        return group_totals(cube, metric, by_region);
    double *values = group_totals(cube, m->numerator, by_region);
    double *divisors = group_totals(cube, m->denominator, by_region);
    for (size_t i = 0; i < (by_region ? cube->region_count : cube->process_count); i++)
        values[i] = divisors[i] == 0 ? 0 : values[i] / divisors[i];
    free(divisors);
    return values;
}

double *instr_region_totals(const struct cube *cube, cube_id metric)
{
    return group_values(cube, metric, true);
}

void instr_report_flat_profile(const struct instr_report *report, cube_id metric)
{
    const struct cube *cube = report->cube;
    double *values = instr_region_totals(cube, metric);
    double *weights = group_totals(cube, weighing_metric(cube, metric), true);
    double whole = 0, total = cube_total(cube, metric);
    instr_ranking regions = {0};
    for (cube_id id = 0; id < cube->region_count; id++) {
        instr_vec_push(&regions, (struct instr_ranked){id, fabs(weights[id])});
        whole += fabs(weights[id]);
    }
    instr_vec_sort(&regions, instr_heavier_first);

    instr_print_heading(stdout, "Flat profile: %s", cube->metrics[metric].title);
    static const struct instr_column columns[] = {
        {.title = "self"}, {.title = "share"}, {"", .layout = INSTR_NAME}};
    struct instr_table table = {INSTR_COLUMNS(columns), INSTR_DIM, .indent = 2};
    instr_vec_each (row, &regions) {
        if (row->weight == 0 || row->weight < report->threshold * whole)
            break;
        const struct cube_region *region = &cube->regions[row->id];
        instr_table_add(&table, own_cell(cube, metric, row->id, values[row->id]),
                        share_cell(cube, metric, values[row->id], total));
        instr_table_add(&table, region_cell(0, report->labels[region - report->cube->regions],
                                            region->file, region->begin_line));
    }
    instr_table_print(&table, stdout);
    instr_vec_free(&regions);
    free(weights);
    free(values);
}

struct system_view {
    const struct cube *cube;
    cube_id metric;
    double total;
    double *processes, *locations;
    struct instr_table table;
};

static void add_process(struct system_view *view, cube_id id, bool with_threads)
{
    const struct cube *cube = view->cube;
    add_with_share(&view->table, cube, view->metric, view->processes[id], view->total);
    instr_table_add(&view->table,
                    instr_cell_format("rank %u on %s", cube->processes[id].rank,
                                      cube->system_nodes[cube->processes[id].node].name));
    for (cube_id location = 0; with_threads && location < cube->location_count; location++) {
        if (cube->locations[location].process != id)
            continue;
        add_with_share(&view->table, cube, view->metric, view->locations[location], view->total);
        instr_table_add(&view->table, instr_cell_node(1, cube->locations[location].name, NULL));
    }
}

/* Too many to list: the highest and the lowest. */
static void add_extreme_processes(struct system_view *view)
{
    enum { EACH_END = 5 };
    instr_ranking all = {0};
    for (cube_id id = 0; id < view->cube->process_count; id++)
        instr_vec_push(&all, (struct instr_ranked){id, view->processes[id]});
    instr_vec_sort(&all, instr_heavier_first);
    for (size_t i = 0; i < all.count; i++) {
        if (i < EACH_END || i + EACH_END >= all.count)
            add_process(view, all.items[i].id, false);
        else if (i == EACH_END)
            instr_table_add(
                &view->table, instr_cell_none(""), instr_cell_none(""),
                instr_cell_format("... %zu more between these", all.count - 2 * (size_t)EACH_END));
    }
    instr_vec_free(&all);
}

void instr_report_system_tree(const struct instr_report *report, cube_id metric)
{
    const struct cube *cube = report->cube;
    struct system_view view = {
        .cube = cube,
        .metric = metric,
        .total = cube_total(cube, metric),
        .processes = group_values(cube, metric, false),
        .locations = instr_alloc(cube->location_count, sizeof(double)),
        .table = {INSTR_COLUMNS(plain_columns), .indent = 2},
    };
    cube_location_totals(cube, metric, CUBE_NONE, true, view.locations);
    bool all = report->threshold == 0;
    bool with_threads = cube->location_count > cube->process_count &&
                        (all || cube->location_count <= MAX_SYSTEM_ROWS);

    instr_print_heading(stdout, "System: %s", cube->metrics[metric].title);
    if (all || cube->process_count <= MAX_SYSTEM_ROWS)
        for (cube_id id = 0; id < cube->process_count; id++)
            add_process(&view, id, with_threads);
    else
        add_extreme_processes(&view);
    instr_table_print(&view.table, stdout);
    free(view.locations);
    free(view.processes);
}
