/* The summary: count, time, flops and communication of the run, its stages and their events. */
#pragma once

#include "tools/support/results.h"

#define SUMMARY_MAIN_STAGE "Main Stage"

enum summary_column {
    SUMMARY_COUNT,
    SUMMARY_TIME,
    SUMMARY_FLOPS,
    SUMMARY_MESSAGES,
    SUMMARY_MESSAGE_BYTES,
    SUMMARY_REDUCTIONS,
    SUMMARY_COLUMNS
};

/** Over the ranks. */
struct summary_spread {
    double max, min, sum;
};

enum summary_kind { SUMMARY_RUN, SUMMARY_STAGE, SUMMARY_EVENT };

struct summary_row {
    enum summary_kind kind;
    const char *stage, *event; /* they belong to the cube; "" where the kind has none */
    struct summary_spread values[SUMMARY_COLUMNS];
};

/** The run, then each stage followed by its events. */
typedef INSTR_VEC(struct summary_row) summary_rows;

summary_rows summary_of(const struct cube *cube);

/** Prints to stdout. `format` is "text", "csv" or "json". */
void instr_report_summary(const struct cube *cube, const char *format);

/** Prints the summary of a run that was just sealed, if INSTR_SUMMARY asks for it. `result` is its
 *  anchor file or profile. A failure gets a message. */
void instr_summary_at_exit(const char *result, bool is_profile);
