/* Reads what the processes of a run have left. */
#include "trace/seal/run.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/path.h"
#include "common/terminal.h"
#include "common/text.h"
#include "trace/format/layout.h"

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

static int add_leftovers(struct instr_run *run, uint32_t rank, const char *directory,
                         struct instr_error *err)
{
    bool is_damaged;
    if (instr_leftovers_settle(directory, &is_damaged, err) < 0)
        return -1;
    if (is_damaged) {
        run->keeps_journals = true;
        instr_run_mark_cut(
            run, rank,
            instr_trace_format(run->trace, "The latest events of rank %u are unreadable.", rank));
    }
    struct instr_pulse_contents pulse = instr_pulse_load(directory);
    instr_run_add_pulse(run, &pulse);
    instr_vec_free(&pulse.notes);
    return 0;
}

static int add_process(struct instr_run *run, uint32_t rank, struct instr_error *err)
{
    char *directory = instr_process_directory(run->directory, rank);
    struct instr_journal_contents journal;
    int rc = instr_journal_load(&journal, directory, err);
    if (rc == 0 && journal.version && run->journal_version &&
        journal.version != run->journal_version)
        rc = instr_fail(err, directory, 0,
                        "was recorded by another version of instr than the ranks before it");
    if (rc == 0) {
        instr_run_add_journal(run, &journal, journal_time(directory));
        rc = add_leftovers(run, rank, directory, err);
    }
    instr_journal_contents_free(&journal);
    free(directory);
    return rc;
}

/* An event file is checked as it is read. */
static void check_profiles(struct instr_run *run)
{
    for (uint32_t i = 0; i < run->trace->location_count; i++) {
        const struct instr_run_location *location = &run->locations.items[i];
        char path[PATH_MAX];
        instr_run_thread_file(run, i, INSTR_PROFILE_SUFFIX, path);
        struct stat file = {0};
        if (location->promised_size == 0 ||
            (stat(path, &file) == 0 && (uint64_t)file.st_size >= location->promised_size))
            continue;
        uint32_t rank = run->trace->locations[i].process;
        instr_run_mark_cut(
            run, rank,
            instr_trace_format(run->trace, "The profile of rank %u, thread %u is missing or cut.",
                               rank, location->thread));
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

struct instr_run *instr_run_load(const char *directory, const struct instr_pieces *pieces,
                                 const enum instr_life *lives, struct instr_error *err)
{
    struct instr_run *run =
        instr_run_new(directory, (uint32_t)pieces->directories.count, pieces->uses_mpi);
    for (uint32_t rank = 0; rank < run->processes.count; rank++) {
        if (add_process(run, rank, err) < 0) {
            instr_run_free(run);
            return NULL;
        }
        struct instr_trace_process *process = &run->trace->processes[rank];
        if (lives)
            run->processes.items[rank].lender = instr_strdup(pieces->directories.items[rank]);
        if (lives && lives[rank] == INSTR_ALIVE && process->ending == INSTR_ENDED_UNKNOWN) {
            process->ending = INSTR_ENDED_NOT_YET;
            process->ending_code = 0;
        }
    }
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
