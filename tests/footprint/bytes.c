/* The shadow bitmaps and the counts by address, against plain arrays. */
#include "wrappers/footprint/bytes.h"

#include "common/random.h"
#include "tests/unit.h"
#include "wrappers/footprint/hot.h"

#include <string.h>

enum { SPACE = 3 * PAGE_BYTES, DEPTH = 4 };
enum kind { READ, WRITE, FREE };

struct call {
    struct table bytes;
    struct {
        bool read, written, in, dead;
    } model[SPACE];
};

static struct pool pool;
static struct call calls[DEPTH];

/* The bitmaps hear of an access in the innermost call only, and the models in all. */
static void apply(size_t depth, enum kind kind, size_t begin, size_t end)
{
    static void (*const ways[])(struct page *, struct pool *, size_t,
                                size_t) = {page_read, page_write, page_free};
    for (size_t at = begin, next; at < end; at = next) {
        size_t start = at - at % PAGE_BYTES;
        next = end < start + PAGE_BYTES ? end : start + PAGE_BYTES;
        ways[kind](bytes_page(&calls[depth].bytes, &pool, at / PAGE_BYTES), &pool, at - start,
                   next - start);
    }
    for (struct call *call = calls; call <= &calls[depth]; call++) {
        for (size_t at = begin; at < end; at++) {
            call->model[at].read |= kind == READ;
            call->model[at].in |= kind == READ && !call->model[at].written;
            call->model[at].written |= kind == WRITE;
            call->model[at].dead = kind == READ ? call->model[at].dead : kind == FREE;
        }
    }
}

static void check_and_leave(size_t depth)
{
    struct call *call = &calls[depth];
    if (depth % 2)
        bytes_compact(&call->bytes, &pool);
    struct byte_counts expected = {0}, found = bytes_count(&call->bytes);
    for (size_t at = 0; at < SPACE; at++) {
        expected.read += call->model[at].read;
        expected.written += call->model[at].written;
        expected.touched += call->model[at].read || call->model[at].written;
        expected.in += call->model[at].in;
        expected.out += call->model[at].written && !call->model[at].dead;
    }
    assert_memory_equal(&found, &expected, sizeof found);
    for (int repeat = 0; depth > 0 && repeat < 2; repeat++)
        bytes_append(&calls[depth - 1].bytes, &pool, &call->bytes);
    bytes_clear(&call->bytes, &pool);
    memset(call->model, 0, sizeof call->model);
}

static void run_call(size_t depth, uint64_t *seed)
{
    for (uint64_t steps = instr_random_below(seed, 8); steps > 0; steps--) {
        if (depth + 1 < DEPTH && instr_random_below(seed, 3) == 0) {
            run_call(depth + 1, seed);
            continue;
        }
        size_t longest = (size_t)4 << instr_random_below(seed, 13);
        size_t begin = instr_random_below(seed, SPACE);
        size_t end = begin + 1 + instr_random_below(seed, longest);
        apply(depth, (enum kind)(instr_random_below(seed, 5) / 2), begin,
              end < SPACE ? end : SPACE);
    }
    check_and_leave(depth);
}

TEST(nested_calls_agree_with_the_model_and_give_all_back)
{
    for (uint64_t seed = 0, round = 0; round < 400; round++)
        run_call(0, &seed);
    assert_in_range(pool_peak(), 1, 1 << 18);
}

TEST(an_array_that_is_used_whole_takes_no_bitmaps)
{
    struct table bytes = {0};
    struct page *page = bytes_page(&bytes, &pool, 1);
    for (size_t at = 0; at < PAGE_BYTES; at += 8)
        page_write(page, &pool, at, at + 8);
    assert_ptr_equal(page->written, &bitmap_full);
    bytes_clear(&bytes, &pool);
}

TEST(an_address_that_turns_hot_late_is_found_in_bounded_memory)
{
    enum { ACCESSES = 400000, HOT = 7 };
    static const struct place place = {"x", "x.c", 1};
    struct hot hot = {0};
    uint64_t expected = 0;
    for (uintptr_t i = 0; i < ACCESSES; i++) {
        bool is_hot = i > ACCESSES / 2 && i % 20 == 0;
        expected += is_hot;
        hot_count(&hot, &pool, is_hot ? HOT : 8 * i, &place);
    }
    const struct hot_address *found = table_find(&hot.addresses, HOT);
    assert_non_null(found);
    assert_in_range(found->accesses, expected - ACCESSES / 1000, expected);
    assert_in_range(hot.addresses.count, 1, 8192);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_calls_agree_with_the_model_and_give_all_back),
        cmocka_unit_test(an_array_that_is_used_whole_takes_no_bitmaps),
        cmocka_unit_test(an_address_that_turns_hot_late_is_found_in_bounded_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
