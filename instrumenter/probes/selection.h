/* Which functions and loops get probes. Both plugins and the hooks decide here, so that they
 * agree. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/filter.h"

#ifdef __cplusplus
extern "C" {
#endif

enum instr_functions { INSTR_FUNCTIONS_AUTO, INSTR_FUNCTIONS_ALL, INSTR_FUNCTIONS_NONE };

/** All zero is the default: `auto`, no loops, no filter. */
struct instr_selection {
    enum instr_functions functions;
    bool loops;
    bool memory; /* probes of loads and stores, in place of those that take times */
    struct instr_filter *filter;
};

/** What a compiler knows about a function after inlining. */
struct instr_function_facts {
    const char *symbol;
    const char *file; /* absolute; NULL if unknown */
    bool fortran;
    bool has_loop;
    bool has_call;
    bool leads_to_parallel; /* calls MPI or OpenMP, itself or through this translation unit */
    unsigned size;          /* operations */
};

/** The same about one of its basic blocks. Only calls that can take long are counted. */
struct instr_block_facts {
    unsigned calls;
    bool prints;         /* calls something that instr_symbol_is_message() knows */
    bool is_conditional; /* only a branch leads to it */
};

/** Whether the block gives its function `has_call`. */
bool instr_block_has_call(struct instr_block_facts block);

/** Applies one setting from the wrapper: `functions`, `loops`, `memory` or `filter`. Prints the
 * cause and returns -1 if it is bad. */
int instr_selection_set(struct instr_selection *selection, const char *key, const char *value);

bool instr_selects_function(const struct instr_selection *selection,
                            const struct instr_function_facts *function);

/** Whether the function gets a second body without probes, which runs while its region is switched
 *  off. That is worth its size in a function so short that the test at its exit would show. */
bool instr_wants_plain_copy(const struct instr_function_facts *function);

/** Returns the name of the region for a loop of `function` at `file`:`line`, which the caller
 *  frees, or NULL if the loop gets no probes. */
char *instr_select_loop(const struct instr_selection *selection,
                        const struct instr_function_facts *function, const char *file,
                        unsigned line);

/** Whether `symbol` is one of our functions that source code calls: see calls.def. */
bool instr_symbol_is_ours(const char *symbol);

/** A recorded function makes its tail calls as ordinary calls, so that it is their parent, as long
 *  as its token is at most this. Deeper, it leaves its region and jumps. Since a token is a depth,
 *  no chain of tail calls can then take more than a bounded amount of stack. */
unsigned instr_tail_call_depth(uint64_t frame_bytes);

#ifdef __cplusplus
}
#endif
