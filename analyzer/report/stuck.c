/* Where the threads of a killed run stood, and for whom they waited. */
#include "analyzer/report/findings.h"

#include "analyzer/report/endings.h"
#include "analyzer/report/words.h"
#include "common/terminal.h"

enum { MOST_PLACES = 8, MOST_EXAMPLES = 4 };
static const double LONG_SECONDS = 0.5;

struct scene {
    const struct result *result;
    const struct analysis *analysis;
    uint32_t *speaker;         /* by process: the location that shows where it stood, or NONE */
    struct instr_map absentee; /* by collective: a process that was not in it */
};

static const struct last_stand *stand_of(const struct analysis *analysis, uint32_t location)
{
    return &analysis->locations[location].facts.stand;
}

static uint32_t stand_path(const struct analysis *analysis, uint32_t index)
{
    return analysis->locations[index].paths.items[stand_of(analysis, index)->path].global;
}

static bool was_stopped(const struct analysis *analysis, uint32_t location)
{
    uint32_t process = analysis->trace->locations[location].process;
    enum instr_ending ending = analysis->trace->processes[process].ending;
    return stand_of(analysis, location)->path != PATH_OUTSIDE && is_thread(analysis, location) &&
           (ending == INSTR_ENDED_UNKNOWN || ending == INSTR_ENDED_SIGNAL ||
            ending == INSTR_ENDED_ABORT || ending == INSTR_ENDED_UNFINALIZED);
}

/* A collective is known by its communicator and its function: a barrier does not meet MPI_Finalize.
 */
static uint64_t collective_of(const struct analysis *analysis, uint32_t location)
{
    return (uint64_t)stand_of(analysis, location)->comm << 32 |
           analysis->tree.items[stand_path(analysis, location)].region;
}

static bool is_in_collective(const struct scene *scene, uint32_t process, uint64_t collective)
{
    uint32_t speaker = scene->speaker[process];
    return speaker != NONE &&
           stand_of(scene->analysis, speaker)->awaited == INSTR_AWAITED_COLLECTIVE &&
           collective_of(scene->analysis, speaker) == collective;
}

/* Marks the members that had not joined the collective. Returns the process of one, or NONE. */
static uint32_t find_absent(const struct scene *scene, uint64_t collective, bool *absent)
{
    uint32_t comm = collective >> 32;
    const struct instr_trace *trace = scene->analysis->trace;
    uint32_t found = NONE, groups[] = {trace->comms[comm].group, trace->comms[comm].other_group};
    for (size_t side = 0; side < INSTR_COUNT(groups) && groups[side] != NONE; side++) {
        for (uint32_t i = 0; i < trace->groups[groups[side]].size; i++) {
            uint32_t location = trace->groups[groups[side]].locations[i];
            if (location == NONE ||
                is_in_collective(scene, trace->locations[location].process, collective))
                continue;
            found = found == NONE ? trace->locations[location].process : found;
            if (absent)
                absent[location] = true;
        }
    }
    return found;
}

static uint32_t awaited_process(struct scene *scene, uint32_t process)
{
    if (scene->speaker[process] == NONE)
        return NONE;
    const struct last_stand *stand = stand_of(scene->analysis, scene->speaker[process]);
    if (stand->awaited != INSTR_AWAITED_COLLECTIVE || stand->comm == NONE)
        return stand->awaited == INSTR_AWAITED_UNKNOWN ? NONE : stand->peer;
    uint64_t collective = collective_of(scene->analysis, scene->speaker[process]);
    if (!instr_map_find(&scene->absentee, collective))
        *instr_map_slot(&scene->absentee, collective) = find_absent(scene, collective, NULL);
    return *instr_map_find(&scene->absentee, collective);
}

/* Each process waits for at most one, so a cycle shows as a walk that meets itself. */
static uint32_t find_cycle(struct scene *scene)
{
    uint32_t count = scene->analysis->trace->process_count, found = NONE;
    uint32_t *walk_of = instr_alloc(count, sizeof *walk_of);
    for (uint32_t first = 0; first < count && found == NONE; first++) {
        uint32_t at = first;
        for (; at != NONE && walk_of[at] == 0; at = awaited_process(scene, at))
            walk_of[at] = first + 1;
        if (at != NONE && walk_of[at] == first + 1)
            found = at;
    }
    free(walk_of);
    return found;
}

static json_t *new_finding(const struct scene *scene, const char *title, const bool *chosen,
                           uint32_t example)
{
    const struct analysis *analysis = scene->analysis;
    uint32_t path = stand_path(analysis, example);
    double ticks = 0;
    for (uint32_t i = 0; i < analysis->trace->location_count; i++)
        ticks += chosen[i] ? (double)stand_of(analysis, i)->duration : 0;
    json_t *object = json_pack("{s:s, s:s, s:f, s:f, s:o}", "metric",
                               instr_catalog[analysis->tree.items[path].time_class].name, "title",
                               title, "seconds", analysis_seconds(analysis, ticks), "share",
                               ticks / fmax(1, result_total(scene->result, METRIC_TIME)), "ranks",
                               words_ranks(analysis, chosen));
    words_set_place(object, scene->result, path);
    return object;
}

