/* Finds which of many stretches of addresses holds one address. It never exits. */
#pragma once

#include "common/vec.h"

struct instr_span {
    uint64_t start, end;
    uint64_t value;   /* the caller's. Of equal spans, that with the least is kept */
    size_t enclosing; /* the nearest earlier one that reaches past `start`; plus one */
};

typedef INSTR_VEC(struct instr_span) instr_spans;

/** Leaves out one that is empty, or for which there is no memory. */
void instr_spans_add(instr_spans *spans, uint64_t start, uint64_t end, uint64_t value);

/** Call this between adding and finding. */
void instr_spans_index(instr_spans *spans);

/** Of those that hold `address`, the shortest of those that start last; or NULL. */
const struct instr_span *instr_spans_find(const instr_spans *spans, uint64_t address);
