#include "trace/seal/liveness.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

#include "trace/format/layout.h"
#include "trace/write/identity.h"

enum { QUIET_SECONDS = 60 };

static bool changed_lately(const char *directory)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return false;
    time_t newest = 0;
    struct stat file;
    int fd = dirfd(listing);
    for (const struct dirent *entry; fd >= 0 && (entry = readdir(listing));)
        if (fstatat(fd, entry->d_name, &file, 0) == 0 && S_ISREG(file.st_mode) &&
            file.st_mtime > newest)
            newest = file.st_mtime;
    closedir(listing);
    return newest > time(NULL) - QUIET_SECONDS;
}

static char *liveness_of(const struct instr_process_def *process, const char *directory)
{
    char boot[INSTR_IDENTITY_SIZE];
    instr_identify_boot(boot);
    if (*boot && process->boot && strcmp(boot, process->boot) == 0) {
        uint64_t start;
        if (!instr_process_start(process->pid, &start) || start != process->start)
            return NULL;
        return instr_format("process %u is still running", process->pid);
    }
    if (!changed_lately(directory))
        return NULL;
    return instr_format("process %u on %s wrote less than %d s ago and may still be running",
                        process->pid, process->host ? process->host : "another host",
                        QUIET_SECONDS);
}

char *instr_process_liveness(const char *directory)
{
    struct instr_journal_contents journal;
    if (instr_directory_holds(directory, INSTR_MARKER_FILE) ||
        instr_journal_load(&journal, directory, NULL) < 0)
        return NULL;
    const struct instr_definition *identity = instr_journal_last(&journal, INSTR_DEF_PROCESS);
    char *reason = identity ? liveness_of(&identity->process, directory) : NULL;
    instr_journal_contents_free(&journal);
    return reason;
}