static json_t *describe_cycle(struct scene *scene, uint32_t first)
{
    const struct instr_trace *trace = scene->analysis->trace;
    bool *chosen = instr_alloc(trace->location_count, sizeof *chosen);
    struct instr_text text = {0};
    instr_text_printf(&text, "Deadlock: rank %u", trace->processes[first].rank);
    uint32_t at = first, length = 0;
    do {
        chosen[scene->speaker[at]] = true;
        at = awaited_process(scene, at);
        if (++length <= MOST_EXAMPLES)
            instr_text_printf(&text, "%s waited for rank %u", length > 1 ? ", which" : "",
                              trace->processes[at].rank);
    } while (at != first);
    if (length > MOST_EXAMPLES)
        instr_text_printf(&text, ", and so on around %u ranks", length);
    instr_text_add(&text, ".");

    json_t *object = new_finding(scene, "Deadlock", chosen, scene->speaker[first]);
    words_set_text(object, "text", &text);
    json_object_set_new(object, "advice",
                        json_string("Change the order of the calls on one of these ranks, or use "
                                    "MPI_Sendrecv or non-blocking calls."));
    free(chosen);
    return object;
}

/* The trace does not say which lock a thread wanted. But if all that were left had long been
 * waiting for locks or for each other, none could have gone on. Returns one that wanted a lock, or
 * NONE. */
static uint32_t find_locked(const struct analysis *analysis,
                            const struct instr_trace_process *process, const bool *stopped)
{
    uint32_t locked = NONE;
    for (uint32_t i = process->first_location;
         i < process->first_location + process->location_count; i++) {
        if (!stopped[i])
            continue;
        const struct region_traits *traits =
            traits_of(analysis, &analysis->locations[i], stand_of(analysis, i)->path);
        bool wants_lock = traits->time_class == METRIC_OMP_LOCK_API ||
                          traits->time_class == METRIC_OMP_CRITICAL ||
                          traits->time_class == METRIC_PTHREAD_LOCK_API;
        bool awaits_threads =
            traits->kind == REGION_OMP_BARRIER || traits->time_class == METRIC_PTHREAD_MANAGEMENT;
        if ((!wants_lock && !awaits_threads) ||
            analysis_seconds(analysis, (double)stand_of(analysis, i)->duration) < LONG_SECONDS)
            return NONE;
        locked = wants_lock && locked == NONE ? i : locked;
    }
    return locked;
}

static void describe_lock_deadlock(const struct scene *scene, const bool *stopped, json_t *array)
{
    const struct instr_trace *trace = scene->analysis->trace;
    uint32_t locked = NONE;
    for (uint32_t i = 0; i < trace->process_count && locked == NONE; i++)
        locked = find_locked(scene->analysis, &trace->processes[i], stopped);
    if (locked == NONE)
        return;
    bool *chosen = instr_alloc(trace->location_count, sizeof *chosen);
    for (uint32_t i = 0; i < trace->location_count; i++)
        chosen[i] = stopped[i] && trace->locations[i].process == trace->locations[locked].process;
    json_t *object = new_finding(scene, "Deadlock", chosen, locked);
    free(chosen);
    struct instr_text text = {0};
    instr_text_add(&text, "Deadlock: every thread");
    if (scene->analysis->master_count > 1)
        instr_text_printf(&text, " of rank %u", rank_of(scene->analysis, locked));
    instr_text_add(&text, " waited for a lock, or for a thread that did.");
    words_set_text(object, "text", &text);
    json_object_set_new(
        object, "advice",
        json_string(
            "Take locks in the same order on every thread, and release each before waiting."));
    json_array_append_new(array, object);
}

static void add_peer(struct instr_text *text, const struct analysis *analysis,
                     const struct last_stand *stand)
{
    if (stand->peer == NONE)
        instr_text_add(text, "any rank");
    else
        instr_text_printf(text, "rank %u", analysis->trace->processes[stand->peer].rank);
    if (stand->tag != NONE)
        instr_text_printf(text, " (tag %u)", stand->tag);
}

static void add_partners(struct instr_text *text, const struct analysis *analysis,
                         const bool *chosen, uint32_t example, size_t count)
{
    bool for_message = stand_of(analysis, example)->awaited == INSTR_AWAITED_MESSAGE;
    instr_text_add(text, for_message ? ", waiting for a message" : ", waiting for a receive");
    size_t listed = 0;
    for (uint32_t i = example; i < analysis->trace->location_count && listed < MOST_EXAMPLES; i++) {
        if (!chosen[i])
            continue;
        if (count > 1)
            instr_text_printf(text, "%s rank %u", listed ? "," : ":", rank_of(analysis, i));
        instr_text_add(text, for_message ? " from " : " by ");
        add_peer(text, analysis, stand_of(analysis, i));
        listed++;
    }
    instr_text_add(text, listed < count ? ", and so on" : "");
}

