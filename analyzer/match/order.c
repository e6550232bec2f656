/* Finds an order in which each call comes after those that it depends on. A location runs until it
 * needs a call that has not been reached, and is woken when that is. The enter of call k counts as
 * reached once the calls before k are done.
 *
 * Cycles are cut only when nobody at all can go on, so the cuts do not depend on who holds what. */
#include "analyzer/match/cycles.h"
#include "analyzer/match/tour.h"

/* A round ends after so many links, so that the others get something to do. */
enum { LINKS_IN_A_ROUND = 1 << 15 };

struct runner {
    uint32_t done, link;    /* the first link that is not known to be satisfied */
    size_t notice;          /* the next of its own among those that are `coming` */
    struct runner *waiters; /* for its calls: a skew heap, by `needs` */

    /* While it waits. */
    uint32_t needs;
    struct runner *next, *other; /* in a list; with both, in a heap */
};

/* How far a meeting has come. */
struct gate {
    struct runner *waiters;
    uint32_t entered;         /* the members held here that are known to have entered */
    uint32_t missing : 31;    /* of a spread one, those not reported yet; else 1 + its scout */
    uint32_t is_reported : 1; /* the others have been told of those held here */
};

struct ordering {
    struct analysis *analysis;
    struct runner *runners;
    struct runner *first_ready, *last_ready;
    struct gate *meetings;
    struct runner **far_waiters;     /* as `analysis->far`; `&reached` once it is */
    INSTR_VEC(struct notice) coming; /* by point. Each member of a spread meeting has one */
    struct mail mail;
    struct round round;
    size_t budget;
};

static struct runner reached;

static struct runner *runner_of(const struct ordering *ordering, uint32_t location)
{
    return &ordering->runners[location - ordering->analysis->share.band.first];
}

static uint32_t location_of(const struct ordering *ordering, const struct runner *runner)
{
    return ordering->analysis->share.band.first + (uint32_t)(runner - ordering->runners);
}

static void make_ready(struct ordering *ordering, struct runner *runner)
{
    runner->next = NULL;
    *(ordering->first_ready ? &ordering->last_ready->next : &ordering->first_ready) = runner;
    ordering->last_ready = runner;
}

static void wake_list(struct ordering *ordering, struct runner **list)
{
    for (struct runner *runner = *list, *next; runner; runner = next) {
        next = runner->next;
        make_ready(ordering, runner);
    }
    *list = NULL;
}

static void join_list(struct runner **list, struct runner *runner)
{
    runner->next = *list;
    *list = runner;
}

static struct runner *merge_heaps(struct runner *a, struct runner *b)
{
    struct runner *top = NULL, **place = &top;
    while (a && b) {
        struct runner *least = a->needs <= b->needs ? a : b;
        b = least == a ? b : a;
        a = least->other;
        least->other = least->next;
        *place = least;
        place = &least->next;
    }
    *place = a ? a : b;
    return top;
}

/* This and the next two return whether the runner may pass. If not, it will be woken. */
static bool pass_point(struct ordering *ordering, struct runner *runner, struct point near)
{
    if (!holds_location(ordering->analysis, near.location)) {
        struct runner **list = &ordering->far_waiters[near.call];
        if (*list != &reached)
            join_list(list, runner);
        return *list == &reached;
    }
    struct runner *other = runner_of(ordering, near.location);
    if (other->done >= near.call)
        return true;
    runner->needs = near.call;
    runner->next = runner->other = NULL;
    other->waiters = merge_heaps(other->waiters, runner);
    return false;
}

/* NULL if all that are held here have entered. */
static const struct member *first_missing(const struct ordering *ordering, uint32_t index)
{
    const struct meeting *meeting = &ordering->analysis->meetings.items[index];
    for (uint32_t *entered = &ordering->meetings[index].entered; *entered < meeting->held;
         ++*entered) {
        const struct member *member = member_of(ordering->analysis, meeting, *entered);
        if (runner_of(ordering, member->start.location)->done < member->start.call)
            return member;
    }
    return NULL;
}

/* Only one SCOUT follows the missing members, or each arrival would wake all that came before. */
static bool pass_meeting(struct ordering *ordering, struct runner *runner, uint32_t index)
{
    const struct meeting *meeting = &ordering->analysis->meetings.items[index];
    struct gate *gate = &ordering->meetings[index];
    uint32_t own = 1 + (uint32_t)(runner - ordering->runners);
    if (!meeting->is_spread) {
        const struct member *missing = first_missing(ordering, index);
        if (!missing) {
            wake_list(ordering, &gate->waiters);
            return true;
        }
        if (gate->missing == 0 || gate->missing == own) {
            gate->missing = own;
            return pass_point(ordering, runner, missing->start);
        }
    }
    if (gate->missing > 0)
        join_list(&gate->waiters, runner);
    return gate->missing == 0;
}

static bool pass_link(struct ordering *ordering, struct runner *runner, const struct link *link)
{
    struct dependence needed = link_precedence(ordering->analysis, link);
    if (needed.meeting != NONE)
        return pass_meeting(ordering, runner, needed.meeting);
    return needed.point.location == NONE || pass_point(ordering, runner, needed.point);
}

