/* Finds a run, makes sure that it has ended, and takes it through unification and sealing. */
#include "trace/seal/recover.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/path.h"
#include "common/text.h"
#include "trace/format/layout.h"
#include "trace/seal/liveness.h"
#include "trace/seal/run.h"
#include "trace/seal/samples.h"
#include "trace/seal/unclaimed.h"

enum { FIRST_PAUSE_MICROSECONDS = 200, LONGEST_PAUSE_MICROSECONDS = 50000 };

static char *process_directory(const char *experiment, uint32_t rank)
{
    return instr_format("%s/" INSTR_PROCESSES_DIR "/%u", experiment, rank);
}

/* One more than the highest rank that has moved in; 0 if none has. */
static uint32_t count_ranks(const char *experiment)
{
    char *path = instr_path_join(experiment, INSTR_PROCESSES_DIR);
    DIR *listing = opendir(path);
    free(path);
    uint32_t count = 0;
    long long rank;
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (instr_parse_integer(entry->d_name, 0, INSTR_MAX_RANKS - 1, &rank) && rank >= count)
            count = (uint32_t)rank + 1;
    if (listing)
        closedir(listing);
    return count;
}

/* Makes others that recover the same run wait, where the file system has locks. Close the result.
 */
static int lock_directory(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (fd >= 0 && flock(fd, LOCK_EX) < 0 && errno == EINTR)
        continue;
    return fd;
}

static void unlock_directory(int fd)
{
    if (fd >= 0)
        close(fd);
}

static int await_processes(uint32_t count, double seconds, struct instr_recovery *recovery,
                           struct instr_error *err)
{
    double deadline = instr_monotonic_seconds() + seconds;
    unsigned pause = FIRST_PAUSE_MICROSECONDS;
    for (uint32_t rank = 0; rank < count;) {
        char *directory = process_directory(recovery->directory, rank);
        char *reason = instr_process_liveness(directory);
        free(directory);
        if (!reason) {
            rank++;
            continue;
        }
        if (instr_monotonic_seconds() >= deadline)
            return instr_refuse_live(recovery->directory, reason, recovery, err);
        free(reason);
        usleep(pause);
        pause += pause < LONGEST_PAUSE_MICROSECONDS ? pause / 4 : 0;
    }
    return 0;
}

/* The size of the job, from the first journal that knows it; 0 for a serial program. */
static uint32_t find_job_size(const char *experiment, uint32_t count)
{
    uint32_t size = 0;
    for (uint32_t rank = 0; rank < count && size == 0; rank++) {
        char *directory = process_directory(experiment, rank);
        struct instr_journal_contents journal;
        if (instr_journal_load(&journal, directory, NULL) == 0) {
            const struct instr_definition *given = instr_journal_last(&journal, INSTR_DEF_RANK);
            size = given && given->rank.size <= INSTR_MAX_RANKS ? given->rank.size : 0;
            instr_journal_contents_free(&journal);
        }
        free(directory);
    }
    return size;
}

static time_t journal_time(const char *directory)
{
    char *path = instr_path_join(directory, INSTR_JOURNAL_FILE);
    struct stat file = {0};
    stat(path, &file);
    free(path);
    return file.st_mtime;
}

/* Keeps the journals' times, which tell whether a binary was rebuilt since. */
void instr_run_release_reserves(const struct instr_run *run)
{
    for (uint32_t rank = 0; rank < run->processes.count; rank++) {
        char *path =
            instr_format("%s/" INSTR_PROCESSES_DIR "/%u/" INSTR_JOURNAL_FILE, run->directory, rank);
        struct stat file;
        if (stat(path, &file) == 0 && truncate(path, file.st_size) == 0)
            utimensat(AT_FDCWD, path, (struct timespec[]){file.st_atim, file.st_mtim}, 0);
        free(path);
    }
}

static struct instr_run *load_run(const char *experiment, uint32_t count, struct instr_error *err)
{
    uint32_t size = find_job_size(experiment, count);
    struct instr_run *run =
        instr_run_new(experiment, size > count ? size : count, size > 0 || count > 1);
    for (uint32_t rank = 0; rank < run->processes.count; rank++) {
        char *directory = process_directory(experiment, rank);
        struct instr_journal_contents journal;
        int rc = instr_journal_load(&journal, directory, err);
        if (rc == 0) {
            instr_run_add_journal(run, &journal, journal_time(directory));
            instr_journal_contents_free(&journal);
        }
        free(directory);
        if (rc < 0) {
            instr_run_free(run);
            return NULL;
        }
    }
    instr_run_finish(run);
    return run;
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

static void tidy(const struct instr_run *run)
{
    bool is_spent = !run->keeps_journals;
    for (uint32_t rank = 0; rank < run->processes.count; rank++)
        is_spent &= move_children(run, rank);
    char *processes = instr_path_join(run->directory, INSTR_PROCESSES_DIR);
    if (is_spent)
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
        recovery->unfinished_processes +=
            ending != INSTR_ENDED_MISSING && ending != INSTR_ENDED_EXIT;
    }
    for (uint32_t i = 0; i < trace->location_count; i++)
        recovery->events += trace->locations[i].event_count;
}

