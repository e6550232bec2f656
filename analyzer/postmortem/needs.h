/* What the threads of a killed run were still waiting for. The trace lists all that each call was
 * started for; the partners' records tell which of that had come about. */
#pragma once

#include "analyzer/model.h"

/** A collective that some thread stood in. */
struct open_collective {
    uint32_t comm;
    uint32_t region;            /* NONE for a non-blocking one */
    INSTR_VEC(uint32_t) absent; /* the processes that had not joined it */
};

struct need {
    uint32_t kind;    /* enum instr_awaited, but not UNKNOWN */
    uint32_t partner; /* the process that could meet it; NONE for any, or if none is known */
    union {
        uint32_t tag;        /* of a message; NONE for any */
        uint32_t collective; /* an index of `collectives` */
        uint32_t target;     /* the process whose window `partner` had locked; NONE for all */
    };
};

struct thread_needs {
    INSTR_VEC(struct need) list;
    bool takes_any;     /* meeting one of them may be enough */
    bool is_incomplete; /* it waited for more, which the trace does not name */
    bool may_go_on;     /* they seem met already, or one that is not named may do */
};

struct needs {
    const struct analysis *analysis;
    struct thread_needs *threads; /* by location */
    INSTR_VEC(struct open_collective) collectives;
};

/** `stopped` tells, by location, which threads stood in a call when the run was ended. */
struct needs needs_find(const struct analysis *analysis, const bool *stopped);
void needs_free(struct needs *needs);
