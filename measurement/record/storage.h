/* Disk space and descriptors for the threads' files. Callers are sheltered. */
#pragma once

#include "trace/write/process_dir.h"

/** Whether the live area should be a mapped file in the process's directory. */
bool instr_storage_should_map(void);

/** Opens the thread's event file. May wait for other threads to close theirs, so close it soon. */
struct instr_file instr_storage_open(uint32_t thread);

/** As instr_file_release, also after a failed open. */
int instr_storage_close(struct instr_file file, int error);

/** How much we may still write to the disk that holds `fd`. */
uint64_t instr_storage_space(int fd);

/** Takes `size` bytes out of INSTR_MAX_SIZE, for a file that will be `file_size` long. Returns 0 or
 *  an errno value. */
int instr_storage_take(uint64_t size, uint64_t file_size);
void instr_storage_give_back(uint64_t size);
