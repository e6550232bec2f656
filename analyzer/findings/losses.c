/* The losses that are large enough to be candidates for a finding. */
#include "analyzer/findings/files.h"

#include <math.h>

/* Of work_ticks(), on one location. Several losses with one cause
 * may add up to a notable gain. */
static const double SIZEABLE = 0.015;
static const double NEARLY_ALL = 0.9, MOST_OF_RUN = 0.8;

enum { MOST_PATHS = 3 }; /* candidates for one metric */

bool is_cost(enum instr_metric metric)
{
    switch (metric) {
    case METRIC_MPI_MGMT_COMM:
    case METRIC_MPI_MGMT_FILE:
    case METRIC_MPI_MGMT_WIN:
    case METRIC_MPI_SYNC_COLLECTIVE:
    case METRIC_RMA_SYNC_ACTIVE:
    case METRIC_RMA_SYNC_PASSIVE:
    case METRIC_MPI_P2P:
    case METRIC_POLLING:
    case METRIC_MPI_COLLECTIVE:
    case METRIC_RMA_COMMUNICATION:
    case METRIC_MPI_IO_INDIVIDUAL:
    case METRIC_MPI_IO_COLLECTIVE:
    case METRIC_OMP_MANAGEMENT:
    case METRIC_OMP_TASK_CREATION:
    case METRIC_OMP_EBARRIER:
    case METRIC_OMP_IBARRIER:
    case METRIC_OMP_CRITICAL:
    case METRIC_OMP_LOCK_API:
    case METRIC_OMP_ORDERED:
    case METRIC_OMP_TASKWAIT:
    case METRIC_OMP_FLUSH:
    case METRIC_PTHREAD_SYNCHRONIZATION:
    case METRIC_PTHREAD_LOCK_API:
    case METRIC_ACCELERATOR_API:
    case METRIC_ACCELERATOR_SETUP:
    case METRIC_OVERHEAD:
        return true;
    default:
        return false;
    }
}

static bool is_loss(enum instr_metric metric)
{
    /* The launcher, not the program, decides the wait at MPI_Init. */
    return is_cost(metric) || metric == METRIC_IDLE_THREADS ||
           metric == METRIC_LIMITED_PARALLELISM ||
           (instr_catalog[metric].kind == METRIC_IS_WAIT && metric != METRIC_INIT_WAIT);
}

/* The nearest ancestor that is a loss, or METRIC_NONE. */
static enum instr_metric enclosing_loss(enum instr_metric metric)
{
    do
        metric = instr_catalog[metric].parent;
    while (metric != METRIC_NONE && !is_loss(metric));
    return metric;
}

/* The time in a call that never returned says nothing about what such calls cost. Nor does that of
 * calls which the windows have missed, since it may all be waiting. */
static void leave_out_doubtful(const struct result *result, enum instr_metric metric, uint32_t path,
                               double *by_location)
{
    const struct analysis *analysis = result->analysis;
    CUBE_ROW(row, result->cube, result->ids[metric], path);
    each_held_location (i, analysis) {
        const struct location *location = &analysis->locations[i];
        const struct last_stand *stand = &location->facts.stand;
        double ticks = row ? row[i - result->band.first] : 0;
        if (ticks <= 0)
            continue;
        if (stand->path != PATH_OUTSIDE && stand->global == path)
            by_location[i] -= fmin((double)stand->duration, ticks);
        for (uint32_t k = PATH_ROOT; k < location->estimates.count; k++)
            if (location->paths.items[k].global == path && location->estimates.items[k].is_unseen)
                by_location[i] -= location->estimates.items[k].doubt;
    }
}

/* Threads that idle while their master is in MPI count with the master's loss. Of the POSIX
 * synchronization only barriers count here: to sleep on a condition may be a thread's job. */
static bool counts_at(const struct call_path *path, enum instr_metric metric)
{
    if (metric == METRIC_IDLE_THREADS)
        return path->time_class == METRIC_COMP;
    return metric != METRIC_PTHREAD_SYNCHRONIZATION || path->time_class == metric;
}

/* A metric's loss leaves out the children that are losses of their own. Returns whether the held
 * locations may have any. */
static bool add_loss_at(const struct result *result, enum instr_metric metric, uint32_t path,
                        double *by_location)
{
    if (!cube_has_row(result->cube, result->ids[metric], path) ||
        !counts_at(&result->analysis->tree.items[path], metric))
        return false;
    cube_add_row_to(result->cube, result->ids[metric], path, 1, by_location);
    for (enum instr_metric i = metric + 1; i < METRIC_COUNT && instr_catalog_within(i, metric);
         i++) {
        if (is_loss(i) && enclosing_loss(i) == metric)
            cube_add_row_to(result->cube, result->ids[i], path, -1, by_location);
    }
    if (is_cost(metric))
        leave_out_doubtful(result, metric, path, by_location);
    return true;
}

