/* The part of a trace that --from, --to and --ranks ask for. */
#pragma once

#include "common/ranges.h"
#include "common/vec.h"

typedef INSTR_VEC(struct instr_range) export_ranks;

/** Parses seconds, as "1.5", "1.5s", "20ms", "3 us" or "100ns". */
bool export_parse_time(const char *text, double *seconds);

/** Appends a list such as "0,4-7". Returns false if it is malformed. */
bool export_parse_ranks(const char *text, export_ranks *ranks);
