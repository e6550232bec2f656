#include "symbols/spans.h"
#include "common/random.h"
#include "tests/unit.h"

static bool is_better(const struct instr_span *a, const struct instr_span *b)
{
    return a->start != b->start ? a->start > b->start
           : a->end != b->end   ? a->end < b->end
                                : a->value < b->value;
}

TEST(nested_overlapping_and_equal_spans_are_found_as_by_a_plain_search)
{
    enum { ROUNDS = 200, COUNT = 30, ADDRESSES = 120 };
    uint64_t random = 1;
    for (int round = 0; round < ROUNDS; round++) {
        struct instr_span all[COUNT];
        instr_spans spans = {0};
        for (uint64_t i = 0; i < COUNT; i++) {
            uint64_t start = 1 + 4 * instr_random_below(&random, 20);
            uint64_t size = instr_random_below(&random, i % 8 ? 5 : 40);
            all[i] = (struct instr_span){start, start + size, .value = COUNT - i};
            instr_spans_add(&spans, start, start + size, COUNT - i);
        }
        instr_spans_index(&spans);

        for (uint64_t address = 0; address < ADDRESSES; address++) {
            const struct instr_span *best = NULL, *found = instr_spans_find(&spans, address);
            for (const struct instr_span *span = all; span < all + COUNT; span++)
                if (span->start <= address && address < span->end &&
                    (!best || is_better(span, best)))
                    best = span;
            assert_int_equal(found ? found->value : 0, best ? best->value : 0);
        }
        instr_vec_free(&spans);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_overlapping_and_equal_spans_are_found_as_by_a_plain_search),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
