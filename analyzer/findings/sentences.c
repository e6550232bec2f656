/* Puts the findings into words, and into JSON. */
#include "analyzer/findings/findings.h"

#include "analyzer/findings/words.h"

/* A location is named if it has this much of the worst one's share. */
static const double AFFECTED = 0.25, CULPABLE = 0.5;
static const double NOTICEABLE_RATIO = 1.05, EXCLUSIVE_RATIO = 100;

/* Frees `values`. */
static bool *choose_largest(const struct analysis *analysis, double *values, double fraction)
{
    uint32_t count = analysis->trace->location_count;
    double most = 0;
    for (uint32_t i = 0; i < count; i++)
        most = fmax(most, values[i]);
    bool *chosen = instr_alloc(count, sizeof *chosen);
    for (uint32_t i = 0; i < count; i++)
        chosen[i] = values[i] >= fraction * most && values[i] > 0;
    free(values);
    return chosen;
}

static const char *loss_title(enum instr_metric metric)
{
    switch (metric) {
    case METRIC_MPI_P2P:
        return "Point-to-point Transfer";
    case METRIC_MPI_COLLECTIVE:
        return "Collective Transfer";
    case METRIC_MPI_SYNC_COLLECTIVE:
    case METRIC_OMP_EBARRIER:
    case METRIC_OMP_IBARRIER:
        return "Barrier Overhead";
    case METRIC_PTHREAD_SYNCHRONIZATION:
        return "Barrier Time";
    case METRIC_MPI_MGMT_COMM:
        return "Communicator Management";
    case METRIC_MPI_MGMT_FILE:
        return "File Management";
    case METRIC_MPI_MGMT_WIN:
        return "Window Management";
    case METRIC_RMA_SYNC_ACTIVE:
    case METRIC_RMA_SYNC_PASSIVE:
        return "Window Synchronization";
    default:
        return instr_catalog[metric].title;
    }
}

static double metric_at(const struct result *result, enum instr_metric metric, uint32_t path)
{
    double *by_path = result_by_path(result, metric, false);
    double value = by_path[path];
    free(by_path);
    return value;
}

/* The most specific metric that still covers most of the loss has the best advice. */
static enum instr_metric adviser(const struct result *result, const struct finding *finding)
{
    enum instr_metric best = finding->metric;
    for (enum instr_metric i = best + 1;
         i < METRIC_COUNT && instr_catalog_within(i, finding->metric); i++) {
        if (instr_catalog[i].kind != METRIC_IS_WAIT && *instr_catalog[i].advice &&
            i != METRIC_POLLING && i != METRIC_LIMITED_PARALLELISM &&
            2 * metric_at(result, i, finding->path) > finding->path_ticks)
            best = i;
    }
    return best;
}

/* The metric for the lock that the cause was queueing for, or METRIC_NONE. */
static enum instr_metric lock_behind(const struct analysis *analysis, const struct finding *finding)
{
    uint32_t region = finding->cause == NONE ? NONE : analysis->tree.items[finding->cause].region;
    if (region == NONE || delay_metric_of(finding->metric) == METRIC_DELAY_LOCK)
        return METRIC_NONE;
    return wait_metric(LINK_LOCK, analysis->traits[region].waits_as);
}

/* Whether the path lies in such a construct of its innermost parallel region. */
static bool lies_in(const struct analysis *analysis, uint32_t path, enum instr_role role)
{
    for (; path != NONE && analysis->tree.items[path].in_parallel;
         path = analysis->tree.items[path].parent) {
        const struct instr_trace_region *region =
            region_of(analysis->trace, analysis->tree.items[path].region);
        if (region->role == INSTR_ROLE_PARALLEL ||
            (region->role == role && region->paradigm == INSTR_PARADIGM_OPENMP))
            return region->role == role;
    }
    return false;
}

static const char *advice_for(const struct result *result, const struct finding *finding)
{
    const struct analysis *analysis = result->analysis;
    if (lock_behind(analysis, finding) != METRIC_NONE)
        return instr_catalog[lock_behind(analysis, finding)].advice;
    if (finding->metric == METRIC_OMP_IBARRIER_WAIT ||
        finding->metric == METRIC_OMP_EBARRIER_WAIT) {
        if (lies_in(analysis, finding->cause, INSTR_ROLE_TASK) ||
            lies_in(analysis, finding->cause, INSTR_ROLE_TASK_UNTIED))
            return "Have more tasks ready at once: split the long ones, or loosen their "
                   "dependences.";
        if (lies_in(analysis, finding->path, INSTR_ROLE_LOOP) ||
            lies_in(analysis, finding->cause, INSTR_ROLE_LOOP))
            return "Use schedule(dynamic) or schedule(guided), or add nowait where it is safe.";
    }
    return instr_catalog[adviser(result, finding)].advice;
}

