/* Folds the journals of a run, one at a time, into one set of definitions. */
#include "trace/seal/run.h"

#include <jansson.h>
#include <stdio.h>
#include <time.h>

#include "common/text.h"
#include "trace/format/journal_format.h"
#include "trace/format/layout.h"
#include "trace/write/identity.h"

enum { MACHINE_NODE = 0, MAX_LISTED_HOSTS = 16 };

struct instr_run *instr_run_new(const char *directory, uint32_t process_count, bool uses_mpi)
{
    struct instr_run *run = instr_alloc(1, sizeof *run);
    struct instr_trace *trace = run->trace = instr_trace_new();
    run->directory = instr_strdup(directory);
    instr_vec_resize(&run->processes, process_count);
    trace->directory = instr_trace_text(trace, directory);
    trace->version = INSTR_TRACE_VERSION;
    trace->mpi_size = uses_mpi ? process_count : 0;
    instr_append(trace->nodes, trace->node_count, {"machine", "machine", INSTR_NO_ID});
    return run;
}

void instr_run_free(struct instr_run *run)
{
    if (!run)
        return;
    instr_vec_each (process, &run->processes) {
        for (size_t kind = 0; kind < INSTR_COUNT(process->maps); kind++)
            instr_vec_free(&process->maps[kind]);
        instr_vec_free(&process->offsets);
        instr_map_free(&process->joins);
        free(process->lender);
        free(process->listing.names);
    }
    instr_vec_each (location, &run->locations) {
        free(location->note);
        instr_vec_free(&location->tallies);
    }
    instr_vec_each (module, &run->modules) {
        instr_module_close(module->code);
        instr_binary_close(module->binary);
    }
    instr_stacks_free(&run->stacks);
    for (size_t kind = 0; kind < INSTR_COUNT(run->distinct); kind++)
        instr_keys_free(&run->distinct[kind]);
    instr_keys_free(&run->hosts);
    instr_keys_free(&run->metadata_keys);
    instr_keys_free(&run->notes);
    instr_map_free(&run->names);
    json_decref(run->samples);
    instr_vec_free(&run->processes);
    instr_vec_free(&run->locations);
    instr_vec_free(&run->modules);
    instr_vec_free(&run->claims);
    instr_trace_close(run->trace);
    free(run->directory);
    free(run);
}

const struct instr_trace *instr_run_definitions(const struct instr_run *run)
{
    return run->trace;
}

uint32_t instr_run_map(const struct instr_run *run, uint32_t process, unsigned kind, uint32_t id)
{
    const instr_indices *map = &run->processes.items[process].maps[instr_id_space(kind)];
    return id < map->count ? map->items[id] : INSTR_NO_ID;
}

void instr_run_thread_file(const struct instr_run *run, uint32_t location, const char *suffix,
                           char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/" INSTR_PROCESSES_DIR "/%u/%u%s", run->directory,
             run->trace->locations[location].process, run->locations.items[location].thread,
             suffix);
}

static bool add_key(struct instr_keys *keys, const void *key, size_t size, uint32_t *index)
{
    size_t count = keys->list.count;
    *index = instr_keys_add(keys, key, size);
    return keys->list.count > count;
}

bool instr_run_is_new(struct instr_run *run, unsigned kind, const void *key, size_t size,
                      uint32_t *index)
{
    return add_key(&run->distinct[kind], key, size, index);
}

void instr_run_note(struct instr_run *run, const char *text)
{
    uint32_t index;
    if (text && add_key(&run->notes, text, strlen(text), &index))
        instr_append(run->trace->notes, run->trace->note_count, instr_trace_text(run->trace, text));
}

void instr_run_mark_cut(struct instr_run *run, uint32_t process, const char *note)
{
    struct instr_trace_process *cut = &run->trace->processes[process];
    if (cut->ending == INSTR_ENDED_EXIT || cut->ending == INSTR_ENDED_EXEC) {
        cut->ending = INSTR_ENDED_STOPPED;
        cut->ending_code = 0;
        run->processes.items[process].end_time = 0;
    }
    instr_run_note(run, note);
}

