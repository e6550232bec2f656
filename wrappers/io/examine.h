/* Finds out whether a descriptor leads to one of the program's files. Preserves errno. */
#pragma once

#include <stdbool.h>

/** Fills in its entry of `descriptors`, or leaves that unknown if this call cannot tell. `flags`
 *  are those that `caller` has just opened it with, or NULL. */
void descriptor_examine(int fd, const void *caller, const int *flags);

/** Whether it still leads where its entry says. If so, that is not doubted for a while. */
bool descriptor_is_unchanged(int fd);
