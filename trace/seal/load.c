/* Reads what the processes of a run have left. */
#include "trace/seal/run.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/path.h"
#include "common/terminal.h"
#include "common/text.h"
#include "trace/format/layout.h"
#include "trace/seal/parallel.h"
#include "trace/seal/tails.h"

/* The journals of so many ranks are read at once, and then unified in order. */
enum { BATCH_SIZE = 256 };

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

struct left_files {
    struct instr_journal_contents journal;
    struct instr_pulse_contents pulse;
    bool has_damaged_live;
};

struct batch {
    const struct instr_run *run;
    uint32_t first_rank;
    struct left_files *files;
};

static int read_process(void *context, uint32_t index, struct instr_error *err)
{
    const struct batch *batch = context;
    struct left_files *files = &batch->files[index];
    struct instr_listing listing = batch->run->processes.items[batch->first_rank + index].listing;
    char *directory = instr_process_directory(batch->run->directory, batch->first_rank + index);
    int rc = instr_journal_load(&files->journal, directory, err);
    if (rc == 0 && instr_listing_may_hold(listing, INSTR_LIVE_FILE))
        rc = instr_leftovers_settle(directory, &files->has_damaged_live, err);
    if (rc == 0 && instr_listing_may_hold(listing, INSTR_WINDOWS_SUFFIX))
        rc = instr_tails_join(directory, &files->has_damaged_live, err);
    if (rc == 0 && instr_listing_may_hold(listing, INSTR_PULSE_FILE))
        files->pulse = instr_pulse_load(directory);
    free(directory);
    return rc;
}

static int add_process(struct instr_run *run, uint32_t rank, const struct left_files *files,
                       struct instr_error *err)
{
    uint32_t version = files->journal.version;
    if (version && run->journal_version && version != run->journal_version)
        return instr_fail(
            err,
            instr_trace_format(run->trace, "%s/" INSTR_PROCESSES_DIR "/%u", run->directory, rank),
            0, "was recorded by another version of instr than the ranks before it");
    instr_run_add_journal(run, &files->journal);
    if (files->has_damaged_live) {
        run->keeps_journals = true;
        instr_run_mark_cut(
            run, rank,
            instr_trace_format(run->trace, "The latest events of rank %u are unreadable.", rank));
    }
    instr_run_add_pulse(run, &files->pulse);
    return 0;
}

static int add_batch(struct instr_run *run, uint32_t first_rank, struct instr_error *err)
{
    uint32_t rest = (uint32_t)run->processes.count - first_rank;
    uint32_t count = rest < BATCH_SIZE ? rest : BATCH_SIZE;
    struct left_files *files = instr_alloc(count, sizeof *files);
    int rc = instr_in_parallel(count, INSTR_GRAIN_FILES, read_process,
                               &(struct batch){run, first_rank, files}, err);
    for (uint32_t i = 0; i < count; i++) {
        if (rc == 0)
            rc = add_process(run, first_rank + i, &files[i], err);
        instr_journal_contents_free(&files[i].journal);
        instr_vec_free(&files[i].pulse.notes);
    }
    free(files);
    return rc;
}

static int check_profile(void *context, uint32_t index, struct instr_error *err)
{
    (void)err;
    struct instr_run *run = context;
    struct instr_run_location *location = &run->locations.items[index];
    char path[PATH_MAX];
    instr_run_thread_file(run, index, INSTR_PROFILE_SUFFIX, path);
    struct stat file;
    location->has_lost_tree =
        location->promised_size > 0 &&
        (stat(path, &file) < 0 || (uint64_t)file.st_size < location->promised_size);
    return 0;
}

/* An event file is checked as it is read. */
static void check_profiles(struct instr_run *run)
{
    instr_in_parallel(run->trace->location_count, INSTR_GRAIN_FILES, check_profile, run, NULL);
    for (uint32_t i = 0; i < run->trace->location_count; i++) {
        const struct instr_run_location *location = &run->locations.items[i];
        uint32_t rank = run->trace->locations[i].process;
        if (location->has_lost_tree)
            instr_run_mark_cut(
                run, rank,
                instr_trace_format(run->trace,
                                   "The profile of rank %u, thread %u is missing or cut.", rank,
                                   location->thread));
    }
}

