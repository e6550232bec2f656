/* What must hold for any cube: the file format's round trip, and the laws of the algebra. */
#include "common/input.h"
#include "cube/algebra.h"
#include "cube/io.h"
#include "tests/cube/random_cube.h"
#include "tests/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SEEDS = 60 };

static char *file_bytes(const struct cube *cube, size_t *size)
{
    char path[] = "cube-test-XXXXXX";
    close(mkstemp(path));
    assert_int_equal(cube_write(cube, path, NULL), 0);
    char *bytes = instr_read_file(path, 1 << 24, size, NULL);
    unlink(path);
    assert_non_null(bytes);
    return bytes;
}

static struct cube *through_file(const struct cube *cube)
{
    size_t size;
    char *bytes = file_bytes(cube, &size);
    struct instr_error err;
    struct cube *copy = cube_read_memory("test", bytes, size, &err);
    free(bytes);
    if (!copy)
        fail_msg("%s", err.text);
    return copy;
}

static void assert_same_metrics(const struct cube *a, const struct cube *b)
{
    assert_int_equal(a->metric_count, b->metric_count);
    for (cube_id id = 0; id < a->metric_count; id++) {
        cube_id twin = cube_find_metric(b, a->metrics[id].name);
        assert_int_not_equal(twin, CUBE_NONE);
        const struct cube_metric *x = &a->metrics[id], *y = &b->metrics[twin];
        assert_string_equal(x->description, y->description);
        assert_int_equal(x->links.depth, y->links.depth);
        assert_int_equal(x->aggregation, y->aggregation);
        assert_int_equal(x->hidden, y->hidden);
        assert_int_equal(x->integer, y->integer);
        assert_int_equal(x->attrs.count, y->attrs.count);
        assert_true(cube_total(a, id) == cube_total(b, twin));
        for (cube_id cnode = 0; cnode < a->cnode_count; cnode++)
            for (cube_id at = 0; at < a->location_count; at++)
                assert_true(cube_value(a, id, cnode, at) == cube_value(b, twin, cnode, at));
    }
}

static void assert_same(const struct cube *a, const struct cube *b)
{
    assert_string_equal(cube_attr(&a->attrs, CUBE_ATTR_COMMAND),
                        cube_attr(&b->attrs, CUBE_ATTR_COMMAND));
    assert_int_equal(a->region_count, b->region_count);
    for (cube_id id = 0; id < a->region_count; id++) {
        assert_string_equal(a->regions[id].name, b->regions[id].name);
        assert_int_equal(a->regions[id].begin_line, b->regions[id].begin_line);
        assert_int_equal(a->regions[id].throttled, b->regions[id].throttled);
    }
    assert_int_equal(a->cnode_count, b->cnode_count);
    for (cube_id id = 0; id < a->cnode_count; id++) {
        assert_int_equal(a->cnodes[id].parent, b->cnodes[id].parent);
        assert_int_equal(a->cnodes[id].region, b->cnodes[id].region);
        assert_int_equal(a->cnodes[id].line, b->cnodes[id].line);
    }
    assert_int_equal(a->system_node_count, b->system_node_count);
    assert_int_equal(a->location_count, b->location_count);
    for (cube_id id = 0; id < a->location_count; id++) {
        assert_int_equal(cube_location_rank(a, id), cube_location_rank(b, id));
        assert_int_equal(a->locations[id].thread, b->locations[id].thread);
    }
    assert_int_equal(b->topologies[0].point_count, a->location_count);
    assert_memory_equal(a->topologies[0].locations, b->topologies[0].locations,
                        a->location_count * sizeof(cube_id));
    assert_memory_equal(a->topologies[0].coordinates, b->topologies[0].coordinates,
                        3 * sizeof(uint32_t) * a->location_count);
    assert_same_metrics(a, b);
}

TEST(write_then_read_is_the_identity)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct cube *cube = random_cube(seed), *copy = through_file(cube);
        assert_same(cube, copy);
        assert_int_equal(copy->note_count, 0);
        cube_free(copy);
        cube_free(cube);
    }
}

