#include "cube/tasks.h"

#include "common/alloc.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What is left below this share of the tasks' value is rounding. */
#define NOISE 1e-12

static bool is_list(const struct cube *cube, cube_id cnode)
{
    const struct cube_region *region = &cube->regions[cube->cnodes[cnode].region];
    return strcmp(region->name, "TASKS") == 0 && strcmp(region->role, "artificial") == 0;
}

static bool is_stub(const struct cube *cube, cube_id id)
{
    const struct cube_cnode *cnode = &cube->cnodes[id];
    const char *role = cube->regions[cnode->region].role;
    return (strcmp(role, "task") == 0 || strcmp(role, "untied task") == 0) &&
           cnode->links.first_child == CUBE_NONE && cnode->parent != CUBE_NONE &&
           !is_list(cube, cnode->parent);
}

/* Only a negative value shows that another tool took the list from its parent. */
static bool was_subtracted(const struct cube *cube, cube_id metric, cube_id parent)
{
    bool has_stubs = false, is_negative = false;
    for (cube_id id = 0; id < cube->cnode_count; id++)
        has_stubs |= cube_has_row(cube, metric, id) && is_stub(cube, id);
    CUBE_ROW(row, cube, metric, parent);
    for (cube_id location = 0; row && location < cube->location_count; location++)
        is_negative |= row[location] < 0;
    return has_stubs && is_negative && strcmp(cube->metrics[metric].name, "visits") != 0;
}

static void give_back(struct cube *cube, cube_id metric, cube_id list)
{
    bool *is_listed = instr_alloc(cube->cnode_count, sizeof *is_listed);
    double *tasks = instr_alloc(cube->location_count, sizeof *tasks);
    for (cube_id id = list; id < cube->cnode_count; id++) { /* parents come first */
        cube_id parent = cube->cnodes[id].parent;
        is_listed[id] = id == list || (parent != CUBE_NONE && is_listed[parent]);
        if (is_listed[id])
            cube_add_row_to(cube, metric, id, 1, tasks);
    }
    cube_id root = cube->cnodes[list].parent;
    double *own = cube_writable_row(cube, metric, root);
    double noise = cube->metrics[metric].integer ? 0 : NOISE;
    for (cube_id location = 0; location < cube->location_count; location++) {
        double sum = own[location] + tasks[location];
        own[location] = fabs(sum) <= noise * fabs(tasks[location]) ? 0 : sum;
    }
    cube_pack_row(cube, metric, root);
    free(tasks);
    free(is_listed);
}

void cube_count_tasks_once(struct cube *cube, cube_id metric, bool was_inclusive)
{
    if (cube->metrics[metric].aggregation != CUBE_SUM)
        return;
    bool is_listed = false;
    for (cube_id root = cube->cnode_roots.first_child; root != CUBE_NONE;
         root = cube->cnodes[root].links.next_sibling) {
        cube_id list = cube->cnodes[root].links.first_child;
        while (list != CUBE_NONE && !is_list(cube, list))
            list = cube->cnodes[list].links.next_sibling;
        if (list != CUBE_NONE && (was_inclusive || was_subtracted(cube, metric, root))) {
            give_back(cube, metric, list);
            is_listed = true;
        }
        is_listed |= was_inclusive && is_list(cube, root); /* as in older profiles */
    }
    for (cube_id id = 0; is_listed && id < cube->cnode_count; id++)
        if (is_stub(cube, id))
            cube_clear_row(cube, metric, id);
}
