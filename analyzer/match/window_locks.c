/* Passive-target locks. The trace does not say when a lock was granted, but epochs on one window
 * and target end in the order in which they held it. */
#include "analyzer/match/match.h"

/* A wait this many times as long as the hold before it may have another reason. */
enum { BRIEF = 10 };

struct epoch {
    struct window_lock lock;
    instr_ticks released;
};

typedef INSTR_VEC(struct epoch) epochs;

static int compare_epochs(const void *left, const void *right)
{
    const struct epoch *a = left, *b = right;
    if (a->lock.window != b->lock.window)
        return INSTR_COMPARE(a->lock.window, b->lock.window);
    if (a->lock.target != b->lock.target)
        return INSTR_COMPARE(a->lock.target, b->lock.target);
    if (a->released != b->released)
        return INSTR_COMPARE(a->released, b->released);
    return INSTR_COMPARE(a->lock.unlock.location, b->lock.unlock.location);
}

typedef INSTR_VEC(uint32_t) target_list;

/* Shared locks matter only on targets that someone locks exclusively. */
static void list_contested(const struct analysis *analysis, target_list *by_window,
                           struct instr_map *contested)
{
    for (uint32_t i = 0; i < analysis->trace->process_count; i++) {
        instr_vec_each (lock, &analysis->processes[i].window_locks) {
            uint64_t key = (uint64_t)lock->window << 32 | lock->target;
            if (lock->is_exclusive && lock->target != NONE &&
                (*instr_map_slot(contested, key))++ == 0)
                instr_vec_push(&by_window[lock->window], lock->target);
        }
    }
}

static epochs collect_epochs(const struct analysis *analysis)
{
    target_list *by_window = instr_alloc(analysis->trace->window_count, sizeof *by_window);
    struct instr_map contested = {0};
    list_contested(analysis, by_window, &contested);

    epochs all = {0};
    for (uint32_t i = 0; i < analysis->trace->process_count; i++) {
        instr_vec_each (lock, &analysis->processes[i].window_locks) {
            struct epoch epoch = {*lock, call_at(analysis, lock->unlock)->leave};
            if (instr_map_find(&contested, (uint64_t)lock->window << 32 | lock->target))
                instr_vec_push(&all, epoch);
            for (size_t k = 0; lock->target == NONE && k < by_window[lock->window].count; k++) {
                epoch.lock.target = by_window[lock->window].items[k];
                instr_vec_push(&all, epoch);
            }
        }
    }
    for (uint32_t i = 0; i < analysis->trace->window_count; i++)
        instr_vec_free(&by_window[i]);
    free(by_window);
    instr_map_free(&contested);
    return all;
}

/* Those that queue at a target which does not call MPI wait for it, and not for each other. */
static bool awaited_target(const struct analysis *analysis, struct point at, instr_ticks waited,
                           const struct window_lock *holder)
{
    instr_ticks since =
        ticks_max(call_at(analysis, at)->enter, call_at(analysis, holder->lock)->leave);
    if (BRIEF * ticks_between(since, call_at(analysis, holder->unlock)->enter) >= waited)
        return false;
    struct point back = target_return(analysis, at, holder->target);
    bool held_meanwhile = back.location == holder->lock.location && back.call > holder->lock.call;
    return back.location != NONE && !held_meanwhile;
}

/* MPI may put off the locking until a transfer or the unlock, so any call of the epoch can wait.
 * The lock changed hands during the holder's unlock; the call that overlaps that most waited. */
static void link_to_holder(struct analysis *analysis, const struct window_lock *lock,
                           const struct window_lock *holder)
{
    const struct call *unlock = call_at(analysis, holder->unlock);
    const struct call *calls = analysis->locations[lock->lock.location].calls.items;
    uint32_t best = NONE;
    instr_ticks longest = 0;
    for (uint32_t i = lock->lock.call; i <= lock->unlock.call && calls[i].enter < unlock->leave;
         i++) {
        instr_ticks waited = ticks_min(unlock->leave, calls[i].leave) - calls[i].enter;
        if (calls[i].leave >= unlock->enter && waited > longest) {
            best = i;
            longest = waited;
        }
    }
    if (best == NONE)
        return;
    struct point at = {lock->lock.location, best};
    if (!awaited_target(analysis, at, longest, holder))
        add_handoff(analysis, at, holder->unlock, LINK_WINDOW_LOCK);
}

void match_window_locks(struct analysis *analysis)
{
    epochs all = collect_epochs(analysis);
    instr_vec_sort(&all, compare_epochs);
    const struct window_lock *previous = NULL, *exclusive = NULL;
    instr_vec_each (epoch, &all) {
        const struct window_lock *lock = &epoch->lock;
        if (previous && (previous->window != lock->window || previous->target != lock->target))
            previous = exclusive = NULL;
        const struct window_lock *holder = lock->is_exclusive ? previous : exclusive;
        if (holder && holder->lock.location != lock->lock.location)
            link_to_holder(analysis, lock, holder);
        previous = lock;
        if (lock->is_exclusive)
            exclusive = lock;
    }
    instr_vec_free(&all);
}
