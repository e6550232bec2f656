/* Those who meet in a call leave it together. So whoever spent more time in it than the one with
 * the least has waited at least that much, and what that one did for longer is the cause. */
#include "analyzer/findings/lags.h"

#include "analyzer/findings/sampled.h"
#include "analyzer/findings/words.h"

static const double MOST_OF_EXCESS = 0.6, LEAST_RATIO = 1.1;

/* A wait that the totals show. */
struct lag {
    uint32_t path;
    bool is_of_threads, is_of_messages;
    double *ticks;                /* by location; negative for one that takes no part */
    double sum, mean;             /* the mean is of the group that waits most */
    uint32_t first, end, culprit; /* that group, and its member that waits least */
};

static bool is_message(const struct totals *totals, uint32_t path)
{
    return instr_catalog_within(class_of(totals, path), METRIC_MPI_P2P);
}

/* Takes the least off each of the locations from `first` to before `end`. */
static void level_group(struct lag *lag, uint32_t first, uint32_t end)
{
    uint32_t culprit = NONE, members = 0;
    for (uint32_t i = first; i < end; i++)
        if (lag->ticks[i] >= 0 && (culprit == NONE || lag->ticks[i] < lag->ticks[culprit]))
            culprit = i;
    double sum = 0, least = culprit == NONE ? 0 : lag->ticks[culprit];
    for (uint32_t i = first; i < end; i++) {
        members += lag->ticks[i] >= 0;
        sum += lag->ticks[i] >= 0 ? lag->ticks[i] -= least : 0;
    }
    lag->sum += sum;
    if (sum > lag->mean * members) {
        lag->mean = sum / members;
        lag->first = first;
        lag->end = end;
        lag->culprit = culprit;
    }
}

/* A message's two ends lie in different calls, so all such calls count as one. */
static struct lag measure_lag(const struct totals *totals, uint32_t path)
{
    const struct analysis *analysis = totals->analysis;
    struct lag lag = {path, instr_catalog_within(class_of(totals, path), METRIC_OMP),
                      is_message(totals, path),
                      .ticks = instr_alloc(totals->location_count, sizeof(double))};
    for (uint32_t k = lag.is_of_messages ? 0 : path;
         k < (lag.is_of_messages ? totals->path_count : path + 1); k++) {
        if (k == path || is_message(totals, k))
            add_time_row(totals, k, lag.ticks);
    }
    exchange_merge(analysis->share.exchange, lag.ticks, totals->location_count * sizeof *lag.ticks);
    for (uint32_t i = 0; i < totals->location_count; i++)
        lag.ticks[i] =
            lag.ticks[i] > 0 && (lag.is_of_threads || is_master(analysis, i)) ? lag.ticks[i] : -1;
    if (!lag.is_of_threads)
        level_group(&lag, 0, totals->location_count);
    for (uint32_t i = 0; lag.is_of_threads && i < analysis->trace->process_count; i++) {
        const struct instr_trace_process *process = &analysis->trace->processes[i];
        level_group(&lag, process->first_location,
                    process->first_location + process->location_count);
    }
    return lag;
}

static bool keeps_busy(enum instr_metric time_class)
{
    return time_class == METRIC_COMP || instr_catalog_within(time_class, METRIC_IO);
}

/* Adds `factor` times a location's work to an array by path, for each path and those above it. */
static void add_work(const struct totals *totals, uint32_t location, double factor, double *ticks)
{
    const struct paths *paths = totals->result->locations[location];
    double *own = instr_alloc(paths->count, sizeof *own);
    for (uint32_t i = paths->count; i-- > PATH_ROOT;) {
        const struct path *path = &paths->items[i];
        if (path->global >= totals->path_count)
            continue;
        own[i] += keeps_busy(class_of(totals, path->global)) ? path_estimate(path) : 0;
        if (i > PATH_ROOT)
            own[path->parent] += own[i];
        if (i > PATH_ROOT || totals->analysis->tree.items[path->global].region == NONE)
            ticks[path->global] += factor * own[i];
    }
    free(own);
}

struct suspicion {
    uint32_t path;
    double slow, usual; /* the culprit's ticks there, and the others' on average */
    double members;
};

static uint32_t team_of(const struct totals *totals, uint32_t path)
{
    const struct call_path *tree = totals->analysis->tree.items;
    while (tree[path].parent != NONE && tree[tree[path].parent].in_parallel)
        path = tree[path].parent;
    return path;
}

