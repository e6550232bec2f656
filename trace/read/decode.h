/* Reads one location's events in order, with ids mapped to the trace's indices and clock offsets
 * applied. Times never decrease.
 *
 *     struct instr_decoder decoder;
 *     struct instr_event event;
 *     if (instr_decoder_open(&decoder, trace, location, err) < 0) ...
 *     while ((rc = instr_decoder_next(&decoder, &event, err)) > 0)
 *         switch (event.record.kind) ...
 *     instr_decoder_close(&decoder);
 *
 * A decoder holds a window of at most 128 KiB on the file, its mapping tables and no descriptor.
 * Decoders share nothing that changes, so each thread can run its own. */
#pragma once

#include <string.h>

#include "trace/format/records.h"
#include "trace/read/reader.h"

/** A kind that trace/format/records.h does not list comes with its number and no fields. The
 * pointers are good until the next call. */
struct instr_event {
    uint64_t time;
    struct instr_record record; /* `region` is always valid; other references may be INSTR_NO_ID */
    uint32_t attribute_count;
    const struct instr_attribute *attributes;
    uint32_t value_count; /* METRIC only: the size of its set, or 0 if that is undefined */
    const uint64_t *values;
};

/** One stretch of the line through a location's clock offsets. */
struct instr_clock_segment {
    uint64_t begin, end; /* local times */
    int64_t offset;
    double slope;
};

struct instr_decoder {
    /* Faults met so far, for the caller's warnings. */
    uint64_t undefined_references;
    uint64_t backward_steps; /* times that were raised to their predecessor's */

    /* The rest is private. */
    const uint8_t *next, *fast_limit;
    const uint32_t *regions;
    uint32_t region_count;
    uint64_t time;
    struct instr_clock_segment clock;
    struct instr_decoder_state *state;
};

/** Fails if the event file is missing or the local definitions are damaged. After a failure,
 *  closing is harmless and not needed. */
int instr_decoder_open(struct instr_decoder *decoder, const struct instr_trace *trace,
                       uint32_t location, struct instr_error *err);

void instr_decoder_close(struct instr_decoder *decoder);

/** Shrinks the window, so that tests meet its edges often. Call before reading. */
void instr_decoder_limit_window(struct instr_decoder *decoder, size_t bytes);

/** The size of the event file, and how much of it has been decoded. */
uint64_t instr_decoder_size(const struct instr_decoder *decoder);
uint64_t instr_decoder_offset(const struct instr_decoder *decoder);

/** A place between two events of one location. All zeros is the start. */
struct instr_decoder_position {
    uint64_t offset, time;
};

struct instr_decoder_position instr_decoder_tell(const struct instr_decoder *decoder);

/** Goes on from a place that any decoder of this location has told, forwards or backwards. */
int instr_decoder_seek(struct instr_decoder *decoder, struct instr_decoder_position position,
                       struct instr_error *err);

/** The path of the event file, for messages. */
const char *instr_decoder_path(const struct instr_decoder *decoder);

int instr_decoder_next_slow(struct instr_decoder *decoder, struct instr_event *event,
                            struct instr_error *err);

static inline uint64_t instr_clock_correct(const struct instr_clock_segment *clock, uint64_t time)
{
    if (clock->slope == 0)
        return time + (uint64_t)clock->offset;
    /* Adding 1.5 * 2^52 rounds to the nearest integer, as libotf2 does, and leaves it in the low
     * bits. rint() would be a library call on plain x86-64. */
    const double shift = 6755399441055744.0;
    double shifted = clock->slope * (double)(int64_t)(time - clock->begin) + shift;
    uint64_t bits, shift_bits;
    memcpy(&bits, &shifted, sizeof bits);
    memcpy(&shift_bits, &shift, sizeof shift_bits);
    return time + (uint64_t)clock->offset + (bits - shift_bits);
}

/** Returns 1 with the next event, 0 at the end, or -1 if the file is cut or damaged there; `err`
 *  then names the file and the offset. Events returned earlier were whole. */
__attribute__((always_inline)) static inline int instr_decoder_next(struct instr_decoder *decoder,
                                                                    struct instr_event *event,
                                                                    struct instr_error *err)
{
    /* Nearly every event is a time and an Enter or Leave: 05 TIME KIND SIZE ID. */
    const uint8_t *at = decoder->next;
    if (__builtin_expect(at >= decoder->fast_limit || at[0] != INSTR_MARK_TIME, 0))
        return instr_decoder_next_slow(decoder, event, err);

    uint64_t local_time;
    uint32_t id;
    unsigned kind = at[INSTR_TIME_SIZE], size = at[INSTR_TIME_SIZE + 1];
    if (__builtin_expect((kind | 1) != INSTR_RECORD_LEAVE || size > sizeof id, 0))
        return instr_decoder_next_slow(decoder, event, err);
    memcpy(&local_time, at + 1, sizeof local_time);
    memcpy(&id, at + INSTR_TIME_SIZE + 2, sizeof id);
    id &= (uint32_t)((UINT64_C(1) << 8 * size) - 1);

    uint64_t time = instr_clock_correct(&decoder->clock, local_time);
    if (__builtin_expect(id >= decoder->region_count || decoder->regions[id] > INT32_MAX ||
                             local_time > decoder->clock.end || time < decoder->time,
                         0))
        return instr_decoder_next_slow(decoder, event, err);

    decoder->next = at + INSTR_TIME_SIZE + 2 + size;
    decoder->time = time;
    event->time = time;
    event->record.kind = (uint8_t)kind;
    event->record.region = decoder->regions[id];
    event->attribute_count = 0;
    return 1;
}

/** Looks up an attribute by its index, such as INSTR_ATTRIBUTE_CALLSITE. The value of a built-in
 *  one has its declared type; a call site or communicator is a valid index or INSTR_NO_ID. */
static inline bool instr_event_attribute(const struct instr_event *event, uint32_t id,
                                         uint64_t *value)
{
    for (uint32_t i = 0; i < event->attribute_count; i++) {
        if (event->attributes[i].id == id) {
            *value = event->attributes[i].value;
            return true;
        }
    }
    return false;
}