static void offer_metadata(struct instr_run *run, const char *key, const char *value)
{
    struct instr_trace *trace = run->trace;
    uint32_t index;
    if (key && value && add_key(&run->metadata_keys, key, strlen(key), &index))
        instr_append(trace->metadata, trace->metadata_count,
                     {instr_trace_text(trace, key), instr_trace_text(trace, value)});
}

static uint32_t unify_host(struct instr_run *run, const char *host)
{
    struct instr_trace *trace = run->trace;
    uint32_t index;
    if (add_key(&run->hosts, host, strlen(host), &index))
        instr_append(trace->nodes, trace->node_count,
                     {instr_trace_text(trace, host), "node", MACHINE_NODE});
    return MACHINE_NODE + 1 + index;
}

static void add_process(struct instr_unifying *unifying)
{
    struct instr_run *run = unifying->run;
    struct instr_trace *trace = run->trace;
    const struct instr_definition *identity =
        instr_journal_last(unifying->journal, INSTR_DEF_PROCESS);
    if (identity) {
        struct instr_run_process *process = &run->processes.items[unifying->process];
        process->realtime = identity->process.realtime;
        process->shares_our_boot = instr_nearness_of(identity->process.boot) != INSTR_ELSEWHERE;
        run->is_profile |= identity->process.is_profile != 0;
    }
    instr_append(
        trace->processes, trace->process_count,
        {.name = trace->mpi_size ? instr_trace_format(trace, "MPI Rank %u", unifying->process)
                                 : "Process",
         .node = unify_host(run, identity && identity->process.host ? identity->process.host
                                                                    : "unknown"),
         .rank = unifying->process,
         .first_location = trace->location_count,
         .ending = identity ? INSTR_ENDED_UNKNOWN : INSTR_ENDED_MISSING});
}

struct ranked_thread {
    uint64_t team_number; /* or UINT64_MAX */
    uint32_t thread;
};

static int compare_threads(const void *left, const void *right)
{
    const struct ranked_thread *a = left, *b = right;
    return a->team_number != b->team_number ? INSTR_COMPARE(a->team_number, b->team_number)
                                            : INSTR_COMPARE(a->thread, b->thread);
}

/* Gives each worker the number that it first had in an outermost team of the master. */
static void find_team_numbers(const struct instr_unifying *unifying, struct instr_map *numbers)
{
    struct instr_map outermost = {0};
    *instr_map_slot(numbers, 0) = 0;
    instr_vec_each (entry, &unifying->journal->entries) {
        const struct instr_definition *given = &entry->definition;
        const struct instr_team_member_def *member = &given->team_member;
        if (given->kind == INSTR_DEF_TEAM && given->team.parent == INSTR_NO_ID) {
            const uint64_t *master = instr_map_find(&unifying->members, (uint64_t)entry->id << 32);
            if (!master || *master == 0)
                instr_map_slot(&outermost, entry->id);
        } else if (given->kind == INSTR_DEF_TEAM_MEMBER &&
                   instr_map_find(&outermost, member->team) &&
                   !instr_map_find(numbers, member->thread)) {
            *instr_map_slot(numbers, member->thread) = member->index;
        }
    }
    instr_map_free(&outermost);
}

static void add_location(struct instr_unifying *unifying, uint32_t thread)
{
    struct instr_trace *trace = unifying->run->trace;
    uint32_t position = trace->processes[unifying->process].location_count++;
    *instr_map_slot(&unifying->locations, thread) = instr_append(
        trace->locations, trace->location_count,
        {.id = (uint64_t)position << 32 | unifying->process,
         .name = position ? instr_trace_format(trace, "Thread %u", position) : "Master thread",
         .process = unifying->process,
         .thread = position,
         .type = INSTR_LOCATION_THREAD});
    instr_vec_push(&unifying->run->locations, {.thread = thread});
}

