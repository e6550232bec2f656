/* Writes results with known values for the viewer's tests.
 *
 *     make-result names FILE    awkward names everywhere, a ratio, a minimum and a maximum
 *     make-result torus FILE    1,024 ranks on an 8 x 8 x 16 torus and on a five-dimensional grid
 *     make-result wide FILE     4,096 ranks with about 1 s in each of 800 paths; rank 77 has 100 s
 * in one make-result deep FILE     a call tree that is one chain of 3,000 nodes
 */
#include "common/alloc.h"
#include "common/text.h"
#include "cube/catalog.h"
#include "cube/io.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MARKUP "</script><img src=x onerror=document.title='hit'>"
#define FORMULA "=cmd()"

static void add_ranks(struct cube *cube, const char *host, uint32_t count, uint32_t per_node)
{
    cube_id machine = cube_add_system_node(cube, CUBE_NONE, host, "machine"), node = CUBE_NONE;
    for (uint32_t rank = 0; rank < count; rank++) {
        char name[32];
        snprintf(name, sizeof name, "node %u", rank / per_node);
        if (rank % per_node == 0)
            node = cube_add_system_node(cube, machine, name, "node");
        snprintf(name, sizeof name, "Rank %u", rank);
        cube_id process = cube_add_process(
            cube, &(struct cube_process){.name = name, .rank = rank, .node = node});
        cube_add_location(cube, &(struct cube_location){.name = "Master", .process = process});
    }
}

static cube_id add_call(struct cube *cube, cube_id parent, const char *name, const char *file)
{
    struct cube_region region = {.name = name, .file = file, .begin_line = 2, .end_line = 2};
    return cube_add_cnode(cube, parent, cube_add_region(cube, &region), NULL, 0);
}

static cube_id add_metric(struct cube *cube, struct cube_metric metric)
{
    metric.parent = CUBE_NONE;
    return cube_add_metric(cube, &metric);
}

static void set_member(struct cube *cube, const char *name, const char *text)
{
    cube_set_member(cube, name, text, strlen(text));
}

static char *long_name(void)
{
    struct instr_text name = {0};
    instr_text_add(&name, "void solver::apply<");
    while (name.length < 2000)
        instr_text_add(&name, "std::vector<std::pair<int, double>>, ");
    instr_text_add(&name, "end_marker>(int)");
    return instr_text_take(&name);
}

static void add_awkward_members(struct cube *cube)
{
    set_member(cube, "instr.findings.json",
               "{\"version\": 1, \"summary\": {\"program\": \"" FORMULA "\"},"
               " \"notes\": [{\"level\": \"warning\", \"text\": \"" MARKUP "\"}],"
               " \"findings\": [{\"metric\": \"time\", \"title\": \"" MARKUP "\", \"seconds\": 1,"
               " \"share\": 0.5, \"cnode\": 1, \"function\": \"" MARKUP "\", \"ranks\": [1],"
               " \"cause\": {\"cnode\": 2, \"text\": \"" FORMULA "\"}}]}");
    set_member(cube, "instr.sources.json",
               "{\"version\": 1, \"files\": [{\"path\": \"" MARKUP "\", \"first_line\": 1,"
               " \"text\": \"first\\n" MARKUP "\\n\"}]}");
    set_member(cube, "instr.timeline.json", "{\"version\": 1, \"lanes\": 7}");
    set_member(cube, "instr.communication.json", "{\"version\": 2}");
    set_member(cube, "instr.instances.json", "{\"version\": 1,");
}

/* With c the call node and r the rank, from 0: work is (c + 1)(r + 1), and cycles are 10. */
static void fill_names(struct cube *cube)
{
    add_ranks(cube, MARKUP, 2, 2);
    cube_id root = add_call(cube, CUBE_NONE, "main", NULL);
    char *name = long_name();
    add_call(cube, root, MARKUP, MARKUP);
    add_call(cube, root, FORMULA, FORMULA);
    add_call(cube, root, name, NULL);
    free(name);
    instr_catalog_define(cube, METRIC_TIME);
    cube_id work = add_metric(cube, (struct cube_metric){.name = "work", .description = MARKUP});
    cube_id cycles = add_metric(cube, (struct cube_metric){.name = "cycles", .hidden = true});
    cube_id least =
        add_metric(cube, (struct cube_metric){.name = "least", .aggregation = CUBE_MIN});
    cube_id most = add_metric(cube, (struct cube_metric){.name = "most", .aggregation = CUBE_MAX});
    add_metric(cube, (struct cube_metric){.name = "rate",
                                          .aggregation = CUBE_RATIO,
                                          .numerator = work,
                                          .denominator = cycles});
    for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++) {
        for (cube_id rank = 0; rank < cube->location_count; rank++) {
            double value = (cnode + 1.0) * (rank + 1.0);
            instr_catalog_add(cube, METRIC_COMP, cnode, rank, value);
            cube_add_value(cube, work, cnode, rank, value);
            cube_add_value(cube, cycles, cnode, rank, 10);
            cube_add_value(cube, least, cnode, rank, value);
            cube_add_value(cube, most, cnode, rank, value);
        }
    }
    cube_set_attr(cube, &cube->attrs, CUBE_ATTR_HOSTS, MARKUP);
    add_awkward_members(cube);
}

