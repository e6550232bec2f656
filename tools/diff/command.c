/* instr diff: A - B, what got better and worse, and a regression gate. */
#include "cube/gate.h"
#include "cube/lookup.h"
#include "tools/support/algebra.h"
#include "tools/support/command.h"

#include <math.h>

enum { MAX_ROWS = 8 };
/* Smaller changes, as a share of the whole, are not listed. */
#define LEAST_SHARE 0.001

struct comparison {
    const struct cube *a, *b, *difference;
};

static double total_of(const struct cube *cube, const char *name)
{
    return cube_total(cube, cube_find_metric(cube, name));
}

static struct instr_cell amount_cell(const struct cube_metric *metric, double amount, bool judged)
{
    enum instr_style style = !judged ? INSTR_PLAIN : amount > 0 ? INSTR_RED : INSTR_GREEN;
    return instr_cell_styled(style, instr_cell_real(amount, "%s%s", amount > 0 ? "+" : "",
                                                    instr_value_text(metric, amount).text));
}

static void add_metric(struct instr_table *table, const struct cube_metric *metric, double after,
                       double before)
{
    instr_table_add(
        table, amount_cell(metric, after - before, strcmp(metric->unit, "sec") == 0),
        before != 0 ? instr_cell_format("%+.1f%%", 100 * (after - before) / fabs(before))
                    : instr_cell_none("new"),
        instr_cell_value(metric, after), instr_cell_value(metric, before),
        instr_cell_node(metric->links.depth, metric->title,
                        cube_attr(&metric->attrs, CUBE_ATTR_PARTIAL) ? " (partial)" : NULL));
}

/* Returns whether any metric changed. Ratios have no difference, so they come from the operands. */
static bool print_metrics(const struct comparison *comparison)
{
    const struct cube *a = comparison->a;
    static const struct instr_column columns[] = {{.title = "A - B"},
                                                  {.title = "of B"},
                                                  {.title = "A"},
                                                  {.title = "B"},
                                                  {"Metric", .layout = INSTR_LEFT}};
    struct instr_table table = {INSTR_COLUMNS(columns), INSTR_BOLD, .indent = 2};
    for (cube_id id = a->metric_roots.first_child; id != CUBE_NONE;
         id = cube_next_metric(a, id, CUBE_NONE)) {
        const struct cube_metric *metric = &a->metrics[id];
        const struct cube *holder =
            metric->aggregation == CUBE_RATIO ? comparison->b : comparison->difference;
        if (metric->hidden || metric->aggregation == CUBE_MIN || metric->aggregation == CUBE_MAX ||
            cube_find_metric(holder, metric->name) == CUBE_NONE)
            continue;
        double after = cube_total(a, id), before = total_of(comparison->b, metric->name);
        double whole = metric->parent == CUBE_NONE ? 0 : cube_total(a, cube_root_metric(a, id));
        if (fabs(after - before) <= fmax(LEAST_SHARE * fabs(whole), 1e-12 * fabs(before)))
            continue;
        add_metric(&table, metric, after, before);
    }
    if (table.cells.count == 0)
        return false;
    putchar('\n');
    instr_table_print(&table, stdout);
    return true;
}

/* The largest of the `amounts` by call node that have this sign. Returns whether any is listed. */
static bool print_paths(const struct comparison *comparison, cube_id id, const double *amounts,
                        bool worse)
{
    const struct cube *cube = comparison->difference;
    const struct cube_metric *metric = &cube->metrics[id];
    double least = LEAST_SHARE * fabs(total_of(comparison->b, metric->name));
    instr_ranking changes = {0};
    for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++)
        if (fabs(amounts[cnode]) > least && (amounts[cnode] > 0) == worse)
            instr_vec_push(&changes, {cnode, fabs(amounts[cnode])});
    if (changes.count == 0)
        return false;
    instr_vec_sort(&changes, instr_heavier_first);

    static const struct instr_column columns[] = {{.title = ""}, {"", .layout = INSTR_PATH}};
    struct instr_table table = {INSTR_COLUMNS(columns), .indent = 2};
    for (size_t i = 0; i < changes.count && i < MAX_ROWS; i++)
        instr_table_add(&table, amount_cell(metric, amounts[changes.items[i].id], true),
                        instr_cell_take(cube_callpath(cube, changes.items[i].id, INSTR_STEP)));
    instr_print_heading(stdout, worse ? "Worse in A: more %s" : "Better in A: less %s",
                        metric->name);
    instr_table_print(&table, stdout);
    instr_vec_free(&changes);
    return true;
}