/* Threads are numbered as they arrive, but users know them by omp_get_thread_num, so they are put
 * in that order. Every process gets a master, even one that left nothing: groups refer to it. */
static void add_locations(struct instr_unifying *unifying)
{
    struct instr_map numbers = {0};
    find_team_numbers(unifying, &numbers);
    INSTR_VEC(struct ranked_thread) threads = {0};
    instr_vec_push(&threads, {0, 0});
    instr_vec_each (entry, &unifying->journal->entries) {
        if (entry->definition.kind != INSTR_DEF_LOCATION)
            continue;
        uint32_t thread = entry->definition.location.thread;
        const uint64_t *number = instr_map_find(&numbers, thread);
        instr_vec_push(&threads, {number ? *number : UINT64_MAX, thread});
    }
    instr_vec_sort(&threads, compare_threads);
    instr_vec_each (ranked, &threads)
        if (!instr_map_find(&unifying->locations, ranked->thread))
            add_location(unifying, ranked->thread);
    instr_vec_free(&threads);
    instr_map_free(&numbers);
}

static uint32_t unify_string(struct instr_run *run, const char *given)
{
    const char *text = instr_trace_text(run->trace, given);
    uint32_t index;
    if (instr_run_is_new(run, INSTR_DEF_STRING, text, strlen(text), &index))
        instr_append(run->trace->strings, run->trace->string_count, text);
    return index;
}

static uint32_t unify_attribute(struct instr_run *run, const struct instr_attribute_def *given)
{
    struct instr_trace *trace = run->trace;
    if (given->type == 0 || given->type > INSTR_TYPE_LAST)
        return INSTR_NO_ID;
    const char *name = instr_trace_text(trace, given->name);
    uint64_t key[] = {(uintptr_t)name, given->type};
    uint32_t index;
    if (instr_run_is_new(run, INSTR_DEF_ATTRIBUTE, key, sizeof key, &index))
        instr_append(trace->attributes, trace->attribute_count,
                     {name, instr_trace_text(trace, given->description), (uint8_t)given->type});
    return INSTR_BUILTIN_ATTRIBUTE_COUNT + index;
}

static uint32_t unify_counter(struct instr_run *run, const struct instr_counter_def *given)
{
    struct instr_trace *trace = run->trace;
    const char *name = instr_trace_text(trace, given->name);
    uint32_t index;
    if (instr_run_is_new(run, INSTR_DEF_COUNTER, name, strlen(name), &index))
        instr_append(trace->counters, trace->counter_count,
                     {.name = name,
                      .description = instr_trace_text(trace, given->description),
                      .unit = instr_trace_text(trace, given->unit ? given->unit : "#"),
                      .source = (uint8_t)given->source,
                      .mode = (uint8_t)given->mode,
                      .type = INSTR_TYPE_UINT64});
    return index;
}

static uint32_t unify_counter_set(struct instr_unifying *unifying, struct instr_ids given)
{
    struct instr_trace *trace = unifying->run->trace;
    uint32_t index, counters[UINT8_MAX];
    if (given.count == 0 || given.count > INSTR_COUNT(counters))
        return INSTR_NO_ID;
    for (uint32_t i = 0; i < given.count; i++) {
        counters[i] = instr_unifying_map(unifying, INSTR_DEF_COUNTER, given.items[i]);
        if (counters[i] == INSTR_NO_ID)
            return INSTR_NO_ID;
    }
    size_t size = given.count * sizeof *counters;
    if (instr_run_is_new(unifying->run, INSTR_DEF_COUNTER_SET, counters, size, &index))
        instr_append(
            trace->counter_sets, trace->counter_set_count,
            {given.count, memcpy(instr_trace_alloc(trace, size, 1), counters, size), true});
    return index;
}

