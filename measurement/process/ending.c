#include "measurement/process/ending.h"

#include "common/launcher.h"
#include "measurement/api/job.h"
#include "measurement/api/sampling.h"
#include "measurement/interpose/exits.h"
#include "measurement/process/experiment.h"
#include "measurement/process/family.h"
#include "measurement/process/sealer.h"
#include "measurement/process/shelter.h"
#include "measurement/record/calibration.h"
#include "measurement/record/cost.h"
#include "measurement/record/counting.h"
#include "measurement/record/hold.h"
#include "measurement/record/live.h"
#include "measurement/record/program.h"
#include "measurement/record/quantities.h"
#include "measurement/record/tree.h"
#include "measurement/record/visit.h"
#include "measurement/sampling/log.h"

#include <errno.h>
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
        if (!thread->is_held && thread->chunk.ring)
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

/* One end of the recording, or one saving of it. */
struct ending {
    struct instr_thread *own; /* the calling thread's state */
    instr_signal_set blocked; /* by the program */
    enum instr_ending how;
    int code;
    struct instr_unloading round;
    bool has_failed; /* some part has not reached its file */
};

static void check(struct ending *ending, int error)
{
    ending->has_failed |= error != 0;
    if (error)
        instr_process_stop(error);
}

/* By the promise, sealing can tell a file that has lost its end since. */
static void unload(struct ending *ending, struct instr_part *part, uint64_t promised_size)
{
    int error = part ? instr_part_unload(&ending->round, part) : 0;
    check(ending, error);
    if (promised_size && !error)
        instr_process_journal(&(struct instr_definition){
            .kind = INSTR_DEF_LOCATION_SIZE,
            .location_end = {.thread = part->thread, .size = promised_size}});
}

static void unload_events(struct ending *ending, struct instr_thread *thread)
{
    if (thread->chunk.ring)
        unload(ending, &thread->chunk.ring->part,
               thread->events ? instr_chunk_file_size(thread) : 0);
}

static void unload_trees(struct ending *ending)
{
    for (struct instr_thread *thread = NULL; instr_next_held(&thread);)
        if (thread->tree.part)
            unload(ending, thread->tree.part,
                   instr_process.is_profile ? instr_tree_file_size(&thread->tree) : 0);
}

static void unload_locations(struct ending *ending)
{
    for (struct instr_thread *thread = NULL; instr_next_held(&thread);)
        unload_events(ending, thread);
    unload_trees(ending);
}

/* Teams and collectives that are still open are left to sealing, which knows how they nest. So are
 * the visits of a rank that is cut short, since they tell where it failed. Returns whether the
 * event file was ended. */
static bool finish(struct ending *ending, struct instr_thread *thread, uint64_t time,
                   bool is_cut_short)
{
    bool stays_open = is_cut_short && !instr_process.is_profile && thread->depth > INSTR_ROOT_DEPTH;
    if (!has_stopped() && thread->open_scopes == 0 && !stays_open) {
        instr_stack_close(thread, INSTR_ROOT_DEPTH, time);
        if (!instr_process.is_profile)
            instr_quantities_write(thread);
        instr_program_end(thread, time, ending->code);
    }
    if (instr_process.is_profile || stays_open || has_stopped() || thread->open_scopes ||
        thread->is_miscounted) {
        unload_events(ending, thread);
        return false;
    }
    if (thread->chunk.ring)
        check(ending, instr_chunk_finish(thread));
    return true;
}

/* What is left to sealing needs the call trees, and one thread's may continue another's. */
static void finish_locations(struct ending *ending, uint64_t time, bool is_cut_short)
{
    bool are_all_ended = true;
    for (struct instr_thread *thread = NULL; instr_next_held(&thread);)
        are_all_ended &= finish(ending, thread, time, is_cut_short);
    if (!are_all_ended)
        unload_trees(ending);
}

static void unload_samples(struct ending *ending)
{
    unload(ending, instr_sampling_part(), 0);
    for (struct instr_thread *thread = NULL; instr_next_held(&thread);)
        for (uint32_t i = 0; thread->stack_log && i < thread->stack_log->part_count; i++)
            unload(ending, thread->stack_log->parts[i], 0);
}

/* The files are closed first, since a network file system reports a failed write only then. */
static void journal_end(struct ending *ending, uint64_t time)
{
    unload_samples(ending);
    if (ending->round.notes)
        check(ending, instr_pulse_write(&ending->round, (struct instr_pulse){0}));
    check(ending, instr_process_dir_close_slots(INSTR_SLOT_PULSE) < 0 ? errno : 0);

    uint64_t dropped = atomic_load(&instr_process.dropped_events);
    if (dropped)
        instr_note("Visits made by signal handlers that interrupted a probe are not recorded: %llu "
                   "of them.",
                   (unsigned long long)dropped);
    instr_calibration_add();
    struct instr_end_def end = {ending->how, ending->code, time};
    if (has_stopped()) /* the entry about that may have failed like the rest */
        end = (struct instr_end_def){INSTR_ENDED_STOPPED, 0, instr_process.stop_time};
    instr_process_journal(&(struct instr_definition){.kind = INSTR_DEF_END, .end = end});
}

