/* Score-P lists what ran in OpenMP tasks below a node TASKS, which its parent's inclusive value
 * leaves out. The same values stand once more where each task ran, in a leaf: its stub. */
#pragma once

#include "cube/cube.h"

/** For exclusive values from which all children were taken, by us if `was_inclusive`, or perhaps by
 *  CubeLib's tools. Gives the parent back what it never held, and empties the stubs. */
void cube_count_tasks_once(struct cube *cube, cube_id metric, bool was_inclusive);
