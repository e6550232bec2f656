/* Finds a run, makes sure that it has ended, and takes it through unification and sealing. */
#include "trace/seal/recover.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/lock.h"
#include "common/path.h"
#include "common/temporary.h"
#include "common/text.h"
#include "common/utf8.h"
#include "trace/format/layout.h"
#include "trace/seal/copy.h"
#include "trace/seal/liveness.h"
#include "trace/seal/parallel.h"
#include "trace/seal/run.h"
#include "trace/seal/samples.h"

/* Pauses stop growing after this, since the end of a job waits for the last one. */
enum { GROWING_MICROSECONDS = 100000 };

/* Others hold the lock around a run for a moment, and that of a run for as long as sealing takes.
 */
enum { JOINING_SECONDS = 5, SEALING_SECONDS = 600, QUIET_WAIT_SECONDS = 3 };

struct patience {
    double deadline;
    uint64_t waited;
};

static struct patience patience_of(double seconds)
{
    return (struct patience){instr_monotonic_seconds() + seconds, 0};
}

/* Returns false when it has run out. */
static bool pause_within(struct patience *patience)
{
    if (instr_monotonic_seconds() >= patience->deadline)
        return false;
    patience->waited = MIN(patience->waited, GROWING_MICROSECONDS);
    instr_pause_longer(&patience->waited);
    return true;
}

