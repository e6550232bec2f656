/* A team's definition lists its threads, but each member needs the id before it knows the others,
 * and waiting for them would add a barrier to every region. So an outermost team takes the id of
 * its master's last one if the size is equal, since the runtimes then keep the threads, or
 * that of an earlier one if they have been seen to (resize.h). Any other gets a new id, to which
 * each member adds itself; sealing merges the equal ones. */
#include "wrappers/omp/team.h"

#include "measurement/api/callpath.h"
#include "measurement/api/define.h"
#include "measurement/api/event.h"
#include "measurement/api/location.h"
#include "measurement/api/script.h"
#include "wrappers/omp/resize.h"

#include <pthread.h>
#include <stdio.h>

struct known_team {
    uint32_t id, parent, size;
};

/* A master reuses one of these for each depth of nesting. */
struct omp_fork {
    /* Workers read these, which most regions change. */
    struct omp_job job;
    const struct omp_construct *construct;
    instr_callpath path;

    /* And these, which seldom change, and so stay in every cache. */
    _Alignas(OMP_APART) struct omp_thread *_Atomic *workers; /* by thread number */
    uint32_t room, parent_team;
    struct known_team shared;
    struct omp_resizes resizes;

    _Alignas(OMP_APART) struct omp_fork *next; /* the enclosing fork, or the next spare one */
    uint32_t size;
    const void *pool;
    instr_token callers;
    struct known_team alone;
    atomic_bool is_stale; /* a thread that is not in `shared` took part */
    pthread_mutex_t defining;
    uint32_t new_team;
};

static struct omp_fork *take_fork(struct omp_thread *master, uint32_t most_threads)
{
    struct omp_fork *fork = master->spare_forks;
    if (fork) {
        master->spare_forks = fork->next;
    } else {
        fork = omp_allocate_apart(sizeof *fork);
        if (!fork)
            return NULL;
        pthread_mutex_init(&fork->defining, NULL);
    }
    if (most_threads > fork->room) {
        fork->workers = (struct omp_thread * _Atomic *)omp_allocate_apart(2ul * most_threads *
                                                                          sizeof *fork->workers);
        fork->room = fork->workers ? 2 * most_threads : 0;
    }
    return fork;
}

static void forget_workers(struct omp_fork *fork)
{
    if (fork->shared.size > 0) {
        fork->shared.size = 0;
        omp_resizes_distrust();
    }
}

void omp_forget_workers(struct omp_thread *master)
{
    for (struct omp_fork *fork = master->spare_forks; fork; fork = fork->next)
        forget_workers(fork);
}

/* A Kokkos kernel's label says more than the templates that lead to its region. */
static const struct instr_callers *find_callers(struct omp_thread *master, struct call_site site,
                                                uint64_t time)
{
    void **kernel =
        site.frame && callers_wanted() ? instr_location_slot(INSTR_ADAPTER_KOKKOS) : NULL;
    if (!kernel || *kernel)
        return NULL;
    bool is_outermost = master->context.team == INSTR_NO_ID;
    return callers_of(&master->stacks, site, is_outermost ? instr_script_callers(time) : NULL,
                      time);
}

struct omp_fork *omp_fork(struct omp_thread *master, const struct omp_request *request)
{
    struct omp_fork *fork = take_fork(master, request->most_threads);
    if (!fork) {
        master->is_broken = true;
        return NULL;
    }
    fork->next = master->fork;
    master->fork = fork;
    uint64_t time = instr_now();
    const struct instr_callers *callers = find_callers(master, request->site, time);
    fork->callers = callers ? instr_enter_callers(callers, time) : 0;
    instr_callpath path = instr_callpath_current();
    if (fork->construct != request->construct || fork->path != path) {
        fork->construct = request->construct;
        fork->path = path;
    }
    if (fork->pool != request->pool)
        forget_workers(fork);
    fork->pool = request->pool;
    if (fork->parent_team != master->context.team)
        fork->parent_team = master->context.team;
    if (fork->parent_team == INSTR_NO_ID)
        omp_resizes_prepare(&fork->resizes);
    fork->new_team = INSTR_NO_ID;
    fork->size = 0;