/* Ranks fill the grid with the last coordinate changing fastest. */
static void add_grid(struct cube *cube, const char *name, const struct cube_dimension *dimensions,
                     uint32_t count)
{
    cube_id grid = cube_add_topology(cube, name, dimensions, count);
    for (cube_id rank = 0; rank < cube->location_count; rank++) {
        uint32_t point[8];
        for (uint32_t i = count, rest = rank; i-- > 0; rest /= dimensions[i].size)
            point[i] = rest % dimensions[i].size;
        cube_add_point(cube, grid, rank, point);
    }
}

/* Time falls with the distance from (5, 2, 6). Each rank sends to the next along x and along z. */
static void fill_torus(struct cube *cube)
{
    static const struct cube_dimension torus[] = {{"x", 8, true}, {"y", 8, true}, {"z", 16, true}};
    static const struct cube_dimension five[] = {
        {"a", 4, false}, {"b", 4, false}, {"c", 4, false}, {"d", 4, false}, {"e", 4, false}};
    enum { RANKS = 1024 };
    add_ranks(cube, "cluster", RANKS, 16);
    add_grid(cube, "Torus", torus, INSTR_COUNT(torus));
    add_grid(cube, "Five", five, INSTR_COUNT(five));
    cube_id root = add_call(cube, CUBE_NONE, "main", NULL);
    struct instr_text pairs = {0};
    instr_text_printf(&pairs, "{\"version\": 1, \"ranks\": %d, \"pairs\": [", RANKS);
    for (int rank = 0; rank < RANKS; rank++) {
        int x = rank / 128 - 5, y = rank / 16 % 8 - 2, z = rank % 16 - 6;
        instr_catalog_add(cube, METRIC_COMP, root, (cube_id)rank,
                          100.0 / (10 + x * x + y * y + z * z));
        instr_text_printf(&pairs, "%s[%d, %d, 1, 800], [%d, %d, 2, 100]", rank ? ", " : "", rank,
                          (rank + 128) % RANKS, rank, (rank + 1) % RANKS);
    }
    instr_text_add(&pairs, "]}");
    set_member(cube, "instr.communication.json", pairs.data);
    instr_text_free(&pairs);
}

static void fill_deep(struct cube *cube)
{
    add_ranks(cube, "host", 1, 1);
    cube_id cnode = CUBE_NONE;
    for (int depth = 0; depth < 3000; depth++) {
        cnode = add_call(cube, cnode, "recurse", NULL);
        instr_catalog_add(cube, METRIC_COMP, cnode, 0, 1);
    }
}

static void fill_wide(struct cube *cube)
{
    enum { RANKS = 4096, PATHS = 800 };
    add_ranks(cube, "host", RANKS, RANKS);
    cube_id root = add_call(cube, CUBE_NONE, "main", NULL);
    instr_catalog_add(cube, METRIC_COMP, add_call(cube, root, "odd", NULL), 77, 100);
    for (uint32_t path = 0; path < PATHS; path++) {
        cube_id cnode = add_call(cube, root, "even", NULL);
        for (uint32_t rank = 0; rank < RANKS; rank++)
            instr_catalog_add(cube, METRIC_COMP, cnode, rank, 1 + 1e-9 * (rank * (path + 1)));
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*fill)(struct cube *);
    } kinds[] = {
        {"names", fill_names}, {"torus", fill_torus}, {"wide", fill_wide}, {"deep", fill_deep}};
    for (size_t i = 0; argc == 3 && i < INSTR_COUNT(kinds); i++) {
        if (strcmp(argv[1], kinds[i].name) != 0)
            continue;
        struct cube *cube = cube_new();
        struct instr_error err;
        kinds[i].fill(cube);
        int rc = cube_write(cube, argv[2], &err);
        cube_free(cube);
        return rc < 0 ? instr_error_print(&err) : INSTR_EXIT_DONE;
    }
    fputs("usage: make-result names|torus|wide|deep FILE\n", stderr);
    return INSTR_EXIT_USAGE;
}
