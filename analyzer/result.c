#include "analyzer/result.h"

#include "cube/counters.h"
#include "result/frame.h"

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
    /* These two appear with their first value. */
    {METRIC_DEVICE_TIME, METRIC_DEVICE_TIME},
    {METRIC_DELAY_LOCK, METRIC_DELAY_LOCK},
};

static void define_metrics(struct result *result)
{
    bool entered[METRIC_COUNT] = {false}, left_out[METRIC_COUNT] = {false};
    instr_vec_each (path, &result->analysis->tree) {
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
        result->ids[metric] =
            left_out[metric] ? CUBE_NONE : instr_catalog_define(result->cube, metric);
    }
}

/* A family that was left out comes in whole, or the rest of it would seem not to be measured. */
static void define_family(struct result *result, enum instr_metric metric)
{
    while (instr_catalog[metric].parent != METRIC_NONE &&
           result->ids[instr_catalog[metric].parent] == CUBE_NONE)
        metric = instr_catalog[metric].parent;
    for (enum instr_metric i = metric; i < METRIC_COUNT && instr_catalog_within(i, metric); i++)
        result->ids[i] = instr_catalog_define(result->cube, i);
}

void result_add(struct result *result, enum instr_metric metric, uint32_t path, uint32_t location,
                double value)
{
    if (value == 0)
        return;
    if (result->ids[metric] == CUBE_NONE)
        define_family(result, metric);
    for (; metric != METRIC_NONE; metric = instr_catalog[metric].parent)
        cube_writable_row(result->cube, result->ids[metric], path)[location] += value;
}

double *result_by_path(const struct result *result, enum instr_metric metric, bool with_callees)
{
    double *values = instr_alloc(result->cube->cnode_count, sizeof *values);
    if (result->ids[metric] != CUBE_NONE)
        cube_cnode_totals(result->cube, result->ids[metric], with_callees, values);
    return values;
}

double result_total(const struct result *result, enum instr_metric metric)
{
    return result->ids[metric] == CUBE_NONE ? 0 : cube_total(result->cube, result->ids[metric]);
}

static void add_call_tree(struct cube *cube, const struct analysis *analysis)
{
    cube_id flush = CUBE_NONE;
    instr_vec_each (path, &analysis->tree) {
        cube_id region = path->region;
        if (region == NONE) {
            struct cube_region program = {
                .name = analysis->program, .paradigm = "measurement", .role = "artificial"};
            region = cube_add_region(cube, &program);
        } else if (region == analysis->flush_region) {
            if (flush == CUBE_NONE)
                flush = frame_add_region(cube, analysis_region(analysis, region));
            region = flush;
        }
        struct instr_trace_callsite site = {0};
        if (path->site != NONE)
            site = analysis->trace->callsites[path->site];
        cube_add_cnode(cube, path->parent, region, site.file, site.line);
    }
}

/* Each part of Time that was found in a call path is carved out of that path's time. The parts can
 * only exceed it where user code ran inside a call, or in a faulty trace. */
static void add_time(struct result *result, uint32_t index)
{
    const struct analysis *analysis = result->analysis;
    const struct location *location = &analysis->locations[index];
    uint16_t parts[METRIC_COUNT];
    size_t part_count = 0;
    for (enum instr_metric metric = METRIC_TIME; metric < METRIC_DEVICE_TIME; metric++) {
        if (location->columns[metric])
            parts[part_count++] = metric;
    }
    for (uint32_t i = PATH_ROOT; i < location->paths.count; i++) {
        const struct path *path = &location->paths.items[i];
        double rest = fmax(0, (double)(int64_t)path->time);
        for (size_t k = 0; k < part_count; k++) {
            double part = fmin(rest, location->columns[parts[k]][i]);
            result_add(result, parts[k], path->global, index, part);
            rest -= part;
        }
        enum instr_metric time_class = analysis->tree.items[path->global].time_class;
        result_add(result, is_thread(analysis, index) ? time_class : METRIC_DEVICE_TIME,
                   path->global, index, rest);
        result_add(result, METRIC_VISITS, path->global, index, (double)path->visits);
    }
}

static void add_columns(struct result *result, enum instr_metric first, enum instr_metric end)
{
    for (uint32_t index = 0; index < result->analysis->trace->location_count; index++) {
        const struct location *location = &result->analysis->locations[index];
        for (enum instr_metric metric = first; metric < end; metric++) {
            const double *column = location->columns[metric];
            for (uint32_t i = PATH_ROOT; column && i < location->paths.count; i++)
                result_add(result, metric, location->paths.items[i].global, index, column[i]);
        }
    }
}

/* Adds a location's time to `ticks`: in each serial path its own, and in each outermost parallel
 * region all that lies below. */
static void gather_time(const struct location *location, const uint32_t *outermost, double *ticks)
{
    for (uint32_t i = PATH_ROOT; i < location->paths.count; i++) {
        const struct path *path = &location->paths.items[i];
        ticks[outermost[path->global]] += fmax(0, (double)(int64_t)path->time);
    }
}

/* Takes the worker's time out of `idle`. Returns what it ran outside any team, such as the
 * constructors of private objects. */
static double deduct_worker(const struct analysis *analysis, const struct location *worker,
                            const uint32_t *outermost, double *idle)
{
    double outside = 0;
    for (uint32_t i = PATH_ROOT; i < worker->paths.count; i++) {
        const struct path *path = &worker->paths.items[i];
        if (analysis->tree.items[path->global].in_parallel)
            idle[outermost[path->global]] -= (double)(int64_t)path->time;
        else
            outside += (double)(int64_t)path->time;
    }
    return outside;
}

