/* Chooses the findings. */
#include "analyzer/findings/findings.h"

#include <math.h>

/* Shares of the time outside MPI_Init and MPI_Finalize. Some communication is to be expected. */
static const double WAIT_THRESHOLD = 0.05, COST_THRESHOLD = 0.10;
/* When this much is lost in all, but nothing stands out, smaller losses are named. */
static const double UNHEALTHY = 0.15, LOWERED = 0.4;
/* Of all the time: below this, the run did next to nothing but start. */
static const double NOISE = 0.01;

enum { MOST_PATHS = 3 }; /* findings for one metric */

static bool is_cost(enum instr_metric metric)
{
    switch (metric) {
    case METRIC_MPI_MGMT_COMM:
    case METRIC_MPI_MGMT_FILE:
    case METRIC_MPI_MGMT_WIN:
    case METRIC_MPI_SYNC_COLLECTIVE:
    case METRIC_RMA_SYNC_ACTIVE:
    case METRIC_RMA_SYNC_PASSIVE:
    case METRIC_MPI_P2P:
    case METRIC_POLLING:
    case METRIC_MPI_COLLECTIVE:
    case METRIC_RMA_COMMUNICATION:
    case METRIC_MPI_IO_INDIVIDUAL:
    case METRIC_MPI_IO_COLLECTIVE:
    case METRIC_OMP_MANAGEMENT:
    case METRIC_OMP_TASK_CREATION:
    case METRIC_OMP_EBARRIER:
    case METRIC_OMP_IBARRIER:
    case METRIC_OMP_CRITICAL:
    case METRIC_OMP_LOCK_API:
    case METRIC_OMP_ORDERED:
    case METRIC_OMP_TASKWAIT:
    case METRIC_OMP_FLUSH:
    case METRIC_PTHREAD_SYNCHRONIZATION:
    case METRIC_PTHREAD_LOCK_API:
    case METRIC_ACCELERATOR_API:
    case METRIC_OVERHEAD:
        return true;
    default:
        return false;
    }
}

static bool is_loss(enum instr_metric metric)
{
    /* The launcher, not the program, decides the wait at MPI_Init. */
    return is_cost(metric) || metric == METRIC_IDLE_THREADS ||
           metric == METRIC_LIMITED_PARALLELISM ||
           (instr_catalog[metric].kind == METRIC_IS_WAIT && metric != METRIC_INIT_WAIT);
}

/* The nearest ancestor that is a loss, or METRIC_NONE. */
static enum instr_metric enclosing_loss(enum instr_metric metric)
{
    do
        metric = instr_catalog[metric].parent;
    while (metric != METRIC_NONE && !is_loss(metric));
    return metric;
}

static void add_row(const struct result *result, enum instr_metric metric, uint32_t path,
                    double sign, double *by_location, double *sum)
{
    const double *row = cube_row(result->cube, result->ids[metric], path);
    for (uint32_t i = 0; row && i < result->cube->location_count; i++) {
        *sum += sign * row[i];
        if (by_location)
            by_location[i] += sign * row[i];
    }
}

/* The time in a call that never returned says nothing about what such calls cost. */
static void leave_out_unfinished(const struct result *result, enum instr_metric metric,
                                 uint32_t path, double *by_location, double *sum)
{
    const struct analysis *analysis = result->analysis;
    for (uint32_t i = 0; i < analysis->trace->location_count; i++) {
        const struct location *location = &analysis->locations[i];
        const struct last_stand *stand = &location->facts.stand;
        if (stand->path == PATH_OUTSIDE || location->paths.items[stand->path].global != path)
            continue;
        double ticks =
            fmin((double)stand->duration, cube_value(result->cube, result->ids[metric], path, i));
        *sum -= ticks;
        if (by_location)
            by_location[i] -= ticks;
    }
}

/* Threads that idle while their master is in MPI are a consequence, and not a finding. Of the POSIX
 * synchronization only barriers count here: to sleep on a condition may be a thread's job. */
static bool counts_at(const struct call_path *path, enum instr_metric metric)
{
    if (metric == METRIC_IDLE_THREADS)
        return path->time_class == METRIC_COMP;
    return metric != METRIC_PTHREAD_SYNCHRONIZATION || path->time_class == metric;
}

/* A metric's loss leaves out the children that are losses of their own. */
static double loss_at(const struct result *result, enum instr_metric metric, uint32_t path,
                      double *by_location)
{
    double sum = 0;
    if (!cube_row(result->cube, result->ids[metric], path) ||
        !counts_at(&result->analysis->tree.items[path], metric))
        return 0;
    add_row(result, metric, path, 1, by_location, &sum);
    for (enum instr_metric i = metric + 1; i < METRIC_COUNT && instr_catalog_within(i, metric);
         i++) {
        if (is_loss(i) && enclosing_loss(i) == metric && result->ids[i] != CUBE_NONE)
            add_row(result, i, path, -1, by_location, &sum);
    }
    if (is_cost(metric))
        leave_out_unfinished(result, metric, path, by_location, &sum);
    return fmax(0, sum);
}

