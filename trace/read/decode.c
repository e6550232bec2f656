/* Parses every event that the inline path of decode.h leaves alone. */
#include "trace/read/decoder_state.h"

#include "trace/format/encode.h"
#include "trace/format/wire.h"

/* Enough for a marker and a time, a marker and the longest length, or a record without one. */
enum { LOOKAHEAD = 16 };

static inline uint32_t map_id(struct instr_decoder *decoder, enum instr_space space, uint64_t id)
{
    const struct instr_decoder_state *state = decoder->state;
    uint32_t index = instr_id_table_get(&state->local.ids[space], id);
    if (index == INSTR_NO_ID && !state->ignores_global_ids)
        index = instr_id_table_get(&state->trace->storage->ids[space], id);
    if (index != INSTR_NO_ID && index != INSTR_MAPPED_TO_NOTHING)
        return index;
    if (space != INSTR_SPACE_REGION) {
        decoder->undefined_references += id != INSTR_NO_ID;
        return INSTR_NO_ID;
    }
    decoder->undefined_references++;
    return state->trace->undefined_region;
}

static size_t find_segment(const struct instr_decoder_state *state, uint64_t local_time)
{
    size_t segment = state->clock_segment;
    while (local_time > state->local.clock.items[segment].end)
        segment++;
    return segment;
}

static inline void set_time(struct instr_decoder *decoder, uint64_t local_time)
{
    if (local_time > decoder->clock.end) {
        struct instr_decoder_state *state = decoder->state;
        state->clock_segment = find_segment(state, local_time);
        decoder->clock = state->local.clock.items[state->clock_segment];
    }
    uint64_t time = instr_clock_correct(&decoder->clock, local_time);
    if (time >= decoder->time)
        decoder->time = time;
    else
        decoder->backward_steps++;
}

/* For a time in a record's fields, which does not move the location's clock. */
static uint64_t correct_later_time(const struct instr_decoder *decoder, uint64_t local_time)
{
    const struct instr_decoder_state *state = decoder->state;
    return instr_clock_correct(&state->local.clock.items[find_segment(state, local_time)],
                               local_time);
}

/* Makes `wire` the rest of the window, with `wanted` bytes in it if the chunk has so many. */
static inline int look_ahead(struct instr_decoder *decoder, uint64_t wanted,
                             struct instr_wire *wire, struct instr_error *err)
{
    const struct instr_decoder_state *state = decoder->state;
    if ((uint64_t)(state->window_end - decoder->next) < wanted &&
        instr_decoder_fill(decoder, wanted, err) < 0)
        return -1;
    *wire = (struct instr_wire){
        .at = decoder->next, .end = state->window_end, .big_endian = state->big_endian};
    return 0;
}

/* A record that passes the end of the last chunk was cut; one that passes another's is damaged. */
static int fail_incomplete(struct instr_decoder *decoder, struct instr_error *err)
{
    bool is_last = decoder->state->chunk_end >= decoder->state->file_size;
    return instr_decoder_fail(decoder, is_last ? NULL : "a record passes the end of its chunk",
                              err);
}

/* Reads a length, narrows `wire` to the fields after it, and sets `next` behind them. */
static inline int enter_sized(struct instr_decoder *decoder, struct instr_wire *wire,
                              struct instr_error *err)
{
    uint64_t length = instr_get_length(wire);
    if (wire->failed)
        return fail_incomplete(decoder, err);
    decoder->next = wire->at;
    if (look_ahead(decoder, length, wire, err) < 0)
        return -1;
    if ((uint64_t)(wire->end - wire->at) < length)
        return fail_incomplete(decoder, err);
    decoder->next = wire->end = wire->at + length;
    return 0;
}

/* The types of references are in the order of the mapping tables. Kinds of definition that the
 * reader leaves out have no indices, so a reference to one is no fault. */
static uint32_t get_reference(struct instr_decoder *decoder, uint8_t type, uint64_t id)
{
    unsigned space = type - INSTR_TYPE_STRING;
    uint64_t undefined = decoder->undefined_references;
    uint32_t index = space < INSTR_SPACE_COUNT ? map_id(decoder, space, id) : INSTR_NO_ID;
    if (type != INSTR_TYPE_REGION && type != INSTR_TYPE_COMM && type != INSTR_TYPE_CALLSITE)
        decoder->undefined_references = undefined;
    return index;
}

static uint64_t get_value(struct instr_decoder *decoder, struct instr_wire *wire, uint8_t type)
{
    uint64_t value = instr_get_value(wire, type);
    return type > INSTR_TYPE_DOUBLE ? get_reference(decoder, type, value) : value;
}

/* Leaves out attributes that are undefined, or built in and not of their declared type. */
static void get_attributes(struct instr_decoder *decoder, struct instr_wire *wire)
{
    struct instr_decoder_state *state = decoder->state;
    state->attributes.count = 0;
    for (uint32_t left = instr_get_u32(wire); left > 0 && !wire->failed; left--) {
        struct instr_attribute attribute;
        attribute.id = map_id(decoder, INSTR_SPACE_ATTRIBUTE, instr_get_u32(wire));
        attribute.type = instr_get_byte(wire);
        attribute.value = get_value(decoder, wire, attribute.type);
        if (attribute.id < INSTR_BUILTIN_ATTRIBUTE_COUNT
                ? attribute.type == state->trace->attributes[attribute.id].type
                : attribute.id != INSTR_NO_ID)
            instr_vec_push(&state->attributes, attribute);
    }
}

