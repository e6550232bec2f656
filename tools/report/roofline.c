/* instr report --roofline */
#include "cube/roofline.h"

#include "common/path.h"
#include "tools/report/report.h"

static const struct instr_column columns[] = {
    {.key = "callpath"},
    {.title = "time"},
    {"cores", .key = "cores"},
    {.key = "seconds", .digits = "%.9g"},
    {.key = "flops", .digits = "%.17g"},
    {.key = "bytes", .digits = "%.17g"},
    {"flop/byte", .key = "intensity", .digits = "%.9g"},
    {"MFlop/s", .key = "rate", .digits = "%.9g"},
    {"bound", .key = "bound", .digits = "%.9g"},
    {"share", .key = "share", .digits = "%.9g"},
    {"limit", INSTR_LEFT, .key = "limit"},
    {"call path", INSTR_PATH, .least = 40},
};

static void add_point(struct instr_table *table, const struct cube *cube,
                      const struct roofline_point *point)
{
    instr_table_add(table, instr_cell_take(cube_callpath(cube, point->cnode, ";")),
                    instr_cell_seconds(point->seconds), instr_cell_integer(point->cores),
                    instr_cell_seconds(point->seconds), instr_cell_count(point->flops),
                    instr_cell_bytes(point->bytes),
                    instr_cell_real(point->intensity, "%.3g", point->intensity),
                    instr_cell_real(point->rate, "%.1f", point->rate / 1e6),
                    instr_cell_real(point->bound, "%.1f", point->bound / 1e6),
                    instr_cell_percent(point->rate, point->bound, 0),
                    instr_cell_text(point->is_memory_bound ? "memory" : "compute"),
                    instr_cell_take(cube_callpath(cube, point->cnode, INSTR_STEP)));
}

static void print_machine(const struct machine *machine)
{
    const struct machine_level *memory = &machine->levels[machine->level_count - 1];
    instr_print(stdout, INSTR_PLAIN, "%s",
                *machine->processor ? machine->processor : "The machine");
    printf(": %.1f GFlop/s and %.1f GB/s on one core; %.1f GFlop/s and %.1f GB/s on %u\n\n",
           machine->peak[CREW_ONE] / 1e9, machine_bandwidth(memory, CREW_ONE) / 1e9,
           machine->peak[CREW_ALL] / 1e9, machine_bandwidth(memory, CREW_ALL) / 1e9,
           machine->cores);
}

static void print_table(const struct instr_report *report, const struct machine *machine,
                        const roofline_points *points)
{
    bool is_csv = strcmp(report->format, "csv") == 0;
    struct instr_table table = {INSTR_COLUMNS(columns), .indent = 2};
    size_t hidden = 0;
    bool is_any_above = false;
    instr_vec_each (point, points) {
        if (!is_csv && point->seconds < report->threshold * points->items[0].seconds) {
            hidden++;
            continue;
        }
        add_point(&table, report->cube, point);
        is_any_above = is_any_above || point->rate > point->bound;
    }
    if (is_csv) {
        instr_table_print_csv(&table, stdout);
        return;
    }

    print_machine(machine);
    instr_table_print(&table, stdout);
    if (hidden)
        printf("\n%zu short call paths are left out; --threshold 0 shows all.\n", hidden);
    if (is_any_above) {
        putchar('\n');
        instr_print_paragraph(stdout,
                              "A share over 100%% means that the data stayed in a cache, or that a "
                              "library worked with threads that were not measured.");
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
        return instr_fail(
            err, result, 0,
            "no region has both flops and bytes; log them with <instr/instr.h>, "
            "record BLAS calls, or count FLOPS and L3_MISS. Counters that `instr report` "
            "warns of are not used");

    if (strcmp(report->format, "json") == 0)
        instr_json_print(stdout, roofline_to_json(report->cube, &machine, &points), JSON_INDENT(2));
    else
        print_table(report, &machine, &points);
    instr_vec_free(&points);
    return 0;
}
