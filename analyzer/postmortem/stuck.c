/* Where the threads of a killed or running job stood, and for whom they waited. */
#include "analyzer/findings/findings.h"

#include "analyzer/findings/words.h"
#include "analyzer/postmortem/deadlock.h"
#include "analyzer/postmortem/endings.h"
#include "common/terminal.h"

enum { MOST_PLACES = 8, MOST_EXAMPLES = 4 };
static const double LONG_SECONDS = 0.5;

/* Where a thread stood, or what it kept polling with. */
struct place {
    uint32_t path; /* of the united tree */
    instr_ticks duration;
    bool polls;
};

struct scene {
    const struct result *result;
    const struct analysis *analysis;
    uint32_t *speaker;    /* by process: the location that shows where it stood, or NONE */
    struct place *places; /* by location, for those that were stopped */
    struct needs needs;
};

static const struct last_stand *stand_of(const struct analysis *analysis, uint32_t location)
{
    return &analysis->locations[location].facts.stand;
}

static uint32_t stand_path(const struct analysis *analysis, uint32_t index)
{
    return stand_of(analysis, index)->global;
}

static enum instr_ending ending_of(const struct analysis *analysis, uint32_t location)
{
    return analysis->trace->processes[analysis->trace->locations[location].process].ending;
}

static bool is_long(const struct analysis *analysis, instr_ticks ticks)
{
    return analysis_seconds(analysis, (double)ticks) >= LONG_SECONDS;
}

static bool leads_to(const struct location *location, uint32_t caller, uint32_t path)
{
    while (path > PATH_ROOT && path != caller)
        path = location->paths.items[path].parent;
    return path == caller;
}

/* A loop of failed polls stands nowhere for long. It shows in the slices after the last call. */
static struct place find_place(const struct analysis *analysis, uint32_t index)
{
    const struct location *location = &analysis->locations[index];
    struct place place = {stand_path(analysis, index), stand_of(analysis, index)->duration, false};
    const struct call *end = &instr_vec_last(&location->calls);
    instr_ticks since_call = ticks_between(end[-1].leave, end->enter), most = 0;
    if (is_long(analysis, place.duration) || location->awaited.count > 0 ||
        !is_long(analysis, since_call))
        return place;
    for (uint32_t i = end[-1].slices_end; i < end->slices_end; i++) {
        struct slice slice = location->slices.items[i];
        if (slice.ticks > most && location_value(location, METRIC_POLLING, slice.path) > 0 &&
            leads_to(location, stand_of(analysis, index)->path, slice.path)) {
            most = slice.ticks;
            place = (struct place){location->paths.items[slice.path].global, since_call, true};
        }
    }
    return place;
}

static bool was_stopped(const struct analysis *analysis, uint32_t location)
{
    enum instr_ending ending = ending_of(analysis, location);
    return stand_of(analysis, location)->path != PATH_OUTSIDE && is_thread(analysis, location) &&
           (ending == INSTR_ENDED_UNKNOWN || ending == INSTR_ENDED_SIGNAL ||
            ending == INSTR_ENDED_ABORT || ending == INSTR_ENDED_UNFINALIZED ||
            ending == INSTR_ENDED_NOT_YET);
}

/* A call of a run that goes on may be about to return. */
static bool may_be_passing(const struct analysis *analysis, uint32_t location)
{
    return ending_of(analysis, location) == INSTR_ENDED_NOT_YET &&
           !is_long(analysis, stand_of(analysis, location)->duration);
}

static json_t *new_finding(const struct scene *scene, const char *title, const bool *chosen,
                           uint32_t example)
{
    const struct analysis *analysis = scene->analysis;
    uint32_t path = scene->places[example].path;
    double ticks = 0;
    for (uint32_t i = 0; i < analysis->trace->location_count; i++)
        ticks += chosen[i] ? (double)scene->places[i].duration : 0;
    json_t *object = json_pack("{s:s, s:s, s:f, s:f, s:o}", "metric",
                               instr_catalog[analysis->tree.items[path].time_class].name, "title",
                               title, "seconds", analysis_seconds(analysis, ticks), "share",
                               ticks / fmax(1, result_total(scene->result, METRIC_TIME)), "ranks",
                               words_ranks(analysis, chosen));
    words_set_place(object, scene->result, path);
    return object;
}

