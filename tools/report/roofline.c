/* instr report --roofline */
#include "cube/roofline.h"

#include "common/csv.h"
#include "common/path.h"
#include "tools/report/report.h"

#include <math.h>

enum { NUMBER_COLUMNS = 72 };

static void print_csv(const struct cube *cube, const roofline_points *points)
{
    puts("callpath,cores,seconds,flops,bytes,intensity,rate,bound,share,limit");
    instr_vec_each (point, points) {
        char *path = cube_callpath(cube, point->cnode, ";");
        instr_csv_text(stdout, path);
        free(path);
        printf(",%u,%.9g,%.17g,%.17g,%.9g,%.9g,%.9g,%.9g,%s\n", point->cores, point->seconds,
               point->flops, point->bytes, point->intensity, point->rate, point->bound,
               point->rate / point->bound, point->is_memory_bound ? "memory" : "compute");
    }
}

static void print_machine(const struct machine *machine)
{
    const struct machine_level *memory = &machine->levels[machine->level_count - 1];
    instr_print_name(stdout, *machine->processor ? machine->processor : "The machine");
    printf(": %.1f GFlop/s and %.1f GB/s on one core; %.1f GFlop/s and %.1f GB/s on %u\n\n",
           machine->peak[CREW_ONE] / 1e9, machine_bandwidth(memory, CREW_ONE) / 1e9,
           machine->peak[CREW_ALL] / 1e9, machine_bandwidth(memory, CREW_ALL) / 1e9,
           machine->cores);
}

static void print_table(const struct instr_report *report, const roofline_points *points)
{
    printf("%9s %5s %9s %11s %11s %7s  %-8s %s\n", "time", "cores", "flop/byte", "MFlop/s", "bound",
           "share", "limit", "call path");
    size_t hidden = 0;
    bool is_any_above = false;
    instr_vec_each (point, points) {
        if (point->seconds < report->threshold * points->items[0].seconds) {
            hidden++;
            continue;
        }
        printf("%9s %5u %9.3g %11.1f %11.1f %6.0f%%  %-8s ",
               instr_seconds_text(point->seconds).text, point->cores, point->intensity,
               point->rate / 1e6, point->bound / 1e6, 100 * point->rate / point->bound,
               point->is_memory_bound ? "memory" : "compute");
        instr_print_callpath(stdout, report->cube, point->cnode,
                             (int)fmax(report->width - NUMBER_COLUMNS, 40));
        putchar('\n');
        is_any_above = is_any_above || point->rate > point->bound;
    }

    if (hidden)
        printf("\n%zu short call paths are left out; --threshold 0 shows all.\n", hidden);
    if (is_any_above) {
        putchar('\n');
        instr_print_wrapped(stdout,
                            "A share over 100% means that the data stayed in a cache, or that a "
                            "library worked with threads that were not measured.",
                            0, report->width);
    }
}

int instr_report_roofline(const struct instr_report *report, const char *result,
                          const char *machine_path, struct instr_error *err)
{
    if (!machine_path && !instr_path_exists(MACHINE_DEFAULT_FILE))
        return instr_fail(err, NULL, 0,
                          "a roofline needs the machine's limits: run `instr machine` on it, or "
                          "name its file with --machine");
    struct machine machine;
    if (machine_read(&machine, machine_path ? machine_path : MACHINE_DEFAULT_FILE, err) < 0)
        return -1;

    roofline_points points = roofline_of(report->cube, &machine);
    if (points.count == 0)
        return instr_fail(err, result, 0,
                          "no region has both flops and bytes; log them with <instr/instr.h>, "
                          "record BLAS calls, or count FLOPS and L3_MISS");

    if (strcmp(report->format, "json") == 0) {
        json_t *json = roofline_to_json(report->cube, &machine, &points);
        json_dumpf(json, stdout, JSON_INDENT(2));
        putchar('\n');
        json_decref(json);
    } else if (strcmp(report->format, "csv") == 0) {
        print_csv(report->cube, &points);
    } else {
        print_machine(&machine);
        print_table(report, &points);
    }
    instr_vec_free(&points);
    return 0;
}
