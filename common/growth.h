/* Files that grow inside the user's program, where a full disk or `ulimit -f` must not raise a
 * signal. Safe in a signal handler. Results of type int are 0 or an errno value. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** Whether `ulimit -f` allows a file of this size. */
bool instr_file_may_reach(uint64_t size);

int instr_file_write(int fd, const void *bytes, size_t size, uint64_t offset);

/** Reads all of them; ENODATA if the file ends before. */
int instr_file_read(int fd, void *bytes, size_t size, uint64_t offset);

/** Allocates part of a file, as zeros, so that storing to a mapping of it cannot fault. */
int instr_file_allocate(int fd, uint64_t offset, uint64_t size);

/** Maps part of a file, shared: what is stored there outlives the process. NULL sets errno. */
void *instr_file_map(int fd, uint64_t offset, size_t size);

/** Spares the first stores to allocated, mapped pages their faults. */
void instr_file_populate(void *pages, size_t size);
