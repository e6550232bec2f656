/* Writes a run's files as measured processes would, with times of the caller's choosing. A tick is
 * a nanosecond. Any failure ends the program with a message. */
#pragma once

#include "common/vec.h"
#include "trace/format/encode.h"
#include "trace/write/journal.h"
#include "trace/write/unload.h"

struct writer_process;

struct writer_thread {
    struct writer_process *process;
    uint32_t number;
    INSTR_VEC(uint8_t) chunk; /* grows up to a whole one, so that many ranks fit in memory */
    size_t used;
    uint64_t chunks_written, events, last_time;
};

struct writer_process {
    struct instr_process_dir dir;
    struct instr_journal journal;
    struct instr_unloading notes;
    INSTR_VEC(struct writer_thread *) threads;
};

/** Creates an experiment under exactly this name, and stores its absolute path. */
void writer_claim(const char *directory, char experiment[PATH_MAX]);

/** Starts a process with its master thread. It moves into `experiment` as `rank` of `size`;
 *  a `size` of 0 is a serial program. */
struct writer_process *writer_start(const char *experiment, uint32_t rank, uint32_t size);

/** Starts a serial process that stays in its staging directory. */
struct writer_process *writer_stage(const char *directory);

uint32_t writer_define(struct writer_process *process, struct instr_definition definition);

/** Creates threads up to `number` as needed. */
struct writer_thread *writer_thread(struct writer_process *process, uint32_t number);

/** Returns where the next event goes. Pass what the encoder returns to writer_advance. */
uint8_t *writer_cursor(struct writer_thread *thread);
void writer_advance(struct writer_thread *thread, const uint8_t *end, uint64_t time);

void writer_record(struct writer_thread *thread, uint64_t time, struct instr_record record);

/** Leaves a wait note for the visit that was entered last. */
void writer_await(struct writer_thread *thread, struct instr_wait wait);

enum writer_ending {
    WRITER_EXITS,   /* ends its files, and promises that sealing need not read them */
    WRITER_CRASHES, /* leaves them open, but leaves the marker */
    WRITER_HANGS,   /* leaves them open, and counts as running while this program does */
};

/** Also frees the process. */
void writer_end(struct writer_process *process, enum writer_ending ending);