static uint32_t unify_definition(struct instr_unifying *unifying, const struct instr_entry *entry)
{
    const struct instr_definition *given = &entry->definition;
    switch (given->kind) {
    case INSTR_DEF_STRING:
        return unify_string(unifying->run, given->string);
    case INSTR_DEF_MODULE:
        return instr_unify_module(unifying, given->module);
    case INSTR_DEF_REGION:
        return instr_unify_region(unifying, &given->region);
    case INSTR_DEF_CALLSITE:
        return instr_unify_callsite(unifying, &given->callsite);
    case INSTR_DEF_ATTRIBUTE:
        return unify_attribute(unifying->run, &given->attribute);
    case INSTR_DEF_COUNTER:
        return unify_counter(unifying->run, &given->counter);
    case INSTR_DEF_COUNTER_SET:
        return unify_counter_set(unifying, given->counter_set);
    default:
        return instr_unify_communication(unifying, entry);
    }
}

static void set_mapping(instr_indices *map, uint32_t id, uint32_t index)
{
    while (map->count <= id)
        instr_vec_push(map, INSTR_NO_ID);
    map->items[id] = index;
}

static void note_end(struct instr_unifying *unifying, const struct instr_end_def *end)
{
    struct instr_trace_process *process = &unifying->run->trace->processes[unifying->process];
    if (process->ending == INSTR_ENDED_STOPPED || process->ending == INSTR_ENDED_ABORT ||
        end->how == INSTR_ENDED_MISSING || end->how >= INSTR_ENDED_NOT_YET)
        return;
    process->ending = (uint8_t)end->how;
    process->ending_code = end->code;
    unifying->run->processes.items[unifying->process].end_time = end->time;
}

static void note_location(struct instr_unifying *unifying, const struct instr_definition *fact)
{
    struct instr_run *run = unifying->run;
    bool is_name = fact->kind == INSTR_DEF_LOCATION;
    const uint64_t *location = instr_map_find(
        &unifying->locations, is_name ? fact->location.thread : fact->location_end.thread);
    if (location && is_name && fact->location.name) {
        struct instr_trace_location *named = &run->trace->locations[*location];
        named->name = instr_trace_text(run->trace, fact->location.name);
        bool is_helper = named->thread > 0 && strcmp(named->name, INSTR_HELPER_THREAD) == 0;
        named->type = is_helper ? INSTR_LOCATION_DEVICE : INSTR_LOCATION_THREAD;
    }
    if (!location || is_name)
        return;
    struct instr_run_location *promised = &run->locations.items[*location];
    promised->promised_size = fact->location_end.size;
    if (fact->kind == INSTR_DEF_LOCATION_END) {
        promised->end = fact->location_end;
        /* Two bytes end the file. */
        promised->promised_size = promised->end.events ? promised->end.size - 2 : 0;
    }
}

static void note_core_use(struct instr_unifying *unifying, const struct instr_core_use_def *fact)
{
    struct instr_trace *trace = unifying->run->trace;
    const uint64_t *location = instr_map_find(&unifying->locations, fact->thread);
    if (!location)
        return;
    trace->locations[*location].cores = fact->use;
    trace->locations[*location].cores.affinity = instr_trace_text(trace, fact->use.affinity);
}

static void note_placement(struct instr_unifying *unifying, struct instr_placement placement)
{
    struct instr_trace *trace = unifying->run->trace;
    placement.launcher = instr_trace_text(trace, placement.launcher);
    placement.pinning = instr_trace_text(trace, placement.pinning);
    trace->processes[unifying->process].placement = placement;
}

