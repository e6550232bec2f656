/* A thread that spins for another gathers waits for a core that cost the run nothing. So a wait
 * counts only as far as the thread was busy for longer than it ran, and a replay without it is
 * shorter. */
#include "analyzer/findings/cores.h"

#include "analyzer/explain/replay.h"
#include "analyzer/findings/findings.h"
#include "analyzer/findings/words.h"
#include "result/cores.h"
#include "result/crowding.h"

/* A loss of a few time slices is chance, however short the run. */
static const double LEAST_SECONDS = 0.1;
/* On a thread that waited for this much of its time, a call stalled if it took longer than the
 * shortest time slice, and than its bytes would on a slow network. */
static const double CROWDED = 0.25, SLICE_SECONDS = 0.5e-3, BYTES_PER_SECOND = 1e9;
/* A location is named if it has this much of the worst one's loss. */
static const double AFFECTED = 0.25;

/* Time in which a location did not wait for another. */
struct busy {
    double computing;
    double handing_over; /* in messages, barriers and forks */
    double critical;     /* of both, with what samples have placed below the path */
};

struct account {
    struct busy *by_path;
    struct busy all, lost; /* the second is the part that free cores would save */
    double in_long_calls;  /* a part of `all.handing_over` */
};

static bool hands_over(const struct region_traits *traits, bool is_polling)
{
    return traits->kind == REGION_PARALLEL || traits->kind == REGION_OMP_BARRIER ||
           (!is_polling && (instr_catalog_within(traits->time_class, METRIC_MPI_COMMUNICATION) ||
                            instr_catalog_within(traits->time_class, METRIC_MPI_SYNC_COLLECTIVE)));
}

/* Without the other end, a call's waiting cannot be told from the rest of it. */
static bool knows_waits(const struct process *process)
{
    const struct fault *faults = process->facts.faults;
    return !process->damage.count && !faults[FAULT_UNMATCHED_RECEIVE].count &&
           !faults[FAULT_UNMATCHED_SEND].count && !faults[FAULT_INCOMPLETE_MEETING].count;
}

static double part_in_work(const struct analysis *analysis, instr_ticks begin, instr_ticks end)
{
    return (double)ticks_between(ticks_max(begin, analysis->work_begin),
                                 ticks_min(end, analysis->work_end));
}

static void add_slices(const struct analysis *analysis, const struct location *location,
                       const struct call *call, struct account *account, double *in_mpi)
{
    double share = part_in_work(analysis, call[-1].leave, call->enter) /
                   fmax(1, (double)(call->enter - call[-1].leave));
    for (uint32_t i = call[-1].slices_end; i < call->slices_end; i++) {
        struct slice slice = location->slices.items[i];
        enum instr_metric time_class = traits_of(analysis, location, slice.path)->time_class;
        if (time_class == METRIC_COMP)
            account->by_path[slice.path].computing += share * (double)slice.ticks;
        else if (instr_catalog_within(time_class, METRIC_MPI))
            *in_mpi += share * (double)slice.ticks;
    }
}

static void add_calls(const struct analysis *analysis, uint32_t index, struct account *account,
                      double *in_mpi)
{
    const struct location *location = &analysis->locations[index];
    const struct wait *waits = location->waits.items;
    bool has_waits = knows_waits(process_of(analysis, index));
    double slice = SLICE_SECONDS * (double)analysis->trace->ticks_per_second;
    for (uint32_t i = location->facts.init_call + 1, next = 0; i < location->calls.count; i++) {
        const struct call *call = &location->calls.items[i];
        add_slices(analysis, location, call, account, in_mpi);
        if (i == location->facts.finalize_call)
            break;

        const struct region_traits *traits = traits_of(analysis, location, call->path);
        if (instr_catalog_within(traits->time_class, METRIC_MPI))
            *in_mpi += part_in_work(analysis, call->enter, call->leave);
        instr_ticks begin = call->enter;
        for (; next < location->waits.count && waits[next].call <= i; next++)
            begin += waits[next].call == i ? waits[next].ticks : 0;
        bool is_unfinished = call->path == location->facts.stand.path &&
                             call->leave - call->enter >= location->facts.stand.duration;
        if (!has_waits || is_unfinished || !hands_over(traits, call->is_polling))
            continue;
        double ticks = part_in_work(analysis, begin, call->leave);
        account->by_path[call->path].handing_over += ticks;
        account->in_long_calls += ticks > slice ? ticks : 0;
    }
}

