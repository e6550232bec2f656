#include "tools/offload/model/share.h"

#include "common/alloc.h"
#include "common/vec.h"
#include "cube/catalog.h"

#include <math.h>

static bool is_one_of(const char *word, const char *const *words)
{
    for (; *words; words++)
        if (strcmp(*words, word) == 0)
            return true;
    return false;
}

static enum node_kind kind_of(const struct cube_region *region)
{
    static const char *const staying[] = {"file io", "file io metadata", "artificial", NULL};
    static const char *const loops[] = {"loop", "parallel", NULL};
    enum instr_metric class =
        instr_catalog_time_class(region->paradigm, region->role, region->name);
    if (class == METRIC_MPI_INIT_EXIT || class == METRIC_OVERHEAD)
        return NODE_OUTSIDE;
    if (instr_catalog_within(class, METRIC_OMP))
        return NODE_PART;
    if (class != METRIC_COMP || is_one_of(region->role, staying) ||
        strcmp(region->paradigm, "shmem") == 0)
        return NODE_STAYS;
    if (is_one_of(region->role, loops))
        return NODE_LOOP;
    return strcmp(region->paradigm, "openmp") == 0 ? NODE_PART : NODE_FUNCTION;
}

static enum node_kind node_kind(const struct shares *shares, cube_id cnode)
{
    return shares->kinds[shares->cube->cnodes[cnode].region];
}

/* Sums over some call paths, by location. */
struct tally {
    const struct shares *shares;
    double *seconds, *visits;
};

static struct tally tally_begin(const struct shares *shares)
{
    uint32_t count = shares->cube->location_count;
    return (struct tally){shares, instr_alloc(count, sizeof(double)),
                          instr_alloc(count, sizeof(double))};
}

static void add_time(struct tally *tally, cube_id cnode)
{
    if (node_kind(tally->shares, cnode) < NODE_STAYS)
        cube_add_row_to(tally->shares->cube, tally->shares->time, cnode, 1, tally->seconds);
}

static void add_visits(struct tally *tally, cube_id cnode)
{
    cube_add_row_to(tally->shares->cube, tally->shares->visits, cnode, 1, tally->visits);
}

static void add_subtree(struct tally *tally, cube_id top)
{
    for (cube_id at = top; at != CUBE_NONE; at = cube_next_cnode(tally->shares->cube, at, top))
        add_time(tally, at);
}

struct rank {
    double longest, visits;
    uint32_t threads;
};

static struct rank *ranks_of(const struct tally *tally)
{
    const struct cube *cube = tally->shares->cube;
    struct rank *ranks = instr_alloc(cube->process_count, sizeof *ranks);
    for (cube_id id = 0; id < cube->location_count; id++) {
        const struct cube_location *location = &cube->locations[id];
        if (strcmp(location->type, "thread") != 0)
            continue;
        struct rank *rank = &ranks[location->process];
        rank->longest = fmax(rank->longest, tally->seconds[id]);
        rank->visits += tally->visits[id];
        rank->threads += tally->seconds[id] > 0;
    }
    return ranks;
}

static struct share tally_end(struct tally *tally)
{
    const struct shares *shares = tally->shares;
    struct rank *ranks = ranks_of(tally);
    struct share share = {0};
    for (cube_id process = 0; process < shares->cube->process_count; process++) {
        const struct rank *rank = &ranks[process];
        if (!(rank->longest > 0))
            continue;
        share.ranks++;
        share.seconds += rank->longest / shares->ranks;
        share.highest = fmax(share.highest, fmin(rank->longest / shares->seconds, 1));
        share.calls += rank->visits;
        share.threads += rank->threads;
    }
    share.share = fmin(share.seconds / shares->seconds, 1);
    share.calls /= fmax(share.ranks, 1);
    share.threads /= fmax(share.ranks, 1);
    free(ranks);
    free(tally->seconds);
    free(tally->visits);
    return share;
}

