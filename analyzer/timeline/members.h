/* The result's extra members, other than the findings. docs/formats/results.md gives the JSON. */
#pragma once

#include "analyzer/result.h"

/** Time 0 and the end of the members' time axis. */
struct instr_run_span members_span(const struct analysis *analysis);

/** The worst instances of each pattern, and its severity over time. Needs the critical path. */
json_t *members_instances(const struct analysis *analysis);

/** Each returns NULL if there is nothing to show. */
char *members_communication(const struct analysis *analysis); /* as text: it can be huge */
json_t *members_timeline(const struct analysis *analysis);

/** Needs the result in ticks or in seconds. */
json_t *members_sources(const struct result *result);

/** Stores the sampled profile that lies in `directory`, if there is one. */
int members_take_samples(struct cube *cube, const char *directory, struct instr_error *err);

/** Each takes over its last argument, which may be NULL. */
void members_store(struct cube *cube, const char *name, json_t *json);
void members_store_text(struct cube *cube, const char *name, char *text);
