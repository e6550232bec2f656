/* Delay costs. Waits are taken from last to first. A wait is shared out over what its cause did
 * more than the waiter since they were last in step, and over the cause's own waits in that time,
 * which pass their share on when their turn comes.
 *
 * A cost keeps the LABEL of the wait at the end of its chain. */
#include "analyzer/explain/explain.h"

#include "analyzer/explain/lateness.h"
#include "analyzer/part.h"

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

/* Each wait of a range inherits a multiple of its own length. Only the ends of the range are
 * marked, with the change of that multiple. */
struct mark {
    struct costs change;
    int32_t ranges; /* opened less closed; while unused, the next free mark */
};

struct heir {
    uint32_t remaining; /* waits not yet taken */
    uint32_t *marks;    /* by wait; 0 for none */
    int64_t ranges;
    struct costs multiple;
};

struct accounting {
    struct analysis *analysis;
    struct suspect *suspects;
    double unsampled[MAX_SUSPECTS]; /* the cost since each one's last small exhibit */
    struct witness *witnesses[MAX_SUSPECTS];
    size_t suspect_count;
    uint8_t label_of[METRIC_COUNT]; /* of the wait metrics */
    uint16_t label_metrics[PATTERN_LABELS];

    struct heir *heirs;
    INSTR_VEC(struct mark) marks;
    uint32_t free_mark;
};

static inline void costs_add(struct costs *costs, uint32_t label, double value)
{
    costs->of[label] = costs->mask >> label & 1 ? costs->of[label] + value : value;
    costs->mask |= 1u << label;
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
    each_label(label, multiple) costs_add(&mark->change, label, sign * multiple->of[label]);
}

static void bequeath(struct accounting *accounting, const struct lateness *lateness,
                     const struct costs *multiple)
{
    struct heir *heir = &accounting->heirs[lateness->wait.cause.location];
    uint32_t first = lateness->first_wait, end = lateness->end_wait;
    if (end > heir->remaining) /* only where a cycle was cut */
        end = heir->remaining;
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
        each_label(label, &mark->change) costs_add(&heir->multiple, label, mark->change.of[label]);
        heir->ranges += mark->ranges;
        if (heir->ranges == 0) /* which also drops the rounding errors */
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
        if (heir->multiple.of[label] > 1e-12)
            costs_add(inherited, label, heir->multiple.of[label] * (double)wait->ticks);
    }
    uint32_t workers = accounting->analysis->locations[lateness->waiter].facts.workers;
    if (workers > 0 && !accounting->analysis->tree.items[global_path].in_parallel)
        costs_add(inherited, IDLE_LABEL, weight * workers * (double)wait->ticks);
}

/* Small costs add up until they are worth an exhibit. How much that takes varies, or the sample
 * would fall into step with the program's loop. */
static void consider_exhibit(struct suspect *suspect, double *unsampled,
                             const struct lateness *lateness, double cost)
{
    double stride = suspect->ticks / EXHIBITS;
    if (cost < stride) {
        double jitter = (double)((uint32_t)suspect->exhibits.count * 0x9E3779B9u) * 0x1p-32;
        if ((*unsampled += cost) < stride * (0.5 + jitter))
            return;
        cost = *unsampled;
        *unsampled = 0;
    }
    instr_vec_push(&suspect->exhibits,
                   (struct exhibit){lateness->waiter, lateness->wait, lateness->opening, cost,
                                    lateness->working});
}

static inline void charge(struct accounting *accounting, const struct lateness *lateness,
                          const struct excess *excesses, uint32_t label, int term, double multiple)
{
    struct location *location = &accounting->analysis->locations[lateness->wait.cause.location];
    if (label < PATTERN_LABELS) {
        double *cells = location_column(location, accounting->label_metrics[label] + term);
        for (uint32_t i = 0; i < lateness->excess_count; i++)
            cells[excesses[i].path] += multiple * excesses[i].ticks;
    } else if (lateness->excess_count > 0) {
        struct suspect *suspect = &accounting->suspects[label - PATTERN_LABELS];
        /* A fair queue holds a turn of each thread at most. The rest was not this holder's doing.
         */
        if (wait_states[lateness->wait.metric].rule == RULE_WHILE_HELD)
            multiple =
                fmin(multiple, accounting->analysis->thread_count *
                                   fmax(1, part_wait_share(accounting->analysis, lateness->waiter,
                                                           &lateness->wait)));
        for (uint32_t i = 0; i < lateness->excess_count; i++)
            suspect->blame[location->paths.items[excesses[i].path].global] +=
                multiple * excesses[i].ticks;
        witness_add(accounting->witnesses[label - PATTERN_LABELS], lateness, multiple);
        consider_exhibit(suspect, &accounting->unsampled[label - PATTERN_LABELS], lateness,
                         multiple * lateness->working);
    }
}