/* After a failure the disk or a quota may be full. Freeing blocks is slow, so it waits until then.
 */
static int write_result(uint32_t count, bool is_first_try, struct instr_recovery *recovery,
                        struct instr_error *err)
{
    struct instr_run *run = load_run(recovery->directory, count, err);
    if (!run)
        return -1;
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
        return is_first_try ? write_result(count, false, recovery, err) : -1;
    }
    summarise(run->trace, recovery);
    if (run->is_profile && !recovery->is_memory_run) {
        recovery->profile = run;
        return 0;
    }
    tidy(run);
    instr_run_free(run);
    return 0;
}

void instr_recover_release(struct instr_recovery *recovery, bool is_written)
{
    if (is_written)
        tidy(recovery->profile);
    instr_run_free(recovery->profile);
    recovery->profile = NULL;
    unlock_directory(recovery->lock);
}

static int seal(const struct instr_recover_options *options, struct instr_recovery *recovery,
                struct instr_error *err)
{
    const char *experiment = recovery->directory;
    uint32_t count = count_ranks(experiment);
    if (count == 0)
        return instr_fail(err, experiment, 0,
                          "holds no run of instr: no process has recorded there");
    if (!options->force && await_processes(count, options->wait_seconds, recovery, err) < 0)
        return -1;
    return write_result(count, true, recovery, err);
}

static bool lacks_run(const char *path)
{
    return !instr_is_sealed(path) && count_ranks(path) == 0;
}

/* Leaves the experiment's name in `recovery->directory`, having given the run one if need be. */
static int locate(const char *path, bool force, struct instr_recovery *recovery,
                  struct instr_error *err)
{
    snprintf(recovery->directory, sizeof recovery->directory, "%s", path);
    if (!instr_is_staging(path) && !lacks_run(path))
        return 0;
    char *parent = instr_path_directory(path);
    int lock = lock_directory(parent), rc = 0;
    char staging[PATH_MAX];
    if (instr_is_staging(path))
        rc = instr_unclaimed_adopt(path, NULL, force, recovery, err);
    else if (lacks_run(path) && (instr_unclaimed_find(path, !force, staging) ||
                                 instr_unclaimed_find(path, false, staging)))
        rc = instr_unclaimed_adopt(staging, path, force, recovery, err);
    else if (!instr_path_is_directory(path))
        rc = instr_fail(err, path, 0,
                        "no such experiment, and no unfinished run was meant to become it");
    unlock_directory(lock);
    free(parent);
    return rc;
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

int instr_recover(const char *path, const struct instr_recover_options *options,
                  struct instr_recovery *recovery, struct instr_error *err)
{
    *recovery = (struct instr_recovery){0};
    if (strlen(path) >= PATH_MAX / 2)
        return instr_fail(err, NULL, 0, "%.60s...: the name is too long", path);
    char *experiment = experiment_of(path);
    int rc = locate(experiment, options->force, recovery, err);
    free(experiment);
    if (rc < 0)
        return -1;

    recovery->lock = lock_directory(recovery->directory);
    recovery->was_sealed = instr_is_sealed(recovery->directory);
    if (recovery->was_sealed) {
        recovery->is_memory_run = instr_directory_holds(recovery->directory, INSTR_MEMORY_FILE);
        name_result(recovery, !instr_directory_holds(recovery->directory, INSTR_ANCHOR_FILE));
        instr_unclaimed_find(recovery->directory, true, recovery->unclaimed);
    } else {
        rc = seal(options, recovery, err);
    }
    if (!recovery->profile)
        unlock_directory(recovery->lock);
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

int instr_recover_if_needed(const char *path, char trace_path[PATH_MAX], struct instr_error *err)
{
    snprintf(trace_path, PATH_MAX, "%s", path);
    char *experiment = experiment_of(path);
    bool is_needed = needs_recovery(experiment);
    free(experiment);
    if (!is_needed)
        return 0;

    /* A launcher may return a moment before the processes that it killed are gone. */
    struct instr_recover_options options = {.wait_seconds = 1};
    struct instr_recovery recovery;
    if (instr_recover(path, &options, &recovery, err) < 0)
        return -1;
    if (recovery.profile) {
        instr_recover_release(&recovery, false);
        return instr_fail(
            err, recovery.directory, 0,
            "was measured in profile mode and has no trace; `instr recover` writes its profile");
    }
    if (recovery.is_memory_run)
        return 0;
    if (!recovery.was_sealed)
        instr_say("the run did not finish its trace; recovered it as %s", recovery.result);
    memcpy(trace_path, recovery.result, PATH_MAX);
    return 0;
}