/* In a trace of windows, the sums say more than the calls that were seen. */
static void fit_to_totals(const struct analysis *analysis, const struct location *location,
                          struct account *account, double *in_mpi)
{
    double seen = 0, all = 0;
    *in_mpi = 0;
    for (uint32_t id = PATH_ROOT; id < location->estimates.count; id++) {
        const struct region_traits *traits = traits_of(analysis, location, id);
        struct busy *busy = &account->by_path[id];
        double time = (double)location->paths.items[id].time;
        busy->computing = traits->time_class == METRIC_COMP ? time : 0;
        if (instr_catalog_within(traits->time_class, METRIC_MPI) &&
            traits->time_class != METRIC_MPI_INIT_EXIT)
            *in_mpi += time;
        if (traits->kind == REGION_PARALLEL || !hands_over(traits, traits->polls))
            continue;
        seen += busy->handing_over;
        all += busy->handing_over = time - location->estimates.items[id].waited;
    }
    account->in_long_calls *= all / fmax(1, seen);
}

static double critical_share(const struct account *account, uint32_t path)
{
    struct busy busy = account->by_path[path];
    return fmin(1, busy.critical / fmax(1, busy.computing + busy.handing_over));
}

/* Returns the location's computation on the critical path. */
static double draw_up(const struct analysis *analysis, uint32_t index, struct account *account,
                      struct core_times *times)
{
    const struct location *location = &analysis->locations[index];
    account->by_path = instr_alloc(location->paths.count, sizeof *account->by_path);
    add_calls(analysis, index, account, &times->in_mpi);
    if (analysis_estimates(analysis))
        fit_to_totals(analysis, location, account, &times->in_mpi);
    for (uint32_t path = PATH_ROOT; path < location->paths.count; path++) {
        uint32_t host = location->paths.items[path].host;
        account->by_path[host ? host : path].critical +=
            location_value(location, METRIC_CRITICAL_PATH, path);
    }
    double critical = 0;
    for (uint32_t path = PATH_ROOT; path < location->paths.count; path++) {
        struct busy *busy = &account->by_path[path];
        /* A worker that has left its team is charged with the time until the join. */
        busy->computing =
            fmax(0, busy->computing - location_value(location, METRIC_OMP_MANAGEMENT, path));
        account->all.computing += busy->computing;
        account->all.handing_over += busy->handing_over;
        critical += critical_share(account, path) * busy->computing;
    }
    times->computing = account->all.computing;
    return critical;
}

static double bytes_moved(const struct location *location)
{
    double bytes = 0;
    for (enum instr_metric i = METRIC_BYTES; instr_catalog_within(i, METRIC_BYTES); i++)
        for (uint32_t path = PATH_ROOT; path < location->paths.count; path++)
            bytes += location_value(location, i, path);
    return bytes;
}

/* A stalled call also spins while its partner waits for a core, for up to as long again. */
static void find_loss(const struct analysis *analysis, uint32_t index, struct account *account,
                      const struct core_times *times)
{
    double lost = times->awake + account->all.handing_over - times->running;
    lost = fmax(0, fmin(times->waiting, lost));
    account->lost.handing_over = fmin(lost, account->all.handing_over);
    account->lost.computing = lost - account->lost.handing_over;
    if (times->waiting < CROWDED * times->observed)
        return;
    double transfer = bytes_moved(&analysis->locations[index]) / BYTES_PER_SECOND *
                      (double)analysis->trace->ticks_per_second;
    double stalled = fmin(account->in_long_calls - transfer, 2 * times->waiting);
    account->lost.handing_over = fmax(account->lost.handing_over, stalled);
}

/* A replay changes a call path alike on all locations. Those on the critical path say how. */
static double replay_gain(const struct analysis *analysis, const struct account *accounts)
{
    struct busy *all = instr_alloc(analysis->tree.count, sizeof *all);
    struct busy *lost = instr_alloc(analysis->tree.count, sizeof *lost);
    exchange_in_turn (analysis->share.exchange, EXCHANGE_ARRAY(all, analysis->tree.count),
                      EXCHANGE_ARRAY(lost, analysis->tree.count))
        each_held_location (i, analysis) {
            const struct location *location = &analysis->locations[i];
            const struct account *account = &accounts[i];
            for (uint32_t path = PATH_ROOT; path < location->paths.count; path++) {
                uint32_t id = location->paths.items[path].global;
                double weight = critical_share(account, path) + 1e-3;
                double computing = weight * account->by_path[path].computing;
                double handing_over = weight * account->by_path[path].handing_over;
                all[id].computing += computing;
                all[id].handing_over += handing_over;
                lost[id].computing +=
                    computing * account->lost.computing / fmax(1, account->all.computing);
                lost[id].handing_over +=
                    handing_over * account->lost.handing_over / fmax(1, account->all.handing_over);
            }
        }
    struct scenario scenario = {.changes =
                                    instr_alloc(analysis->tree.count, sizeof *scenario.changes),
                                .changes_slices = true};
    for (uint32_t i = 0; i < analysis->tree.count; i++) {
        uint32_t timed = analysis->tree.items[i].host == NONE ? i : analysis->tree.items[i].host;
        scenario.changes[i].slice_factor =
            1 - lost[timed].computing / fmax(1, all[timed].computing);
        scenario.changes[i].call_factor = 1 - lost[i].handing_over / fmax(1, all[i].handing_over);
    }
    double run_time = replay(analysis, &scenario).run_time;
    free(scenario.changes);
    free(lost);
    free(all);
    return analysis_ticks(analysis) - run_time;
}

