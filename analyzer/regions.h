/* What the analysis needs to know about a region, worked out once from its definition. */
#pragma once

#include "analyzer/model.h"

struct region_traits region_classify(const struct instr_trace_region *region);

/** CUBE's words for OTF2's numbers. */
const char *region_paradigm_word(const struct instr_trace_region *region);
const char *region_role_word(const struct instr_trace_region *region);

/** Whether it is the user's own code, and not a construct or a library's call. */
bool region_is_user_code(const struct instr_trace_region *region);
