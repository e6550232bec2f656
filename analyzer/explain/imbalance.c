/* Imbalance, which compares the locations' totals by call path. */
#include "analyzer/explain/explain.h"

#include <math.h>

/* Inside parallel regions all threads are peers. Outside, the masters are, and any thread that
 * runs the path. A POSIX thread is not expected to run what the master does. */
static bool is_peer(const struct result *result, uint32_t path, uint32_t index, bool is_visitor,
                    bool masters_visit)
{
    const struct analysis *analysis = result->analysis;
    if (!is_thread(analysis, index))
        return false;
    if (is_visitor)
        return true;
    if (analysis->locations[index].paths.master != NONE)
        return analysis->tree.items[path].in_parallel;
    return masters_visit && is_master(analysis, index);
}

static void add_computational_imbalance(struct result *result, uint32_t path, bool *peers)
{
    const struct analysis *analysis = result->analysis;
    uint32_t count = analysis->trace->location_count;
    CUBE_ROW(time, result->cube, result->ids[METRIC_COMP], path);
    CUBE_ROW(visits, result->cube, result->ids[METRIC_VISITS], path);
    if (analysis->tree.items[path].host != NONE) /* samples count no calls */
        visits = time;
    if (!time || !visits)
        return;
    bool masters_visit = analysis->tree.items[path].in_parallel;
    for (uint32_t i = 0; i < count && !masters_visit; i++)
        masters_visit = visits[i] > 0 && is_master(analysis, i);

    double sum = 0, peer_count = 0, visitors = 0;
    for (uint32_t i = 0; i < count; i++) {
        peers[i] = is_peer(result, path, i, visits[i] > 0, masters_visit);
        sum += peers[i] ? time[i] : 0;
        peer_count += peers[i];
        visitors += peers[i] && visits[i] > 0;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (!peers[i])
            continue;
        double excess = time[i] - sum / peer_count;
        enum instr_metric metric = excess > 0 ? METRIC_OVERLOAD : METRIC_UNDERLOAD;
        if (visitors == 1)
            metric = excess > 0 ? METRIC_OVERLOAD_SINGLE : METRIC_UNDERLOAD_SINGULARITY;
        else if (visits[i] == 0 && excess < 0)
            metric = METRIC_UNDERLOAD_BYPASS;
        result_add(result, metric, path, i, fabs(excess));
    }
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
        for (uint32_t i = 0; row && excess > 0 && i < cube->location_count; i++)
            cube_add_value(cube, result->ids[METRIC_CRITICAL_PATH_IMBALANCE], path, i,
                           excess / critical[path] * row[i]);
    }
    free(critical);
    free(busy);
}

void explain_imbalance(struct result *result)
{
    bool *peers = instr_alloc(result->cube->location_count, sizeof *peers);
    for (uint32_t path = 0; path < result->cube->cnode_count; path++)
        add_computational_imbalance(result, path, peers);
    free(peers);
    add_critical_imbalance(result);
}
