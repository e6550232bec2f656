/* Reading the interpreter's memory without its lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum python_care {
    /* The main thread, in a call: only it changes its frames, and those keep their code alive. */
    PYTHON_TRUST,
    /* The main thread, interrupted: a frame that is being linked may hold any pointer. */
    PYTHON_CHECK,
    /* Another thread: as the interpreter ends, the main thread frees its frames. */
    PYTHON_COPY,
};

enum { PYTHON_CHECKED_PAGES = 64 };

struct python_memory {
    enum python_care care;
    int pid;            /* 0 until it is needed */
    uintptr_t *checked; /* for PYTHON_CHECK: that many pages that are readable; zeros at first */
};

/** Preserves errno. */
bool python_peek_carefully(struct python_memory *memory, uintptr_t address, void *to, size_t size);

/** Returns false if there is no such memory. `size` is from 1 to 4096. */
static inline bool python_peek(struct python_memory *memory, uintptr_t address, void *to,
                               size_t size)
{
    if (__builtin_expect(memory->care != PYTHON_TRUST, 0))
        return python_peek_carefully(memory, address, to, size);
    memcpy(to, (const void *)address, size);
    return true;
}

/** Returns 0 if it cannot be read. */
static inline uintptr_t python_word(struct python_memory *memory, uintptr_t address)
{
    uintptr_t word;
    return python_peek(memory, address, &word, sizeof word) ? word : 0;
}
