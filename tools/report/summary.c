/* instr report --summary, and INSTR_SUMMARY. */
#include "tools/report/summary.h"

#include "analyzer/analyze.h"
#include "common/csv.h"
#include "common/json.h"
#include "common/variables.h"
#include "cube/io.h"

enum { FORMAT_VERSION = 1 };

/* The figures of one row, under the names that CSV and JSON give them. */
/* clang-format off */
#define FIGURES(X) \
    X(count_max) X(count_ratio) X(seconds_max) X(seconds_ratio) \
    X(flops_max) X(flops_ratio) X(flops_total) X(messages) X(mean_length) X(reductions) \
    /* Each set of shares follows enum summary_column. */ \
    X(stage_time_share) X(stage_flops_share) X(stage_messages_share) \
    X(stage_length_share) X(stage_reductions_share) \
    X(run_time_share) X(run_flops_share) X(run_messages_share) \
    X(run_length_share) X(run_reductions_share) \
    X(flop_rate)
/* clang-format on */

enum figure {
#define X(name) FIGURE_##name,
    FIGURES(X)
#undef X
        FIGURE_COUNT
};

static const char *const figure_names[] = {
#define X(name) #name,
    FIGURES(X)
#undef X
};

static const char *const kind_names[] = {"run", "stage", "event"};

/** NAN stands for a ratio that has no value. */
struct figures {
    double of[FIGURE_COUNT];
};

