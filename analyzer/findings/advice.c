/* What to try against a finding. The metric's own advice serves unless the cause calls for other.
 */
#include "analyzer/findings/findings.h"

#include "analyzer/part.h"
#include "common/terminal.h"

/* Up to this size, a message costs mostly by being one. */
static const double SMALL_BYTES = 32768;
/* Even a slow network sends a message in this time, and a runtime starts or joins a team. */
static const double SLOW_SECONDS = 100e-6, SLOW_BYTES_A_SECOND = 100e6;
/* A message takes that time at each end, and a collective operation or a barrier in each round. */
static const double ENDS = 2, ROUNDS = 10;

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
    enum instr_metric best = finding->loss.metric;
    for (enum instr_metric i = best + 1;
         i < METRIC_COUNT && instr_catalog_within(i, finding->loss.metric); i++) {
        if (instr_catalog[i].kind != METRIC_IS_WAIT && *instr_catalog[i].advice &&
            i != METRIC_POLLING && i != METRIC_LIMITED_PARALLELISM &&
            2 * metric_at(result, i, finding->loss.path) > finding->loss.path_ticks)
            best = i;
    }
    return best;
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

static double sum_over(const struct result *result, const struct loss *loss,
                       enum instr_metric metric)
{
    if (result->ids[metric] == CUBE_NONE)
        return 0;
    return loss->spread ? result_total(result, metric) : metric_at(result, metric, loss->path);
}

struct traffic loss_traffic(const struct result *result, const struct loss *loss)
{
    struct loss all = {.spread = 1};
    if (loss->metric == METRIC_MPI_P2P)
        return (struct traffic){sum_over(result, &all, METRIC_COMMS_SEND) +
                                    sum_over(result, &all, METRIC_SYNCS_SEND),
                                sum_over(result, &all, METRIC_BYTES_SENT)};
    if (loss->metric == METRIC_MPI_COLLECTIVE)
        return (struct traffic){sum_over(result, loss, METRIC_COMMS_COLL),
                                sum_over(result, loss, METRIC_BYTES_OUT)};
    return (struct traffic){0};
}

static bool is_team_cost(enum instr_metric metric)
{
    return metric == METRIC_OMP_MANAGEMENT || metric == METRIC_OMP_EBARRIER ||
           metric == METRIC_OMP_IBARRIER || metric == METRIC_MPI_SYNC_COLLECTIVE;
}

/* A call without records is no call of the dependence graph, and lies among the slices. */
static bool lacks_records(const struct analysis *analysis, const struct loss *loss)
{
    struct exact ticks = {0};
    each_held_location (i, analysis) {
        const struct paths *paths = analysis->paths[i];
        double *by_path = instr_alloc(paths->count, sizeof *by_path);
        part_add_slices(analysis, i, by_path);
        for (uint32_t id = PATH_ROOT; id < paths->count; id++)
            exact_add(&ticks, exact_of(by_path[id]), paths->items[id].global == loss->path);
        free(by_path);
    }
    exchange_sum_exact(analysis->share.exchange, &ticks, 1);
    return 2 * exact_value(ticks) > loss->path_ticks;
}

/* A cost may come from many calls, from much data, or from neither. */
static bool advises_on_cost(struct instr_text *text, const struct result *result,
                            const struct loss *loss)
{
    if ((loss->metric == METRIC_MPI_P2P || loss->metric == METRIC_MPI_COLLECTIVE) &&
        lacks_records(result->analysis, loss)) {
        instr_text_add(text, "Check first whether this is waiting: the trace does not say for whom "
                             "these calls waited.");
        return true;
    }
    struct traffic traffic = loss_traffic(result, loss);
    double ticks = loss->ticks, rounds = loss->metric == METRIC_MPI_P2P ? ENDS : ROUNDS;
    bool is_of_tasks =
        loss->metric == METRIC_OMP_TASKWAIT || loss->metric == METRIC_OMP_TASK_CREATION;
    if (is_team_cost(loss->metric) || is_of_tasks) {
        traffic.count = metric_at(result, METRIC_VISITS, loss->path);
        ticks = loss->path_ticks;
    }
    if (traffic.count == 0)
        return false;
    double each = analysis_seconds(result->analysis, ticks / traffic.count);
    double bytes = traffic.bytes / traffic.count;
    if (is_of_tasks && each < SLOW_SECONDS)
        instr_text_add(text, "The tasks are too small for what each costs. Make fewer and larger "
                             "ones, for example by not creating tasks below some depth.");
    else if (!is_of_tasks && each > rounds * (SLOW_SECONDS + bytes / SLOW_BYTES_A_SECOND))
        instr_text_printf(
            text,
            "At %s on average, this takes far too long. Check that each thread has a core "
            "of its own. A first call may also be slow.",
            instr_seconds_text(each).text);
    else if (bytes > SMALL_BYTES)
        instr_text_add(text, "Send less data, or overlap the transfer with computation.");
    else
        return false;
    return true;
}

