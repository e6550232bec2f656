/* The bytes of a journal, for its writer and its reader. docs/formats/trace.md describes them. */
#pragma once

#include <stddef.h>

#include "trace/format/definition.h"

#define INSTR_JOURNAL_MAGIC "instrjnl"

enum {
    INSTR_JOURNAL_VERSION = 4,
    INSTR_MAX_ENTRY_SIZE = 1 << 26,
    INSTR_MAX_FIELDS = 12,
};

struct instr_journal_header {
    char magic[8];
    uint32_t version;
    uint32_t token; /* a random number that is not 0; in version 1 it is 0 */
};

struct instr_entry_header {
    uint32_t checksum; /* of all that follows it, the fields included */
    uint32_t size;     /* of the fields; a multiple of 4 */
    uint32_t kind, id;
};

enum instr_field_type {
    INSTR_FIELD_NONE,
    INSTR_FIELD_U32,
    INSTR_FIELD_U64,
    INSTR_FIELD_STRING, /* its size with the zero byte, or 0 for NULL; the bytes; padding */
    INSTR_FIELD_IDS,    /* the count; the items */
};

struct instr_field {
    uint8_t type;   /* enum instr_field_type */
    uint8_t offset; /* in struct instr_definition */
};

/** The fields of each kind in order, up to one of type NONE. */
extern const struct instr_field instr_entry_fields[INSTR_DEF_KIND_COUNT][INSTR_MAX_FIELDS + 1];

/** The kind whose ids `kind` uses, or 0 for a fact. */
static inline uint32_t instr_id_space(uint32_t kind)
{
    if (kind == INSTR_DEF_TEAM || kind == INSTR_DEF_CONTINGENT)
        return INSTR_DEF_COMM;
    if (kind == INSTR_DEF_DESCRIPTOR)
        return INSTR_DEF_FILE;
    return kind < INSTR_DEF_PROCESS ? kind : 0;
}

/** FNV-1a. Start with INSTR_CHECKSUM_SEED and feed the pieces in order. */
#define INSTR_CHECKSUM_SEED 2166136261u
static inline uint32_t instr_checksum(uint32_t sum, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        sum = (sum ^ ((const uint8_t *)bytes)[i]) * 16777619u;
    return sum;
}
