/* Packs a result's values for the page, which page/model/rows.js unpacks on demand.
 *
 * Equal rows are stored once: a function's Time, Execution and Computation are one row. Rows
 * that cover whole subtrees are added, so that a click needs only a few rows of each metric. */
#pragma once

#include "common/map.h"
#include "common/vec.h"
#include "cube-viewer/groups.h"

#include <jansson.h>
#include <stdio.h>

struct viewer_rows {
    const struct cube *cube;
    const struct viewer_groups *groups;
    uint32_t rows_per_chunk;
    INSTR_VEC(const double *) rows;
    struct instr_map by_hash; /* -> a place in `rows` */
};

void viewer_rows_init(struct viewer_rows *rows, const struct cube *cube,
                      const struct viewer_groups *groups);

/** Stores the metric's rows, and says where under "own" and "subtrees" in `definition`. */
void viewer_rows_add_metric(struct viewer_rows *rows, cube_id metric, json_t *definition);

void viewer_rows_write(const struct viewer_rows *rows, FILE *out);

void viewer_rows_free(struct viewer_rows *rows);
