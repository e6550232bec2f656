/* Numbers that cannot be right: negative counts, a part above its whole, impossible ratios. */
#pragma once

#include "common/vec.h"
#include "cube/cube.h"

struct cube_doubt {
    cube_id metric;
    cube_id operands[2]; /* what it was compared with or computed from, or CUBE_NONE */
    char *text;          /* sentences */
};

typedef INSTR_VEC(struct cube_doubt) cube_doubts;

/** Returns a new string: a region's name as a sentence should have it. */
typedef char *cube_namer(const char *name);

/** At most one for each metric, and none in a difference.
 *  With `only_counted`, it trusts the metrics that we work out ourselves. */
cube_doubts cube_find_doubts(const struct cube *cube, cube_namer *namer, bool only_counted);
void cube_doubts_free(cube_doubts *doubts);

/** Adds them to the cube's own notes. */
void cube_note_doubts(struct cube *cube, cube_namer *namer);

/** Whether a doubt falls on the metric, so that no advice may rest on it. */
bool cube_is_doubtful(const struct cube *cube, cube_id metric);
