/* How an adapter records calls on files, in trace and in profile mode. All of this is safe in a
 * signal handler, and preserves errno. */
#pragma once

#include "instr/probe.h"
#include "measurement/api/api.h"
#include "trace/format/vocabulary.h"

#include <stdbool.h>
#include <stdint.h>

/** What a function does to its file. */
enum instr_io_effect {
    INSTR_IO_READS = INSTR_IO_READ,
    INSTR_IO_WRITES = INSTR_IO_WRITE,
    INSTR_IO_FLUSHES = INSTR_IO_FLUSH,
    INSTR_IO_OPENS,
    INSTR_IO_CLOSES,
};

struct instr_io_function {
    struct instr_region region;
    enum instr_io_effect effect;
};

struct instr_io_description {
    const char *path;
    uint32_t descriptor;
    uint32_t access;   /* enum instr_io_access */
    uint32_t creation; /* enum instr_io_creation */
    uint32_t status;   /* enum instr_io_status */
    bool was_open;     /* no recorded call opens it */
};

/** Returns a file that lasts as long as the process and its forks, or NULL when out of memory.
 *  Copies the path. Equal descriptions give the same file. Starts no recording. */
INSTR_EXPORT struct instr_io_file *
instr_io_file_new(const struct instr_io_description *description);

/** Whether the thread's innermost open visit is an MPI call. Its I/O is then MPI's own. */
INSTR_EXPORT bool instr_inside_mpi(void);

/** Records a call that has returned, unless the thread has no location or is inside MPI. A run of
 *  tiny calls is folded. Both times are 0 for a call that was too quick to be timed. */
INSTR_EXPORT void instr_io_record(struct instr_io_function *function, const void *caller,
                                  struct instr_io_file *file, uint64_t bytes, uint64_t start,
                                  uint64_t end);
