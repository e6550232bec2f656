/* instr.findings.json, which is also what --json prints. */
#pragma once

#include "analyzer/findings/notes.h"
#include "analyzer/loop/loop.h"

/** Takes over `notes->list`. Needs the result in ticks. */
json_t *summary_json(const struct result *result, const struct efficiencies *efficiencies,
                     const struct findings *findings, const struct loop *loop, struct notes *notes);

/** One element of "predictions". */
json_t *summary_prediction(const struct analysis *analysis, const struct what_if *what_if,
                           struct prediction prediction);

/** The "efficiencies". */
json_t *summary_efficiencies(const struct efficiencies *efficiencies);
