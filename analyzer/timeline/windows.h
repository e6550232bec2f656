/* The events around each of the worst instances, for the viewer's timeline. */
#pragma once

#include "analyzer/model.h"

enum { WINDOW_MAX_MESSAGES = 400 };

struct window_visit {
    uint32_t region, depth;
    instr_ticks enter, leave;
};

struct window_message {
    uint32_t from, tag;
    instr_ticks sent, received;
    uint64_t bytes;
};

/** What one location did in one window. */
struct window_lane {
    uint32_t location;
    instr_ticks begin, end;
    INSTR_VEC(struct window_visit) visits; /* the longest, cut to the window */
    INSTR_VEC(struct window_message) received;
    instr_ticks shortest; /* visits no longer than this have been crowded out */
    bool is_truncated;
};

/** Fills lanes of one location, given in order of `begin`. It decodes from the bookmark before
 * each, and nothing twice. A location that cannot be read to the end shows what came before. */
void window_lanes_fill(const struct analysis *analysis, struct window_lane *const *lanes,
                       size_t count);

/** One wait, and the JSON object that is to get its "window". */
struct window_request {
    json_t *instance;
    uint32_t location;
    uint32_t cnode;
    instr_ticks began;
    struct wait wait;
};

/** Needs the critical path. Only the first process of the analysis gets the events. */
void windows_add(const struct analysis *analysis, const struct instr_run_span *span,
                 const struct window_request *requests, size_t count);
