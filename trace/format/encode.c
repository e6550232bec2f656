#include "trace/format/encode.h"

#include "trace/format/wire.h"

enum { FIRST_EVENT_OFFSET = 2 };

const char *instr_record_name(unsigned kind)
{
#define RECORD_NAME(NAME, number, framing, fields) [number] = #NAME,
    static const char *const names[] = {INSTR_RECORDS(RECORD_NAME, INSTR_NO_FIELD)};
    return kind < sizeof names / sizeof *names ? names[kind] : NULL;
}

uint8_t *instr_chunk_begin(uint8_t *chunk, uint64_t events_before)
{
    chunk[1] = INSTR_MARK_LITTLE_ENDIAN;
    instr_put_full(chunk + FIRST_EVENT_OFFSET, events_before + 1);
    instr_encode_commit(chunk, INSTR_MARK_CHUNK);
    return chunk + INSTR_CHUNK_HEADER_SIZE;
}

void instr_chunk_end(uint8_t *chunk, uint64_t events)
{
    instr_put_full(chunk + INSTR_CHUNK_COUNT_OFFSET, events);
}

uint8_t *instr_encode_end_of_file(uint8_t *at)
{
    at[1] = INSTR_MARK_END_OF_BUFFER;
    instr_encode_commit(at, INSTR_MARK_END_OF_FILE);
    return at + 2;
}

static inline uint8_t *put_byte(uint8_t *at, uint8_t value)
{
    *at = value;
    return at + 1;
}

/* Most fields are small, and counting their bytes would delay the place of the next. */
static inline uint8_t *put_unsigned(uint8_t *at, uint64_t value, uint64_t undefined)
{
    if (value == 0)
        return put_byte(at, 0);
    if (value <= UINT8_MAX)
        return put_byte(put_byte(at, 1), (uint8_t)value);
    return value == undefined ? put_byte(at, INSTR_MARK_LONG) : instr_put_number(at, value);
}

static inline uint8_t *put_u32(uint8_t *at, uint32_t value)
{
    return put_unsigned(at, value, UINT32_MAX);
}

static inline uint8_t *put_u64(uint8_t *at, uint64_t value)
{
    return put_unsigned(at, value, UINT64_MAX);
}

#define PUT_U8 put_byte
#define PUT_U32 put_u32
#define PUT_U64 put_u64
#define PUT_I64(at, value) instr_put_number(at, (uint64_t)(value))
#define PUT_TIME instr_put_full
#define PUT_EMPTY_LIST(at, value) put_byte(at, 0)
#define PUT_REGION put_u32
#define PUT_COMM put_u32
#define PUT_WINDOW put_u32
#define PUT_GROUP put_u32
#define PUT_FILE put_u32
#define PUT_STRING put_u32
#define PUT_COUNTER_SET put_u32

/* Writes all of a record that follows its number. */
static uint8_t *put_fields(uint8_t *at, const struct instr_record *record)
{
    uint8_t *length = at;
#define PUT_FIELD(encoding, member) at = PUT_##encoding(at, record->member);
#define PUT_BARE(fields) fields
#define PUT_SIZED(fields) \
    at++;                 \
    fields;               \
    *length = (uint8_t)(at - length - 1);
#define PUT_RECORD(NAME, number, framing, fields) \
    case number:                                  \
        PUT_##framing(fields) return at;

    switch (record->kind) {
        INSTR_RECORDS(PUT_RECORD, PUT_FIELD) /* NOLINT(bugprone-branch-clone) */
    }
    return put_byte(at, 0);
}

/* An event is up to three parts: a time, attributes and a record. Whichever comes first has its
 * leading byte held back until the end. */
struct draft {
    uint8_t *start, *at;
    uint8_t first_byte;
};

static inline void begin_part(struct draft *draft, uint8_t marker)
{
    if (draft->at == draft->start)
        draft->first_byte = marker;
    else
        *draft->at = marker;
    draft->at++;
}

static inline struct draft begin_event(uint8_t *at, uint64_t time)
{
    struct draft draft = {.start = at, .at = at};
    if (time != INSTR_SAME_TIME) {
        begin_part(&draft, INSTR_MARK_TIME);
        draft.at = instr_put_full(draft.at, time);
    }
    return draft;
}