/* In a copy, the pulse has the original's time of modification, and was changed as it was copied.
 */
static double age_of_pulse(const struct instr_run *run, uint32_t rank)
{
    char *path =
        instr_format("%s/" INSTR_PROCESSES_DIR "/%u/" INSTR_PULSE_FILE, run->directory, rank);
    struct stat file = {0};
    stat(path, &file);
    free(path);
    return difftime(file.st_ctim.tv_sec, file.st_mtim.tv_sec) +
           1e-9 * (double)(file.st_ctim.tv_nsec - file.st_mtim.tv_nsec);
}

static void note_stale_data(struct instr_run *run)
{
    uint32_t stalest = 0, count = 0, undated = 0;
    double greatest = 0;
    for (uint32_t rank = 0; rank < run->processes.count; rank++) {
        const struct instr_run_process *process = &run->processes.items[rank];
        if (run->trace->processes[rank].ending != INSTR_ENDED_NOT_YET)
            continue;
        undated += !process->pulse;
        uint64_t lived = process->last_clock.nanoseconds - process->first_clock.nanoseconds;
        double age = process->pulse ? age_of_pulse(run, rank) : 0;
        if (age <= 2e-3 * (double)instr_keeper_period_ms(lived / 1000000))
            continue;
        count++;
        stalest = age > greatest ? rank : stalest;
        greatest = age > greatest ? age : greatest;
    }
    const char *note = NULL;
    if (count > 0)
        note = instr_trace_format(run->trace,
                                  "The latest data of rank %u is %s old%s. Its instr-keeper may "
                                  "have died or be suspended.",
                                  stalest, instr_seconds_text(greatest).text,
                                  count > 1 ? ", and other ranks are behind too" : "");
    else if (undated > 0)
        note = "How old the latest data is cannot be told, since no instr-keeper has dated it.";
    instr_run_note(run, note);
    if (note)
        instr_say("%s", note);
}

static void note_originals(struct instr_run *run, const struct instr_pieces *pieces,
                           const enum instr_life *lives)
{
    for (uint32_t rank = 0; rank < run->processes.count; rank++) {
        struct instr_trace_process *process = &run->trace->processes[rank];
        run->processes.items[rank].lender = instr_strdup(pieces->directories.items[rank]);
        if (lives[rank] == INSTR_ALIVE && process->ending == INSTR_ENDED_UNKNOWN) {
            process->ending = INSTR_ENDED_NOT_YET;
            process->ending_code = 0;
        }
    }
}

struct instr_run *instr_run_load(const char *directory, struct instr_pieces *pieces,
                                 const enum instr_life *lives, struct instr_error *err)
{
    struct instr_run *run =
        instr_run_new(directory, (uint32_t)pieces->directories.count, pieces->uses_mpi);
    for (uint32_t rank = 0; !lives && rank < pieces->listings.count; rank++) {
        run->processes.items[rank].listing = pieces->listings.items[rank];
        pieces->listings.items[rank].names = NULL;
    }
    for (uint32_t rank = 0; rank < run->processes.count; rank += BATCH_SIZE) {
        if (add_batch(run, rank, err) < 0) {
            instr_run_free(run);
            return NULL;
        }
    }
    if (lives)
        note_originals(run, pieces, lives);
    if (run->is_profile)
        check_profiles(run);
    note_stale_data(run);
    instr_run_finish(run);
    return run;
}

uint64_t instr_run_known_until(const struct instr_run *run, uint32_t index, bool is_in_mpi)
{
    const struct instr_run_process *process = &run->processes.items[index];
    uint8_t ending = run->trace->processes[index].ending;
    bool counts = ending == INSTR_ENDED_NOT_YET || (ending == INSTR_ENDED_UNKNOWN && is_in_mpi);
    return counts ? process->pulse : 0;
}
