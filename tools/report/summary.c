/* instr report --summary, and INSTR_SUMMARY. */
#include "tools/report/summary.h"

#include "analyzer/analyze.h"
#include "common/variables.h"
#include "cube/io.h"

#include <assert.h>

enum { FORMAT_VERSION = 1, FIRST_FIGURE = 3 };

static const struct instr_column columns[] = {
    {.key = "kind"},
    {.key = "stage"},
    {.key = "event"},
    [FIRST_FIGURE] = {"max", .key = "count_max"},
    {"ratio", .key = "count_ratio", .above = "count"},
    {"max", .key = "seconds_max"},
    {"ratio", .key = "seconds_ratio", .above = "time"},
    {"max", .key = "flops_max"},
    {"ratio", .key = "flops_ratio", .above = "flops"},
    {.key = "flops_total"},
    {"sent", .key = "messages"},
    {"bytes", .key = "mean_length", .above = "messages"},
    {"tions", .key = "reductions", .above = "reduc-"},
    /* Each set of shares follows enum summary_column. */
    {"time", .key = "stage_time_share"},
    {"flop", .key = "stage_flops_share", .above = "% stage"},
    {.key = "stage_messages_share"},
    {.key = "stage_length_share"},
    {.key = "stage_reductions_share"},
    {"time", .key = "run_time_share"},
    {"flop", .key = "run_flops_share", .above = "% run"},
    {.key = "run_messages_share"},
    {.key = "run_length_share"},
    {.key = "run_reductions_share"},
    {"MFlop/s", .key = "flop_rate", .above = "total"},
    {"stage, event", .layout = INSTR_LEFT},
};

static double quotient(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static struct instr_cell imbalance(struct summary_spread spread)
{
    double ratio = spread.min > 0 ? spread.max / spread.min : NAN;
    return isnan(ratio) ? instr_cell_none("-") : instr_cell_fixed(ratio, ratio < 100 ? 2 : 0);
}

static void add_shares(struct instr_table *table, const struct summary_row *row,
                       const struct summary_row *whole)
{
    for (int column = SUMMARY_TIME; column < SUMMARY_COLUMNS; column++) {
        double share = quotient(row->values[column].sum, whole->values[column].sum);
        instr_table_add(table, instr_cell_real(share, "%.0f", 100 * share));
    }
}

static void add_row(struct instr_table *table, const summary_rows *rows,
                    const struct summary_row *row)
{
    static const char *const kinds[] = {"run", "stage", "event"};
    const char *const names[] = {"Whole run", row->stage, row->event};
    const struct summary_row *stage = row;
    while (stage->kind == SUMMARY_EVENT)
        stage--;
    const struct summary_spread *of = row->values;
    double length = quotient(of[SUMMARY_MESSAGE_BYTES].sum, of[SUMMARY_MESSAGES].sum);
    double rate = quotient(of[SUMMARY_FLOPS].sum, of[SUMMARY_TIME].max);

    if (row->kind == SUMMARY_STAGE)
        instr_table_note(table, 0, "");
    instr_table_add(table, instr_cell_text(kinds[row->kind]), instr_cell_text(row->stage),
                    instr_cell_text(row->event), instr_cell_fixed(of[SUMMARY_COUNT].max, 0),
                    imbalance(of[SUMMARY_COUNT]), instr_cell_seconds(of[SUMMARY_TIME].max),
                    imbalance(of[SUMMARY_TIME]), instr_cell_count(of[SUMMARY_FLOPS].max),
                    imbalance(of[SUMMARY_FLOPS]), instr_cell_count(of[SUMMARY_FLOPS].sum),
                    instr_cell_count(of[SUMMARY_MESSAGES].sum),
                    instr_cell_real(length, "%s", instr_count_text(round(length)).text),
                    instr_cell_count(of[SUMMARY_REDUCTIONS].max));
    add_shares(table, row, stage);
    add_shares(table, row, &rows->items[0]);
    instr_table_add(table, instr_cell_real(rate, "%.1f", rate / 1e6),
                    instr_cell_node(row->kind == SUMMARY_EVENT, names[row->kind], NULL));
}

static json_t *to_json(const struct instr_table *table, const summary_rows *rows)
{
    json_t *run = json_object(), *stages = json_array(), *events = NULL;
    assert(table->cells.items); /* the first row is the whole run */
    instr_json_set_row(run, table, 0, FIRST_FIGURE);
    for (size_t i = 1; i < rows->count; i++) {
        const struct summary_row *row = &rows->items[i];
        json_t *object =
            json_pack("{so}", "name", instr_json_text(*row->event ? row->event : row->stage));
        instr_json_set_row(object, table, i, FIRST_FIGURE);
        if (row->kind == SUMMARY_STAGE) {
            events = json_array();
            json_object_set_new(object, "events", events);
        }
        json_array_append_new(row->kind == SUMMARY_STAGE ? stages : events, object);
    }
    return json_pack("{si so so}", "version", FORMAT_VERSION, "run", run, "stages", stages);
}

/* With no styles, and whole names: under mpirun, stdout is a terminal even when the output goes to
 * a file. */
static void print_text(struct instr_table *table, const summary_rows *rows)
{
    instr_table_print(table, stdout);
    putchar('\n');
    instr_print_paragraph(
        stdout, "max and ratio (max/min) are over the ranks; bytes is the mean length of a "
                "message. An event includes what happens inside it; a stage leaves out the "
                "stages inside it.");
    if (rows->count <= 2)
        puts("The program names no events or stages; <instr/instr.h> lets it.");
}

void instr_report_summary(const struct cube *cube, const char *format)
{
    summary_rows rows = summary_of(cube);
    struct instr_table table = {INSTR_COLUMNS(columns), .indent = 2};
    instr_vec_each (row, &rows)
        add_row(&table, &rows, row);
    instr_vec_each (cell, &table.cells)
        if (!isfinite(cell->real))
            cell->value = INSTR_NO_VALUE;

    if (strcmp(format, "csv") == 0)
        instr_table_print_csv(&table, stdout);
    else if (strcmp(format, "json") == 0)
        instr_json_print(stdout, to_json(&table, &rows), JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    else
        print_text(&table, &rows);
    instr_table_free(&table);
    instr_vec_free(&rows);
}

static struct cube *analyze_quietly(const char *anchor, struct instr_error *err)
{
    struct instr_trace *trace = instr_trace_open(anchor, err);
    if (!trace)
        return NULL;
    struct cube *cube = analyze(
        trace, &(struct analyze_options){.omit_sources = true, .is_quick = true}, NULL, err);
    instr_trace_close(trace);
    return cube;
}

void instr_summary_at_exit(const char *result, bool is_profile)
{
    if (instr_variable_is(INSTR_VAR_SUMMARY, "off"))
        return;
    struct instr_error err;
    struct cube *cube = is_profile ? cube_read(result, &err) : analyze_quietly(result, &err);
    if (!cube) {
        instr_say("no summary: %s", err.text);
        return;
    }
    instr_report_summary(cube, instr_variable_is(INSTR_VAR_SUMMARY, "csv")    ? "csv"
                               : instr_variable_is(INSTR_VAR_SUMMARY, "json") ? "json"
                                                                              : "text");
    fflush(stdout);
    cube_free(cube);
}