static double loss_of(const struct account *account)
{
    return account->lost.computing + account->lost.handing_over;
}

/* The most computation that is left in one critical section of one process. A replay lets it
 * overlap if the threads came too late to queue for it. */
static double longest_critical_section(const struct analysis *analysis,
                                       const struct account *accounts)
{
    const struct instr_trace *trace = analysis->trace;
    struct instr_map sums = {0}; /* by process and region */
    uint64_t longest = 0;
    each_held_location (i, analysis) {
        const struct paths *paths = &analysis->locations[i].paths;
        double kept = 1 - accounts[i].lost.computing / fmax(1, accounts[i].all.computing);
        uint32_t *sections = instr_alloc(paths->count, sizeof *sections); /* a region plus 1 */
        for (uint32_t id = PATH_ROOT + 1; id < paths->count; id++) {
            const struct path *path = &paths->items[id];
            sections[id] = sections[path->parent];
            if (!sections[id] && region_of(trace, path->region)->role == INSTR_ROLE_CRITICAL)
                sections[id] = path->region + 1;
            if (!sections[id])
                continue;
            uint64_t key = (uint64_t)trace->locations[i].process << 32 | sections[id];
            uint64_t *sum = instr_map_slot(&sums, key);
            *sum += (uint64_t)fmax(0, kept * accounts[i].by_path[id].computing);
            longest = ticks_max(longest, *sum);
        }
        free(sections);
    }
    instr_map_free(&sums);
    exchange_max(analysis->share.exchange, &longest, 1);
    return (double)longest;
}

/* Returns 0 for a gain below `least`. No location can do with less than its own computation. */
static double estimate_gain(const struct analysis *analysis, const struct account *accounts,
                            double work, double least)
{
    double lost = 0, limit = longest_critical_section(analysis, accounts);
    for (uint32_t i = 0; i < analysis->trace->location_count; i++) {
        lost += loss_of(&accounts[i]);
        limit = fmax(limit, accounts[i].all.computing - accounts[i].lost.computing);
    }
    double gain = fmin(lost, work - limit);
    if (gain >= least)
        gain = fmin(gain, replay_gain(analysis, accounts));
    return gain >= least ? gain : 0;
}

static json_t *describe_gain(const struct analysis *analysis, double gain)
{
    double share = gain / fmax(1, analysis_ticks(analysis));
    json_t *object =
        json_pack("{s:f, s:f}", "seconds", analysis_seconds(analysis, gain), "share", share);
    struct instr_text text = {0};
    instr_text_add(&text, "A free core for each thread would save about ");
    words_add_percent(&text, share);
    instr_text_add(&text, ".");
    words_set_text(object, "text", &text);
    return object;
}

