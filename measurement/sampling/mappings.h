/* Finds the file behind a code address from within a signal handler, where the dynamic loader
 * cannot be asked. Only one thread at a time may call this. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct instr_mapping {
    uintptr_t start, end;
    uint64_t offset;  /* of `start` in the file */
    const char *path; /* "" or a name in brackets if there is no file; valid until the next call */
};

bool instr_mapping_find(uintptr_t address, struct instr_mapping *mapping);