double *finding_by_location(const struct result *result, const struct finding *finding)
{
    double *ticks = instr_alloc(result->cube->location_count, sizeof *ticks);
    for (uint32_t path = 0; path < result->cube->cnode_count; path++) {
        if (finding->spread || path == finding->path)
            loss_at(result, finding->metric, path, ticks);
    }
    return ticks;
}

static void keep_if_large(struct findings *findings, struct finding finding)
{
    size_t at = findings->count < MAX_FINDINGS ? findings->count++ : MAX_FINDINGS;
    for (; at > 0 && findings->items[at - 1].ticks < finding.ticks; at--) {
        if (at < MAX_FINDINGS)
            findings->items[at] = findings->items[at - 1];
    }
    if (at < MAX_FINDINGS)
        findings->items[at] = finding;
}

static uint32_t largest(const double *values, uint32_t count)
{
    uint32_t best = 0;
    for (uint32_t i = 1; i < count; i++)
        best = values[i] > values[best] ? i : best;
    return best;
}

/* Each path that passes the threshold is a finding. If those are the lesser part of the metric, one
 * finding covers all its paths. Returns the metric's loss. */
static double consider(struct findings *findings, const struct result *result,
                       enum instr_metric metric, double threshold)
{
    uint32_t count = result->cube->cnode_count;
    double *losses = instr_alloc(count, sizeof *losses);
    struct finding whole = {.metric = metric, .cause = NONE};
    for (uint32_t path = 0; path < count; path++) {
        losses[path] = loss_at(result, metric, path, NULL);
        whole.ticks += losses[path];
        whole.spread += losses[path] > 0;
    }
    whole.path = largest(losses, count);
    whole.path_ticks = losses[whole.path];

    struct finding singles[MOST_PATHS];
    size_t single_count = 0;
    double covered = 0;
    for (uint32_t path = whole.path; single_count < MOST_PATHS && losses[path] >= threshold;
         path = largest(losses, count)) {
        singles[single_count++] = (struct finding){.metric = metric,
                                                   .path = path,
                                                   .ticks = losses[path],
                                                   .path_ticks = losses[path],
                                                   .cause = NONE};
        covered += losses[path];
        losses[path] = 0;
    }
    free(losses);

    if (2 * covered < whole.ticks && whole.ticks >= threshold)
        keep_if_large(findings, whole);
    for (size_t i = 0; 2 * covered >= whole.ticks && i < single_count; i++)
        keep_if_large(findings, singles[i]);
    return whole.ticks;
}

static double working_time(const struct result *result)
{
    double *time = result_by_path(result, METRIC_TIME, false), sum = 0;
    for (uint32_t i = 0; i < result->cube->cnode_count; i++)
        sum += result->analysis->tree.items[i].time_class == METRIC_MPI_INIT_EXIT ? 0 : time[i];
    free(time);
    return sum + result_total(result, METRIC_FINALIZE_WAIT);
}

/* Without the other end, a call's waiting cannot be told from its transfer. */
static bool lacks_partners(const struct analysis *analysis)
{
    for (uint32_t i = 0; i < analysis->trace->process_count; i++) {
        const struct process *process = &analysis->processes[i];
        const struct fault *faults = process->facts.faults;
        if (process->damage.count || faults[FAULT_UNMATCHED_RECEIVE].count ||
            faults[FAULT_UNMATCHED_SEND].count || faults[FAULT_INCOMPLETE_MEETING].count ||
            faults[FAULT_UNDEFINED].count)
            return true;
    }
    return false;
}

struct findings findings_choose(const struct result *result)
{
    struct findings findings = {0};
    bool doubts_transfer = lacks_partners(result->analysis);
    double working = working_time(result);
    double floor = fmax(1, NOISE * result_total(result, METRIC_TIME));
    for (double scale = 1;; scale = LOWERED) {
        double lost = 0;
        for (enum instr_metric metric = 0; metric < METRIC_COUNT; metric++) {
            double threshold =
                scale * working * (is_cost(metric) ? COST_THRESHOLD : WAIT_THRESHOLD);
            bool is_doubtful =
                doubts_transfer && is_cost(metric) && instr_catalog_within(metric, METRIC_MPI);
            if (is_loss(metric) && !is_doubtful && result->ids[metric] != CUBE_NONE)
                lost += consider(&findings, result, metric, fmax(threshold, floor));
        }
        if (findings.count > 0 || lost < UNHEALTHY * working || scale < 1)
            return findings;
    }
}

void findings_suspects(const struct findings *findings, struct suspect *suspects)
{
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        suspects[i] = (struct suspect){finding->metric, finding->spread ? NONE : finding->path};
    }
}

void findings_free(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        free(findings->items[i].remedy.region);
}