static void split_origin(struct location *location, const struct wait *wait, uint32_t path,
                         double indirect, double weight)
{
    bool of_sender = wait->metric == METRIC_LATE_SENDER;
    if (!of_sender && wait->metric != METRIC_LATE_RECEIVER)
        return;
    indirect = indirect < (double)wait->ticks ? indirect : (double)wait->ticks;
    location_add(location, of_sender ? METRIC_INDIRECT_LATE_SENDER : METRIC_INDIRECT_LATE_RECEIVER,
                 path, weight * indirect);
    location_add(location, of_sender ? METRIC_DIRECT_LATE_SENDER : METRIC_DIRECT_LATE_RECEIVER,
                 path, weight * ((double)wait->ticks - indirect));
}

/* The labels that the wait itself starts. */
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

static void account_for(struct accounting *accounting, const struct lateness *lateness,
                        const struct excess *excesses)
{
    struct costs inherited, multiple;
    struct location *location = &accounting->analysis->locations[lateness->waiter];
    const struct wait *wait = &lateness->wait;
    uint32_t path = lateness->path, global_path = location->paths.items[path].global;
    double weight = part_wait_share(accounting->analysis, lateness->waiter, wait);
    inherit(accounting, lateness, global_path, weight, &inherited);

    double waited = (double)wait->ticks, total = lateness->working + lateness->waiting;
    if (total == 0) {
        split_origin(location, wait, path, 0, weight);
        waited *= weight;
        each_label(label, &inherited) waited += label < PATTERN_LABELS ? inherited.of[label] : 0;
        location_add(location, METRIC_DELAY_UNEXPLAINED, path, waited);
        return;
    }

    /* A message's partner answers for no more than it was late; the rest has no cause. */
    enum instr_metric delay = wait_states[wait->metric].delay;
    double per_tick = 1 / total, share = waited * per_tick;
    if (waited > total &&
        (delay == METRIC_DELAY_LATE_SENDER || delay == METRIC_DELAY_LATE_RECEIVER)) {
        location_add(location, METRIC_DELAY_UNEXPLAINED, path, weight * (waited - total));
        share = 1;
    }
    split_origin(location, wait, path, share * lateness->waiting, weight);
    share *= weight;

    multiple.mask = weight > 0 ? own_labels(accounting, wait, global_path) : 0;
    each_label(label, &multiple)
    {
        multiple.of[label] = share;
        charge(accounting, lateness, excesses, label, SHORT_TERM, share);
    }
    each_label(label, &inherited)
    {
        costs_add(&multiple, label, inherited.of[label] * per_tick);
        charge(accounting, lateness, excesses, label, LONG_TERM, inherited.of[label] * per_tick);
    }
    if (lateness->waiting > 0)
        bequeath(accounting, lateness, &multiple);
}

static void account_for_batch(void *context, const struct lateness_batch *batch)
{
    const struct excess *excesses = batch->excesses.items;
    instr_vec_each (lateness, &batch->waits) {
        account_for(context, lateness, excesses);
        excesses += lateness->excess_count;
    }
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

void explain_delays(struct analysis *analysis, struct suspect *suspects, size_t count)
{
    uint32_t location_count = analysis->trace->location_count;
    struct accounting accounting = {
        .analysis = analysis,
        .suspects = suspects,
        .suspect_count = count,
        .heirs = instr_alloc(location_count, sizeof *accounting.heirs),
    };
    instr_vec_add(&accounting.marks);
    assign_labels(&accounting);
    for (size_t i = 0; i < count; i++) {
        suspects[i].blame = instr_alloc(analysis->tree.count, sizeof(double));
        accounting.witnesses[i] = witness_new(analysis);
    }
    for (uint32_t i = 0; i < location_count; i++) {
        struct location *location = &analysis->locations[i];
        accounting.heirs[i].remaining = location->waits.count;
        /* Written at once: reading a fresh page first would make it fault twice. */
        size_t size = location->waits.count * sizeof(uint32_t);
        accounting.heirs[i].marks = memset(instr_alloc(1, size), 0, size);
        if (location->facts.workers > 0)
            charge_idle_threads(analysis, i);
    }

    lateness_measure(analysis, account_for_batch, &accounting);
    for (size_t i = 0; i < count; i++)
        suspects[i].evidence = witness_conclude(accounting.witnesses[i], suspects[i].blame);

    for (uint32_t i = 0; i < location_count; i++)
        free(accounting.heirs[i].marks);
    free(accounting.heirs);
    instr_vec_free(&accounting.marks);
}