/* Whether some threads of a team are slow, and others of it are not. */
static bool divides_teams(const struct analysis *analysis, const struct cause *cause)
{
    for (uint32_t i = 0; i < analysis->trace->location_count; i++) {
        uint32_t master = analysis->locations[i].paths.master;
        if (master != NONE && cause->culprits[i] != cause->culprits[master])
            return analysis->tree.items[cause->path].in_parallel;
    }
    return false;
}

static const char *advice_for_team(const struct analysis *analysis, const struct finding *finding)
{
    uint32_t cause = finding->cause.path;
    if (lies_in(analysis, cause, INSTR_ROLE_TASK) ||
        lies_in(analysis, cause, INSTR_ROLE_TASK_UNTIED))
        return "Have more tasks ready at once: split the long ones, loosen their dependences, or "
               "wait for them less often.";
    if (team_has_tasks(analysis, finding->loss.path) && !lies_in(analysis, cause, INSTR_ROLE_LOOP))
        return "Have more tasks ready at once: create them sooner, or on several threads, and wait "
               "for them less often.";
    if (lies_in(analysis, finding->loss.path, INSTR_ROLE_LOOP) ||
        lies_in(analysis, cause, INSTR_ROLE_LOOP))
        return "If the loop's schedule is static, try schedule(dynamic). Otherwise give it more "
               "and "
               "smaller iterations, the longest first. Or add nowait where it is safe.";
    return instr_catalog_within(finding->loss.metric, METRIC_OMP)
               ? NULL
               : "Share out the work among the threads more evenly.";
}

static const char *advice_for_cause(const struct analysis *analysis, const struct finding *finding)
{
    const struct cause *cause = &finding->cause;
    enum instr_metric costs = delay_metric_of(finding->loss.metric);
    bool is_known = cause->path != NONE && !is_one_of_many(finding);
    if (costs == METRIC_DELAY_LOCK || lacks_progress(finding))
        return NULL;
    if (awaits_progress(finding))
        return "Give the target less of the work, or let it call MPI during that work.";
    if (crosses_programs(finding, analysis))
        return "Give the slower program more of the ranks, or let the other go on with older data.";
    if (is_known && cause->shape == SHAPE_SPIKES)
        return "Find out what is special then, such as set-up, output or a disturbance from "
               "outside. The other steps need no balancing.";
    if (costs == METRIC_DELAY_OMP_BARRIER || (is_known && divides_teams(analysis, cause)))
        return advice_for_team(analysis, finding);
    if (cause->path != NONE && cause->shape == SHAPE_TURNS)
        return "Let the ranks work at the same time: break the chain of dependences, or pass "
               "smaller pieces on sooner.";
    if (is_known && cause->shape == SHAPE_MOVING && cause->has_phases)
        return "Each part of the step has its own slow ranks. Balance each part by itself, or let "
               "the parts overlap.";
    if (is_known && cause->shape == SHAPE_MOVING)
        return "If the work moves, rebalance as it does. If it is equal, the machine is uneven: "
               "synchronize less often.";
    if (is_known && cause->ratio >= EXCLUSIVE_RATIO &&
        instr_catalog_within(finding->loss.metric, METRIC_MPI))
        return "The ranks that wait have none of this work. Give them a share, or let them do "
               "other work meanwhile.";
    return NULL;
}

static const char *advice_for_idling(const struct result *result, const struct loss *loss)
{
    const struct analysis *analysis = result->analysis;
    bool runs_once = metric_at(result, METRIC_VISITS, loss->path) <= analysis->master_count;
    /* The time of a function such as main() may lie anywhere between its calls. */
    for (uint32_t i = loss->path; i < analysis->tree.items[loss->path].end; i++)
        runs_once &= !analysis->tree.items[i].in_parallel;
    if (loss->metric != METRIC_IDLE_THREADS || loss->spread || !runs_once)
        return NULL;
    return "This code runs once. If it is set-up, it matters less in a longer run. Otherwise "
           "parallelize it, or run more ranks with fewer threads each.";
}

void advice_add(struct instr_text *text, const struct finding *finding, const struct result *result)
{
    const char *advice = is_wait(finding) ? advice_for_cause(result->analysis, finding)
                                          : advice_for_idling(result, &finding->loss);
    if (!advice && is_wait(finding) && finding->remedy.kind == WHAT_IF_BALANCE)
        advice = instr_catalog[finding->loss.metric].advice;
    if (advice || !advises_on_cost(text, result, &finding->loss))
        instr_text_add(text, advice ? advice : instr_catalog[adviser(result, finding)].advice);
}
