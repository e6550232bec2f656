#include "measurement/process/ending.h"

#include "measurement/api/job.h"
#include "measurement/api/sampling.h"
#include "measurement/process/experiment.h"
#include "measurement/process/family.h"
#include "measurement/process/shelter.h"
#include "measurement/record/calibration.h"
#include "measurement/record/cost.h"
#include "measurement/record/counting.h"
#include "measurement/record/hold.h"
#include "measurement/record/quantities.h"
#include "measurement/record/tree.h"
#include "measurement/record/visit.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_EXIT_HOOKS = 16 };

typedef void exit_hook(void);
static exit_hook *_Atomic exit_hooks[MOST_EXIT_HOOKS];
static atomic_uint exit_hook_count;

static bool has_stopped(void)
{
    return instr_gate() & INSTR_GATE_STOPPED;
}

static bool are_all_held(void)
{
    for (struct instr_thread *thread = atomic_load(&instr_process.threads); thread;
         thread = thread->previous)
        if (!thread->is_held && thread->chunk.start)
            return false;
    return true;
}

/* Runs each location's pending hooks as if on its thread, whose counters cannot be read from here.
 */
static void run_last_hooks(const struct instr_thread *own)
{
    for (struct instr_thread *thread = NULL; instr_next_held(&thread);) {
        if (thread->counting && thread != own)
            thread->counting->reader = NULL;
        instr_this_thread = thread;
        instr_thread_run_hooks(thread, true);
        instr_thread_release(thread);
        instr_this_thread = &instr_sheltered_thread;
    }
}

static void save(struct instr_thread *thread)
{
    instr_tree_save(thread);
    instr_chunk_save(thread);
}

/* Teams and collectives that are still open are left to sealing, which knows how they nest. So are
 * the visits of a rank that is cut short, since they tell where it failed. Returns whether the
 * event file was ended. */
static bool finish(struct instr_thread *thread, uint64_t time, bool is_cut_short)
{
    bool stays_open = is_cut_short && !instr_process.is_profile && thread->depth > INSTR_ROOT_DEPTH;
    if (!has_stopped() && thread->open_scopes == 0 && !stays_open) {
        instr_stack_close(thread, INSTR_ROOT_DEPTH, time);
        if (!instr_process.is_profile)
            instr_quantities_write(thread);
    }
    if (instr_process.is_profile || stays_open || has_stopped() || thread->open_scopes ||
        thread->is_miscounted) {
        instr_chunk_save(thread);
        return false;
    }
    instr_chunk_finish(thread);
    return true;
}

/* What is left to sealing needs the call trees, and one thread's may continue another's. */
static void finish_locations(uint64_t time, bool is_cut_short)
{
    bool are_all_ended = true;
    for (struct instr_thread *thread = NULL; instr_next_held(&thread);)
        are_all_ended &= finish(thread, time, is_cut_short);
    for (struct instr_thread *thread = NULL; !are_all_ended && instr_next_held(&thread);)
        instr_tree_save(thread);
}

static void journal_end(enum instr_ending how, int code, uint64_t time)
{
    uint64_t dropped = atomic_load(&instr_process.dropped_events);
    if (dropped)
        instr_note("Visits made by signal handlers that interrupted a probe are not recorded: %llu "
                   "of them.",
                   (unsigned long long)dropped);
    instr_sampling_save();
    instr_calibration_add();
    instr_process_journal(
        &(struct instr_definition){.kind = INSTR_DEF_END, .end = {how, code, time}});
}

/* Leaves the marker, unless some thread may yet write. Returns whether it did. */
static bool mark_done(void)
{
    instr_sampling_end();
    instr_experiment_place();
    atomic_store(&instr_process.has_journal, false);
    instr_family_announce(instr_process.parent);
    return are_all_held() && instr_process_dir_finish(&instr_process.dir) == 0;
}

static bool is_before_finalize(void)
{
    return atomic_load(&instr_process.is_rank) && !atomic_load(&instr_process.is_finalized);
}

/* The ranks of a job end in different ways. With one text, only the first of them speaks. */
static void say_recover(const char *cause)
{
    if (is_before_finalize())
        cause = "the job ended without MPI_Finalize";
    instr_say_once("%s; its events are kept. Next: instr recover %s", cause,
                   instr_experiment_shown_path());
}

static bool has_events(void)
{
    for (struct instr_thread *thread = NULL; instr_next_held(&thread);)
        if (thread->chunk.start || thread->tree.header)
            return true;
    return !are_all_held();
}

