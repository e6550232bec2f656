/* Gives the calls of a script their callers, and its main thread's time to its functions. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/** Whether the calling thread's time is sampled. */
extern _Thread_local bool python_is_sampled __attribute__((tls_model("initial-exec")));

/** Such a thread has just returned from a call that can block. Preserves errno. */
void python_has_blocked(uint64_t since);
