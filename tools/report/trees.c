/* The metric, call and system trees as text. */
#include "tools/report/report.h"

#include "common/path.h"
#include "cube/counters.h"

#include <math.h>

enum { VALUE_WIDTH = 11, MAX_INDENT = 24, MAX_SYSTEM_ROWS = 32 };

struct ranked {
    cube_id id;
    double weight;
};
typedef INSTR_VEC(struct ranked) ranking;

static int heavier_first(const void *a, const void *b)
{
    const struct ranked *x = a, *y = b;
    int order = INSTR_COMPARE(y->weight, x->weight);
    return order ? order : INSTR_COMPARE(x->id, y->id);
}

void instr_report_heading(const struct instr_report *report, const char *title, cube_id metric)
{
    printf("\n%s%s", instr_style(stdout, INSTR_BOLD), title);
    if (metric != CUBE_NONE) {
        fputs(": ", stdout);
        instr_print_name(stdout, report->cube->metrics[metric].title);
    }
    printf("%s\n", instr_style(stdout, INSTR_PLAIN));
}

static void print_columns(const char *text)
{
    printf("%s%s%s\n", instr_style(stdout, INSTR_DIM), text, instr_style(stdout, INSTR_PLAIN));
}

/* Shares of a difference, a ratio or an extreme mean nothing. */
static bool has_shares(const struct cube *cube, cube_id metric)
{
    return cube->metrics[metric].aggregation == CUBE_SUM &&
           !cube_attr(&cube->attrs, CUBE_ATTR_SIGNED);
}

static void print_value(const struct cube *cube, cube_id metric, double value)
{
    printf("%*s", VALUE_WIDTH, instr_value_text(&cube->metrics[metric], value).text);
}

static void print_with_share(const struct cube *cube, cube_id metric, double value, double whole)
{
    print_value(cube, metric, value);
    if (has_shares(cube, metric) && whole != 0)
        printf(" %6.1f%%", 100 * value / whole);
    else
        printf("%8s", "");
}

/* Returns the columns used. */
static int print_indent(uint32_t depth)
{
    return printf("  %*s", 2 * (int)(depth < MAX_INDENT ? depth : MAX_INDENT), "");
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

    instr_report_heading(report, "Metrics", CUBE_NONE);
    for (cube_id id = cube->metric_roots.first_child; id != CUBE_NONE;
         id = cube_next_metric(cube, id, CUBE_NONE)) {
        const struct cube_metric *metric = &cube->metrics[id];
        if (!shown[id])
            continue;
        bool in_tree = metric->parent != CUBE_NONE || metric->links.first_child != CUBE_NONE;
        print_with_share(cube, id, totals[id], in_tree ? totals[cube_root_metric(cube, id)] : 0);
        print_indent(metric->links.depth);
        instr_print_name(stdout, metric->title);
        fputs(instr_style(stdout, INSTR_DIM), stdout);
        if (strcmp(metric->name, metric->title) != 0) {
            fputs("  ", stdout);
            instr_print_name(stdout, metric->name);
        }
        const char *partial = cube_attr(&metric->attrs, CUBE_ATTR_PARTIAL);
        if (partial) {
            fputs(" (partial: ", stdout);
            instr_print_name(stdout, partial);
            putchar(')');
        }
        printf("%s\n", instr_style(stdout, INSTR_PLAIN));
    }
    free(shown);
    free(totals);
}

/* What decides whether a call node gets a row: for a ratio, its denominator. */
static cube_id weighing_metric(const struct cube *cube, cube_id metric)
{
    const struct cube_metric *m = &cube->metrics[metric];
    return m->aggregation == CUBE_RATIO ? m->denominator : metric;
}

static double *cnode_totals(const struct cube *cube, cube_id metric, bool with_callees)
{
    double *totals = instr_alloc(cube->cnode_count, sizeof *totals);
    cube_cnode_totals(cube, metric, with_callees, totals);
    return totals;
}

/* Sums of magnitudes, so that gains and losses below a node do not hide each other. */
static double *subtree_weights(const struct cube *cube, cube_id metric, double *whole)
{
    double *weights = cnode_totals(cube, weighing_metric(cube, metric), false);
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
                          double least, ranking *stack)
{
    ranking siblings = {0};
    for (cube_id id = first; id != CUBE_NONE; id = cube->cnodes[id].links.next_sibling)
        if (weights[id] > 0 && weights[id] >= least)
            instr_vec_push(&siblings, (struct ranked){id, weights[id]});
    instr_vec_sort(&siblings, heavier_first);
    for (size_t i = siblings.count; i-- > 0;)
        instr_vec_push(stack, siblings.items[i]);
    instr_vec_free(&siblings);
}

