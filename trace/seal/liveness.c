#include "trace/seal/liveness.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/text.h"
#include "trace/seal/journal_reader.h"
#include "trace/seal/leftovers.h"
#include "trace/write/identity.h"

/* A keeper writes at least every 20 s. A process says who it is within its first moments. */
enum { QUIET_SECONDS = 60, STARTING_SECONDS = 2 };

/* The files are opened, since NFS answers a mere stat from its cache. */
static double seconds_since_change(const char *directory)
{
    DIR *listing = opendir(directory);
    time_t newest = 0;
    int base = listing ? dirfd(listing) : -1;
    for (const struct dirent *entry; base >= 0 && (entry = readdir(listing));) {
        struct stat file;
        int fd = openat(base, entry->d_name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (fd >= 0 && fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_mtime > newest)
            newest = file.st_mtime;
        if (fd >= 0)
            close(fd);
    }
    if (listing)
        closedir(listing);
    return difftime(time(NULL), newest);
}

static bool runs(uint32_t pid, uint64_t start)
{
    uint64_t present;
    return instr_process_start(pid, &present) && present == start;
}

static enum instr_life life_of(const struct instr_journal_contents *journal,
                               const struct instr_process_def *process, const char *directory)
{
    enum instr_nearness nearness = instr_nearness_of(process->boot);
    enum instr_life by_lock =
        nearness == INSTR_ELSEWHERE ? INSTR_SILENT : instr_life_by_lock(directory);
    if (by_lock != INSTR_SILENT || nearness != INSTR_HERE)
        return by_lock;
    const struct instr_definition *keeper = instr_journal_last(journal, INSTR_DEF_KEEPER);
    bool is_kept = keeper && runs(keeper->keeper.pid, keeper->keeper.start);
    return is_kept || runs(process->pid, process->start) ? INSTR_ALIVE : INSTR_DEAD;
}

static void judge(struct instr_liveness *liveness, const struct instr_journal_contents *journal,
                  const char *directory)
{
    const struct instr_definition *identity = instr_journal_last(journal, INSTR_DEF_PROCESS);
    if (!identity) {
        liveness->life =
            seconds_since_change(directory) < STARTING_SECONDS ? INSTR_ALIVE : INSTR_DEAD;
        snprintf(liveness->reason, sizeof liveness->reason, "a process is just starting");
        return;
    }

    const struct instr_process_def *process = &identity->process;
    liveness->life = life_of(journal, process, directory);
    snprintf(liveness->reason, sizeof liveness->reason, "process %u is still running",
             process->pid);
    if (liveness->life != INSTR_SILENT)
        return;
    double quiet = seconds_since_change(directory);
    liveness->life = quiet < QUIET_SECONDS ? INSTR_ALIVE : INSTR_SILENT;
    snprintf(liveness->reason, sizeof liveness->reason,
             quiet < QUIET_SECONDS
                 ? "process %u on %.100s wrote %.0f s ago and may still be running"
                 : "process %u on %.100s has not written for %.0f s",
             process->pid, process->host ? process->host : "another host", quiet > 0 ? quiet : 0);
}

struct instr_liveness instr_process_liveness(const char *directory, struct instr_listing *listing)
{
    struct instr_liveness liveness = {INSTR_DEAD, ""};
    if (instr_listing_take(listing, directory))
        return liveness;

    struct instr_journal_contents journal;
    if (instr_journal_load(&journal, directory, NULL) == 0) {
        judge(&liveness, &journal, directory);
        instr_journal_contents_free(&journal);
    } else if (seconds_since_change(directory) < STARTING_SECONDS) {
        liveness = (struct instr_liveness){INSTR_ALIVE, "a journal cannot be read just now"};
    }
    return liveness;
}
