/* One cause is one finding, and what its fix gains decides whether and where it is listed. */
#include "analyzer/findings/files.h"

#include <math.h>

/* Some communication is to be expected, and no fix makes it free. */
static const double NOTABLE_COST = 0.10;

static double weight_of(const struct finding *finding)
{
    return finding->loss.ticks + finding->loss.idle_ticks;
}

static bool lies_in_call(const struct analysis *analysis, const struct loss *loss, uint32_t call)
{
    if (loss->files)
        return files_hold_path(analysis, loss->files, call);
    return loss->spread ? instr_catalog_within(loss->metric, analysis->tree.items[call].time_class)
                        : loss->path == call;
}

/* Where remedies gain about as much, the one that comes closest to the cause is of most use. */
static int directness(const struct finding *finding)
{
    enum instr_metric costs = delay_metric_of(finding->loss.metric);
    if (costs == METRIC_DELAY_LOCK || lacks_progress(finding))
        return 3;
    if (is_cured_by_balance(finding))
        return 2;
    return costs == METRIC_DELAY_LATE_SENDER || costs == METRIC_DELAY_LATE_RECEIVER;
}

static bool tells_better(const struct finding *a, const struct finding *b)
{
    if (a->gain > 0 && directness(a) != directness(b))
        return directness(a) > directness(b) ? 2 * a->gain >= b->gain : a->gain > 2 * b->gain;
    if (a->gain > 1.1 * b->gain || b->gain > 1.1 * a->gain)
        return a->gain > b->gain;
    return weight_of(a) >= weight_of(b);
}

static bool is_narrower(const struct analysis *analysis, const struct finding *a,
                        const struct finding *b)
{
    return !b->remedy.is_own && path_holds(analysis, b->reach, a->reach) &&
           (a->reach != b->reach || a->remedy.is_own);
}

/* Whether `b` waits only because a partner was held up by `a`. */
static bool holds_up(const struct analysis *analysis, const struct finding *a,
                     const struct finding *b)
{
    return b->cause.call != NONE && a->cause.call == NONE &&
           lies_in_call(analysis, &a->loss, b->cause.call);
}

/* Whether `b` only repeats what `a` says. */
static bool repeats(const struct analysis *analysis, const struct finding *a,
                    const struct finding *b)
{
    bool is_like = a->remedy.region && b->remedy.region && a->remedy.kind == b->remedy.kind &&
                   a->remedy.kind != WHAT_IF_NO_WAIT;
    if (is_like && (is_narrower(analysis, a, b) || is_narrower(analysis, b, a)))
        return is_narrower(analysis, a, b) && 1.5 * a->gain >= b->gain;
    bool is_same = (a->cause.path != NONE && a->cause.path == b->cause.path) ||
                   (is_like && strcmp(a->remedy.region, b->remedy.region) == 0);
    return is_same && tells_better(a, b);
}

static bool repeats_cause(const struct analysis *analysis, const struct finding *a,
                          const struct finding *b)
{
    return a->cause.path != NONE && a->cause.path == b->cause.path && repeats(analysis, a, b);
}

static void remove_finding(struct findings *findings, size_t index)
{
    finding_free(&findings->items[index]);
    findings->count--;
    memmove(&findings->items[index], &findings->items[index + 1],
            (findings->count - index) * sizeof *findings->items);
}

static void merge(struct findings *findings, const struct analysis *analysis,
                  bool (*explains)(const struct analysis *, const struct finding *,
                                   const struct finding *))
{
    for (size_t i = findings->count; i-- > 0;) {
        const struct finding *echo = &findings->items[i];
        struct finding *best = NULL;
        for (struct finding *other = findings->items; other < findings->items + findings->count;
             other++) {
            if (other != echo && explains(analysis, other, echo) &&
                (!best || tells_better(other, best)))
                best = other;
        }
        if (!best)
            continue;
        if (is_wait(echo))
            instr_vec_push(&best->echoes, echo->loss);
        instr_vec_each (loss, &echo->echoes)
            instr_vec_push(&best->echoes, *loss);
        remove_finding(findings, i);
    }
}

static double needed_gain(const struct finding *finding, const struct analysis *analysis)
{
    bool is_expected =
        is_cost(finding->loss.metric) && !instr_catalog_within(finding->loss.metric, METRIC_MPI_IO);
    return fmax(NOISE * analysis_ticks(analysis),
                (is_expected ? NOTABLE_COST : NOTABLE_GAIN) * work_ticks(analysis));
}

/* To remove a cost gains about what it takes, with the waits that it causes. */
static bool is_hopeless(const struct finding *finding, const struct analysis *analysis)
{
    /* The launcher, not the program, decides who is late out of MPI_Init. */
    if (finding->cause.call != NONE)
        return analysis->tree.items[finding->cause.call].time_class == METRIC_MPI_INIT_EXIT;
    double longest = finding->loss.longest;
    instr_vec_each (echo, &finding->echoes)
        longest += echo->longest;
    return !is_wait(finding) && 2 * longest < needed_gain(finding, analysis);
}

void findings_sift(struct findings *findings, const struct analysis *analysis)
{
    merge(findings, analysis, holds_up);
    for (size_t i = findings->count; i-- > 0;) {
        if (is_hopeless(&findings->items[i], analysis))
            remove_finding(findings, i);
    }
}

void findings_unite(struct findings *findings, const struct analysis *analysis)
{
    merge(findings, analysis, repeats_cause);
}

/* Work that only some ranks do also leaves their threads idle. Then the ranks come first. */
static bool goes_before(const struct finding *a, const struct finding *b,
                        const struct analysis *analysis)
{
    const struct finding *wait = is_wait(a) ? a : b, *idle = is_wait(a) ? b : a;
    if (idle->loss.metric == METRIC_IDLE_THREADS &&
        instr_catalog_within(wait->loss.metric, METRIC_MPI) && wait->cause.path != NONE &&
        (path_holds(analysis, wait->cause.path, idle->reach) ||
         path_holds(analysis, idle->reach, wait->cause.path)) &&
        2.2 * wait->gain >= idle->gain)
        return a == wait;
    return a->gain > b->gain;
}

void findings_rank(struct findings *findings, const struct analysis *analysis)
{
    merge(findings, analysis, repeats);
    for (size_t i = findings->count; i-- > 0;) {
        if (findings->items[i].gain < needed_gain(&findings->items[i], analysis))
            remove_finding(findings, i);
    }
    struct finding *items = findings->items;
    for (size_t i = 1; i < findings->count; i++) {
        struct finding next = items[i];
        size_t at = i;
        for (; at > 0 && goes_before(&next, &items[at - 1], analysis); at--)
            items[at] = items[at - 1];
        items[at] = next;
    }
    while (findings->count > MAX_FINDINGS)
        remove_finding(findings, findings->count - 1);
}
