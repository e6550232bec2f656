#include "cube/roofline.h"

#include "common/json.h"
#include "cube/counters.h"
#include "cube/doubts.h"

#include <math.h>

enum { CACHE_LINE = 64 };

struct source {
    const char *metric;
    double factor;
};

static const struct source flop_sources[] = {{"flops", 1}, {"FLOPS", 1}, {"DOUBLE_FLOPS", 1}, {0}};
static const struct source byte_sources[] = {{"memory_bytes", 1},
                                             {"L3_MISS", CACHE_LINE},
                                             {"PAPI_L3_TCM", CACHE_LINE},
                                             {"DATA_HIT_MEM", CACHE_LINE},
                                             {0}};

/* A quantity by call path, from the first of its sources that has a value there. */
static double *amounts_of(const struct cube *cube, const struct source *sources, bool with_callees)
{
    double *values = instr_alloc(cube->cnode_count, sizeof *values);
    double *totals = instr_alloc(cube->cnode_count, sizeof *totals);
    for (const struct source *source = sources; source->metric; source++) {
        cube_id metric = cube_find_metric(cube, source->metric);
        if (metric == CUBE_NONE || cube_lacks_threads(cube, metric) ||
            cube_is_doubtful(cube, metric))
            continue;
        cube_cnode_totals(cube, metric, with_callees, totals);
        for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++)
            if (values[cnode] == 0)
                values[cnode] = totals[cnode] * source->factor;
    }
    free(totals);
    return values;
}

static uint32_t host_count(const struct cube *cube)
{
    bool *is_host = instr_alloc(cube->system_node_count, sizeof *is_host);
    uint32_t count = 0;
    for (cube_id process = 0; process < cube->process_count; process++) {
        cube_id node = cube->processes[process].node;
        count += !is_host[node];
        is_host[node] = true;
    }
    free(is_host);
    return count;
}

/* `execution` leaves out the time of idle threads, which use no core. */
static void measure_time(const struct cube *cube, struct roofline_point *point)
{
    cube_id metric = cube_find_metric(cube, "execution");
    if (metric == CUBE_NONE)
        metric = cube_find_metric(cube, "time");
    if (metric == CUBE_NONE)
        return;

    double *seconds = instr_alloc(cube->location_count, sizeof *seconds);
    cube_location_totals(cube, metric, point->cnode, true, seconds);
    for (cube_id location = 0; location < cube->location_count; location++) {
        point->cores += seconds[location] > 0;
        point->seconds = fmax(point->seconds, seconds[location]);
    }
    free(seconds);
}

/* `machines` is how many times the run's hosts hold what was measured. */
static void place(struct roofline_point *point, const struct machine *machine, double machines)
{
    const struct machine_level *memory = &machine->levels[machine->level_count - 1];
    point->peak = fmin(point->cores * machine->peak[CREW_ONE], machines * machine->peak[CREW_ALL]);
    point->bandwidth = fmin(point->cores * machine_bandwidth(memory, CREW_ONE),
                            machines * machine_bandwidth(memory, CREW_ALL));
    point->intensity = point->flops / point->bytes;
    point->rate = point->flops / point->seconds;
    point->is_memory_bound = point->intensity * point->bandwidth < point->peak;
    point->bound = point->is_memory_bound ? point->intensity * point->bandwidth : point->peak;
}

static int longest_first(const void *left, const void *right)
{
    const struct roofline_point *a = left, *b = right;
    int order = INSTR_COMPARE(b->seconds, a->seconds);
    return order ? order : INSTR_COMPARE(a->cnode, b->cnode);
}

roofline_points roofline_of(const struct cube *cube, const struct machine *machine)
{
    double *own_flops = amounts_of(cube, flop_sources, false);
    double *flops = amounts_of(cube, flop_sources, true);
    double *bytes = amounts_of(cube, byte_sources, true);
    double machines = (double)host_count(cube) / machine->hosts;

    roofline_points points = {0};
    for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++) {
        /* Any other caller may hold work that nobody logged, and would look slow. */
        bool is_named = strcmp(cube->regions[cube->cnodes[cnode].region].paradigm, "user") == 0;
        if (!(flops[cnode] > 0 && bytes[cnode] > 0 && (own_flops[cnode] > 0 || is_named)))
            continue;
        struct roofline_point point = {
            .cnode = cnode, .flops = flops[cnode], .bytes = bytes[cnode]};
        measure_time(cube, &point);
        if (point.cores == 0)
            continue;
        place(&point, machine, machines);
        instr_vec_push(&points, point);
    }
    instr_vec_sort(&points, longest_first);
    free(bytes);
    free(flops);
    free(own_flops);
    return points;
}

static json_t *point_to_json(const struct cube *cube, const struct roofline_point *point)
{
    char *path = cube_callpath(cube, point->cnode, ";");
    json_t *object = json_pack(
        "{so si si sf sf sf sf sf sf sf sf sf ss}", "callpath", instr_json_text(path), "cnode",
        (int)point->cnode, "cores", (int)point->cores, "seconds", point->seconds, "flops",
        point->flops, "bytes", point->bytes, "peak", point->peak, "bandwidth", point->bandwidth,
        "intensity", point->intensity, "rate", point->rate, "bound", point->bound, "share",
        point->rate / point->bound, "limit", point->is_memory_bound ? "memory" : "compute");
    free(path);
    return object;
}

json_t *roofline_to_json(const struct cube *cube, const struct machine *machine,
                         const roofline_points *points)
{
    json_t *levels = json_array(), *regions = json_array();
    for (uint32_t i = 0; i < machine->level_count; i++) {
        const struct machine_level *level = &machine->levels[i];
        json_array_append_new(levels, json_pack("{ss sf sf}", "name", level->name, "one",
                                                machine_bandwidth(level, CREW_ONE), "all",
                                                machine_bandwidth(level, CREW_ALL)));
    }
    instr_vec_each (point, points)
        json_array_append_new(regions, point_to_json(cube, point));
    return json_pack("{si ss si s{sf sf} so so}", "version", 1, "processor", machine->processor,
                     "cores", (int)machine->cores, "peak_flops", "one", machine->peak[CREW_ONE],
                     "all", machine->peak[CREW_ALL], "bandwidths", levels, "regions", regions);
}
