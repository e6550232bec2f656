/* Delay costs. Waits are taken from last to first. A wait is shared out over what its cause did
 * more than the waiter since they were last in step, and over the cause's own waits in that time,
 * which pass their share on when their turn comes.
 *
 * A cost keeps the LABEL of the wait at the end of its chain. The waiter's holder makes a CLAIM of
 * the costs, and the cause's holder settles it. All sums are exact, since claims come in any order.
 */
#include "analyzer/explain/explain.h"

#include "analyzer/explain/lateness.h"
#include "analyzer/part.h"
#include "common/mail.h"

#include <assert.h>
#include <math.h>

/* A pattern's label stands for one delay metric. The labels after the patterns' are the suspects'.
 */
enum { PATTERN_LABELS = 20, IDLE_LABEL = 0, LABELS = PATTERN_LABELS + MAX_SUSPECTS };
_Static_assert(LABELS <= 32, "the masks of labels are too narrow");

/* A suspect gets about this many exhibits at the most. */
enum { EXHIBITS = 1024 };

enum { SHORT_TERM = 1, LONG_TERM = 2 };

/* A number for each label in `mask`. The others are undefined. */
struct costs {
    uint32_t mask;
    double of[LABELS];
};

#define each_label(label, costs)                                                               \
    for (uint32_t rest_ = (costs)->mask, label; rest_ && (label = __builtin_ctz(rest_), true); \
         rest_ &= rest_ - 1)

struct multiples {
    uint32_t mask;
    struct exact of[LABELS];
};

struct claim {
    double weight;
    uint32_t own_labels; /* that the wait itself starts */
    struct costs inherited;
};

/* What the cause's holder adds to a waiter's cell. */
struct refund {
    uint32_t location, path, column;
    double ticks;
};

/* Each wait of a range inherits a multiple of its own length. Only the ends of the range are
 * marked, with the change of that multiple. */
struct mark {
    struct multiples change;
    int32_t ranges; /* opened less closed; while unused, the next free mark */
};

struct heir {
    uint32_t remaining; /* waits not yet taken */
    uint32_t *marks;    /* by wait; 0 for none */
    int64_t ranges;
    struct multiples multiple;
};

struct accounting {
    struct analysis *analysis;
    struct suspect *suspects;
    double grain;
    struct witness *witnesses[MAX_SUSPECTS];
    size_t suspect_count;
    uint8_t label_of[METRIC_COUNT]; /* of the wait metrics */
    uint16_t label_metrics[PATTERN_LABELS];

    struct heir *heirs;
    INSTR_VEC(struct mark) marks;
    uint32_t free_mark;
    INSTR_VEC(struct refund) refunds; /* for other holders */
    struct instr_map refund_of_cell;  /* 1 + an index */
};

static inline void costs_add(struct costs *costs, uint32_t label, double value)
{
    costs->of[label] = costs->mask >> label & 1 ? costs->of[label] + value : value;
    costs->mask |= 1u << label;
}

static inline void multiples_add(struct multiples *sum, uint32_t label, struct exact value,
                                 int sign)
{
    if (!(sum->mask >> label & 1))
        sum->of[label] = (struct exact){0};
    exact_add(&sum->of[label], value, sign);
    sum->mask |= 1u << label;
}

static inline void add_mark(struct accounting *accounting, uint32_t *slot,
                            const struct costs *multiple, int sign)
{
    if (*slot == 0) {
        if (accounting->free_mark == 0) {
            accounting->free_mark = accounting->marks.count;
            instr_vec_add(&accounting->marks);
        }
        *slot = accounting->free_mark;
        struct mark *fresh = &accounting->marks.items[*slot];
        accounting->free_mark = fresh->ranges;
        fresh->ranges = fresh->change.mask = 0;
    }
    struct mark *mark = &accounting->marks.items[*slot];
    mark->ranges += sign;
    each_label(label, multiple)
        multiples_add(&mark->change, label, exact_of(multiple->of[label]), sign);
}

static void bequeath(struct accounting *accounting, const struct lateness *lateness,
                     const struct costs *multiple)
{
    struct heir *heir = &accounting->heirs[lateness->wait.cause.location];
    uint32_t first = lateness->first_wait, end = lateness->end_wait;
    assert(end <= heir->remaining);
    if (first >= end)
        return;
    add_mark(accounting, &heir->marks[end - 1], multiple, 1);
    if (first > 0)
        add_mark(accounting, &heir->marks[first - 1], multiple, -1);
}

