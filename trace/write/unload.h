/* Copies the parts of a live area (trace/format/live_format.h) to the process's files. The process
 * does this as it ends, its keeper by the clock, and sealing for a process that was killed.
 *
 * An event file only ever gets the bytes that its thread will write there itself. So unloading can
 * be repeated, cut short, and done while the thread runs. No heap is used. Results are 0 or an
 * errno value. */
#pragma once

#include "trace/format/live_format.h"
#include "trace/write/process_dir.h"

/** One round of unloading. */
struct instr_unloading {
    const struct instr_process_dir *dir;
    uint8_t *copy;  /* room for a chunk, if the threads may be running */
    bool is_keeper; /* writes only what has changed, and hands that on to a file server */
    uint32_t notes; /* those that `pulse` has got in this round */
};

int instr_part_unload(struct instr_unloading *round, struct instr_part *part);

/** Unloads all parts within the `size` bytes at `live`, which may be damaged: then EBADMSG. */
int instr_live_unload(struct instr_unloading *round, struct instr_live_header *live, uint64_t size);

/** Ends the round, for which the clocks were read before it began. */
int instr_pulse_write(const struct instr_unloading *round, struct instr_pulse clocks);

/** The present readings of such a clock, as an enum instr_clock_source. */
struct instr_pulse instr_pulse_now(uint32_t source);

/** What the `checksum` of a record of `pulse` should be. */
#define INSTR_PULSE_CHECKSUM(record)                  \
    instr_checksum(                                   \
        INSTR_CHECKSUM_SEED, &(record)->checksum + 1, \
        (size_t)((const char *)((record) + 1) - (const char *)(&(record)->checksum + 1)))
