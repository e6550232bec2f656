/* Files and directories that a command needs only while it runs. They are removed at exit(), and
 * when a signal with the default action ends the command, which then dies of that signal. A forked
 * child leaves those of its parent alone. Thread-safe.
 *
 * The first one installs signal handlers, so code inside the user's program calls none of this. */
#pragma once

#include "common/error.h"

#include <stdio.h>

/** Makes the private directory STEM-XXXXXX in TMPDIR, or in /tmp if that is unset or unusable.
 *  Returns its absolute path, which the caller frees, or NULL. */
char *instr_temporary_directory(const char *stem, struct instr_error *err);

/** The same, in `parent`. */
char *instr_temporary_directory_in(const char *parent, const char *stem, struct instr_error *err);

/** Creates PATH.tmpPID-N for writing, and gives that name to the caller, who frees it.
 *  Returns NULL and sets errno on failure. */
FILE *instr_temporary_beside(const char *path, char **name);

/** Makes a directory for results, which is temporary only while it is empty.
 *  Returns 0, or -1 and errno. */
int instr_temporary_while_empty(const char *path);

/** Makes a file or tree temporary that something else is about to create. */
void instr_temporary_adopt(const char *path);

/** Renames a temporary file or tree, which then stays. Returns 0, or -1 and errno. */
int instr_temporary_rename(const char *path, const char *lasting);

/** Removes that file or tree now. Ignores NULL; preserves errno. */
void instr_temporary_remove(const char *path);
