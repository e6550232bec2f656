/* Runs the compiler's processes, and keeps the private directory that they work in. */
#pragma once

#include "instrumenter/driver/words.h"

enum { STATUS_NOT_RUN = 127 };

/** Prints each command on stderr from now on. */
void process_echo(void);

/** Runs `program` with `arguments` and returns its exit status, as a shell would give it. */
int process_run(const words *program, const words *arguments);

/** The same, but what it prints on both streams goes to `*output`, which the caller frees.
 *  With NULL it is dropped, as is all beyond 16 MiB. */
int process_capture(const words *program, const words *arguments, char **output);

/** The same for a program with one argument. */
int process_ask(const char *program, const char *question, char **answer);

/** Returns the path of `name` in a new directory, which is removed at exit and on an interrupt.
 *  The caller frees the string. Exits with a message if there is no place for it. */
char *process_scratch_path(const char *name);
