/* CSV as RFC 4180 has it. */
#pragma once

#include <stdio.h>

/** Writes one field of text as UTF-8, quoted if it needs that. A spreadsheet would run text that
 *  starts with =, +, - or @ as a formula, so such text gets a leading apostrophe. */
void instr_csv_text(FILE *out, const char *text);