TEST(no_member_fills_its_last_block)
{
    char text[512];
    memset(text, 'x', sizeof text);
    struct cube *cube = random_cube(1);
    cube_set_member(cube, "full.txt", text, sizeof text);
    cube_set_member(cube, "short.txt", text, sizeof text - 1);
    struct cube *copy = through_file(cube);
    assert_int_equal(cube_member(copy, "full.txt")->size, sizeof text + 1);
    assert_int_equal(cube_member(copy, "short.txt")->size, sizeof text - 1);
    cube_free(copy);
    cube_free(cube);
}

TEST(bytes_that_xml_cannot_hold_do_not_spoil_the_file)
{
    struct cube *cube = random_cube(1);
    cube_id id = cube_add_region(cube, &(struct cube_region){.name = "a\x01\xff\xef\xbf\xbfz\xc3"});
    struct cube *copy = through_file(cube);
    assert_string_equal(copy->regions[id].name, "a\ufffd\ufffd\ufffdz\ufffd");
    cube_free(copy);
    cube_free(cube);
}

TEST(a_file_cut_short_is_refused)
{
    struct cube *cube = random_cube(2);
    size_t size;
    char *bytes = file_bytes(cube, &size);
    const char *end = memmem(bytes, size, "</cube>", strlen("</cube>"));
    for (size_t length = 0; length < (size_t)(end - bytes); length += 61) {
        struct instr_error err;
        assert_null(cube_read_memory("short.cubex", bytes, length, &err));
        assert_non_null(strstr(err.text, "short.cubex: "));
    }
    free(bytes);
    cube_free(cube);
}

TEST(a_call_tree_may_be_very_deep)
{
    struct cube *cube = random_cube(3);
    for (int i = 0; i < 100000; i++)
        cube_add_cnode(cube, cube->cnode_count - 1, 0, NULL, 0);
    cube_add_value(cube, 0, cube->cnode_count - 1, 0, 1);
    struct cube *copy = through_file(cube);
    assert_same(cube, copy);
    cube_free(copy);
    cube_free(cube);
}

TEST(a_minus_a_is_zero)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct cube *a = random_cube(seed);
        struct cube_operand operand = {a, "a"};
        struct cube *zero = cube_diff(operand, operand, seed % 2, NULL);
        assert_int_equal(zero->metric_count, a->metric_count - 1); /* all but the ratio */
        assert_int_equal(zero->cnode_count, a->cnode_count);
        for (cube_id metric = 0; metric < zero->metric_count; metric++)
            for (cube_id cnode = 0; cnode < zero->cnode_count; cnode++)
                assert_true(cube_row_is_zero(zero, metric, cnode));
        cube_free(zero);
        cube_free(a);
    }
}

TEST(the_mean_and_the_merge_of_equals_are_that_one)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct cube *a = random_cube(seed);
        struct cube_operand same[] = {{a, "a"}, {a, "b"}, {a, "c"}};
        struct cube *mean = cube_mean(same, 2 + seed % 2, false, NULL);
        struct cube *merged = cube_merge(same, 2, false, NULL);
        assert_same(a, mean);
        assert_same(a, merged);
        cube_free(merged);
        cube_free(mean);
        cube_free(a);
    }
}

/* Checks `result` = x * A + y * B in each of its cells, and that it has lost none. */
static void assert_linear(const struct cube *result, double x, const struct cube *a, double y,
                          const struct cube *b)
{
    assert_true(cube_total(result, 0) == x * cube_total(a, 0) + y * cube_total(b, 0));
    for (cube_id cnode = 0; cnode < result->cnode_count; cnode++) {
        char *path = cube_callpath(result, cnode, ";");
        for (cube_id at = 0; at < result->location_count; at++) {
            uint32_t rank = cube_location_rank(result, at), thread = result->locations[at].thread;
            assert_true(value_at(result, "mpi", path, rank, thread) ==
                        x * value_at(a, "mpi", path, rank, thread) +
                            y * value_at(b, "mpi", path, rank, thread));
        }
        free(path);
    }
}

