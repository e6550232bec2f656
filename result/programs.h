/* The programs of a job. There are several if it was started as in `mpirun ./ocean : ./air`. */
#pragma once

#include "common/vec.h"
#include "trace/read/reader.h"

struct programs {
    INSTR_VEC(const char *) names; /* the trace's strings, in the order of ranks; at least one */
    uint32_t *of_process;          /* indices of those */
    char *job;                     /* all of them, as in "ocean + air" */
};

/** `begun` has for each process the name in its ProgramBegin record, or NULL. It may be NULL. */
struct programs programs_find(const struct instr_trace *trace, const char *const *begun);

void programs_free(struct programs *programs);