static double samples_in(const struct totals *totals, uint32_t path)
{
    double samples = 0;
    for (uint32_t i = path; i < totals->analysis->tree.items[path].end; i++)
        samples +=
            cube_row_total(totals->result->cube, totals->result->ids[METRIC_STACK_SAMPLES], i);
    exchange_sum_real(totals->result->band.exchange, &samples, 1);
    return samples;
}

/* The deepest path that holds most of what the culprit worked more than the others. */
static struct suspicion find_cause(const struct totals *totals, const struct lag *lag)
{
    const struct analysis *analysis = totals->analysis;
    double *slow = instr_alloc(totals->path_count, sizeof *slow);
    double *usual = instr_alloc(totals->path_count, sizeof *usual), others = 0;
    for (uint32_t i = lag->first; i < lag->end; i++)
        others += lag->ticks[i] >= 0 && i != lag->culprit;
    exchange_in_turn (analysis->share.exchange, EXCHANGE_ARRAY(slow, totals->path_count),
                      EXCHANGE_ARRAY(usual, totals->path_count))
        for (uint32_t i = lag->first; i < lag->end; i++)
            if (lag->ticks[i] >= 0)
                add_work(totals, i, i == lag->culprit ? 1 : 1 / others,
                         i == lag->culprit ? slow : usual);
    uint32_t first = lag->is_of_threads ? team_of(totals, lag->path) : 0;
    uint32_t end = lag->is_of_threads ? analysis->tree.items[first].end : totals->path_count;
    double least = MOST_OF_EXCESS * lag->mean * (others + 1) / others;
    struct suspicion found = {.path = NONE};
    for (uint32_t i = first; i < end; i++) {
        bool is_better = found.path == NONE || path_holds(analysis, found.path, i) ||
                         slow[i] - usual[i] > found.slow - found.usual;
        if (is_better && slow[i] - usual[i] >= least && slow[i] >= LEAST_RATIO * usual[i] &&
            (!is_sampled(analysis, i) || samples_in(totals, i) >= FEWEST_SAMPLES))
            found = (struct suspicion){i, slow[i], usual[i], others + 1};
    }
    free(usual);
    free(slow);
    return found;
}

static json_t *describe_cause(const struct totals *totals, const struct lag *lag,
                              struct suspicion cause)
{
    const struct analysis *analysis = totals->analysis;
    bool *culprits = instr_alloc(totals->location_count, sizeof *culprits);
    for (uint32_t i = lag->first; i < lag->end; i++)
        culprits[i] = lag->ticks[i] >= 0 && lag->ticks[i] <= lag->mean / 4;
    json_t *object =
        json_pack("{s:s, s:o}", "metric",
                  instr_catalog[is_sampled(analysis, cause.path) ? sampled_metric(totals->result)
                                                                 : METRIC_TIME]
                      .name,
                  "ranks", words_ranks(analysis, culprits));
    words_set_place(object, totals->result, cause.path);
    struct instr_text text = {0};
    words_add_place(&text, analysis, cause.path, true);
    if (cause.slow >= EXCLUSIVE_RATIO * cause.usual) {
        instr_text_add(&text, " takes time only on ");
    } else {
        instr_text_printf(&text, " takes %.1f× longer on ", cause.slow / cause.usual);
        json_object_set_new(object, "ratio", json_real(cause.slow / cause.usual));
    }
    words_add_locations(&text, analysis, culprits, lag->is_of_threads);
    instr_text_add(&text, ".");
    if (is_sampled(analysis, cause.path))
        evidence_describe(&text, object, analysis->trace, samples_in(totals, cause.path), NONE);
    words_set_text(object, "text", &text);
    free(culprits);
    return object;
}

static bool is_blamed(const struct totals *totals, uint32_t path)
{
    for (size_t i = 0; i < json_array_size(totals->list); i++) {
        const json_t *cnode =
            json_object_get(json_object_get(json_array_get(totals->list, i), "cause"), "cnode");
        if (cnode && (path_holds(totals->analysis, path, (uint32_t)json_integer_value(cnode)) ||
                      path_holds(totals->analysis, (uint32_t)json_integer_value(cnode), path)))
            return true;
    }
    return false;
}

