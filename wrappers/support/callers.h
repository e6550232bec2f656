/* The functions that led to a call, for a program that has no probes of its own. They hold its time
 * and none of their own. */
#pragma once

#include "measurement/api/event.h"

enum { MOST_CALLERS = 64 };

struct call_site {
    const void *return_address;
    const void *frame; /* of a function of ours that is running below that call */
    /* A place in the function that made the call, if that may have been a jump through the
     * function's import slot. The stack then no longer shows that function. Otherwise NULL. */
    const void *maker;
};

/** INSTR_CALLERS. */
unsigned callers_wanted(void);

/** The callers of the call that began at `time`, below those of `script`; or NULL. `slot` is a
 * pointer of the calling thread's own, NULL at first, for the stacks that it knows. */
const struct instr_callers *callers_of(void **slot, struct call_site site,
                                       const struct instr_callers *script, uint64_t time);