static bool stood_in_message(const struct analysis *analysis, uint32_t location)
{
    uint32_t region = analysis->tree.items[stand_path(analysis, location)].region;
    return region != NONE && region_of(analysis->trace, region)->role == INSTR_ROLE_POINT2POINT;
}

static json_t *describe_cycle(const struct scene *scene, const deadlock_cycle *cycle)
{
    const struct instr_trace *trace = scene->analysis->trace;
    bool *chosen = instr_alloc(trace->location_count, sizeof *chosen);
    instr_vec_each (process, cycle)
        chosen[scene->speaker[*process]] = true;

    struct instr_text text = {0};
    instr_text_printf(&text, "Deadlock: rank %u", trace->processes[cycle->items[0]].rank);
    for (size_t i = 1; i <= cycle->count && i <= MOST_EXAMPLES; i++)
        instr_text_printf(&text, "%s waited for rank %u", i > 1 ? ", which" : "",
                          trace->processes[cycle->items[i % cycle->count]].rank);
    if (cycle->count > MOST_EXAMPLES)
        instr_text_printf(&text, ", and so on around %zu ranks", cycle->count);
    instr_text_add(&text, ".");

    bool has_blocking_message = false;
    instr_vec_each (process, cycle)
        has_blocking_message |= stood_in_message(scene->analysis, scene->speaker[*process]);
    const char *advice = has_blocking_message
                             ? "Change the order of the calls on one of these ranks, or use "
                               "MPI_Sendrecv or non-blocking calls."
                             : "Change the order of the calls on one of these ranks.";
    json_t *object = new_finding(scene, "Deadlock", chosen, scene->speaker[cycle->items[0]]);
    words_set_text(object, "text", &text);
    json_object_set_new(object, "advice", json_string(advice));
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
            region_traits_of(analysis, stand_of(analysis, i)->region);
        bool wants_lock = traits->time_class == METRIC_OMP_LOCK_API ||
                          traits->time_class == METRIC_OMP_CRITICAL ||
                          traits->time_class == METRIC_PTHREAD_LOCK_API;
        bool awaits_threads =
            traits->kind == REGION_OMP_BARRIER || traits->time_class == METRIC_PTHREAD_MANAGEMENT;
        if ((!wants_lock && !awaits_threads) || !is_long(analysis, stand_of(analysis, i)->duration))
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

static void add_rank(struct instr_text *text, const struct analysis *analysis, uint32_t process,
                     const char *if_none)
{
    if (process == NONE)
        instr_text_add(text, if_none);
    else
        instr_text_printf(text, "rank %u", analysis->trace->processes[process].rank);
}

static void add_absent(struct instr_text *text, const struct scene *scene, uint32_t collective)
{
    const struct instr_trace *trace = scene->analysis->trace;
    bool *absent = instr_alloc(trace->location_count, sizeof *absent);
    instr_vec_each (process, &scene->needs.collectives.items[collective].absent)
        absent[trace->processes[*process].first_location] = true;
    words_add_locations(text, scene->analysis, absent, false);
    free(absent);
}

/* With `is_further`, it follows one of its kind, and leaves out the words that they share. */
static void add_need(struct instr_text *text, const struct scene *scene, const struct need *need,
                     bool is_further)
{
    static const char *const words[INSTR_AWAITED_COUNT][2] = {
        [INSTR_AWAITED_MESSAGE] = {"a message from ", "from "},
        [INSTR_AWAITED_RECEIVER] = {"a receive by ", "by "},
        [INSTR_AWAITED_COLLECTIVE] = {"", ""},
        [INSTR_AWAITED_POST] = {"MPI_Win_post by ", "by "},
        [INSTR_AWAITED_COMPLETE] = {"MPI_Win_complete by ", "by "},
        [INSTR_AWAITED_TARGET] = {"the window of ", "of "},
    };
    instr_text_add(text, words[need->kind][is_further]);
    if (need->kind == INSTR_AWAITED_COLLECTIVE) {
        add_absent(text, scene, need->collective);
    } else if (need->kind == INSTR_AWAITED_TARGET) {
        add_rank(text, scene->analysis, need->target, "every rank");
        if (need->partner != NONE)
            instr_text_printf(text, " (locked by rank %u)",
                              scene->analysis->trace->processes[need->partner].rank);
    } else {
        add_rank(text, scene->analysis, need->partner, "any rank");
        if (need->tag != NONE)
            instr_text_printf(text, " (tag %u)", need->tag);
    }
}

static void add_needs(struct instr_text *text, const struct scene *scene, uint32_t location)
{
    const struct thread_needs *needs = &scene->needs.threads[location];
    const struct need *list = needs->list.items;
    const char *link = needs->takes_any ? " or " : " and ";
    for (size_t i = 0; i < needs->list.count && i < MOST_EXAMPLES; i++) {
        instr_text_add(text, i > 0 ? link : "");
        if (list[i].kind == INSTR_AWAITED_COLLECTIVE && needs->list.count > 1)
            instr_text_add(text, "a collective with ");
        add_need(text, scene, &list[i], i > 0 && list[i].kind == list[i - 1].kind);
    }
    if (needs->is_incomplete)
        instr_text_printf(text, "%sperhaps others", link);
    else if (needs->list.count > MOST_EXAMPLES)
        instr_text_printf(text, "%s%zu more", link, needs->list.count - MOST_EXAMPLES);
}

static bool need_the_same(const struct thread_needs *a, const struct thread_needs *b)
{
    return a->list.count == b->list.count && a->is_incomplete == b->is_incomplete &&
           (a->list.count == 0 ||
            memcmp(a->list.items, b->list.items, a->list.count * sizeof *a->list.items) == 0);
}

static void add_waiting(struct instr_text *text, const struct scene *scene, const bool *chosen,
                        uint32_t example)
{
    const struct thread_needs *threads = scene->needs.threads;
    uint32_t location_count = scene->analysis->trace->location_count;
    bool are_alike = true;
    for (uint32_t i = example; i < location_count; i++)
        are_alike &= !chosen[i] || need_the_same(&threads[i], &threads[example]);
    if (are_alike) {
        instr_text_add(text, threads[example].list.count > 0 ? ", waiting for " : "");
        if (threads[example].list.count > 0)
            add_needs(text, scene, example);
        return;
    }
    size_t listed = 0;
    for (uint32_t i = example; i < location_count; i++) {
        if (!chosen[i] || threads[i].list.count == 0)
            continue;
        if (listed++ == MOST_EXAMPLES) {
            instr_text_add(text, "; and so on");
            return;
        }
        instr_text_printf(text, listed == 1 ? ". Rank %u waited for " : "; rank %u for ",
                          rank_of(scene->analysis, i));
        add_needs(text, scene, i);
    }
}

/* The span of some threads' durations. */
struct durations {
    instr_ticks shortest, longest;
    bool are_open; /* a time of death is unknown */
};

static void add_durations(struct instr_text *text, const struct analysis *analysis,
                          struct durations all)
{
    struct instr_quantity shortest =
                              instr_seconds_text(analysis_seconds(analysis, (double)all.shortest)),
                          longest =
                              instr_seconds_text(analysis_seconds(analysis, (double)all.longest));
    if (!all.are_open && all.longest > 0)
        instr_text_printf(text, " for %s%s", all.shortest < all.longest / 10 * 9 ? "up to " : "",
                          longest.text);
    else if (all.are_open && is_long(analysis, all.shortest))
        instr_text_printf(text, " for at least %s", shortest.text);
    else if (all.are_open && is_long(analysis, all.longest))
        instr_text_printf(text, ", some for at least %s", longest.text);
    else if (all.are_open)
        instr_text_add(text, " for an unknown time");
}

/* Takes those locations out of `pending` that stood where `example` did. */
static json_t *describe_place(const struct scene *scene, bool *pending, uint32_t example)
{
    const struct analysis *analysis = scene->analysis;
    bool *chosen = instr_alloc(analysis->trace->location_count, sizeof *chosen);
    struct place place = scene->places[example];
    struct durations durations = {.shortest = place.duration};
    for (uint32_t i = example; i < analysis->trace->location_count; i++) {
        struct place other = scene->places[i];
        chosen[i] = pending[i] && other.path == place.path && other.polls == place.polls;
        if (!chosen[i])
            continue;
        pending[i] = false;
        durations.shortest = ticks_min(durations.shortest, other.duration);
        durations.longest = ticks_max(durations.longest, other.duration);
        durations.are_open |= ending_of(analysis, i) == INSTR_ENDED_UNKNOWN;
    }

    struct instr_text text = {0};
    instr_text_add(&text, durations.are_open                     ? "When last seen, "
                          : endings_are_to_come(analysis->trace) ? "When the run was looked at, "
                                                                 : "When the run ended, ");
    words_add_subject(&text, analysis, chosen);
    instr_text_add(&text, place.polls ? " had completed no communication" : " stood in ");
    if (!place.polls)
        words_add_place(&text, analysis, place.path, true);
    add_durations(&text, analysis, durations);
    if (place.polls) {
        instr_text_add(&text, ", and had polled in vain with ");
        words_add_place(&text, analysis, place.path, true);
    }
    add_waiting(&text, scene, chosen, example);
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
        path != NONE && region_of(analysis->trace, analysis->tree.items[path].region)->paradigm ==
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
    bool *pending = instr_alloc(trace->location_count, sizeof *pending);
    struct place *places = instr_alloc(trace->location_count, sizeof *places);
    bool has_standstill = false;
    for (uint32_t i = 0; i < trace->location_count; i++) {
        pending[i] = was_stopped(analysis, i);
        if (pending[i] && holds_location(analysis, i))
            places[i] = find_place(analysis, i);
    }
    exchange_merge(analysis->share.exchange, places, trace->location_count * sizeof *places);
    for (uint32_t i = 0; i < trace->location_count; i++) {
        has_standstill |= pending[i] && (places[i].polls || !may_be_passing(analysis, i)) &&
                          (trace->locations[i].thread == 0 || !endings_are_to_come(trace));
    }
    if (!has_standstill)
        memset(pending, false, trace->location_count);
    struct scene scene = {result, analysis, cube_new_ids(trace->process_count), places,
                          needs_find(analysis, pending)};
    for (uint32_t i = 0; i < trace->location_count; i++) {
        uint32_t *speaker = &scene.speaker[trace->locations[i].process];
        if (pending[i] && !may_be_passing(analysis, i) &&
            (*speaker == NONE || scene.needs.threads[*speaker].list.count == 0))
            *speaker = i;
    }

    uint32_t cause = endings_find_cause(trace);
    if (cause != NONE)
        json_array_append_new(array, describe_cause(&scene, cause, pending));
    deadlock_cycle cycle = deadlock_find(&scene.needs, scene.speaker);
    if (cycle.count > 0)
        json_array_append_new(array, describe_cycle(&scene, &cycle));
    instr_vec_free(&cycle);
    describe_lock_deadlock(&scene, pending, array);
    for (uint32_t i = 0, count = 0; i < trace->location_count && count < MOST_PLACES; i++) {
        if (pending[i]) {
            json_array_append_new(array, describe_place(&scene, pending, i));
            count++;
        }
    }
    free(pending);
    free(places);
    free(scene.speaker);
    needs_free(&scene.needs);
}
