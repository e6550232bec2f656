/* Replays the run with the change that would remove each loss. A wait has several such changes,
 * from the narrowest to the broadest, and a broader one is taken only if it gains far more. */
#include "analyzer/findings/files.h"

#include "common/workers.h"

#include <math.h>

/* Threads are a pool if they work for at least this much of the time that they wait. */
static const double BUSY_POOL = 0.1;
/* To break a whole chain must gain this many times as much as the narrower remedy. */
static const double CHAIN_MARGIN = 1.1;

/* A change that might be a finding's remedy. */
struct trial {
    struct what_if what_if; /* without a region if there is nothing to try */
    uint32_t reach;
    double gain;
};

static struct trial trial_at(const struct analysis *analysis, enum what_if_kind kind, uint32_t path,
                             bool is_own)
{
    return (struct trial){{kind, what_if_region(analysis, path), INFINITY, is_own}, .reach = path};
}

static struct trial cure_cause(const struct analysis *analysis, const struct finding *finding)
{
    const struct cause *cause = &finding->cause;
    if (cause->path == NONE || delay_metric_of(finding->loss.metric) == METRIC_DELAY_LOCK)
        return (struct trial){0};
    return trial_at(analysis, WHAT_IF_BALANCE, cause->path, cause->is_own);
}

static struct trial cure_scope(const struct analysis *analysis, const struct finding *finding)
{
    const struct cause *cause = &finding->cause;
    enum instr_metric costs = delay_metric_of(finding->loss.metric);
    if (cause->scope == NONE || (cause->scope == cause->path && !cause->is_own) ||
        costs == METRIC_DELAY_LOCK)
        return (struct trial){0};
    struct what_if everywhere = {WHAT_IF_BALANCE, ALL_PARALLEL_REGIONS, INFINITY, false};
    if (costs == METRIC_DELAY_OMP_BARRIER && !analysis->tree.items[cause->scope].in_parallel &&
        what_if_check(&everywhere, analysis, NULL) == 0) {
        everywhere.region = instr_strdup(everywhere.region);
        return (struct trial){everywhere, .reach = cause->scope};
    }
    return trial_at(analysis, WHAT_IF_BALANCE, cause->scope, false);
}

/* Only the last to arrive is blamed. Others may be nearly as late, through other work. */
static struct trial cure_step(const struct analysis *analysis, const struct finding *finding)
{
    uint32_t step = finding->cause.scope;
    if (step == NONE || path_holds(analysis, step, finding->loss.scope) ||
        delay_metric_of(finding->loss.metric) == METRIC_DELAY_LOCK)
        return (struct trial){0};
    while (!path_holds(analysis, step, finding->loss.scope))
        step = analysis->tree.items[step].parent;
    return trial_at(analysis, WHAT_IF_BALANCE, step, false);
}

/* A team's work is not done sooner because its master stops waiting for it. */
static struct trial stop_waiting(const struct analysis *analysis, const struct finding *finding)
{
    const struct loss *loss = &finding->loss;
    enum instr_metric costs = delay_metric_of(loss->metric);
    if (costs == METRIC_DELAY_OMP_BARRIER || costs == METRIC_DELAY_JOIN)
        return (struct trial){0};
    if (!loss->spread)
        return trial_at(analysis, WHAT_IF_NO_WAIT, loss->path, false);
    const char *name = analysis_path_name(analysis, loss->path), *place = strstr(name, " @");
    char *all = instr_strndup(name, place ? (size_t)(place - name) : strlen(name));
    return (struct trial){{WHAT_IF_NO_WAIT, all, INFINITY, false}, .reach = loss->scope};
}

/* No program needs that wait, so to be rid of it is as near a fix as balancing. */
static struct trial make_progress(const struct analysis *analysis, const struct finding *finding)
{
    return awaits_progress(finding) ? stop_waiting(analysis, finding) : (struct trial){0};
}

/* Of the threads that have much of the loss. */
static double work_of_waiters(const struct analysis *analysis, const struct loss *loss)
{
    double sum = 0;
    exchange_in_turn (analysis->share.exchange, EXCHANGE_ONE(sum))
        each_held_location (i, analysis) {
            const struct location *location = &analysis->locations[i];
            double work = 0, waited = 0;
            for (uint32_t k = PATH_ROOT; k < location->paths.count; k++) {
                waited += location_value(location, loss->metric, k);
                if (what_if_is_work(traits_of(analysis, location, k)->time_class))
                    work += (double)location->paths.items[k].time;
            }
            sum += 2 * waited > loss->longest ? work : 0;
        }
    return sum;
}

/* Threads that work whenever they are signalled are short of work. One that hardly ever has any is
 * meant to sleep. */
static struct trial feed_faster(const struct analysis *analysis, const struct finding *finding)
{
    if (finding->loss.metric != METRIC_CONDITION_CONTENTION || finding->cause.path == NONE ||
        work_of_waiters(analysis, &finding->loss) < BUSY_POOL * finding->loss.ticks)
        return (struct trial){0};
    struct trial trial =
        trial_at(analysis, WHAT_IF_SPEEDUP, finding->cause.path, finding->cause.is_own);
    trial.what_if.factor = 2;
    return trial;
}

