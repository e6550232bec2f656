/* Disk space for the threads' files. Callers are sheltered. Results are 0 or an errno value. */
#pragma once

#include "common/growth.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** Whether files in the process's directory should be written through shared mappings. */
bool instr_storage_should_map(void);

/** Opens the thread's event or profile file, creating it if need be. Returns -1 and sets errno.
 *  May wait for other threads to close theirs, so close it soon, and open no second one. */
int instr_storage_open(uint32_t thread, const char *suffix);
int instr_storage_close(int fd);

/** Takes `size` bytes at `offset` out of INSTR_MAX_SIZE and the free space. For a mapped file, they
 *  are allocated too, so that storing to them cannot fault. `file_size` is the least length that
 *  the file will have. */
int instr_storage_reserve(int fd, uint64_t offset, uint64_t size, uint64_t file_size);
