/* All that `instr offload` finds, for the terminal and for JSON. */
#pragma once

#include "tools/offload/model/projection.h"
#include "tools/offload/verdict.h"

#include <jansson.h>

typedef INSTR_VEC(char *) report_sentences;

/** One result. */
struct report_input {
    const char *path;
    struct cube *cube;
    struct shares shares;
    projection_rows rows;
    struct share selected;
    bool *is_selected; /* by region */
    struct evidence evidence;
    struct verdict verdict;
    report_sentences notes;
};

/** A candidate's place in each input, from 1; 0 where it is none. */
struct report_ranking {
    const struct candidate *candidate; /* in the first input that has it */
    size_t *ranks;
    bool changes;
};

struct report {
    struct target target;
    enum projection_unit unit;
    double goal, threshold;
    size_t top;
    instr_words selection;
    INSTR_VEC(struct report_input) inputs;
    INSTR_VEC(struct report_ranking) rankings; /* empty for one input */
};

/** How many of `count` rows the report shows. */
static inline size_t report_shown(const struct report *report, size_t count)
{
    return count < report->top ? count : report->top;
}

/** Whether a candidate is shown: it is among the first, was chosen, or drives one that is shown. */
bool report_shows(const struct report *report, const struct verdict *verdict, size_t index);

void report_add_notes(const struct report *report, struct report_input *input);
void report_compare_ranks(struct report *report);
void report_free(struct report *report);

void report_print(const struct report *report);
json_t *report_to_json(const struct report *report);
