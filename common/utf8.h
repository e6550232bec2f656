/* Names and files from users may hold any bytes, while CSV, JSON, XML and SQLite must be UTF-8. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define INSTR_REPLACEMENT_CHARACTER "\xef\xbf\xbd" /* U+FFFD */

bool instr_utf8_is_valid(const char *text);

/** Returns a copy, for the caller to free, with U+FFFD for each zero byte and each byte that is
 *  not part of a valid UTF-8 sequence (see alloc.h). */
char *instr_utf8_repair(const char *bytes, size_t size);

/** The same for code inside the user's program: NULL when out of memory. */
char *instr_utf8_try_repair(const char *bytes, size_t size);

/** How many of the first `most` bytes of `text` to keep so that no character is split, for "%.*s".
 */
int instr_utf8_prefix(const char *text, size_t most);

/** How many characters begin in these bytes. */
size_t instr_utf8_count(const char *bytes, size_t size);

/** Returns a copy of at most `width` characters, with "..." for its middle if need be. `width`
 *  must leave room for that. */
char *instr_utf8_shorten(const char *text, int width);
