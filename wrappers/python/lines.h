/* The tables that lead from a function's instructions to its lines. */
#pragma once

#include "wrappers/python/memory.h"

enum python_line_format { PYTHON_LINES_3_9, PYTHON_LINES_3_10, PYTHON_LINES_3_11 };

struct python_line_table {
    enum python_line_format format;
    uintptr_t bytes;
    size_t size;
    uint32_t first_line;
};

struct python_lines {
    uint32_t line;    /* of the instruction; if it has none, of the one before */
    uint32_t highest; /* up to there */
};

/** `offset` is in bytes of code. Accepts any table. */
struct python_lines python_lines_at(struct python_memory *memory,
                                    const struct python_line_table *table, uint64_t offset);
