/* Turns the sums in a process's call trees into metrics. */
#include "result/profile/conversion.h"

#include "common/text.h"
#include "cube/catalog.h"
#include "cube/counters.h"
#include "result/frame.h"
#include "trace/format/encode.h"

#include <string.h>

static const enum instr_metric record_metrics[] = {
    [INSTR_SUM_P2P_SENT - INSTR_SUM_FIRST] = METRIC_BYTES_SENT,
    [INSTR_SUM_P2P_RECEIVED - INSTR_SUM_FIRST] = METRIC_BYTES_RECEIVED,
    [INSTR_SUM_COLLECTIVE_SENT - INSTR_SUM_FIRST] = METRIC_BYTES_OUT,
    [INSTR_SUM_COLLECTIVE_RECEIVED - INSTR_SUM_FIRST] = METRIC_BYTES_IN,
    [INSTR_SUM_RMA_PUT - INSTR_SUM_FIRST] = METRIC_BYTES_PUT,
    [INSTR_SUM_RMA_GET - INSTR_SUM_FIRST] = METRIC_BYTES_GET,
    [INSTR_SUM_FILE_READ - INSTR_SUM_FIRST] = METRIC_IO_BYTES_READ,
    [INSTR_SUM_FILE_WRITTEN - INSTR_SUM_FIRST] = METRIC_IO_BYTES_WRITTEN,
    [INSTR_SUM_SENDS - INSTR_SUM_FIRST] = METRIC_COMMS_SEND,
    [INSTR_SUM_EMPTY_SENDS - INSTR_SUM_FIRST] = METRIC_SYNCS_SEND,
    [INSTR_SUM_RECEIVES - INSTR_SUM_FIRST] = METRIC_COMMS_RECV,
    [INSTR_SUM_EMPTY_RECEIVES - INSTR_SUM_FIRST] = METRIC_SYNCS_RECV,
    [INSTR_SUM_COLLECTIVES - INSTR_SUM_FIRST] = METRIC_COMMS_COLL,
    [INSTR_SUM_EMPTY_COLLECTIVES - INSTR_SUM_FIRST] = METRIC_SYNCS_COLL,
    [INSTR_SUM_RMA_TRANSFERS - INSTR_SUM_FIRST] = METRIC_COMMS_RMA,
};

/* Where one node's values go. */
struct cell {
    const struct profile_process *process;
    cube_id cnode, location;
};

static double seconds(const struct profile_process *process, uint64_t ticks)
{
    return (double)ticks / (double)process->trace->ticks_per_second;
}

static void add_extreme(struct cell cell, enum cube_aggregation aggregation, uint64_t ticks)
{
    bool is_least = aggregation == CUBE_MIN;
    struct cube_metric metric = {
        .name = is_least ? "min_time" : "max_time",
        .title = is_least ? "Shortest visit" : "Longest visit",
        .unit = "sec",
        .description = is_least ? "The time of the shortest visit, with its callees."
                                : "The time of the longest visit, with its callees.",
        .parent = CUBE_NONE,
        .aggregation = aggregation,
    };
    struct cube *cube = cell.process->cube;
    cube_add_value(cube, cube_add_metric(cube, &metric), cell.cnode, cell.location,
                   seconds(cell.process, ticks));
}

static void add_visits(struct cell cell, const struct instr_profile_node *node)
{
    struct cube *cube = cell.process->cube;
    uint32_t shown = cube->cnodes[cell.cnode].region;
    const struct cube_region *region = &cube->regions[shown];
    instr_catalog_add(cube, instr_catalog_time_class(region->paradigm, region->role, region->name),
                      cell.cnode, cell.location, seconds(cell.process, node->ticks));
    if (profile_region_of(cell.process, node) != shown)
        return; /* throttled: only its time stays, with the caller */
    instr_catalog_add(cube, METRIC_VISITS, cell.cnode, cell.location, (double)node->visits);
    add_extreme(cell, CUBE_MIN, node->shortest);
    add_extreme(cell, CUBE_MAX, node->longest);
}

