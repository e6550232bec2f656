/* One process's events as well-nested visits and matched messages.
 *
 * A suspended task's regions are left at the switch and entered again when it resumes. A Leave
 * closes whatever lies deeper, one without an Enter is ignored, and the end closes the rest. */
#pragma once

#include "trace/read/messages.h"

struct instr_visit {
    uint32_t location, region, depth;
    uint64_t enter, leave; /* cut to the walk's range */
    uint64_t value;        /* the handlers' own; starts as the caller's, or 0 at depth 0 */
};

/** Any handler may be NULL. They hear only of what lies from tick `begin` to `end`. */
struct instr_walk {
    uint64_t begin, end;
    void *context;
    void (*enter)(void *context, struct instr_visit *visit);
    void (*leave)(void *context, const struct instr_visit *visit);
    instr_message_handler *message;
    /** Every record but Enter and Leave. */
    void (*other)(void *context, uint32_t location, const struct instr_event *event);
};

/** Returns 0, or -1 if a location could not be read to its end. The others are walked all the
 *  same, and every visit that was entered is left. */
int instr_walk_process(const struct instr_trace *trace, uint32_t process,
                       const struct instr_walk *walk, struct instr_error *err);
