/* Finds each finding's cause, and replays the run with the change that would remove it. */
#include "analyzer/findings/findings.h"

#include "common/workers.h"

#include <math.h>

/* A cause must account for this much of the waiting, and its remedy must win this much of it back.
 */
static const double CONVINCING = 0.15, WORTHWHILE = 0.2;

static bool holds(const struct analysis *analysis, uint32_t path, uint32_t descendant)
{
    return path <= descendant && descendant < analysis->tree.items[path].end;
}

double *finding_blame(const struct analysis *analysis, size_t index, uint32_t path)
{
    double *ticks = instr_alloc(analysis->trace->location_count, sizeof *ticks);
    for (uint32_t i = 0; i < analysis->trace->location_count; i++) {
        const struct location *location = &analysis->locations[i];
        const double *column = location->paths.columns[blame_column(analysis, index)];
        for (uint32_t k = PATH_ROOT; column && k < location->paths.count; k++) {
            uint32_t global = location->paths.items[k].global;
            ticks[i] += holds(analysis, path, global) ? column[k] : 0;
        }
    }
    return ticks;
}

static double *blame_by_path(const struct analysis *analysis, size_t index)
{
    double *ticks = instr_alloc(analysis->tree.count, sizeof *ticks);
    for (uint32_t i = 0; i < analysis->trace->location_count; i++) {
        const struct location *location = &analysis->locations[i];
        const double *column = location->paths.columns[blame_column(analysis, index)];
        for (uint32_t k = PATH_ROOT; column && k < location->paths.count; k++)
            ticks[location->paths.items[k].global] += column[k];
    }
    return ticks;
}

/* The deepest path that holds most of the blame. If that is so general that the wait itself lies
 * below it, the single path with the most says more. */
static void find_cause(const struct analysis *analysis, struct finding *finding, size_t index)
{
    const struct call_path *tree = analysis->tree.items;
    double *blame = blame_by_path(analysis, index), most = 0;
    uint32_t single = NONE, deepest = 0;
    for (uint32_t i = 0; i < analysis->tree.count; i++) {
        if (blame[i] > most) {
            most = blame[i];
            single = i;
        }
    }
    for (size_t i = analysis->tree.count; i-- > 1;)
        blame[tree[i].parent] += blame[i];
    for (uint32_t i = 0; i < analysis->tree.count; i++)
        deepest = 2 * blame[i] > blame[0] ? i : deepest;

    bool is_general = holds(analysis, deepest, finding->path);
    uint32_t cause = is_general ? single : deepest;
    double explained = is_general ? most : blame[deepest];
    free(blame);
    finding->scope = deepest;
    finding->cause = explained >= CONVINCING * finding->path_ticks ? cause : NONE;
}

static struct what_if remedy_at(const struct analysis *analysis, enum what_if_kind kind,
                                uint32_t path)
{
    return (struct what_if){kind, what_if_region(analysis, path), INFINITY};
}

static struct what_if without_waiting(const struct analysis *analysis,
                                      const struct finding *finding)
{
    if (!finding->spread)
        return remedy_at(analysis, WHAT_IF_NO_WAIT, finding->path);
    const char *name = analysis_path_name(analysis, finding->path), *place = strstr(name, " @");
    return (struct what_if){WHAT_IF_NO_WAIT,
                            instr_strndup(name, place ? (size_t)(place - name) : strlen(name)),
                            INFINITY};
}

/* A loss that is scattered needs a remedy that reaches as far. */
static struct what_if remedy_for_wait(const struct analysis *analysis,
                                      const struct finding *finding)
{
    enum instr_metric costs = delay_metric_of(finding->metric);
    if (finding->cause == NONE || costs == METRIC_DELAY_LOCK ||
        analysis->tree.items[finding->cause].time_class != METRIC_COMP)
        return without_waiting(analysis, finding);
    struct what_if everywhere = {WHAT_IF_BALANCE, ALL_PARALLEL_REGIONS, INFINITY};
    if (finding->spread && costs == METRIC_DELAY_OMP_BARRIER &&
        !analysis->tree.items[finding->scope].in_parallel &&
        what_if_check(&everywhere, analysis, NULL) == 0) {
        everywhere.region = instr_strdup(everywhere.region);
        return everywhere;
    }
    return remedy_at(analysis, WHAT_IF_BALANCE, finding->spread ? finding->scope : finding->cause);
}

