/* All that `instr offload` finds, for the terminal and for JSON. */
#pragma once

#include "common/terminal.h"
#include "tools/offload/projection.h"
#include "tools/offload/target.h"

#include <jansson.h>

/** One result. */
struct report_input {
    const char *path;
    struct cube *cube;
    struct shares shares;
    projection_rows rows;
    struct share selected;
};

struct report {
    struct target target;
    enum projection_unit unit;
    double goal, threshold;
    size_t top;
    instr_words selection;
    INSTR_VEC(struct report_input) inputs;
};

/** How many of `count` rows the report shows. */
static inline size_t report_shown(const struct report *report, size_t count)
{
    return count < report->top ? count : report->top;
}

void report_print(const struct report *report);
json_t *report_to_json(const struct report *report);
