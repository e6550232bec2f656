/* Puts a candidate's verdict into words. */
#include "common/path.h"
#include "common/text.h"
#include "tools/offload/model/projection.h"
#include "tools/offload/verdict.h"

#include <math.h>

#define BYTES(bytes) instr_bytes_text(round(bytes)).text
#define SECONDS(seconds) instr_seconds_text(seconds).text

struct instr_quantity verdict_factor_text(double factor)
{
    struct instr_quantity quantity;
    int decimals = factor < 9.995 ? 2 : factor < 99.95 ? 1 : 0;
    if (factor >= 1e6)
        snprintf(quantity.text, sizeof quantity.text, "%s", isinf(factor) ? "inf" : ">1e6x");
    else if (factor < 0.005)
        snprintf(quantity.text, sizeof quantity.text, "<0.01x");
    else
        snprintf(quantity.text, sizeof quantity.text, "%.*fx", decimals, factor);
    return quantity;
}

static double moved(const struct candidate *candidate)
{
    return candidate->facts.call.in + candidate->facts.call.out;
}

static void say_why_it_pays(struct instr_text *text, const struct candidate *candidate,
                            const struct target *target)
{
    const struct call *call = &candidate->facts.call;
    const struct prediction *prediction = &candidate->prediction;
    double intensity = call->operations / fmax(moved(candidate), 1);
    if (target->is_core)
        instr_text_printf(text,
                          "It does %.3g operations for each byte, so memory does not limit it.",
                          call->operations / fmax(call->streamed, 1));
    else
        instr_text_printf(text,
                          "It does %.*f operations for each byte that crosses the link, so a call "
                          "of %s would take %s, of which %s is transfer.",
                          intensity < 10 ? 2 : 0, intensity, SECONDS(call->seconds),
                          SECONDS(prediction->alone), SECONDS(prediction->transfer));
}

/* " (grid at kernels.c:41)", with as much as is known. */
static void say_cause(struct instr_text *text, const struct footprint_region *footprint)
{
    const struct footprint_place *place = &footprint->cause;
    bool has_name = place->variable && *place->variable, has_file = place->file && *place->file;
    if (!has_name && !has_file)
        return;
    instr_text_printf(text, " (%s%s", has_name ? place->variable : "",
                      has_name && has_file ? " at " : "");
    if (has_file)
        instr_text_printf(text, "%s:%u", instr_path_base(place->file), place->line);
    instr_text_add(text, ")");
}

static void say_dependence(struct instr_text *text, const struct candidate *candidate)
{
    const struct footprint_region *footprint = candidate->facts.footprint;
    const char *loop = evidence_main_loop(footprint)->name;
    if (footprint->dependence == FOOTPRINT_REDUCTION) {
        instr_text_printf(text, "Iterations of %s add to the same place", loop);
        say_cause(text, footprint);
        instr_text_add(text, ", which needs a reduction or atomic updates.");
        return;
    }
    bool is_anti = footprint->dependence == FOOTPRINT_ANTI;
    instr_text_printf(text, "Iterations of %s %s", loop,
                      is_anti ? "overwrite what earlier ones read"
                              : "need what earlier ones computed");
    say_cause(text, footprint);
    if (evidence_has_parallel_loops(footprint))
        instr_text_add(text, ", so it must stay in order and launch the loops within it.");
    else if (is_anti)
        instr_text_add(text, ", so they race in parallel. Write the results to a second array.");
    else if (footprint->parallelism > 0)
        instr_text_add(text, ", so little can run at once. Only another order or algorithm helps.");
    else
        instr_text_add(text, ".");
}

static void say_transfer(struct instr_text *text, const struct candidate *candidate)
{
    const struct prediction *prediction = &candidate->prediction;
    instr_text_printf(text,
                      "It does %.2g operations for each byte that crosses the link: moving %s "
                      "takes %s, and the host's cores could do the whole call in %s.",
                      candidate->facts.call.operations / fmax(moved(candidate), 1),
                      BYTES(moved(candidate)), SECONDS(prediction->transfer),
                      SECONDS(prediction->host));
    if (prediction->resident * MODEL_LEAST_GAIN <= prediction->host)
        instr_text_add(text, " It pays if its data stays on the device between calls.");
    else
        instr_text_add(text, " Its own calls are too few to pay for moving the data once.");
}

