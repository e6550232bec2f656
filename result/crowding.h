/* Says why a thread had to wait for a core, and how to start the job so that it need not. */
#pragma once

#include "trace/read/reader.h"

struct crowding {
    char *cause, *advice; /* whole sentences */
    bool *involved;       /* by location: those that `cause` speaks of */
};

/** The location must have waited. */
struct crowding crowding_explain(const struct instr_trace *trace, uint32_t location);

void crowding_free(struct crowding *crowding);
