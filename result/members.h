/* The extra members that results of traces and of profiles share: see docs/formats/results.md. */
#pragma once

#include "result/result.h"

#include <jansson.h>

/** Each takes over its last argument, which may be NULL. */
void members_store(struct cube *cube, const char *name, json_t *json);
void members_store_text(struct cube *cube, const char *name, char *text);

/** Adds a warning to `notes` for each number of the finished cube that cannot be right. */
void members_add_doubts(const struct cube *cube, bool only_counted, json_t *notes);

/** Stores the sampled profile that lies in `directory`, if there is one. */
int members_take_samples(struct cube *cube, const char *directory, struct instr_error *err);

/** Stores the source files of the call paths, those with most time first, and of the samples. */
void members_add_sources(const struct result *result);

/** Says so if the result's own times rest on call-stack samples. */
void members_add_estimate_note(const struct result *result, json_t *notes);
