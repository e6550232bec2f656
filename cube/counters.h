/* Counters in a result, and the hierarchies that a specification builds from them.
 *
 * A producer adds each recorded counter with cube_add_counter(), fills in its values like those of
 * any other metric, and calls cube_build_hierarchy() last, before writing. */
#pragma once

#include "common/error.h"
#include "cube/cube.h"

/* On a recorded counter: the name it was recorded under, such as "page-faults". */
#define CUBE_ATTR_COUNTER "instr.counter"
/* On each metric that a hierarchy added: "measured", "composed", "computed" or "ratio". */
#define CUBE_ATTR_ORIGIN "instr.origin"
/* The user's specification, kept with the result so that a merge can complete the hierarchy. */
#define CUBE_MEMBER_SPEC "instr.metrics.spec"

/** Adds a root metric for the counter recorded as `name`, or returns the one it added before. Its
 *  unique name has `_` for each other sign. `unit` is the trace's: "", "#" and NULL mean "occ". Set
 *  CUBE_ATTR_PARTIAL on it if some locations did not record it. */
cube_id cube_add_counter(struct cube *cube, const char *name, const char *description,
                         const char *unit);

/** Arranges the recorded counters in trees and adds the composed, computed and ratio metrics that
 *  they allow, replacing any hierarchy built before. Does nothing to a cube without counters;
 *  otherwise METRIC IDS CHANGE, except of those that were added before the first counter.
 *
 *  The specification is the file `spec_path`; with NULL it is INSTR_METRICS_SPEC, else the cube's
 *  CUBE_MEMBER_SPEC, else the built-in one. Returns -1, with the cube unchanged and still fit to
 *  be written, if the specification is bad. */
int cube_build_hierarchy(struct cube *cube, const char *spec_path, struct instr_error *err);

/** Whether the metric is a counter, or a sum of counters, that some threads did not record. */
bool cube_lacks_threads(const struct cube *cube, cube_id metric);

/** `name` with `_` for each other sign, and a number if the cube has that already. A new string. */
char *cube_unique_name(const struct cube *cube, const char *name);
