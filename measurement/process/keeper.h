/* Starts the keeper (tools/keeper/), which copies this process's memory buffers to its files by the
 * clock, and once more when the process is gone. The caller has room. */
#pragma once

#include <sys/types.h>

/** `live` is a descriptor of the live area. Returns the keeper's id, or -1 with errno set. */
pid_t instr_keeper_start(int live);
