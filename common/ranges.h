/* Lists of numbers such as "0-3,8", as users give ranks and the kernel gives processors.
 * Safe inside the user's program. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct instr_range {
    uint32_t first, last;
};

/** Reads the range at `*rest` and moves past it; after the last, `*rest` is NULL. Returns false
 *  then, and at a malformed range, where `*rest` stays. White space may surround each number. */
bool instr_range_next(const char **rest, struct instr_range *range);
