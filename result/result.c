#include "result/result.h"

#include "cube/counters.h"
#include "cube/samples.h"
#include "result/cores.h"
#include "result/frame.h"
#include "result/members.h"
#include "result/stacks.h"
#include "result/uncounted.h"

#include <math.h>

/* A family of metrics appears only if the run entered a region of some time class. */
static const struct {
    uint16_t family, needs;
} families[] = {
    {METRIC_MPI, METRIC_MPI},
    {METRIC_MPI_MGMT_WIN, METRIC_MPI_MGMT_WIN},
    {METRIC_RMA_SYNCHRONIZATION, METRIC_MPI_MGMT_WIN},
    {METRIC_RMA_COMMUNICATION, METRIC_MPI_MGMT_WIN},
    {METRIC_MPI_MGMT_FILE, METRIC_MPI_MGMT_FILE},
    {METRIC_MPI_IO, METRIC_MPI_MGMT_FILE},
    {METRIC_IO_BYTES, METRIC_MPI_MGMT_FILE},
    {METRIC_SYNCS, METRIC_MPI},
    {METRIC_SYNCS_RMA, METRIC_MPI_MGMT_WIN},
    {METRIC_COMMS, METRIC_MPI},
    {METRIC_COMMS_RMA, METRIC_MPI_MGMT_WIN},
    {METRIC_BYTES, METRIC_MPI},
    {METRIC_BYTES_RMA, METRIC_MPI_MGMT_WIN},
    {METRIC_DELAY_MPI, METRIC_MPI},
    {METRIC_DELAY_RMA, METRIC_MPI_MGMT_WIN},
    {METRIC_WAIT_ORIGIN, METRIC_MPI},
    {METRIC_OMP, METRIC_OMP},
    {METRIC_IDLE_THREADS, METRIC_OMP},
    {METRIC_DELAY_OMP, METRIC_OMP},
    {METRIC_PTHREAD, METRIC_PTHREAD},
    {METRIC_DELAY_JOIN, METRIC_PTHREAD},
    {METRIC_ACCELERATOR_API, METRIC_ACCELERATOR_API},
    {METRIC_IO, METRIC_IO},
    /* These appear with their first value. */
    {METRIC_DEVICE_TIME, METRIC_DEVICE_TIME},
    {METRIC_DELAY_LOCK, METRIC_DELAY_LOCK},
    {METRIC_SAMPLED_COMP, METRIC_SAMPLED_COMP},
    {METRIC_SAMPLED_CRITICAL_PATH, METRIC_SAMPLED_CRITICAL_PATH},
    {METRIC_STACK_SAMPLES, METRIC_STACK_SAMPLES},
    {METRIC_PROCESSOR_TIME, METRIC_PROCESSOR_TIME},
    {METRIC_CORE_WAIT, METRIC_CORE_WAIT},
};

static void define_metrics(struct result *result)
{
    bool entered[METRIC_COUNT] = {[METRIC_TIME] = true}, left_out[METRIC_COUNT] = {false};
    instr_vec_each (path, result->tree) {
        enum instr_metric metric = path->time_class;
        for (; metric != METRIC_NONE; metric = instr_catalog[metric].parent)
            entered[metric] = true;
        entered[METRIC_OMP] |= path->in_parallel;
    }
    for (size_t i = 0; i < INSTR_COUNT(families); i++)
        left_out[families[i].family] = !entered[families[i].needs];
    for (enum instr_metric metric = 0; metric < METRIC_COUNT; metric++) {
        enum instr_metric parent = instr_catalog[metric].parent;
        left_out[metric] |= parent != METRIC_NONE && left_out[parent];
        /* In a profile nothing looked for waits, and a zero would say that there were none. */
        left_out[metric] |= !result->analysis && !entered[metric] && metric != METRIC_COMP &&
                            metric != METRIC_VISITS;
        result->ids[metric] =
            left_out[metric] ? CUBE_NONE : instr_catalog_define(result->cube, metric);
    }
}

