/* Names and files from users may hold any bytes, while JSON must be UTF-8. */
#pragma once

#include <stddef.h>

/** Returns a copy, for the caller to free, with U+FFFD for each zero byte and each byte that is
 *  not part of a valid UTF-8 sequence (see alloc.h). */
char *instr_utf8_repair(const char *bytes, size_t size);

/** How many characters begin in these bytes. */
size_t instr_utf8_count(const char *bytes, size_t size);

/** Returns a copy of at most `width` characters, with "..." for its middle if need be. `width`
 *  must leave room for that. */
char *instr_utf8_shorten(const char *text, int width);
