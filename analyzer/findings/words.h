/* Call paths and sets of locations, in the words of a finding. */
#pragma once

#include "analyzer/model.h"
#include "common/json.h"
#include "common/text.h"
#include "result/result.h"

/** Appends a region's name, shortened. With `as_call`, a function's ends in "()". */
void words_add_name(struct instr_text *text, const char *name, bool as_call);

/** The same for the region of a path, and unlike the name of any other region of the run. */
void words_add_region(struct instr_text *text, const struct analysis *analysis, uint32_t path,
                      bool as_call);

/** Appends "solve() at solve.c:41". With `name_call`, a library call is named before that. */
void words_add_place(struct instr_text *text, const struct analysis *analysis, uint32_t path,
                     bool name_call);

/** Sets "cnode", "callpath", "path", and what is known of "function", "label", "file" and "line".
 */
void words_set_place(json_t *object, const struct result *result, uint32_t path);

/** Appends "rank 0", "ranks 1-3, 5", "threads 1-3", "rank 2, thread 1" or "all ranks". Masters
 * stand for their ranks, unless `among_threads`. */
void words_add_locations(struct instr_text *text, const struct analysis *analysis,
                         const bool *chosen, bool among_threads);

/** The same as the subject of a sentence: "thread 1 of rank 2". */
void words_add_subject(struct instr_text *text, const struct analysis *analysis,
                       const bool *chosen);

/** The ranks of the chosen locations, ascending. */
json_t *words_ranks(const struct analysis *analysis, const bool *chosen);

/** Appends "31%", "2.4%" or "<0.1%". */
void words_add_percent(struct instr_text *text, double fraction);

/** Sets `key` to the text, and leaves the text empty. */
void words_set_text(json_t *object, const char *key, struct instr_text *text);
