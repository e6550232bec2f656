/* Predicts from a profile's visits what a trace of the same run would hold. */
#include "tools/score/score.h"

#include "common/text.h"
#include "tools/support/results.h"
#include "trace/format/vocabulary.h"

#include <math.h>

/* Typical sizes in our traces: an Enter and a Leave with times, and the records between them. */
enum {
    VISIT_BYTES = 24,
    CALLSITE_BYTES = 8,
    MESSAGE_BYTES = 14,
    COLLECTIVE_BYTES = 16,
    TEAM_BYTES = 30,
    LOCK_BYTES = 32,
    TASK_BYTES = 40,
    FILE_BYTES = 24,
};

/* A call on a file is folded with others unless it takes about this long. */
static const double UNFOLDED_SECONDS = 20e-6, FIRST_UNFOLDED = 8;

static enum score_kind kind_of(const struct cube_region *region)
{
    static const struct {
        const char *paradigm;
        enum score_kind kind;
    } kinds[] = {
        {"compiler", SCORE_FUNCTION},
        {"sampling", SCORE_CALLER},
        {"user", SCORE_USER},
        {"mpi", SCORE_MPI},
        {"openmp", SCORE_OPENMP},
        {"pthread", SCORE_PTHREAD},
        {"io", SCORE_IO},
    };
    for (size_t i = 0; i < INSTR_COUNT(kinds); i++)
        if (strcmp(region->paradigm, kinds[i].paradigm) == 0)
            return kinds[i].kind;
    return SCORE_OTHER;
}

/* The records that a visit writes besides its Enter and Leave. */
struct extras {
    double events, bytes;
};

static struct extras extras_of(const struct cube_region *region, enum score_kind kind)
{
    const char *role = region->role;
    if (kind == SCORE_MPI) {
        if (instr_starts_with(region->name, "MPI_Sendrecv"))
            return (struct extras){2, CALLSITE_BYTES + 2 * MESSAGE_BYTES};
        if (strstr(role, "2all") || strstr(role, "2one") || strstr(role, "collective") ||
            strcmp(role, "barrier") == 0)
            return (struct extras){2, CALLSITE_BYTES + COLLECTIVE_BYTES};
        /* The record that completes a request is counted with its start. */
        if (instr_starts_with(region->name, "MPI_I") && strcmp(role, "point2point") == 0)
            return (struct extras){2, CALLSITE_BYTES + MESSAGE_BYTES + 4};
        if (strcmp(role, "function") != 0)
            return (struct extras){1, CALLSITE_BYTES + MESSAGE_BYTES};
        return (struct extras){0, CALLSITE_BYTES};
    }
    if (kind == SCORE_IO)
        return (struct extras){2, CALLSITE_BYTES + FILE_BYTES};
    if (kind == SCORE_OPENMP && strcmp(role, "parallel") == 0)
        return (struct extras){3, TEAM_BYTES};
    if (kind == SCORE_OPENMP && instr_starts_with(role, "task"))
        return (struct extras){2, TASK_BYTES};
    if (score_is_parallel(kind) && (strcmp(role, "critical") == 0 || strstr(region->name, "_lock")))
        return (struct extras){2, LOCK_BYTES};
    return (struct extras){0, 0};
}

/* Time includes the threads that idle meanwhile, which make no visit longer. */
static void find_busy_seconds(const struct cube *cube, cube_id time, bool with_callees,
                              double *seconds)
{
    cube_cnode_totals(cube, time, with_callees, seconds);
    cube_id idle = cube_find_metric(cube, "omp_idle_threads");
    if (idle == CUBE_NONE)
        return;
    double *idle_seconds = instr_alloc(cube->cnode_count, sizeof *idle_seconds);
    cube_cnode_totals(cube, idle, with_callees, idle_seconds);
    for (cube_id id = 0; id < cube->cnode_count; id++)
        seconds[id] -= idle_seconds[id];
    free(idle_seconds);
}

static void add_cnodes(struct score *score, const struct cube *cube, cube_id visits, cube_id time)
{
    double *counts = instr_alloc(3 * (size_t)cube->cnode_count, sizeof *counts);
    double *own = counts + cube->cnode_count, *whole = own + cube->cnode_count;
    bool *leads_to_parallel = instr_alloc(cube->cnode_count, sizeof *leads_to_parallel);
    cube_cnode_totals(cube, visits, false, counts);
    find_busy_seconds(cube, time, false, own);
    find_busy_seconds(cube, time, true, whole);
    double all_seconds = 0;
    for (cube_id id = cube->cnode_count; id-- > 0;) {
        const struct cube_cnode *cnode = &cube->cnodes[id];
        struct score_region *region = &score->regions.items[cnode->region];
        struct extras extras = extras_of(&cube->regions[cnode->region], region->kind);
        region->visits += counts[id];
        /* A trace has a caller only when it changes, which a profile cannot tell. */
        double written = region->is_unwound ? 0 : counts[id];
        if (region->kind == SCORE_IO && own[id] < UNFOLDED_SECONDS * counts[id] &&
            strcmp(cube->regions[cnode->region].role, "file io") == 0)
            written = fmin(written, FIRST_UNFOLDED);
        region->events += written * (2 + extras.events);
        region->bytes += written * (VISIT_BYTES + extras.bytes);
        all_seconds += own[id];
        region->own_seconds += own[id];
        region->visit_seconds += whole[id];
        if (leads_to_parallel[id] && region->kind == SCORE_FUNCTION)
            region->kind = SCORE_CALLER;
        if (cnode->parent != CUBE_NONE)
            leads_to_parallel[cnode->parent] |=
                leads_to_parallel[id] || score_is_parallel(region->kind);
    }
    score->busiest_rate = all_seconds > 0 ? 1 / all_seconds : 0; /* as if all were alike */
    free(counts);
    free(leads_to_parallel);
}

int score_read_profile(struct score *score, const char *path, const char *output,
                       struct instr_error *err)
{
    struct cube *cube = instr_load_result(path, output, err);
    if (!cube)
        return -1;
    cube_id visits = cube_find_metric(cube, "visits"), time = cube_find_metric(cube, "time");
    if (visits == CUBE_NONE || time == CUBE_NONE || cube_attr(&cube->attrs, CUBE_ATTR_SIGNED)) {
        cube_free(cube);
        return instr_fail(err, path, 0,
                          "not a profile of one run, with the metrics time and visits");
    }
    score->is_estimate = true;
    score_describe_run(score, cube_attr(&cube->attrs, "instr." INSTR_META_EVENT_COST),
                       cube_attr(&cube->attrs, "instr." INSTR_META_SETTINGS));
    for (cube_id id = 0; id < cube->region_count; id++) {
        const struct cube_region *given = &cube->regions[id];
        struct score_region *region =
            score_add_region(score, given->name, given->mangled_name, given->file);
        region->kind = kind_of(given);
        region->throttled = given->throttled;
        region->is_unwound = strcmp(given->paradigm, "sampling") == 0;
    }
    add_cnodes(score, cube, visits, time);
    cube_free(cube);
    return 0;
}