/* A family that was left out comes in whole, or the rest of it would seem not to be measured. */
static void define_family(struct result *result, enum instr_metric metric)
{
    if (!result->analysis) {
        for (; metric != METRIC_NONE; metric = instr_catalog[metric].parent)
            result->ids[metric] = instr_catalog_define(result->cube, metric);
        return;
    }
    while (instr_catalog[metric].parent != METRIC_NONE &&
           result->ids[instr_catalog[metric].parent] == CUBE_NONE)
        metric = instr_catalog[metric].parent;
    for (enum instr_metric i = metric; i < METRIC_COUNT && instr_catalog_within(i, metric); i++)
        result->ids[i] = instr_catalog_define(result->cube, i);
}

void result_add(struct result *result, enum instr_metric metric, uint32_t path, uint32_t location,
                double value)
{
    cube_add_value(result->pending, metric, path, location, value);
}

static struct cube *pending_new(const struct cube *cube)
{
    struct cube *pending = cube_new();
    pending->band = cube->band;
    for (enum instr_metric metric = 0; metric < METRIC_COUNT; metric++)
        cube_add_metric(pending, &(struct cube_metric){.name = instr_catalog[metric].name,
                                                       .parent = CUBE_NONE});
    return pending;
}

/* Children come after their parents. A parent with one child's values then shares that row. */
void result_settle(struct result *result)
{
    struct cube *cube = result->cube, *pending = result->pending;
    bool is_used[METRIC_COUNT];
    for (enum instr_metric metric = 0; metric < METRIC_COUNT; metric++)
        is_used[metric] = pending->metrics[metric].row_slots > 0;
    exchange_merge(result->band.exchange, is_used, sizeof is_used);
    for (enum instr_metric metric = 0; metric < METRIC_COUNT; metric++)
        if (is_used[metric] && result->ids[metric] == CUBE_NONE)
            define_family(result, metric);
    for (enum instr_metric metric = METRIC_COUNT; metric-- > 0;) {
        enum instr_metric parent = instr_catalog[metric].parent;
        for (cube_id path = 0; path < pending->metrics[metric].row_slots; path++) {
            if (!cube_has_row(pending, metric, path))
                continue;
            cube_add_row(cube, result->ids[metric], pending, metric, path);
            if (parent != METRIC_NONE)
                cube_add_row(pending, parent, pending, metric, path);
            cube_clear_row(pending, metric, path);
        }
    }
}

double *result_by_path(const struct result *result, enum instr_metric metric, bool with_callees)
{
    const struct cube *cube = result->cube;
    struct exact *sums = instr_alloc(cube->cnode_count, sizeof *sums);
    for (cube_id path = 0; path < cube->cnode_count; path++)
        sums[path] = cube_row_sum(cube, result->ids[metric], path);
    if (result->ids[metric] != CUBE_NONE)
        exchange_sum_exact(result->band.exchange, sums, cube->cnode_count);
    double *values = instr_alloc(cube->cnode_count, sizeof *values);
    for (cube_id path = 0; path < cube->cnode_count; path++)
        values[path] = exact_value(sums[path]);
    for (cube_id path = cube->cnode_count; with_callees && path-- > 0;)
        if (cube->cnodes[path].parent != CUBE_NONE)
            values[cube->cnodes[path].parent] += values[path];
    free(sums);
    return values;
}

double result_total(const struct result *result, enum instr_metric metric)
{
    double *values = result_by_path(result, metric, false), total = 0;
    for (cube_id path = 0; path < result->cube->cnode_count; path++)
        total += values[path];
    free(values);
    return total;
}

static bool is_thread(const struct result *result, uint32_t location)
{
    return result->trace->locations[location].type == INSTR_LOCATION_THREAD;
}

/* Where no probe has timed any function, the estimates are all that there is. */
static double time_of(const struct result *result, const struct path *path)
{
    return result->stacks->is_unprobed ? round(path_estimate(path))
                                       : fmax(0, (double)(int64_t)path->time);
}

static bool has_sampled_paths(const struct result *result)
{
    instr_vec_each (path, result->tree)
        if (path->host != NONE)
            return true;
    return false;
}

