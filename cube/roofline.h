/* How far each call path with flops and bytes is from a machine's limit. */
#pragma once

#include "common/vec.h"
#include "cube/cube.h"
#include "cube/machine.h"

/** A call path with its callees, over all locations. Rates are a second. */
struct roofline_point {
    cube_id cnode;
    uint32_t cores; /* the locations that ran it */
    double seconds; /* on the slowest of them */
    double flops, bytes;
    double peak, bandwidth; /* of that many cores */
    double intensity, rate, bound;
    bool is_memory_bound;
};

typedef INSTR_VEC(struct roofline_point) roofline_points;

/** The call paths that have flops of their own or that the user named, the longest first. */
roofline_points roofline_of(const struct cube *cube, const struct machine *machine);

/** The machine's roofs and the points, as `instr report --roofline` and the viewer give them. */
json_t *roofline_to_json(const struct cube *cube, const struct machine *machine,
                         const roofline_points *points);
