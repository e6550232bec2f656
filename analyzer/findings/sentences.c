/* Puts the findings into words, and into JSON. */
#include "analyzer/findings/findings.h"

#include "analyzer/findings/estimates.h"
#include "analyzer/findings/files.h"
#include "analyzer/findings/sampled.h"
#include "analyzer/findings/script.h"
#include "analyzer/findings/stages.h"
#include "analyzer/findings/words.h"
#include "common/terminal.h"

/* A location is named if it has this much of the worst one's loss. */
static const double AFFECTED = 0.25;
/* A smaller share of the time is not worth a sentence. */
static const double MENTIONED = 0.02;
/* A cause that holds in fewer of the steps says in how many. */
static const double MOST_STEPS = 0.75;
/* Of the run. If the work is less, a gain is also given as a share of the work. */
static const double MOSTLY_WORK = 0.8;

static bool *find_affected(const struct result *result, const struct loss *loss)
{
    double *ticks = loss_by_location(result, loss);
    bool *affected = instr_alloc(result->cube->location_count, sizeof *affected);
    for (uint32_t i = 0; i < result->cube->location_count; i++)
        affected[i] = ticks[i] >= AFFECTED * loss->longest;
    free(ticks);
    return affected;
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

static json_t *loss_json(const struct loss *loss, const struct result *result)
{
    const struct analysis *analysis = result->analysis;
    json_t *object =
        json_pack("{s:s, s:s, s:f, s:f}", "metric", instr_catalog[loss->metric].name, "title",
                  loss_title(loss->metric), "seconds", analysis_seconds(analysis, loss->ticks),
                  "share", loss->ticks / result_total(result, METRIC_TIME));
    if (loss->idle_ticks > 0)
        json_object_set_new(object, "idle_seconds",
                            json_real(analysis_seconds(analysis, loss->idle_ticks)));
    if (loss->spread && loss->shared != NONE)
        json_object_set_new(object, "through",
                            instr_json_text(analysis_path_name(analysis, loss->shared)));
    words_set_place(object, result, loss->path);
    return object;
}

static void add_loss_place(struct instr_text *text, const struct analysis *analysis,
                           const struct loss *loss)
{
    /* A wait state's name says what kind of call it lies in. */
    bool names_call = instr_catalog[loss->metric].kind != METRIC_IS_WAIT &&
                      !instr_catalog_within(loss->metric, METRIC_OMP);
    words_add_place(text, analysis, loss->path, names_call);
}

static void add_loss(struct instr_text *text, const struct analysis *analysis,
                     const struct loss *loss)
{
    instr_text_add(text, loss_title(loss->metric));
    if (loss->files) {
        instr_text_add(text, " on ");
        files_add_name(text, loss->files);
    }
    instr_text_add(text, " in ");
    if (!loss->spread) {
        add_loss_place(text, analysis, loss);
        return;
    }
    instr_text_printf(text, "%u call paths", loss->spread);
    if (loss->shared != NONE) {
        instr_text_add(text, " through ");
        words_add_region(text, analysis, loss->shared, true);
    }
}

static void add_echo(struct instr_text *text, const struct finding *finding,
                     const struct result *result)
{
    double total = result_total(result, METRIC_TIME);
    const struct loss *largest = NULL;
    instr_vec_each (echo, &finding->echoes)
        largest = !largest || echo->ticks > largest->ticks ? echo : largest;
    if (!largest || largest->ticks < MENTIONED * total)
        return;
    instr_text_add(text, " For the same reason, ");
    words_add_percent(text, largest->ticks / total);
    instr_text_add(text, " is ");
    add_loss(text, result->analysis, largest);
    instr_text_add(text, ".");
}

static void add_details(struct instr_text *text, const struct finding *finding,
                        const struct result *result)
{
    const struct loss *loss = &finding->loss;
    if (loss->idle_ticks > 0) {
        instr_text_add(text, " With the threads that idle meanwhile, it is ");
        words_add_percent(text,
                          (loss->ticks + loss->idle_ticks) / result_total(result, METRIC_TIME));
        instr_text_add(text, ".");
    }
    struct traffic traffic = loss_traffic(result, loss);
    if (loss->metric == METRIC_MPI_P2P && traffic.count > 1)
        instr_text_printf(text, " %s %s messages, of %s on average.",
                          result->analysis->part.whose ? "They send" : "The run sends",
                          instr_count_text(traffic.count).text,
                          instr_bytes_text(round(traffic.bytes / traffic.count)).text);
    add_echo(text, finding, result);
}

static json_t *describe_loss(const struct finding *finding, const struct result *result)
{
    const struct analysis *analysis = result->analysis;
    const struct loss *loss = &finding->loss;
    double total = result_total(result, METRIC_TIME);
    json_t *object = loss_json(loss, result);
    bool *affected = find_affected(result, loss);
    json_object_set_new(object, "ranks", words_ranks(analysis, affected));

    struct instr_text text = {0};
    double doubt = loss_doubt(analysis, loss);
    instr_text_add(&text, doubt > 0 ? "An estimated " : "");
    words_add_percent(&text, loss->ticks / total);
    if (doubt > 0) {
        instr_text_printf(&text, " (±%.1f)", fmax(0.1, 100 * doubt / total));
        json_object_set_new(object, "uncertainty", json_real(analysis_seconds(analysis, doubt)));
    }
    instr_text_printf(&text, " of %s time is ",
                      analysis->part.whose ? analysis->part.whose : "the");
    add_loss(&text, analysis, loss);
    if (analysis->thread_count > 1) {
        instr_text_add(&text, ", ");
        words_add_locations(&text, analysis, affected,
                            analysis->tree.items[loss->path].in_parallel);
    }
    if (loss->spread) {
        instr_text_add(&text, "; the most, ");
        words_add_percent(&text, loss->path_ticks / total);
        instr_text_add(&text, ", in ");
        add_loss_place(&text, analysis, loss);
    }
    instr_text_add(&text, ".");
    add_details(&text, finding, result);
    words_set_text(object, "text", &text);
    free(affected);
    return object;
}

static const char *const shape_words[] = {
    [SHAPE_STEADY] = "steady",
    [SHAPE_SPIKES] = "spikes",
    [SHAPE_MOVING] = "moving",
    [SHAPE_TURNS] = "turns",
};

/* In a job of several ranks, the list of a moving cause's locations names only the ranks. */
static bool moves_within_teams(const struct finding *finding, const struct analysis *analysis)
{
    return finding->cause.shape == SHAPE_MOVING && analysis->master_count > 1 &&
           instr_catalog_within(finding->loss.metric, METRIC_OMP);
}

static void add_behaviour(struct instr_text *text, const struct finding *finding,
                          const struct analysis *analysis)
{
    const struct cause *cause = &finding->cause;
    if (delay_metric_of(finding->loss.metric) == METRIC_DELAY_LOCK)
        instr_text_add(text, finding->loss.metric == METRIC_CONDITION_CONTENTION
                                 ? " runs before the signal, on "
                                 : " runs while the lock is held, on ");
    else if (crosses_programs(finding, analysis))
        instr_text_add(text, " keeps the other program waiting, on ");
    else if (cause->shape == SHAPE_TURNS)
        instr_text_add(text, " runs in turns instead of side by side, on ");
    else if (cause->ratio >= EXCLUSIVE_RATIO && cause->shape != SHAPE_SPIKES)
        instr_text_add(text, " takes time only on ");
    else if (cause->changes_places)
        instr_text_printf(text, " takes %.1f× longer now here and now there, among %s",
                          cause->ratio,
                          moves_within_teams(finding, analysis) ? "the threads of " : "");
    else
        instr_text_printf(text, " takes %.1f× longer on ", cause->ratio);
}

/* The call that waits may be made more or less often than the main loop goes round. */
static const char *round_word(const struct cause *cause, const struct loop *loop)
{
    return loop->count == 0 || fabs(cause->steps - (double)loop->count) <= 1 ? "step" : "round";
}

static void add_spikes(struct instr_text *text, const struct cause *cause, const char *round,
                       const struct analysis *analysis)
{
    struct instr_quantity when = instr_seconds_text(
        analysis_seconds(analysis, (double)ticks_between(analysis->begin, cause->when)));
    if (cause->slow_steps == 1)
        instr_text_printf(text, " in a single %s of %s, which begins %s into the run", round,
                          instr_count_text(cause->steps).text, when.text);
    else
        instr_text_printf(text, " in only about %s of %s %ss, such as the one %s into the run",
                          instr_count_text(cause->slow_steps).text,
                          instr_count_text(cause->steps).text, round, when.text);
}

static void add_rival(struct instr_text *text, const struct cause *cause,
                      const struct analysis *analysis)
{
    const struct call_path *rival = &analysis->tree.items[cause->rival];
    instr_text_add(text, " Also uneven: ");
    words_add_place(text, analysis, cause->rival, true);
    if (rival->region == analysis->tree.items[cause->path].region && rival->parent != NONE) {
        instr_text_add(text, ", called from ");
        words_add_region(text, analysis, rival->parent, true);
    }
    bool *slowest = instr_alloc(analysis->trace->location_count, sizeof *slowest);
    slowest[cause->rival_location] = true;
    instr_text_add(text, ", slowest on ");
    words_add_locations(text, analysis, slowest, rival->in_parallel);
    instr_text_add(text, ".");
    free(slowest);
}

static json_t *describe_cause(const struct finding *finding, const struct result *result,
                              const struct loop *loop)
{
    const struct analysis *analysis = result->analysis;
    const struct cause *cause = &finding->cause;
    enum instr_metric metric = is_sampled(analysis, cause->path)
                                   ? sampled_metric(result)
                                   : delay_metric_of(finding->loss.metric);
    json_t *object = json_pack("{s:s, s:s}", "metric", instr_catalog[metric].name, "shape",
                               shape_words[cause->shape]);
    words_set_place(object, result, cause->path);
    json_object_set_new(object, "ranks", words_ranks(analysis, cause->culprits));
    if (isfinite(cause->ratio) && cause->shape != SHAPE_TURNS)
        json_object_set_new(object, "ratio", json_real(cause->ratio));

    struct instr_text text = {0};
    if (is_one_of_many(finding)) {
        instr_text_add(&text, "There are several. For ");
        words_add_percent(&text, cause->share);
        instr_text_add(&text, " of the wait, ");
    }
    bool is_program = analysis->tree.items[cause->path].region == NONE;
    if (is_program)
        instr_text_add(&text, text.length ? "the computation of " : "The computation of ");
    words_add_place(&text, analysis, cause->path, true);
    if (cause->is_own && !is_program)
        instr_text_add(&text, ", without its callees,");
    else
        sampled_add_caller(&text, analysis, cause->path);
    add_behaviour(&text, finding, analysis);
    words_add_locations(&text, analysis, cause->culprits,
                        analysis->tree.items[cause->path].in_parallel);
    if (cause->shape == SHAPE_SPIKES)
        add_spikes(&text, cause, round_word(cause, loop), analysis);
    else if (cause->shape == SHAPE_STEADY && cause->slow_steps < MOST_STEPS * cause->steps)
        instr_text_printf(&text, " in about %s of %s %ss", instr_count_text(cause->slow_steps).text,
                          instr_count_text(cause->steps).text, round_word(cause, loop));
    instr_text_add(&text, ".");
    if (script_is_function(analysis, cause->path))
        script_add_evidence(&text, object, cause, analysis);
    else
        sampled_add_evidence(&text, object, finding, analysis);
    if (cause->rival != NONE)
        add_rival(&text, cause, analysis);
    words_set_text(object, "text", &text);
    return object;
}

/* "it" if the finding has just named it. */
static void add_object(struct instr_text *text, const struct finding *finding,
                       const struct analysis *analysis, const char *all)
{
    bool is_named = is_wait(finding)
                        ? finding->reach == finding->cause.path &&
                              finding->remedy.is_own == finding->cause.is_own
                        : !finding->loss.spread && finding->reach == finding->loss.path;
    if (is_named) {
        instr_text_add(text, "it");
    } else if (strcmp(finding->remedy.region, ALL_PARALLEL_REGIONS) == 0) {
        instr_text_add(text, "all parallel regions");
    } else {
        instr_text_printf(text, "%s in ", all);
        words_add_region(text, analysis, finding->reach,
                         analysis->tree.items[finding->reach].region != NONE);
    }
}

static void add_remedy(struct instr_text *text, const struct finding *finding,
                       const struct analysis *analysis)
{
    bool takes_turns = finding->cause.path != NONE && finding->cause.shape == SHAPE_TURNS;
    if (finding->loss.files) {
        files_add_remedy(text, analysis, finding->loss.files);
    } else if (!finding->remedy.region) {
        instr_text_add(text, finding->loss.metric == METRIC_LIMITED_PARALLELISM
                                 ? "Using all threads could save about "
                                 : "Avoiding it could save about ");
    } else if (finding->remedy.kind == WHAT_IF_BALANCE && crosses_programs(finding, analysis)) {
        instr_text_add(text, "Sharing ");
        add_object(text, finding, analysis, "all the work");
        instr_text_add(text, " with the ranks that wait would save about ");
    } else if (finding->remedy.kind == WHAT_IF_BALANCE) {
        instr_text_add(text, takes_turns ? "Running " : "Balancing ");
        add_object(text, finding, analysis, "all the work");
        instr_text_add(text,
                       takes_turns ? " side by side would save about " : " would save about ");
    } else if (finding->remedy.kind == WHAT_IF_THREADS) {
        instr_text_add(text, "Running ");
        add_object(text, finding, analysis, "the serial code");
        instr_text_add(text, " on all threads would save about ");
    } else if (finding->remedy.kind == WHAT_IF_NO_WAIT) {
        bool breaks_chain = takes_turns && !awaits_progress(finding) &&
                            delay_metric_of(finding->loss.metric) != METRIC_DELAY_LOCK;
        instr_text_add(text, breaks_chain ? "Breaking the chain would save up to "
                                          : "Not waiting here would save up to ");
    } else if (isfinite(finding->remedy.factor)) {
        instr_text_add(text, "Making it twice as fast would save about ");
    } else {
        instr_text_add(text, "Avoiding it would save up to ");
    }
}

void gain_add(struct instr_text *text, const struct analysis *analysis, double gain)
{
    double run = fmax(1, analysis_ticks(analysis));
    words_add_percent(text, gain / run);
    if (analysis->part.whose) {
        instr_text_printf(text, " of %s time", analysis->part.whose);
    } else if (work_ticks(analysis) < MOSTLY_WORK * run && gain <= work_ticks(analysis)) {
        instr_text_add(text, " (");
        words_add_percent(text, gain / work_ticks(analysis));
        instr_text_add(text, " without MPI's start and end)");
    }
}

static json_t *describe_gain(const struct finding *finding, const struct analysis *analysis)
{
    double share = finding->gain / fmax(1, analysis_ticks(analysis));
    json_t *object = json_pack("{s:f, s:f}", "seconds", analysis_seconds(analysis, finding->gain),
                               "share", share);
    if (finding->remedy.region) {
        char *what_if = what_if_text(&finding->remedy);
        json_object_set_new(object, "what_if", instr_json_text(what_if));
        free(what_if);
    }
    struct instr_text text = {0};
    add_remedy(&text, finding, analysis);
    gain_add(&text, analysis, finding->gain);
    instr_text_add(&text, ".");
    words_set_text(object, "text", &text);
    return object;
}

static json_t *describe(const struct finding *finding, const struct result *result,
                        const struct loop *loop)
{
    json_t *object = describe_loss(finding, result);
    trend_describe(object, finding, result->analysis, loop);
    if (finding->loss.files) {
        files_describe(object, result, finding->loss.files);
    } else {
        struct instr_text advice = {0};
        advice_add(&advice, finding, result);
        words_set_text(object, "advice", &advice);
    }
    if (finding->cause.path != NONE)
        json_object_set_new(object, "cause", describe_cause(finding, result, loop));
    /* The device may well be busy meanwhile, and cannot do without its set-up. */
    if (!instr_catalog_within(finding->loss.metric, METRIC_ACCELERATOR_API))
        json_object_set_new(object, "gain", describe_gain(finding, result->analysis));
    json_t *also = json_array();
    instr_vec_each (echo, &finding->echoes)
        json_array_append_new(also, loss_json(echo, result));
    json_object_set_new(object, "also", also);
    return object;
}

void findings_describe(const struct findings *findings, const struct result *result,
                       const struct loop *loop, json_t *array)
{
    for (size_t i = 0; i < findings->count; i++)
        json_array_append_new(array, describe(&findings->items[i], result, loop));
}
