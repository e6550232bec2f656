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

enum instr_nearness {
    INSTR_ELSEWHERE,
    INSTR_SAME_KERNEL, /* in another container: it shares our clocks and locks */
    INSTR_HERE,
};

/** Where a process is, by its instr_identify_boot, which may be NULL. Not for a signal handler. */
enum instr_nearness instr_nearness_of(const char *boot);

/** Stores when a process started. False if there is no such process, or only its zombie. */
bool instr_process_start(uint32_t pid, uint64_t *start);
