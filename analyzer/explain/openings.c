/* Two locations were last in step at a meeting that both attended, or where one waited for the
 * other. Going through the calls in order of dependence, those are simply the latest seen. */
#include "analyzer/explain/intervals.h"

#include "analyzer/match/match.h"

/* The last meeting of so many different communicators or teams is remembered. */
enum { RECENT_MEETINGS = 8 };

struct history {
    uint32_t link, wait; /* the next to be seen */
    uint32_t count;
    struct recent {
        uint32_t meeting, series, call;
    } recent[RECENT_MEETINGS]; /* the latest first */
};

struct search {
    const struct analysis *analysis;
    struct history *histories;
    struct instr_map encounters; /* by pair of locations: a call on each, the lower one's first */
};

static uint64_t ordered_pair(bool is_ordered, uint32_t a, uint32_t b)
{
    return is_ordered ? (uint64_t)a << 32 | b : (uint64_t)b << 32 | a;
}

static uint64_t *encounter(struct search *search, uint32_t a, uint32_t b, bool create)
{
    uint64_t key = ordered_pair(a < b, a, b);
    uint64_t *found = instr_map_find(&search->encounters, key);
    return found || !create ? found : instr_map_slot(&search->encounters, key);
}

static void note_encounter(struct search *search, struct point a, struct point b)
{
    *encounter(search, a.location, b.location, true) =
        ordered_pair(a.location < b.location, a.call, b.call);
}

static void note_meeting(struct history *history, struct recent latest)
{
    uint32_t slot = 0;
    while (slot < history->count && history->recent[slot].series != latest.series)
        slot++;
    if (slot == RECENT_MEETINGS)
        slot--;
    else if (slot == history->count)
        history->count++;
    for (; slot > 0; slot--)
        history->recent[slot] = history->recent[slot - 1];
    history->recent[0] = latest;
}

/* Members are in order of location, except in nested teams. */
static uint32_t call_in_meeting(const struct analysis *analysis, const struct meeting *meeting,
                                uint32_t location)
{
    const struct member *members = member_of(analysis, meeting, 0);
    uint32_t guess = location - members[0].start.location;
    if (guess < meeting->size && members[guess].start.location == location)
        return members[guess].start.call;
    uint32_t low = 0, high = meeting->size;
    while (low < high) {
        uint32_t at = is_team_meeting(meeting->kind) ? low : low + (high - low) / 2;
        if (members[at].start.location == location)
            return members[at].start.call;
        if (at == low || members[at].start.location < location)
            low = at + 1;
        else
            high = at;
    }
    return NONE;
}

static struct opening last_in_step(struct search *search, uint32_t location,
                                   const struct wait *wait)
{
    struct opening opening = {0, 0, NONE};
    const uint64_t *calls = encounter(search, location, wait->cause.location, false);
    if (calls) {
        uint64_t own_first = ordered_pair(location < wait->cause.location, *calls >> 32, *calls);
        opening.own = own_first >> 32;
        opening.other = (uint32_t)own_first;
    }
    const struct history *history = &search->histories[location];
    for (uint32_t i = 0; i < history->count && history->recent[i].call > opening.own; i++) {
        const struct recent *recent = &history->recent[i];
        const struct meeting *meeting = &search->analysis->meetings.items[recent->meeting];
        uint32_t other = call_in_meeting(search->analysis, meeting, wait->cause.location);
        if (other < wait->cause.call)
            return (struct opening){recent->call, other, recent->meeting};
    }
    return opening;
}

/* Of the calls before `limit`, the last that its location had entered by `time`. */
static uint32_t call_before(const struct analysis *analysis, struct point limit, instr_ticks time)
{
    uint32_t count = calls_entered_by(&analysis->locations[limit.location], limit.call, time);
    return count > 0 ? count - 1 : 0;
}

struct opening opening_after(const struct analysis *analysis, uint32_t waiter,
                             const struct wait *wait, uint32_t call)
{
    instr_ticks time = call_at(analysis, (struct point){wait->cause.location, call})->leave;
    return (struct opening){call_before(analysis, (struct point){waiter, wait->call + 1}, time),
                            call, NONE};
}

/* A thread that takes a lock again and again, and never has to queue, starves the others. */
static bool kept_retaking(const struct analysis *analysis, struct point cause, uint32_t since)
{
    enum { TWO_HOLDS = 4 }; /* calls */
    const struct location *holder = &analysis->locations[cause.location];
    if (cause.call - since < TWO_HOLDS)
        return false;
    uint32_t wait = location_search_wait(holder, since + 1, 0);
    return wait == holder->waits.count || holder->waits.items[wait].call >= cause.call;
}

