/* Any bytes as the segment that holds .eh_frame_hdr, at its start, and .eh_frame. */
#include "measurement/sampling/rules.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { FIRST_ROW = 12, ROW_SIZE = 8, MOST_ROWS = 16 };

/* The unwinder uses the register as an index. */
static void check(struct instr_register_rule rule)
{
    if (rule.base >= INSTR_REGISTER_COUNT || rule.recovery > INSTR_IS_AT_SUM)
        abort();
}

static void find(const struct instr_unwind_table *table, uintptr_t address)
{
    struct instr_frame_rule rule;
    if (!instr_rule_find(table, address, &rule))
        return;
    check(rule.cfa);
    check(rule.return_address);
    check(rule.frame_pointer);
    check(rule.base_pointer);
    if (rule.cfa.recovery >= INSTR_IS_SUM && rule.cfa.base == INSTR_REGISTER_CFA)
        abort();
}

/* Asks about the code that the index lists, which the fuzzer could hardly guess. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct instr_unwind_table table = {data, data + size, data};
    find(&table, 0);
    find(&table, UINTPTR_MAX);
    find(&(struct instr_unwind_table){data, data + size, data + size}, (uintptr_t)data);
    for (size_t row = 0; row < MOST_ROWS && FIRST_ROW + (row + 1) * ROW_SIZE <= size; row++) {
        int32_t start;
        memcpy(&start, data + FIRST_ROW + row * ROW_SIZE, sizeof start);
        for (uintptr_t into = 0; into < 1 << 20; into = into * 4 + 1)
            find(&table, (uintptr_t)data + (uintptr_t)start + into);
    }
    return 0;
}
