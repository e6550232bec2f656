/* Stage 1: reads each process's events once, into profiles, calls and records to be matched. */
#pragma once

#include "analyzer/model.h"
#include "common/terminal.h"

/** Scans one process. Different processes may be scanned at once. What goes wrong is left in the
 *  process's `damage` and `faults`. `progress` advances by events. */
void scan_process(struct analysis *analysis, uint32_t process, struct instr_progress *progress);

/** Scans all that this process of the analysis holds. */
void scan_held(struct analysis *analysis);

/** Unites the call paths of all locations in `analysis->tree`. Needs the facts of all. */
void scan_unite(struct analysis *analysis);
