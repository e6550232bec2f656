/* Numbers as OTF2 stores them, in event files and local definitions alike. Private to trace/. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "trace/format/encode.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "low bytes are taken to come first");

static inline uint8_t *instr_put_full(uint8_t *at, uint64_t value)
{
    memcpy(at, &value, sizeof value);
    return at + sizeof value;
}

/** A count of bytes, then that many low bytes. Always stores nine bytes; the surplus is zero. */
static inline uint8_t *instr_put_number(uint8_t *at, uint64_t value)
{
    unsigned size = value ? 8 - (unsigned)__builtin_clzll(value) / 8 : 0;
    *at = (uint8_t)size;
    memcpy(at + 1, &value, sizeof value);
    return at + 1 + size;
}

/** A reader may load this many bytes past `end`, so that a field of any size is one load. */
enum { INSTR_WIRE_SLACK = 16 };

/** Bytes to read. A field that is malformed or passes `end` reads as zero and sets `failed`. */
struct instr_wire {
    const uint8_t *at, *end;
    bool big_endian, failed;
};

static inline uint64_t instr_get_fixed(struct instr_wire *wire, unsigned size)
{
    if (__builtin_expect((size_t)(wire->end - wire->at) < size, 0)) {
        wire->failed = true;
        return 0;
    }
    if (size == 0)
        return 0;
    uint64_t value;
    memcpy(&value, wire->at, sizeof value);
    wire->at += size;
    unsigned unused_bits = 64 - 8 * size;
    if (__builtin_expect(wire->big_endian, 0))
        return __builtin_bswap64(value) >> unused_bits;
    return value << unused_bits >> unused_bits;
}

static inline uint8_t instr_get_byte(struct instr_wire *wire)
{
    if (__builtin_expect(wire->at == wire->end, 0)) {
        wire->failed = true;
        return 0;
    }
    return *wire->at++;
}

static inline uint64_t instr_get_number(struct instr_wire *wire, unsigned max_size)
{
    unsigned size = instr_get_byte(wire);
    if (size <= max_size)
        return instr_get_fixed(wire, size);
    wire->failed |= size != INSTR_MARK_LONG;
    return UINT64_MAX;
}

static inline uint32_t instr_get_u32(struct instr_wire *wire)
{
    return (uint32_t)instr_get_number(wire, sizeof(uint32_t));
}

static inline uint64_t instr_get_u64(struct instr_wire *wire)
{
    return instr_get_number(wire, sizeof(uint64_t));
}

/** The value of an attribute, as enum instr_type says it travels. A reference is the file's id. */
static inline uint64_t instr_get_value(struct instr_wire *wire, uint8_t type)
{
    switch (type) {
    case INSTR_TYPE_UINT8:
        return instr_get_byte(wire);
    case INSTR_TYPE_UINT16:
        return instr_get_fixed(wire, sizeof(uint16_t));
    case INSTR_TYPE_INT8:
        return (uint64_t)(int8_t)instr_get_byte(wire);
    case INSTR_TYPE_INT16:
        return (uint64_t)(int16_t)instr_get_fixed(wire, sizeof(int16_t));
    case INSTR_TYPE_INT32:
        return (uint64_t)(int32_t)instr_get_u32(wire);
    case INSTR_TYPE_UINT64:
    case INSTR_TYPE_INT64:
    case INSTR_TYPE_LOCATION:
        return instr_get_u64(wire);
    case INSTR_TYPE_FLOAT: {
        uint32_t bits = (uint32_t)instr_get_fixed(wire, sizeof bits);
        float number;
        memcpy(&number, &bits, sizeof number);
        return instr_double_bits(number);
    }
    case INSTR_TYPE_DOUBLE:
        return instr_get_fixed(wire, sizeof(double));
    default:
        wire->failed |= type == 0 || type > INSTR_TYPE_LAST;
        return instr_get_u32(wire);
    }
}

/** The length before a record's fields. */
static inline uint64_t instr_get_length(struct instr_wire *wire)
{
    uint8_t length = instr_get_byte(wire);
    return length == INSTR_MARK_LONG ? instr_get_fixed(wire, sizeof(uint64_t)) : length;
}

/** Passes a chunk's header and takes on its byte order. False if there is none. */
static inline bool instr_get_chunk_header(struct instr_wire *wire)
{
    const uint8_t *at = wire->at;
    if (wire->end - at < INSTR_CHUNK_HEADER_SIZE || at[0] != INSTR_MARK_CHUNK ||
        (at[1] != INSTR_MARK_BIG_ENDIAN && at[1] != INSTR_MARK_LITTLE_ENDIAN))
        return false;
    wire->big_endian = at[1] == INSTR_MARK_BIG_ENDIAN;
    wire->at += INSTR_CHUNK_HEADER_SIZE;
    return true;
}