static void add_absent(struct instr_text *text, const struct scene *scene, uint64_t collective)
{
    bool *absent = instr_alloc(scene->analysis->trace->location_count, sizeof *absent);
    if (collective >> 32 != NONE && find_absent(scene, collective, absent) != NONE) {
        instr_text_add(text, ", waiting for ");
        words_add_locations(text, scene->analysis, absent, false);
    }
    free(absent);
}

/* Takes those locations out of `pending` that stood where `example` did. */
static json_t *describe_place(const struct scene *scene, bool *pending, uint32_t example)
{
    const struct analysis *analysis = scene->analysis;
    const struct last_stand *stand = stand_of(analysis, example);
    bool *chosen = instr_alloc(analysis->trace->location_count, sizeof *chosen);
    size_t count = 0;
    instr_ticks longest = 0;
    for (uint32_t i = example; i < analysis->trace->location_count; i++) {
        const struct last_stand *other = stand_of(analysis, i);
        chosen[i] = pending[i] && stand_path(analysis, i) == stand_path(analysis, example) &&
                    other->awaited == stand->awaited && other->comm == stand->comm;
        pending[i] &= !chosen[i];
        count += chosen[i];
        longest = ticks_max(longest, chosen[i] ? other->duration : 0);
    }

    struct instr_text text = {0};
    instr_text_add(&text, "When the run ended, ");
    words_add_locations(&text, analysis, chosen, true);
    instr_text_add(&text, " stood in ");
    words_add_place(&text, analysis, stand_path(analysis, example), true);
    if (longest > 0)
        instr_text_printf(&text, " for %s",
                          instr_seconds_text(analysis_seconds(analysis, (double)longest)).text);
    if (stand->awaited == INSTR_AWAITED_COLLECTIVE)
        add_absent(&text, scene, collective_of(analysis, example));
    else if (stand->awaited != INSTR_AWAITED_UNKNOWN)
        add_partners(&text, analysis, chosen, example, count);
    instr_text_add(&text, ".");

    json_t *object = new_finding(scene, "Unfinished call", chosen, example);
    words_set_text(object, "text", &text);
    free(chosen);
    return object;
}

/* Which thread of several failed is not recorded, so only a lone one's place is the failure's. */
static json_t *describe_cause(const struct scene *scene, uint32_t index, bool *pending)
{
    const struct analysis *analysis = scene->analysis;
    const struct instr_trace *trace = analysis->trace;
    const struct instr_trace_process *process = &trace->processes[index];
    uint32_t speaker = NONE, standing = 0;
    for (uint32_t thread = 0; thread < process->location_count; thread++)
        if (pending[process->first_location + thread] && standing++ == 0)
            speaker = process->first_location + thread;
    uint32_t path = speaker == NONE ? NONE : stand_path(analysis, speaker);
    bool is_in_mpi =
        path != NONE && analysis_region(analysis, analysis->tree.items[path].region)->paradigm ==
                            INSTR_PARADIGM_MPI;

    struct instr_text text = {0};
    if (analysis->master_count == 1)
        instr_text_add(&text, "The program");
    else
        instr_text_printf(&text, "Rank %u%s", process->rank,
                          process->ending_time ? " ended first: it" : "");
    endings_add_manner(&text, process, is_in_mpi);
    if (speaker != NONE) {
        instr_text_add(&text, standing > 1           ? ". One of its threads stood in "
                              : process->ending_time ? ", in "
                                                     : ". It was last seen in ");
        words_add_place(&text, analysis, path, true);
        pending[speaker] = standing > 1;
    }
    instr_text_add(&text, ".");

    json_t *object =
        json_pack("{s:s, s:s, s:f, s:f, s:[I]}", "metric", "time", "title", "Early end", "seconds",
                  0.0, "share", 0.0, "ranks", (json_int_t)process->rank);
    if (speaker != NONE)
        words_set_place(object, scene->result, path);
    words_set_text(object, "text", &text);
    return object;
}

void findings_describe_stuck(const struct result *result, json_t *array)
{
    const struct analysis *analysis = result->analysis;
    const struct instr_trace *trace = analysis->trace;
    struct scene scene = {result, analysis, cube_new_ids(trace->process_count), {0}};
    bool *pending = instr_alloc(trace->location_count, sizeof *pending);
    for (uint32_t i = 0; i < trace->location_count; i++) {
        pending[i] = was_stopped(analysis, i);
        uint32_t *speaker = &scene.speaker[trace->locations[i].process];
        if (pending[i] &&
            (*speaker == NONE || stand_of(analysis, *speaker)->awaited == INSTR_AWAITED_UNKNOWN))
            *speaker = i;
    }

    uint32_t cause = endings_find_cause(trace);
    if (cause != NONE)
        json_array_append_new(array, describe_cause(&scene, cause, pending));
    uint32_t cycle = find_cycle(&scene);
    if (cycle != NONE)
        json_array_append_new(array, describe_cycle(&scene, cycle));
    describe_lock_deadlock(&scene, pending, array);
    for (uint32_t i = 0, places = 0; i < trace->location_count && places < MOST_PLACES; i++) {
        if (pending[i]) {
            json_array_append_new(array, describe_place(&scene, pending, i));
            places++;
        }
    }
    free(pending);
    free(scene.speaker);
    instr_map_free(&scene.absentee);
}
