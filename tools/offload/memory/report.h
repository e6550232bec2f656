/* The two forms of what `instr offload memory` prints. */
#pragma once

#include "tools/offload/memory/growth.h"

struct footprint_report {
    const struct footprint_run *runs;
    size_t run_count;
    const double *sizes;                                /* one for each run, or NULL */
    const struct footprint_run *shown;                  /* the run that did most work */
    INSTR_VEC(const struct footprint_region *) regions; /* chosen from that one */
    bool is_detailed;                                   /* they were chosen by name */
};

void footprint_print_text(const struct footprint_report *report, FILE *out);
void footprint_print_json(const struct footprint_report *report, FILE *out);

/** "same", "unit", "strided" or "irregular". */
const char *footprint_stride_name(enum footprint_stride stride);