static void note_fact(struct instr_unifying *unifying, const struct instr_entry *entry)
{
    struct instr_run *run = unifying->run;
    struct instr_run_process *process = &run->processes.items[unifying->process];
    const struct instr_definition *fact = &entry->definition;
    switch (fact->kind) {
    case INSTR_DEF_LOCATION:
    case INSTR_DEF_LOCATION_END:
    case INSTR_DEF_LOCATION_SIZE:
        note_location(unifying, fact);
        break;
    case INSTR_DEF_CORE_USE:
        note_core_use(unifying, &fact->core_use);
        break;
    case INSTR_DEF_PLACEMENT:
        note_placement(unifying, fact->placement);
        break;
    case INSTR_DEF_CLOCK:
        if (!process->has_clock)
            process->first_clock = fact->clock;
        process->last_clock = fact->clock;
        process->has_clock = true;
        break;
    case INSTR_DEF_CLOCK_OFFSET:
        if (process->offsets.count == 0 ||
            fact->clock_offset.time > instr_vec_last(&process->offsets).time)
            instr_vec_push(&process->offsets, fact->clock_offset);
        break;
    case INSTR_DEF_THROTTLED: {
        uint32_t region = instr_unifying_map(unifying, INSTR_DEF_REGION, fact->throttled.region);
        if (region != INSTR_NO_ID)
            run->trace->regions[region].throttled = true;
        break;
    }
    case INSTR_DEF_NOTE:
        instr_run_note(run, fact->note);
        break;
    case INSTR_DEF_END:
        note_end(unifying, &fact->end);
        break;
    default:
        instr_unify_communication(unifying, entry);
    }
}

static void note_member(struct instr_unifying *unifying, const struct instr_team_member_def *member)
{
    *instr_map_slot(&unifying->members, (uint64_t)member->team << 32 | member->index) =
        member->thread;
    uint64_t *size = instr_map_slot(&unifying->team_sizes, member->team);
    *size = member->index < *size ? *size : (uint64_t)member->index + 1;
}

/* The run's program is the first process's. */
static void note_program(struct instr_unifying *unifying, const char *key, const char *name)
{
    struct instr_trace *trace = unifying->run->trace;
    if (key && name && strcmp(key, INSTR_META_PROGRAM) == 0 &&
        strcmp(name, instr_trace_metadata(trace, key)) != 0)
        trace->processes[unifying->process].program = instr_trace_text(trace, name);
}

/* What a later entry says about an earlier one. */
static void read_backwards(struct instr_unifying *unifying)
{
    for (size_t i = unifying->journal->entries.count; i-- > 0;) {
        const struct instr_definition *fact = &unifying->journal->entries.items[i].definition;
        if (fact->kind == INSTR_DEF_TEAM_MEMBER)
            note_member(unifying, &fact->team_member);
        else if (fact->kind == INSTR_DEF_METADATA)
            offer_metadata(unifying->run, fact->metadata.key, fact->metadata.value);
        if (fact->kind == INSTR_DEF_METADATA)
            note_program(unifying, fact->metadata.key, fact->metadata.value);
    }
}

void instr_run_add_journal(struct instr_run *run, const struct instr_journal_contents *journal)
{
    struct instr_unifying unifying = {
        .run = run, .journal = journal, .process = run->trace->process_count};
    instr_indices *maps = run->processes.items[unifying.process].maps;
    run->journal_version = journal->version ? journal->version : run->journal_version;
    add_process(&unifying);
    read_backwards(&unifying);
    add_locations(&unifying);
    if (unifying.process == 0) {
        char *compiler =
            instr_unify_compiler(&unifying, instr_trace_metadata(run->trace, INSTR_META_BINARIES));
        offer_metadata(run, INSTR_META_COMPILER, compiler);
        free(compiler);
    }
    for (uint32_t id = 0; id < INSTR_BUILTIN_ATTRIBUTE_COUNT; id++)
        set_mapping(&maps[INSTR_DEF_ATTRIBUTE], id, id);
    instr_vec_each (entry, &journal->entries) {
        uint32_t space = instr_id_space(entry->definition.kind);
        if (space)
            set_mapping(&maps[space], entry->id, unify_definition(&unifying, entry));
        else
            note_fact(&unifying, entry);
    }
    if (journal->is_torn) {
        run->keeps_journals = true;
        instr_run_mark_cut(
            run, unifying.process,
            instr_trace_format(run->trace,
                               "The journal of rank %u is cut or damaged. Its events end "
                               "where they first need a lost entry.",
                               unifying.process));
    }
    instr_map_free(&unifying.locations);
    instr_map_free(&unifying.members);
    instr_map_free(&unifying.team_sizes);
    instr_map_free(&unifying.points);
}

