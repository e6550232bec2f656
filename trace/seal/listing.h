/* The names of the files that a process left when it ended in good order. They spare sealing from
 * asking for each file that it might have left. Private to trace/. */
#pragma once

#include <stdbool.h>

struct instr_listing {
    char *names; /* each with its zero, and then an empty one; NULL if they are not known */
};

/** Returns whether the process has left its marker, or its directory is gone. Fills `listing`,
 *  which may be NULL, only if no file can be added any more. The caller frees the names. */
bool instr_listing_take(struct instr_listing *listing, const char *directory);

/** False only if it is known that no file's name has `name` in it. */
bool instr_listing_may_hold(struct instr_listing listing, const char *name);

/** Removes the directory with the listed files, but for event files, which sealing has moved.
 *  Returns false if it is still there, as it is with children in it. */
bool instr_listing_remove(struct instr_listing listing, const char *directory);
