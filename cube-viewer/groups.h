/* Where a page with every location would be too large, like locations share one column, which holds
 * their mean. Those that stand out keep their own. */
#pragma once

#include "cube/cube.h"

struct viewer_groups {
    uint32_t count;      /* of columns */
    uint32_t *column_of; /* by location; NULL if each has its own */
    uint32_t *sizes;     /* by column */
    uint32_t loners;
};

struct viewer_groups viewer_groups_find(const struct cube *cube);
void viewer_groups_free(struct viewer_groups *groups);

/** A new array of a row's values by column. */
double *viewer_groups_fold(const struct viewer_groups *groups, const struct cube *cube,
                           cube_id metric, cube_id cnode);
