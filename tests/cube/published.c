/* Score-P's files against the values that Cube printed for them. */
#include "common/alloc.h"
#include "common/lines.h"
#include "cube/io.h"
#include "tests/unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_COLUMNS = 32 };

static void check_row(const struct cube *cube, char *line, char **names, bool inclusive)
{
    cube_id cnode = (cube_id)strtoul(strsep(&line, ","), NULL, 10);
    cube_id location = (cube_id)strtoul(strsep(&line, ","), NULL, 10);
    double *values = instr_alloc(cube->location_count, sizeof *values);
    for (char **name = names; line; name++) {
        double expected = strtod(strsep(&line, ","), NULL);
        cube_id metric = cube_find_metric(cube, *name);
        if (metric == CUBE_NONE) { /* switched off in the file */
            assert_true(expected == 0);
            continue;
        }
        /* Cube takes the 0 of a callee that was never visited for the minimum. */
        if (inclusive && cube->metrics[metric].aggregation == CUBE_MIN && expected == 0)
            continue;
        cube_location_totals(cube, metric, cnode, inclusive, values);
        if (fabs(values[location] - expected) > 1e-5 * fabs(expected))
            fail_msg("%s at %u, %u is %g, not %g", *name, cnode, location, values[location],
                     expected);
    }
    free(values);
}

static void check_table(const struct cube *cube, const char *stem, bool inclusive)
{
    char *path = instr_format("%s.%s.csv", stem, inclusive ? "incl" : "excl");
    struct instr_lines lines;
    assert_int_equal(instr_lines_open(&lines, path, NULL), 0);
    char *header = instr_lines_next(&lines), *names[MAX_COLUMNS] = {0};
    for (size_t i = 0; header && i < MAX_COLUMNS; i++)
        names[i] = strsep(&header, ",");
    size_t rows = 0;
    for (char *line; (line = instr_lines_next(&lines)) && *line; rows++)
        check_row(cube, line, names + 2, inclusive);
    assert_int_equal(rows, cube->cnode_count * cube->location_count);
    instr_lines_close(&lines);
    free(path);
}

static void matches_the_published_values(void **state)
{
    char *stem = instr_format("%s/cubes/%s", need_shared(), (const char *)*state);
    char *path = instr_format("%s.cubex", stem);
    struct cube *cube = cube_read(path, NULL);
    assert_non_null(cube);
    check_table(cube, stem, false);
    check_table(cube, stem, true);
    cube_free(cube);
    free(path);
    free(stem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(matches_the_published_values, "call-tree"),
        cmocka_unit_test_prestate(matches_the_published_values, "mpi-4"),
        cmocka_unit_test_prestate(matches_the_published_values, "blast-big-endian"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