static void say_launch(struct instr_text *text, const struct candidate *candidate,
                       const struct target *target)
{
    const struct call *call = &candidate->facts.call;
    double host = candidate_is_predicted(candidate) ? candidate->prediction.host : call->seconds;
    instr_text_printf(text, "A call takes %s", SECONDS(call->seconds));
    if (host < call->seconds)
        instr_text_printf(text, ", but the host's cores could do it in %s", SECONDS(host));
    instr_text_printf(text, ". To pay, the target must take under %s, and ",
                      SECONDS(host / MODEL_LEAST_GAIN));
    if (call->launches > 1)
        instr_text_printf(text, "its %.0f launches take %s", call->launches,
                          SECONDS(call->launches * target->launch));
    else
        instr_text_printf(text, "a launch takes %s", SECONDS(target->launch));
    if (candidate_is_predicted(candidate))
        instr_text_printf(text, " and the work %s", SECONDS(candidate->prediction.kernel));
    instr_text_add(text, ".");
}

static void say_kernel(struct instr_text *text, const struct candidate *candidate,
                       const struct target *target)
{
    static const char *const limits[] = {
        [LIMIT_RATE] = "The target's rate on these instructions limits it",
        [LIMIT_MEMORY] = "Memory limits it",
        [LIMIT_CHAIN] = "Too little of its work can run at once",
    };
    const struct prediction *prediction = &candidate->prediction;
    instr_text_printf(text, "%s: ", limits[prediction->limit]);
    if (target->is_core)
        instr_text_printf(text, "a call of %s would still take %s.",
                          SECONDS(candidate->facts.call.seconds), SECONDS(prediction->kernel));
    else
        instr_text_printf(text,
                          "even with the data there, a call would take %s, against %s on the "
                          "host's cores.",
                          SECONDS(prediction->launch + prediction->kernel),
                          SECONDS(prediction->host));
}

static void say_no_footprint(struct instr_text *text, const struct candidate *candidate,
                             const struct target *target, const struct evidence *evidence)
{
    const struct facts *facts = &candidate->facts;
    double spare = facts->call.seconds / MODEL_LEAST_GAIN - model_least_call(target);
    if (isnan(facts->call.seconds))
        instr_text_add(text, "The result has no visits, so the length of a call is unknown.");
    else if (target->is_core)
        instr_text_add(text, "It gains unless memory or a dependence limits it.");
    else if (spare > 0)
        instr_text_printf(text, "A call takes %s, so it can pay only if it moves under %s.",
                          SECONDS(facts->call.seconds),
                          BYTES(spare * target->link_bandwidth / facts->call.sharers));
    else
        instr_text_printf(text,
                          "A call takes %s, so it can pay only if its data stays on the device.",
                          SECONDS(facts->call.seconds));

    if (evidence_is_blas(candidate->region))
        instr_text_add(text, " The size of this routine's operands is not recorded.");
    else if (facts->is_unseen)
        instr_text_add(text, " Its time is mostly in code without probes, such as a library.");
    else if (evidence->run && !facts->footprint &&
             strcmp(candidate->region->paradigm, "openmp") == 0)
        instr_text_add(text, " No one loop of the memory run does its work.");
    else if (evidence->run && !facts->footprint)
        instr_text_add(text,
                       " The memory run does not have it. Time a build with the same compiler "
                       "and flags as that one, so that both inline and name it alike.");
    else if (facts->dependence > FOOTPRINT_INDEPENDENT) {
        instr_text_add(text, " ");
        say_dependence(text, candidate);
    }
}

