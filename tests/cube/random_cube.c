#include "tests/cube/random_cube.h"

#include "common/random.h"
#include "tests/cube/cnodes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add_system(struct cube *cube, uint64_t *state)
{
    bool one_machine = instr_random_below(state, 2);
    cube_id machine =
        one_machine ? cube_add_system_node(cube, CUBE_NONE, "m", "machine") : CUBE_NONE;
    cube_id nodes[] = {cube_add_system_node(cube, machine, "n<0>", "node"),
                       cube_add_system_node(cube, machine, "n&1", "node")};
    /* Ranks alternate between the nodes, so the ids are not in the tree's order. */
    for (uint32_t rank = 0, ranks = 2 + instr_random_below(state, 3); rank < ranks; rank++) {
        struct cube_process process = {.name = "p", .rank = rank, .node = nodes[rank % 2]};
        struct cube_location location = {.name = "t", .process = cube_add_process(cube, &process)};
        for (uint32_t count = 1 + instr_random_below(state, 3); location.thread < count;
             location.thread++)
            cube_add_location(cube, &location);
    }
    cube_add_system_topology(cube);
}

static void add_program(struct cube *cube, uint64_t *state)
{
    static const char *const names[] = {"main", "f<a&b>", "\"g\"", "é\nß", " h ", "=cmd()"};
    for (uint32_t i = 0; i < sizeof names / sizeof *names; i++)
        cube_add_region(cube,
                        &(struct cube_region){
                            .name = names[i], .file = "a.c", .begin_line = i, .throttled = i == 4});
    for (uint32_t i = 0, count = 1 + instr_random_below(state, 40); i < count; i++) {
        bool root = cube->cnode_count == 0 || instr_random_below(state, 30) == 0;
        cube_id parent = root ? CUBE_NONE : instr_random_below(state, cube->cnode_count);
        cube_id region = instr_random_below(state, cube->region_count);
        find_or_add_cnode(cube, parent, region, "a.c", instr_random_below(state, 3));
    }
}

static void add_metrics(struct cube *cube)
{
    static const struct cube_metric metrics[] = {
        {.name = "time", .unit = "sec", .parent = CUBE_NONE},
        {.name = "visits", .unit = "occ", .parent = CUBE_NONE, .integer = true},
        {.name = "mpi", .unit = "sec", .parent = 0, .description = "In <MPI>."},
        {.name = "min_time", .parent = CUBE_NONE, .aggregation = CUBE_MIN, .hidden = true},
        {.name = "pace", .parent = CUBE_NONE, .aggregation = CUBE_RATIO, .denominator = 1},
    };
    for (size_t i = 0; i < sizeof metrics / sizeof *metrics; i++)
        cube_add_metric(cube, &metrics[i]);
    cube_set_attr(cube, &cube->metrics[2].attrs, CUBE_ATTR_ADVICE, "Wait 'less'.");
}

struct cube *random_cube(uint64_t seed)
{
    struct cube *cube = cube_new();
    cube_set_attr(cube, &cube->attrs, CUBE_ATTR_COMMAND, "./app \"a b\"");
    add_system(cube, &seed);
    add_program(cube, &seed);
    add_metrics(cube);
    for (cube_id metric = 0; cube->metrics[metric].aggregation != CUBE_RATIO; metric++) {
        for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++) {
            if (instr_random_below(&seed, 3) == 0)
                continue;
            for (cube_id location = 0; location < cube->location_count; location++)
                cube_add_value(cube, metric, cnode, location,
                               (double)instr_random_below(&seed, 50) /
                                   (cube->metrics[metric].integer ? 1 : 8));
        }
    }
    return cube;
}

double value_at(const struct cube *cube, const char *metric, const char *path, uint32_t rank,
                uint32_t thread)
{
    double sum = 0;
    for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++) {
        char *own = cube_callpath(cube, cnode, ";");
        for (cube_id at = 0; strcmp(own, path) == 0 && at < cube->location_count; at++)
            if (cube_location_rank(cube, at) == rank && cube->locations[at].thread == thread)
                sum += cube_value(cube, cube_find_metric(cube, metric), cnode, at);
        free(own);
    }
    return sum;
}
