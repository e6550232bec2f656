#include "tools/offload/projection.h"

#include "analyzer/names.h"
#include "common/suggest.h"
#include "common/text.h"

#include <math.h>

const double projection_factors[PROJECTION_FACTOR_COUNT] = {2, 5, 10, INFINITY};

char *projection_short_name(const struct cube_region *region)
{
    return name_shorten(region->name, strlen(region->name));
}

static int largest_first(const void *left, const void *right)
{
    const struct projection_row *a = left, *b = right;
    int order = INSTR_COMPARE(b->share.share, a->share.share);
    return order ? order : INSTR_COMPARE(a->cnode, b->cnode);
}

/* A sum over all threads is cheap to get, and no less than what a share counts. It rules out
 * nearly all of a large call tree. */
static bool may_reach(const struct shares *shares, double summed_seconds, double threshold)
{
    return summed_seconds > 0 && summed_seconds >= threshold * shares->seconds * shares->ranks;
}

static void add_paths(projection_rows *rows, const struct shares *shares, const double *summed,
                      double threshold)
{
    for (cube_id cnode = 0; cnode < shares->cube->cnode_count; cnode++) {
        if (shares->kinds[shares->cube->cnodes[cnode].region] > NODE_LOOP ||
            !may_reach(shares, summed[cnode], threshold))
            continue;
        struct share share = share_of_path(shares, cnode);
        if (share.share > 0 && share.share >= threshold)
            instr_vec_push(rows, (struct projection_row){cnode, share, NAN});
    }
}

static void add_region(projection_rows *rows, const struct shares *shares, const double *summed,
                       double threshold, cube_id region)
{
    cube_id longest = shares->first_node[region];
    double seconds = 0;
    for (cube_id at = longest; at != CUBE_NONE; at = shares->next_node[at]) {
        seconds += shares->is_repeated[at] ? 0 : summed[at];
        longest = summed[at] > summed[longest] ? at : longest;
    }
    if (!may_reach(shares, seconds, threshold))
        return;
    struct share share = share_of_region(shares, region);
    if (share.share > 0 && share.share >= threshold)
        instr_vec_push(
            rows, (struct projection_row){longest, share, share_of_own_code(shares, region).share});
}

projection_rows projection_of(const struct shares *shares, enum projection_unit unit,
                              double threshold)
{
    const struct cube *cube = shares->cube;
    double *summed = instr_alloc(cube->cnode_count, sizeof *summed);
    cube_cnode_totals(cube, shares->time, true, summed);
    projection_rows rows = {0};
    if (unit == BY_CALLPATH) {
        add_paths(&rows, shares, summed, threshold);
    } else {
        enum node_kind kind = unit == BY_LOOP ? NODE_LOOP : NODE_FUNCTION;
        for (cube_id region = 0; region < cube->region_count; region++)
            if (shares->kinds[region] == kind)
                add_region(&rows, shares, summed, threshold, region);
    }
    free(summed);
    instr_vec_sort(&rows, largest_first);
    return rows;
}

struct chooser {
    const struct shares *shares;
    char **short_names; /* by region */
    bool *is_chosen;    /* by call path */
};

static bool is_called(const struct chooser *chooser, cube_id region, const char *name)
{
    return strcmp(chooser->shares->cube->regions[region].name, name) == 0 ||
           strcmp(chooser->short_names[region], name) == 0;
}

/* Loops and OpenMP constructs between two of the names need not be spelt out. */
static bool ends_in(const struct chooser *chooser, cube_id cnode, const instr_words *parts)
{
    const struct shares *shares = chooser->shares;
    size_t left = parts->count;
    for (; left > 0 && cnode != CUBE_NONE; cnode = shares->cube->cnodes[cnode].parent) {
        cube_id region = shares->cube->cnodes[cnode].region;
        if (is_called(chooser, region, parts->items[left - 1]))
            left--;
        else if (left == parts->count || shares->kinds[region] == NODE_FUNCTION)
            return false;
    }
    return left == 0;
}

static int explain_absence(const struct chooser *chooser, const char *name,
                           const instr_words *parts, const char *file, struct instr_error *err)
{
    const struct cube *cube = chooser->shares->cube;
    instr_vec_each (part, parts) {
        struct instr_suggestion suggestion = {.typed = *part};
        cube_id region = 0;
        for (; region < cube->region_count && !is_called(chooser, region, *part); region++)
            instr_suggest(&suggestion, chooser->short_names[region]);
        if (region == cube->region_count)
            return instr_fail(err, file, 0, "no region is called '%s'%s", *part,
                              instr_suggestion_text(&suggestion));
        if (cube->regions[region].throttled)
            return instr_fail(err, file, 0, "'%s' was throttled, so its time is with its callers",
                              *part);
        if (chooser->shares->kinds[region] >= NODE_STAYS && part == &instr_vec_last(parts))
            return instr_fail(err, file, 0, "'%s' is not computation, and stays on the host",
                              *part);
    }
    return instr_fail(err, file, 0, "no call path ends in '%s'", name);
}

static int choose(struct chooser *chooser, const char *name, const char *file,
                  struct instr_error *err)
{
    const struct cube *cube = chooser->shares->cube;
    char *copy = instr_strdup(name), *rest = copy;
    instr_words parts = {0};
    for (char *part; (part = strsep(&rest, ";"));)
        instr_vec_push(&parts, instr_trim(part));
    bool is_found = false;
    for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++) {
        cube_id region = cube->cnodes[cnode].region;
        if (chooser->shares->kinds[region] < NODE_STAYS && !cube->regions[region].throttled &&
            ends_in(chooser, cnode, &parts))
            is_found = chooser->is_chosen[cnode] = true;
    }
    int rc = is_found ? 0 : explain_absence(chooser, name, &parts, file, err);
    instr_vec_free(&parts);
    free(copy);
    return rc;
}

int projection_of_names(const struct shares *shares, const instr_words *names, const char *file,
                        struct share *share, struct instr_error *err)
{
    const struct cube *cube = shares->cube;
    struct chooser chooser = {shares, (char **)instr_alloc(cube->region_count, sizeof(char *)),
                              instr_alloc(cube->cnode_count, sizeof(bool))};
    for (cube_id region = 0; region < cube->region_count; region++)
        chooser.short_names[region] = projection_short_name(&cube->regions[region]);
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < names->count; i++)
        rc = choose(&chooser, names->items[i], file, err);
    if (rc == 0)
        *share = share_of_set(shares, chooser.is_chosen);
    for (cube_id region = 0; region < cube->region_count; region++)
        free(chooser.short_names[region]);
    free((void *)chooser.short_names);
    free(chooser.is_chosen);
    return rc;
}