/* The finding about the same calls, or the number of findings. */
static size_t find_listed(const struct totals *totals, const struct lag *lag)
{
    size_t at = 0;
    for (; at < json_array_size(totals->list); at++) {
        const json_t *cnode = json_object_get(json_array_get(totals->list, at), "cnode");
        uint32_t path = (uint32_t)json_integer_value(cnode);
        if (cnode && (path == lag->path || (lag->is_of_messages && is_message(totals, path))))
            break;
    }
    return at;
}

static json_t *describe_lag(const struct totals *totals, const struct lag *lag)
{
    const struct analysis *analysis = totals->analysis;
    double longest = lag->ticks[largest_of(lag->ticks, totals->location_count)];
    bool *affected = instr_alloc(totals->location_count, sizeof *affected);
    for (uint32_t i = 0; i < totals->location_count; i++)
        affected[i] = lag->ticks[i] >= longest / 4;
    json_t *finding = totals_begin_finding(totals, class_of(totals, lag->path), "Waiting",
                                           lag->path, lag->sum, affected);
    struct instr_text text = {0};
    instr_text_add(&text, "At least ");
    words_add_percent(&text, lag->sum / totals->time);
    instr_text_printf(&text, " of %s time is waiting %s ",
                      analysis->part.whose ? analysis->part.whose : "the",
                      lag->is_of_messages ? "for messages, most in" : "in");
    words_add_place(&text, analysis, lag->path, true);
    instr_text_add(&text, ", on ");
    words_add_locations(&text, analysis, affected, lag->is_of_threads);
    instr_text_add(&text, ".");
    words_set_text(finding, "text", &text);
    free(affected);
    return finding;
}

/* Without a cause it may be no wait at all: ranks may make the call on different communicators. A
 * finding that windows gave without a cause gets this one, unless they missed much of the wait. */
static void consider_lag(struct totals *totals, const struct lag *lag)
{
    const struct analysis *analysis = totals->analysis;
    struct suspicion cause = find_cause(totals, lag);
    if (cause.path == NONE || is_blamed(totals, cause.path))
        return;
    double gain = fmin(lag->mean, (cause.slow - cause.usual) * (cause.members - 1) / cause.members);
    if (gain < NOTABLE_GAIN * totals->work)
        return;
    size_t listed = find_listed(totals, lag);
    json_t *finding = json_array_get(totals->list, listed);
    finding = finding && totals_is_wait(finding) &&
                      instr_json_number_at(finding, "seconds") >=
                          MOST_OF_EXCESS * analysis_seconds(analysis, lag->sum)
                  ? json_incref(finding)
                  : describe_lag(totals, lag);
    json_array_remove(totals->list, listed);
    json_object_set_new(finding, "from_totals", json_true());
    json_object_set_new(finding, "cause", describe_cause(totals, lag, cause));
    totals_add_finding(totals, finding, "Balancing it could save about ", gain,
                       analysis->has_only_totals
                           ? "Share that work out more evenly. This is read from "
                             "totals; a trace shows the waits themselves."
                           : "Share that work out more evenly. The cause is read from "
                             "totals, since the windows show too little of it.");
}

static bool can_wait(enum instr_metric time_class)
{
    return time_class == METRIC_OMP_EBARRIER || time_class == METRIC_OMP_IBARRIER ||
           time_class == METRIC_MPI_SYNC_COLLECTIVE || time_class == METRIC_MPI_IO_COLLECTIVE ||
           instr_catalog_within(time_class, METRIC_MPI_COLLECTIVE) ||
           instr_catalog_within(time_class, METRIC_MPI_P2P);
}

/* The calls with the most time come first. */
void lags_find(struct totals *totals)
{
    double *ticks = result_by_path(totals->result, METRIC_EXECUTION, false);
    for (uint32_t i = 0; i < totals->path_count; i++)
        ticks[i] = can_wait(class_of(totals, i)) ? ticks[i] : 0;
    for (size_t tried = 0; tried < MAX_SUSPECTS; tried++) {
        uint32_t path = largest_of(ticks, totals->path_count);
        if (ticks[path] <= 0)
            break;
        struct lag lag = measure_lag(totals, path);
        if (lag.mean >= NOTABLE_GAIN * totals->work &&
            !json_object_get(json_array_get(totals->list, find_listed(totals, &lag)), "cause"))
            consider_lag(totals, &lag);
        for (uint32_t i = 0; i < totals->path_count; i++)
            ticks[i] = i == path || (lag.is_of_messages && is_message(totals, i)) ? 0 : ticks[i];
        free(lag.ticks);
    }
    free(ticks);
}
