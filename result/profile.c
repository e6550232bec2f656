#include "result/profile.h"

#include "common/input.h"
#include "common/json.h"
#include "common/path.h"
#include "common/text.h"
#include "cube/io.h"
#include "cube/samples.h"
#include "result/cores.h"
#include "result/members.h"
#include "result/stacks.h"
#include "trace/format/definition.h"
#include "trace/format/layout.h"
#include "trace/read/profile_file.h"
#include "trace/seal/parallel.h"
#include "trace/seal/samples.h"
#include "result/uncounted.h"

/* Damaged files can continue each other in a circle. */
enum { LONGEST_CLIMB = 4096 };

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

/* The shortest and the longest visit of one node. */
struct extremes {
    uint32_t location, path;
    uint64_t shortest, longest;
};

/* What the files of one process have beyond its paths. */
struct extras {
    INSTR_VEC(struct extremes) extremes;
    bool has_folded;
};

struct profile {
    const struct instr_run *run;
    const struct instr_trace *trace;
    struct region_traits *traits;
    struct paths **locations;
    struct extras *extras; /* by process */

    /* Each thread reads one process at a time, with a copy of this struct. */
    uint32_t process;
    INSTR_VEC(struct instr_profile_file) files;
};

static uint32_t mapped(const struct profile *profile, unsigned kind, uint32_t id)
{
    return instr_run_map(profile->run, profile->process, kind, id);
}

static uint32_t region_in(const struct profile *profile, const struct instr_profile_node *node)
{
    uint32_t region = mapped(profile, INSTR_DEF_REGION, (uint32_t)node->key);
    return region == INSTR_NO_ID ? profile->trace->undefined_region : region;
}

static uint32_t path_below(const struct profile *profile, struct paths *paths, uint32_t parent,
                           const struct instr_profile_node *node)
{
    if (node->kind != INSTR_NODE_REGION)
        return parent;
    uint32_t site = (uint32_t)(node->key >> 32);
    return paths_child(paths, profile->traits, parent, region_in(profile, node),
                       site ? mapped(profile, INSTR_DEF_CALLSITE, site - 1) : NONE);
}

/* The path in `paths` for a node of any thread. One that leads into a lost file starts there. */
static uint32_t continued_path(const struct profile *profile, struct paths *paths, uint64_t at)
{
    INSTR_VEC(const struct instr_profile_node *) way = {0};
    while (way.count < LONGEST_CLIMB) {
        uint32_t thread = instr_profile_path_thread(at), index = instr_profile_path_node(at);
        if (thread >= profile->files.count || index == 0 ||
            index >= profile->files.items[thread].node_count)
            break;
        const struct instr_profile_node *node =
            instr_profile_file_node(&profile->files.items[thread], index);
        instr_vec_push(&way, node);
        at = node->kind == INSTR_NODE_CONTINUED ? node->key
                                                : instr_profile_path(thread, node->parent);
    }
    uint32_t path = PATH_ROOT;
    while (way.count > 0)
        path = path_below(profile, paths, path, way.items[--way.count]);
    instr_vec_free(&way);
    return path;
}

/* NONE for an attribute that the journal does not define. */
static uint32_t quantity_column(const struct profile *profile, uint64_t key)
{
    if (key - INSTR_SUM_FIRST < INSTR_COUNT(record_metrics))
        return record_metrics[key - INSTR_SUM_FIRST];
    uint32_t attribute = mapped(profile, INSTR_DEF_ATTRIBUTE, (uint32_t)key);
    return attribute == INSTR_NO_ID ? NONE : attribute_column(profile->trace, attribute);
}

static void add_quantity(const struct profile *profile, struct paths *paths, uint32_t path,
                         const struct instr_profile_node *node)
{
    uint32_t sum = (uint32_t)node->key, file_number = (uint32_t)(node->key >> 32);
    uint32_t column = quantity_column(profile, sum);
    if (column != NONE)
        paths_column(paths, column)[path] += node->sum;
    uint32_t file = file_number ? mapped(profile, INSTR_DEF_FILE, file_number - 1) : INSTR_NO_ID;
    if (file == INSTR_NO_ID)
        return;
    struct file_use use = {.file = file, .path = path};
    *(sum == INSTR_SUM_FILE_CALLS   ? &use.calls
      : sum == INSTR_SUM_FILE_TICKS ? &use.ticks
                                    : &use.bytes) = node->sum;
    paths_add_file_use(paths, use);
}

