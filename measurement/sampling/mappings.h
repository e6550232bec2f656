/* Finds the files behind code addresses from within a signal handler, where the dynamic loader
 * cannot be asked. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct instr_mapping {
    uintptr_t start, end;
    uint64_t offset;  /* of `start` in the file */
    const char *path; /* "" or a name in brackets if there is no file */
    bool is_code;     /* it can be read and executed */
};

/** Returns whether it wants more. */
typedef bool instr_mapping_visitor(const struct instr_mapping *mapping, void *data);

/** Visits the process's mappings in the order of their addresses. The caller has room. */
void instr_mappings_visit(instr_mapping_visitor *visit, void *data);
