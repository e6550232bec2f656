#include "analyzer/timeline/members.h"

#include "common/input.h"
#include "common/path.h"
#include "common/text.h"
#include "cube/samples.h"
#include "result/sources.h"
#include "trace/seal/samples.h"

#include <inttypes.h>

/* The lanes were sampled over the extent that the trace declares, which can be anything. */
static bool declared_span_fits(const struct analysis *analysis)
{
    struct instr_run_span span = analysis_declared_span(analysis);
    instr_ticks length = analysis->end - analysis->begin;
    return span.begin <= analysis->begin && span.end > span.begin &&
           span.end + analysis->largest_shift + length / 100 >= analysis->end &&
           (span.end - span.begin) / 4 <= length;
}

struct instr_run_span members_span(const struct analysis *analysis)
{
    if (declared_span_fits(analysis))
        return analysis_declared_span(analysis);
    return (struct instr_run_span){analysis->begin, analysis->end,
                                   analysis->trace->ticks_per_second};
}

static struct instr_path_segments critical_path(const struct analysis *analysis)
{
    return (struct instr_path_segments){analysis->critical_path.items,
                                        analysis->critical_path.count};
}

json_t *members_timeline(const struct analysis *analysis)
{
    if (!declared_span_fits(analysis))
        return NULL;
    json_t *lanes = json_array();
    for (uint32_t i = 0; i < analysis->trace->location_count; i++) {
        const struct location *location = &analysis->locations[i];
        if (!location->lane.paths || analysis->trace->locations[i].type == INSTR_LOCATION_METRIC)
            continue;
        uint32_t *nodes = instr_alloc(location->paths.count, sizeof *nodes);
        nodes[PATH_OUTSIDE] = INSTR_LANE_OUTSIDE;
        for (uint32_t k = PATH_ROOT; k < location->paths.count; k++)
            nodes[k] = location->paths.items[k].global;
        json_array_append_new(lanes, instr_lane_json(&location->lane, i, nodes));
        free(nodes);
    }
    struct instr_run_span span = analysis_declared_span(analysis);
    return instr_timeline_json(&span, analysis->trace->location_count, lanes,
                               critical_path(analysis));
}

/* By sending and receiving process, in ticks. */
static struct instr_map waits_by_pair(const struct analysis *analysis)
{
    const struct instr_trace *trace = analysis->trace;
    struct instr_map ticks = {0};
    for (uint32_t i = 0; i < trace->location_count; i++) {
        uint64_t own = trace->locations[i].process;
        instr_vec_each (wait, &analysis->locations[i].waits) {
            uint64_t other = trace->locations[wait->cause.location].process;
            if (wait->metric == METRIC_LATE_SENDER)
                *instr_map_slot(&ticks, other << 32 | own) += wait->ticks;
            else if (wait->metric == METRIC_LATE_RECEIVER)
                *instr_map_slot(&ticks, own << 32 | other) += wait->ticks;
        }
    }
    return ticks;
}

char *members_communication(const struct analysis *analysis)
{
    const struct instr_trace *trace = analysis->trace;
    struct instr_map waits = waits_by_pair(analysis);
    struct instr_text text = {0};
    instr_text_printf(&text, "{\"version\":1,\"ranks\":%u,\"pairs\":[",
                      trace->mpi_size ? trace->mpi_size : trace->process_count);
    size_t pairs = 0;
    for (uint64_t i = 0; i < trace->process_count; i++) {
        instr_vec_each (route, &analysis->processes[i].routes) {
            const uint64_t *ticks = instr_map_find(&waits, i << 32 | route->peer);
            if (route->messages > 0)
                instr_text_printf(&text, "%s[%u,%u,%" PRIu64 ",%" PRIu64 ",%.9g]",
                                  pairs++ ? "," : "", trace->processes[i].rank,
                                  trace->processes[route->peer].rank, route->messages, route->bytes,
                                  ticks ? analysis_seconds(analysis, (double)*ticks) : 0.0);
        }
    }
    instr_map_free(&waits);
    instr_text_add(&text, "]}");
    if (pairs == 0)
        instr_text_free(&text);
    return text.data;
}

struct timed_path {
    double time;
    uint32_t path;
};

static int compare_longest(const void *left, const void *right)
{
    const struct timed_path *a = left, *b = right;
    return a->time != b->time ? INSTR_COMPARE(b->time, a->time) : INSTR_COMPARE(a->path, b->path);
}

json_t *members_sources(const struct result *result)
{
    const struct cube *cube = result->cube;
    double *time = result_by_path(result, METRIC_TIME, true);
    struct timed_path *order = instr_alloc(cube->cnode_count, sizeof *order);
    for (uint32_t i = 0; i < cube->cnode_count; i++)
        order[i] = (struct timed_path){time[i], i};
    qsort(order, cube->cnode_count, sizeof *order, compare_longest);

    INSTR_VEC(const char *) files = {0};
    for (uint32_t i = 0; i < cube->cnode_count; i++) {
        const struct cube_cnode *node = &cube->cnodes[order[i].path];
        instr_vec_push(&files, cube->regions[node->region].file);
        instr_vec_push(&files, node->file);
    }
    struct cube_samples samples;
    cube_samples_load(&samples, cube);
    instr_vec_each (line, &samples.lines)
        instr_vec_push(&files, line->file);
    json_t *sources = instr_sources_json(files.items, files.count);
    cube_samples_free(&samples);
    instr_vec_free(&files);
    free(order);
    free(time);
    return sources;
}

int members_take_samples(struct cube *cube, const char *directory, struct instr_error *err)
{
    char *path = instr_path_join(directory, INSTR_SAMPLES_SIDE_FILE);
    struct cube_samples samples = {0};
    char *text = NULL;
    size_t size = 0;
    int rc = 0;
    if (instr_path_exists(path)) {
        text = instr_read_file(path, CUBE_SAMPLES_LIMIT, &size, err);
        rc = text ? cube_samples_parse(&samples, path, text, size, err) : -1;
    }
    if (text && rc == 0)
        cube_set_member(cube, CUBE_MEMBER_SAMPLES, text, size);
    cube_samples_free(&samples);
    free(text);
    free(path);
    return rc;
}

void members_store_text(struct cube *cube, const char *name, char *text)
{
    if (text)
        cube_set_member(cube, name, text, strlen(text));
    free(text);
}

void members_store(struct cube *cube, const char *name, json_t *json)
{
    char *text = json ? json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(12)) : NULL;
    if (json && !text)
        instr_out_of_memory();
    members_store_text(cube, name, text);
    json_decref(json);
}