    instr_write(time, &(struct instr_record){.kind = INSTR_RECORD_THREAD_FORK,
                                             .paradigm = INSTR_PARADIGM_OPENMP,
                                             .threads = request->most_threads});
    return fork;
}

bool omp_is_forking(const struct omp_thread *thread)
{
    return thread->fork && thread->fork->size == 0;
}

static uint32_t define_team(uint32_t parent, struct instr_ids threads)
{
    return instr_define(
        &(struct instr_definition){.kind = INSTR_DEF_TEAM, .team = {parent, threads}});
}

static uint32_t define_team_of_one(uint32_t parent)
{
    uint32_t self = instr_location_number();
    return define_team(parent, (struct instr_ids){1, &self});
}

static uint32_t team_of_one(struct omp_fork *fork)
{
    if (fork->alone.size == 0 || fork->alone.parent != fork->parent_team)
        fork->alone =
            (struct known_team){define_team_of_one(fork->parent_team), fork->parent_team, 1};
    return fork->alone.id;
}

__attribute__((cold)) static uint32_t join_new_team(const struct omp_thread *thread,
                                                    struct omp_fork *fork, uint32_t index)
{
    pthread_mutex_lock(&fork->defining);
    if (fork->new_team == INSTR_NO_ID)
        fork->new_team = define_team(fork->parent_team, (struct instr_ids){0});
    uint32_t team = fork->new_team;
    pthread_mutex_unlock(&fork->defining);

    omp_resizes_take_seat(&fork->resizes, index, thread);
    instr_define(&(struct instr_definition){.kind = INSTR_DEF_TEAM_MEMBER,
                                            .team_member = {team, index, instr_location_number()}});
    return team;
}

static uint32_t join_resized_team(const struct omp_thread *thread, struct omp_fork *fork,
                                  uint32_t index, uint32_t size)
{
    uint32_t team = omp_resizes_find(&fork->resizes, fork->shared.size, size);
    if (team == INSTR_NO_ID)
        return join_new_team(thread, fork, index);
    if (fork->resizes.seats[index].thread != thread)
        atomic_store(&fork->is_stale, true);
    return team;
}

static uint32_t find_team(const struct omp_thread *thread, struct omp_fork *fork, uint32_t index,
                          uint32_t size)
{
    if (size == 1)
        return team_of_one(fork);
    if (fork->parent_team != INSTR_NO_ID)
        return join_new_team(thread, fork, index);
    if (size != fork->shared.size)
        return join_resized_team(thread, fork, index, size);
    if (index > 0 && thread->last_team != fork->shared.id)
        atomic_store(&fork->is_stale, true);
    return fork->shared.id;
}

__attribute__((cold)) static void name_worker(const struct omp_fork *fork, uint32_t index)
{
    char name[64];
    snprintf(name, sizeof name, "OMP thread %u%s", index,
             fork->parent_team == INSTR_NO_ID ? "" : " (nested)");
    instr_location_name(name);
}

static void become_worker(struct omp_thread *thread, struct omp_fork *fork, uint32_t index)
{
    /* libgomp says nothing to a worker when a team ends. */
    bool was_waiting = omp_is_in_closing_barrier(thread);
    if (was_waiting)
        omp_close(thread, omp_top(thread) - 1, omp_release_time(thread));
    if (!thread->is_named) {
        name_worker(fork, index);
        thread->is_named = true;
    }
    if (index < fork->room && fork->workers[index] != thread)
        fork->workers[index] = thread;
    thread->last_fork = fork;
    if (!was_waiting || thread->continued_path != fork->path)
        instr_callpath_continue(thread->continued_path = fork->path);
}

