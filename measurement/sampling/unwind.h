/* Unwinds the stack of a thread that a signal has interrupted. Unlike libunwind and libgcc, it
 * takes no lock and checks every read, so it is safe wherever the thread stood. Callers have room.
 */
#pragma once

#include "trace/format/stacks_format.h"

#include <stdbool.h>
#include <ucontext.h>

struct instr_stack_trace {
    unsigned count;
    bool is_cut; /* the callers of the last frame are unknown */
    struct instr_traced_frame {
        const char *path; /* as in struct instr_code */
        uint64_t address; /* in that file, inside the instruction; 0 if it is no ELF file */
    } frames[INSTR_DEEPEST_STACK]; /* the innermost first */
};

/** What one thread remembers of code addresses. NULL when out of memory. */
struct instr_unwinder *instr_unwinder_new(void);

void instr_unwind(struct instr_unwinder *unwinder, const ucontext_t *context,
                  struct instr_stack_trace *trace);

uintptr_t instr_interrupted_address(const ucontext_t *context);