static double quotient(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static double imbalance(struct summary_spread spread)
{
    return spread.min > 0 ? spread.max / spread.min : NAN;
}

static struct figures figures_of(const summary_rows *rows, const struct summary_row *row)
{
    const struct summary_row *stage = row;
    while (stage->kind == SUMMARY_EVENT)
        stage--;
    const struct summary_spread *values = row->values;
    struct figures figures = {{
        [FIGURE_count_max] = values[SUMMARY_COUNT].max,
        [FIGURE_count_ratio] = imbalance(values[SUMMARY_COUNT]),
        [FIGURE_seconds_max] = values[SUMMARY_TIME].max,
        [FIGURE_seconds_ratio] = imbalance(values[SUMMARY_TIME]),
        [FIGURE_flops_max] = values[SUMMARY_FLOPS].max,
        [FIGURE_flops_ratio] = imbalance(values[SUMMARY_FLOPS]),
        [FIGURE_flops_total] = values[SUMMARY_FLOPS].sum,
        [FIGURE_messages] = values[SUMMARY_MESSAGES].sum,
        [FIGURE_mean_length] =
            quotient(values[SUMMARY_MESSAGE_BYTES].sum, values[SUMMARY_MESSAGES].sum),
        [FIGURE_reductions] = values[SUMMARY_REDUCTIONS].max,
        [FIGURE_flop_rate] = quotient(values[SUMMARY_FLOPS].sum, values[SUMMARY_TIME].max),
    }};
    for (int column = SUMMARY_TIME; column < SUMMARY_COLUMNS; column++) {
        figures.of[FIGURE_stage_time_share + column - SUMMARY_TIME] =
            quotient(values[column].sum, stage->values[column].sum);
        figures.of[FIGURE_run_time_share + column - SUMMARY_TIME] =
            quotient(values[column].sum, rows->items[0].values[column].sum);
    }
    return figures;
}

static void print_csv(const summary_rows *rows)
{
    fputs("kind,stage,event", stdout);
    for (int i = 0; i < FIGURE_COUNT; i++)
        printf(",%s", figure_names[i]);
    putchar('\n');
    instr_vec_each (row, rows) {
        printf("%s,", kind_names[row->kind]);
        instr_csv_text(stdout, row->stage);
        putchar(',');
        instr_csv_text(stdout, row->event);
        struct figures figures = figures_of(rows, row);
        for (int i = 0; i < FIGURE_COUNT; i++) {
            putchar(',');
            if (isfinite(figures.of[i]))
                printf("%.15g", figures.of[i]);
        }
        putchar('\n');
    }
}

static void print_json(const summary_rows *rows)
{
    json_t *stages = json_array(), *events = NULL;
    json_t *summary = json_pack("{si}", "version", FORMAT_VERSION);
    instr_vec_each (row, rows) {
        json_t *object = json_object();
        if (row->kind != SUMMARY_RUN)
            json_object_set_new(object, "name",
                                instr_json_text(*row->event ? row->event : row->stage));
        struct figures figures = figures_of(rows, row);
        for (int i = 0; i < FIGURE_COUNT; i++)
            json_object_set_new(object, figure_names[i], instr_json_number(figures.of[i]));

        if (row->kind == SUMMARY_RUN) {
            json_object_set_new(summary, "run", object);
        } else if (row->kind == SUMMARY_STAGE) {
            events = json_array();
            json_object_set_new(object, "events", events);
            json_array_append_new(stages, object);
        } else {
            json_array_append_new(events, object);
        }
    }
    json_object_set_new(summary, "stages", stages);
    json_dumpf(summary, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(summary);
}

static void print_ratio(double ratio)
{
    if (isnan(ratio))
        printf(" %5s", "-");
    else
        printf(ratio < 100 ? " %5.2f" : " %5.0f", ratio);
}

static void print_line(const summary_rows *rows, const struct summary_row *row)
{
    struct figures figures = figures_of(rows, row);
    const double *of = figures.of;
    printf("%8.0f", of[FIGURE_count_max]);
    print_ratio(of[FIGURE_count_ratio]);
    printf(" %9s", instr_seconds_text(of[FIGURE_seconds_max]).text);
    print_ratio(of[FIGURE_seconds_ratio]);
    printf(" %8s", instr_count_text(of[FIGURE_flops_max]).text);
    print_ratio(of[FIGURE_flops_ratio]);
    printf(" %7s", instr_count_text(of[FIGURE_messages]).text);
    printf(" %7s", instr_count_text(round(of[FIGURE_mean_length])).text);
    printf(" %7s", instr_count_text(of[FIGURE_reductions]).text);
    printf(" %4.0f %4.0f %4.0f %4.0f %8.1f  ", 100 * of[FIGURE_stage_time_share],
           100 * of[FIGURE_stage_flops_share], 100 * of[FIGURE_run_time_share],
           100 * of[FIGURE_run_flops_share], of[FIGURE_flop_rate] / 1e6);

    if (row->kind == SUMMARY_EVENT) {
        fputs("  ", stdout);
        instr_print_name(stdout, row->event);
    } else {
        instr_print_name(stdout, row->kind == SUMMARY_RUN ? "Whole run" : row->stage);
    }
    putchar('\n');
}

/* With no styles: under mpirun, stdout is a terminal even when the output goes to a file. */
static void print_text(const summary_rows *rows)
{
    printf("%14s %15s %14s %15s %7s %9s %9s %8s\n", "count", "time", "flops", "messages", "reduc-",
           "% stage", "% run", "total");
    printf("%8s %5s %9s %5s %8s %5s %7s %7s %7s %4s %4s %4s %4s %8s  %s\n", "max", "ratio", "max",
           "ratio", "max", "ratio", "sent", "bytes", "tions", "time", "flop", "time", "flop",
           "MFlop/s", "stage, event");
    instr_vec_each (row, rows) {
        if (row->kind == SUMMARY_STAGE)
            putchar('\n');
        print_line(rows, row);
    }
    putchar('\n');
    instr_print_wrapped(stdout,
                        "max and ratio (max/min) are over the ranks; bytes is the mean length of a "
                        "message. An event includes what happens inside it; a stage leaves out the "
                        "stages inside it.",
                        0, instr_terminal_width(stdout));
    if (rows->count <= 2)
        puts("The program names no events or stages; <instr/instr.h> lets it.");
}

void instr_report_summary(const struct cube *cube, const char *format)
{
    summary_rows rows = summary_of(cube);
    if (strcmp(format, "csv") == 0)
        print_csv(&rows);
    else if (strcmp(format, "json") == 0)
        print_json(&rows);
    else
        print_text(&rows);
    instr_vec_free(&rows);
}

static struct cube *analyze_quietly(const char *anchor, struct instr_error *err)
{
    struct instr_trace *trace = instr_trace_open(anchor, err);
    if (!trace)
        return NULL;
    struct cube *cube = analyze(trace, &(struct analyze_options){.omit_sources = true}, NULL, err);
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