static struct instr_trace_counter_set counters_in(const struct profile *profile,
                                                  const struct instr_profile_header *header)
{
    uint32_t set = mapped(profile, INSTR_DEF_COUNTER_SET, header->counter_set);
    bool fits =
        set != INSTR_NO_ID && profile->trace->counter_sets[set].size == header->counter_count;
    return fits ? profile->trace->counter_sets[set] : (struct instr_trace_counter_set){0};
}

/* Under OMPT a worker leaves the closing barrier of its team only when it is woken for the next
 * one. So it waits there only while the master is in that region. If it has missed some of the
 * master's visits it may not be in this one, and the master's last event is all that is certain. */
static uint64_t start_of_wait(const struct profile *profile, const struct instr_profile_file *file)
{
    const struct instr_profile_node *open = instr_profile_file_node(file, file->header->current),
                                    *team = instr_profile_file_node(file, open->parent),
                                    *fork = instr_profile_file_node(file, team->parent);
    const struct instr_trace_region *regions = profile->trace->regions;
    if (regions[region_in(profile, open)].role != INSTR_ROLE_IMPLICIT_BARRIER ||
        team->kind != INSTR_NODE_REGION || fork->kind == INSTR_NODE_REGION ||
        regions[region_in(profile, team)].role != INSTR_ROLE_PARALLEL)
        return file->header->last_time;

    uint32_t thread = fork->kind == INSTR_NODE_CONTINUED ? instr_profile_path_thread(fork->key) : 0;
    if (thread >= profile->files.count || !profile->files.items[thread].header)
        return UINT64_MAX;
    const struct instr_profile_file *master = &profile->files.items[thread];
    for (uint32_t at = master->header->current; at > 0 && at < master->node_count;) {
        const struct instr_profile_node *node = instr_profile_file_node(master, at);
        if (node->kind == INSTR_NODE_REGION && node->key == team->key &&
            node->parent == (team->parent ? instr_profile_path_node(fork->key) : 0))
            return node->visits == team->visits ||
                           master->header->last_time < file->header->last_time
                       ? file->header->last_time
                       : master->header->last_time;
        at = node->parent;
    }
    return UINT64_MAX;
}

/* For a process that was killed in a wait, or is still running. */
static uint64_t time_since_last_event(const struct profile *profile,
                                      const struct instr_profile_file *file,
                                      const struct instr_profile_node *open)
{
    bool is_in_mpi =
        profile->trace->regions[region_in(profile, open)].paradigm == INSTR_PARADIGM_MPI;
    uint64_t until = instr_run_known_until(profile->run, profile->process, is_in_mpi);
    uint64_t start = until ? start_of_wait(profile, file) : 0;
    return until > start ? until - start : 0;
}

/* The file does not say when the open visits began. Each has lasted as long as the one inside it,
 * and for as much of its node's time as the others cannot have taken. */
static void add_open_visits(struct profile *profile, const struct instr_profile_file *file,
                            uint32_t location, const uint32_t *path_of)
{
    uint32_t at = file->header->current;
    if (at == 0 || at >= file->node_count ||
        instr_profile_file_node(file, at)->kind != INSTR_NODE_REGION)
        return;
    uint64_t *totals = instr_alloc(file->node_count, sizeof *totals);
    uint64_t length = totals[at] =
        time_since_last_event(profile, file, instr_profile_file_node(file, at));
    for (uint32_t index = file->node_count; --index > 0;) {
        const struct instr_profile_node *node = instr_profile_file_node(file, index);
        if (node->kind == INSTR_NODE_REGION)
            totals[node->parent] += totals[index] += node->ticks;
    }
    for (const struct instr_profile_node *node;
         at > 0 && (node = instr_profile_file_node(file, at))->kind == INSTR_NODE_REGION;
         at = node->parent) {
        double rest = (double)totals[at] - ((double)node->visits - 1) * (double)node->longest;
        if (rest > (double)length && rest < 0x1p63 && !file->header->has_folded)
            length = (uint64_t)rest;
        if (path_of[at] != path_of[node->parent])
            instr_vec_push(&profile->extras[profile->process].extremes,
                           {location, path_of[at], node->shortest, length});
    }
    free(totals);
}

