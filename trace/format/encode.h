/* Writes OTF2 event records into a chunk of an event file.
 *
 * Every function takes the place to write at and returns the place after. The chunk must be zero
 * from there on, and stays so beyond the result. An event's first byte is stored last, so a signal
 * handler finds whole events and then a zero. Times must not decrease within a file.
 * Nothing here allocates, locks or calls the system; all is safe in a signal handler. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <string.h>

#include "trace/format/records.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the encoder stores low bytes first");

enum {
    /** The size of every chunk but the last of a file. It is the least that OTF2 allows, so that a
     *  ring stays in the processor's cache. */
    INSTR_CHUNK_SIZE = 256 << 10,
    INSTR_MAX_ATTRIBUTES = 16,
    INSTR_MAX_COUNTERS = 64,
    /** No single call below writes more. */
    INSTR_MAX_EVENT_SIZE = 1024,
};

/** Calls may start at any offset below this one. There is then room for two of them, such as a
 *  metric and its Enter, and for the end of the file. */
enum { INSTR_CHUNK_LIMIT = INSTR_CHUNK_SIZE - 2 * INSTR_MAX_EVENT_SIZE - 40 };

/** Where a chunk's header has the number that instr_chunk_end stores. The header ends with it. */
enum { INSTR_CHUNK_COUNT_OFFSET = 10 };

/** Starts a zeroed chunk, after `events_before` events in the file. Each record counts as one. */
uint8_t *instr_chunk_begin(uint8_t *chunk, uint64_t events_before);

/** Notes in a chunk's header the number of events in the file up to the chunk's end. */
void instr_chunk_end(uint8_t *chunk, uint64_t events);

/** Ends the file. Call instr_chunk_end too, and cut the file at the result. */
uint8_t *instr_encode_end_of_file(uint8_t *at);

/** The bytes of a region's id as they lie in a record, from the lowest byte of the result up, with
 *  their number in the highest. Never zero. Computed once, so that a probe only stores it. */
static inline uint64_t instr_pack_region(uint32_t id)
{
    uint64_t size = id ? 4 - (unsigned)__builtin_clz(id) / 8 : 0;
    return size | (uint64_t)id << 8 | (size + 1) << 56;
}

/** Makes the event at `at` visible. Only the order of this thread's stores matters. */
static inline void instr_encode_commit(uint8_t *at, uint8_t first_byte)
{
    atomic_signal_fence(memory_order_release);
    *(volatile uint8_t *)at = first_byte;
}

static inline uint8_t *instr_encode_visit(uint8_t *at, uint64_t time, uint8_t kind, uint64_t packed)
{
    uint64_t record = packed << 8 | kind; /* the shift drops the size */
    memcpy(at + 1, &time, sizeof time);
    memcpy(at + INSTR_TIME_SIZE, &record, sizeof record);
    instr_encode_commit(at, INSTR_MARK_TIME);
    return at + INSTR_TIME_SIZE + 1 + (packed >> 56);
}

/** The probes' records: three stores each. `packed` comes from instr_pack_region. */
static inline uint8_t *instr_encode_enter(uint8_t *at, uint64_t time, uint64_t packed)
{
    return instr_encode_visit(at, time, INSTR_RECORD_ENTER, packed);
}

static inline uint8_t *instr_encode_leave(uint8_t *at, uint64_t time, uint64_t packed)
{
    return instr_encode_visit(at, time, INSTR_RECORD_LEAVE, packed);
}

/** As a `time` below: that of the previous event, which must be in this chunk. Saves nine bytes. */
#define INSTR_SAME_TIME UINT64_MAX

/** Writes any record of the table but METRIC. */
uint8_t *instr_encode_record(uint8_t *at, uint64_t time, const struct instr_record *record);

/** The same, with up to INSTR_MAX_ATTRIBUTES attributes, whose ids must differ. */
uint8_t *instr_encode_attributed(uint8_t *at, uint64_t time, const struct instr_record *record,
                                 const struct instr_attribute *attributes, size_t count);

/** Writes the running totals, all UINT64, of a set of up to INSTR_MAX_COUNTERS counters. */
uint8_t *instr_encode_metric(uint8_t *at, uint64_t time, uint32_t counter_set,
                             const uint64_t *values, size_t count);

/** A double as the value of an attribute, and back. */
static inline uint64_t instr_double_bits(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static inline double instr_bits_double(uint64_t bits)
{
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}