/* Takes the location's last remaining wait, and returns what it has inherited. */
static void inherit(struct accounting *accounting, const struct lateness *lateness,
                    uint32_t global_path, double weight, struct costs *inherited)
{
    struct heir *heir = &accounting->heirs[lateness->waiter];
    uint32_t slot = heir->marks[--heir->remaining];
    if (slot != 0) {
        struct mark *mark = &accounting->marks.items[slot];
        each_label(label, &mark->change)
            multiples_add(&heir->multiple, label, mark->change.of[label], 1);
        heir->ranges += mark->ranges;
        if (heir->ranges == 0)
            heir->multiple.mask = 0;
        mark->ranges = accounting->free_mark;
        accounting->free_mark = slot;
    }

    const struct wait *wait = &lateness->wait;
    inherited->mask = 0;
    if (!wait->is_traced)
        return;
    each_label(label, &heir->multiple)
    {
        double multiple = exact_value(heir->multiple.of[label]);
        if (multiple > 0)
            costs_add(inherited, label, multiple * (double)wait->ticks);
    }
    uint32_t workers = accounting->analysis->locations[lateness->waiter].facts.workers;
    if (workers > 0 && !accounting->analysis->tree.items[global_path].in_parallel)
        costs_add(inherited, IDLE_LABEL, weight * workers * (double)wait->ticks);
}

/* A small cost is taken by chance, as decided by the wait's place, and then stands for more. */
static void consider_exhibit(struct suspect *suspect, const struct lateness *lateness, int term,
                             double cost)
{
    double stride = suspect->ticks / EXHIBITS;
    uint64_t place = point_key((struct point){lateness->waiter, lateness->wait.call});
    if (cost < stride &&
        cost <= stride * 0x1p-32 * (double)(uint32_t)instr_hash(instr_hash(place) + (uint64_t)term))
        return;
    instr_vec_push(&suspect->exhibits,
                   (struct exhibit){lateness->waiter, lateness->wait, lateness->opening,
                                    fmax(cost, stride), lateness->working});
}

static inline void charge(struct accounting *accounting, const struct lateness *lateness,
                          const struct excess *excesses, const struct claim *claim, uint32_t label,
                          int term, double multiple)
{
    struct location *location = &accounting->analysis->locations[lateness->wait.cause.location];
    double grain = accounting->grain;
    if (label < PATTERN_LABELS) {
        double *cells = location_column(location, accounting->label_metrics[label] + term);
        for (uint32_t i = 0; i < lateness->excess_count; i++)
            cells[excesses[i].path] += exact_round(multiple * excesses[i].ticks, grain);
    } else if (lateness->excess_count > 0) {
        struct suspect *suspect = &accounting->suspects[label - PATTERN_LABELS];
        /* A fair queue holds a turn of each thread at most. The rest was not this holder's doing.
         */
        if (wait_states[lateness->wait.metric].rule == RULE_WHILE_HELD)
            multiple = fmin(multiple, accounting->analysis->thread_count * fmax(1, claim->weight));
        for (uint32_t i = 0; i < lateness->excess_count; i++)
            suspect->blame[location->paths.items[excesses[i].path].global] +=
                exact_round(multiple * excesses[i].ticks, grain);
        witness_add(accounting->witnesses[label - PATTERN_LABELS], lateness, multiple);
        consider_exhibit(suspect, lateness, term, multiple * lateness->working);
    }
}

static void refund(struct accounting *accounting, const struct lateness *lateness,
                   enum instr_metric column, double ticks)
{
    struct analysis *analysis = accounting->analysis;
    ticks = exact_round(ticks, accounting->grain);
    if (holds_location(analysis, lateness->waiter)) {
        location_add(&analysis->locations[lateness->waiter], column, lateness->path, ticks);
        return;
    }
    uint64_t cell = (uint64_t)lateness->waiter << 40 | (uint64_t)column << 24 | lateness->path;
    instr_map_item(&accounting->refund_of_cell, cell, &accounting->refunds,
                   {lateness->waiter, lateness->path, column, 0})
        ->ticks += ticks;
}

static void pay_refunds(struct accounting *accounting)
{
    struct analysis *analysis = accounting->analysis;
    struct mail mail = mail_new(analysis->share.exchange);
    instr_vec_each (due, &accounting->refunds)
        mail_post(&mail, holder_of(analysis, due->location), *due);
    mail_deliver(&mail, false);
    mail_each (const struct refund, due, &mail)
        location_add(&analysis->locations[due->location], due->column, due->path, due->ticks);
    mail_free(&mail);
    instr_vec_free(&accounting->refunds);
    instr_map_free(&accounting->refund_of_cell);
}