static void add_sums(struct paths *paths, uint32_t path, const struct instr_profile_node *node,
                     struct instr_trace_counter_set counters)
{
    paths->items[path].time += node->ticks;
    for (uint32_t i = 0; i < counters.size; i++)
        paths_column(paths, counter_column(counters.counters[i]))[path] +=
            (double)(int64_t)node->counters[i];
}

/* As in a trace, the program is a visit unless the first of all is to the user's own code. */
static void add_program(struct profile *profile, const struct instr_profile_file *file,
                        struct paths *paths, struct instr_trace_counter_set counters)
{
    if (file->node_count == 0 || instr_profile_file_node(file, 0)->visits == 0)
        return;
    for (uint32_t index = 1; index < file->node_count; index++) {
        const struct instr_profile_node *node = instr_profile_file_node(file, index);
        if (node->kind != INSTR_NODE_REGION || node->visits == 0)
            continue;
        uint8_t paradigm = profile->trace->regions[region_in(profile, node)].paradigm;
        if (paradigm == INSTR_PARADIGM_COMPILER || paradigm == INSTR_PARADIGM_USER)
            return;
        break;
    }
    add_sums(paths, PATH_ROOT, instr_profile_file_node(file, 0), counters);
    paths->items[PATH_ROOT].visits++;
    uint64_t until = instr_run_known_until(profile->run, profile->process, false);
    if (file->header->current == 0 && until > file->header->last_time)
        paths->items[PATH_ROOT].time += until - file->header->last_time;
}

/* A program without events gets one visit as it ends, so its samples know of no node. */
static void add_samples(const struct profile *profile, uint32_t location, uint32_t *path_of,
                        uint32_t node_count)
{
    struct paths *paths = profile->locations[location];
    const char *program = instr_trace_metadata(profile->trace, INSTR_META_PROGRAM);
    if (paths->count == PATH_ROOT + 2 && paths->items[PATH_ROOT].time == 0 && program &&
        strcmp(region_of(profile->trace, instr_vec_last(paths).region)->name, program) == 0)
        path_of[0] = PATH_ROOT + 1;
    struct stack_placer placer = {profile->trace, profile->traits, instr_run_stacks(profile->run),
                                  .paths = paths};
    stack_place_tallies(&placer, instr_run_tallies(profile->run, location), path_of, node_count);
    stack_placer_free(&placer);
}

static void add_file(struct profile *profile, const struct instr_profile_file *file,
                     uint32_t location)
{
    struct paths *paths = profile->locations[location];
    struct extras *extras = &profile->extras[profile->process];
    struct instr_trace_counter_set counters = counters_in(profile, file->header);
    uint32_t *path_of = instr_alloc(file->node_count + 1, sizeof *path_of);
    path_of[0] = PATH_ROOT;
    for (uint32_t index = 1; index < file->node_count; index++) {
        const struct instr_profile_node *node = instr_profile_file_node(file, index);
        uint32_t parent = path_of[node->parent];
        uint32_t path = path_of[index] = node->kind == INSTR_NODE_CONTINUED
                                             ? continued_path(profile, paths, node->key)
                                             : path_below(profile, paths, parent, node);
        if (node->kind == INSTR_NODE_QUANTITY)
            add_quantity(profile, paths, path, node);
        if (node->kind != INSTR_NODE_REGION)
            continue;
        add_sums(paths, path, node, counters);
        if (index == file->header->current)
            paths->items[path].time += time_since_last_event(profile, file, node);
        if (path != parent) {
            paths->items[path].visits += node->visits;
            instr_vec_push(&extras->extremes, {location, path, node->shortest, node->longest});
        }
    }
    add_program(profile, file, paths, counters);
    add_open_visits(profile, file, location, path_of);
    add_samples(profile, location, path_of, file->node_count);
    extras->has_folded |= file->header->has_folded;
    instr_map_free(&paths->children);
    free(path_of);
}

