/* Packed rows hold what plain arrays would, in memory and through a file. */
#include "common/random.h"
#include "cube/io.h"
#include "tests/unit.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SEEDS = 40, LOCATIONS = 300, NODES = 6 };

static const enum cube_aggregation aggregations[] = {CUBE_SUM, CUBE_MIN, CUBE_MAX};
static double model[NODES][LOCATIONS];

static struct cube *empty_cube(enum cube_aggregation aggregation)
{
    struct cube *cube = cube_new();
    cube_add_metric(
        cube, &(struct cube_metric){.name = "m", .parent = CUBE_NONE, .aggregation = aggregation});
    cube_add_region(cube, &(struct cube_region){.name = "f"});
    cube_add_system_node(cube, CUBE_NONE, "host", "machine");
    cube_add_process(cube, &(struct cube_process){.name = "p"});
    for (uint32_t i = 0; i < LOCATIONS; i++)
        cube_add_location(cube, &(struct cube_location){.name = "t", .thread = i});
    for (uint32_t i = 0; i < NODES; i++)
        cube_add_cnode(cube, i ? i - 1 : CUBE_NONE, 0, NULL, 0);
    memset(model, 0, sizeof model);
    return cube;
}

/* Later nodes get more stretches, which overlap, until their rows are no longer packed. */
static void fill(struct cube *cube, uint64_t *state)
{
    for (cube_id node = 1; node < NODES; node++) {
        for (unsigned turn = 0; turn < node * node * node; turn++) {
            uint64_t first = instr_random_below(state, LOCATIONS),
                     length = instr_random_below(state, 9);
            double value =
                (double)instr_random_below(state, 4) - (cube->metrics[0].aggregation == CUBE_SUM);
            for (uint64_t i = first; i <= first + length && i < LOCATIONS; i++) {
                cube_add_value(cube, 0, node, (cube_id)i, value);
                model[node][i] = cube_combine(cube->metrics[0].aggregation, model[node][i], value);
            }
            if (instr_random_below(state, 40) == 0)
                cube_pack_row(cube, 0, node);
        }
    }
}

static void assert_as_model(const struct cube *cube)
{
    for (cube_id node = 0; node < NODES; node++) {
        CUBE_ROW(row, cube, 0, node);
        double total = 0;
        bool is_zero = true;
        for (cube_id i = 0; i < LOCATIONS; i++) {
            assert_true((row ? row[i] : 0) == model[node][i]);
            assert_true(cube_value(cube, 0, node, i) == model[node][i]);
            total = cube_combine(cube->metrics[0].aggregation, total, model[node][i]);
            is_zero &= model[node][i] == 0;
        }
        assert_true(cube_row_total(cube, 0, node) == total);
        assert_int_equal(cube_row_is_zero(cube, 0, node), is_zero);
    }
}

static void rows_hold_what_was_added(void **unused)
{
    (void)unused;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        uint64_t state = seed;
        struct cube *cube = empty_cube(aggregations[seed % 3]);
        fill(cube, &state);
        assert_as_model(cube);

        char path[] = "rows-test-XXXXXX";
        close(mkstemp(path));
        setenv("INSTR_COMPRESS", seed % 2 ? "on" : "off", 1);
        assert_int_equal(cube_write(cube, path, NULL), 0);
        cube_free(cube);
        cube = cube_read(path, NULL);
        unlink(path);
        assert_non_null(cube);
        assert_as_model(cube);
        cube_free(cube);
    }
}

static void a_shared_row_is_copied_before_it_changes(void **unused)
{
    (void)unused;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        uint64_t state = seed;
        struct cube *cube = empty_cube(CUBE_SUM);
        fill(cube, &state);
        cube_id child = cube_add_metric(cube, &(struct cube_metric){.name = "child", .parent = 0});
        for (cube_id node = 0; node < NODES; node++) {
            cube_add_row(cube, child, cube, 0, node);
            if (seed % 2)
                cube_add_value(cube, child, node, 7, 1);
            else
                cube_writable_row(cube, child, node)[7] += 1;
            assert_true(cube_value(cube, child, node, 7) == model[node][7] + 1);
            assert_true(cube_value(cube, child, node, 8) == model[node][8]);
        }
        assert_as_model(cube);
        cube_free(cube);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(rows_hold_what_was_added),
                                       cmocka_unit_test(a_shared_row_is_copied_before_it_changes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