static void add_quantity(struct cell cell, const struct instr_profile_node *node)
{
    const struct profile_process *process = cell.process;
    if (node->key - INSTR_SUM_FIRST < INSTR_COUNT(record_metrics)) {
        instr_catalog_add(process->cube, record_metrics[node->key - INSTR_SUM_FIRST], cell.cnode,
                          cell.location, node->sum);
        return;
    }
    uint32_t index = (uint32_t)node->key;
    if (index >= INSTR_BUILTIN_ATTRIBUTE_COUNT)
        index = instr_run_map(process->run, process->index, INSTR_DEF_ATTRIBUTE, index);
    if (index != INSTR_NO_ID)
        cube_add_value(process->cube,
                       frame_add_amount(process->cube, &process->trace->attributes[index]),
                       cell.cnode, cell.location, node->sum);
}

/* Returns how many of the location's counters have a metric. */
static uint32_t define_counters(const struct profile_process *process,
                                const struct instr_profile_file *file, cube_id *metrics)
{
    if (!file->header || file->header->counter_count == 0)
        return 0;
    uint32_t index = instr_run_map(process->run, process->index, INSTR_DEF_COUNTER_SET,
                                   file->header->counter_set);
    if (index == INSTR_NO_ID ||
        process->trace->counter_sets[index].size != file->header->counter_count)
        return 0;
    const struct instr_trace_counter_set *set = &process->trace->counter_sets[index];
    for (uint32_t i = 0; i < set->size; i++) {
        const struct instr_trace_counter *counter = &process->trace->counters[set->counters[i]];
        metrics[i] =
            cube_add_counter(process->cube, counter->name, counter->description, counter->unit);
    }
    return set->size;
}

static void add_location(const struct profile_process *process, uint32_t thread)
{
    const struct profile_location *location = &process->locations[thread];
    cube_id counters[INSTR_MAX_COUNTERS];
    uint32_t counter_count = define_counters(process, &location->file, counters);

    for (uint32_t index = 1; index < location->file.node_count; index++) {
        const struct instr_profile_node *node = instr_profile_file_node(&location->file, index);
        struct cell cell = {process, location->cnodes[index], process->first_location + thread};
        if (cell.cnode == CUBE_NONE)
            continue;
        if (node->kind == INSTR_NODE_QUANTITY)
            add_quantity(cell, node);
        if (node->kind != INSTR_NODE_REGION)
            continue;
        add_visits(cell, node);
        for (uint32_t i = 0; i < counter_count; i++)
            cube_add_value(process->cube, counters[i], cell.cnode, cell.location,
                           (double)(int64_t)node->counters[i]);
    }
}

static bool is_in_parallel_region(const struct cube *cube, cube_id cnode)
{
    for (; cnode != CUBE_NONE; cnode = cube->cnodes[cnode].parent)
        if (strcmp(cube->regions[cube->cnodes[cnode].region].role, "parallel") == 0)
            return true;
    return false;
}

/* OpenMP's workers are idle for as long as the master is outside parallel regions. */
static void add_idle_threads(const struct profile_process *process)
{
    const struct profile_location *master = &process->locations[0];
    for (uint32_t index = 1; index < master->file.node_count; index++) {
        const struct instr_profile_node *node = instr_profile_file_node(&master->file, index);
        cube_id cnode = master->cnodes[index];
        if (node->kind != INSTR_NODE_REGION || is_in_parallel_region(process->cube, cnode))
            continue;
        for (uint32_t thread = 1; thread < process->location_count; thread++) {
            cube_id location = process->first_location + thread;
            if (instr_starts_with(process->cube->locations[location].name, "OMP thread"))
                instr_catalog_add(process->cube, METRIC_IDLE_THREADS, cnode, location,
                                  seconds(process, node->ticks));
        }
    }
}

void profile_add_values(const struct profile_process *process)
{
    for (uint32_t thread = 0; thread < process->location_count; thread++)
        add_location(process, thread);
    if (process->location_count > 1)
        add_idle_threads(process);

    struct cube *cube = process->cube;
    cube_id syncs = cube_find_metric(cube, "syncs");
    if (syncs != CUBE_NONE && cube_find_metric(cube, "comms_rma") != CUBE_NONE)
        cube_set_attr(cube, &cube->metrics[syncs].attrs, CUBE_ATTR_PARTIAL,
                      "a profile does not count window synchronizations");
}
