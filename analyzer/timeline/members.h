/* The members of a result that show the run over time and between ranks. docs/formats/results.md
 * gives the JSON. */
#pragma once

#include "analyzer/model.h"

/** Time 0 and the end of the members' time axis. */
struct instr_run_span members_span(const struct analysis *analysis);

/** The worst instances of each pattern, and its severity over time. Needs the critical path. */
json_t *members_instances(const struct analysis *analysis);

/** Each returns NULL if there is nothing to show. */
char *members_communication(const struct analysis *analysis); /* as text: it can be huge */
json_t *members_timeline(const struct analysis *analysis);