static void split_origin(struct accounting *accounting, const struct lateness *lateness,
                         double indirect, double weight)
{
    const struct wait *wait = &lateness->wait;
    bool of_sender = wait->metric == METRIC_LATE_SENDER;
    if (!of_sender && wait->metric != METRIC_LATE_RECEIVER)
        return;
    indirect = indirect < (double)wait->ticks ? indirect : (double)wait->ticks;
    refund(accounting, lateness,
           of_sender ? METRIC_INDIRECT_LATE_SENDER : METRIC_INDIRECT_LATE_RECEIVER,
           weight * indirect);
    refund(accounting, lateness,
           of_sender ? METRIC_DIRECT_LATE_SENDER : METRIC_DIRECT_LATE_RECEIVER,
           weight * ((double)wait->ticks - indirect));
}

static uint32_t own_labels(const struct accounting *accounting, const struct wait *wait,
                           uint32_t global_path)
{
    uint32_t mask = 1u << accounting->label_of[wait->metric];
    for (size_t i = 0; i < accounting->suspect_count; i++) {
        const struct suspect *suspect = &accounting->suspects[i];
        if (suspect->metric == wait->metric &&
            (suspect->path == NONE || suspect->path == global_path))
            mask |= 1u << (PATTERN_LABELS + i);
    }
    return mask;
}

static void make_claim(struct accounting *accounting, const struct lateness *lateness,
                       struct claim *claim)
{
    const struct analysis *analysis = accounting->analysis;
    uint32_t global_path = analysis->paths[lateness->waiter]->items[lateness->path].global;
    claim->weight = part_wait_share(analysis, lateness->waiter, &lateness->wait);
    claim->own_labels =
        claim->weight > 0 ? own_labels(accounting, &lateness->wait, global_path) : 0;
    inherit(accounting, lateness, global_path, claim->weight, &claim->inherited);
}

static void settle(struct accounting *accounting, const struct lateness *lateness,
                   const struct excess *excesses, const struct claim *claim)
{
    const struct wait *wait = &lateness->wait;
    const struct costs *inherited = &claim->inherited;
    double weight = claim->weight, waited = (double)wait->ticks;
    double total = lateness->working + lateness->waiting;
    if (total == 0) {
        split_origin(accounting, lateness, 0, weight);
        waited *= weight;
        each_label(label, inherited) waited += label < PATTERN_LABELS ? inherited->of[label] : 0;
        refund(accounting, lateness, METRIC_DELAY_UNEXPLAINED, waited);
        return;
    }

    /* A message's partner answers for no more than it was late; the rest has no cause. */
    enum instr_metric delay = wait_states[wait->metric].delay;
    double per_tick = 1 / total, share = waited * per_tick;
    if (waited > total &&
        (delay == METRIC_DELAY_LATE_SENDER || delay == METRIC_DELAY_LATE_RECEIVER)) {
        refund(accounting, lateness, METRIC_DELAY_UNEXPLAINED, weight * (waited - total));
        share = 1;
    }
    split_origin(accounting, lateness, share * lateness->waiting, weight);
    share *= weight;

    struct costs multiple;
    multiple.mask = claim->own_labels;
    each_label(label, &multiple)
    {
        multiple.of[label] = share;
        charge(accounting, lateness, excesses, claim, label, SHORT_TERM, share);
    }
    each_label(label, inherited)
    {
        double part = inherited->of[label] * per_tick;
        costs_add(&multiple, label, part);
        charge(accounting, lateness, excesses, claim, label, LONG_TERM, part);
    }
    if (lateness->waiting > 0)
        bequeath(accounting, lateness, &multiple);
}

static void account_for_batch(void *context, const struct lateness_batch *batch)
{
    const struct excess *excesses = batch->excesses.items;
    instr_vec_each (lateness, &batch->waits) {
        struct claim claim;
        make_claim(context, lateness, &claim);
        settle(context, lateness, excesses, &claim);
        excesses += lateness->excess_count;
    }
}

/* A claim on its way. A cost for each inherited label follows it. */
struct packed_claim {
    double weight;
    uint32_t own_labels, inherited;
};

static void post_claim(void *context, const struct lateness *lateness, struct mail *mail,
                       int holder)
{
    struct claim claim;
    make_claim(context, lateness, &claim);
    mail_post(mail, holder,
              (struct packed_claim){claim.weight, claim.own_labels, claim.inherited.mask});
    each_label(label, &claim.inherited) mail_post(mail, holder, claim.inherited.of[label]);
}