static void count_entered(struct ordering *ordering, uint32_t index, uint32_t members)
{
    struct gate *gate = &ordering->meetings[index];
    if ((gate->missing -= members) == 0)
        wake_list(ordering, &gate->waiters);
}

static void send_notice(struct ordering *ordering, const struct notice *notice)
{
    struct analysis *analysis = ordering->analysis;
    uint32_t members = 0;
    if (notice->holder == NONE) {
        if (ordering->meetings[notice->number].is_reported ||
            first_missing(ordering, notice->number))
            return;
        ordering->meetings[notice->number].is_reported = true;
        members = analysis->meetings.items[notice->number].held;
    }
    notice_post(&ordering->mail, analysis, notice, members);
    instr_vec_push(&analysis->order.notices, *notice);
    ordering->round.notices++;
}

static void tell_others(struct ordering *ordering, struct runner *runner, uint32_t index)
{
    while (runner->waiters && runner->waiters->needs <= runner->done) {
        struct runner *woken = runner->waiters;
        runner->waiters = merge_heaps(woken->next, woken->other);
        make_ready(ordering, woken);
    }
    for (; runner->notice < ordering->coming.count; runner->notice++) {
        const struct notice *notice = &ordering->coming.items[runner->notice];
        if (notice->at.location != index || notice->at.call > runner->done)
            break;
        send_notice(ordering, notice);
    }
}

/* Runs as far as it can, since long stretches are quicker to replay. */
static void advance(struct ordering *ordering, struct runner *runner)
{
    uint32_t index = location_of(ordering, runner), begin = runner->done;
    const struct location *location = &ordering->analysis->locations[index];
    for (; runner->link < location->links.count; runner->link++, ordering->budget--) {
        const struct link *link = &location->links.items[runner->link];
        runner->done = link->call;
        if (ordering->budget == 0)
            make_ready(ordering, runner);
        if (ordering->budget == 0 || !pass_link(ordering, runner, link))
            break;
    }
    if (runner->link == location->links.count)
        runner->done = location->calls.count;
    if (runner->done > begin) {
        instr_vec_push(&ordering->analysis->order.stretches, {index, begin, runner->done});
        ordering->round.stretches++;
    }
    tell_others(ordering, runner, index);
}

/* Returns whether any process may have more to do. */
static bool run_round(struct ordering *ordering)
{
    struct analysis *analysis = ordering->analysis;
    ordering->budget = is_shared(analysis) ? LINKS_IN_A_ROUND : UINT32_MAX / 2;
    while (ordering->first_ready && ordering->budget > 0) {
        struct runner *runner = ordering->first_ready;
        ordering->first_ready = runner->next;
        advance(ordering, runner);
    }
    instr_vec_push(&analysis->order.rounds, ordering->round);
    ordering->round = (struct round){0};
    bool goes_on =
        mail_deliver(&ordering->mail, ordering->first_ready || ordering->mail.posted > 0);
    mail_each (const struct report, report, &ordering->mail) {
        if (report->name.sequence == NONE) {
            wake_list(ordering, &ordering->far_waiters[report->name.ordinal]);
            ordering->far_waiters[report->name.ordinal] = &reached;
        } else if (meeting_named(analysis, report->name) != NONE) {
            count_entered(ordering, meeting_named(analysis, report->name), (uint32_t)report->value);
        }
    }
    return goes_on;
}

static struct standstill describe_standstill(const struct ordering *ordering, uint32_t index)
{
    const struct analysis *analysis = ordering->analysis;
    struct dependence needed = link_precedence(
        analysis, &analysis->locations[index].links.items[runner_of(ordering, index)->link]);
    struct standstill standstill = {index, needed.point.location, .is_strict = needed.is_strict};
    if (needed.meeting != NONE && analysis->meetings.items[needed.meeting].is_spread)
        standstill.meeting = analysis->meetings.items[needed.meeting].name;
    else if (needed.meeting != NONE && first_missing(ordering, needed.meeting))
        standstill.awaited = first_missing(ordering, needed.meeting)->start.location;
    return standstill;
}

static void find_absentees(const struct ordering *ordering, struct standstill *all, size_t count)
{
    uint64_t *from_end = instr_alloc(count, sizeof *from_end);
    for (size_t i = 0; i < count; i++) {
        uint32_t meeting =
            all[i].awaited == NONE ? meeting_named(ordering->analysis, all[i].meeting) : NONE;
        const struct member *missing = meeting == NONE ? NULL : first_missing(ordering, meeting);
        from_end[i] = NONE - (missing ? missing->start.location : all[i].awaited);
    }
    exchange_max(ordering->mail.exchange, from_end, count);
    for (size_t i = 0; i < count; i++)
        all[i].awaited = NONE - (uint32_t)from_end[i];
    free(from_end);
}

