/* The timeline's sampling, the matching of message ends, and the choice of source files. */
#include "analyzer/extras/extras.h"
#include "analyzer/extras/messages.h"
#include "common/path.h"
#include "common/random.h"
#include "common/utf8.h"
#include "tests/unit.h"

#include <stdio.h>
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

enum { MESSAGES = 100000 };

/* A message's size is its number, so its ends can be told apart from all others. */
static void keep_id(void *ids, const struct instr_message_end *end)
{
    ((uint64_t *)ids)[end->bytes] = end->id;
}

static const struct instr_trace pair_of_ranks = {
    .locations = (struct instr_trace_location[]){{.process = 0}, {.process = 1}},
    .groups = &(struct instr_trace_group){.size = 2, .locations = (const uint32_t[]){0, 1}},
    .comms = &(struct instr_trace_comm){.other_group = INSTR_NO_ID},
};

static void take(struct instr_message_matcher *matcher, uint8_t kind, uint64_t number)
{
    struct instr_event event = {
        .record = {.kind = kind, .peer = 1 - matcher->process, .bytes = number, .request = number}};
    instr_message_matcher_take(matcher, matcher->process, &event);
}

static void send_all(uint64_t *ids)
{
    struct instr_message_matcher sender = {&pair_of_ranks, 0, keep_id, .context = ids};
    for (uint64_t number = 0; number < MESSAGES; number++) {
        take(&sender, INSTR_RECORD_MPI_ISEND, MESSAGES);
        take(&sender, INSTR_RECORD_MPI_REQUEST_CANCELLED, MESSAGES);
        take(&sender, number % 2 ? INSTR_RECORD_MPI_SEND : INSTR_RECORD_MPI_ISEND, number);
        if (number % 4 == 0) /* the other requests are freed without a record */
            take(&sender, INSTR_RECORD_MPI_ISEND_COMPLETE, number);
    }
    instr_message_matcher_finish(&sender);
}

static void receive_all(uint64_t *ids)
{
    struct instr_message_matcher receiver = {&pair_of_ranks, 1, keep_id, .context = ids};
    uint64_t seed = 8, open[16];
    size_t open_count = 0;
    take(&receiver, INSTR_RECORD_MPI_IRECV_REQUEST, MESSAGES); /* never completes */
    for (uint64_t next = 0; next < MESSAGES || open_count > 0;) {
        uint64_t choice = instr_random_below(&seed, 3);
        if (next < MESSAGES && choice == 0) {
            take(&receiver, INSTR_RECORD_MPI_RECV, next++);
        } else if (next < MESSAGES && choice == 1 && open_count < INSTR_COUNT(open)) {
            take(&receiver, INSTR_RECORD_MPI_IRECV_REQUEST, open[open_count++] = next++);
        } else if (open_count > 0) {
            uint64_t *any = &open[instr_random_below(&seed, open_count)];
            take(&receiver, INSTR_RECORD_MPI_IRECV, *any);
            *any = open[--open_count];
        }
    }
    assert_in_range(receiver.posted.count, 0, 100);
    instr_message_matcher_finish(&receiver);
}

TEST(messages_match_in_order_of_posting_whatever_the_order_of_completion)
{
    static uint64_t sent[MESSAGES + 1], received[MESSAGES + 1];
    send_all(sent);
    receive_all(received);
    assert_memory_equal(sent, received, sizeof sent);
    struct instr_map distinct = {0};
    for (size_t i = 0; i < MESSAGES; i++)
        instr_map_slot(&distinct, sent[i]);
    assert_int_equal(distinct.count, MESSAGES);
    instr_map_free(&distinct);
}

static void write_file(const char *path, const char *text)
{
    FILE *out = fopen(path, "w");
    assert_non_null(out);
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

TEST(repair_changes_exactly_the_text_that_jansson_refuses)
{
    static const unsigned char bytes[] = {'a',  0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0,
                                          0xc2, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5};
    uint64_t seed = 3;
    for (int round = 0; round < 100000; round++) {
        char text[5] = "";
        for (uint64_t i = instr_random_below(&seed, 5); i-- > 0;)
            text[i] = (char)bytes[instr_random_below(&seed, sizeof bytes)];
        char *repaired = instr_utf8_repair(text, strlen(text));
        json_t *before = json_string(text), *after = json_string(repaired);
        assert_non_null(after);
        assert_int_equal(before != NULL, strcmp(text, repaired) == 0);
        json_decref(before);
        json_decref(after);
        free(repaired);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lane_holds_the_path_at_the_middle_of_each_step),
        cmocka_unit_test(a_large_run_gets_512_short_lanes),
        cmocka_unit_test(the_critical_path_loses_only_stretches_shorter_than_a_step),
        cmocka_unit_test(messages_match_in_order_of_posting_whatever_the_order_of_completion),
        cmocka_unit_test(only_source_files_are_taken_each_once_and_as_clean_text),
        cmocka_unit_test(repair_changes_exactly_the_text_that_jansson_refuses),
    };
    return cmocka_run_group_tests_name("extras", tests, NULL, NULL);
}
