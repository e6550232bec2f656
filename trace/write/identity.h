/* Tells one process from all others, so that sealing can ask whether it still runs. Safe in a
 * signal handler and after fork. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { INSTR_IDENTITY_SIZE = 128 };

/** This host's name, with nothing in it that a file name cannot hold. */
void instr_identify_host(char host[INSTR_IDENTITY_SIZE]);

/** Equal for two processes when their process ids and start times can be compared: the same boot
 *  of the same kernel, and the same namespace. Empty without /proc. */
void instr_identify_boot(char boot[INSTR_IDENTITY_SIZE]);

/** Stores when a process started. False if there is no such process, or only its zombie. */
bool instr_process_start(uint32_t pid, uint64_t *start);
