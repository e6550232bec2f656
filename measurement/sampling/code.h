/* What is loaded at a code address, for a signal handler on any thread. The loader's own answers
 * need its lock, or glibc 2.35, so this goes by the kernel's list of mappings. Callers have room.
 */
#pragma once

#include "measurement/sampling/rules.h"

struct instr_code {
    const char *path; /* lives as long as the process; equal paths have one pointer */
    bool is_module;   /* of an ELF file. Other code has only a path */
    uintptr_t start;  /* of the segment, all of which can be read */
    uintptr_t bias;   /* an address less this is the one in the file */
    struct instr_unwind_table table; /* empty if it has none */
};

/** Changes whenever earlier answers may be wrong. 0 while there are none to be had. */
uint32_t instr_code_edition(void);

/** `address` must be one that the calling thread executes or will return to, since the code there
 *  is read. False if there is no code, or if that is not known yet. */
bool instr_code_find(uintptr_t address, struct instr_code *code);

/** In a forked child. */
void instr_code_forget(void);