static json_t *describe(const struct result *result, const struct core_times *times,
                        const struct account *accounts, double gain)
{
    const struct analysis *analysis = result->analysis;
    uint32_t count = analysis->trace->location_count, worst = 0;
    for (uint32_t i = 0; i < count; i++)
        worst = loss_of(&accounts[i]) > loss_of(&accounts[worst]) ? i : worst;
    struct crowding crowding = crowding_explain(analysis->trace, worst);

    bool *affected = instr_alloc(count, sizeof *affected);
    double waiting = 0;
    for (uint32_t i = 0; i < count; i++) {
        affected[i] = loss_of(&accounts[i]) >= AFFECTED * loss_of(&accounts[worst]) ||
                      (crowding.involved[i] && times[i].waiting >= AFFECTED * times[worst].waiting);
        waiting += affected[i] ? times[i].waiting : 0;
    }
    double share = fmin(1, waiting / fmax(1, result_total(result, METRIC_TIME)));
    const char *title = instr_catalog[METRIC_CORE_WAIT].title;
    json_t *object = json_pack(
        "{s:s, s:s, s:f, s:f, s:o, s:{s:s, s:o, s:o}, s:o, s:o}", "metric",
        instr_catalog[METRIC_CORE_WAIT].name, "title", title, "seconds",
        analysis_seconds(analysis, waiting), "share", share, "ranks",
        words_ranks(analysis, affected), "cause", "metric", instr_catalog[METRIC_CORE_WAIT].name,
        "text", instr_json_text(crowding.cause), "ranks", words_ranks(analysis, crowding.involved),
        "gain", describe_gain(analysis, gain), "advice", instr_json_text(crowding.advice));

    struct instr_text text = {0};
    words_add_percent(&text, share);
    instr_text_printf(&text, " of the time is %s", title);
    if (analysis->thread_count > 1) {
        instr_text_add(&text, " on ");
        words_add_locations(&text, analysis, affected, true);
    }
    double own_share = fmin(1, times[worst].waiting / fmax(1, times[worst].observed));
    if (own_share > 2 * share) { /* as when many threads idle */
        instr_text_add(&text, "; on one thread it is ");
        words_add_percent(&text, own_share);
    }
    instr_text_add(&text, ".");
    words_set_text(object, "text", &text);
    free(affected);
    crowding_free(&crowding);
    return object;
}

json_t *cores_finding(const struct result *result)
{
    const struct analysis *analysis = result->analysis;
    const struct instr_trace *trace = analysis->trace;
    double work = analysis_work(analysis);
    double least = fmax(NOTABLE_GAIN * work, LEAST_SECONDS * (double)trace->ticks_per_second);
    struct core_times *times = cores_times(trace, least / 2);
    if (!times)
        return NULL;

    struct account *accounts = instr_alloc(trace->location_count, sizeof *accounts);
    double *critical = instr_alloc(trace->location_count, sizeof *critical);
    each_held_location (i, analysis)
        critical[i] = draw_up(analysis, i, &accounts[i], &times[i]);
    exchange_merge(analysis->share.exchange, critical, trace->location_count * sizeof *critical);
    exchange_merge(analysis->share.exchange, times, trace->location_count * sizeof *times);
    cores_find_sleep(trace, times);
    each_held_location (i, analysis)
        find_loss(analysis, i, &accounts[i], &times[i]);
    /* The others' `by_path` come along, and are never used. */
    exchange_merge(analysis->share.exchange, accounts, trace->location_count * sizeof *accounts);
    double gain = cores_mostly_slept(trace, times, critical)
                      ? 0
                      : estimate_gain(analysis, accounts, work, least);
    json_t *finding = gain > 0 ? describe(result, times, accounts, gain) : NULL;

    each_held_location (i, analysis)
        free(accounts[i].by_path);
    free(critical);
    free(accounts);
    free(times);
    return finding;
}

bool cores_is_finding(const json_t *finding)
{
    return instr_json_has_text(finding, "metric", instr_catalog[METRIC_CORE_WAIT].name);
}

static double gain_of(const json_t *finding)
{
    return instr_json_number_at(json_object_get(finding, "gain"), "seconds");
}

static bool needs_partner(enum instr_metric metric)
{
    return instr_catalog_within(metric, METRIC_OMP) ||
           instr_catalog_within(metric, METRIC_PTHREAD) ||
           (instr_catalog_within(metric, METRIC_MPI) &&
            !instr_catalog_within(metric, METRIC_MPI_IO));
}

/* Of a loss that is not much larger, a cost is mostly the wait for a core, and a wait may be. */
void cores_place_finding(json_t *cores, json_t *findings)
{
    if (!cores)
        return;
    size_t place = 0;
    for (size_t i = json_array_size(findings); i-- > 0;) {
        json_t *other = json_array_get(findings, i);
        enum instr_metric metric = instr_catalog_find(instr_json_text_at(other, "metric"));
        bool is_doubtful = needs_partner(metric) && 2 * gain_of(cores) >= gain_of(other);
        if (is_doubtful && instr_catalog[metric].kind != METRIC_IS_WAIT) {
            json_array_remove(findings, i);
            continue;
        }
        if (is_doubtful)
            json_object_set_new(
                other, "advice",
                json_string(
                    "Measure again with enough cores, since this may follow from their lack."));
        place += !is_doubtful && gain_of(other) > gain_of(cores);
    }
    json_array_insert_new(findings, place, cores);
    json_array_remove(findings, MAX_FINDINGS);
}
