/* Reduces one result to its times by call path and kind. */
#include "tools/scaling/study.h"

#include "common/text.h"
#include "cube/catalog.h"

#include <stdarg.h>

/* The work of all threads is at most this much more than that of one which does it alone. */
static const double LONE = 1.25;

struct reader {
    const struct cube *cube;
    cube_id time, execution, idle;
    instr_metric_list waits;
    bool *counts;         /* by location: it is a thread that ran */
    uint32_t *team_sizes; /* by process */
    uint32_t ranks, threads;
    bool has_teams;
    double *computing; /* by location */
};

void scaling_note(struct scaling_study *study, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        instr_out_of_memory();
    va_end(arguments);
    bool is_new = true;
    for (size_t i = 0; i < json_array_size(study->notes); i++)
        is_new &= !instr_json_has_text(json_array_get(study->notes, i), "text", text);
    if (is_new)
        json_array_append_new(study->notes, json_pack("{s:o}", "text", instr_json_text(text)));
    free(text);
}

static bool is_parallel_region(const struct cube_region *region)
{
    return strcmp(region->paradigm, "openmp") == 0 && strcmp(region->role, "parallel") == 0;
}

static void count_threads(struct reader *reader)
{
    const struct cube *cube = reader->cube;
    double *seconds = instr_alloc(cube->location_count, sizeof *seconds);
    cube_location_totals(cube, reader->time, CUBE_NONE, true, seconds);
    for (cube_id i = 0; i < cube->location_count; i++) {
        reader->counts[i] = seconds[i] > 0 && strcmp(cube->locations[i].type, "thread") == 0;
        reader->threads += reader->counts[i];
        reader->ranks += reader->counts[i] && reader->team_sizes[cube->locations[i].process]++ == 0;
    }
    free(seconds);
    for (cube_id i = 0; i < cube->cnode_count; i++)
        reader->has_teams |= is_parallel_region(&cube->regions[cube->cnodes[i].region]);
}

static struct reader reader_new(const struct cube *cube)
{
    struct reader reader = {cube,
                            cube_find_metric(cube, "time"),
                            cube_find_metric(cube, "execution"),
                            cube_find_metric(cube, instr_catalog[METRIC_IDLE_THREADS].name),
                            .counts = instr_alloc(cube->location_count, sizeof(bool)),
                            .team_sizes = instr_alloc(cube->process_count, sizeof(uint32_t)),
                            .computing = instr_alloc(cube->location_count, sizeof(double))};
    reader.execution = reader.execution == CUBE_NONE ? reader.time : reader.execution;
    for (enum instr_metric i = METRIC_EXECUTION; instr_catalog_within(i, METRIC_EXECUTION); i++) {
        cube_id id = cube_find_metric(cube, instr_catalog[i].name);
        if (instr_catalog[i].kind == METRIC_IS_WAIT && id != CUBE_NONE)
            instr_vec_push(&reader.waits, id);
    }
    count_threads(&reader);
    return reader;
}

struct spread {
    double sum, most, least, count; /* of the threads that have any time */
    double idle;                    /* of the other threads of their teams, meanwhile */
};

/* Score-P's profiles do not have the idle threads as a metric. */
static struct spread spread_of(const struct reader *reader, cube_id cnode, bool in_parallel)
{
    const struct cube *cube = reader->cube;
    CUBE_ROW(row, cube, reader->execution, cnode);
    struct spread spread = {.least = INFINITY};
    for (cube_id i = 0; row && i < cube->location_count; i++) {
        if (!reader->counts[i] || row[i] <= 0)
            continue;
        spread = (struct spread){spread.sum + row[i], fmax(spread.most, row[i]),
                                 fmin(spread.least, row[i]), spread.count + 1, spread.idle};
        if (reader->idle == CUBE_NONE && reader->has_teams && !in_parallel &&
            cube->locations[i].thread == 0)
            spread.idle += row[i] * (reader->team_sizes[cube->locations[i].process] - 1);
    }
    if (reader->idle != CUBE_NONE)
        spread.idle = cube_row_total(cube, reader->idle, cnode);
    return spread;
}

/* Without wait states, a call is taken to wait for as long as it exceeds that of the quickest. */
static double waiting_share(const struct reader *reader, cube_id cnode, struct spread spread)
{
    double waiting = reader->waits.count > 0 ? 0 : spread.sum - spread.count * spread.least;
    instr_vec_each (metric, &reader->waits)
        waiting += cube_row_total(reader->cube, *metric, cnode);
    return fmin(1, fmax(0, waiting / spread.sum));
}