double *loss_by_location(const struct result *result, const struct loss *loss)
{
    double *ticks = instr_alloc(result->cube->location_count, sizeof *ticks);
    if (loss->files)
        files_add_by_location(loss->files, ticks);
    for (uint32_t path = 0; !loss->files && path < result->cube->cnode_count; path++) {
        if (loss->spread || path == loss->path)
            add_loss_at(result, loss->metric, path, ticks);
    }
    exchange_merge(result->band.exchange, ticks, result->cube->location_count * sizeof *ticks);
    return ticks;
}

uint32_t deepest_holder(const struct analysis *analysis, const double *values, double share)
{
    size_t count = analysis->tree.count;
    double *sums = memcpy(instr_alloc(count, sizeof *sums), values, count * sizeof *sums);
    for (size_t i = count; i-- > 1;)
        sums[analysis->tree.items[i].parent] += sums[i];
    uint32_t deepest = 0;
    for (uint32_t i = 0; i < count; i++)
        deepest = sums[i] > share * sums[0] ? i : deepest;
    free(sums);
    return deepest;
}

/* The innermost function around `largest` that nearly all of the `ticks`, which are by path, lie in
 * or below, whoever calls it. One that holds most of the run would say nothing. */
static uint32_t shared_function(const struct result *result, const double *ticks, uint32_t largest)
{
    const struct analysis *analysis = result->analysis;
    const struct call_path *tree = analysis->tree.items;
    double *time = result_by_path(result, METRIC_TIME, true);
    double all = blame_within(analysis, ticks, 0);
    uint32_t at = largest;
    for (; at != NONE && tree[at].region != NONE; at = tree[at].parent) {
        double held = 0, spent = 0;
        for (uint32_t i = 0; i < analysis->tree.count;) {
            bool is_same = tree[i].region == tree[at].region;
            held += is_same ? blame_within(analysis, ticks, i) : 0;
            spent += is_same ? time[i] : 0;
            i = is_same ? tree[i].end : i + 1;
        }
        if (held > NEARLY_ALL * all &&
            region_is_user_code(region_of(analysis->trace, tree[at].region))) {
            at = spent < MOST_OF_RUN * time[0] ? at : NONE;
            break;
        }
    }
    free(time);
    return at != NONE && tree[at].region != NONE ? at : NONE;
}

struct search {
    const struct result *result;
    struct loss *found;
    size_t count;
};

/* A loss on one location may hold up all the others, and one on all is the likelier to. */
static double promise_of(const struct search *search, const struct loss *loss)
{
    return loss->longest +
           (loss->ticks + loss->idle_ticks) / search->result->analysis->thread_count;
}

static bool is_sizeable(const struct search *search, const struct loss *loss)
{
    return loss->longest >= fmax(1, SIZEABLE * work_ticks(search->result->analysis));
}

static void keep_if_large(struct search *search, struct loss loss)
{
    if (!is_sizeable(search, &loss))
        return;
    size_t at = search->count < MAX_SUSPECTS ? search->count++ : MAX_SUSPECTS;
    for (; at > 0 && promise_of(search, &search->found[at - 1]) < promise_of(search, &loss); at--) {
        if (at < MAX_SUSPECTS)
            search->found[at] = search->found[at - 1];
    }
    if (at < MAX_SUSPECTS)
        search->found[at] = loss;
}

uint32_t largest_of(const double *values, uint32_t count)
{
    uint32_t best = 0;
    for (uint32_t i = 1; i < count; i++)
        best = values[i] > values[best] ? i : best;
    return best;
}

struct extent {
    struct exact ticks, idle_ticks;
    double longest;
};

static void widen(void *item, const void *later)
{
    struct extent *all = item;
    const struct extent *more = later;
    exact_add(&all->ticks, more->ticks, 1);
    exact_add(&all->idle_ticks, more->idle_ticks, 1);
    all->longest = fmax(all->longest, more->longest);
}