/* Several of a location's paths may have one node, as its root and `main` do. */
static void add_estimates(struct result *result)
{
    if (!has_sampled_paths(result))
        return;
    double *ticks = instr_alloc(result->tree->count, sizeof *ticks);
    cube_each_location (index, result->band) {
        const struct paths *paths = result->locations[index];
        const struct path *first = paths->items + PATH_ROOT, *end = paths->items + paths->count;
        for (const struct path *path = first; path < end; path++) {
            result_add(result, METRIC_STACK_SAMPLES, path->global, index, (double)path->samples);
            ticks[path->global] =
                cube_value(result->cube, result->ids[METRIC_COMP], path->global, index);
        }
        for (const struct path *path = first; path < end; path++)
            ticks[path->global] += path->shared;
        for (const struct path *path = first; path < end && !result->stacks->is_unprobed; path++) {
            result_add(result, METRIC_SAMPLED_COMP, path->global, index,
                       fmax(0, round(ticks[path->global])));
            ticks[path->global] = 0;
        }
    }
    free(ticks);
}

static void add_call_tree(struct result *result)
{
    cube_id flush = CUBE_NONE;
    instr_vec_each (path, result->tree) {
        cube_id region = path->region;
        if (region == NONE) {
            struct cube_region program = {
                .name = path->program, .paradigm = "measurement", .role = "artificial"};
            region = cube_add_region(result->cube, &program);
        } else if (region == result->trace->region_count) {
            if (flush == CUBE_NONE)
                flush = frame_add_region(result->cube, region_of(result->trace, region));
            region = flush;
        }
        struct instr_trace_callsite site = {0};
        if (path->site != NONE)
            site = result->trace->callsites[path->site];
        cube_add_cnode(result->cube, path->parent, region, site.file, site.line);
    }
}

/* Each part of Time that was found in a call path is carved out of that path's time. The parts can
 * only exceed it where user code ran inside a call, or in a faulty trace. */
static void add_time(struct result *result, uint32_t index)
{
    const struct paths *paths = result->locations[index];
    uint16_t parts[METRIC_COUNT];
    size_t part_count = 0;
    for (enum instr_metric metric = METRIC_TIME; metric < METRIC_DEVICE_TIME; metric++) {
        if (paths->columns[metric])
            parts[part_count++] = metric;
    }
    for (uint32_t i = PATH_ROOT; i < paths->count; i++) {
        const struct path *path = &paths->items[i];
        double rest = time_of(result, path);
        for (size_t k = 0; k < part_count; k++) {
            double part = fmin(rest, paths->columns[parts[k]][i]);
            result_add(result, parts[k], path->global, index, part);
            rest -= part;
        }
        enum instr_metric time_class = result->tree->items[path->global].time_class;
        result_add(result, is_thread(result, index) ? time_class : METRIC_DEVICE_TIME, path->global,
                   index, rest);
        result_add(result, METRIC_VISITS, path->global, index, (double)path->visits);
    }
}

void result_add_columns(struct result *result, enum instr_metric first, enum instr_metric end)
{
    cube_each_location (index, result->band) {
        const struct paths *paths = result->locations[index];
        for (enum instr_metric metric = first; metric < end; metric++) {
            const double *column = paths->columns[metric];
            for (uint32_t i = PATH_ROOT; column && i < paths->count; i++)
                result_add(result, metric, paths->items[i].global, index, column[i]);
        }
    }
    result_settle(result);
}

/* Moves the idle time of the master's parallel or serial paths into the result, less `busy`. */
static void charge_idle(struct result *result, uint32_t worker, bool in_parallel, double *idle,
                        double *busy)
{
    const struct call_path *tree = result->tree->items;
    const struct paths *master = result->locations[result->locations[worker]->master];
    double sum = 0;
    for (uint32_t i = PATH_ROOT; i < master->count; i++) {
        uint32_t id = master->items[i].global;
        sum += tree[id].in_parallel == in_parallel ? fmax(0, idle[id]) : 0;
    }
    double kept = sum > *busy ? 1 - *busy / sum : 0;
    *busy = fmax(0, *busy - sum);
    for (uint32_t i = PATH_ROOT; i < master->count; i++) {
        uint32_t id = master->items[i].global;
        if (tree[id].in_parallel != in_parallel)
            continue;
        /* A profile cannot tell a worker that a team left out from one that is forking or joining.
         */
        if (result->analysis || !in_parallel)
            result_add(result, in_parallel ? METRIC_LIMITED_PARALLELISM : METRIC_IDLE_THREADS, id,
                       worker, round(kept * fmax(0, idle[id])));
        idle[id] = 0;
    }
}