static void add_node(const struct reader *reader, cube_id cnode, bool in_parallel, double share,
                     struct scaling_amount *amount)
{
    const struct cube *cube = reader->cube;
    const struct cube_region *region = &cube->regions[cube->cnodes[cnode].region];
    enum instr_metric time_class =
        instr_catalog_time_class(region->paradigm, region->role, region->name);
    struct spread spread = spread_of(reader, cnode, in_parallel);
    double unit = share / reader->threads, all = unit * (spread.sum + spread.idle);
    if (spread.sum == 0 || time_class == METRIC_COMP ||
        instr_catalog_within(time_class, METRIC_IO)) {
        amount->seconds[SCALING_WORK] += unit * spread.sum;
        amount->seconds[SCALING_SERIAL] += unit * spread.idle;
        amount->excess += fmax(0, share * spread.most - all);
        amount->is_lone |=
            spread.sum > 0 &&
            spread.sum <= LONE * spread.most *
                              (in_parallel && reader->threads > reader->ranks ? reader->ranks : 1);
    } else {
        double waiting = waiting_share(reader, cnode, spread);
        amount->seconds[SCALING_WAITING] += waiting * all;
        amount->seconds[SCALING_TRANSFER] += (1 - waiting) * all;
    }
    CUBE_ROW(row, cube, reader->execution, cnode);
    for (cube_id i = 0; row && time_class == METRIC_COMP && i < cube->location_count; i++)
        reader->computing[i] += reader->counts[i] ? share * row[i] : 0;
}

/* Some runs have the program as a root above main(), and some do not. Programs of different sizes
 * may have different names too. */
static uint32_t unite_path(struct scaling_study *study, const struct cube *cube, cube_id cnode,
                           uint32_t parent)
{
    const struct cube_cnode *node = &cube->cnodes[cnode];
    const struct cube_region *region = &cube->regions[node->region];
    bool is_program = node->parent == CUBE_NONE && strcmp(region->role, "artificial") == 0;
    if (parent != INSTR_NO_KEY && !*study->paths.items[parent].name)
        parent = INSTR_NO_KEY;
    const char *name = instr_keys_intern(&study->texts, is_program ? "" : region->name);
    uint64_t key[] = {parent, (uintptr_t)name};
    uint32_t path = instr_keys_add(&study->path_keys, key, sizeof key);
    if (path == study->paths.count)
        instr_vec_push(&study->paths,
                       {parent, name,
                        instr_keys_intern(&study->texts, node->line ? node->file : region->file),
                        node->line ? node->line : region->begin_line, CUBE_NONE, NULL});
    return path;
}

static struct scaling_size *size_for(struct scaling_study *study, const struct reader *reader)
{
    instr_vec_each (size, &study->sizes)
        if (size->ranks == reader->ranks && size->threads == reader->threads)
            return size;
    instr_vec_push(&study->sizes, {reader->ranks, reader->threads, .shortest = INFINITY});
    return &instr_vec_last(&study->sizes);
}

static void take_causes(struct scaling_study *study, const json_t *findings, const uint32_t *paths,
                        cube_id count)
{
    for (size_t i = json_array_size(findings); i-- > 0;) {
        const json_t *finding = json_array_get(findings, i),
                     *also = json_object_get(finding, "also");
        const char *cause = instr_json_text_at(json_object_get(finding, "cause"), "text");
        for (size_t k = 0; cause && k <= json_array_size(also); k++) {
            const json_t *cnode =
                json_object_get(k ? json_array_get(also, k - 1) : finding, "cnode");
            if (json_is_integer(cnode) && (uint64_t)json_integer_value(cnode) < count)
                study->paths.items[paths[json_integer_value(cnode)]].cause =
                    instr_keys_intern(&study->texts, cause);
        }
    }
}