static void close_live_area(void)
{
    for (struct instr_thread *thread = NULL; instr_next_held(&thread);) {
        instr_live_forget((struct instr_part *)thread->chunk.ring);
        instr_live_forget(thread->tree.part);
        for (uint32_t i = 0; thread->stack_log && i < thread->stack_log->part_count; i++)
            instr_live_forget(thread->stack_log->parts[i]);
    }
    instr_live_forget(instr_sampling_part());
    instr_live_close();
}

static void close_journal(void)
{
    atomic_store(&instr_process.has_journal, false);
    instr_family_announce(instr_process.parent, instr_process.parent_token);
}

/* Leaves the marker, unless some thread may yet write. Returns whether it did. What the process
 * could not unload stays in the live area, for the keeper or for sealing. */
static bool mark_done(const struct ending *ending)
{
    close_journal();
    if (!are_all_held() || (ending->has_failed && !instr_process.is_mapped)) {
        instr_live_drop_turn();
        return false;
    }
    if (!ending->has_failed)
        close_live_area();
    instr_process_dir_close_slots(INSTR_SLOT_JOURNAL);
    return instr_process_dir_finish(&instr_process.dir) == 0;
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
        if (thread->chunk.ring || thread->tree.header)
            return true;
    return !are_all_held();
}

static bool discard(void)
{
    instr_sampling_end();
    close_live_area();
    if (instr_experiment_is_gone() || instr_process_dir_discard(&instr_process.dir) == 0)
        close_journal();
    return !atomic_load(&instr_process.has_journal);
}

/* Its files would take a name from the job that removed them, or be sealed in that job's place. */
static bool give_up_if_gone(void)
{
    if ((atomic_load(&instr_process.is_placed) && instr_process.rank != 0) ||
        !instr_experiment_is_gone())
        return false;
    if (instr_process.rank == 0)
        instr_say("%s was removed while the program ran, so no result is written. If it was "
                  "renamed, give the new name to `instr recover`",
                  instr_experiment_shown_path());
    return true;
}

/* Calls one of the functions below, with all locations held. */
static void end_by(void (*way)(void *ending), enum instr_ending how, int code, bool is_final)
{
    if (!instr_process_is_recording())
        return;
    INSTR_SHELTERED(shelter);
    struct ending ending = {shelter.thread, 0, how, code, .round.dir = &instr_process.dir};
    if (instr_shelter_is_nested(&shelter) || !instr_hold_begin(shelter.thread, is_final))
        return;
    ending.blocked = shelter.signals;
    instr_live_take_turn();
    instr_call_with_room(way, &ending);
}

static void finish_all(void *data)
{
    struct ending *ending = data;
    run_last_hooks(ending->own);
    if (!atomic_load(&instr_process.is_rank) && !has_events() && !has_stopped() && discard()) {
        instr_hold_end(true);
        return;
    }

    uint64_t time = instr_now();
    bool is_cut_short = is_before_finalize();
    instr_sampling_end();
    instr_cores_save();
    finish_locations(ending, time, is_cut_short);
    instr_cost_settle();
    if (is_cut_short && ending->how == INSTR_ENDED_EXIT)
        ending->how = INSTR_ENDED_UNFINALIZED;
    journal_end(ending, time);

    bool is_gone = give_up_if_gone(), is_placed = !is_gone && instr_experiment_place(true);
    if (is_cut_short && !is_gone)
        say_recover("the program did not finish");
    bool is_done = mark_done(ending);
    instr_hold_end(true);
    if (!is_gone && !is_cut_short && instr_process.rank == 0) {
        if (!is_done || !is_placed)
            say_recover("the result could not be completed");
        instr_process_dir_close_slots(0);
        if (is_done && is_placed)
            instr_sealer_run(ending->blocked);
    }
}

/* Open visits stay open, so that sealing can tell where each thread stood. */
static void break_off(void *data)
{
    struct ending *ending = data;
    run_last_hooks(ending->own);
    instr_sampling_end();
    instr_cores_save();
    for (struct instr_thread *thread = NULL; instr_next_held(&thread);)
        if (instr_process.is_profile && !has_stopped())
            instr_profile_settle(thread, instr_now());
    unload_locations(ending);
    journal_end(ending, instr_now());

    /* One of several that a launcher started may have been on its way to MPI_Init. The claim is
     * left to recovery, which sees all of them. */
    if (!give_up_if_gone()) {
        instr_experiment_place(instr_process.parent[0] || instr_launcher().size <= 1);
        if (!instr_process.parent[0])
            say_recover("the program did not finish");
    }
    mark_done(ending);
    if (ending->how != INSTR_ENDED_SIGNAL)
        instr_hold_end(true);
}

static void save_all(void *ending)
{
    instr_cores_save();
    unload_locations(ending);
    journal_end(ending, instr_now());
    instr_live_drop_turn();
    instr_hold_end(false);
}

static void abandon(void *ending)
{
    (void)ending;
    discard();
    instr_hold_end(true);
}

void instr_ending_prepare(void)
{
    /* If a host has loaded us by dlopen, its calls go straight to the C library. */
    struct instr_end_def end = {INSTR_ENDED_UNKNOWN, INSTR_EXITS_UNSEEN, 0};
    if (!instr_exits_are_seen())
        instr_process_journal(&(struct instr_definition){.kind = INSTR_DEF_END, .end = end});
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
    end_by(abandon, INSTR_ENDED_UNKNOWN, 0, false);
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
