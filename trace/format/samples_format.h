/* The file in which a process counts its samples: a header, a text area, and entries.
 *
 * The text area holds two strings for each binary: its stamp (see instr_file_stamp), which is empty
 * for code that is in no file, and its path. A count in the header is raised after what it counts
 * has been stored, so a file that a kill leaves is whole. */
#pragma once

#include <stdint.h>

#include "common/stamp.h"

#define INSTR_SAMPLES_FILE "samples"
#define INSTR_SAMPLES_MAGIC "instrsmp"

enum {
    INSTR_SAMPLES_VERSION = 1,
    INSTR_SAMPLES_MOST_HZ = 10000,
    INSTR_SAMPLES_TEXT_SIZE = 1 << 16,
    INSTR_SAMPLES_MOST_ENTRIES = 1 << 16,
    INSTR_SAMPLES_OFFSET_BITS = 48,
};

/** A sample stands for several periods if the kernel's tick is slower than the wanted rate. */
struct instr_sample_count {
    uint64_t samples, periods;
};

struct instr_samples_header {
    char magic[8];
    uint32_t version, hz;
    uint32_t text_capacity, text_size, entry_count;
    uint32_t missed_threads; /* those that got no timer */
    uint32_t has_yielded;    /* the program took the signal for itself */
    uint32_t reserved;
    struct instr_sample_count lost;
};

struct instr_samples_entry {
    uint64_t place; /* the binary's position in the text area, above the offset in its file */
    struct instr_sample_count count;
};
