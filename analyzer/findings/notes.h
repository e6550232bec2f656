/* What the reader of a result should know about how far to trust it. */
#pragma once

#include "analyzer/findings/findings.h"

struct notes {
    json_t *list; /* the "notes" of instr.findings.json */
    bool is_partial;
    bool is_blind;   /* some threads or waits are unseen, so the run is not called healthy */
    double overhead; /* the estimated share of the run that measuring took; negative if unknown */
};

/** Needs the result in ticks. */
struct notes notes_collect(const struct result *result, const struct findings *findings,
                           bool has_predictions);

void notes_add(struct notes *notes, bool is_warning, const char *format, ...) INSTR_PRINTF(3, 4);

/** Adds what the trace does not show, and sets `is_blind` if that may hide a loss. */
void notes_add_blind_spots(struct notes *notes, const struct result *result);

/** Adds the faults of the trace, and sets `is_partial` if they leave the result incomplete. */
void notes_add_faults(struct notes *notes, const struct analysis *analysis);