/* Returns the run time. */
static double add_paths(struct scaling_study *study, const struct reader *reader,
                        const double *shares, struct scaling_size *size, const json_t *findings,
                        bool is_shown)
{
    const struct cube *cube = reader->cube;
    uint32_t *paths = instr_alloc(cube->cnode_count, sizeof *paths);
    bool *in_parallel = instr_alloc(cube->cnode_count, sizeof *in_parallel);
    double seconds = 0;
    for (cube_id i = 0; i < cube->cnode_count; i++) {
        cube_id parent = cube->cnodes[i].parent;
        paths[i] = unite_path(study, cube, i, parent == CUBE_NONE ? INSTR_NO_KEY : paths[parent]);
        in_parallel[i] = is_parallel_region(&cube->regions[cube->cnodes[i].region]) ||
                         (parent != CUBE_NONE && in_parallel[parent]);
        instr_vec_resize(&size->amounts, study->paths.count);
        struct scaling_amount *amount = &size->amounts.items[paths[i]];
        seconds -= scaling_sum(amount);
        add_node(reader, i, in_parallel[i], shares[i], amount);
        seconds += scaling_sum(amount);
        if (is_shown && study->paths.items[paths[i]].cnode == CUBE_NONE)
            study->paths.items[paths[i]].cnode = i;
    }
    if (is_shown)
        take_causes(study, json_object_get(findings, "findings"), paths, cube->cnode_count);
    free(in_parallel);
    free(paths);
    return seconds;
}

static double transfer_efficiency(const json_t *findings, bool of_steps)
{
    const json_t *list =
        of_steps ? json_object_get(json_object_get(findings, "loop"), "efficiencies") : NULL;
    list = list ? list : json_object_get(findings, "efficiencies");
    for (size_t i = 0; i < json_array_size(list); i++)
        if (instr_json_has_text(json_array_get(list, i), "name", "transfer"))
            return instr_json_number_at(json_array_get(list, i), "value");
    return NAN;
}

static void note_doubts(struct scaling_study *study, const json_t *findings, const char *file)
{
    if (instr_json_flag_at(json_object_get(findings, "summary"), "partial"))
        scaling_note(study, "%s is partial, so its time is too short.", file);
    const json_t *list = json_object_get(findings, "findings");
    for (size_t i = 0; i < json_array_size(list); i++)
        if (instr_json_has_text(json_array_get(list, i), "metric",
                                instr_catalog[METRIC_CORE_WAIT].name))
            scaling_note(study,
                         "%s lacked cores, so it shows how the machine is shared, and not how the "
                         "program scales.",
                         file);
}

static void add_run(struct scaling_study *study, const struct reader *reader, const char *file)
{
    bool is_shown = reader->threads > study->shown_threads;
    if (is_shown) {
        study->shown_file = file;
        study->shown_threads = reader->threads;
        instr_vec_each (path, &study->paths) {
            path->cnode = CUBE_NONE;
            path->cause = NULL;
        }
    }
    json_t *findings = instr_load_findings(reader->cube);
    double *shares = scaling_step_shares(study, reader->cube, findings, file);
    struct scaling_size *size = size_for(study, reader);
    double seconds = add_paths(study, reader, shares, size, findings, is_shown), most = 0;
    for (cube_id i = 0; i < reader->cube->location_count; i++) {
        size->computing += reader->computing[i] / reader->threads;
        most = fmax(most, reader->computing[i]);
    }
    instr_vec_push(&size->files, file);
    size->most_computing += most;
    size->seconds += seconds;
    size->shortest = fmin(size->shortest, seconds);
    size->longest = fmax(size->longest, seconds);
    size->transfer_efficiency += transfer_efficiency(findings, !study->keeps_set_up);
    if (!json_object_get(findings, "part"))
        size->steps = instr_json_number_at(json_object_get(findings, "loop"), "steps");
    note_doubts(study, findings, file);
    json_decref(findings);
    free(shares);
}

int scaling_add_run(struct scaling_study *study, const struct cube *cube, const char *file,
                    struct instr_error *err)
{
    const char *operation = cube_attr(&cube->attrs, CUBE_ATTR_OPERATION);
    if (cube_attr(&cube->attrs, CUBE_ATTR_SIGNED))
        return instr_fail(err, file, 0, "is a difference of results, and not a run");
    if (cube_find_metric(cube, "time") == CUBE_NONE)
        return instr_fail(err, file, 0, "has no metric 'time'");
    if (operation && cube->location_count == 1 &&
        strcmp(cube->locations[0].name, CUBE_ALL_THREADS) == 0)
        return instr_fail(err, file, 0, "was made with --collapse, so its size is unknown");
    struct reader reader = reader_new(cube);
    if (reader.threads > 0)
        add_run(study, &reader, file);
    instr_vec_free(&reader.waits);
    free(reader.counts);
    free(reader.team_sizes);
    free(reader.computing);
    return reader.threads > 0 ? 0 : instr_fail(err, file, 0, "has no thread with any time");
}
