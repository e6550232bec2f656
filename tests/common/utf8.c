#include "common/json.h"
#include "common/random.h"
#include "tests/unit.h"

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
        cmocka_unit_test(repair_changes_exactly_the_text_that_jansson_refuses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
