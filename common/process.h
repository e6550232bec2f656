/* Starts other processes, and waits for them. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum instr_streams {
    INSTR_STREAMS_SHARED,
    INSTR_STREAMS_QUIET,    /* its standard output is dropped */
    INSTR_STREAMS_DETACHED, /* it reads and prints nothing */
};

struct instr_child {
    char *const *argv;        /* ends with NULL */
    const char *program;      /* by default argv[0]; looked for on the PATH */
    char *const *environment; /* by default our own */
    enum instr_streams streams;

    /** In place of a program: runs in a copy of this process, and returns its exit status. */
    int (*function)(void *data);
    void *data;

    /** Gets what it prints on both streams, up to 16 MiB, for the caller to free. */
    char **output;
    bool is_outlived; /* a signal that ends it need not end us */
};

/** Starts a program with no signal blocked. Returns -1 and sets errno on failure. */
pid_t instr_child_start(const struct instr_child *child);

/** Runs it to its end, and returns the status as waitpid gives it, or -1 with errno set. A signal
 *  that would end us meanwhile goes to the child, and reaches us when that has ended. */
int instr_child_run(const struct instr_child *child);

/** Such a status as a shell gives it. */
int instr_exit_status(int status);
