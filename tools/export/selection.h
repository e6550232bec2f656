/* The part of a trace that --from, --to and --ranks ask for. */
#pragma once

#include "common/vec.h"

#include <stdint.h>

struct export_rank_range {
    uint32_t first, last;
};

typedef INSTR_VEC(struct export_rank_range) export_ranks;

/** Parses seconds, as "1.5", "1.5s", "20ms", "3 us" or "100ns". */
bool export_parse_time(const char *text, double *seconds);

/** Appends a list such as "0,4-7". Returns false if it is malformed. */
bool export_parse_ranks(const char *text, export_ranks *ranks);
