/* For programs that make up a call tree. */
#pragma once

#include "cube/cube.h"

/** Returns the first node with this parent, region and line, adding it if there is none. */
static inline cube_id find_or_add_cnode(struct cube *cube, cube_id parent, cube_id region,
                                        const char *file, uint32_t line)
{
    struct cube_links links = parent == CUBE_NONE ? cube->cnode_roots : cube->cnodes[parent].links;
    for (cube_id id = links.first_child; id != CUBE_NONE; id = cube->cnodes[id].links.next_sibling)
        if (cube->cnodes[id].region == region && cube->cnodes[id].line == line)
            return id;
    return cube_add_cnode(cube, parent, region, file, line);
}