static int add_process(void *shared, uint32_t index, struct instr_error *err)
{
    struct profile own = *(const struct profile *)shared, *profile = &own;
    profile->process = index;
    const struct instr_trace_process *process = &profile->trace->processes[profile->process];
    INSTR_VEC(char *) contents = {0};
    instr_vec_resize(&profile->files, process->location_count);
    int rc = 0;
    for (uint32_t i = 0; i < process->location_count && rc == 0; i++) {
        char path[PATH_MAX];
        size_t size;
        instr_run_thread_file(profile->run, process->first_location + i, INSTR_PROFILE_SUFFIX,
                              path);
        char *bytes = instr_read_file(path, INSTR_MAX_PROFILE_SIZE, &size, err);
        if (!bytes && !instr_path_exists(path))
            continue;
        instr_vec_push(&contents, bytes);
        rc =
            bytes ? instr_profile_file_check(&profile->files.items[i], path, bytes, size, err) : -1;
    }
    for (uint32_t i = 0; i < process->location_count && rc == 0; i++) {
        uint32_t location = process->first_location + i;
        if (profile->files.items[i].header)
            add_file(profile, &profile->files.items[i], location);
        if (i > 0 && instr_starts_with(profile->trace->locations[location].name, "OMP thread"))
            profile->locations[location]->master = process->first_location;
    }
    instr_vec_each (bytes, &contents)
        free(*bytes);
    instr_vec_free(&contents);
    instr_vec_free(&profile->files);
    return rc;
}

static void add_extremes(const struct profile *profile, struct cube *cube)
{
    static const struct cube_metric shortest =
                                        {
                                            .name = "min_time",
                                            .title = "Shortest visit",
                                            .unit = "sec",
                                            .description =
                                                "The time of the shortest visit, with its callees.",
                                            .parent = CUBE_NONE,
                                            .aggregation = CUBE_MIN,
                                        },
                                    longest = {
                                        .name = "max_time",
                                        .title = "Longest visit",
                                        .unit = "sec",
                                        .description =
                                            "The time of the longest visit, with its callees.",
                                        .parent = CUBE_NONE,
                                        .aggregation = CUBE_MAX,
                                    };
    cube_id least = cube_add_metric(cube, &shortest), most = cube_add_metric(cube, &longest);
    double second = (double)profile->trace->ticks_per_second;
    for (uint32_t i = 0; i < profile->trace->process_count; i++) {
        instr_vec_each (visit, &profile->extras[i].extremes) {
            cube_id node = profile->locations[visit->location]->items[visit->path].global;
            cube_add_value(cube, least, node, visit->location, (double)visit->shortest / second);
            cube_add_value(cube, most, node, visit->location, (double)visit->longest / second);
        }
    }
}

static void add_note(json_t *notes, const char *level, const char *text)
{
    json_array_append_new(notes,
                          json_pack("{ssso}", "level", level, "text", instr_json_text(text)));
}

