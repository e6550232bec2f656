/* File names and directories. */
#pragma once

#include <stdbool.h>

/** Points into `path`, after its last slash. */
const char *instr_path_base(const char *path);

/** These three return a new string (see alloc.h). */
char *instr_path_directory(const char *path);
char *instr_path_join(const char *directory, const char *name);

/** The file that running `program` would start, by PATH; NULL if there is none. */
char *instr_path_find_program(const char *program);

/** Whether both exist, and are one file or directory. */
bool instr_path_is_same(const char *a, const char *b);

bool instr_path_exists(const char *path);
bool instr_path_is_file(const char *path); /* a regular one */
bool instr_path_is_directory(const char *path);

/** Removes a file, or a directory and all in it, following no symbolic link. Returns 0, or -1 and
 *  errno. Async-signal-safe. */
int instr_path_remove_tree(const char *path);
