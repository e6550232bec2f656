/* The data in a page: named parts, each deflated and in base64, so that no name from a result can
 * be taken for markup. page/model/parts.js reads them. */
#pragma once

#include "common/text.h"

#include <stdio.h>

void viewer_write_base64(FILE *out, const void *bytes, size_t size);

/** Returns the bytes deflated. `quickly` suits numbers, in which a long search finds little. */
struct instr_text viewer_deflate(const void *bytes, size_t size, bool quickly);

/** Writes bytes that are deflated already, as the part "PREFIX" followed by "NAME". Both hold
 *  only letters, digits, '_' and '-'. */
void viewer_write_part(FILE *out, const char *prefix, const char *name,
                       const struct instr_text *deflated);
