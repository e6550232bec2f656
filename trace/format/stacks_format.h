/* Call-stack samples: the log that a process writes, and the file that sealing makes of all logs.
 * Both are named `stacks`. Numbers are in the byte order of the machine. */
#pragma once

#include <stdint.h>

#define INSTR_STACKS_FILE "stacks"
#define INSTR_STACK_LOG_MAGIC "instrstl"
#define INSTR_STACKS_MAGIC "instrstk"

enum { INSTR_STACK_LOG_VERSION = 1, INSTR_STACKS_VERSION = 1 };

/* The log is a row of segments, each of one thread. A segment begins at a multiple of the block
 * size. What lies between segments is zeros. */

enum { INSTR_STACK_LOG_BLOCK = 4096, INSTR_DEEPEST_STACK = 128 };

struct instr_stack_segment {
    char magic[8];
    uint32_t version, thread;
    uint64_t offset;      /* in the file */
    uint32_t count;       /* of its records; raised after they are stored */
    uint32_t has_callers; /* the process places its calls under their callers, as in `instr run` */
};

enum instr_stack_record_kind { INSTR_LOG_MODULE = 1, INSTR_LOG_FRAME, INSTR_LOG_SAMPLE };

enum instr_sample_flag {
    INSTR_SAMPLE_HAS_BLOCKED = 1 << 0, /* the thread gave up its core since the previous sample */
    INSTR_SAMPLE_IN_SCRIPT = 1 << 1,   /* the samples of a script stand for this time */
};

/** A thread numbers its modules from 0, and its frames from INSTR_FIRST_FRAME. */
enum { INSTR_FRAME_START, INSTR_FRAME_CUT, INSTR_FIRST_FRAME };

struct instr_stack_record {
    uint32_t kind : 2;
    uint32_t flags : 2;
    /* A module's bytes of path, with the zero, which fill the next records; a frame's module; the
     * microseconds of processor time that a sample stands for. */
    uint32_t number : 28;
    uint32_t frame; /* a frame's caller; a sample's innermost frame */
    union {
        uint64_t address; /* as in the module's symbol table; inside the instruction */
        uint64_t time;
        struct {                   /* instead of the time, in a profile */
            uint32_t node;         /* that was open in the thread's call tree */
            uint32_t microseconds; /* for which the thread was surely not blocked */
        };
    };
};

/* The sealed file: the header, all samples, the locations, the frames, and the libraries. */

struct instr_stacks_header {
    char magic[8];
    uint32_t version, location_count, frame_count, library_count;
    uint64_t sample_count;
    uint64_t
        is_unprobed; /* all logs have callers, and no probe or event times the program's code */
};

struct instr_stack_sample {
    uint64_t time; /* on the common clock */
    uint32_t frame;
    uint32_t flags : 4;
    uint32_t microseconds : 28;
};

struct instr_stacks_location {
    uint64_t id; /* OTF2's */
    uint64_t first_sample, sample_count;
};

enum { INSTR_FEWEST_SAMPLES = 10 };

enum instr_stack_frame_kind {
    INSTR_FRAME_FUNCTION, /* `id` is a region */
    INSTR_FRAME_RARE,     /* the same, for a function with too few samples in the whole run */
    INSTR_FRAME_LINE,     /* `id` is a call site, in the function before */
    INSTR_FRAME_BODY,     /* an OpenMP runtime has called the program */
    INSTR_FRAME_WRAPPER,  /* the measurement or such a runtime */
    INSTR_FRAME_CALL,     /* no work of the program's is known here, as in an MPI or file call */
    INSTR_FRAME_KIND_COUNT
};

/** Frame 0 stands for the thread's start. Every other comes after its parent. */
struct instr_stack_frame {
    uint32_t parent, kind, id;
};

struct instr_stacks_library {
    uint64_t samples, microseconds;
    char name[48], file[192]; /* each ends with a zero, and may lack some bytes */
};

/** The region above the frames of a stack that could not be unwound to its start. */
#define INSTR_UNKNOWN_CALLERS "(unknown callers)"