static json_t *describe_loss(const struct finding *finding, const struct result *result)
{
    const struct analysis *analysis = result->analysis;
    double total = result_total(result, METRIC_TIME);
    json_t *object =
        json_pack("{s:s, s:s, s:f, s:f}", "metric", instr_catalog[finding->metric].name, "title",
                  loss_title(finding->metric), "seconds",
                  analysis_seconds(analysis, finding->ticks), "share", finding->ticks / total);
    words_set_place(object, result, finding->path);
    bool *affected = choose_largest(analysis, finding_by_location(result, finding), AFFECTED);
    json_object_set_new(object, "ranks", words_ranks(analysis, affected));

    /* A wait state's name says what kind of call it lies in. */
    bool names_call = instr_catalog[finding->metric].kind != METRIC_IS_WAIT &&
                      !instr_catalog_within(finding->metric, METRIC_OMP);
    struct instr_text text = {0};
    words_add_percent(&text, finding->ticks / total);
    instr_text_printf(&text, " of the time is %s in ", loss_title(finding->metric));
    if (finding->spread)
        instr_text_printf(&text, "%u call paths", finding->spread);
    else
        words_add_place(&text, analysis, finding->path, names_call);
    if (analysis->thread_count > 1) {
        instr_text_add(&text, ", ");
        words_add_locations(&text, analysis, affected,
                            analysis->tree.items[finding->path].in_parallel);
    }
    if (finding->spread) {
        instr_text_add(&text, "; the most, ");
        words_add_percent(&text, finding->path_ticks / total);
        instr_text_add(&text, ", in ");
        words_add_place(&text, analysis, finding->path, names_call);
    }
    instr_text_add(&text, ".");
    words_set_text(object, "text", &text);
    free(affected);

    json_object_set_new(object, "advice", json_string(advice_for(result, finding)));
    return object;
}

/* The culprits' average time in a path, over that of their peers; 0 if they have none. */
static double time_ratio(const struct result *result, uint32_t path, const bool *culprits)
{
    const struct analysis *analysis = result->analysis;
    uint32_t count = analysis->trace->location_count;
    enum instr_metric metric =
        analysis->tree.items[path].time_class == METRIC_COMP ? METRIC_COMP : METRIC_EXECUTION;
    double *time = instr_alloc(count, sizeof *time);
    cube_location_totals(result->cube, result->ids[metric], path, true, time);
    double sums[2] = {0, 0}, counts[2] = {0, 0};
    for (uint32_t i = 0; i < count; i++) {
        bool is_peer = is_master(analysis, i) || time[i] > 0 ||
                       (is_thread(analysis, i) && analysis->tree.items[path].in_parallel);
        sums[culprits[i]] += time[i];
        counts[culprits[i]] += is_peer;
    }
    free(time);
    if (counts[0] == 0 || counts[1] == 0)
        return 0;
    return sums[0] > 0 ? sums[1] / counts[1] / (sums[0] / counts[0]) : INFINITY;
}

static void add_behaviour(struct instr_text *text, const struct analysis *analysis,
                          const struct finding *finding, double ratio)
{
    if (lock_behind(analysis, finding) != METRIC_NONE)
        instr_text_add(text, " lets one thread through at a time, the last being ");
    else if (analysis->tree.items[finding->cause].time_class == METRIC_MPI_INIT_EXIT)
        instr_text_add(text, " returned late on ");
    else if (delay_metric_of(finding->metric) == METRIC_DELAY_LOCK)
        instr_text_add(text, finding->metric == METRIC_CONDITION_CONTENTION
                                 ? " runs before the signal, on "
                                 : " runs while the lock is held, on ");
    else if (ratio >= EXCLUSIVE_RATIO)
        instr_text_add(text, " takes time only on ");
    else if (ratio >= NOTICEABLE_RATIO)
        instr_text_printf(
            text, ratio < 1.095 ? " takes %.2f× longer on " : " takes %.1f× longer on ", ratio);
    else if (finding->remedy.region && finding->remedy.kind == WHAT_IF_BALANCE)
        instr_text_add(text, " is uneven from one step to the next, on ");
    else
        instr_text_add(text, " runs in turns instead of side by side, on ");
}

