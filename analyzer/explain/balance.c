/* What balance=REGION does to each location's work.
 *
 * Work cannot move past a moment at which the whole job is in step, so those moments cut the run
 * into EPOCHS, which are evened out one by one. Within an epoch, a PIECE is a location's time in
 * the region between two of its calls. */
#include "analyzer/explain/replay.h"

#include "analyzer/match/match.h"

#include <math.h>

/* Of the most work that a location has in an epoch, and of the epoch's usual piece. */
static const double CRUMBS = 0.02;

struct piece {
    uint32_t call, epoch; /* the call that it leads up to */
    instr_ticks ticks;
};

struct epoch {
    instr_ticks end;
    double work, most;    /* in all, and on one location */
    double squares;       /* of the pieces */
    double busy;          /* locations with work */
    uint32_t piece_count; /* on each busy location; NONE if they differ */
    uint32_t first_sum;
};

/* The work inside parallel regions, which threads share, or that outside, which ranks share. */
struct plan {
    const struct analysis *analysis;
    const struct scenario *scenario;
    bool in_parallel;
    double *shares; /* by path: 1 if it is a part of that work, else 0 */
    INSTR_VEC(struct epoch) epochs;
    INSTR_VEC(struct piece) pieces; /* of each location in turn */
    size_t *first_pieces;           /* by location, and one more */
    instr_ticks *sums;              /* of each epoch's first pieces, second pieces and so on */
    double *helpers;                /* by epoch: what the locations without work could take over */
    bool on_other_threads;          /* than masters */
};

static int compare_epochs(const void *left, const void *right)
{
    return INSTR_COMPARE(((const struct epoch *)left)->end, ((const struct epoch *)right)->end);
}

static uint32_t first_master(const struct analysis *analysis)
{
    uint32_t index = 0;
    while (index + 1 < analysis->trace->location_count && !is_master(analysis, index))
        index++;
    return index;
}

/* The first master is in every meeting of the whole job, so its holder knows them all. */
static void find_epochs(struct plan *plan)
{
    const struct analysis *analysis = plan->analysis;
    uint32_t witness = first_master(analysis);
    bool is_alone = analysis->master_count <= 1, is_sorted = true;
    uint32_t all = is_alone ? analysis_largest_pool(analysis) : analysis->master_count;
    instr_vec_each (meeting, &analysis->meetings) {
        if (!meeting->binds_all || !meeting->is_point || meeting->size < all || all < 2 ||
            is_team_meeting(meeting->kind) != is_alone ||
            process_of(analysis, member_of(analysis, meeting, 0)->start.location) !=
                process_of(analysis, witness))
            continue;
        is_sorted &=
            plan->epochs.count == 0 || instr_vec_last(&plan->epochs).end <= meeting->last_enter;
        instr_vec_push(&plan->epochs, (struct epoch){.end = meeting->last_enter});
    }
    if (!is_sorted)
        instr_vec_sort(&plan->epochs, compare_epochs);
    instr_vec_push(&plan->epochs, (struct epoch){.end = UINT64_MAX});
    exchange_broadcast_vec(analysis->share.exchange, holder_of(analysis, witness), &plan->epochs);
}

/* The epoch that holds `time`. It is no earlier than `from`, and mostly near it. */
static uint32_t epoch_at(const struct plan *plan, uint32_t from, instr_ticks time)
{
    const struct epoch *epochs = plan->epochs.items;
    while (epochs[from].end < time) {
        size_t step = 1;
        while (from + 2 * step < plan->epochs.count && epochs[from + 2 * step].end < time)
            step *= 2;
        from += step;
    }
    return from;
}

static bool is_planned(const struct plan *plan, uint32_t path)
{
    return plan->scenario->changes[path].is_balanced &&
           plan->analysis->tree.items[path].in_parallel == plan->in_parallel;
}

static void find_pieces(struct plan *plan, const struct location *location)
{
    uint32_t epoch = 0;
    double *blend = location_blend(location, plan->shares);
    for (uint32_t call = 1; call < location->calls.count; call++) {
        double ticks = 0;
        for (uint32_t i = slices_begin(location, call); i < location->calls.items[call].slices_end;
             i++) {
            struct slice slice = location->slices.items[i];
            ticks += (double)slice.ticks * (plan->shares[location->paths.items[slice.path].global] +
                                            blend_at(location, blend, i));
        }
        if (ticks < 1)
            continue;
        epoch = epoch_at(plan, epoch, location->calls.items[call - 1].leave + 1);
        instr_vec_push(&plan->pieces, (struct piece){call, epoch, (instr_ticks)ticks});
    }
    free(blend);
}