/* A new array by path. Sets `longest` to the most that one location has in all. */
static struct loss *measure(const struct result *result, enum instr_metric metric, double *longest)
{
    const struct analysis *analysis = result->analysis;
    uint32_t count = result->cube->cnode_count, locations = result->cube->location_count;
    struct extent *extents = instr_alloc(count, sizeof *extents);
    double *ticks = instr_alloc(locations, sizeof *ticks),
           *sums = instr_alloc(locations, sizeof *sums);
    for (uint32_t path = 0; path < count; path++) {
        if (!add_loss_at(result, metric, path, ticks))
            continue;
        bool idles_workers =
            instr_catalog_within(metric, METRIC_MPI) && !analysis->tree.items[path].in_parallel;
        each_held_location (i, analysis) {
            if (ticks[i] == 0)
                continue;
            struct extent own = {exact_of(ticks[i]), .longest = ticks[i]};
            exact_add(&own.idle_ticks, own.ticks,
                      idles_workers ? analysis->locations[i].facts.workers : 0);
            widen(&extents[path], &own);
            sums[i] += ticks[i];
            ticks[i] = 0;
        }
    }
    exchange_combine(result->band.exchange, extents, count, sizeof *extents, widen);
    *longest = fmax(0, sums[largest_of(sums, locations)]);
    exchange_max_real(result->band.exchange, longest, 1);

    struct loss *losses = instr_alloc(count, sizeof *losses);
    for (uint32_t path = 0; path < count; path++) {
        double sum = fmax(0, exact_value(extents[path].ticks));
        losses[path] = (struct loss){.metric = metric,
                                     .path = path,
                                     .scope = path,
                                     .ticks = sum,
                                     .path_ticks = sum,
                                     .idle_ticks = exact_value(extents[path].idle_ticks),
                                     .longest = extents[path].longest};
    }
    free(sums);
    free(ticks);
    free(extents);
    return losses;
}

/* The largest paths are a candidate each. If those are the lesser part of the metric, one covers
 * all its paths. So does one for messages, whose two ends lie in different calls, and for one line
 * that has several callers. */
static void consider(struct search *search, enum instr_metric metric)
{
    const struct result *result = search->result;
    uint32_t count = result->cube->cnode_count;
    struct loss whole = {.metric = metric}, *singles = measure(result, metric, &whole.longest);
    double *ticks = instr_alloc(count, sizeof *ticks);
    for (uint32_t path = 0; path < count; path++) {
        whole.ticks += ticks[path] = singles[path].ticks;
        whole.idle_ticks += singles[path].idle_ticks;
        whole.spread += ticks[path] > 0;
    }
    whole.path = largest_of(ticks, count);
    whole.path_ticks = ticks[whole.path];
    whole.scope = deepest_holder(result->analysis, ticks, NEARLY_ALL);

    whole.shared = is_sizeable(search, &whole) ? shared_function(result, ticks, whole.path) : NONE;

    uint32_t best[MOST_PATHS];
    double covered = 0;
    for (size_t i = 0; i < MOST_PATHS; i++) {
        best[i] = largest_of(ticks, count);
        best[i] = ticks[best[i]] > 0 && is_sizeable(search, &singles[best[i]]) ? best[i] : NONE;
        if (best[i] != NONE) {
            covered += ticks[best[i]];
            ticks[best[i]] = 0;
        }
    }
    const struct call_path *tree = result->analysis->tree.items;
    bool is_one_place = is_cost(metric) && best[0] != NONE && best[1] != NONE &&
                        tree[best[0]].region == tree[best[1]].region &&
                        tree[best[0]].site == tree[best[1]].site;
    bool is_whole =
        whole.spread > 1 && (metric == METRIC_MPI_P2P || is_one_place || 2 * covered < whole.ticks);
    if (is_whole)
        keep_if_large(search, whole);
    for (size_t i = 0; !is_whole && i < MOST_PATHS && best[i] != NONE; i++)
        keep_if_large(search, singles[best[i]]);
    free(ticks);
    free(singles);
}

/* Without the other end, a call's waiting cannot be told from its transfer. */
static bool lacks_partners(const struct analysis *analysis)
{
    for (uint32_t i = 0; i < analysis->trace->process_count; i++)
        if (analysis->processes[i].damage.count > 0)
            return true;
    const struct fault *faults = analysis->faults;
    return faults[FAULT_UNMATCHED_RECEIVE].count || faults[FAULT_UNMATCHED_SEND].count ||
           faults[FAULT_INCOMPLETE_MEETING].count || faults[FAULT_UNDEFINED].count;
}

size_t losses_find(const struct result *result, struct loss *losses)
{
    struct search search = {result, losses, 0};
    bool doubts_transfer = lacks_partners(result->analysis);
    for (enum instr_metric metric = 0; metric < METRIC_COUNT; metric++) {
        bool is_doubtful =
            doubts_transfer && is_cost(metric) && instr_catalog_within(metric, METRIC_MPI);
        if (is_loss(metric) && !is_doubtful && result->ids[metric] != CUBE_NONE)
            consider(&search, metric);
    }
    instr_vec_each (group, &result->files)
        keep_if_large(&search, files_loss(result, group));
    return search.count;
}
