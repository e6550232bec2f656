#include "common/keys.h"
#include "common/quantile.h"
#include "common/random.h"
#include "tests/unit.h"

#include <stdio.h>

TEST(map_agrees_with_an_array_under_random_changes)
{
    enum { KEYS = 300 };
    uint64_t expected[KEYS] = {0}, seed = 1;
    struct instr_map map = {0};
    for (uint64_t step = 1; step < 50000; step++) {
        uint64_t key = instr_random_below(&seed, KEYS);
        const uint64_t *found = instr_map_find(&map, key << 32);
        assert_int_equal(found ? *found : 0, expected[key]);
        if (instr_random_below(&seed, 2)) {
            expected[key] = *instr_map_slot(&map, key << 32) = step;
        } else {
            assert_int_equal(instr_map_remove(&map, key << 32), expected[key] != 0);
            expected[key] = 0;
        }
    }

    size_t position = 0, visited = 0;
    for (struct instr_map_entry entry; instr_map_next(&map, &position, &entry); visited++)
        assert_int_equal(entry.value, expected[entry.key >> 32]);
    assert_int_equal(visited, map.count);
    instr_map_free(&map);
}

TEST(keys_keep_their_first_number)
{
    struct instr_keys keys = {0};
    for (unsigned i = 0; i < 2000; i++) {
        char name[32];
        snprintf(name, sizeof name, "region %u", i % 1000);
        assert_int_equal(instr_keys_add_string(&keys, name), i % 1000);
    }
    assert_string_equal(instr_keys_string(&keys, 7), "region 7");
    assert_int_equal(instr_keys_find_string(&keys, ""), INSTR_NO_KEY);
    assert_int_equal(instr_keys_add_string(&keys, ""), 1000);
    instr_keys_free(&keys);
}

TEST(vec_can_push_one_of_its_own_items)
{
    INSTR_VEC(int) numbers = {0};
    *instr_vec_add(&numbers) = 5;
    for (int i = 0; i < 99; i++)
        instr_vec_push(&numbers, numbers.items[0]);
    instr_vec_resize(&numbers, 200);

    int sum = 0;
    instr_vec_each (number, &numbers)
        sum += *number;
    assert_int_equal(sum, 500);
    instr_vec_free(&numbers);
}

TEST(a_quantile_has_its_share_of_the_values_below_it)
{
    uint64_t seed = 1;
    for (size_t count = 1; count < 200; count++) {
        double values[200];
        for (size_t i = 0; i < count; i++)
            values[i] = (double)instr_random_below(&seed, count % 2 ? 4 : 1000);
        size_t place = instr_random_below(&seed, count), below = 0, equal = 0;
        double value =
            instr_quantile(values, count, count > 1 ? (double)place / (double)(count - 1) : 0);
        for (size_t i = 0; i < count; i++) {
            below += values[i] < value;
            equal += values[i] == value;
        }
        assert_true(below <= place && place < below + equal);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_agrees_with_an_array_under_random_changes),
        cmocka_unit_test(keys_keep_their_first_number),
        cmocka_unit_test(vec_can_push_one_of_its_own_items),
        cmocka_unit_test(a_quantile_has_its_share_of_the_values_below_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