static void get_counter_values(struct instr_decoder *decoder, struct instr_wire *wire,
                               struct instr_event *event)
{
    struct instr_decoder_state *state = decoder->state;
    uint8_t count = instr_get_byte(wire);
    instr_vec_reserve(&state->values, count);
    for (unsigned i = 0; i < count; i++) {
        instr_get_byte(wire); /* the type, which the definition gives too */
        state->values.items[i] = instr_get_u64(wire);
    }
    uint32_t set = event->record.counter_set;
    if (set < state->trace->counter_set_count && state->trace->counter_sets[set].size != count) {
        decoder->undefined_references++;
        event->record.counter_set = INSTR_NO_ID;
    }
    event->values = state->values.items;
    event->value_count = event->record.counter_set == INSTR_NO_ID ? 0 : count;
}

#define GET_U8 instr_get_byte(wire)
#define GET_U32 instr_get_u32(wire)
#define GET_U64 instr_get_u64(wire)
#define GET_I64 (int64_t)instr_get_u64(wire)
#define GET_TIME correct_later_time(decoder, instr_get_fixed(wire, sizeof(uint64_t)))
#define GET_EMPTY_LIST 0
#define GET_ID(space) map_id(decoder, INSTR_SPACE_##space, instr_get_u32(wire))
#define GET_REGION GET_ID(REGION)
#define GET_COMM GET_ID(COMM)
#define GET_WINDOW GET_ID(WINDOW)
#define GET_GROUP GET_ID(GROUP)
#define GET_FILE GET_ID(FILE)
#define GET_STRING GET_ID(STRING)
#define GET_COUNTER_SET GET_ID(COUNTER_SET)

__attribute__((always_inline)) static inline void
get_fields(struct instr_decoder *decoder, struct instr_wire *wire, struct instr_record *record)
{
#define GET_FIELD(encoding, member) record->member = GET_##encoding;
#define GET_RECORD(NAME, number, framing, fields) \
    case number:                                  \
        fields break;

    switch (record->kind) {
        INSTR_RECORDS(GET_RECORD, GET_FIELD) /* NOLINT(bugprone-branch-clone) */
    }
}

static inline bool is_bare(uint8_t kind)
{
    enum { SIZED, BARE };
#define FRAMING(NAME, number, framing, fields) [number] = (framing),
    static const uint8_t framings[UINT8_MAX + 1] = {INSTR_RECORDS(FRAMING, INSTR_NO_FIELD)};
    return framings[kind] == BARE;
}

__attribute__((always_inline)) static inline int get_record(struct instr_decoder *decoder,
                                                            struct instr_wire *wire, uint8_t kind,
                                                            struct instr_event *event,
                                                            struct instr_error *err)
{
    bool bare = is_bare(kind);
    if (!bare && enter_sized(decoder, wire, err) < 0)
        return -1;
    event->time = decoder->time;
    event->record = (struct instr_record){.kind = kind};
    event->value_count = 0;
    get_fields(decoder, wire, &event->record);
    if (kind == INSTR_RECORD_METRIC) {
        struct instr_wire rest = *wire;
        get_counter_values(decoder, &rest, event);
        wire->failed = rest.failed;
    }
    if (wire->failed && bare && wire->end - wire->at < LOOKAHEAD)
        return fail_incomplete(decoder, err);
    if (wire->failed)
        return instr_decoder_fail(decoder, "a record has a malformed field", err);
    if (bare)
        decoder->next = wire->at;
    return 1;
}

static int get_attribute_list(struct instr_decoder *decoder, struct instr_wire wire,
                              struct instr_event *event, struct instr_error *err)
{
    if (enter_sized(decoder, &wire, err) < 0)
        return -1;
    get_attributes(decoder, &wire);
    if (wire.failed)
        return instr_decoder_fail(decoder, "malformed attributes", err);
    event->attributes = decoder->state->attributes.items;
    event->attribute_count = (uint32_t)decoder->state->attributes.count;
    return 0;
}

int instr_decoder_next_slow(struct instr_decoder *decoder, struct instr_event *event,
                            struct instr_error *err)
{
    struct instr_decoder_state *state = decoder->state;
    if (state->finished)
        return 0;
    if (state->failure)
        return instr_fail(err, state->path, 0, "cannot be read any further");
    state->event_offset = state->window_offset + (uint64_t)(decoder->next - state->window);
    if (state->chunk_end == 0 && instr_decoder_next_chunk(decoder, err) < 0)
        return -1;

    event->attribute_count = 0;
    for (;;) {
        struct instr_wire wire;
        if (look_ahead(decoder, LOOKAHEAD, &wire, err) < 0)
            return -1;
        uint8_t kind = instr_get_byte(&wire);
        if (kind == INSTR_MARK_TIME) {
            uint64_t local_time = instr_get_fixed(&wire, sizeof local_time);
            if (wire.failed)
                return fail_incomplete(decoder, err);
            set_time(decoder, local_time);
            decoder->next = wire.at;
        } else if (kind >= INSTR_RECORD_BUFFER_FLUSH) {
            return get_record(decoder, &wire, kind, event, err);
        } else if (kind == INSTR_MARK_ATTRIBUTES) {
            if (get_attribute_list(decoder, wire, event, err) < 0)
                return -1;
        } else if (kind == INSTR_MARK_END_OF_CHUNK) {
            if (instr_decoder_next_chunk(decoder, err) < 0)
                return -1;
        } else if (kind == INSTR_MARK_END_OF_FILE) {
            state->finished = true;
            return 0;
        } else {
            return instr_decoder_fail(decoder, "expected an OTF2 record", err);
        }
    }
}
