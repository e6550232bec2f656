/* The script that an interpreter in this process runs. One adapter reads its stack. All others get
 * its functions as the callers of their calls, and samples give those functions their time.
 * Safe in signal handlers; errno is preserved. */
#pragma once

#include "measurement/api/event.h"

typedef const struct instr_callers *instr_script_reader(uint64_t time);

/** Set by the interpreter's adapter while it is loaded, if it can read the stack. */
extern INSTR_EXPORT instr_script_reader *instr_script_read;

/** The script's functions that led to a call which began at `time`, for instr_enter_callers; or
 *  NULL. Equal stacks give the same pointer, which is valid for ever. */
static inline const struct instr_callers *instr_script_callers(uint64_t time)
{
    return __builtin_expect(!instr_script_read, 1) ? NULL : instr_script_read(time);
}

/** Whether the calling thread is in no call, probed function or construct, nor in the measurement
 *  itself. The user's events and stages do not count. Creates no location. */
INSTR_EXPORT bool instr_script_has_turn(void);

enum instr_span_kind {
    INSTR_SPAN_SAMPLE,  /* the script was seen running, at `end` */
    INSTR_SPAN_BLOCKED, /* in a call that was timed */
    INSTR_SPAN_STOPPED, /* off the processor at an unknown place, so it has no callers */
};

struct instr_script_span {
    enum instr_span_kind kind;
    const struct instr_callers *callers; /* may be NULL */
    uint64_t begin, end;                 /* a sample stands for that much processor time */
};

/** Records it before the thread's next event, unless it then turns out to lie in a call whose Enter
 *  is written late. Does nothing unless the thread has a location and the script its turn. */
INSTR_EXPORT void instr_script_record(const struct instr_script_span *span);
