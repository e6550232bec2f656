/* Waiting in a collective call that MPI allows but does not demand. A library may hold the root of
 * a broadcast until a receiver comes, or move a non-blocking operation on only inside its calls. */
#include "analyzer/match/attendees.h"

struct entry {
    struct moment times;
    struct point at;
};

struct search {
    struct analysis *analysis;
    struct instr_map neighbor_lists;
    const struct gathering *gathering;
    INSTR_VEC(struct entry) entries; /* in order of time; made when first needed */
};

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return a->times.enter != b->times.enter ? INSTR_COMPARE(a->times.enter, b->times.enter)
                                            : INSTR_COMPARE(point_key(a->at), point_key(b->at));
}

static void list_entries(struct search *search, bool with_completions)
{
    for (uint32_t i = 0; i < search->gathering->size; i++) {
        const struct attendee *member = &search->gathering->members[i];
        instr_vec_push(&search->entries, {{member->enter, member->start_leave}, member->start});
        if (with_completions && member->is_nonblocking)
            instr_vec_push(&search->entries,
                           {member->polled, {member->done.location, member->first_poll}});
    }
    instr_vec_sort(&search->entries, compare_entries);
}

/* The latest that came during the call and after `after`, unless that was by chance. */
static const struct entry *find_latecomer(const struct search *search, struct blocked call,
                                          instr_ticks after)
{
    enum { MOST_TRIES = 4 };
    const struct entry *entries = search->entries.items;
    size_t low = 0, high = search->entries.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (entries[middle].times.enter <= call.leave)
            low = middle + 1;
        else
            high = middle;
    }
    for (int tries = 0; tries < MOST_TRIES && low > 0 && entries[low - 1].times.enter > after;
         tries++) {
        const struct entry *entry = &entries[--low];
        if (entry->at.location != call.at.location &&
            awaited_latecomer(search->analysis, call, entry->times))
            return entry;
    }
    return NULL;
}

/* The call depends already on all that came up to `after`. */
static void examine(struct search *search, struct blocked call, bool completes, instr_ticks after)
{
    after = ticks_max(after, call.since);
    if (ticks_between(after, call.leave) < shortest_wait(search->analysis))
        return;
    if (search->entries.count == 0)
        list_entries(search, completes);
    const struct entry *latecomer = find_latecomer(search, call, after);
    if (latecomer)
        add_handoff(search->analysis, call.at, latecomer->at, LINK_LATECOMER);
}

/* A library may do all of a split or non-blocking operation in the call that starts it. */
static void examine_starts(struct search *search)
{
    const struct attendee *first = search->gathering->members,
                          *end = first + search->gathering->size, *last = first;
    instr_ticks last_enter = search->gathering->meeting->last_enter;
    bool was_in_step = true;
    for (const struct attendee *member = first; member < end; member++) {
        was_in_step &= member->start_leave >= last_enter;
        last = member->enter == last_enter ? member : last;
    }
    search->entries.count = 0;
    for (const struct attendee *member = first; member < end; member++) {
        if (!was_in_step)
            examine(search,
                    (struct blocked){member->start, member->start_since, member->start_leave},
                    false, 0);
        else if (last_enter - member->enter >= shortest_wait(search->analysis))
            add_handoff(search->analysis, member->start, last->start, LINK_LATECOMER);
    }
}

static void examine_members(void *context, const struct gathering *gathering)
{
    struct search *search = context;
    if (gathering->meeting->kind == MEETING_NEIGHBORS &&
        match_neighbors(search->analysis, &search->neighbor_lists, gathering))
        return;
    search->gathering = gathering;
    bool is_nonblocking = gathering->members->is_nonblocking;
    if (is_nonblocking)
        examine_starts(search);
    search->entries.count = 0;
    for (uint32_t i = 0; i < gathering->size; i++) {
        const struct attendee *member = &gathering->members[i];
        uint32_t cause = find_member(search->analysis->trace, gathering, member->awaited);
        instr_ticks after = cause == NONE ? 0 : gathering->members[cause].enter;
        if (is_nonblocking || after < gathering->meeting->last_enter)
            examine(search, attendee_completion(member), true, after);
    }
}

static bool may_have_latecomers(const struct analysis *analysis, const struct meeting *meeting)
{
    return meeting->size >= 2 && meeting->kind != MEETING_NONE &&
           meeting->kind != MEETING_GUESSED && meeting->series != world_series(analysis->trace) &&
           !is_team_meeting(meeting->kind) && !(meeting->is_point && meeting->binds_all);
}

void match_latecomers(struct analysis *analysis)
{
    struct search search = {analysis, .neighbor_lists = neighbor_lists(analysis->trace)};
    inspect_meetings(analysis, &(struct inspection){may_have_latecomers, examine_members, &search,
                                                    .with_waiting = true});
    instr_vec_free(&search.entries);
    instr_map_free(&search.neighbor_lists);
}
