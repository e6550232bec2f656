/* The data in a page: named parts, each deflated and in base64, so that no name from a result can
 * be taken for markup. page/model/parts.js reads them. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

void viewer_write_base64(FILE *out, const void *bytes, size_t size);

/** Writes the part "PREFIX" followed by "NAME". Both hold only letters, digits, '_' and '-'.
 *  Deflating `quickly` suits numbers, in which a long search finds little. */
void viewer_write_part(FILE *out, const char *prefix, const char *name, const void *bytes,
                       size_t size, bool quickly);
