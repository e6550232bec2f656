/* Whatever the reader accepts must go through the algebra and the writer. */
#include "cube/algebra.h"
#include "cube/counters.h"
#include "cube/io.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct instr_error err;
    struct cube *cube = cube_read_memory("input", data, size, &err);
    if (!cube)
        return 0;
    struct cube_operand twice[] = {{cube, "a"}, {cube, "b"}};
    struct cube *merged = cube_merge(twice, 2, false, NULL);
    if (cube_member(merged, CUBE_MEMBER_SPEC))
        cube_build_hierarchy(merged, NULL, &err);
    for (cube_id metric = 0; metric < merged->metric_count; metric++)
        cube_total(merged, metric);
    cube_write(merged, "/dev/null", &err);
    cube_free(merged);
    cube_free(cube_diff(twice[0], twice[1], true, &err));
    cube_free(cube);
    return 0;
}
