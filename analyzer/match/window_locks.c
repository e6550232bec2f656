/* Passive-target locks. The trace does not say when a lock was granted, but epochs on one window
 * and target end in the order in which they held it. The target's holder puts them in that order,
 * the origin's finds the call that waited, and the target's checks whom it waited for. */
#include "analyzer/match/match.h"

#include "common/mail.h"

/* A wait this many times as long as the hold before it may have another reason. */
enum { BRIEF = 10 };

struct epoch {
    struct window_lock lock;
    instr_ticks acquired;
    struct moment unlock;
};

struct succession {
    struct window_lock lock;
    struct epoch holder;
};

struct contention {
    struct point at;
    struct moment times;
    instr_ticks waited;
    struct epoch holder;
};

static int compare_epochs(const void *left, const void *right)
{
    const struct epoch *a = left, *b = right;
    if (a->lock.window != b->lock.window)
        return INSTR_COMPARE(a->lock.window, b->lock.window);
    if (a->lock.target != b->lock.target)
        return INSTR_COMPARE(a->lock.target, b->lock.target);
    if (a->unlock.leave != b->unlock.leave)
        return INSTR_COMPARE(a->unlock.leave, b->unlock.leave);
    return INSTR_COMPARE(point_key(a->lock.unlock), point_key(b->lock.unlock));
}

typedef INSTR_VEC(uint32_t) target_list;

static uint64_t target_key(const struct window_lock *lock)
{
    return (uint64_t)lock->window << 32 | lock->target;
}

/* Shared locks matter only on targets that someone locks exclusively. */
static void list_contested(const struct analysis *analysis, target_list *by_window,
                           struct instr_map *contested)
{
    INSTR_VEC(uint64_t) keys = {0};
    each_held_process (i, analysis)
        instr_vec_each (lock, &analysis->processes[i].window_locks)
            if (lock->is_exclusive && lock->target != NONE &&
                (*instr_map_slot(contested, target_key(lock)))++ == 0)
                instr_vec_push(&keys, target_key(lock));
    instr_map_free(contested);
    exchange_join(analysis->share.exchange, &keys);
    instr_vec_each (key, &keys)
        if ((*instr_map_slot(contested, *key))++ == 0)
            instr_vec_push(&by_window[*key >> 32], (uint32_t)*key);
    instr_vec_free(&keys);
}

static void post_epochs(const struct analysis *analysis, struct mail *mail)
{
    target_list *by_window = instr_alloc(analysis->trace->window_count, sizeof *by_window);
    struct instr_map contested = {0};
    list_contested(analysis, by_window, &contested);
    each_held_process (i, analysis) {
        instr_vec_each (lock, &analysis->processes[i].window_locks) {
            struct epoch epoch = {*lock, call_at(analysis, lock->lock)->leave,
                                  moment_at(analysis, NULL, lock->unlock)};
            if (instr_map_find(&contested, target_key(lock)))
                mail_post(mail, holder_of_process(analysis, lock->target), epoch);
            for (size_t k = 0; lock->target == NONE && k < by_window[lock->window].count; k++) {
                epoch.lock.target = by_window[lock->window].items[k];
                mail_post(mail, holder_of_process(analysis, epoch.lock.target), epoch);
            }
        }
    }
    for (uint32_t i = 0; i < analysis->trace->window_count; i++)
        instr_vec_free(&by_window[i]);
    free(by_window);
    instr_map_free(&contested);
}

static void post_successions(const struct analysis *analysis, struct mail *mail)
{
    mail_sort(mail, sizeof(struct epoch), compare_epochs);
    const struct epoch *previous = NULL, *exclusive = NULL;
    mail_each (const struct epoch, epoch, mail) {
        const struct window_lock *lock = &epoch->lock;
        if (previous && target_key(&previous->lock) != target_key(lock))
            previous = exclusive = NULL;
        const struct epoch *holder = lock->is_exclusive ? previous : exclusive;
        if (holder && holder->lock.lock.location != lock->lock.location)
            mail_post(mail, holder_of(analysis, lock->lock.location),
                      (struct succession){*lock, *holder});
        previous = epoch;
        if (lock->is_exclusive)
            exclusive = epoch;
    }
}

/* MPI may put off the locking until a transfer or the unlock, so any call of the epoch can wait.
 * The lock changed hands during the holder's unlock; the call that overlaps that most waited. */
static void post_contention(const struct analysis *analysis, const struct succession *succession,
                            struct mail *mail)
{
    const struct window_lock *lock = &succession->lock;
    struct moment unlock = succession->holder.unlock;
    const struct call *calls = analysis->locations[lock->lock.location].calls.items;
    struct contention best = {.holder = succession->holder};
    for (uint32_t i = lock->lock.call; i <= lock->unlock.call && calls[i].enter < unlock.leave;
         i++) {
        instr_ticks waited = ticks_min(unlock.leave, calls[i].leave) - calls[i].enter;
        if (calls[i].leave >= unlock.enter && waited > best.waited) {
            best.at = (struct point){lock->lock.location, i};
            best.times = (struct moment){calls[i].enter, calls[i].leave};
            best.waited = waited;
        }
    }
    if (best.waited > 0)
        mail_post(mail, holder_of_process(analysis, lock->target), best);
}

/* Those that queue at a target which does not call MPI wait for it, and not for each other. */
static bool awaited_target(const struct analysis *analysis, const struct contention *contention)
{
    const struct window_lock *holder = &contention->holder.lock;
    instr_ticks since = ticks_max(contention->times.enter, contention->holder.acquired);
    if (BRIEF * ticks_between(since, contention->holder.unlock.enter) >= contention->waited)
        return false;
    struct point back = target_return(analysis, contention->times, holder->target);
    bool held_meanwhile = back.location == holder->lock.location && back.call > holder->lock.call;
    return back.location != NONE && !held_meanwhile;
}

void match_window_locks(struct analysis *analysis)
{
    struct mail mail = mail_new(analysis->share.exchange);
    post_epochs(analysis, &mail);
    mail_deliver(&mail, false);
    post_successions(analysis, &mail);
    mail_deliver(&mail, false);
    mail_each (const struct succession, succession, &mail)
        post_contention(analysis, succession, &mail);
    mail_deliver(&mail, false);
    mail_each (const struct contention, contention, &mail)
        if (!awaited_target(analysis, contention))
            add_handoff(analysis, contention->at, contention->holder.lock.unlock, LINK_WINDOW_LOCK);
    mail_free(&mail);
}