/* Empties the heap at a runner that stands still, and the list that it may be in. */
static void forget_waiters(struct ordering *ordering, struct runner *runner,
                           const struct link *link)
{
    const struct analysis *analysis = ordering->analysis;
    struct dependence needed = link_precedence(analysis, link);
    runner->waiters = NULL;
    if (needed.meeting != NONE) {
        ordering->meetings[needed.meeting].waiters = NULL;
        if (!analysis->meetings.items[needed.meeting].is_spread)
            ordering->meetings[needed.meeting].missing = 0;
    } else if (!holds_location(analysis, needed.point.location)) {
        ordering->far_waiters[needed.point.call] = NULL;
    }
}

/* Returns whether there were any. All that stood still then look again at what they need. */
static bool cut_cycles(struct ordering *ordering)
{
    struct analysis *analysis = ordering->analysis;
    INSTR_VEC(struct standstill) all = {0};
    each_held_location (i, analysis)
        if (runner_of(ordering, i)->link < analysis->locations[i].links.count)
            instr_vec_push(&all, describe_standstill(ordering, i));
    exchange_join(ordering->mail.exchange, &all);
    find_absentees(ordering, all.items, all.count);
    cycles_choose(all.items, all.count);
    instr_vec_each (standstill, &all) {
        if (!holds_location(analysis, standstill->location))
            continue;
        const struct location *location = &analysis->locations[standstill->location];
        struct runner *runner = runner_of(ordering, standstill->location);
        forget_waiters(ordering, runner, &location->links.items[runner->link]);
        make_ready(ordering, runner);
        if (!standstill->is_chosen)
            continue;
        *instr_map_slot(&analysis->order.let_go,
                        point_key((struct point){standstill->location, runner->done})) = true;
        while (runner->link < location->links.count &&
               location->links.items[runner->link].call == runner->done)
            runner->link++;
    }
    bool has_cut = all.count > 0;
    instr_vec_free(&all);
    return has_cut;
}

static int compare_notices(const void *left, const void *right)
{
    return INSTR_COMPARE(point_key(((const struct notice *)left)->at),
                         point_key(((const struct notice *)right)->at));
}

static bool take_orders(struct ordering *ordering, bool has_more)
{
    has_more = mail_deliver(&ordering->mail, has_more);
    mail_each (const struct notice, notice, &ordering->mail)
        instr_vec_push(&ordering->coming, *notice);
    return has_more;
}

/* Asks the holders of the calls that links need for a notice of each. */
static void order_notices(struct ordering *ordering)
{
    const struct analysis *analysis = ordering->analysis;
    bool *is_needed = instr_alloc(analysis->far.count, sizeof *is_needed);
    each_held_location (i, analysis) {
        instr_vec_each (link, &analysis->locations[i].links) {
            struct point near = link_precedence(analysis, link).point;
            if (near.location != NONE && !holds_location(analysis, near.location))
                is_needed[near.call] = true;
        }
    }
    for (uint32_t i = 0; i < analysis->far.count; i++) {
        struct point at = analysis->far.items[i];
        if (is_needed[i])
            mail_post(&ordering->mail, holder_of(analysis, at.location),
                      (struct notice){at, (uint32_t)ordering->mail.exchange->rank, i});
        if (mail_is_full(&ordering->mail))
            take_orders(ordering, true);
    }
    while (take_orders(ordering, false)) {
    }
    free(is_needed);
}

static void plan_notices(struct ordering *ordering)
{
    const struct analysis *analysis = ordering->analysis;
    order_notices(ordering);
    for (uint32_t i = 0; i < analysis->meetings.count; i++) {
        const struct meeting *meeting = &analysis->meetings.items[i];
        if (!meeting->is_spread || !meeting->binds_all || meeting->kind == MEETING_NONE)
            continue;
        ordering->meetings[i].missing = meeting->size;
        for (uint32_t k = 0; k < meeting->held; k++)
            instr_vec_push(&ordering->coming, {member_of(analysis, meeting, k)->start, NONE, i});
    }
    instr_vec_sort(&ordering->coming, compare_notices);
    for (size_t i = ordering->coming.count; i-- > 0;)
        runner_of(ordering, ordering->coming.items[i].at.location)->notice = i;
}

void order_calls(struct analysis *analysis)
{
    struct ordering ordering = {
        .analysis = analysis,
        .runners = instr_alloc(analysis->share.band.count, sizeof *ordering.runners),
        .meetings = bulk_alloc(analysis->meetings.count, sizeof *ordering.meetings),
        .far_waiters = (struct runner **)bulk_alloc(analysis->far.count, sizeof(struct runner *)),
        .mail = mail_new(analysis->share.exchange),
    };
    order_free(&analysis->order);
    size_t most = analysis->share.band.count;
    each_held_location (i, analysis) {
        most += analysis->locations[i].links.count;
        make_ready(&ordering, runner_of(&ordering, i));
    }
    bulk_expect(&analysis->order.stretches, most);
    if (is_shared(analysis))
        plan_notices(&ordering);
    while (run_round(&ordering) || cut_cycles(&ordering)) {
    }
    mail_free(&ordering.mail);
    instr_vec_free(&ordering.coming);
    free((void *)ordering.far_waiters);
    free(ordering.meetings);
    free(ordering.runners);
}
