#include "common/filter.h"
#include "common/lines.h"
#include "common/text.h"
#include "tests/unit.h"

#include <stdlib.h>
#include <string.h>

#define REGIONS(rules) "SCOREP_REGION_NAMES_BEGIN\n" rules "\nSCOREP_REGION_NAMES_END\n"
#define FILES(rules) "SCOREP_FILE_NAMES_BEGIN\n" rules "\nSCOREP_FILE_NAMES_END\n"

static struct instr_error err;

static struct instr_filter *parse(const char *text)
{
    struct instr_lines lines;
    assert_int_equal(instr_lines_open_memory(&lines, "f", text, strlen(text), &err), 0);
    struct instr_filter *filter = instr_filter_parse(&lines, &err);
    instr_lines_close(&lines);
    return filter;
}

static bool excludes(const char *text, const char *name, const char *mangled, const char *file)
{
    struct instr_filter *filter = parse(text);
    assert_non_null(filter);
    bool excluded = instr_filter_excludes(filter, name, mangled, file);
    instr_filter_free(filter);
    return excluded;
}

static const char *error_in(const char *text)
{
    assert_null(parse(text));
    return err.text;
}

TEST(the_last_match_decides)
{
    const char *text = REGIONS("EXCLUDE get* INCLUDE getF* # EXCLUDE main\nEXCLUDE getFoo");
    assert_true(excludes(text, "getBox", NULL, NULL));
    assert_false(excludes(text, "getForce", NULL, NULL));
    assert_true(excludes(text, "getFoo", NULL, NULL));
    assert_false(excludes(text, "main", NULL, NULL));
    assert_false(excludes("", "main", NULL, NULL));
}

TEST(a_name_cannot_bring_back_an_excluded_file)
{
    const char *text = FILES("EXCLUDE */util/* io.c INCLUDE */keep.c") REGIONS("INCLUDE *");
    assert_true(excludes(text, "f", NULL, "/src/util/deep/a.c"));
    assert_true(excludes(text, "f", NULL, "/src/io.c"));
    assert_false(excludes(text, "f", NULL, "/src/util/keep.c"));
    assert_false(excludes(text, "f", NULL, NULL));
}

TEST(mangled_lasts_until_the_next_keyword)
{
    const char *text = REGIONS("EXCLUDE MANGLED _Z1a* plain DEMANGLED b(* MANGLED x EXCLUDE _Z1c*");
    assert_true(excludes(text, "a(int)", "_Z1ai", NULL));
    assert_true(excludes(text, "plain", NULL, NULL));
    assert_true(excludes(text, "b(int)", "_Z1bi", NULL));
    assert_false(excludes(text, "c(int)", "_Z1ci", NULL));
}

TEST(a_name_matches_without_its_parameters)
{
    assert_true(excludes(REGIONS("EXCLUDE a::f"), "a::f(void (*)(int)) const", NULL, NULL));
    assert_true(excludes(REGIONS("EXCLUDE a::operator()"), "a::operator()(int)", NULL, NULL));
    assert_false(excludes(REGIONS("EXCLUDE a::f"), "a::fg(int)", NULL, NULL));
}

TEST(files_work_as_people_save_them)
{
    const char *text = "\xef\xbb\xbfscorep_region_names_begin\r\n\r\n exclude a b include b\r\n"
                       "Scorep_Region_Names_End";
    assert_true(excludes(text, "a", NULL, NULL));
    assert_false(excludes(text, "b", NULL, NULL));
    assert_true(excludes(REGIONS("EXCLUDE include a"), "include", NULL, NULL));
}

TEST(errors_name_the_line_and_the_cause)
{
    assert_string_equal(error_in(REGIONS("\nEXLUDE a")),
                        "f:3: expected INCLUDE or EXCLUDE, not 'EXLUDE'; did you mean 'EXCLUDE'?");
    assert_string_equal(error_in("\nSCOREP_FILE_NAMES_BEGIN EXCLUDE a\n\n"),
                        "f:2: this block has no SCOREP_FILE_NAMES_END");
    assert_string_equal(error_in(FILES("EXCLUDE MANGLED a")),
                        "f:2: MANGLED applies to region names, not to files");
    assert_string_equal(error_in(FILES("SCOREP_REGION_NAMES_END")),
                        "f:2: expected SCOREP_FILE_NAMES_END before SCOREP_REGION_NAMES_END");
}

TEST(the_number_of_patterns_is_limited)
{
    struct instr_text text = {0};
    instr_text_add(&text, "SCOREP_REGION_NAMES_BEGIN EXCLUDE");
    for (int i = 0; i <= INSTR_FILTER_MAX_RULES; i++)
        instr_text_add(&text, " a");
    assert_string_equal(error_in(text.data), "f:1: more than 100000 patterns");
    instr_text_free(&text);
}

TEST(a_written_pattern_matches_its_name_alone)
{
    static const char *const names[][2] = {
        {"operator*(a, b)", "operatorX(a, b)"},
        {"operator[](int)", "operator(int)"},
        {"f()::{lambda()#1}", "f()::{lambda()"},
        {"a\\b?", "a\\bc"},
        {"INCLUDE", "include"},
        {"loop @a.c:1", "loop"},
    };
    for (size_t i = 0; i < INSTR_COUNT(names); i++) {
        char *text;
        size_t size;
        FILE *out = open_memstream(&text, &size);
        fputs("SCOREP_REGION_NAMES_BEGIN EXCLUDE ", out);
        instr_filter_write_pattern(out, names[i][0]);
        fputs(" SCOREP_REGION_NAMES_END", out);
        fclose(out);
        assert_true(excludes(text, names[i][0], NULL, NULL));
        assert_false(excludes(text, names[i][1], NULL, NULL));
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_match_decides),
        cmocka_unit_test(a_name_cannot_bring_back_an_excluded_file),
        cmocka_unit_test(mangled_lasts_until_the_next_keyword),
        cmocka_unit_test(a_name_matches_without_its_parameters),
        cmocka_unit_test(files_work_as_people_save_them),
        cmocka_unit_test(errors_name_the_line_and_the_cause),
        cmocka_unit_test(the_number_of_patterns_is_limited),
        cmocka_unit_test(a_written_pattern_matches_its_name_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
