/* Wraps the calls that end a program without running its exit handlers: _exit, daemon and exec. */
#pragma once

#include <stdbool.h>

/** Whether the program's calls reach the wrappers. Not if the C library was loaded ahead of us. */
bool instr_exits_are_seen(void);
