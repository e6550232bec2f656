/* Questions about the files that go into a link and come out of it. */
#pragma once

#include <stdbool.h>

/** Whether `text` occurs in the regular file at `path`. False if it cannot be read. */
bool file_holds(const char *path, const char *text);

/** Whether the ELF file at `path` lists `library` among those that it needs: 1 or 0, and -1 if it
 *  is no such file. */
int binary_needs(const char *path, const char *library);