static void measure_run(struct shares *shares)
{
    const struct cube *cube = shares->cube;
    struct tally tally = tally_begin(shares);
    for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++)
        if (node_kind(shares, cnode) != NODE_OUTSIDE)
            cube_add_row_to(cube, shares->time, cnode, 1, tally.seconds);
    struct rank *ranks = ranks_of(&tally);
    for (cube_id process = 0; process < cube->process_count; process++) {
        shares->ranks += ranks[process].threads > 0;
        shares->seconds += ranks[process].longest;
        if (ranks[process].threads > shares->most_threads)
            shares->most_threads = ranks[process].threads;
    }
    shares->seconds /= fmax(shares->ranks, 1);
    free(ranks);
    free(tally.seconds);
    free(tally.visits);
}

/* In a depth-first walk, a region's outermost open call path is the last that was not repeated. */
static void index_regions(struct shares *shares)
{
    const struct cube *cube = shares->cube;
    cube_id *outermost = cube_new_ids(cube->region_count);
    cube_id *path = cube_new_ids(cube->cnode_count);
    for (cube_id at = cube->cnode_roots.first_child; at != CUBE_NONE;
         at = cube_next_cnode(cube, at, CUBE_NONE)) {
        const struct cube_cnode *node = &cube->cnodes[at];
        path[node->links.depth] = at;
        cube_id outer = outermost[node->region];
        uint32_t depth = outer == CUBE_NONE ? UINT32_MAX : cube->cnodes[outer].links.depth;
        shares->is_repeated[at] = depth < node->links.depth && path[depth] == outer;
        if (!shares->is_repeated[at])
            outermost[node->region] = at;
    }
    for (cube_id at = cube->cnode_count; at-- > 0;) {
        shares->next_node[at] = shares->first_node[cube->cnodes[at].region];
        shares->first_node[cube->cnodes[at].region] = at;
    }
    free(path);
    free(outermost);
}

static void mark_untimed(struct shares *shares)
{
    const struct cube *cube = shares->cube;
    double *seconds = instr_alloc(cube->cnode_count, sizeof *seconds);
    bool *is_timed = instr_alloc(cube->region_count, sizeof *is_timed);
    cube_cnode_totals(cube, shares->time, true, seconds);
    for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++)
        is_timed[cube->cnodes[cnode].region] |= seconds[cnode] > 0;
    for (cube_id region = 0; region < cube->region_count; region++)
        if (!is_timed[region] && strcmp(cube->regions[region].paradigm, "sampling") == 0)
            shares->kinds[region] = NODE_UNTIMED;
    free(is_timed);
    free(seconds);
}

int shares_open(struct shares *shares, const struct cube *cube, const char *name,
                struct instr_error *err)
{
    *shares = (struct shares){.cube = cube, .visits = cube_find_metric(cube, "visits")};
    if (cube_attr(&cube->attrs, CUBE_ATTR_SIGNED))
        return instr_fail(err, name, 0, "is a difference, whose times are not shares of a run");
    /* Time also holds that of idle threads, which Execution leaves out. */
    shares->time = cube_find_metric(cube, "execution");
    if (shares->time == CUBE_NONE)
        shares->time = cube_find_metric(cube, "time");
    if (shares->time == CUBE_NONE || cube->metrics[shares->time].aggregation != CUBE_SUM)
        return instr_fail(err, name, 0, "has no metric 'time'");

    shares->kinds = instr_alloc(cube->region_count, sizeof *shares->kinds);
    for (cube_id region = 0; region < cube->region_count; region++)
        shares->kinds[region] = kind_of(&cube->regions[region]);
    mark_untimed(shares);
    shares->first_node = cube_new_ids(cube->region_count);
    shares->next_node = cube_new_ids(cube->cnode_count);
    shares->is_repeated = instr_alloc(cube->cnode_count, sizeof *shares->is_repeated);
    index_regions(shares);
    measure_run(shares);
    if (shares->seconds > 0 && isfinite(shares->seconds))
        return 0;
    shares_close(shares);
    return instr_fail(err, name, 0, "holds no time outside MPI_Init and MPI_Finalize");
}

void shares_close(struct shares *shares)
{
    free(shares->kinds);
    free(shares->first_node);
    free(shares->next_node);
    free(shares->is_repeated);
    *shares = (struct shares){0};
}

