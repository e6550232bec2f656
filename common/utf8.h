/* Names and files from users may hold any bytes, while JSON must be UTF-8. */
#pragma once

#include <stddef.h>

/** Returns a copy, for the caller to free, with U+FFFD for each zero byte and each byte that is
 *  not part of a valid UTF-8 sequence (see alloc.h). */
char *instr_utf8_repair(const char *bytes, size_t size);