/* Returns the exit status. */
static int apply_gates(const struct comparison *comparison, const struct cube_gate *gates,
                       size_t count)
{
    int status = INSTR_EXIT_DONE;
    for (size_t i = 0; i < count; i++) {
        struct instr_error err;
        if (cube_gate_check(&gates[i], comparison->a, comparison->b, &err) != 0)
            status = instr_error_print(&err);
    }
    return status;
}

static int print_and_save(const struct comparison *comparison, const struct cube_operand *operands,
                          const char *metric_name, const char *output, struct instr_error *err)
{
    const struct cube *difference = comparison->difference;
    cube_id metric = metric_name ? cube_lookup_metric(difference, metric_name, err)
                                 : instr_main_metric(difference);
    if (metric == CUBE_NONE)
        return -1;
    if (strcmp(output, "-") != 0) {
        printf("A: %s\nB: %s\n", operands[0].name, operands[1].name);
        double *amounts = instr_cnode_totals(difference, metric, false);
        bool changed = print_metrics(comparison);
        changed |= print_paths(comparison, metric, amounts, true);
        changed |= print_paths(comparison, metric, amounts, false);
        free(amounts);
        if (!changed)
            puts("\nNo metric's total changed.");
        instr_print_throttled(stdout, difference);
        fflush(stdout);
    }
    return instr_save_result(difference, output, err);
}

static struct cube_gate *parse_gates(const instr_words *conditions)
{
    struct cube_gate *gates = instr_alloc(conditions->count, sizeof *gates);
    struct instr_error err;
    for (size_t i = 0; i < conditions->count; i++)
        if (cube_gate_parse(&gates[i], conditions->items[i], &err) < 0)
            instr_usage_error("%s", err.text);
    return gates;
}

static int run(int argc, char **argv)
{
    const char *chosen = NULL, *metric = NULL;
    bool collapse = false;
    instr_words conditions = {0};
    const struct instr_option options[] = {
        {"output", 'o', "FILE", "Where the result goes; by default diff.cubex.", .text = &chosen},
        {"metric", 'm', "NAME", "The metric whose call paths are listed; by default time.",
         .text = &metric},
        {"fail-if", 0, "CONDITION",
         "Exit with 1 if a metric's total changed so: 'time>5%' (of B), 'mpi>0.2s', 'IPC<-10%'. "
         "May be repeated.",
         .list = &conditions},
        INSTR_COLLAPSE_OPTION(&collapse),
        {0},
    };
    const struct instr_cli cli = {
        .name = "instr diff",
        .usage = "A B [OPTION]...",
        .description = "Writes A - B as a result of its own, and prints what got better and worse. "
                       "Give the new run first: a positive value is then a cost that grew.",
        .example = "instr diff instr-app-2 instr-app-1 --fail-if 'time>5%'",
        .options = options,
        .min_operands = 2,
        .max_operands = 2,
    };
    instr_cli_parse(&cli, argc, argv);
    struct cube_gate *gates = parse_gates(&conditions);

    struct instr_error err;
    char *output = instr_result_name(chosen, "diff");
    struct cube_operand *operands = instr_load_operands(argv, 2, output, &err);
    struct cube *difference = operands ? cube_diff(operands[0], operands[1], collapse, &err) : NULL;
    int status;
    if (difference) {
        struct comparison comparison = {operands[0].cube, operands[1].cube, difference};
        status = print_and_save(&comparison, operands, metric, output, &err) < 0
                     ? instr_error_print(&err)
                     : apply_gates(&comparison, gates, conditions.count);
    } else {
        status = instr_error_print(&err);
    }
    cube_free(difference);
    instr_free_operands(operands, 2);
    free(output);
    free(gates);
    instr_vec_free(&conditions);
    return status;
}

const struct instr_command instr_diff_command = {
    "diff", "Subtract two results, and say what got better and worse.", run};
