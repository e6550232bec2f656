/* Gives the two ends of a message the same id, each from its own process's events alone. So a
 * trace can be streamed process by process and still show which send met which receive. */
#pragma once

#include "common/map.h"
#include "common/vec.h"
#include "trace/read/decode.h"

struct instr_message_end {
    uint64_t id; /* a hash of the envelope and the message's number among those with it */
    uint64_t time, bytes;
    uint32_t location;
    uint32_t peer; /* the other end's process */
    uint32_t comm, tag;
    bool is_send;
};

typedef void instr_message_handler(void *context, const struct instr_message_end *end);

/** Set the first four fields, and leave the rest zero. */
struct instr_message_matcher {
    const struct instr_trace *trace;
    uint32_t process;
    instr_message_handler *handle;
    void *context;

    /* MPI matches in order of posting, so an end waits here until those before it are complete. */
    INSTR_VEC(struct instr_posted_message) posted;
    size_t first_waiting;          /* in `posted` */
    uint64_t removed;              /* from the front of `posted` */
    struct instr_map open;         /* request -> place in `posted`, plus `removed` */
    struct instr_map count;        /* envelope -> messages so far */
    struct instr_map remote_group; /* the cache of instr_trace_peer() */
};

/** Takes the process's events in order of time. Those that are not of messages do nothing. Ends
 *  reach the handler late, and out of order. */
void instr_message_matcher_take(struct instr_message_matcher *matcher, uint32_t location,
                                const struct instr_event *event);

/** Hands over the ends that still wait, and frees the matcher's memory. */
void instr_message_matcher_finish(struct instr_message_matcher *matcher);
