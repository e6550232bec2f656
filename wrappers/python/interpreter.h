/* CPython's frames and code, read from memory: its functions for that need its lock, which may take
 * 5 ms to get, and allocate. Nothing here runs Python code or changes the interpreter. */
#pragma once

#include "wrappers/python/lines.h"

enum python_support { PYTHON_ABSENT, PYTHON_UNSUPPORTED, PYTHON_SUPPORTED };

/** Looks at the interpreter that the program was linked with. Stores a name for it, such as
 *  "Python 3.8". The rest of this header needs PYTHON_SUPPORTED. */
enum python_support python_recognise(char *name, size_t size);

/** Whether it has started and not yet begun to end. */
bool python_is_running(void);

/** The calling thread's innermost frame, or 0. */
uintptr_t python_innermost_frame(struct python_memory *memory);

struct python_frame {
    uintptr_t outer; /* or 0 */
    uintptr_t code;  /* 0 for a frame of the interpreter's own */
    uint64_t offset; /* of the running instruction, in bytes */
};

bool python_read_frame(struct python_memory *memory, uintptr_t address, struct python_frame *frame);

struct python_code {
    uint64_t identity; /* tells it from code that had its address before */
    uintptr_t name, file, line_table;
    uint32_t first_line;
};

/** Returns false if there is no code at `address`. */
bool python_read_code(struct python_memory *memory, uintptr_t address, struct python_code *code);

/** Stores as much of a string as fits, in UTF-8. Returns false if there is none at `address`. */
bool python_read_text(struct python_memory *memory, uintptr_t address, char *text, size_t size);

struct python_lines python_read_lines(struct python_memory *memory, const struct python_code *code,
                                      uint64_t offset);
