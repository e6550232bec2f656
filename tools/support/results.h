/* What the commands that work on .cubex files share. */
#pragma once

#include "common/cli.h"
#include "common/json.h"
#include "cube/cube.h"

typedef INSTR_VEC(cube_id) instr_metric_list;

struct instr_ranked {
    cube_id id;
    double weight;
};
typedef INSTR_VEC(struct instr_ranked) instr_ranking;

/** Orders a ranking. Equal weights go by id. */
int instr_heavier_first(const void *left, const void *right);

/** Reads a result, and says what the reader left out. Fails if writing `output`, which may be
 *  NULL, would destroy it. */
struct cube *instr_load_result(const char *path, const char *output, struct instr_error *err);

/** The result's instr.findings.json, for the caller to release. Returns NULL if there is none, or
 *  after a message if it cannot be used. */
json_t *instr_load_findings(const struct cube *cube);

/** Appends the metrics that --metric options name, each once. An option may list several,
 *  separated by commas. */
int instr_select_metrics(const struct cube *cube, const instr_words *names,
                         instr_metric_list *metrics, struct instr_error *err);

/** A value with its metric's unit, for people: "12.3 ms". */
struct instr_quantity instr_value_text(const struct cube_metric *metric, double value);
struct instr_cell instr_cell_value(const struct cube_metric *metric, double value);

/** What cube_cnode_totals gives, in a new array. */
double *instr_cnode_totals(const struct cube *cube, cube_id metric, bool with_callees);

/** Time, or else the first metric that is a sum; CUBE_NONE only if there is no metric at all. */
cube_id instr_main_metric(const struct cube *cube);

/** By region: its name for a person. It is demangled, and a long C++ name is shortened. */
char **instr_region_labels(const struct cube *cube);
void instr_free_region_labels(const struct cube *cube, char **labels);

/** Names the throttled regions, in a paragraph of its own. Returns false if there are none. */
bool instr_print_throttled(FILE *out, const struct cube *cube);
