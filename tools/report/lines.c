/* The sampled profile, by function and by source line. */
#include "common/csv.h"
#include "common/path.h"
#include "cube/samples.h"
#include "tools/report/report.h"

#include <inttypes.h>

enum { NUMBERS_WIDTH = 31, PLACE_WIDTH = 32, LINES_IN_OVERVIEW = 10 };

#define NOTABLE_LOSS 0.01

static double share_of(const struct cube_samples *samples, double seconds)
{
    return samples->total.seconds > 0 ? seconds / samples->total.seconds : 0;
}

static const char *binary_of(const struct cube_samples *samples, uint32_t function)
{
    return samples->binaries.items[samples->functions.items[function].binary].path;
}

static void print_columns(const char *place)
{
    printf("%s%7s %10s %9s   %-*s function%s\n", instr_style(stdout, INSTR_DIM), "share", "time",
           "samples", PLACE_WIDTH, place, instr_style(stdout, INSTR_PLAIN));
}

static void print_row(const struct instr_report *report, const struct cube_samples *samples,
                      struct cube_weight weight, const char *place, uint32_t function)
{
    printf("%6.1f%% %10s %9" PRIu64 "   ", 100 * share_of(samples, weight.seconds),
           instr_seconds_text(weight.seconds).text, weight.samples);
    instr_print_shortened(stdout, place, PLACE_WIDTH);
    int length = (int)strnlen(place, PLACE_WIDTH);
    printf("%*s", PLACE_WIDTH + 1 - length, "");
    instr_print_shortened(stdout, samples->functions.items[function].name,
                          report->width - NUMBERS_WIDTH - PLACE_WIDTH - 1);
    putchar('\n');
}

static void print_functions(const struct instr_report *report, const struct cube_samples *samples)
{
    instr_report_heading(report, "Sampled functions", CUBE_NONE);
    print_columns("binary");
    for (uint32_t i = 0; i < samples->functions.count; i++) {
        struct cube_weight weight = samples->functions.items[i].weight;
        if (share_of(samples, weight.seconds) >= report->threshold)
            print_row(report, samples, weight, instr_path_base(binary_of(samples, i)), i);
    }
}

static char *place_of(const struct cube_samples *samples, const struct cube_sampled_line *line)
{
    if (!line->file)
        return instr_format("(%s)", instr_path_base(binary_of(samples, line->function)));
    const char *file = instr_path_base(line->file);
    return line->line ? instr_format("%s:%u", file, line->line) : instr_format("%s:?", file);
}

static void print_lines(const struct instr_report *report, const struct cube_samples *samples,
                        size_t most)
{
    instr_report_heading(report, "Sampled lines", CUBE_NONE);
    print_columns("line");
    for (size_t i = 0; i < samples->lines.count && i < most; i++) {
        const struct cube_sampled_line *line = &samples->lines.items[i];
        if (share_of(samples, line->weight.seconds) < report->threshold)
            continue;
        char *place = place_of(samples, line);
        print_row(report, samples, line->weight, place, line->function);
        free(place);
    }
}

static void print_basis(const struct instr_report *report, const struct cube_samples *samples)
{
    enum { LEAST_FOR_RATE = 10 };
    struct cube_weight total = samples->total;
    double placed = total.seconds - samples->lost_seconds;
    double rate = placed > 0 ? (double)total.samples / placed : samples->hz;
    char ending[96] = ", too few to rely on";
    if (total.samples >= LEAST_FOR_RATE)
        snprintf(ending, sizeof ending, ": %.0f a second%s", rate,
                 rate < 0.9 * samples->hz ? ", as the kernel's tick allows no more" : "");
    char *text = instr_format("%" PRIu64 " %s in %s of processor time on %u %s%s.", total.samples,
                              total.samples == 1 ? "sample" : "samples",
                              instr_seconds_text(total.seconds).text, samples->ranks,
                              samples->ranks == 1 ? "process" : "processes", ending);
    putchar('\n');
    instr_print_wrapped(stdout, text, 0, report->width);
    free(text);
    if (share_of(samples, samples->lost_seconds) >= NOTABLE_LOSS)
        printf(
            "%.1f%% of that time has no place: threads ended between ticks, or a table was full.\n",
            100 * share_of(samples, samples->lost_seconds));
}

static void print_csv(const struct cube_samples *samples)
{
    puts("file,line,function,binary,samples,seconds");
    instr_vec_each (line, &samples->lines) {
        instr_csv_text(stdout, line->file ? line->file : "");
        if (line->line)
            printf(",%u,", line->line);
        else
            fputs(",,", stdout);
        instr_csv_text(stdout, samples->functions.items[line->function].name);
        putchar(',');
        instr_csv_text(stdout, binary_of(samples, line->function));
        printf(",%" PRIu64 ",%.9g\n", line->weight.samples, line->weight.seconds);
    }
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
        print_csv(&samples);
    } else if (strcmp(report->format, "json") == 0) {
        json_dumpf(samples.json, stdout, JSON_COMPACT | JSON_REAL_PRECISION(12));
        putchar('\n');
    } else {
        instr_report_origin(report);
        print_functions(report, &samples);
        print_lines(report, &samples, SIZE_MAX);
        print_basis(report, &samples);
    }
    cube_samples_free(&samples);
    return 0;
}