/* A worker idles for as long as its master is anywhere that the worker is not. All that lies below
 * an outermost parallel region counts as that region. */
static void add_idle_threads(struct result *result)
{
    const struct call_path *tree = result->tree->items;
    uint32_t *outermost = instr_alloc(result->tree->count, sizeof *outermost);
    for (uint32_t i = 0; i < result->tree->count; i++) {
        uint32_t parent = tree[i].parent;
        outermost[i] = parent != NONE && tree[parent].in_parallel ? outermost[parent] : i;
    }
    double *idle = instr_alloc(result->tree->count, sizeof *idle);
    cube_each_location (index, result->band) {
        const struct paths *worker = result->locations[index];
        if (worker->master == NONE)
            continue;
        const struct paths *master = result->locations[worker->master];
        for (uint32_t i = PATH_ROOT; i < master->count; i++)
            idle[outermost[master->items[i].global]] += time_of(result, &master->items[i]);
        double busy = 0; /* outside any team, as in the constructors of private objects */
        for (uint32_t i = PATH_ROOT; i < worker->count; i++) {
            const struct path *path = &worker->items[i];
            if (tree[path->global].in_parallel)
                idle[outermost[path->global]] -= time_of(result, path);
            else
                busy += time_of(result, path);
        }
        charge_idle(result, index, true, idle, &busy);
        charge_idle(result, index, false, idle, &busy);
        instr_vec_each (path, worker)
            idle[path->global] = 0;
    }
    free(idle);
    free(outermost);
}

void result_begin(struct result *result)
{
    result->cube = frame_new(result->trace);
    result->cube->band = result->band;
    result->counted = uncounted_survey(result);
    result->pending = pending_new(result->cube);
    add_call_tree(result);
    define_metrics(result);
    if (result->tree->count == 0)
        return;
    cube_each_location (i, result->band)
        add_time(result, i);
    add_idle_threads(result);
    result_settle(result);
    add_estimates(result);
    result_add_columns(result, METRIC_SYNCS, METRIC_DELAY);
    if (!result->is_of_part) {
        members_store(result->cube, CUBE_MEMBER_LIBRARIES, stack_libraries_json(result->stacks));
        cores_add(result);
    }
    result->files = file_groups_find(result->trace, result->locations, result->tree, result->band);
}

void result_free(struct result *result)
{
    file_groups_free(&result->files);
    free(result->counted);
    cube_free(result->pending);
}

static void to_seconds(struct result *result, cube_id metric)
{
    for (cube_id path = 0; path < result->cube->cnode_count; path++)
        cube_divide_row(result->cube, metric, path, (double)result->trace->ticks_per_second);
}

static bool has_column(const struct result *result, uint32_t column)
{
    bool has = false;
    cube_each_location (i, result->band)
        has |= result->locations[i]->columns[column] != NULL;
    return exchange_any(result->band.exchange, has);
}

static void copy_column(struct result *result, uint32_t column, cube_id metric)
{
    cube_each_location (index, result->band) {
        const struct paths *paths = result->locations[index];
        const double *cells = paths->columns[column];
        for (uint32_t i = PATH_ROOT; cells && i < paths->count; i++)
            cube_add_value(result->cube, metric, paths->items[i].global, index, cells[i]);
    }
}

int result_finish(struct result *result, struct instr_error *err)
{
    const struct instr_trace *trace = result->trace;
    struct cube *cube = result->cube;
    for (enum instr_metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (result->ids[metric] != CUBE_NONE && instr_catalog[metric].unit == METRIC_IN_SECONDS)
            to_seconds(result, result->ids[metric]);
    }
    for (uint32_t i = 0; i < trace->attribute_count; i++) {
        uint32_t column = attribute_column(trace, i);
        if (has_column(result, column))
            copy_column(result, column, frame_add_amount(cube, &trace->attributes[i]));
    }
    for (uint32_t i = 0; i < trace->counter_count; i++) {
        if (!has_column(result, counter_column(i)))
            continue;
        const struct instr_trace_counter *counter = &trace->counters[i];
        cube_id metric = cube_add_counter(cube, counter->name, counter->description, counter->unit);
        copy_column(result, counter_column(i), metric);
        uncounted_mark(result, i, metric);
    }
    return cube_build_hierarchy(cube, NULL, err);
}