static struct what_if choose_remedy(const struct analysis *analysis, const struct finding *finding)
{
    if (instr_catalog[finding->metric].kind == METRIC_IS_WAIT)
        return remedy_for_wait(analysis, finding);
    if (finding->metric == METRIC_IDLE_THREADS)
        return remedy_at(analysis, WHAT_IF_THREADS, finding->spread ? 0 : finding->path);
    if (finding->spread || finding->metric == METRIC_ACCELERATOR_API ||
        finding->metric == METRIC_LIMITED_PARALLELISM || finding->metric == METRIC_OMP_MANAGEMENT ||
        finding->metric == METRIC_PTHREAD_SYNCHRONIZATION)
        return (struct what_if){0}; /* no replay can take just these away */
    return remedy_at(analysis, WHAT_IF_SPEEDUP, finding->path);
}

static double gain_of(const struct analysis *analysis, const struct what_if *remedy)
{
    double measured = (double)(analysis->end - analysis->begin);
    return fmax(0, measured - what_if_predict(remedy, analysis).run_time);
}

struct explaining {
    struct findings *findings;
    const struct analysis *analysis;
    bool is_wanted[MAX_FINDINGS];
};

static void predict(void *context, size_t index)
{
    struct explaining *explaining = context;
    struct finding *finding = &explaining->findings->items[index];
    if (explaining->is_wanted[index])
        finding->gain = gain_of(explaining->analysis, &finding->remedy);
}

static size_t first_with_remedy(const struct findings *findings, size_t own)
{
    const struct what_if *remedy = &findings->items[own].remedy;
    for (size_t i = 0; i < own && remedy->region; i++) {
        const struct what_if *other = &findings->items[i].remedy;
        if (other->region && other->kind == remedy->kind && other->factor == remedy->factor &&
            strcmp(other->region, remedy->region) == 0)
            return i;
    }
    return own;
}

/* Findings often share a remedy, and a replay is the costly part. */
static void predict_wanted(struct explaining *explaining)
{
    struct findings *findings = explaining->findings;
    size_t source[MAX_FINDINGS] = {0};
    for (size_t i = 0; i < findings->count; i++) {
        source[i] = explaining->is_wanted[i] ? first_with_remedy(findings, i) : i;
        explaining->is_wanted[i] &= source[i] == i;
    }
    workers_run(explaining->analysis->jobs, findings->count, predict, explaining);
    for (size_t i = 0; i < findings->count; i++)
        findings->items[i].gain = findings->items[source[i]].gain;
}

/* To make MPI_Init, or all of main(), faster is no advice. */
static bool is_tunable(const struct analysis *analysis, const struct finding *finding)
{
    return analysis->tree.items[finding->cause].time_class == METRIC_COMP &&
           !holds(analysis, finding->cause, finding->path);
}

static void retry_weak_remedies(struct explaining *explaining, enum what_if_kind weak,
                                enum what_if_kind next)
{
    const struct analysis *analysis = explaining->analysis;
    for (size_t i = 0; i < explaining->findings->count; i++) {
        struct finding *finding = &explaining->findings->items[i];
        explaining->is_wanted[i] =
            finding->cause != NONE && finding->remedy.kind == weak &&
            finding->gain < WORTHWHILE * finding->path_ticks / analysis->thread_count;
        if (explaining->is_wanted[i] && next == WHAT_IF_SPEEDUP)
            explaining->is_wanted[i] = is_tunable(analysis, finding);
        if (!explaining->is_wanted[i])
            continue;
        free(finding->remedy.region);
        finding->remedy = next == WHAT_IF_SPEEDUP
                              ? (struct what_if){next, what_if_region(analysis, finding->cause), 2}
                              : without_waiting(analysis, finding);
    }
    predict_wanted(explaining);
}

void findings_explain(struct findings *findings, const struct analysis *analysis)
{
    struct explaining explaining = {findings, analysis, {false}};
    double threads = analysis->thread_count;
    for (size_t i = 0; i < findings->count; i++) {
        struct finding *finding = &findings->items[i];
        find_cause(analysis, finding, i);
        finding->remedy = choose_remedy(analysis, finding);
        finding->gain = finding->ticks / threads;
        explaining.is_wanted[i] = finding->remedy.region != NULL;
    }
    predict_wanted(&explaining);

    /* Where ranks take turns, their work is balanced already. */
    retry_weak_remedies(&explaining, WHAT_IF_BALANCE, WHAT_IF_NO_WAIT);
    retry_weak_remedies(&explaining, WHAT_IF_NO_WAIT, WHAT_IF_SPEEDUP);
}
