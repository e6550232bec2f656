/* The sampled profile, by function and by source line. */
#include "common/path.h"
#include "cube/samples.h"
#include "tools/report/report.h"

#include <inttypes.h>

enum { LINES_IN_OVERVIEW = 10 };

#define NOTABLE_LOSS 0.01

static double share_of(const struct cube_samples *samples, double seconds)
{
    return samples->total.seconds > 0 ? seconds / samples->total.seconds : 0;
}

static const char *binary_of(const struct cube_samples *samples, uint32_t function)
{
    return samples->binaries.items[samples->functions.items[function].binary].path;
}

static void add_weight(struct instr_table *table, const struct cube_samples *samples,
                       struct cube_weight weight)
{
    instr_table_add(table, instr_cell_percent(share_of(samples, weight.seconds), 1, 1),
                    instr_cell_seconds(weight.seconds),
                    instr_cell_integer((long long)weight.samples));
}

static void print_functions(const struct instr_report *report, const struct cube_samples *samples)
{
    static const struct instr_column columns[] = {{.title = "share"},
                                                  {.title = "time"},
                                                  {.title = "samples"},
                                                  {"binary", .layout = INSTR_NAME},
                                                  {"function", .layout = INSTR_NAME}};
    struct instr_table table = {INSTR_COLUMNS(columns), INSTR_DIM, .indent = 2};
    for (uint32_t i = 0; i < samples->functions.count; i++) {
        struct cube_weight weight = samples->functions.items[i].weight;
        if (share_of(samples, weight.seconds) < report->threshold)
            continue;
        add_weight(&table, samples, weight);
        instr_table_add(&table, instr_cell_text(instr_path_base(binary_of(samples, i))),
                        instr_cell_text(samples->functions.items[i].name));
    }
    instr_print_heading(stdout, "Sampled functions");
    instr_table_print(&table, stdout);
}

static struct instr_cell place_of(const struct cube_samples *samples,
                                  const struct cube_sampled_line *line)
{
    if (!line->file)
        return instr_cell_format("(%s)", instr_path_base(binary_of(samples, line->function)));
    const char *file = instr_path_base(line->file);
    return line->line ? instr_cell_format("%s:%u", file, line->line)
                      : instr_cell_format("%s:?", file);
}

static struct instr_table table_of_lines(const struct cube_samples *samples, double threshold,
                                         size_t most)
{
    static const struct instr_column columns[] = {
        {.title = "share"},
        {.title = "time"},
        {.title = "samples"},
        {"line", .layout = INSTR_NAME},
        {.key = "file"},
        {.key = "line"},
        {"function", INSTR_NAME, .key = "function"},
        {.key = "binary"},
        {.key = "samples"},
        {.key = "seconds", .digits = "%.9g"},
    };
    struct instr_table table = {INSTR_COLUMNS(columns), INSTR_DIM, .indent = 2};
    for (size_t i = 0; i < samples->lines.count && i < most; i++) {
        const struct cube_sampled_line *line = &samples->lines.items[i];
        if (share_of(samples, line->weight.seconds) < threshold)
            continue;
        add_weight(&table, samples, line->weight);
        instr_table_add(&table, place_of(samples, line),
                        instr_cell_text(line->file ? line->file : ""),
                        line->line ? instr_cell_integer(line->line) : instr_cell_none(""),
                        instr_cell_text(samples->functions.items[line->function].name),
                        instr_cell_text(binary_of(samples, line->function)),
                        instr_cell_integer((long long)line->weight.samples),
                        instr_cell_seconds(line->weight.seconds));
    }
    return table;
}

static void print_lines(const struct instr_report *report, const struct cube_samples *samples,
                        size_t most)
{
    struct instr_table table = table_of_lines(samples, report->threshold, most);
    instr_print_heading(stdout, "Sampled lines");
    instr_table_print(&table, stdout);
}

static void print_basis(const struct cube_samples *samples)
{
    enum { LEAST_FOR_RATE = 10 };
    struct cube_weight total = samples->total;
    double placed = total.seconds - samples->lost_seconds;
    double rate = placed > 0 ? (double)total.samples / placed : samples->hz;
    char ending[96] = ", too few to rely on";
    if (total.samples >= LEAST_FOR_RATE)
        snprintf(ending, sizeof ending, ": %.0f a second%s", rate,
                 rate < 0.9 * samples->hz ? ", as the kernel's tick allows no more" : "");
    putchar('\n');
    instr_print_paragraph(stdout, "%" PRIu64 " %s in %s of processor time on %u %s%s.",
                          total.samples, total.samples == 1 ? "sample" : "samples",
                          instr_seconds_text(total.seconds).text, samples->ranks,
                          samples->ranks == 1 ? "process" : "processes", ending);
    if (share_of(samples, samples->lost_seconds) >= NOTABLE_LOSS)
        printf(
            "%.1f%% of that time has no place: threads ended between ticks, or a table was full.\n",
            100 * share_of(samples, samples->lost_seconds));
}

void instr_report_hottest_lines(const struct instr_report *report)
{
    struct cube_samples samples;
    if (!cube_samples_load(&samples, report->cube))
        return;
    print_lines(report, &samples, LINES_IN_OVERVIEW);
    puts("--lines shows more, and the functions.");
    cube_samples_free(&samples);
}

int instr_report_lines(const struct instr_report *report, const char *result,
                       struct instr_error *err)
{
    struct cube_samples samples;
    if (!cube_samples_load(&samples, report->cube))
        return instr_fail(err, result, 0, "has no samples; run the program with INSTR_SAMPLE=250");
    if (strcmp(report->format, "csv") == 0) {
        struct instr_table table = table_of_lines(&samples, 0, SIZE_MAX);
        instr_table_print_csv(&table, stdout);
    } else if (strcmp(report->format, "json") == 0) {
        instr_json_print(stdout, json_incref(samples.json), JSON_COMPACT | JSON_REAL_PRECISION(12));
    } else {
        instr_report_origin(report);
        print_functions(report, &samples);
        print_lines(report, &samples, SIZE_MAX);
        print_basis(&samples);
    }
    cube_samples_free(&samples);
    return 0;
}
