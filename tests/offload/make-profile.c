/* Writes a result with planted times: make-profile FILE [COMMAND] <LINES.
 * A line is `RANK THREAD SECONDS VISITS CALLPATH`; the seconds leave out the callees. */
#include "common/text.h"
#include "cube/catalog.h"
#include "cube/io.h"
#include "tests/cube/cnodes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RANKS = 4, THREADS = 4 };

static cube_id region_named(struct cube *cube, const char *name)
{
    static const char *const kinds[][3] = {
        {"MPI_", "mpi", "function"},
        {"loop @", "compiler", "loop"},
        {"!$omp parallel", "openmp", "parallel"},
        {"!$omp for", "openmp", "loop"},
        {"!$omp implicit barrier", "openmp", "implicit barrier"},
        {"pthread_", "pthread", "wrapper"},
        {"", "compiler", "function"},
    };
    for (cube_id id = 0; id < cube->region_count; id++)
        if (strcmp(cube->regions[id].name, name) == 0)
            return id;
    size_t kind = 0;
    while (!instr_starts_with(name, kinds[kind][0]))
        kind++;
    return cube_add_region(
        cube,
        &(struct cube_region){.name = name, .paradigm = kinds[kind][1], .role = kinds[kind][2]});
}

static void add_line(struct cube *cube, char *line)
{
    unsigned long rank = strtoul(line, &line, 10), thread = strtoul(line, &line, 10);
    double seconds = strtod(line, &line), visits = strtod(line, &line);
    cube_id cnode = CUBE_NONE, location = (cube_id)(rank % RANKS * THREADS + thread % THREADS);
    for (char *name, *rest = instr_trim(line); (name = strsep(&rest, ";"));)
        cnode = find_or_add_cnode(cube, cnode, region_named(cube, name), NULL, 0);
    instr_catalog_add(cube, METRIC_EXECUTION, cnode, location, seconds);
    instr_catalog_add(cube, METRIC_VISITS, cnode, location, visits);
}

int main(int argc, char **argv)
{
    struct cube *cube = cube_new();
    cube_id host = cube_add_system_node(cube, CUBE_NONE, "host", "node");
    for (unsigned rank = 0; rank < RANKS; rank++) {
        cube_id process = cube_add_process(
            cube, &(struct cube_process){.name = "rank", .rank = rank, .node = host});
        for (unsigned thread = 0; thread < THREADS; thread++)
            cube_add_location(cube, &(struct cube_location){
                                        .name = "thread", .thread = thread, .process = process});
    }
    cube_set_attr(cube, &cube->attrs, CUBE_ATTR_COMMAND, argc > 2 ? argv[2] : "./app");
    char line[1024];
    while (fgets(line, sizeof line, stdin))
        add_line(cube, line);

    struct instr_error err;
    int rc = argc > 1 ? cube_write(cube, argv[1], &err) : instr_fail(&err, NULL, 0, "name a file");
    cube_free(cube);
    return rc < 0 ? instr_error_print(&err) : 0;
}