struct share share_of_set(const struct shares *shares, const bool *is_chosen)
{
    const struct cube *cube = shares->cube;
    struct tally tally = tally_begin(shares);
    bool *is_inside = instr_alloc(cube->cnode_count, sizeof *is_inside);
    for (cube_id at = 0; at < cube->cnode_count; at++) {
        cube_id parent = cube->cnodes[at].parent;
        bool is_below = parent != CUBE_NONE && is_inside[parent];
        is_inside[at] = is_below || is_chosen[at];
        if (is_inside[at])
            add_time(&tally, at);
        if (is_chosen[at] && !is_below)
            add_visits(&tally, at);
    }
    free(is_inside);
    return tally_end(&tally);
}

/* Each thread of a team visits an OpenMP construct, and together they make one call. */
static struct share with_team_calls(const struct shares *shares, cube_id region, struct share share)
{
    if (strcmp(shares->cube->regions[region].paradigm, "openmp") == 0)
        share.calls /= fmax(share.threads, 1);
    return share;
}

struct share share_of_path(const struct shares *shares, cube_id cnode)
{
    struct tally tally = tally_begin(shares);
    add_subtree(&tally, cnode);
    add_visits(&tally, cnode);
    return with_team_calls(shares, shares->cube->cnodes[cnode].region, tally_end(&tally));
}

struct share share_of_region(const struct shares *shares, cube_id region)
{
    return share_with_short_calls(shares, region, INFINITY);
}

struct share share_of_own_code(const struct shares *shares, cube_id region)
{
    return share_with_short_calls(shares, region, 0);
}

static bool is_short(const struct shares *shares, cube_id top, double short_call)
{
    const struct cube *cube = shares->cube;
    if (isinf(short_call) || short_call == 0)
        return short_call > 0;
    if (shares->visits == CUBE_NONE)
        return false;
    double left = short_call * cube_row_total(cube, shares->visits, top);
    for (cube_id at = top; at != CUBE_NONE && left > 0; at = cube_next_cnode(cube, at, top))
        left -= cube_row_total(cube, shares->time, at);
    return left > 0;
}

/* Adds the code of `region` below its outermost call path `top`. It may recur below a callee. */
static void add_code(struct tally *tally, cube_id top, double short_call)
{
    enum treatment { LEFT_OUT, OWN, WHOLE };
    const struct cube *cube = tally->shares->cube;
    cube_id region = cube->cnodes[top].region;
    INSTR_VEC(enum treatment) by_depth = {0};
    for (cube_id at = top; at != CUBE_NONE; at = cube_next_cnode(cube, at, top)) {
        size_t depth = cube->cnodes[at].links.depth - cube->cnodes[top].links.depth;
        instr_vec_resize(&by_depth, depth + 1);
        enum treatment treatment = depth ? by_depth.items[depth - 1] : OWN;
        if (treatment != WHOLE && cube->cnodes[at].region == region)
            treatment = OWN;
        else if (treatment == OWN && node_kind(tally->shares, at) == NODE_FUNCTION)
            treatment = is_short(tally->shares, at, short_call) ? WHOLE : LEFT_OUT;
        by_depth.items[depth] = treatment;
        if (treatment != LEFT_OUT)
            add_time(tally, at);
    }
    instr_vec_free(&by_depth);
}

struct share share_with_short_calls(const struct shares *shares, cube_id region, double short_call)
{
    struct tally tally = tally_begin(shares);
    for (cube_id at = shares->first_node[region]; at != CUBE_NONE; at = shares->next_node[at]) {
        if (shares->is_repeated[at])
            continue;
        add_code(&tally, at, short_call);
        add_visits(&tally, at);
    }
    return with_team_calls(shares, region, tally_end(&tally));
}

double share_of_one_call(const struct shares *shares, const struct share *share)
{
    return share->calls > 0 ? share->seconds * shares->ranks / share->ranks / share->calls : NAN;
}

double amdahl_speedup(double share, double factor)
{
    return 1 / (1 - share + share / factor);
}

double amdahl_factor(double share, double goal)
{
    double left = 1 / goal - (1 - share);
    return left > 1e-12 ? share / left : NAN;
}
