/* Any text as a counter specification, and as a --fail-if condition. */
#include "common/alloc.h"
#include "cube/counters.h"
#include "cube/gate.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const counters[] = {"A", "B", "a-b", "pmu::C"};
    struct cube *cube = cube_new();
    cube_add_location(cube, &(struct cube_location){0});
    cube_add_cnode(cube, CUBE_NONE, cube_add_region(cube, &(struct cube_region){0}), NULL, 0);
    for (size_t i = 0; i < INSTR_COUNT(counters); i++)
        cube_add_value(cube, cube_add_counter(cube, counters[i], NULL, NULL), 0, 0, 1);
    cube_set_member(cube, CUBE_MEMBER_SPEC, data, size);

    struct instr_error err;
    if (cube_build_hierarchy(cube, NULL, &err) == 0) {
        uint32_t count = cube->metric_count;
        if (cube_build_hierarchy(cube, NULL, &err) < 0 || cube->metric_count != count)
            abort();
    }
    struct cube_gate gate;
    if (cube_gate_parse(&gate, cube_member(cube, CUBE_MEMBER_SPEC)->data, &err) == 0)
        cube_gate_check(&gate, cube, size % 2 ? cube : NULL, &err);
    cube_free(cube);
    return 0;
}
