/* Waiting in a collective call that MPI allows but does not demand. A library may hold the root of
 * a broadcast until a receiver comes, or move a non-blocking operation on only inside its calls. */
#include "analyzer/match/match.h"

struct entry {
    instr_ticks time;
    struct point at;
};

typedef INSTR_VEC(struct entry) entries;

static instr_ticks polling_since(const struct analysis *analysis, struct point at)
{
    return call_at(analysis, waiting_since(analysis, at))->enter;
}

/* A call that merely takes long is overtaken by others too, but theirs then take as long. */
bool awaited_latecomer(const struct analysis *analysis, struct point at, struct point other)
{
    const struct call *late = call_at(analysis, other);
    instr_ticks waited = ticks_between(polling_since(analysis, at), late->enter);
    return late->enter <= call_at(analysis, at)->leave && waited >= shortest_wait(analysis) &&
           waited > late->leave - late->enter;
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return a->time != b->time ? INSTR_COMPARE(a->time, b->time)
                              : INSTR_COMPARE(a->at.location, b->at.location);
}

static void list_entries(const struct analysis *analysis, const struct meeting *meeting,
                         bool with_completions, entries *list)
{
    for (uint32_t i = 0; i < meeting->size; i++) {
        struct attendee member = attendee_of(analysis, meeting, i);
        instr_vec_push(list, {member.enter, member.start});
        if (with_completions && member.arrival->is_nonblocking)
            instr_vec_push(
                list, {polling_since(analysis, member.done), waiting_since(analysis, member.done)});
    }
    instr_vec_sort(list, compare_entries);
}

/* The latest that came during the call and after `after`, unless that was by chance. */
static const struct entry *find_latecomer(const struct analysis *analysis, const entries *list,
                                          struct point at, instr_ticks after)
{
    enum { MOST_TRIES = 4 };
    instr_ticks leave = call_at(analysis, at)->leave;
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list->items[middle].time <= leave)
            low = middle + 1;
        else
            high = middle;
    }
    for (int tries = 0; tries < MOST_TRIES && low > 0 && list->items[low - 1].time > after;
         tries++) {
        const struct entry *entry = &list->items[--low];
        if (entry->at.location != at.location && awaited_latecomer(analysis, at, entry->at))
            return entry;
    }
    return NULL;
}

/* The call depends already on all that came up to `after`. */
static void examine(struct analysis *analysis, const struct meeting *meeting, entries *list,
                    struct point at, bool completes, instr_ticks after)
{
    after = ticks_max(after, polling_since(analysis, at));
    if (ticks_between(after, call_at(analysis, at)->leave) < shortest_wait(analysis))
        return;
    if (list->count == 0)
        list_entries(analysis, meeting, completes, list);
    const struct entry *latecomer = find_latecomer(analysis, list, at, after);
    if (latecomer)
        add_handoff(analysis, at, latecomer->at, LINK_LATECOMER);
}

/* A library may do all of a split or non-blocking operation in the call that starts it. */
static void examine_starts(struct analysis *analysis, const struct meeting *meeting, entries *list)
{
    struct point last = member_of(analysis, meeting, 0)->start;
    bool was_in_step = true;
    for (uint32_t i = 0; i < meeting->size; i++) {
        struct point start = member_of(analysis, meeting, i)->start;
        was_in_step &= call_at(analysis, start)->leave >= meeting->last_enter;
        last = call_at(analysis, start)->enter == meeting->last_enter ? start : last;
    }
    list->count = 0;
    for (uint32_t i = 0; i < meeting->size; i++) {
        struct point start = member_of(analysis, meeting, i)->start;
        if (!was_in_step)
            examine(analysis, meeting, list, start, false, 0);
        else if (meeting->last_enter - call_at(analysis, start)->enter >= shortest_wait(analysis))
            add_handoff(analysis, start, last, LINK_LATECOMER);
    }
}

static void examine_members(struct analysis *analysis, const struct meeting *meeting, entries *list)
{
    bool is_nonblocking = attendee_of(analysis, meeting, 0).arrival->is_nonblocking;
    if (is_nonblocking)
        examine_starts(analysis, meeting, list);
    list->count = 0;
    for (uint32_t i = 0; i < meeting->size; i++) {
        struct attendee member = attendee_of(analysis, meeting, i);
        uint32_t cause = member.arrival->cause;
        instr_ticks after = cause == NONE ? 0 : attendee_of(analysis, meeting, cause).enter;
        if (is_nonblocking || after < meeting->last_enter)
            examine(analysis, meeting, list, member.done, true, after);
    }
}

void match_latecomers(struct analysis *analysis)
{
    struct instr_map lists = neighbor_lists(analysis->trace);
    entries list = {0};
    instr_vec_each (meeting, &analysis->meetings) {
        if (meeting->size < 2 || meeting->kind == MEETING_NONE ||
            meeting->kind == MEETING_GUESSED || meeting->series == world_series(analysis->trace) ||
            is_team_meeting(meeting->kind))
            continue;
        if (meeting->is_point && meeting->binds_all)
            continue;
        if (meeting->kind != MEETING_NEIGHBORS || !match_neighbors(analysis, &lists, meeting))
            examine_members(analysis, meeting, &list);
    }
    instr_vec_free(&list);
    instr_map_free(&lists);
}
