#include "common/json.h"
#include "common/random.h"
#include "tests/unit.h"

TEST(repair_changes_exactly_the_text_that_jansson_refuses)
{
    static const unsigned char bytes[] = {'a',  0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0,
                                          0xc2, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5};
    uint64_t seed = 3;
    for (int round = 0; round < 100000; round++) {
        char text[24] = "";
        size_t plain = instr_random_below(&seed, 18);
        memset(text, 'a', plain);
        for (uint64_t i = instr_random_below(&seed, 5); i-- > 0;)
            text[plain + i] = (char)bytes[instr_random_below(&seed, sizeof bytes)];
        char *repaired = instr_utf8_repair(text, strlen(text));
        json_t *before = json_string(text), *after = json_string(repaired);
        assert_non_null(after);
        assert_int_equal(before != NULL, strcmp(text, repaired) == 0);
        assert_int_equal(before != NULL, instr_utf8_is_valid(text));
        json_decref(before);
        json_decref(after);
        free(repaired);
    }
}

TEST(a_zero_byte_is_repaired_too)
{
    char *repaired = instr_utf8_repair("one\0two three", 13);
    assert_string_equal(repaired, "one" INSTR_REPLACEMENT_CHARACTER "two three");
    free(repaired);
}

TEST(a_prefix_ends_between_characters)
{
    static const int kept[] = {0, 1, 1, 3, 3, 3, 3, 7, 7};
    for (size_t most = 0; most < INSTR_COUNT(kept); most++)
        assert_int_equal(instr_utf8_prefix("a\u00f6\U0001d70b", most), kept[most]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(repair_changes_exactly_the_text_that_jansson_refuses),
        cmocka_unit_test(a_zero_byte_is_repaired_too),
        cmocka_unit_test(a_prefix_ends_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
