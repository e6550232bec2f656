#pragma once

#include <stdbool.h>
#include <ucontext.h>

/** For the timer's handler: repeats a wait that would fail with EINTR only because of it, with the
 *  full timeout. Returns whether it did. */
bool instr_restart_wait(ucontext_t *context);
