/* The part of a trace that --from, --to and --ranks ask for. */
#pragma once

#include "common/ranges.h"
#include "common/vec.h"

typedef INSTR_VEC(struct instr_range) export_ranks;

/** Appends a list such as "0,4-7". Returns false if it is malformed. */
bool export_parse_ranks(const char *text, export_ranks *ranks);
