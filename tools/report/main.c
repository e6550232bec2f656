/* instr report: a result as text. */
#include "cube/machine.h"
#include "result/members.h"
#include "result/print.h"
#include "tools/report/report.h"
#include "tools/report/summary.h"
#include "tools/support/command.h"

#include <limits.h>

static void print_trees(const struct instr_report *report, const instr_metric_list *metrics,
                        bool flat)
{
    instr_report_origin(report);
    json_t *findings = instr_load_findings(report->cube);
    if (!findings) { /* as in a merged result, or another tool's */
        findings = json_pack("{s[]}", "notes");
        members_add_doubts(report->cube, false, json_object_get(findings, "notes"));
    }
    print_report_sections(stdout, findings);
    json_decref(findings);
    if (!instr_print_throttled(stdout, report->cube))
        puts("\nNo region was throttled.");
    instr_report_metric_tree(report);
    for (size_t i = 0; i < metrics->count; i++) {
        if (flat)
            instr_report_flat_profile(report, metrics->items[i]);
        else
            instr_report_call_tree(report, metrics->items[i]);
        instr_report_system_tree(report, metrics->items[i]);
    }
    instr_report_sampled_functions(report);
    instr_report_hottest_lines(report);
}

static void print_ending(const struct instr_report *report, const char *path)
{
    if (report->threshold > 0)
        printf("\nRows under %g%% are left out; --threshold 0 shows all.\n",
               100 * report->threshold);
    instr_command_say_next("cube-viewer", path);
}

static int run(int argc, char **argv)
{
    instr_words names = {0};
    double percent = 1;
    bool flat = false, lines = false, libraries = false, roofline = false, summary = false;
    const char *machine = NULL;
    struct instr_report report = {.format = "text", .depth = INT_MAX};
    const struct instr_option options[] = {
        {"metric", 'm', "NAME,...", "Show the call and system trees of these; by default of time.",
         .list = &names},
        {"flat", .help = "List regions by their own value, instead of the call tree.",
         .flag = &flat},
        {"threshold", 't', "PERCENT", "Leave out rows under this share; by default 1.",
         .number = &percent},
        {"depth", 'd', "N", "Show at most N levels of the call tree.", .integer = &report.depth,
         .low = 1, .high = INT_MAX},
        {"summary", .help = "Print a table of the stages and events, instead.", .flag = &summary},
        {"lines", .help = "Print the samples of INSTR_SAMPLE by function and line, instead.",
         .flag = &lines},
        {"libraries", .help = "Print the processor time by library, instead.", .flag = &libraries},
        {"roofline", .help = "Print how far each region is from the machine's limit, instead.",
         .flag = &roofline},
        {"machine", 0, "FILE",
         "For --roofline: the file from `instr machine`; by default " MACHINE_DEFAULT_FILE ".",
         .text = &machine},
        {"format", .help = "For --summary, --lines, --libraries and --roofline; by default text.",
         .text = &report.format, .choices = "text|csv|json"},
        {0},
    };
    const struct instr_cli cli = {
        .name = "instr report",
        .usage = "FILE [OPTION]...",
        .description = "Prints a result's findings, and its metric, call and system trees. Values "
                       "are summed over all locations.",
        .example = "instr report instr-app-1 --metric mpi_latesender",
        .options = options,
        .min_operands = 1,
        .max_operands = 1,
    };
    instr_cli_parse(&cli, argc, argv);
    if (!(percent >= 0 && percent <= 100))
        instr_usage_error("--threshold takes a percentage from 0 to 100");
    if (summary && roofline)
        instr_usage_error("give --summary or --roofline, not both");
    if (lines && (summary || roofline))
        instr_usage_error("give --lines or --%s, not both", summary ? "summary" : "roofline");
    if (libraries && (summary || roofline || lines))
        instr_usage_error("give --libraries or --%s, not both", summary ? "summary"
                                                                : lines ? "lines"
                                                                        : "roofline");
    if (machine && !roofline)
        instr_usage_error("--machine goes with --roofline");
    if (!roofline && !summary && !lines && !libraries && strcmp(report.format, "text") != 0)
        instr_usage_error("--format goes with --roofline, --summary, --lines or --libraries");
    report.threshold = percent / 100;

    struct instr_error err;
    instr_metric_list metrics = {0};
    struct cube *cube = instr_load_result(argv[0], NULL, &err);
    int rc = cube ? instr_select_metrics(cube, &names, &metrics, &err) : -1;
    report.cube = cube;
    if (rc == 0 && summary) {
        instr_report_summary(cube, report.format);
    } else if (rc == 0 && (lines || libraries)) {
        rc = (lines ? instr_report_lines : instr_report_libraries)(&report, argv[0], &err);
        if (rc == 0 && strcmp(report.format, "text") == 0)
            print_ending(&report, argv[0]);
    } else if (rc == 0 && roofline) {
        rc = instr_report_roofline(&report, argv[0], machine, &err);
    } else if (rc == 0) {
        if (metrics.count == 0 && cube->metric_count > 0)
            instr_vec_push(&metrics, instr_main_metric(cube));
        report.labels = instr_region_labels(cube);
        print_trees(&report, &metrics, flat);
        instr_free_region_labels(cube, report.labels);
        print_ending(&report, argv[0]);
    }
    cube_free(cube);
    instr_vec_free(&metrics);
    instr_vec_free(&names);
    return rc < 0 ? instr_error_print(&err) : INSTR_EXIT_DONE;
}

const struct instr_command instr_report_command = {
    "report", "Print a result's findings and trees as text.", run};
