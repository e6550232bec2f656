#include "tools/offload/model/projection.h"

#include "common/suggest.h"
#include "common/text.h"
#include "symbols/shorten.h"

#include <fnmatch.h>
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

static bool is_spelt(const char *pattern, const char *name, bool has_wildcards)
{
    return (has_wildcards ? fnmatch(pattern, name, 0) : strcmp(pattern, name)) == 0;
}

static bool mark_regions(const struct cube *cube, const char *pattern, bool has_wildcards,
                         bool *is_called)
{
    bool is_found = false;
    for (cube_id id = 0; id < cube->region_count; id++) {
        char *short_name = projection_short_name(&cube->regions[id]);
        is_called[id] = is_spelt(pattern, cube->regions[id].name, has_wildcards) ||
                        is_spelt(pattern, short_name, has_wildcards);
        is_found = is_found || is_called[id];
        free(short_name);
    }
    return is_found;
}

/* Samples may have seen a function where its probe did not, as while it was throttled. */
static void prefer_timed(const struct shares *shares, bool *is_called)
{
    bool has_timed = false;
    for (cube_id id = 0; id < shares->cube->region_count; id++)
        has_timed |= is_called[id] && shares->kinds[id] != NODE_UNTIMED;
    for (cube_id id = 0; has_timed && id < shares->cube->region_count; id++)
        is_called[id] &= shares->kinds[id] != NODE_UNTIMED;
}

bool *projection_regions_called(const struct shares *shares, const char *pattern)
{
    const struct cube *cube = shares->cube;
    bool *is_called = instr_alloc(cube->region_count, sizeof *is_called);
    if (!mark_regions(cube, pattern, false, is_called))
        mark_regions(cube, pattern, true, is_called);
    prefer_timed(shares, is_called);
    return is_called;
}

/* One of the names in a call path. */
struct step {
    const char *pattern;
    bool *is_called; /* by region */
};

typedef INSTR_VEC(struct step) steps;

/* Loops and OpenMP constructs between two of the names need not be spelt out. */
static bool ends_in(const struct shares *shares, cube_id cnode, const steps *path)
{
    size_t left = path->count;
    for (; left > 0 && cnode != CUBE_NONE; cnode = shares->cube->cnodes[cnode].parent) {
        cube_id region = shares->cube->cnodes[cnode].region;
        if (path->items[left - 1].is_called[region])
            left--;
        else if (left == path->count || shares->kinds[region] == NODE_FUNCTION)
            return false;
    }
    return left == 0;
}

int projection_fail_unknown(const struct cube *cube, const char *pattern, const char *file,
                            struct instr_error *err)
{
    INSTR_VEC(char *) names = {0};
    struct instr_suggestion suggestion = {.typed = pattern};
    for (cube_id id = 0; id < cube->region_count; id++) {
        instr_vec_push(&names, projection_short_name(&cube->regions[id]));
        instr_suggest(&suggestion, instr_vec_last(&names));
    }
    instr_fail(err, file, 0, "has no region '%s'%s", pattern, instr_suggestion_text(&suggestion));
    instr_vec_each (name, &names)
        free(*name);
    instr_vec_free(&names);
    return -1;
}

static int explain_absence(const struct shares *shares, const char *name, const steps *path,
                           const char *file, struct instr_error *err)
{
    const struct cube *cube = shares->cube;
    instr_vec_each (step, path) {
        cube_id region = 0;
        while (region < cube->region_count && !step->is_called[region])
            region++;
        if (region == cube->region_count)
            return projection_fail_unknown(cube, step->pattern, file, err);
        if (cube->regions[region].throttled)
            return instr_fail(err, file, 0, "'%s' was throttled, so its time is with its callers",
                              step->pattern);
        if (shares->kinds[region] == NODE_UNTIMED)
            return instr_fail(err, file, 0, "'%s' has no probe, so its time is with its callers",
                              step->pattern);
        if (shares->kinds[region] >= NODE_STAYS && step == &instr_vec_last(path))
            return instr_fail(err, file, 0, "'%s' is not computation, and stays on the host",
                              step->pattern);
    }
    return instr_fail(err, file, 0, "no call path ends in '%s'", name);
}

static int choose(const struct shares *shares, const char *name, bool *is_chosen, const char *file,
                  struct instr_error *err)
{
    const struct cube *cube = shares->cube;
    char *copy = instr_strdup(name), *rest = copy;
    steps path = {0};
    for (char *part; (part = strsep(&rest, ";"));) {
        const char *pattern = instr_trim(part);
        instr_vec_push(&path, (struct step){pattern, projection_regions_called(shares, pattern)});
    }
    bool is_found = false;
    for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++) {
        cube_id region = cube->cnodes[cnode].region;
        if (shares->kinds[region] < NODE_STAYS && !cube->regions[region].throttled &&
            ends_in(shares, cnode, &path))
            is_found = is_chosen[cnode] = true;
    }
    int rc = is_found ? 0 : explain_absence(shares, name, &path, file, err);
    instr_vec_each (step, &path)
        free(step->is_called);
    instr_vec_free(&path);
    free(copy);
    return rc;
}

int projection_of_names(const struct shares *shares, const instr_words *names, const char *file,
                        struct share *share, bool *is_region_chosen, struct instr_error *err)
{
    const struct cube *cube = shares->cube;
    bool *is_chosen = instr_alloc(cube->cnode_count, sizeof *is_chosen);
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < names->count; i++)
        rc = choose(shares, names->items[i], is_chosen, file, err);
    if (rc == 0)
        *share = share_of_set(shares, is_chosen);
    for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++)
        if (is_chosen[cnode])
            is_region_chosen[cube->cnodes[cnode].region] = true;
    free(is_chosen);
    return rc;
}