/* When the last gap before a call ended, or 0. */
static instr_ticks window_begin(const struct analysis *analysis, struct point at)
{
    const struct location *location = &analysis->locations[at.location];
    size_t count = location->gaps.count;
    while (count > 0 && location->gaps.items[count - 1] >= at.call)
        count--;
    return count > 0 ? location->calls.items[location->gaps.items[count - 1]].leave : 0;
}

/* Only what both sides have in their windows can be compared. */
static struct opening within_window(const struct analysis *analysis, struct point at,
                                    struct point cause, struct opening opening)
{
    instr_ticks begin = ticks_max(window_begin(analysis, at), window_begin(analysis, cause));
    uint32_t own = call_before(analysis, at, begin), other = call_before(analysis, cause, begin);
    if (own <= opening.own && other <= opening.other)
        return opening;
    return (struct opening){own > opening.own ? own : opening.own,
                            other > opening.other ? other : opening.other, NONE};
}

/* A lock is kept by what its holder does, whatever the waiter did before. */
static struct opening open_wait(struct search *search, uint32_t location, const struct wait *wait)
{
    const struct analysis *analysis = search->analysis;
    enum wait_rule rule = wait_states[wait->metric].rule;
    if (rule != RULE_WHILE_HELD && rule != RULE_SINCE_WAIT)
        return analysis->has_gaps ? within_window(analysis, (struct point){location, wait->call},
                                                  wait->cause, last_in_step(search, location, wait))
                                  : last_in_step(search, location, wait);
    instr_ticks began = call_at(analysis, (struct point){location, wait->call})->enter;
    uint32_t since = call_before(analysis, wait->cause, began);
    if (rule == RULE_WHILE_HELD && !kept_retaking(analysis, wait->cause, since))
        since = wait->cause.call - 1;
    return (struct opening){wait->call, since, NONE};
}

/* Returns whether the call is a meeting that all its members leave in step. */
static bool note_link(struct search *search, uint32_t location, const struct link *link)
{
    const struct analysis *analysis = search->analysis;
    if (link->kind == LINK_THREAD_START)
        note_encounter(search, (struct point){location, link->call},
                       (struct point){link->location, link->other});
    if (link->kind != LINK_MEETING)
        return false;
    uint32_t index = arrival_of(analysis, location, link->other)->meeting;
    const struct meeting *meeting = &analysis->meetings.items[index];
    if (meeting->is_point)
        note_meeting(&search->histories[location],
                     (struct recent){index, meeting->series, link->call});
    return meeting->is_point;
}

/* Every wait has a link, so walking the links finds them all. Returns their number. */
static uint32_t open_stretch(struct search *search, struct stretch stretch,
                             struct opening *openings)
{
    const struct location *location = &search->analysis->locations[stretch.location];
    struct history *history = &search->histories[stretch.location];
    uint32_t first_wait = history->wait;
    for (; history->link < location->links.count; history->link++) {
        const struct link *link = &location->links.items[history->link];
        if (link->call >= stretch.end)
            break;
        const struct wait *wait = NULL;
        if (history->wait < location->waits.count &&
            location->waits.items[history->wait].call == link->call) {
            wait = &location->waits.items[history->wait];
            openings[history->wait++] = open_wait(search, stretch.location, wait);
        }
        if (!note_link(search, stretch.location, link) && wait &&
            (wait->is_traced || wait_states[wait->metric].delay == METRIC_DELAY_LATECOMER))
            note_encounter(search, (struct point){stretch.location, wait->call}, wait->cause);
    }
    return history->wait - first_wait;
}

struct openings openings_find(const struct analysis *analysis)
{
    uint32_t count = analysis->trace->location_count;
    struct openings openings = {.of_location = instr_alloc(count, sizeof(struct opening *))};
    size_t wait_count = 0;
    for (uint32_t i = 0; i < count; i++)
        wait_count += analysis->locations[i].waits.count;
    openings.of_location[0] = bulk_alloc(wait_count, sizeof(struct opening));
    for (uint32_t i = 1; i < count; i++)
        openings.of_location[i] =
            openings.of_location[i - 1] + analysis->locations[i - 1].waits.count;
    bulk_expect(&openings.order, wait_count);

    struct search search = {analysis, instr_alloc(count, sizeof(struct history)), {0}};
    instr_vec_each (stretch, &analysis->order) {
        uint32_t waits = open_stretch(&search, *stretch, openings.of_location[stretch->location]);
        if (waits > 0)
            *instr_vec_add(&openings.order) = (struct wait_run){stretch->location, waits};
    }
    instr_map_free(&search.encounters);
    free(search.histories);
    return openings;
}

void openings_free(struct openings *openings)
{
    free(openings->of_location[0]);
    free(openings->of_location);
    instr_vec_free(&openings->order);
}
