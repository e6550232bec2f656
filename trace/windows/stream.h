/* Our own events as bytes: taking them apart, and putting them into memory or an event file.
 *
 * Like all in this folder it runs inside the measured program, and uses no heap, lock or stdio.
 * Ids stay local. Results of type int are 0 or an errno value. */
#pragma once

#include "trace/format/encode.h"
#include "trace/write/process_dir.h"

/** INSTR_WIRE_SLACK bytes must be readable after `end`. A zero ends the events too. */
struct instr_stream {
    const uint8_t *at, *end;
    uint64_t time;
};

struct instr_raw_event {
    const uint8_t *body; /* the attributes and the record */
    size_t size;
    bool has_time;
    struct instr_record record;
    uint32_t attribute_count, value_count;
    struct instr_attribute attributes[INSTR_MAX_ATTRIBUTES];
    uint64_t values[INSTR_MAX_COUNTERS];
};

/** False at the end, or at bytes that make no sense. */
bool instr_stream_next(struct instr_stream *stream, struct instr_raw_event *event);

static inline uint64_t instr_raw_attribute(const struct instr_raw_event *event, uint32_t id,
                                           uint64_t fallback)
{
    for (uint32_t i = 0; i < event->attribute_count; i++)
        if (event->attributes[i].id == id)
            return event->attributes[i].value;
    return fallback;
}

enum { INSTR_SINK_NAME_SIZE = 48, INSTR_SINK_BUFFER_SIZE = 64 << 10 };

/** Without a `dir` the events stay in the buffer, and have no chunks. Those that do not fit are
 * then only counted in `size`. */
struct instr_sink {
    uint8_t *buffer;
    size_t capacity;
    const struct instr_process_dir *dir;
    char name[INSTR_SINK_NAME_SIZE];
    uint64_t size, events; /* so far, with what the buffer holds */
    int error;             /* the first */

    size_t used;
    uint64_t time;
    bool has_time;
};

/** Writes the time if it differs from the last, or `with_time`. */
void instr_sink_put(struct instr_sink *sink, uint64_t time, bool with_time, const uint8_t *body,
                    size_t size);

void instr_sink_record(struct instr_sink *sink, uint64_t time, const struct instr_record *record,
                       const struct instr_attribute *attributes, size_t count);

/** Puts every event. */
void instr_sink_copy(struct instr_sink *sink, struct instr_stream stream);

/** These two return the sink's error. */
int instr_sink_flush(struct instr_sink *sink);
int instr_sink_end_file(struct instr_sink *sink);
