/* Imbalance, which compares the locations' totals by call path. */
#include "analyzer/explain/explain.h"

#include <math.h>

/* Inside parallel regions all threads are peers. Outside, any thread that runs the path is, and all
 * masters are if one does. A POSIX thread is not expected to run what the master does. */
enum standing { STRANGER, PEER, IDLE_MASTER };

static enum standing standing_of(const struct analysis *analysis, uint32_t path, uint32_t index,
                                 bool is_visitor)
{
    if (!is_thread(analysis, index))
        return STRANGER;
    if (is_visitor)
        return PEER;
    if (analysis->locations[index].paths.master != NONE)
        return analysis->tree.items[path].in_parallel ? PEER : STRANGER;
    return is_master(analysis, index) ? IDLE_MASTER : STRANGER;
}

/* Of one path. All of it adds up as integers. */
struct census {
    struct exact time[3];
    uint64_t count[3]; /* both by standing */
    uint64_t visitors, visiting_masters;
};

static cube_id visits_of(const struct result *result, uint32_t path)
{
    bool is_sampled = result->analysis->tree.items[path].host != NONE; /* which counts no calls */
    return result->ids[is_sampled ? METRIC_COMP : METRIC_VISITS];
}

static void take_census(const struct result *result, uint32_t path, struct census *census)
{
    CUBE_ROW(time, result->cube, result->ids[METRIC_COMP], path);
    CUBE_ROW(visits, result->cube, visits_of(result, path), path);
    for (uint32_t i = 0, index = result->band.first; i < result->band.count; i++, index++) {
        bool is_visitor = visits && visits[i] > 0;
        enum standing standing = standing_of(result->analysis, path, index, is_visitor);
        if (time && time[i] != 0)
            exact_add(&census->time[standing], exact_of(time[i]), 1);
        census->count[standing]++;
        census->visitors += is_visitor && standing == PEER;
        census->visiting_masters += is_visitor && is_master(result->analysis, index);
    }
}

static void add_imbalance(struct result *result, uint32_t path, struct census census)
{
    bool masters_count =
        census.visiting_masters > 0 || result->analysis->tree.items[path].in_parallel;
    exact_add(&census.time[PEER], census.time[IDLE_MASTER], masters_count);
    double mean = exact_value(census.time[PEER]) /
                  (double)(census.count[PEER] + (masters_count ? census.count[IDLE_MASTER] : 0));
    CUBE_ROW(time, result->cube, result->ids[METRIC_COMP], path);
    CUBE_ROW(visits, result->cube, visits_of(result, path), path);
    for (uint32_t i = 0, index = result->band.first; i < result->band.count; i++, index++) {
        bool is_visitor = visits && visits[i] > 0;
        enum standing standing = standing_of(result->analysis, path, index, is_visitor);
        if (standing == STRANGER || (standing == IDLE_MASTER && !masters_count))
            continue;
        double excess = (time ? time[i] : 0) - mean;
        enum instr_metric metric = excess > 0 ? METRIC_OVERLOAD : METRIC_UNDERLOAD;
        if (census.visitors == 1)
            metric = excess > 0 ? METRIC_OVERLOAD_SINGLE : METRIC_UNDERLOAD_SINGULARITY;
        else if (!is_visitor && excess < 0)
            metric = METRIC_UNDERLOAD_BYPASS;
        result_add(result, metric, path, index, fabs(excess));
    }
}

static void add_computational_imbalance(struct result *result)
{
    uint32_t count = result->cube->cnode_count;
    double *time = result_by_path(result, METRIC_COMP, false);
    double *visits = result_by_path(result, METRIC_VISITS, false);
    struct census *all = instr_alloc(count, sizeof *all);
    for (uint32_t path = 0; path < count; path++)
        if (time[path] > 0 && (visits[path] > 0 || result->analysis->tree.items[path].host != NONE))
            take_census(result, path, &all[path]);
    exchange_sum(result->band.exchange, (uint64_t *)all, count * (sizeof *all / sizeof(uint64_t)));
    for (uint32_t path = 0; path < count; path++)
        if (all[path].count[PEER] + all[path].count[IDLE_MASTER] > 0)
            add_imbalance(result, path, all[path]);
    result_settle(result);
    free(all);
    free(visits);
    free(time);
}

static bool is_lost(enum instr_metric metric)
{
    return instr_catalog[metric].kind == METRIC_IS_WAIT || metric == METRIC_IDLE_THREADS ||
           metric == METRIC_OMP_MANAGEMENT || metric == METRIC_OMP_ORDERED;
}

/* Compares a path's time on the critical path with its busy time on the average thread, both with
 * callees. It is a part of the critical path, so its parent gets nothing more. */
static void add_critical_imbalance(struct result *result)
{
    const struct analysis *analysis = result->analysis;
    struct cube *cube = result->cube;
    double *busy = result_by_path(result, METRIC_TIME, true);
    for (enum instr_metric metric = 0; metric < METRIC_COUNT; metric++) {
        /* Scalasca takes these for work. */
        if (!is_lost(metric) || metric == METRIC_INIT_WAIT || metric == METRIC_LATECOMER_WAIT ||
            metric == METRIC_STALL_WAIT)
            continue;
        double *lost = result_by_path(result, metric, true);
        for (uint32_t i = 0; i < cube->cnode_count; i++)
            busy[i] -= lost[i];
        free(lost);
    }

    double *critical = result_by_path(result, METRIC_CRITICAL_PATH, true);
    for (uint32_t path = 0; path < cube->cnode_count; path++) {
        CUBE_ROW(row, cube, result->ids[METRIC_CRITICAL_PATH], path);
        double excess = critical[path] - fmax(0, busy[path]) / analysis->thread_count;
        for (uint32_t i = 0; row && excess > 0 && i < cube->band.count; i++)
            cube_add_value(cube, result->ids[METRIC_CRITICAL_PATH_IMBALANCE], path,
                           cube->band.first + i, excess / critical[path] * row[i]);
    }
    free(critical);
    free(busy);
}

void explain_imbalance(struct result *result)
{
    add_computational_imbalance(result);
    add_critical_imbalance(result);
}