static inline uint8_t *end_event(struct draft *draft, const struct instr_record *record)
{
    begin_part(draft, record->kind);
    uint8_t *end = put_fields(draft->at, record);
    instr_encode_commit(draft->start, draft->first_byte);
    return end;
}

uint8_t *instr_encode_record(uint8_t *at, uint64_t time, const struct instr_record *record)
{
    struct draft draft = begin_event(at, time);
    return end_event(&draft, record);
}

static uint8_t *put_value(uint8_t *at, uint8_t type, uint64_t value)
{
    switch (type) {
    case INSTR_TYPE_UINT8:
    case INSTR_TYPE_INT8:
        return put_byte(at, (uint8_t)value);
    case INSTR_TYPE_UINT16:
    case INSTR_TYPE_INT16:
        memcpy(at, &value, sizeof(uint16_t));
        return at + sizeof(uint16_t);
    case INSTR_TYPE_INT32:
        return instr_put_number(at, (uint32_t)value);
    case INSTR_TYPE_INT64:
        return instr_put_number(at, value);
    case INSTR_TYPE_UINT64:
    case INSTR_TYPE_LOCATION:
        return put_u64(at, value);
    case INSTR_TYPE_FLOAT: {
        float number = (float)instr_bits_double(value);
        memcpy(at, &number, sizeof number);
        return at + sizeof number;
    }
    case INSTR_TYPE_DOUBLE:
        return instr_put_full(at, value);
    default:
        return put_u32(at, (uint32_t)value);
    }
}

enum { MAX_ATTRIBUTE_SIZE = 5 + 1 + 9, MAX_COUNTER_SIZE = 1 + 9 };
_Static_assert(2 + INSTR_MAX_ATTRIBUTES * MAX_ATTRIBUTE_SIZE < INSTR_MARK_LONG,
               "an attribute list has a one-byte length");
_Static_assert(64 + INSTR_MAX_COUNTERS * MAX_COUNTER_SIZE < INSTR_MAX_EVENT_SIZE, "a metric fits");

uint8_t *instr_encode_attributed(uint8_t *at, uint64_t time, const struct instr_record *record,
                                 const struct instr_attribute *attributes, size_t count)
{
    struct draft draft = begin_event(at, time);
    if (count > INSTR_MAX_ATTRIBUTES)
        count = INSTR_MAX_ATTRIBUTES;
    if (count > 0) {
        begin_part(&draft, INSTR_MARK_ATTRIBUTES);
        uint8_t *length = draft.at;
        at = put_u32(length + 1, (uint32_t)count);
        for (size_t i = 0; i < count; i++) {
            at = put_byte(put_u32(at, attributes[i].id), attributes[i].type);
            at = put_value(at, attributes[i].type, attributes[i].value);
        }
        *length = (uint8_t)(at - length - 1);
        draft.at = at;
    }
    return end_event(&draft, record);
}

uint8_t *instr_encode_metric(uint8_t *at, uint64_t time, uint32_t counter_set,
                             const uint64_t *values, size_t count)
{
    struct draft draft = begin_event(at, time);
    begin_part(&draft, INSTR_RECORD_METRIC);
    if (count > INSTR_MAX_COUNTERS)
        count = INSTR_MAX_COUNTERS;

    bool is_long = 6 + count * MAX_COUNTER_SIZE >= INSTR_MARK_LONG;
    uint8_t *fields = draft.at + (is_long ? 1 + sizeof(uint64_t) : 1);
    at = put_byte(put_u32(fields, counter_set), (uint8_t)count);
    for (size_t i = 0; i < count; i++)
        at = put_u64(put_byte(at, INSTR_TYPE_UINT64), values[i]);

    uint64_t length = (uint64_t)(at - fields);
    *draft.at = is_long ? INSTR_MARK_LONG : (uint8_t)length;
    if (is_long)
        memcpy(draft.at + 1, &length, sizeof length);
    instr_encode_commit(draft.start, draft.first_byte);
    return at;
}