/* Takes over the report. */
static void add_notes(const struct result *result, const struct extras *extras, json_t *findings)
{
    const struct instr_trace *trace = result->trace;
    json_t *notes = json_array();
    for (uint32_t i = 0; i < trace->note_count; i++)
        add_note(notes, "warning", trace->notes[i]);
    uncounted_add_notes(result, notes);
    members_add_doubts(result->cube, false, notes);
    cores_add_note(result, notes);
    members_add_estimate_note(result, notes);
    bool has_folded = false;
    for (uint32_t i = 0; i < trace->process_count; i++)
        has_folded |= extras[i].has_folded;
    if (has_folded) {
        char *text =
            instr_format("Recursion is folded below a depth of %d: a region that is already "
                         "on the call path continues in its node there.",
                         INSTR_FOLDING_DEPTH);
        add_note(notes, "info", text);
        free(text);
    }
    bool is_partial = false, is_running = false;
    for (uint32_t i = 0; i < trace->process_count; i++) {
        is_running |= trace->processes[i].ending == INSTR_ENDED_NOT_YET;
        is_partial |= trace->processes[i].ending != INSTR_ENDED_EXIT &&
                      trace->processes[i].ending != INSTR_ENDED_EXEC;
    }
    if (is_partial)
        add_note(notes, "warning",
                 is_running ? "The program is still running: this is the run so far."
                            : "The profile ends before the program did.");

    json_object_set_new(findings, "summary", json_pack("{sb}", "partial", is_partial));
    json_object_set_new(findings, "notes", notes);
    if (result->files.count > 0)
        json_object_set_new(findings, "files", file_groups_json(&result->files, trace));
    if (json_array_size(notes) > 0 || result->files.count > 0 ||
        json_object_get(findings, "efficiencies"))
        members_store(result->cube, CUBE_MEMBER_FINDINGS, json_incref(findings));
    json_decref(findings);
}

static struct cube *build(const struct profile *profile, result_reporter *reporter)
{
    const struct instr_trace *trace = profile->trace;
    struct programs programs = programs_find(trace, NULL);
    struct cube_band all = {.count = trace->location_count};
    call_tree tree = paths_unite(trace, profile->locations, &programs, profile->traits, false, all);
    struct result result = {trace, profile->locations, &tree, .band = all,
                            .stacks = instr_run_stacks(profile->run)};
    result_begin(&result);
    struct cube *cube = result.cube;
    json_t *report = json_pack("{si s[]}", "version", 1, "findings");
    reporter(&result, report);
    add_extremes(profile, cube);
    struct instr_error err;
    if (result_finish(&result, &err) < 0)
        instr_say("%s; the counters are listed without a hierarchy", err.text);

    if (result.ids[METRIC_SYNCS] != CUBE_NONE && result.ids[METRIC_COMMS_RMA] != CUBE_NONE)
        cube_set_attr(cube, &cube->metrics[result.ids[METRIC_SYNCS]].attrs, CUBE_ATTR_PARTIAL,
                      "a profile does not count window synchronizations");
    const char *event_cost = instr_trace_metadata(trace, INSTR_META_EVENT_COST);
    if (event_cost)
        cube_set_attr(cube, &cube->attrs, "instr." INSTR_META_EVENT_COST, event_cost);
    add_notes(&result, profile->extras, report);
    members_store(cube, CUBE_MEMBER_SAMPLES, json_incref(instr_run_samples(profile->run)));
    if (instr_run_samples(profile->run)) /* the viewer shows samples beside their source */
        members_add_sources(&result);
    result_free(&result);
    instr_vec_free(&tree);
    programs_free(&programs);
    return cube;
}

int result_write_profile(const struct instr_run *run, result_reporter *reporter, const char *path,
                         struct instr_error *err)
{
    const struct instr_trace *trace = instr_run_definitions(run);
    struct profile profile = {run, trace, .traits = region_classify_all(trace)};
    profile.extras = instr_alloc(trace->process_count, sizeof *profile.extras);
    struct paths *all = instr_alloc(trace->location_count, sizeof *all);
    profile.locations = (struct paths **)instr_alloc(trace->location_count, sizeof(struct paths *));
    for (uint32_t i = 0; i < trace->location_count; i++)
        paths_init(profile.locations[i] = &all[i], attribute_column(trace, trace->attribute_count));

    int rc = paths_check_limits(trace, path, err);
    if (rc == 0)
        rc = instr_in_parallel(trace->process_count, INSTR_GRAIN_FILES, add_process, &profile, err);
    if (rc == 0) {
        struct cube *cube = build(&profile, reporter);
        rc = cube_write(cube, path, err);
        cube_free(cube);
    }
    for (uint32_t i = 0; i < trace->location_count; i++)
        paths_free(&all[i]);
    free(all);
    free((void *)profile.locations);
    free(profile.traits);
    for (uint32_t i = 0; i < trace->process_count; i++)
        instr_vec_free(&profile.extras[i].extremes);
    free(profile.extras);
    return rc;
}
