/* The timeline's sampling, the choice of source files, and the metrics of amounts. */
#include "analyzer/timeline/lanes.h"
#include "common/error.h"
#include "common/path.h"
#include "result/frame.h"
#include "result/sources.h"
#include "tests/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void assert_json(json_t *got, const char *expected)
{
    char *text = json_dumps(got, JSON_COMPACT | JSON_ENCODE_ANY);
    assert_string_equal(text, expected);
    free(text);
}

static const struct instr_run_span span = {
    .begin = 500, .end = 500 + 40960, .ticks_per_second = 10};

TEST(a_lane_holds_the_path_at_the_middle_of_each_step)
{
    struct instr_lane lane;
    instr_lane_init(&lane, &span, 0, 1);
    instr_lane_advance(&lane, 520, INSTR_LANE_OUTSIDE);
    instr_lane_advance(&lane, 524, 1); /* over before the middle of its step */
    instr_lane_advance(&lane, 1500, 0);
    instr_lane_advance(&lane, 1506, 1);
    json_t *json = instr_lane_json(&lane, 9, (const uint32_t[]){7, 8});
    assert_json(json, "{\"location\":9,\"runs\":[-1,2,7,98,8,1,-1,3995]}");
    json_decref(json);

    instr_lane_advance(&lane, UINT64_MAX, 0);
    assert_int_equal(lane.taken, lane.samples);
    instr_lane_free(&lane);
}

TEST(a_large_run_gets_512_short_lanes)
{
    for (size_t count = 511; count < 20000; count = count * 2 - 509) {
        size_t lanes = 0, samples = 0;
        for (size_t i = 0; i < count; i++) {
            struct instr_lane lane;
            instr_lane_init(&lane, &span, i, count);
            instr_lane_advance(&lane, span.end, 0);
            lanes += lane.paths != NULL;
            samples += lane.taken;
            instr_lane_free(&lane);
        }
        assert_int_equal(lanes, count < 512 ? count : 512);
        assert_in_range(samples, 511 * 512, 512 * 512);
    }
}

TEST(the_critical_path_loses_only_stretches_shorter_than_a_step)
{
    const struct instr_path_segment path[] = {{0, 500, 1500}, {2, 1500, 1501}, {1, 1501, 2500}};
    json_t *timeline = instr_timeline_json(&span, 3, json_array(),
                                           (struct instr_path_segments){path, INSTR_COUNT(path)});
    assert_json(json_object_get(timeline, "critical_path"), "[[0,0.0,100.0],[1,100.0,200.0]]");
    json_decref(timeline);
}

static void write_file(const char *path, const char *text)
{
    FILE *out = open_or_fail(path, "w");
    fputs(text, out);
    fclose(out);
}

TEST(only_source_files_are_taken_each_once_and_as_clean_text)
{
    char directory[] = "/tmp/instr-sources-XXXXXX";
    assert_non_null(mkdtemp(directory));
    assert_int_equal(chdir(directory), 0);
    write_file("a.F90", "\xef\xbb\xbf"
                        "one\r\n\r\ncaf\xe9\r\n");
    write_file("notes.txt", "private\n");
    write_file("big.c", "");
    assert_int_equal(truncate("big.c", 2 << 20), 0);
    assert_int_equal(symlink("notes.txt", "link.c"), 0);
    const char *paths[] = {"a.F90", NULL, "", "notes.txt", "link.c", "big.c", "none.c", "a.F90"};
    json_t *sources = instr_sources_json(paths, INSTR_COUNT(paths));
    instr_path_remove_tree(directory);
    assert_json(json_object_get(sources, "files"),
                "[{\"path\":\"a.F90\",\"first_line\":1,\"text\":\"one\\n\\ncaf\xef\xbf\xbd\\n\"}]");
    json_decref(sources);
}

TEST(a_quantity_has_the_unit_that_it_was_defined_with)
{
    struct cube *cube = cube_new();
    struct instr_trace_attribute attribute = {"heat", "[J] Given off.", INSTR_TYPE_DOUBLE};
    cube_id id = frame_add_amount(cube, &attribute);
    assert_string_equal(cube->metrics[id].unit, "J");
    assert_string_equal(cube->metrics[id].description, "Given off.");
    cube_free(cube);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lane_holds_the_path_at_the_middle_of_each_step),
        cmocka_unit_test(a_large_run_gets_512_short_lanes),
        cmocka_unit_test(the_critical_path_loses_only_stretches_shorter_than_a_step),
        cmocka_unit_test(only_source_files_are_taken_each_once_and_as_clean_text),
        cmocka_unit_test(a_quantity_has_the_unit_that_it_was_defined_with),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
