/* What the two halves of the decoder share: decode_file.c moves a window over the event file, and
 * decode.c parses what lies in it. Private to trace/. */
#pragma once

#include "trace/read/local_definitions.h"

enum instr_decoder_failure {
    INSTR_DECODING = 0,
    INSTR_DECODER_CUT,        /* the file ends, or is zero, where an event should go on */
    INSTR_DECODER_DAMAGED,    /* its bytes make no sense */
    INSTR_DECODER_UNREADABLE, /* the system refused; the file may be fine */
};

struct instr_decoder_state {
    const struct instr_trace *trace;
    struct instr_local_definitions local;
    size_t clock_segment;
    bool ignores_global_ids; /* only what `local` maps is defined */

    char *path;
    struct instr_loan loan;
    uint64_t file_size;
    uint64_t chunk_end;    /* the offset of the next chunk */
    uint64_t event_offset; /* where the previous event ended */
    bool big_endian, finished;
    enum instr_decoder_failure failure;

    /* The window never reaches past the end of its chunk. */
    uint8_t *window;
    const uint8_t *window_end;
    uint64_t window_offset;
    size_t window_capacity, window_limit;

    INSTR_VEC(struct instr_attribute) attributes;
    INSTR_VEC(uint64_t) values;
};

/** Opens a file that belongs to no archive yet. The caller then fills `state->local.ids`, and
 *  calls instr_decoder_use_tables. `trace` gives the chunk size, and the meaning of indices. */
int instr_decoder_open_file(struct instr_decoder *decoder, const struct instr_trace *trace,
                            const char *path, struct instr_loan loan, struct instr_error *err);

/** Hands the region table and the clock to the inline path. */
void instr_decoder_use_tables(struct instr_decoder *decoder);

/** Moves the window so that `wanted` bytes follow `next`, or all that the chunk has left. */
int instr_decoder_fill(struct instr_decoder *decoder, uint64_t wanted, struct instr_error *err);

/** Goes on to the first record of the next chunk. */
int instr_decoder_next_chunk(struct instr_decoder *decoder, struct instr_error *err);

/** Fails for good, as DAMAGED by `cause`, or as CUT if that is NULL. */
int instr_decoder_fail(struct instr_decoder *decoder, const char *cause, struct instr_error *err);
