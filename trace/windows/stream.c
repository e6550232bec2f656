#include "trace/windows/stream.h"

#include "common/growth.h"
#include "trace/format/wire.h"

#include <errno.h>
#include <fcntl.h>

static void get_attributes(struct instr_wire *wire, struct instr_raw_event *event)
{
    instr_get_length(wire);
    uint32_t count = instr_get_u32(wire);
    wire->failed |= count > INSTR_MAX_ATTRIBUTES;
    for (; event->attribute_count < count && !wire->failed; event->attribute_count++) {
        struct instr_attribute *attribute = &event->attributes[event->attribute_count];
        attribute->id = instr_get_u32(wire);
        attribute->type = instr_get_byte(wire);
        attribute->value = instr_get_value(wire, attribute->type);
    }
}

static void get_values(struct instr_wire *wire, struct instr_raw_event *event)
{
    uint32_t count = instr_get_byte(wire);
    wire->failed |= count > INSTR_MAX_COUNTERS;
    for (; event->value_count < count && !wire->failed; event->value_count++) {
        instr_get_byte(wire);
        event->values[event->value_count] = instr_get_u64(wire);
    }
}

#define GET_U8 instr_get_byte(wire)
#define GET_U32 instr_get_u32(wire)
#define GET_U64 instr_get_u64(wire)
#define GET_I64 (int64_t)instr_get_u64(wire)
#define GET_TIME instr_get_fixed(wire, sizeof(uint64_t))
#define GET_EMPTY_LIST instr_get_u32(wire)
#define GET_REGION GET_U32
#define GET_COMM GET_U32
#define GET_WINDOW GET_U32
#define GET_GROUP GET_U32
#define GET_FILE GET_U32
#define GET_STRING GET_U32
#define GET_COUNTER_SET GET_U32

static void get_record(struct instr_wire *wire, struct instr_record *record)
{
#define GET_FIELD(encoding, member) record->member = GET_##encoding;
#define SKIP_BARE
#define SKIP_SIZED instr_get_length(wire);
#define GET_RECORD(NAME, number, framing, fields) \
    case number:                                  \
        SKIP_##framing fields break;

    switch (record->kind) {
        INSTR_RECORDS(GET_RECORD, GET_FIELD) /* NOLINT(bugprone-branch-clone) */
    default:
        wire->failed = true;
    }
}

bool instr_stream_next(struct instr_stream *stream, struct instr_raw_event *event)
{
    struct instr_wire wire = {stream->at, stream->end, false, false};
    uint64_t time = stream->time;
    uint8_t kind = instr_get_byte(&wire);
    event->has_time = kind == INSTR_MARK_TIME;
    if (event->has_time) {
        time = instr_get_fixed(&wire, sizeof time);
        kind = instr_get_byte(&wire);
    }
    if (wire.failed)
        return false;
    event->body = wire.at - 1;
    event->attribute_count = event->value_count = 0;
    if (kind == INSTR_MARK_ATTRIBUTES) {
        get_attributes(&wire, event);
        kind = instr_get_byte(&wire);
    }
    event->record = (struct instr_record){.kind = kind};
    get_record(&wire, &event->record);
    if (kind == INSTR_RECORD_METRIC)
        get_values(&wire, event);
    event->size = (size_t)(wire.at - event->body);
    if (wire.failed || event->size > INSTR_MAX_EVENT_SIZE)
        return false;
    stream->at = wire.at;
    stream->time = time;
    return true;
}

static void write_at(struct instr_sink *sink, const void *bytes, size_t size, uint64_t offset)
{
    if (sink->error || size == 0)
        return;
    struct instr_file file =
        instr_process_dir_open(sink->dir, INSTR_NO_SLOT, sink->name, O_WRONLY | O_CREAT);
    sink->error = instr_file_release(
        file, file.fd < 0 ? errno : instr_file_write(file.fd, bytes, size, offset));
}

int instr_sink_flush(struct instr_sink *sink)
{
    write_at(sink, sink->buffer, sink->used, sink->size - sink->used);
    sink->used = 0;
    return sink->error;
}

static void append(struct instr_sink *sink, const void *bytes, size_t size)
{
    if (sink->used + size > sink->capacity && sink->dir)
        instr_sink_flush(sink);
    if (sink->used + size <= sink->capacity && (sink->dir || sink->used == sink->size)) {
        memcpy(sink->buffer + sink->used, bytes, size);
        sink->used += size;
    }
    sink->size += size;
}

static void end_chunk(struct instr_sink *sink)
{
    instr_sink_flush(sink);
    write_at(sink, &sink->events, sizeof sink->events,
             (sink->size - 1) / INSTR_CHUNK_SIZE * INSTR_CHUNK_SIZE + INSTR_CHUNK_COUNT_OFFSET);
}

/* The rest of the last chunk is never written, and so reads as the zeros that end it. */
static void begin_chunk(struct instr_sink *sink)
{
    if (sink->size > 0)
        end_chunk(sink);
    sink->size = (sink->size + INSTR_CHUNK_SIZE - 1) / INSTR_CHUNK_SIZE * INSTR_CHUNK_SIZE;
    uint8_t header[INSTR_CHUNK_HEADER_SIZE] = {0};
    instr_chunk_begin(header, sink->events);
    append(sink, header, sizeof header);
    sink->has_time = false;
}

void instr_sink_put(struct instr_sink *sink, uint64_t time, bool with_time, const uint8_t *body,
                    size_t size)
{
    if (sink->dir && (sink->size == 0 || sink->size % INSTR_CHUNK_SIZE >= INSTR_CHUNK_LIMIT))
        begin_chunk(sink);
    if (with_time || !sink->has_time || time != sink->time) {
        uint8_t mark[INSTR_TIME_SIZE] = {INSTR_MARK_TIME};
        instr_put_full(mark + 1, time);
        append(sink, mark, sizeof mark);
    }
    append(sink, body, size);
    sink->time = time;
    sink->has_time = true;
    sink->events++;
}

void instr_sink_record(struct instr_sink *sink, uint64_t time, const struct instr_record *record,
                       const struct instr_attribute *attributes, size_t count)
{
    uint8_t body[INSTR_MAX_EVENT_SIZE];
    uint8_t *end = instr_encode_attributed(body, INSTR_SAME_TIME, record, attributes, count);
    instr_sink_put(sink, time, false, body, (size_t)(end - body));
}

/* A gap's summary may end after the next event's time, if its last was the flush of a buffer. */
void instr_sink_copy(struct instr_sink *sink, struct instr_stream stream)
{
    struct instr_raw_event event;
    while (instr_stream_next(&stream, &event))
        instr_sink_put(sink, stream.time > sink->time ? stream.time : sink->time, event.has_time,
                       event.body, event.size);
}

int instr_sink_end_file(struct instr_sink *sink)
{
    if (sink->size == 0)
        begin_chunk(sink);
    uint8_t end[2];
    append(sink, end, (size_t)(instr_encode_end_of_file(end) - end));
    end_chunk(sink);
    return sink->error;
}
