/* Judges an analysis, and prints each fault. Usage: judge RESULT.cubex [TRACE]
 *
 * No value may be negative, and no metric's children may exceed it in any cell. With a trace, the
 * wait states must equal the reference's; the metrics that were non-zero in both are printed. */
#include <math.h>
#include <stdio.h>

#include "cube/io.h"
#include "tests/trace/reference.h"

/* Rounding, in a sum of doubles: far below one tick. */
#define TOLERANCE 1e-11

static unsigned faults;

static void check_cell(const struct cube *cube, cube_id metric, cube_id cnode, cube_id location)
{
    double value = cube_value(cube, metric, cnode, location), children = 0;
    for (cube_id child = cube->metrics[metric].links.first_child; child != CUBE_NONE;
         child = cube->metrics[child].links.next_sibling)
        children += cube_value(cube, child, cnode, location);
    if (value >= 0 && children <= value + TOLERANCE)
        return;
    char *path = cube_callpath(cube, cnode, ";");
    printf("%s,%s at location %u is %.12g, and its children are %.12g\n",
           cube->metrics[metric].name, path, location, value, children);
    free(path);
    faults++;
}

static void check_tree(const struct cube *cube)
{
    for (cube_id metric = 0; metric < cube->metric_count; metric++)
        for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++)
            for (cube_id location = 0; location < cube->location_count; location++)
                check_cell(cube, metric, cnode, location);
}

static void subtract_metric(struct cells *cells, const struct cube *cube, const char *name)
{
    cube_id metric = cube_find_metric(cube, name);
    if (metric == CUBE_NONE)
        return;
    for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++) {
        char *path = cube_callpath(cube, cnode, ";");
        for (cube_id location = 0; location < cube->location_count; location++)
            cells_add(cells, name, path, cube_location_rank(cube, location),
                      cube->locations[location].thread, -cube_value(cube, metric, cnode, location));
        free(path);
    }
    if (cube_total(cube, metric) > 0)
        printf("compared %s\n", name);
}

static int compare(const struct cube *cube, const char *path, struct instr_error *err)
{
    static struct cells cells;
    struct instr_trace *trace = instr_trace_open(path, err);
    if (!trace || reference_compute(trace, &cells, err) < 0)
        return -1;
    for (const char *const *name = reference_metrics; *name; name++)
        subtract_metric(&cells, cube, *name);
    for (uint32_t i = 0; i < cells.values.count; i++) {
        if (fabs(cells.values.items[i]) > TOLERANCE) {
            printf("%s is below the reference by %.12g\n", instr_keys_string(&cells.names, i),
                   cells.values.items[i]);
            faults++;
        }
    }
    return 0;
}

int main(int argc, char **argv)
{
    struct instr_error err;
    struct cube *cube = cube_read(argc > 1 ? argv[1] : "", &err);
    if (!cube || (argc > 2 && compare(cube, argv[2], &err) < 0))
        return instr_error_print(&err);
    check_tree(cube);
    cube_free(cube);
    return faults > 0;
}
