/* Deals the clauses of a combined construct out to its parts. */
#pragma once

#include "instrumenter/rewriter/directive.h"

/** Says why the directive cannot be split into its parts, or returns NULL. `bounds` is the text of
 *  the loop's header without its variable, if there is a loop. */
const char *rw_split_obstacle(const struct rw_source *source, const struct rw_directive *directive,
                              const char *bounds);

/** Appends the clauses that belong on `leaf`, each after a blank. Leaves out `untied`. */
void rw_add_clauses(const struct rw_source *source, const struct rw_directive *directive,
                    enum rw_leaf leaf, struct instr_text *out);

/** True if the directive has a reduction with this modifier, such as "task". */
bool rw_reduces_with(const struct rw_source *source, const struct rw_directive *directive,
                     const char *modifier);

/** True if `text` uses the variable that `item` starts with. Members of structures do not count. */
bool rw_mentions(const struct rw_source *source, struct rw_span text, struct rw_span item);
