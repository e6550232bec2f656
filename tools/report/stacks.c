/* What call-stack samples have found: functions without probes, and the time by library. */
#include "common/json.h"
#include "common/path.h"
#include "cube/catalog.h"
#include "cube/samples.h"
#include "tools/report/report.h"
#include "trace/format/stacks_format.h"

enum { FUNCTIONS_IN_OVERVIEW = 10 };

static cube_id find_metric(const struct cube *cube, enum instr_metric metric)
{
    return cube_find_metric(cube, instr_catalog[metric].name);
}

static bool is_unwound(const struct cube *cube, cube_id region)
{
    return strcmp(cube->regions[region].paradigm, "sampling") == 0;
}

bool instr_report_is_estimate(const struct cube *cube, cube_id metric, cube_id region)
{
    return find_metric(cube, METRIC_STACK_SAMPLES) != CUBE_NONE && is_unwound(cube, region) &&
           strcmp(cube->metrics[metric].unit, "sec") == 0 &&
           (cube_root_metric(cube, metric) == find_metric(cube, METRIC_TIME)
                ? metric <= find_metric(cube, METRIC_COMP)
                : metric == find_metric(cube, METRIC_SAMPLED_COMP) ||
                      metric == find_metric(cube, METRIC_SAMPLED_CRITICAL_PATH) ||
                      metric == find_metric(cube, METRIC_CRITICAL_PATH));
}

void instr_report_sampled_functions(const struct instr_report *report)
{
    const struct cube *cube = report->cube;
    cube_id time = find_metric(cube, METRIC_SAMPLED_COMP),
            count = find_metric(cube, METRIC_STACK_SAMPLES);
    if (time == CUBE_NONE || count == CUBE_NONE || cube_attr(&cube->attrs, CUBE_ATTR_SIGNED))
        return;
    double *seconds = instr_region_totals(cube, time), *samples = instr_region_totals(cube, count);
    double total = cube_total(cube, time);
    instr_ranking regions = {0};
    for (cube_id id = 0; id < cube->region_count; id++)
        if (is_unwound(cube, id) && samples[id] >= INSTR_FEWEST_SAMPLES &&
            seconds[id] >= report->threshold * total)
            instr_vec_push(&regions, (struct instr_ranked){id, seconds[id]});
    instr_vec_sort(&regions, instr_heavier_first);

    static const struct instr_column columns[] = {
        {.title = "self"}, {.title = "share"}, {.title = "samples"}, {"", .layout = INSTR_NAME}};
    struct instr_table table = {INSTR_COLUMNS(columns), INSTR_DIM, .indent = 2};
    for (size_t i = 0; i < regions.count && i < FUNCTIONS_IN_OVERVIEW; i++) {
        cube_id id = regions.items[i].id;
        instr_table_add(&table, instr_cell_seconds(seconds[id]),
                        instr_cell_percent(seconds[id], total, 1), instr_cell_count(samples[id]),
                        instr_cell_text(report->labels[id]));
    }
    if (regions.count > 0) {
        instr_print_heading(stdout, "Computation without probes, estimated from samples");
        instr_table_print(&table, stdout);
        puts("The trees count it with the callers; --metric sampled_comp shows where it lies.");
    }
    instr_vec_free(&regions);
    free(samples);
    free(seconds);
}

static double sum_of(const json_t *libraries, const char *key)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(libraries); i++)
        sum += instr_json_number_at(json_array_get(libraries, i), key);
    return sum;
}

static const char *text_at(const json_t *object, const char *key)
{
    return instr_json_text_at(object, key) ? instr_json_text_at(object, key) : "";
}

static struct instr_table table_of_libraries(const json_t *libraries, double threshold,
                                             double fewest)
{
    static const struct instr_column columns[] = {
        {"library", INSTR_NAME, .key = "library"},
        {"share", .key = "share", .digits = "%.9g"},
        {"time", .key = "seconds", .digits = "%.9g"},
        {"samples", .key = "samples"},
        {"file", .layout = INSTR_NAME},
        {.key = "file"},
    };
    struct instr_table table = {INSTR_COLUMNS(columns), INSTR_DIM, .indent = 2};
    double total = sum_of(libraries, "seconds");
    for (size_t i = 0; i < json_array_size(libraries); i++) {
        const json_t *library = json_array_get(libraries, i);
        double seconds = instr_json_number_at(library, "seconds");
        double samples = instr_json_number_at(library, "samples");
        if (seconds >= threshold * total && samples >= fewest && samples < 0x1p62)
            instr_table_add(&table, instr_cell_text(text_at(library, "name")),
                            instr_cell_percent(seconds, total, 1), instr_cell_seconds(seconds),
                            instr_cell_integer((long long)samples),
                            instr_cell_text(instr_path_base(text_at(library, "file"))),
                            instr_cell_text(text_at(library, "file")));
    }
    return table;
}

static void print_libraries(const struct instr_report *report, const json_t *libraries)
{
    struct instr_table table =
        table_of_libraries(libraries, report->threshold, INSTR_FEWEST_SAMPLES);
    instr_report_origin(report);
    instr_print_heading(stdout, "Processor time by library");
    instr_table_print(&table, stdout);
    putchar('\n');
    instr_print_paragraph(stdout,
                          "These are estimates, from %s samples in %s of processor time. A "
                          "library's time leaves out the others that it calls. One with fewer than "
                          "%d samples is not listed.",
                          instr_count_text(sum_of(libraries, "samples")).text,
                          instr_seconds_text(sum_of(libraries, "seconds")).text,
                          INSTR_FEWEST_SAMPLES);
}

static void print_json(struct instr_table *table)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < table->cells.count / table->column_count; i++) {
        json_t *row = json_object();
        instr_json_set_row(row, table, i, 0);
        json_array_append_new(rows, row);
    }
    instr_json_print(stdout, json_pack("{si so}", "version", 1, "libraries", rows),
                     JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    instr_table_free(table);
}

int instr_report_libraries(const struct instr_report *report, const char *result,
                           struct instr_error *err)
{
    const struct cube_member *member = cube_member(report->cube, CUBE_MEMBER_LIBRARIES);
    if (!member)
        return instr_fail(
            err, result, 0,
            "has no call-stack samples: the run computed too briefly, or INSTR_STACKS "
            "was off, as it is by default with INSTR_METRICS");
    json_t *root = json_loadb(member->data, member->size, 0, NULL);
    const json_t *libraries = json_object_get(root, "libraries");
    bool is_sound = instr_json_number_at(root, "version") == 1 && json_is_array(libraries);
    if (is_sound && strcmp(report->format, "text") == 0) {
        print_libraries(report, libraries);
    } else if (is_sound) {
        struct instr_table table = table_of_libraries(libraries, 0, 0);
        if (strcmp(report->format, "csv") == 0)
            instr_table_print_csv(&table, stdout);
        else
            print_json(&table);
    }
    json_decref(root);
    return is_sound
               ? 0
               : instr_fail(err, result, 0, "%s is damaged, or of a later version", member->name);
}