static bool discard(void)
{
    if (instr_process_dir_discard(&instr_process.dir) < 0)
        return false;
    atomic_store(&instr_process.has_journal, false);
    instr_family_announce(instr_process.parent);
    return true;
}

/* What ends the recording. */
struct cause {
    struct instr_thread *own; /* the calling thread's state */
    enum instr_ending how;
    int code;
};

/* Calls one of the three functions below, with all locations held. */
static void end_by(void (*way)(void *cause), enum instr_ending how, int code, bool is_final)
{
    if (!instr_process_is_recording())
        return;
    INSTR_SHELTERED(shelter);
    if (!instr_shelter_is_nested(&shelter) && instr_hold_begin(shelter.thread, is_final))
        instr_call_with_room(way, &(struct cause){shelter.thread, how, code});
}

static void finish_all(void *data)
{
    const struct cause *cause = data;
    run_last_hooks(cause->own);
    if (!atomic_load(&instr_process.is_rank) && !has_events() && discard()) {
        instr_hold_end(true);
        return;
    }

    uint64_t time = instr_now();
    bool is_cut_short = is_before_finalize();
    finish_locations(time, is_cut_short);
    instr_cost_settle();
    bool is_unfinalized = is_cut_short && cause->how == INSTR_ENDED_EXIT;
    journal_end(is_unfinalized ? INSTR_ENDED_UNFINALIZED : cause->how, cause->code, time);
    if (is_cut_short)
        say_recover("the program did not finish");
    bool is_done = mark_done();
    instr_hold_end(true);

    if (is_cut_short || instr_process.rank != 0)
        return;
    if (is_done && atomic_load(&instr_process.is_placed))
        instr_experiment_seal();
    else
        say_recover("the result could not be completed");
}

/* Open visits stay open, so that sealing can tell where each thread stood. */
static void break_off(void *data)
{
    const struct cause *cause = data;
    run_last_hooks(cause->own);
    for (struct instr_thread *thread = NULL; instr_next_held(&thread);) {
        if (instr_process.is_profile && !has_stopped())
            instr_profile_settle(thread, instr_now());
        save(thread);
    }
    journal_end(cause->how, cause->code, instr_now());
    instr_experiment_place();
    if (!instr_process.parent[0])
        say_recover("the program did not finish");
    mark_done();
    if (cause->how != INSTR_ENDED_SIGNAL)
        instr_hold_end(true);
}

static void save_all(void *data)
{
    const struct cause *cause = data;
    for (struct instr_thread *thread = NULL; instr_next_held(&thread);)
        save(thread);
    journal_end(cause->how, cause->code, instr_now());
    instr_hold_end(false);
}

void instr_ending_finish(enum instr_ending how, int code)
{
    end_by(finish_all, how, code, true);
}

void instr_ending_crash(int signal)
{
    end_by(break_off, INSTR_ENDED_SIGNAL, signal, true);
}

void instr_job_abort(int code)
{
    end_by(break_off, INSTR_ENDED_ABORT, code, true);
}

void instr_ending_save(enum instr_ending how, int code)
{
    end_by(save_all, how, code, false);
}

void instr_ending_abandon(void)
{
    INSTR_SHELTERED(shelter);
    if (!instr_hold_begin(shelter.thread, false))
        return;
    discard();
    instr_hold_end(true);
}

bool instr_at_exit(void (*hook)(void))
{
    unsigned index = atomic_fetch_add(&exit_hook_count, 1);
    if (index < MOST_EXIT_HOOKS)
        atomic_store(&exit_hooks[index], hook);
    return index < MOST_EXIT_HOOKS;
}

static void at_exit(int status, void *unused)
{
    (void)unused;
    if (!instr_process_is_recording())
        return;
    /* The program's output should precede ours, and be safe while we wait for other ranks. */
    if (ftrylockfile(stdout) == 0) {
        fflush(stdout);
        funlockfile(stdout);
    }
    for (size_t i = MOST_EXIT_HOOKS; i > 0; i--) {
        exit_hook *hook = atomic_exchange(&exit_hooks[i - 1], NULL);
        if (hook)
            hook();
    }
    instr_ending_finish(INSTR_ENDED_EXIT, status);
}

/* Other libraries' destructors may come after this one, and finalise MPI or end OpenMP threads. A
 * handler that is registered now runs when they have all returned. */
__attribute__((destructor)) static void await_last_destructor(void)
{
    if (instr_mode() != INSTR_MODE_OFF && on_exit(at_exit, NULL) != 0)
        at_exit(0, NULL);
}