static json_t *describe_cause(const struct finding *finding, size_t index,
                              const struct result *result)
{
    const struct analysis *analysis = result->analysis;
    bool *culprits =
        choose_largest(analysis, finding_blame(analysis, index, finding->cause), CULPABLE);
    json_t *object =
        json_pack("{s:s}", "metric", instr_catalog[delay_metric_of(finding->metric)].name);
    words_set_place(object, result, finding->cause);
    json_object_set_new(object, "ranks", words_ranks(analysis, culprits));
    double ratio = time_ratio(result, finding->cause, culprits);
    if (ratio > 0 && isfinite(ratio))
        json_object_set_new(object, "ratio", json_real(ratio));

    struct instr_text text = {0};
    words_add_place(&text, analysis, finding->cause, true);
    add_behaviour(&text, analysis, finding, ratio);
    words_add_locations(&text, analysis, culprits,
                        analysis->tree.items[finding->cause].in_parallel);
    instr_text_add(&text, ".");
    words_set_text(object, "text", &text);
    free(culprits);
    return object;
}

static void add_balancing(struct instr_text *text, const struct finding *finding,
                          const struct analysis *analysis)
{
    instr_text_add(text, "Balancing ");
    if (strcmp(finding->remedy.region, ALL_PARALLEL_REGIONS) == 0) {
        instr_text_add(text, "all parallel regions");
    } else if (finding->spread && finding->scope != finding->cause) {
        instr_text_add(text, "all the work in ");
        words_add_name(text, analysis_path_name(analysis, finding->scope), true);
    } else {
        instr_text_add(text, "it");
    }
    instr_text_add(text, " would save about ");
}

static const char *gain_opening(const struct finding *finding)
{
    if (!finding->remedy.region)
        return finding->metric == METRIC_LIMITED_PARALLELISM ? "Using all threads could save about "
                                                             : "Avoiding it could save about ";
    if (finding->remedy.kind == WHAT_IF_THREADS)
        return finding->spread ? "Running all serial code on all threads would save about "
                               : "Running it on all threads would save about ";
    if (finding->remedy.kind == WHAT_IF_NO_WAIT)
        return "Not waiting here would save up to ";
    return isinf(finding->remedy.factor) ? "Avoiding it would save up to "
                                         : "Making it twice as fast would save about ";
}

static json_t *describe_gain(const struct finding *finding, const struct analysis *analysis)
{
    double share = finding->gain / (double)ticks_max(1, analysis->end - analysis->begin);
    json_t *object = json_pack("{s:f, s:f}", "seconds", analysis_seconds(analysis, finding->gain),
                               "share", share);
    if (finding->remedy.region) {
        char *what_if = what_if_text(&finding->remedy);
        json_object_set_new(object, "what_if", instr_json_text(what_if));
        free(what_if);
    }
    struct instr_text text = {0};
    if (share < 0.005) {
        instr_text_add(&text, "Removing this alone would hardly shorten the run.");
    } else {
        if (finding->remedy.region && finding->remedy.kind == WHAT_IF_BALANCE)
            add_balancing(&text, finding, analysis);
        else
            instr_text_add(&text, gain_opening(finding));
        words_add_percent(&text, share);
        instr_text_add(&text, ".");
    }
    words_set_text(object, "text", &text);
    return object;
}

static json_t *describe(const struct finding *finding, size_t index, const struct result *result)
{
    json_t *object = describe_loss(finding, result);
    if (finding->cause != NONE)
        json_object_set_new(object, "cause", describe_cause(finding, index, result));
    if (finding->metric != METRIC_ACCELERATOR_API) /* the device may well be busy meanwhile */
        json_object_set_new(object, "gain", describe_gain(finding, result->analysis));
    return object;
}

/* A wait that only follows from a queue for a lock comes after the others, the queue among them. */
void findings_describe(const struct findings *findings, const struct result *result, json_t *array)
{
    for (int follows = 0; follows <= 1; follows++) {
        for (size_t i = 0; i < findings->count; i++) {
            if ((lock_behind(result->analysis, &findings->items[i]) != METRIC_NONE) == follows)
                json_array_append_new(array, describe(&findings->items[i], i, result));
        }
    }
}
