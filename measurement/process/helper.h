/* Starts a program of ours from within the user's. Unlike posix_spawn and fork, this uses no heap
 * and runs no handler, so it is safe in a signal handler too. Callers have room. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct instr_helper {
    const char *path;
    char *const *arguments, *const *environment;
    int streams[3]; /* what becomes its descriptors 0 to 2, or -1 for /dev/null; it gets no other */
    bool is_detached; /* it is no child of this process, and has a session of its own */
};

/** Returns its id, or -1 with errno set. It starts with all signals blocked. */
pid_t instr_helper_start(const struct instr_helper *helper);