static int open_directory(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* Makes others that recover the same run wait, where the file system has locks. Returns false if
 * another process has held the lock all that time. */
static bool lock_directory(int fd, double seconds)
{
    struct patience patience = patience_of(seconds);
    while (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        if (!pause_within(&patience))
            return false;
    return true;
}

static void close_directory(int fd)
{
    if (fd >= 0)
        close(fd);
}

struct awaiting {
    struct instr_pieces *pieces;
    struct patience patience;
    struct instr_liveness *states; /* by rank */
};

/* Fails if it lives on: the later ranks then make no difference. */
static int await_process(void *context, uint32_t rank, struct instr_error *err)
{
    (void)err;
    const struct awaiting *awaiting = context;
    const char *directory = awaiting->pieces->directories.items[rank];
    struct instr_liveness *own = &awaiting->states[rank];
    if (!directory)
        return 0;
    struct patience patience = awaiting->patience;
    do
        *own = instr_process_liveness(directory, &awaiting->pieces->listings.items[rank]);
    while (own->life == INSTR_ALIVE && pause_within(&patience));
    return own->life == INSTR_ALIVE ? -1 : 0;
}

/* Returns the state of the liveliest process. A launcher may return a moment before the processes
 * that it killed are gone, and their keepers need a moment more. */
static struct instr_liveness await_processes(struct instr_pieces *pieces, double seconds)
{
    uint32_t count = (uint32_t)pieces->directories.count;
    struct instr_liveness worst = {INSTR_DEAD, ""}, *states = instr_alloc(count, sizeof *states);
    instr_vec_resize(&pieces->listings, count);
    instr_in_parallel(count, INSTR_GRAIN_FILES, await_process,
                      &(struct awaiting){pieces, patience_of(seconds), states}, NULL);
    for (uint32_t rank = 0; rank < count; rank++)
        worst = states[rank].life > worst.life ? states[rank] : worst;
    free(states);
    return worst;
}

/* Returns false if some are left where they were. */
static bool move_children(const struct instr_run *run, uint32_t rank)
{
    char *from =
        instr_format("%s/" INSTR_PROCESSES_DIR "/%u/" INSTR_CHILDREN_DIR, run->directory, rank);
    char *children = instr_path_join(run->directory, INSTR_CHILDREN_DIR);
    char *to = run->processes.count > 1 ? instr_format("%s/rank-%u", children, rank)
                                        : instr_strdup(children);
    bool is_moved = rmdir(from) == 0 || errno == ENOENT;
    if (!is_moved) {
        mkdir(children, 0777);
        is_moved = rename(from, to) == 0;
    }
    free(from);
    free(children);
    free(to);
    return is_moved;
}

struct tidying {
    const struct instr_run *run;
    atomic_bool has_stuck_children;
};

static int tidy_process(void *context, uint32_t rank, struct instr_error *err)
{
    (void)err;
    struct tidying *tidying = context;
    const struct instr_run *run = tidying->run;
    char *directory = instr_process_directory(run->directory, rank);
    if (run->keeps_journals ||
        !instr_listing_remove(run->processes.items[rank].listing, directory)) {
        if (!move_children(run, rank))
            tidying->has_stuck_children = true;
        else if (!run->keeps_journals)
            instr_path_remove_tree(directory);
    }
    free(directory);
    return 0;
}

static void tidy(const struct instr_run *run)
{
    struct tidying tidying = {run, false};
    instr_in_parallel((uint32_t)run->processes.count, INSTR_GRAIN_FILES, tidy_process, &tidying,
                      NULL);
    char *processes = instr_path_join(run->directory, INSTR_PROCESSES_DIR);
    if (!run->keeps_journals && !tidying.has_stuck_children && rmdir(processes) < 0)
        instr_path_remove_tree(processes);
    free(processes);
}

static void name_result(struct instr_recovery *recovery, bool is_profile)
{
    const char *name = is_profile ? INSTR_PROFILE_FILE : INSTR_ANCHOR_FILE;
    char *path =
        instr_path_join(recovery->directory, recovery->is_memory_run ? INSTR_MEMORY_FILE : name);
    snprintf(recovery->result, sizeof recovery->result, "%s", path);
    recovery->is_profile = is_profile;
    free(path);
}

static void summarise(const struct instr_trace *trace, struct instr_recovery *recovery)
{
    recovery->processes = trace->process_count;
    if (recovery->is_memory_run)
        return;
    for (uint32_t i = 0; i < trace->process_count; i++) {
        uint8_t ending = trace->processes[i].ending;
        recovery->missing_processes += ending == INSTR_ENDED_MISSING;
        recovery->running_processes += ending == INSTR_ENDED_NOT_YET;
        recovery->unfinished_processes += ending != INSTR_ENDED_MISSING &&
                                          ending != INSTR_ENDED_EXIT &&
                                          ending != INSTR_ENDED_NOT_YET;
    }
    for (uint32_t i = 0; i < trace->location_count; i++)
        recovery->events += trace->locations[i].event_count;
}

static bool has_journal(const struct instr_trace *trace)
{
    for (uint32_t i = 0; i < trace->process_count; i++)
        if (trace->processes[i].ending != INSTR_ENDED_MISSING)
            return true;
    return false;
}

/* A run on its way to a result. */
struct sealing {
    struct instr_pieces pieces;
    const enum instr_life *lives; /* for a copy, else NULL */
    struct instr_run **lenders;   /* for a passing copy: gets the run, with its loans */
};

/* After a failure the disk or a quota may be full. Freeing blocks is slow, so it waits until then.
 */
static int write_result(struct sealing *sealing, bool may_retry, struct instr_recovery *recovery,
                        struct instr_error *err)
{
    struct instr_run *run =
        instr_run_load(recovery->directory, &sealing->pieces, sealing->lives, err);
    if (!run)
        return -1;
    if (!has_journal(run->trace)) {
        instr_run_free(run);
        return instr_fail(err, sealing->pieces.name, 0,
                          "holds no recording: its files were removed, or not yet written");
    }
    run->keeps_loans = sealing->lenders != NULL;
    recovery->is_memory_run = instr_trace_metadata(run->trace, INSTR_META_MEMORY_RUN) != NULL;
    name_result(recovery, run->is_profile);
    int rc = recovery->is_memory_run
                 ? instr_run_seal_memory(run, recovery->result, &recovery->missing_processes, err)
                 : instr_run_gather_samples(run, !run->is_profile, err);
    if (rc == 0 && !run->is_profile && !recovery->is_memory_run)
        rc = instr_run_seal(run, err);
    if (rc < 0) {
        instr_run_release_reserves(run);
        instr_run_free(run);
        return may_retry ? write_result(sealing, false, recovery, err) : -1;
    }

    summarise(run->trace, recovery);
    if (run->is_profile && !recovery->is_memory_run) {
        recovery->profile = run;
        return 0;
    }
    tidy(run);
    if (sealing->lenders)
        *sealing->lenders = run;
    else
        instr_run_free(run);
    return 0;
}

void instr_recover_release(struct instr_recovery *recovery, bool is_written)
{
    if (is_written)
        tidy(recovery->profile);
    instr_run_free(recovery->profile);
    recovery->profile = NULL;
    close_directory(recovery->lock);
}

static int seal_copy(struct sealing *sealing, const char *target, struct instr_recovery *recovery,
                     struct instr_error *err)
{
    enum instr_life *lives = instr_alloc(sealing->pieces.directories.count, sizeof *lives);
    sealing->lives = lives;
    snprintf(recovery->directory, sizeof recovery->directory, "%s", target);
    int rc = instr_pieces_copy(&sealing->pieces, target, lives, err);
    if (rc == 0 && instr_is_sealed(sealing->pieces.name))
        rc = instr_fail(err, sealing->pieces.name, 0, "the run has just ended; try again");
    if (rc == 0)
        rc = write_result(sealing, false, recovery, err);
    free(lives);
    sealing->lives = NULL;
    return rc;
}

/* These describe less than the run that is about to be sealed. */
static void remove_outdated(const char *experiment)
{
    static const char *const names[] = {INSTR_ANCHOR_FILE, INSTR_PROFILE_FILE, INSTR_MEMORY_FILE,
                                        INSTR_ANALYSIS_FILE};
    for (size_t i = 0; i < INSTR_COUNT(names); i++) {
        char *path = instr_path_join(experiment, names[i]);
        unlink(path);
        free(path);
    }
}

/* Looks again under a lock, since another recovery may have come first, and a stray may have moved
 * in as it ended. */
static int join(struct instr_pieces *pieces, const char *path, bool prefers_dead,
                struct instr_error *err)
{
    if (pieces->stray_count == 0)
        return 0;
    char *parent = instr_path_directory(pieces->name);
    int lock = open_directory(parent), rc = 0;
    lock_directory(lock, JOINING_SECONDS);
    if (!instr_is_staging(path) &&
        instr_directory_holds(path, INSTR_PROCESSES_DIR) != pieces->is_claimed) {
        instr_pieces_free(pieces);
        rc = instr_pieces_find(pieces, path, prefers_dead, err);
    }
    if (rc == 0 && pieces->stray_count > 0 && pieces->is_claimed)
        remove_outdated(pieces->name);
    if (rc == 0)
        rc = instr_pieces_join(pieces, err);
    close_directory(lock);
    free(parent);
    return rc;
}

static int open_processes(const char *experiment)
{
    char *path = instr_path_join(experiment, INSTR_PROCESSES_DIR);
    int fd = open_directory(path);
    free(path);
    return fd;
}

/* While we waited, another job may have taken the name after an `rm -rf`. */
static bool is_same_run(int processes, const char *experiment)
{
    struct stat before, now;
    int fd = open_processes(experiment);
    bool is_same = fd < 0 || processes < 0 || fstat(processes, &before) < 0 ||
                   fstat(fd, &now) < 0 ||
                   (before.st_dev == now.st_dev && before.st_ino == now.st_ino);
    close_directory(fd);
    return is_same;
}

static int take_lock(const struct instr_recover_options *options, struct instr_recovery *recovery,
                     struct instr_error *err)
{
    if (recovery->lock < 0)
        recovery->lock = open_processes(recovery->directory);
    if (lock_directory(recovery->lock, QUIET_WAIT_SECONDS))
        return 0;
    instr_say("%s: waiting for another process that is sealing it", recovery->directory);
    if (lock_directory(recovery->lock,
                       options->is_at_exit ? options->wait_seconds : SEALING_SECONDS))
        return 0;
    return instr_fail(err, recovery->directory, 0, "another process still holds its lock");
}

/* Seals the run where it lies. Its processes have ended. */
static int seal_in_place(struct sealing *sealing, const char *path,
                         const struct instr_recover_options *options,
                         struct instr_recovery *recovery, struct instr_error *err)
{
    if (join(&sealing->pieces, path, true, err) < 0)
        return -1;
    const char *experiment = memcpy(recovery->directory, sealing->pieces.name, PATH_MAX);
    if (!instr_is_sealed(experiment) && take_lock(options, recovery, err) < 0)
        return -1;
    if (!is_same_run(recovery->lock, experiment))
        return instr_fail(err, experiment, 0, "was removed, and is another run by now");

    recovery->was_sealed = instr_is_sealed(experiment);
    if (!recovery->was_sealed) {
        remove_outdated(experiment);
        return write_result(sealing, true, recovery, err);
    }
    recovery->is_memory_run = instr_directory_holds(experiment, INSTR_MEMORY_FILE);
    name_result(recovery, !instr_directory_holds(experiment, INSTR_ANCHOR_FILE));
    instr_unclaimed_find(experiment, true, recovery->unclaimed);
    return 0;
}

/* Finds the run, and waits for its processes unless it is sealed and none has turned up since. */
static int survey(struct sealing *sealing, const char *path, bool prefers_dead, double seconds,
                  struct instr_liveness *liveness, struct instr_error *err)
{
    struct instr_pieces *pieces = &sealing->pieces;
    *liveness = (struct instr_liveness){INSTR_DEAD, ""};
    if (instr_pieces_find(pieces, path, prefers_dead, err) < 0)
        return -1;
    if (pieces->stray_count == 0 && instr_is_sealed(pieces->name))
        return 0;
    *liveness = await_processes(pieces, seconds);
    if (liveness->life == INSTR_ALIVE || pieces->stray_count == 0)
        return 0;

    /* A stray that ends in good order moves in. */
    for (size_t rank = 0; rank < pieces->directories.count; rank++) {
        const char *directory = pieces->directories.items[rank];
        if (directory && !instr_path_exists(directory) && !instr_is_staging(path)) {
            instr_pieces_free(pieces);
            if (instr_pieces_find(pieces, path, prefers_dead, err) < 0)
                return -1;
            *liveness = await_processes(pieces, seconds);
            break;
        }
    }
    return 0;
}

/* "run/" and "run/trace.otf2" both mean "run". Returns a new string. */
static char *experiment_of(const char *given)
{
    char *path = strcmp(instr_path_base(given), INSTR_ANCHOR_FILE) == 0
                     ? instr_path_directory(given)
                     : instr_strdup(given);
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
        path[--length] = '\0';
    return path;
}

static int copy_for_good(struct sealing *sealing, const char *target,
                         struct instr_recovery *recovery, struct instr_error *err)
{
    if (instr_is_sealed(sealing->pieces.name))
        return instr_fail(err, sealing->pieces.name, 0, "is complete already, and needs no copy");
    if (mkdir(target, 0777) < 0)
        return instr_fail(err, target, 0, "cannot create: %s", strerror(errno));
    int rc = seal_copy(sealing, target, recovery, err);
    if (rc < 0)
        instr_path_remove_tree(target);
    return rc;
}

int instr_recover(const char *path, const struct instr_recover_options *options,
                  struct instr_recovery *recovery, struct instr_error *err)
{
    *recovery = (struct instr_recovery){.lock = -1};
    if (strlen(path) >= PATH_MAX / 2)
        return instr_fail(err, NULL, 0, "%.*s...: the name is too long",
                          instr_utf8_prefix(path, 60), path);
    char *experiment = experiment_of(path);
    if (options->is_at_exit)
        recovery->lock = open_processes(experiment);

    struct sealing sealing = {0};
    struct instr_liveness liveness;
    bool waits = !options->force && !options->copy;
    int rc = survey(&sealing, experiment, waits, waits ? options->wait_seconds : 0, &liveness, err);
    /* Ranks of one job that are silent may only be without a keeper. */
    recovery->is_live =
        rc == 0 && waits &&
        (liveness.life == INSTR_ALIVE || (liveness.life == INSTR_SILENT && options->is_at_exit));
    if (recovery->is_live)
        rc = instr_fail(err, experiment, 0,
                        "%s. Wait for its end, or get the run so far with `instr recover --copy "
                        "NEW`. If it is dead, use `instr recover --force`",
                        liveness.reason);
    else if (rc == 0 && options->copy)
        rc = copy_for_good(&sealing, options->copy, recovery, err);
    else if (rc == 0)
        rc = seal_in_place(&sealing, experiment, options, recovery, err);
    if (!recovery->profile)
        close_directory(recovery->lock);
    instr_pieces_free(&sealing.pieces);
    free(experiment);
    return rc;
}

static bool needs_recovery(const char *path)
{
    char staging[PATH_MAX];
    if (instr_is_staging(path) || instr_directory_holds(path, INSTR_PROCESSES_DIR))
        return !instr_is_sealed(path);
    if (instr_is_sealed(path) || !instr_unclaimed_find(path, false, staging))
        return false;
    return !instr_path_exists(path) ||
           instr_starts_with(instr_path_base(staging), INSTR_STAGING_INFIX);
}

static void pass_on_loans(const struct instr_run *run, struct instr_trace *trace)
{
    struct instr_map by_id = {0};
    for (uint32_t i = 0; i < run->trace->location_count; i++)
        *instr_map_slot(&by_id, run->trace->locations[i].id) = i;
    struct instr_loan *loans = instr_trace_alloc(trace, trace->location_count, sizeof *loans);
    for (uint32_t i = 0; i < trace->location_count; i++) {
        loans[i] = run->locations.items[*instr_map_slot(&by_id, trace->locations[i].id)].loan;
        loans[i].path = instr_trace_text(trace, loans[i].path);
    }
    trace->storage->loans = loans;
    instr_map_free(&by_id);
}

/* Seals the run, or a passing copy of it if it is not known to be dead. */
static int seal_to_read(const char *experiment, struct sealing *sealing, struct instr_look *look,
                        struct instr_recovery *recovery, struct instr_error *err)
{
    struct instr_recover_options options = {.wait_seconds = 1};
    struct instr_liveness liveness;
    if (survey(sealing, experiment, false, options.wait_seconds, &liveness, err) < 0)
        return -1;
    if (liveness.life == INSTR_DEAD) {
        sealing->lenders = NULL;
        return seal_in_place(sealing, experiment, &options, recovery, err);
    }

    look->is_copy = true;
    look->is_running = liveness.life == INSTR_ALIVE;
    snprintf(look->experiment, sizeof look->experiment, "%s", experiment);
    char *target = instr_temporary_directory("instr-so-far", err);
    int rc = target ? seal_copy(sealing, target, recovery, err) : -1;
    free(target);
    if (rc < 0 || recovery->is_profile || recovery->is_memory_run)
        return rc;
    if (look->is_running)
        instr_say("%s: %s. This is the run so far; it is not disturbed", experiment,
                  liveness.reason);
    else
        instr_say("%s: %s, so it was killed or is suspended, or it hangs with mapped buffers. It "
                  "is left as it is; if it is dead, "
                  "`instr recover` finishes its trace",
                  experiment, liveness.reason);
    return 0;
}

static struct instr_trace *open_result(const char *experiment, const struct instr_look *look,
                                       struct instr_recovery *recovery, struct instr_error *err)
{
    const char *name = look->is_copy ? experiment : recovery->directory;
    if (recovery->profile || recovery->is_profile) {
        instr_fail(
            err, name, 0,
            "was measured in profile mode and has no trace; `instr recover%s` writes its profile",
            look->is_copy ? " --copy NEW" : "");
        return NULL;
    }
    if (recovery->is_memory_run)
        return instr_trace_open(name, err);
    if (!recovery->was_sealed && !look->is_copy)
        instr_say("the run did not finish its trace; recovered it as %s", recovery->result);
    return instr_trace_open(recovery->result, err);
}

struct instr_trace *instr_recover_and_open(const char *path, struct instr_look *look,
                                           struct instr_error *err)
{
    *look = (struct instr_look){0};
    char *experiment = experiment_of(path);
    if (strlen(experiment) >= PATH_MAX / 2 || !needs_recovery(experiment)) {
        free(experiment);
        return instr_trace_open(path, err);
    }

    struct instr_run *lenders = NULL;
    struct sealing sealing = {.lenders = &lenders};
    struct instr_recovery recovery = {.lock = -1};
    struct instr_trace *trace = seal_to_read(experiment, &sealing, look, &recovery, err) < 0
                                    ? NULL
                                    : open_result(experiment, look, &recovery, err);
    if (trace && lenders)
        pass_on_loans(lenders, trace);
    instr_recover_release(&recovery, false);
    instr_run_free(lenders);
    instr_pieces_free(&sealing.pieces);
    free(experiment);
    return trace;
}