static const void *take_claim(void *context, const struct lateness *lateness,
                              const struct excess *excesses, const void *letter)
{
    const struct packed_claim *packed = letter;
    const double *cost = (const double *)(packed + 1);
    struct claim claim = {packed->weight, packed->own_labels, {.mask = packed->inherited}};
    each_label(label, &claim.inherited) claim.inherited.of[label] = *cost++;
    settle(context, lateness, excesses, &claim);
    return cost;
}

/* Whatever a master does outside parallel regions, other than wait, keeps its workers idle. */
static void charge_idle_threads(const struct analysis *analysis, uint32_t index)
{
    struct location *master = &analysis->locations[index];
    double *busy = instr_alloc(master->paths.count, sizeof *busy);
    instr_vec_each (wait, &master->waits)
        busy[master->calls.items[wait->call].path] -=
            wait->is_traced ? part_wait_share(analysis, index, wait) * (double)wait->ticks : 0;
    for (uint32_t i = PATH_ROOT; i < master->paths.count; i++) {
        const struct path *path = &master->paths.items[i];
        busy[i] += (double)path->time;
        if (busy[i] > 0 && !analysis->tree.items[path->global].in_parallel)
            location_add(master, METRIC_DELAY_OMP_IDLE_SHORT, i, master->facts.workers * busy[i]);
    }
    free(busy);
}

static void assign_labels(struct accounting *accounting)
{
    uint16_t *metrics = accounting->label_metrics;
    metrics[IDLE_LABEL] = METRIC_DELAY_OMP_IDLE;
    for (enum instr_metric wait = 0; wait < METRIC_COUNT; wait++) {
        uint8_t label = 0;
        while (metrics[label] && metrics[label] != wait_states[wait].delay) {
            label++;
            assert(label < PATTERN_LABELS);
        }
        metrics[accounting->label_of[wait] = label] = wait_states[wait].delay;
    }
}

static void open_account(struct accounting *accounting, uint32_t index)
{
    struct location *location = &accounting->analysis->locations[index];
    accounting->heirs[index].remaining = location->waits.count;
    /* Written at once: reading a fresh page first would make it fault twice. */
    size_t size = location->waits.count * sizeof(uint32_t);
    accounting->heirs[index].marks = memset(bulk_alloc(1, size), 0, size);
    if (location->facts.workers > 0)
        charge_idle_threads(accounting->analysis, index);
    double *unexplained = location->paths.columns[METRIC_DELAY_UNEXPLAINED];
    for (size_t i = 0; unexplained && i < location->paths.count; i++)
        unexplained[i] = exact_round(unexplained[i], accounting->grain);
}

static int compare_exhibits(const void *left, const void *right)
{
    const struct exhibit *a = left, *b = right;
    return a->waiter != b->waiter         ? INSTR_COMPARE(a->waiter, b->waiter)
           : a->wait.call != b->wait.call ? INSTR_COMPARE(a->wait.call, b->wait.call)
                                          : INSTR_COMPARE(a->cost, b->cost);
}

static void conclude(const struct analysis *analysis, struct suspect *suspect,
                     struct witness *witness)
{
    exchange_sum_real(analysis->share.exchange, suspect->blame, analysis->tree.count);
    exchange_join(analysis->share.exchange, &suspect->exhibits);
    instr_vec_sort(&suspect->exhibits, compare_exhibits);
    suspect->evidence = witness_conclude(witness, suspect->blame);
}

void explain_delays(struct analysis *analysis, struct suspect *suspects, size_t count)
{
    enum { MARGIN = 8 }; /* for estimates, and for workers that idle for a master which waits */
    struct accounting accounting = {
        .analysis = analysis,
        .suspects = suspects,
        .suspect_count = count,
        .grain = exact_grain((double)(analysis->end - analysis->begin) * MARGIN *
                             analysis->trace->location_count),
        .heirs = instr_alloc(analysis->trace->location_count, sizeof *accounting.heirs),
    };
    instr_vec_add(&accounting.marks);
    assign_labels(&accounting);
    for (size_t i = 0; i < count; i++) {
        suspects[i].blame = instr_alloc(analysis->tree.count, sizeof(double));
        accounting.witnesses[i] = witness_new(analysis);
    }
    each_held_location (i, analysis)
        open_account(&accounting, i);

    lateness_measure(
        analysis, &(struct lateness_taker){&accounting, account_for_batch, post_claim, take_claim});
    pay_refunds(&accounting);
    for (size_t i = 0; i < count; i++)
        conclude(analysis, &suspects[i], accounting.witnesses[i]);

    each_held_location (i, analysis)
        free(accounting.heirs[i].marks);
    free(accounting.heirs);
    instr_vec_free(&accounting.marks);
}