static void say_obstacle(struct instr_text *text, const struct candidate *candidate,
                         const struct target *target)
{
    switch (candidate->obstacle) {
    case OBSTACLE_REDUCTION:
    case OBSTACLE_OUTER_LOOP:
        say_dependence(text, candidate);
        break;
    case OBSTACLE_COMMUNICATION:
        instr_text_add(text, "It calls MPI, so it must be split there, which may move more data.");
        break;
    case OBSTACLE_CAPACITY:
        instr_text_printf(text, "Its %s do not fit in %s, so it must work in pieces.",
                          BYTES(candidate->facts.call.footprint),
                          BYTES(target->memory_size / candidate->facts.call.sharers));
        break;
    case OBSTACLE_NO_DEPENDENCES:
        instr_text_add(text, "The memory run does not say whether its work can run in parallel.");
        break;
    case OBSTACLE_OVERWRITE:
        instr_text_printf(text,
                          "Iterations of %s write to the same place, and the last one wins. In "
                          "parallel, only that one may write.",
                          evidence_main_loop(candidate->facts.footprint)->name);
        break;
    case OBSTACLE_DRIVER:
        instr_text_printf(text, "It stays in order and makes %.0f launches: all must be ported.",
                          candidate->facts.call.launches);
        break;
    case OBSTACLE_UNSEEN_CALLS:
        instr_text_printf(text,
                          "But %s calls code without probes, such as for output or random numbers. "
                          "The order of those calls may matter, and the target may lack them.",
                          evidence_main_loop(candidate->facts.footprint)->name);
        break;
    default:
        if (candidate->facts.source == FROM_BLAS)
            instr_text_add(text, "The target's own library can take its place.");
        else
            instr_text_printf(text, "With this input, no dependence was seen in %s.",
                              evidence_main_loop(candidate->facts.footprint)->name);
    }
}

static void say_driver(struct instr_text *text, const struct candidate *candidate)
{
    if (candidate->driver) {
        char *name = projection_short_name(candidate->driver);
        instr_text_printf(text, " See %s, which repeats it.", name);
        free(name);
    } else if (candidate->obstacle == OBSTACLE_LAUNCH && candidate->facts.call.launches == 1 &&
               candidate->share.calls > 1) {
        instr_text_add(text, " It can gain only as a part of a larger kernel.");
    }
}

static void say_caveats(struct instr_text *text, const struct candidate *candidate)
{
    const struct facts *facts = &candidate->facts;
    if (facts->source == FROM_BLAS && facts->part_of_calls < 1)
        instr_text_printf(
            text, " These figures are for the %.3g%% of its calls that gain, from size %.0f.",
            100 * facts->part_of_calls, facts->least_size);
    if (facts->source != FROM_MEMORY_RUN)
        return;
    if (candidate->answer == ANSWER_YES && facts->footprint->needs_private)
        instr_text_add(text, " Each needs its own copy of a temporary.");
    if (facts->footprint->unseen_calls > 0 && candidate->obstacle != OBSTACLE_UNSEEN_CALLS)
        instr_text_add(text,
                       " It also calls code without probes, whose work and data are missing.");
}

char *verdict_reason(const struct candidate *candidate, const struct target *target,
                     const struct evidence *evidence)
{
    struct instr_text text = {0};
    if (candidate->is_driver && candidate_is_predicted(candidate))
        instr_text_add(&text, "This moves it whole, with its data on the device throughout. ");
    switch (candidate->obstacle) {
    case OBSTACLE_RECURRENCE:
    case OBSTACLE_ANTI:
        say_dependence(&text, candidate);
        break;
    case OBSTACLE_TRANSFER:
        say_transfer(&text, candidate);
        break;
    case OBSTACLE_LAUNCH:
        say_launch(&text, candidate, target);
        break;
    case OBSTACLE_KERNEL:
        say_kernel(&text, candidate, target);
        break;
    case OBSTACLE_NOT_SEPARATE:
        instr_text_add(&text, "This is its own code and what was inlined, without its callees.");
        if (!candidate->is_loop)
            instr_text_add(&text, " Build with --instr-loops to judge its loops.");
        break;
    case OBSTACLE_NO_FOOTPRINT:
        say_no_footprint(&text, candidate, target, evidence);
        break;
    default:
        say_why_it_pays(&text, candidate, target);
        instr_text_add(&text, " ");
        say_obstacle(&text, candidate, target);
    }
    say_driver(&text, candidate);
    say_caveats(&text, candidate);
    return instr_text_take(&text);
}