static void print_region(const struct instr_report *report, const char *name, const char *file,
                         uint32_t line, int used)
{
    char *place = line ? instr_format("  %s:%u", instr_path_base(file), line) : instr_strdup("");
    instr_print_shortened(stdout, name, report->width - used - (int)strlen(place));
    fputs(instr_style(stdout, INSTR_DIM), stdout);
    instr_print_name(stdout, place);
    printf("%s\n", instr_style(stdout, INSTR_PLAIN));
    free(place);
}

void instr_report_call_tree(const struct instr_report *report, cube_id metric)
{
    const struct cube *cube = report->cube;
    double whole, total = cube_total(cube, metric);
    double *weights = subtree_weights(cube, metric, &whole);
    double *inclusive = cnode_totals(cube, metric, true), *own = cnode_totals(cube, metric, false);

    instr_report_heading(report, "Call tree", metric);
    print_columns("      total   share       self");
    ranking stack = {0};
    push_siblings(cube, cube->cnode_roots.first_child, weights, report->threshold * whole, &stack);
    while (stack.count > 0) {
        cube_id id = stack.items[--stack.count].id;
        const struct cube_cnode *cnode = &cube->cnodes[id];
        print_with_share(cube, metric, inclusive[id], total);
        print_value(cube, metric, own[id]);
        int used = 2 * VALUE_WIDTH + 8 + print_indent(cnode->links.depth);
        print_region(report, cube_cnode_name(cube, id), cnode->file, cnode->line, used);
        if (cnode->links.depth + 1 < report->depth)
            push_siblings(cube, cnode->links.first_child, weights, report->threshold * whole,
                          &stack);
    }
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

void instr_report_flat_profile(const struct instr_report *report, cube_id metric)
{
    const struct cube *cube = report->cube;
    double *values = group_values(cube, metric, true);
    double *weights = group_totals(cube, weighing_metric(cube, metric), true);
    double whole = 0, total = cube_total(cube, metric);
    ranking regions = {0};
    for (cube_id id = 0; id < cube->region_count; id++) {
        instr_vec_push(&regions, (struct ranked){id, fabs(weights[id])});
        whole += fabs(weights[id]);
    }
    instr_vec_sort(&regions, heavier_first);

    instr_report_heading(report, "Flat profile", metric);
    print_columns("       self   share");
    instr_vec_each (row, &regions) {
        if (row->weight == 0 || row->weight < report->threshold * whole)
            break;
        const struct cube_region *region = &cube->regions[row->id];
        print_with_share(cube, metric, values[row->id], total);
        print_region(report, region->name, region->file, region->begin_line,
                     VALUE_WIDTH + 8 + print_indent(0));
    }
    instr_vec_free(&regions);
    free(weights);
    free(values);
}

struct system_view {
    const struct cube *cube;
    cube_id metric;
    double total;
    double *processes, *locations;
};

static void print_process(const struct system_view *view, cube_id id, bool with_threads)
{
    const struct cube *cube = view->cube;
    print_with_share(cube, view->metric, view->processes[id], view->total);
    printf("  rank %u on ", cube->processes[id].rank);
    instr_print_name(stdout, cube->system_nodes[cube->processes[id].node].name);
    putchar('\n');
    for (cube_id location = 0; with_threads && location < cube->location_count; location++) {
        if (cube->locations[location].process != id)
            continue;
        print_with_share(cube, view->metric, view->locations[location], view->total);
        print_indent(1);
        instr_print_name(stdout, cube->locations[location].name);
        putchar('\n');
    }
}

/* Too many to list: the highest and the lowest. */
static void print_extreme_processes(const struct system_view *view)
{
    enum { EACH_END = 5 };
    ranking all = {0};
    for (cube_id id = 0; id < view->cube->process_count; id++)
        instr_vec_push(&all, (struct ranked){id, view->processes[id]});
    instr_vec_sort(&all, heavier_first);
    for (size_t i = 0; i < all.count; i++) {
        if (i < EACH_END || i + EACH_END >= all.count)
            print_process(view, all.items[i].id, false);
        else if (i == EACH_END)
            printf("%*s  ... %zu more between these\n", VALUE_WIDTH + 8, "",
                   all.count - 2 * (size_t)EACH_END);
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
    };
    cube_location_totals(cube, metric, CUBE_NONE, true, view.locations);
    bool all = report->threshold == 0;
    bool with_threads = cube->location_count > cube->process_count &&
                        (all || cube->location_count <= MAX_SYSTEM_ROWS);

    instr_report_heading(report, "System", metric);
    if (all || cube->process_count <= MAX_SYSTEM_ROWS)
        for (cube_id id = 0; id < cube->process_count; id++)
            print_process(&view, id, with_threads);
    else
        print_extreme_processes(&view);
    free(view.locations);
    free(view.processes);
}
