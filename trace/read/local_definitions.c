#include "trace/read/local_definitions.h"

#include "trace/format/encode.h"
#include "trace/format/wire.h"

enum { RECORD_MAPPING_TABLE = 5, RECORD_CLOCK_OFFSET = 6 };
enum { TABLE_DENSE = 0, TABLE_SPARSE = 1 };

static void read_table(struct instr_local_definitions *local, const struct instr_trace *trace,
                       struct instr_wire *wire)
{
    uint8_t space = instr_get_byte(wire);
    uint64_t count = instr_get_u64(wire);
    uint8_t mode = instr_get_byte(wire);
    wire->failed |= mode != TABLE_DENSE && mode != TABLE_SPARSE;
    if (space >= INSTR_SPACE_COUNT)
        return;
    for (uint64_t i = 0; i < count && !wire->failed; i++) {
        uint64_t id = mode == TABLE_SPARSE ? instr_get_u64(wire) : i;
        uint32_t index = instr_id_table_get(&trace->storage->ids[space], instr_get_u64(wire));
        if (index == INSTR_NO_ID)
            index = INSTR_MAPPED_TO_NOTHING;
        instr_id_table_set(&local->ids[space], id, index);
    }
}

/* Until the file ends, `clock` holds one segment for each offset, the last without a slope. */
static void read_offset(struct instr_local_definitions *local, struct instr_wire *wire)
{
    struct instr_clock_segment point = {.begin = instr_get_fixed(wire, sizeof(uint64_t))};
    point.offset = (int64_t)instr_get_u64(wire);
    if (local->clock.count > 0) {
        struct instr_clock_segment *last = &instr_vec_last(&local->clock);
        if (point.begin <= last->begin) {
            wire->failed = true;
            return;
        }
        int64_t change = (int64_t)((uint64_t)point.offset - (uint64_t)last->offset);
        last->end = point.begin;
        last->slope = (double)change / (double)(point.begin - last->begin);
    }
    instr_vec_push(&local->clock, point);
}

/* As in libotf2, the line is extended beyond both ends, and a single offset has no effect. */
static void finish_clock(struct instr_local_definitions *local)
{
    if (local->clock.count > 0)
        local->clock.count--;
    if (local->clock.count == 0)
        instr_vec_push(&local->clock, {0});
    instr_vec_last(&local->clock).end = UINT64_MAX;
}

/* Returns the marker that ended the chunk, or -1. */
static int read_chunk(struct instr_local_definitions *local, const struct instr_trace *trace,
                      struct instr_wire *chunk)
{
    if (!instr_get_chunk_header(chunk))
        return -1;
    for (;;) {
        uint8_t kind = instr_get_byte(chunk);
        if (kind == INSTR_MARK_END_OF_CHUNK || kind == INSTR_MARK_END_OF_FILE)
            return chunk->failed ? -1 : kind;
        uint64_t length = instr_get_length(chunk);
        if (chunk->failed || length > (uint64_t)(chunk->end - chunk->at))
            return -1;
        struct instr_wire record = *chunk;
        record.end = chunk->at += length;
        if (kind == RECORD_MAPPING_TABLE)
            read_table(local, trace, &record);
        else if (kind == RECORD_CLOCK_OFFSET)
            read_offset(local, &record);
        if (record.failed)
            return -1;
    }
}

const char *instr_local_definitions_parse(struct instr_local_definitions *local,
                                          const struct instr_trace *trace, const uint8_t *bytes,
                                          size_t size)
{
    uint64_t chunk_size = trace->storage->definition_chunk_size;
    int marker = bytes ? INSTR_MARK_END_OF_CHUNK : INSTR_MARK_END_OF_FILE;
    for (size_t start = 0; start < size && marker == INSTR_MARK_END_OF_CHUNK; start += chunk_size) {
        size_t end = size - start < chunk_size ? size : start + chunk_size;
        struct instr_wire chunk = {.at = bytes + start, .end = bytes + end};
        marker = read_chunk(local, trace, &chunk);
    }
    finish_clock(local);
    return marker == INSTR_MARK_END_OF_FILE ? NULL : "the local definitions are cut or damaged";
}

void instr_local_definitions_free(struct instr_local_definitions *local)
{
    for (int space = 0; space < INSTR_SPACE_COUNT; space++)
        instr_id_table_free(&local->ids[space]);
    instr_vec_free(&local->clock);
}

static void add_byte(struct instr_text *out, uint8_t byte)
{
    instr_text_append(out, &byte, 1);
}

static void add_number(struct instr_text *out, uint64_t number)
{
    uint8_t bytes[1 + sizeof number];
    instr_text_append(out, bytes, (size_t)(instr_put_number(bytes, number) - bytes));
}

/* Consumes `fields`. */
static void add_record(struct instr_text *out, uint8_t kind, struct instr_text *fields)
{
    uint64_t length = fields->length;
    add_byte(out, kind);
    add_byte(out, length < INSTR_MARK_LONG ? (uint8_t)length : INSTR_MARK_LONG);
    if (length >= INSTR_MARK_LONG)
        instr_text_append(out, &length, sizeof length);
    instr_text_append(out, fields->data, fields->length);
    instr_text_free(fields);
}

void instr_local_definitions_begin(struct instr_text *out)
{
    uint8_t header[INSTR_CHUNK_HEADER_SIZE] = {0};
    instr_chunk_begin(header, 0);
    instr_text_append(out, header, sizeof header);
}

void instr_local_definitions_add_table(struct instr_text *out, enum instr_space space,
                                       const uint32_t *global_ids, size_t count)
{
    if (count == 0)
        return;
    struct instr_text fields = {0};
    add_byte(&fields, (uint8_t)space);
    add_number(&fields, count);
    add_byte(&fields, TABLE_DENSE);
    for (size_t i = 0; i < count; i++)
        add_number(&fields, global_ids[i]);
    add_record(out, RECORD_MAPPING_TABLE, &fields);
}

void instr_local_definitions_add_offset(struct instr_text *out, uint64_t time, int64_t offset,
                                        double deviation)
{
    struct instr_text fields = {0};
    instr_text_append(&fields, &time, sizeof time);
    add_number(&fields, (uint64_t)offset);
    instr_text_append(&fields, &deviation, sizeof deviation);
    add_record(out, RECORD_CLOCK_OFFSET, &fields);
}

void instr_local_definitions_end(struct instr_text *out)
{
    add_byte(out, INSTR_MARK_END_OF_FILE);
    add_byte(out, INSTR_MARK_END_OF_BUFFER);
}