static struct trial cure_cost(const struct analysis *analysis, const struct loss *loss)
{
    if (loss->files) /* no --what-if picks out a file */
        return (struct trial){0};
    if (loss->metric == METRIC_IDLE_THREADS)
        return trial_at(analysis, WHAT_IF_THREADS, loss->scope,
                        !loss->spread && has_working_callees(analysis, loss->scope));
    if (loss->metric == METRIC_MPI_P2P) {
        /* The other end of a message lies in another call. */
        const struct call_path *scope = &analysis->tree.items[loss->scope];
        bool is_call = scope->time_class != METRIC_COMP && scope->parent != NONE;
        return trial_at(analysis, WHAT_IF_NO_TRANSFER, is_call ? scope->parent : loss->scope,
                        false);
    }
    if (loss->spread || instr_catalog_within(loss->metric, METRIC_ACCELERATOR_API) ||
        loss->metric == METRIC_LIMITED_PARALLELISM || loss->metric == METRIC_OMP_MANAGEMENT ||
        loss->metric == METRIC_PTHREAD_SYNCHRONIZATION)
        return (struct trial){0}; /* no replay can take just these away */
    return trial_at(analysis, WHAT_IF_SPEEDUP, loss->path,
                    has_working_callees(analysis, loss->path));
}

static const struct rung {
    struct trial (*propose)(const struct analysis *analysis, const struct finding *finding);
    double margin; /* by which it must beat those before */
    double most;   /* times the longest wait: to gain more, it must have cured another loss */
} ladder[] = {{cure_cause, 0, INFINITY},   {cure_scope, 1.5, 2},
              {cure_step, 1.5, 1.5},       {make_progress, 1, INFINITY},
              {stop_waiting, 3, INFINITY}, {feed_faster, 3, INFINITY}};

/* Findings often share a remedy, and a replay is the costly part. */
struct trials {
    const struct analysis *analysis;
    struct trial items[INSTR_COUNT(ladder) * MAX_SUSPECTS];
    size_t count, first_new;
};

static bool is_same(const struct what_if *a, const struct what_if *b)
{
    return a->kind == b->kind && a->is_own == b->is_own && a->factor == b->factor &&
           strcmp(a->region, b->region) == 0;
}

/* Takes the trial over, and returns the one that stands for it; NULL if it is none. */
static const struct trial *enlist(struct trials *trials, struct trial trial)
{
    for (size_t i = 0; trial.what_if.region && i < trials->count; i++) {
        if (is_same(&trials->items[i].what_if, &trial.what_if)) {
            free(trial.what_if.region);
            return &trials->items[i];
        }
    }
    if (!trial.what_if.region)
        return NULL;
    trials->items[trials->count] = trial;
    return &trials->items[trials->count++];
}

static void run_trial(void *context, size_t index)
{
    struct trials *trials = context;
    const struct analysis *analysis = trials->analysis;
    struct trial *trial = &trials->items[trials->first_new + index];
    trial->gain =
        fmax(0, analysis_ticks(analysis) - what_if_predict(&trial->what_if, analysis).run_time);
}

static void run_new_trials(struct trials *trials)
{
    workers_run(analysis_talking_jobs(trials->analysis), trials->count - trials->first_new,
                run_trial, trials);
    trials->first_new = trials->count;
}

static void free_trials(struct trials *trials)
{
    for (size_t i = 0; i < trials->count; i++)
        free(trials->items[i].what_if.region);
}

static void adopt(struct finding *finding, const struct trial *trial)
{
    free(finding->remedy.region);
    finding->remedy = trial->what_if;
    finding->remedy.region = instr_strdup(trial->what_if.region);
    finding->reach = trial->reach;
    finding->gain = trial->gain;
}

static void climb(struct findings *findings, struct trials *trials, const struct rung *rung)
{
    const struct analysis *analysis = trials->analysis;
    const struct trial *tried[MAX_SUSPECTS] = {0};
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        if (!is_wait(finding) && rung == ladder)
            tried[i] = enlist(trials, cure_cost(analysis, &finding->loss));
        else if (is_wait(finding) && rung->margin * finding->gain < finding->loss.longest)
            tried[i] = enlist(trials, rung->propose(analysis, finding));
    }
    run_new_trials(trials);
    for (size_t i = 0; i < findings->count; i++) {
        struct finding *finding = &findings->items[i];
        if (tried[i] && tried[i]->gain >= rung->margin * finding->gain &&
            tried[i]->gain <= rung->most * finding->loss.longest)
            adopt(finding, tried[i]);
    }
}

/* Whether the threads take their work from a common stock, so that a waiter could have done more of
 * it: tasks, a counter in a window, or whatever lies behind a lock that its holders queue for too.
 */
