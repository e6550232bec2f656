/* A location's own definition file: its mapping tables and clock offsets. Private to trace/.
 *
 * libotf2 finds a location by a linear search and takes a whole chunk of memory for each, so these
 * two kinds of record are read and written here. */
#pragma once

#include "common/text.h"
#include "trace/read/decode.h"
#include "trace/read/storage.h"

struct instr_local_definitions {
    /* Local ids to the trace's indices. An id that a table lacks is a global one. */
    struct instr_id_table ids[INSTR_SPACE_COUNT];
    INSTR_VEC(struct instr_clock_segment) clock; /* never empty */
};

/** In a table above: the local id is mapped, but to one that the trace does not define. */
#define INSTR_MAPPED_TO_NOTHING (INSTR_NO_ID - 1)

/** Parses a whole file, which INSTR_WIRE_SLACK readable bytes must follow; NULL stands for none.
 *  Returns NULL, or what is wrong. Free `local` either way. */
const char *instr_local_definitions_parse(struct instr_local_definitions *local,
                                          const struct instr_trace *trace, const uint8_t *bytes,
                                          size_t size);

void instr_local_definitions_free(struct instr_local_definitions *local);

/** Build a file of one chunk in `out`: begin, any tables and offsets, end. */
void instr_local_definitions_begin(struct instr_text *out);
void instr_local_definitions_add_table(struct instr_text *out, enum instr_space space,
                                       const uint32_t *global_ids, size_t count);
void instr_local_definitions_add_offset(struct instr_text *out, uint64_t time, int64_t offset,
                                        double deviation);
void instr_local_definitions_end(struct instr_text *out);