void omp_team_begin(struct omp_thread *thread, struct omp_fork *fork, uint32_t index, uint32_t size)
{
    uint32_t team = find_team(thread, fork, index, size);
    if (index == 0) {
        fork->size = size;
    } else {
        become_worker(thread, fork, index);
        thread->last_team = team;
    }

    uint64_t time = instr_now();
    if (index > 0)
        thread->began_at = time;
    const struct omp_construct *construct = fork->construct;
    instr_write_with_origin(
        time, &(struct instr_record){.kind = INSTR_RECORD_THREAD_TEAM_BEGIN, .comm = team},
        fork->path);
    instr_token token = instr_enter(construct ? construct->region : NULL, time, NULL);
    struct omp_frame *frame = omp_push(thread, OMP_FRAME_TEAM, construct, token);
    if (frame)
        frame->outer = thread->context;
    thread->context = (struct omp_context){.team = team, .index = index, .task.creator = index};
}

static inline void prefetch_to_write(const void *address)
{
#ifdef __x86_64__
    __asm__("prefetchw %0" : : "m"(*(const char *)address));
#else
    __builtin_prefetch(address, 1);
#endif
}

void omp_expect_release(const struct omp_thread *master)
{
    const struct omp_fork *fork = master->fork;
    if (!fork)
        return;
    prefetch_to_write(&fork->construct);
    for (size_t i = 1; i < fork->size && i < fork->room; i++) {
        const struct omp_thread *worker = fork->workers[i]; /* it may not have begun yet */
        if (worker)
            prefetch_to_write(&worker->released_at);
    }
}

void omp_release_workers(struct omp_thread *master, uint64_t time)
{
    const struct omp_fork *fork = master->fork;
    for (size_t i = 1; fork && i < fork->size && i < fork->room; i++)
        if (fork->workers[i])
            atomic_store_explicit(&fork->workers[i]->released_at, time, memory_order_release);
}

static void remember_team(struct omp_fork *fork)
{
    if (atomic_load(&fork->is_stale)) {
        atomic_store(&fork->is_stale, false);
        fork->shared.size = 0;
        omp_resizes_distrust();
    } else if (fork->new_team != INSTR_NO_ID && fork->parent_team == INSTR_NO_ID) {
        omp_resizes_learn(&fork->resizes,
                          (struct omp_resize){fork->shared.size, fork->size, fork->new_team});
        fork->shared = (struct known_team){fork->new_team, INSTR_NO_ID, fork->size};
    } else if (fork->new_team != INSTR_NO_ID) {
        /* Inside teams of one, a nested team takes over the threads of the outermost. */
        for (struct omp_fork *outer = fork->next; outer && outer->size == 1; outer = outer->next)
            outer->shared.size = 0;
        omp_resizes_distrust();
    } else if (fork->size > 1 && fork->size != fork->shared.size) {
        fork->shared =
            (struct known_team){omp_resizes_find(&fork->resizes, fork->shared.size, fork->size),
                                INSTR_NO_ID, fork->size};
    }
}

void omp_join(struct omp_thread *master, uint64_t time)
{
    struct omp_fork *fork = master->fork;
    if (!fork)
        return;
    instr_write(time, &(struct instr_record){.kind = INSTR_RECORD_THREAD_JOIN,
                                             .paradigm = INSTR_PARADIGM_OPENMP});
    if (fork->callers)
        instr_leave_callers(fork->callers);
    remember_team(fork);
    master->fork = fork->next;
    fork->next = master->spare_forks;
    master->spare_forks = fork;
}

uint32_t omp_current_team(struct omp_thread *thread)
{
    if (thread->context.team != INSTR_NO_ID)
        return thread->context.team;
    if (thread->initial_team == INSTR_NO_ID)
        thread->initial_team = define_team_of_one(INSTR_NO_ID);
    return thread->initial_team;
}