static bool shares_stock(const struct finding *finding, const struct analysis *analysis)
{
    enum instr_metric metric = finding->loss.metric;
    if (awaits_progress(finding))
        return true;
    if (delay_metric_of(metric) == METRIC_DELAY_OMP_BARRIER)
        return team_has_tasks(analysis, finding->loss.path);
    if (delay_metric_of(metric) != METRIC_DELAY_LOCK || metric == METRIC_CONDITION_CONTENTION ||
        instr_catalog_within(metric, METRIC_MPI))
        return false;
    /* A call that finds the lock free is not recorded, so the function around it must tell. */
    uint32_t function = analysis->tree.items[finding->loss.path].parent;
    bool *visits = instr_alloc(analysis->trace->location_count, sizeof *visits);
    each_held_location (i, analysis)
        visits[i] = visits_to(analysis, i, function) > 0;
    exchange_merge(analysis->share.exchange, visits, analysis->trace->location_count);
    double costs[2] = {0, 0};
    instr_vec_each (exhibit, &finding->suspect.exhibits)
        costs[visits[exhibit->wait.cause.location]] += exhibit->cost;
    free(visits);
    return costs[true] > costs[false];
}

/* A replay keeps all work on its thread. Where that misses the point, or where there is no replay,
 * a fix is taken to gain the loss of the average thread. */
static void estimate(struct finding *finding, const struct analysis *analysis)
{
    const struct loss *loss = &finding->loss;
    double threads = analysis->thread_count;
    instr_vec_each (echo, &finding->echoes) /* a thread that only joins others takes no work */
        threads -= echo->metric == METRIC_JOIN_WAIT ? echo->ticks / work_ticks(analysis) : 0;
    double mean = (loss->ticks + loss->idle_ticks) / fmax(1, threads);
    if (finding->cause.call != NONE || delay_metric_of(loss->metric) == METRIC_DELAY_JOIN)
        return;
    if (finding->remedy.region && (3 * finding->gain >= mean || !shares_stock(finding, analysis)))
        return;
    free(finding->remedy.region);
    finding->remedy = (struct what_if){0};
    finding->gain = mean;
}

void remedies_predict(struct findings *findings, const struct analysis *analysis)
{
    struct trials trials = {.analysis = analysis};
    for (size_t i = 0; i < INSTR_COUNT(ladder); i++)
        climb(findings, &trials, &ladder[i]);
    for (size_t i = 0; i < findings->count; i++) {
        struct finding *finding = &findings->items[i];
        if (finding->loss.files)
            finding->gain = files_gain(analysis, finding->loss.files);
        else
            estimate(finding, analysis);
    }
    free_trials(&trials);
}

/* The links of a chain may lie in several calls, as those of a wavefront do. */
static struct trial break_chain(const struct analysis *analysis, const struct finding *finding)
{
    const struct loss *link = &finding->loss;
    instr_vec_each (echo, &finding->echoes) {
        if (echo->metric == METRIC_LATE_SENDER &&
            (link->metric != METRIC_LATE_SENDER || echo->ticks > link->ticks))
            link = echo;
    }
    uint32_t caller = analysis->tree.items[link->path].parent;
    if (finding->cause.path == NONE || finding->cause.shape != SHAPE_TURNS ||
        link->metric != METRIC_LATE_SENDER || caller == NONE)
        return (struct trial){0};
    char *calls = instr_format("%s;%s", analysis_path_label(analysis, caller),
                               analysis_path_label(analysis, link->path));
    return (struct trial){{WHAT_IF_NO_WAIT, calls, INFINITY, false}, .reach = caller};
}

void remedies_break_chains(struct findings *findings, const struct analysis *analysis)
{
    struct trials trials = {.analysis = analysis};
    const struct trial *tried[MAX_SUSPECTS] = {0};
    for (size_t i = 0; i < findings->count; i++)
        tried[i] = enlist(&trials, break_chain(analysis, &findings->items[i]));
    run_new_trials(&trials);
    for (size_t i = 0; i < findings->count; i++) {
        if (tried[i] && tried[i]->gain > CHAIN_MARGIN * findings->items[i].gain) {
            adopt(&findings->items[i], tried[i]);
            findings->items[i].cause.rival = NONE;
        }
    }
    free_trials(&trials);
}

void remedies_sweep(struct findings *findings, const struct analysis *analysis)
{
    struct trials trials = {.analysis = analysis};
    if (analysis->thread_count > 1)
        enlist(&trials, trial_at(analysis, WHAT_IF_BALANCE, 0, false));
    if (analysis_largest_pool(analysis) > 1)
        enlist(&trials, trial_at(analysis, WHAT_IF_THREADS, 0, false));
    if (analysis->thread_count > 1 && analysis->thread_count == analysis->master_count)
        enlist(&trials, trial_at(analysis, WHAT_IF_NO_WAIT, 0, false));
    if (analysis->trace->mpi_size > 0)
        trials.items[trials.count++].what_if.kind = WHAT_IF_NETWORK;
    run_new_trials(&trials);
    for (size_t i = 0; i < trials.count; i++) {
        struct what_if loser = trials.items[i].what_if;
        if (trials.items[i].gain > findings->sweep_gain) {
            loser = findings->sweep;
            findings->sweep = trials.items[i].what_if;
            findings->sweep_gain = trials.items[i].gain;
        }
        free(loser.region);
    }
}