TEST(unlike_operands_are_united_by_name)
{
    for (uint64_t seed = 0; seed < SEEDS / 2; seed++) {
        struct cube *a = random_cube(seed), *b = random_cube(seed + SEEDS);
        struct cube_operand both[] = {{a, "a"}, {b, "b"}};
        struct cube *results[] = {cube_diff(both[0], both[1], false, NULL),
                                  cube_mean(both, 2, false, NULL), cube_merge(both, 2, false, NULL),
                                  cube_diff(both[0], both[1], true, NULL)};
        assert_linear(results[0], 1, a, -1, b);
        assert_linear(results[1], 0.5, a, 0.5, b);
        assert_linear(results[2], 1, a, 0, b);
        assert_int_equal(results[3]->location_count, 1);
        assert_true(cube_total(results[3], 0) == cube_total(results[0], 0));
        for (size_t i = 0; i < INSTR_COUNT(results); i++)
            cube_free(results[i]);
        cube_free(a);
        cube_free(b);
    }
}

TEST(a_metric_that_a_run_lacks_is_absent_and_not_zero)
{
    struct cube *a = random_cube(1), *b = random_cube(1);
    struct cube_metric extra = {.name = "extra", .parent = CUBE_NONE};
    cube_add_value(b, cube_add_metric(b, &extra), 0, 0, 6);
    struct cube_operand both[] = {{a, "a"}, {b, "b"}};
    struct cube *mean = cube_mean(both, 2, false, NULL);
    struct cube *difference = cube_diff(both[0], both[1], false, NULL);
    assert_true(cube_total(mean, cube_find_metric(mean, "extra")) == 6);
    assert_int_equal(cube_find_metric(difference, "extra"), CUBE_NONE);
    assert_string_equal(difference->notes[0], "left out, since only b has them: extra");
    cube_free(difference);
    cube_free(mean);
    cube_free(a);
    cube_free(b);
}

TEST(calls_meet_even_after_an_edit_moved_them)
{
    struct cube *a = random_cube(4), *b = random_cube(4);
    for (cube_id id = 0; id < b->cnode_count; id++)
        b->cnodes[id].line += 10;
    struct cube *zero =
        cube_diff((struct cube_operand){a, "a"}, (struct cube_operand){b, "b"}, false, NULL);
    for (cube_id cnode = 0; cnode < zero->cnode_count; cnode++)
        assert_true(cube_row_is_zero(zero, 0, cnode));
    cube_free(zero);
    cube_free(a);
    cube_free(b);
}

TEST(making_a_leaf_keeps_the_time)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct cube *a = random_cube(seed);
        enum cube_cut cuts[8] = {[1] = CUBE_CUT_LEAF};
        struct cube *cut = cube_cut((struct cube_operand){a, "a"}, cuts, false, NULL);
        assert_true(cube_total(cut, 0) == cube_total(a, 0));
        for (cube_id id = 0; id < cut->cnode_count; id++)
            assert_true(cut->cnodes[id].region != 1 ||
                        cut->cnodes[id].links.first_child == CUBE_NONE);
        cube_free(cut);
        cube_free(a);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(write_then_read_is_the_identity),
        cmocka_unit_test(no_member_fills_its_last_block),
        cmocka_unit_test(bytes_that_xml_cannot_hold_do_not_spoil_the_file),
        cmocka_unit_test(a_file_cut_short_is_refused),
        cmocka_unit_test(a_call_tree_may_be_very_deep),
        cmocka_unit_test(a_minus_a_is_zero),
        cmocka_unit_test(the_mean_and_the_merge_of_equals_are_that_one),
        cmocka_unit_test(unlike_operands_are_united_by_name),
        cmocka_unit_test(a_metric_that_a_run_lacks_is_absent_and_not_zero),
        cmocka_unit_test(calls_meet_even_after_an_edit_moved_them),
        cmocka_unit_test(making_a_leaf_keeps_the_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
