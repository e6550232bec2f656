/* Which time of a result belongs to the steps. The analyzer has measured that; in other results it
 * is told from the numbers of visits. */
#include "tools/scaling/study.h"

#include "cube/catalog.h"
#include "symbols/shorten.h"

enum { FEWEST_STEPS = 4, MOST_NAMED = 5 };

static bool is_start_of_mpi(const struct cube *cube, cube_id cnode)
{
    const struct cube_region *region = &cube->regions[cube->cnodes[cnode].region];
    return instr_catalog_time_class(region->paradigm, region->role, region->name) ==
           METRIC_MPI_INIT_EXIT;
}

static bool take_measured(const struct cube *cube, const double *seconds, double *shares)
{
    const struct cube_member *member = cube_member(cube, CUBE_MEMBER_STEPS);
    json_t *root = member ? json_loadb(member->data, member->size, 0, NULL) : NULL;
    const json_t *list = json_object_get(root, "seconds");
    bool fits =
        instr_json_number_at(root, "version") == 1 && json_array_size(list) == cube->cnode_count;
    for (cube_id i = 0; fits && i < cube->cnode_count; i++)
        shares[i] *= seconds[i] > 0
                         ? fmin(1, fmax(0, json_number_value(json_array_get(list, i)) / seconds[i]))
                         : 0;
    json_decref(root);
    return fits;
}

struct recurrence {
    double visits; /* on the location with the most */
    double beats;  /* those of the calls in and below it that make threads or ranks meet */
    double all;    /* those of all nodes in and below it */
};

static struct recurrence *count_visits(const struct cube *cube, cube_id metric)
{
    struct recurrence *nodes = instr_alloc(cube->cnode_count, sizeof *nodes);
    for (cube_id i = cube->cnode_count; i-- > 0;) {
        const struct cube_region *region = &cube->regions[cube->cnodes[i].region];
        CUBE_ROW(row, cube, metric, i);
        for (cube_id location = 0; row && location < cube->location_count; location++)
            nodes[i].visits = fmax(nodes[i].visits, row[location]);
        nodes[i].all += nodes[i].visits;
        if (nodes[i].visits >= FEWEST_STEPS &&
            (strcmp(region->paradigm, "mpi") == 0 || strcmp(region->paradigm, "openmp") == 0))
            nodes[i].beats += nodes[i].visits;
        if (cube->cnodes[i].parent != CUBE_NONE) {
            nodes[cube->cnodes[i].parent].beats += nodes[i].beats;
            nodes[cube->cnodes[i].parent].all += nodes[i].all;
        }
    }
    return nodes;
}

/* What is visited once, and holds under a tenth of what recurs, is no part of the main loop. */
static void guess_from_visits(struct scaling_study *study, const struct cube *cube,
                              const double *seconds, double *shares)
{
    cube_id visits = cube_find_metric(cube, "visits");
    if (visits == CUBE_NONE)
        return;
    struct recurrence *nodes = count_visits(cube, visits);
    struct recurrence whole = {0};
    double time = 0, most_visits = 0;
    for (cube_id i = 0; i < cube->cnode_count; i++) {
        whole.beats += cube->cnodes[i].parent == CUBE_NONE ? nodes[i].beats : 0;
        whole.all += nodes[i].visits;
        most_visits = fmax(most_visits, nodes[i].visits);
        time += shares[i] * seconds[i];
    }
    double *inclusive = instr_cnode_totals(cube, cube_find_metric(cube, "time"), true);
    for (cube_id i = 0, named = 0; i < cube->cnode_count && most_visits >= FEWEST_STEPS; i++) {
        cube_id parent = cube->cnodes[i].parent;
        if (parent == CUBE_NONE || shares[i] == 0)
            continue;
        shares[i] = shares[parent];
        if (shares[i] == 0 || nodes[i].visits != 1 || nodes[parent].visits > 1 ||
            (whole.beats > 0 ? 10 * nodes[i].beats >= whole.beats : 10 * nodes[i].all >= whole.all))
            continue;
        shares[i] = 0;
        char *label = name_label(cube_cnode_name(cube, i));
        if (inclusive[i] >= 0.02 * time && named++ < MOST_NAMED)
            scaling_note(study,
                         "%s is called only once, so it is left out as set-up; --whole keeps it.",
                         label);
        free(label);
    }
    free(inclusive);
    free(nodes);
}

double *scaling_step_shares(struct scaling_study *study, const struct cube *cube,
                            const json_t *findings, const char *file)
{
    double *shares = instr_alloc(cube->cnode_count, sizeof *shares);
    double *seconds = instr_cnode_totals(cube, cube_find_metric(cube, "time"), false);
    for (cube_id i = 0; i < cube->cnode_count; i++) {
        cube_id parent = cube->cnodes[i].parent;
        shares[i] = !is_start_of_mpi(cube, i) && (parent == CUBE_NONE || shares[parent] > 0);
    }
    const json_t *loop = json_object_get(findings, "loop");
    if (study->keeps_set_up || json_object_get(findings, "part")) {
        /* The user has chosen. */
    } else if (!loop) {
        guess_from_visits(study, cube, seconds, shares);
    } else if (instr_json_number_at(loop, "steps") == 0) {
        scaling_note(study,
                     "No main loop was found in %s, so all of it counts but MPI's start and end.",
                     file);
    } else if (!take_measured(cube, seconds, shares)) {
        double work = instr_json_number_at(json_object_get(findings, "summary"), "work_time");
        for (cube_id i = 0; work > 0 && i < cube->cnode_count; i++)
            shares[i] *= fmin(1, instr_json_number_at(loop, "steps_time") / work);
    }
    free(seconds);
    return shares;
}