/* How many of a location's pieces, from `first` on, lie in the same epoch. */
static uint32_t count_pieces(const struct plan *plan, uint32_t location, size_t first)
{
    size_t end = first;
    while (end < plan->first_pieces[location + 1] &&
           plan->pieces.items[end].epoch == plan->pieces.items[first].epoch)
        end++;
    return end - first;
}

static double total_of(const struct piece *pieces, uint32_t count)
{
    double total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += (double)pieces[i].ticks;
    return total;
}

static void join_epochs(void *item, const void *later)
{
    struct epoch *epoch = item;
    const struct epoch *more = later;
    if (more->busy > 0)
        epoch->piece_count =
            epoch->busy == 0 || epoch->piece_count == more->piece_count ? more->piece_count : NONE;
    epoch->busy += more->busy;
    epoch->work += more->work;
    epoch->most = fmax(epoch->most, more->most);
    epoch->squares += more->squares;
}

static void add_pieces(struct plan *plan, const struct piece *pieces, uint32_t count)
{
    struct epoch own = {.work = total_of(pieces, count), .busy = 1, .piece_count = count};
    own.most = own.work;
    for (uint32_t i = 0; i < count; i++)
        own.squares += (double)pieces[i].ticks * (double)pieces[i].ticks;
    join_epochs(&plan->epochs.items[pieces->epoch], &own);
}

/* Loops over each location's pieces in one epoch: `count` of them, from `at` on. */
#define each_run_of_pieces(location, at, count, plan)           \
    each_held_location (location, (plan)->analysis)             \
        for (size_t at = (plan)->first_pieces[location], count; \
             at < (plan)->first_pieces[(location) + 1] &&       \
             (count = count_pieces(plan, location, at));        \
             at += count)

static void sum_epochs(struct plan *plan)
{
    instr_vec_each (epoch, &plan->epochs)
        *epoch = (struct epoch){.end = epoch->end};
    each_run_of_pieces (location, at, count, plan)
        add_pieces(plan, &plan->pieces.items[at], count);
    exchange_combine(plan->analysis->share.exchange, plan->epochs.items, plan->epochs.count,
                     sizeof(struct epoch), join_epochs);
}

static void sum_like_pieces(struct plan *plan)
{
    size_t sums = 0;
    instr_vec_each (epoch, &plan->epochs) {
        epoch->first_sum = sums;
        sums += epoch->piece_count == NONE ? 0 : epoch->piece_count;
    }
    plan->sums = instr_alloc(sums, sizeof *plan->sums);
    each_run_of_pieces (location, at, count, plan) {
        const struct piece *pieces = &plan->pieces.items[at];
        const struct epoch *epoch = &plan->epochs.items[pieces->epoch];
        for (uint32_t i = 0; epoch->piece_count != NONE && i < count; i++)
            plan->sums[epoch->first_sum + i] += pieces[i].ticks;
    }
    exchange_sum(plan->analysis->share.exchange, plan->sums, sums);
}

/* The length below which one location's pieces are crumbs: short ones that add up to little. */
static double crumb_limit(const struct epoch *epoch, const struct piece *pieces, uint32_t count)
{
    if (epoch->piece_count != NONE)
        return 0;
    if (total_of(pieces, count) < CRUMBS * epoch->most)
        return INFINITY;
    double limit = CRUMBS * epoch->squares / epoch->work, sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += (double)pieces[i].ticks < limit ? (double)pieces[i].ticks : 0;
    return sum < CRUMBS * epoch->most ? limit : 0;
}

/* The gaps between calls that follow each other keep pieces from matching, and do not show where a
 * location would do its share of the work. Returns whether any were dropped. */
static bool drop_crumbs(struct plan *plan)
{
    struct piece *pieces = plan->pieces.items;
    size_t kept = 0, at = 0;
    each_held_location (i, plan->analysis) {
        while (at < plan->first_pieces[i + 1]) {
            uint32_t count = count_pieces(plan, i, at);
            double limit = crumb_limit(&plan->epochs.items[pieces[at].epoch], pieces + at, count);
            for (; count > 0; count--, at++) {
                if ((double)pieces[at].ticks >= limit)
                    pieces[kept++] = pieces[at];
            }
        }
        plan->first_pieces[i + 1] = kept;
    }
    plan->pieces.count = kept;
    return exchange_any(plan->analysis->share.exchange, kept < at);
}