/* Moves the idle time of the master's parallel or serial paths into the result, less `busy`. */
static void charge_idle(struct result *result, uint32_t worker, bool in_parallel, double *idle,
                        double *busy)
{
    const struct analysis *analysis = result->analysis;
    const struct location *master = &analysis->locations[analysis->locations[worker].facts.master];
    double sum = 0;
    for (uint32_t i = PATH_ROOT; i < master->paths.count; i++) {
        uint32_t id = master->paths.items[i].global;
        sum += analysis->tree.items[id].in_parallel == in_parallel ? fmax(0, idle[id]) : 0;
    }
    double kept = sum > *busy ? 1 - *busy / sum : 0;
    *busy = fmax(0, *busy - sum);
    for (uint32_t i = PATH_ROOT; i < master->paths.count; i++) {
        uint32_t id = master->paths.items[i].global;
        if (analysis->tree.items[id].in_parallel != in_parallel)
            continue;
        result_add(result, in_parallel ? METRIC_LIMITED_PARALLELISM : METRIC_IDLE_THREADS, id,
                   worker, round(kept * fmax(0, idle[id])));
        idle[id] = 0;
    }
}

/* A worker idles for as long as its master is anywhere that the worker is not. */
static void add_idle_threads(struct result *result)
{
    const struct analysis *analysis = result->analysis;
    const struct call_path *tree = analysis->tree.items;
    uint32_t *outermost = instr_alloc(analysis->tree.count, sizeof *outermost);
    for (uint32_t i = 1; i < analysis->tree.count; i++)
        outermost[i] = tree[tree[i].parent].in_parallel ? outermost[tree[i].parent] : i;

    double *idle = instr_alloc(analysis->tree.count, sizeof *idle);
    for (uint32_t index = 0; index < analysis->trace->location_count; index++) {
        const struct location *worker = &analysis->locations[index];
        if (worker->facts.master == NONE)
            continue;
        gather_time(&analysis->locations[worker->facts.master], outermost, idle);
        double busy = fmax(0, deduct_worker(analysis, worker, outermost, idle));
        charge_idle(result, index, true, idle, &busy);
        charge_idle(result, index, false, idle, &busy);
        instr_vec_each (path, &worker->paths)
            idle[path->global] = 0;
    }
    free(idle);
    free(outermost);
}

struct result result_new(const struct analysis *analysis)
{
    struct result result = {.analysis = analysis, .cube = frame_new(analysis->trace)};
    add_call_tree(result.cube, analysis);
    define_metrics(&result);
    for (uint32_t i = 0; i < analysis->trace->location_count; i++)
        add_time(&result, i);
    add_idle_threads(&result);
    add_columns(&result, METRIC_SYNCS, METRIC_DELAY);
    return result;
}

void result_add_explanations(struct result *result)
{
    add_columns(result, METRIC_DELAY, METRIC_COUNT);
    result_add_imbalance(result);
}

static void to_seconds(struct result *result, cube_id metric)
{
    struct cube *cube = result->cube;
    for (cube_id path = 0; path < cube->cnode_count; path++) {
        if (!cube_row(cube, metric, path))
            continue;
        double *row = cube_writable_row(cube, metric, path);
        for (cube_id i = 0; i < cube->location_count; i++)
            row[i] = analysis_seconds(result->analysis, row[i]);
    }
}

/* How many locations that had events have the column, and how many lack it. */
static uint32_t count_recorders(const struct analysis *analysis, uint32_t column, uint32_t *others)
{
    uint32_t recorders = *others = 0;
    for (uint32_t i = 0; i < analysis->trace->location_count; i++) {
        if (analysis->locations[i].columns[column])
            recorders++;
        else if (is_thread(analysis, i) && analysis->locations[i].paths.count > PATH_ROOT + 1)
            ++*others;
    }
    return recorders;
}

static void copy_column(struct result *result, uint32_t column, cube_id metric)
{
    for (uint32_t index = 0; index < result->analysis->trace->location_count; index++) {
        const struct location *location = &result->analysis->locations[index];
        for (uint32_t i = PATH_ROOT; location->columns[column] && i < location->paths.count; i++)
            cube_add_value(result->cube, metric, location->paths.items[i].global, index,
                           location->columns[column][i]);
    }
}

int result_finish(struct result *result, struct instr_error *err)
{
    const struct analysis *analysis = result->analysis;
    const struct instr_trace *trace = analysis->trace;
    struct cube *cube = result->cube;
    for (enum instr_metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (result->ids[metric] != CUBE_NONE && instr_catalog[metric].unit == METRIC_IN_SECONDS)
            to_seconds(result, result->ids[metric]);
    }

    uint32_t others;
    for (uint32_t i = 0; i < trace->attribute_count; i++) {
        uint32_t column = attribute_column(analysis, i);
        if (count_recorders(analysis, column, &others) > 0)
            copy_column(result, column, frame_add_amount(cube, &trace->attributes[i]));
    }
    for (uint32_t i = 0; i < trace->counter_count; i++) {
        if (count_recorders(analysis, counter_column(i), &others) == 0)
            continue;
        const struct instr_trace_counter *counter = &trace->counters[i];
        cube_id metric = cube_add_counter(cube, counter->name, counter->description, counter->unit);
        copy_column(result, counter_column(i), metric);
        if (others > 0)
            cube_set_attr(cube, &cube->metrics[metric].attrs, CUBE_ATTR_PARTIAL,
                          "not recorded on every thread");
    }
    return cube_build_hierarchy(cube, NULL, err);
}
