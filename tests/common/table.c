#include "common/json.h"
#include "common/table.h"
#include "tests/unit.h"

static void expect(void (*print)(struct instr_table *, FILE *), struct instr_table *table,
                   const char *wanted)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    print(table, out);
    fclose(out);
    assert_string_equal(text, wanted);
    assert_int_equal(table->cells.count + table->notes.count, 0);
    free(text);
}

static struct instr_table regions(void)
{
    static const struct instr_column columns[] = {
        {"region", INSTR_LEFT, .key = "name"},
        {"time", .key = "seconds", .digits = "%.3f"},
        {.key = "visits"},
        {.title = "share"},
    };
    struct instr_table table = {INSTR_COLUMNS(columns)};
    instr_table_add(&table, instr_cell_text("größenmaß"), instr_cell_seconds(0.25),
                    instr_cell_integer(-9007199254740993), instr_cell_percent(1, 8, 1));
    instr_table_note(&table, 2, "a\nnote");
    instr_table_add(&table, instr_cell_text("=a,\033"), instr_cell_none("-"));
    instr_table_add(&table, instr_cell_integer(2), instr_cell_percent(1, 0, 0));
    return table;
}

TEST(text_is_aligned_by_characters_and_controls_no_terminal)
{
    struct instr_table table = regions();
    expect(instr_table_print, &table,
           "region       time  share\n"
           "größenmaß  250 ms  12.5%\n"
           "  a?note\n"
           "=a,?            -     0%\n");
}

TEST(csv_has_the_values_and_no_formula)
{
    struct instr_table table = regions();
    expect(instr_table_print_csv, &table,
           "name,seconds,visits\ngrößenmaß,0.250,-9007199254740993\n\"'=a,\033\",,2\n");
    expect(instr_table_print_csv, &table, "name,seconds,visits\n");
}

TEST(json_has_the_values)
{
    struct instr_table table = regions();
    json_t *whole = json_object(), *part = json_object();
    instr_json_set_row(whole, &table, 0, 0);
    instr_json_set_row(part, &table, 1, 1);
    char *text = instr_json_dump(json_pack("[oo]", whole, part), JSON_COMPACT);
    assert_string_equal(text, "[{\"name\":\"größenmaß\",\"seconds\":0.25,"
                              "\"visits\":-9007199254740993},{\"seconds\":null,\"visits\":2}]");
    free(text);
    instr_table_free(&table);
}

TEST(a_header_may_have_two_lines_and_an_empty_column_takes_no_room)
{
    static const struct instr_column columns[] = {
        {.title = "max"}, {"min", .above = "seconds"}, {.title = ""}, {"", .layout = INSTR_LEFT}};
    struct instr_table table = {INSTR_COLUMNS(columns), .indent = 1};
    instr_table_add(&table, instr_cell_fixed(12.25, 2), instr_cell_count(1), instr_cell_none(""),
                    instr_cell_node(1, "solve", " a.c:1"));
    expect(instr_table_print, &table,
           "    seconds\n"
           "   max  min\n"
           " 12.25    1    solve a.c:1\n");
}

TEST(the_widest_names_lose_their_middle)
{
    static const struct instr_column columns[] = {{"", INSTR_NAME, .least = 6},
                                                  {"", INSTR_NAME, .least = 6}};
    const struct {
        int width;
        const char *wanted;
    } cases[] = {
        {24, "abcdefg  äöüäöüäöüäöüxyz\n"}, {18, "abcdefg  äöüä...yz\n"}, {1, "ab...g  äö...z\n"}};
    for (size_t i = 0; i < INSTR_COUNT(cases); i++) {
        struct instr_table table = {INSTR_COLUMNS(columns), .width = cases[i].width};
        instr_table_add(&table, instr_cell_text("abcdefg"), instr_cell_text("äöüäöüäöüäöüxyz"));
        expect(instr_table_print, &table, cases[i].wanted);
    }
}

TEST(a_path_loses_whole_steps_from_its_start)
{
    static const struct instr_column columns[] = {{"", .layout = INSTR_PATH}};
    struct instr_table table = {INSTR_COLUMNS(columns), .width = 26};
    instr_table_add(&table, instr_cell_text("main" INSTR_STEP "solve" INSTR_STEP "exactly_fit"),
                    instr_cell_text("main" INSTR_STEP "f<a<b> > ()" INSTR_STEP "exchange_halo"),
                    instr_cell_text("main" INSTR_STEP "abcdefghijklmnopqrstuvwxyz"));
    expect(instr_table_print, &table,
           "main > solve > exactly_fit\n"
           "... > exchange_halo\n"
           "... > abcdefghijk...uvwxyz\n");
}

TEST(a_long_term_gets_a_line_and_its_meaning_is_wrapped)
{
    struct instr_table table = instr_table_of_terms();
    table.width = 32;
    instr_table_add(&table, instr_cell_text("short"), instr_cell_text("one two three"),
                    instr_cell_text("a-term-that-is-far-too-long"), instr_cell_text("four"));
    expect(instr_table_print, &table,
           "short                   one two\n"
           "                        three\n"
           "a-term-that-is-far-too-long\n"
           "                        four\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_aligned_by_characters_and_controls_no_terminal),
        cmocka_unit_test(csv_has_the_values_and_no_formula),
        cmocka_unit_test(json_has_the_values),
        cmocka_unit_test(a_header_may_have_two_lines_and_an_empty_column_takes_no_room),
        cmocka_unit_test(the_widest_names_lose_their_middle),
        cmocka_unit_test(a_path_loses_whole_steps_from_its_start),
        cmocka_unit_test(a_long_term_gets_a_line_and_its_meaning_is_wrapped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