/* A peer that has none of the work can take some over, as far as it waited meanwhile. */
static void add_helper(struct plan *plan, uint32_t index)
{
    const struct analysis *analysis = plan->analysis;
    const struct location *location = &analysis->locations[index];
    size_t piece = plan->first_pieces[index], end = plan->first_pieces[index + 1];
    const struct wait *wait = location->waits.items;
    double grain = exact_grain(2.0 * analysis->trace->location_count);
    for (uint32_t at = 0, left = location->waits.count; left > 0;) {
        at = epoch_at(plan, at, location->calls.items[wait->call].enter + wait->ticks);
        struct epoch *epoch = &plan->epochs.items[at];
        double waited = 0, threads = 1;
        for (; left > 0 && location->calls.items[wait->call].enter + wait->ticks <= epoch->end;
             left--, wait++) {
            uint32_t path = location->paths.items[location->calls.items[wait->call].path].global;
            if (plan->in_parallel && !analysis->tree.items[path].in_parallel)
                threads = 1 + location->facts.workers;
            waited += (double)wait->ticks;
        }
        while (piece < end && plan->pieces.items[piece].epoch < at)
            piece++;
        if (epoch->busy > 0 && (piece == end || plan->pieces.items[piece].epoch != at))
            plan->helpers[at] +=
                exact_round(threads * fmin(1, waited * epoch->busy / epoch->work), grain);
    }
}

static bool is_peer(const struct plan *plan, uint32_t index)
{
    if (is_master(plan->analysis, index))
        return plan->in_parallel || !plan->on_other_threads;
    return plan->in_parallel && plan->analysis->locations[index].paths.master != NONE;
}

/* Piece by piece if the locations have equally many, and otherwise in total. */
static void even_out(const struct plan *plan, const struct piece *pieces, uint32_t count,
                     double *changes)
{
    const struct epoch *epoch = &plan->epochs.items[pieces->epoch];
    double sharers = fmin(epoch->busy + plan->helpers[pieces->epoch], plan->analysis->thread_count);
    double total = total_of(pieces, count);
    for (uint32_t i = 0; i < count; i++) {
        double ticks = (double)pieces[i].ticks;
        double all = epoch->piece_count == NONE ? epoch->work * ticks / total
                                                : (double)plan->sums[epoch->first_sum + i];
        changes[pieces[i].call] += all / sharers - ticks;
    }
}

static void carry_out(struct plan *plan, double *const *changes)
{
    const struct analysis *analysis = plan->analysis;
    find_epochs(plan);
    size_t most = 0;
    each_held_location (i, analysis)
        most += analysis->locations[i].slices.count;
    bulk_expect(&plan->pieces, most / 2);
    each_held_location (i, analysis) {
        if (is_thread(analysis, i))
            find_pieces(plan, &analysis->locations[i]);
        plan->first_pieces[i + 1] = plan->pieces.count;
        plan->on_other_threads |=
            plan->first_pieces[i] < plan->pieces.count && !is_master(analysis, i);
    }
    plan->on_other_threads = exchange_any(analysis->share.exchange, plan->on_other_threads);
    sum_epochs(plan);
    if (drop_crumbs(plan))
        sum_epochs(plan);
    sum_like_pieces(plan);
    plan->helpers = instr_alloc(plan->epochs.count, sizeof *plan->helpers);
    each_held_location (i, analysis)
        if (is_peer(plan, i))
            add_helper(plan, i);
    exchange_sum_real(analysis->share.exchange, plan->helpers, plan->epochs.count);
    each_run_of_pieces (location, at, count, plan)
        even_out(plan, &plan->pieces.items[at], count, changes[location]);
}

void balance_work(const struct analysis *analysis, const struct scenario *scenario,
                  double *const *changes)
{
    for (int in_parallel = 0; in_parallel <= 1; in_parallel++) {
        struct plan plan = {analysis, scenario, .in_parallel = in_parallel};
        bool has_work = false;
        for (uint32_t i = 0; i < analysis->tree.count; i++)
            has_work |= is_planned(&plan, i);
        if (!has_work)
            continue;
        plan.first_pieces = instr_alloc(analysis->trace->location_count + 1, sizeof(size_t));
        plan.shares = instr_alloc(analysis->tree.count, sizeof *plan.shares);
        for (uint32_t i = 0; i < analysis->tree.count; i++)
            plan.shares[i] = is_planned(&plan, i);
        carry_out(&plan, changes);
        free(plan.shares);
        free(plan.first_pieces);
        instr_vec_free(&plan.epochs);
        instr_vec_free(&plan.pieces);
        free(plan.sums);
        free(plan.helpers);
    }
}