void instr_run_add_pulse(struct instr_run *run, const struct instr_pulse_contents *contents)
{
    uint32_t index = run->trace->process_count - 1;
    struct instr_run_process *process = &run->processes.items[index];
    process->pulse = contents->pulse.ticks;
    if (process->has_clock && process->pulse > process->last_clock.ticks) {
        process->last_clock.ticks = process->pulse;
        process->last_clock.nanoseconds = contents->pulse.nanoseconds;
    }

    struct instr_map by_thread = {0};
    instr_vec_each (entry, &contents->notes) {
        uint64_t *slot = instr_map_slot(&by_thread, entry->thread);
        const struct instr_wait_note *rival = (const void *)(uintptr_t)*slot;
        if (!rival || rival->enter_time < entry->note.enter_time)
            *slot = (uintptr_t)&entry->note;
    }
    for (size_t i = run->trace->processes[index].first_location; i < run->locations.count; i++) {
        struct instr_run_location *location = &run->locations.items[i];
        const uint64_t *note = instr_map_find(&by_thread, location->thread);
        if (note)
            location->note = memcpy(instr_alloc(1, sizeof *location->note),
                                    (const void *)(uintptr_t)*note, sizeof *location->note);
    }
    instr_map_free(&by_thread);
}

static void describe_hosts(struct instr_run *run)
{
    struct instr_text hosts = {0};
    size_t count = run->hosts.list.count;
    for (uint32_t i = 0; i < count && i < MAX_LISTED_HOSTS; i++)
        instr_text_printf(&hosts, "%s%s", i ? ", " : "", instr_keys_string(&run->hosts, i));
    if (count > MAX_LISTED_HOSTS)
        instr_text_printf(&hosts, " and %zu more", count - MAX_LISTED_HOSTS);
    offer_metadata(run, INSTR_META_HOSTS, hosts.data);
    instr_text_free(&hosts);
}

static void describe_date(struct instr_run *run)
{
    struct instr_trace *trace = run->trace;
    instr_vec_each (process, &run->processes)
        if (process->realtime && (!trace->realtime || process->realtime < trace->realtime))
            trace->realtime = process->realtime;
    time_t seconds = (time_t)(trace->realtime / 1000000000);
    struct tm parts;
    char date[64];
    if (seconds && gmtime_r(&seconds, &parts) && strftime(date, sizeof date, "%FT%TZ", &parts))
        offer_metadata(run, INSTR_META_DATE, date);
}

static void note_missing(struct instr_run *run)
{
    struct instr_trace *trace = run->trace;
    uint32_t count = 0, first = 0;
    for (uint32_t i = 0; i < trace->process_count; i++)
        if (trace->processes[i].ending == INSTR_ENDED_MISSING && count++ == 0)
            first = i;
    run->keeps_journals |= count > 0; /* their files may yet turn up */
    if (count == 1)
        instr_run_note(run, instr_trace_format(trace, "Rank %u recorded nothing.", first));
    else if (count > 1)
        instr_run_note(run,
                       instr_trace_format(trace, "%u ranks recorded nothing; the first is rank %u.",
                                          count, first));
}

static void date_endings(struct instr_run *run)
{
    for (uint32_t i = 0; i < run->trace->process_count; i++) {
        const struct instr_run_process *process = &run->processes.items[i];
        if (process->end_time)
            run->trace->processes[i].ending_time =
                instr_run_global_time(process, process->end_time);
    }
}

void instr_run_finish(struct instr_run *run)
{
    instr_unify_finish_communication(run);
    instr_run_settle_clocks(run);
    instr_run_gather_stacks(run);
    instr_trace_add_undefined_region(run->trace);
    date_endings(run);
    instr_run_settle_horizon(run);
    describe_hosts(run);
    describe_date(run);
    note_missing(run);
}
