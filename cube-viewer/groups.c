#include "cube-viewer/groups.h"

#include "common/alloc.h"
#include "common/map.h"

#include <sys/param.h>

/* What the values of a page may take; and about what they do, with the rows of subtrees, deflated
 * and in base64. The last is the most that may be held unpacked meanwhile. */
static const double PAGE_BYTES = 30e6, VALUE_BYTES = 11, MOST_CELLS = 128e6;

enum { FEWEST_COLUMNS = 24 };

/* Only locations of one role are comparable. */
enum role { MASTER, WORKER, OTHER, ROLES };

struct member {
    cube_id location;
    enum role role;
    double oddness; /* its largest distance from its role's mean in any cell, as a share */
    double work;
};

static enum role role_of(const struct cube_location *location)
{
    return strcmp(location->type, "thread") != 0 ? OTHER : location->thread ? WORKER : MASTER;
}

/* `whole` is the metric tree's total for one location. */
static void add_oddness(struct member *members, const double *row, uint32_t count,
                        const double *sizes, double whole)
{
    double means[ROLES] = {0};
    for (uint32_t i = 0; i < count; i++)
        means[members[i].role] += row[i];
    for (int role = 0; role < ROLES; role++)
        means[role] /= MAX(1, sizes[role]);
    for (uint32_t i = 0; i < count; i++) {
        double distance = fabs(row[i] - means[members[i].role]) / whole;
        members[i].oddness = distance > members[i].oddness ? distance : members[i].oddness;
    }
}

struct survey {
    double rows, runs; /* without repeats */
    double sizes[ROLES];
};

/* Waits and counts are judged against all of their tree, and so is a location's sum of each. */
static struct survey survey_rows(const struct cube *cube, struct member *members)
{
    uint32_t count = cube->location_count;
    struct survey survey = {0};
    for (uint32_t i = 0; i < count; i++)
        survey.sizes[members[i].role]++;
    struct instr_map seen = {0};
    double *sums = instr_alloc(count, sizeof *sums), whole = 0;
    for (cube_id metric = cube->metric_roots.first_child; metric != CUBE_NONE;
         metric = cube_next_metric(cube, metric, CUBE_NONE)) {
        if (cube->metrics[metric].parent == CUBE_NONE)
            whole = fabs(cube_total(cube, metric)) / count;
        bool is_judged = whole > 0 && cube->metrics[metric].aggregation == CUBE_SUM;
        for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++) {
            CUBE_ROW(row, cube, metric, cnode);
            if (!row || (*instr_map_slot(&seen, instr_hash_bytes(row, count * sizeof *row)))++ > 0)
                continue;
            survey.rows++;
            survey.runs += (double)cube_row_runs(cube, metric, cnode);
            if (is_judged)
                add_oddness(members, row, count, survey.sizes, whole);
        }
        cube_location_totals(cube, metric, CUBE_NONE, true, sums);
        if (is_judged)
            add_oddness(members, sums, count, survey.sizes, whole);
    }
    free(sums);
    instr_map_free(&seen);
    return survey;
}

static int compare_oddness(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    return a->oddness != b->oddness ? INSTR_COMPARE(b->oddness, a->oddness)
                                    : INSTR_COMPARE(a->location, b->location);
}

static int compare_work(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    return a->role != b->role   ? INSTR_COMPARE(a->role, b->role)
           : a->work != b->work ? INSTR_COMPARE(a->work, b->work)
                                : INSTR_COMPARE(a->location, b->location);
}

static void find_work(const struct cube *cube, struct member *members)
{
    cube_id metric = cube_find_metric(cube, "comp");
    double *sums = instr_alloc(cube->location_count, sizeof *sums);
    cube_location_totals(cube, metric == CUBE_NONE ? 0 : metric, CUBE_NONE, true, sums);
    for (uint32_t i = 0; i < cube->location_count; i++)
        members[i].work = sums[i];
    free(sums);
}

/* Half of the columns are for those that stand out. Each role has an equal part of the others. */
static struct viewer_groups assign(struct member *members, uint32_t count, uint32_t columns)
{
    struct viewer_groups groups = {.column_of = instr_alloc(count, sizeof(uint32_t)),
                                   .sizes = instr_alloc(columns, sizeof(uint32_t))};
    uint32_t apart = columns / 2, sizes[ROLES] = {0}, roles = 0;
    qsort(members, count, sizeof *members, compare_oddness);
    qsort(members + apart, count - apart, sizeof *members, compare_work);
    for (uint32_t i = apart; i < count; i++)
        roles += sizes[members[i].role]++ == 0;
    uint32_t of_role = (columns - apart) / MAX(1, roles);
    for (uint32_t i = 0; i < count; i++) {
        if (i <= apart || members[i].role != members[i - 1].role ||
            groups.sizes[groups.count - 1] >= howmany(sizes[members[i].role], of_role))
            groups.count++;
        groups.sizes[groups.column_of[members[i].location] = groups.count - 1]++;
    }
    for (uint32_t i = 0; i < groups.count; i++)
        groups.loners += groups.sizes[i] == 1;
    return groups;
}

static double count_cells(const struct cube *cube)
{
    double rows = 0;
    for (cube_id metric = 0; metric < cube->metric_count; metric++)
        for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++)
            rows += cube_has_row(cube, metric, cnode);
    return rows * cube->location_count;
}

struct viewer_groups viewer_groups_find(const struct cube *cube)
{
    uint32_t count = cube->location_count;
    struct viewer_groups groups = {.count = count};
    if (count_cells(cube) * VALUE_BYTES <= PAGE_BYTES)
        return groups;
    struct member *members = instr_alloc(count, sizeof *members);
    for (uint32_t i = 0; i < count; i++)
        members[i] = (struct member){i, .role = role_of(&cube->locations[i])};
    struct survey survey = survey_rows(cube, members);
    double columns = fmax(FEWEST_COLUMNS, PAGE_BYTES / VALUE_BYTES / fmax(1, survey.rows));
    if ((survey.runs * VALUE_BYTES > PAGE_BYTES || survey.rows * count > MOST_CELLS) &&
        columns < count) {
        find_work(cube, members);
        groups = assign(members, count, (uint32_t)columns);
    }
    free(members);
    return groups;
}

void viewer_groups_free(struct viewer_groups *groups)
{
    free(groups->column_of);
    free(groups->sizes);
}

double *viewer_groups_fold(const struct viewer_groups *groups, const struct cube *cube,
                           cube_id metric, cube_id cnode)
{
    enum cube_aggregation aggregation = cube->metrics[metric].aggregation;
    double *columns = instr_alloc(groups->count, sizeof *columns);
    CUBE_ROW(row, cube, metric, cnode);
    for (cube_id i = 0; row && i < cube->location_count; i++) {
        double *column = &columns[groups->column_of ? groups->column_of[i] : i];
        if (row[i] != 0)
            *column = cube_combine(aggregation, *column, row[i]);
    }
    for (uint32_t i = 0; groups->column_of && aggregation == CUBE_SUM && i < groups->count; i++)
        columns[i] /= groups->sizes[i];
    return columns;
}
