/* Writes a result of kernels whose roofline is known: make-kernels FILE. */
#include "cube/cube.h"
#include "cube/io.h"

enum { TIME, FLOPS, BYTES, RANKS = 2 };

struct kernel {
    const char *name;
    unsigned ranks;
    double values[3]; /* on each rank */
};

static const double N = 1e8, NONZEROS = 5e8;

static cube_id add_function(struct cube *cube, cube_id parent, const char *name)
{
    cube_id region =
        cube_add_region(cube, &(struct cube_region){.name = name, .paradigm = "compiler"});
    return cube_add_cnode(cube, parent, region, NULL, 0);
}

int main(int argc, char **argv)
{
    const struct kernel kernels[] = {
        {"axpy", 1, {1, 2 * N, 24 * N}}, {"csr", 1, {2, 2 * NONZEROS, 20 * N + 12 * NONZEROS}},
        {"=gemm", 1, {3, 24e9, 1e9}},    {"shared_axpy", 2, {4, 2 * N, 24 * N}},
        {"unlogged", 1, {5, 0, 0}},
    };
    static const char *const metrics[][2] = {
        {"time", "sec"}, {"flops", "occ"}, {"memory_bytes", "bytes"}};

    struct cube *cube = cube_new();
    for (size_t i = 0; i < INSTR_COUNT(metrics); i++)
        cube_add_metric(cube, &(struct cube_metric){.name = metrics[i][0],
                                                    .unit = metrics[i][1],
                                                    .parent = CUBE_NONE});
    cube_id host = cube_add_system_node(cube, CUBE_NONE, "host", "node");
    for (unsigned rank = 0; rank < RANKS; rank++) {
        cube_id process = cube_add_process(
            cube, &(struct cube_process){.name = "rank", .rank = rank, .node = host});
        cube_add_location(cube, &(struct cube_location){.name = "thread", .process = process});
    }

    cube_id root = add_function(cube, CUBE_NONE, "main");
    for (size_t i = 0; i < INSTR_COUNT(kernels); i++) {
        cube_id cnode = add_function(cube, root, kernels[i].name);
        for (cube_id metric = TIME; metric <= BYTES; metric++)
            for (cube_id location = 0; location < kernels[i].ranks; location++)
                cube_add_value(cube, metric, cnode, location, kernels[i].values[metric]);
    }

    struct instr_error err;
    int rc = argc == 2 ? cube_write(cube, argv[1], &err) : instr_fail(&err, NULL, 0, "name a file");
    cube_free(cube);
    return rc < 0 ? instr_error_print(&err) : 0;
}
