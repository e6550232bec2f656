/* Any bytes as a table of lines, in each format: reading ends, and stays within the table. */
#include "wrappers/python/lines.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct python_memory memory = {.care = PYTHON_TRUST};
    for (int format = PYTHON_LINES_3_9; format <= PYTHON_LINES_3_11; format++) {
        struct python_line_table table = {format, (uintptr_t)data, size, 1};
        struct python_lines part = python_lines_at(&memory, &table, size);
        if (part.highest > python_lines_at(&memory, &table, UINT64_MAX).highest)
            abort();
    }
    return 0;
}
