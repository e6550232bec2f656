#include "trace/seal/copy.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/growth.h"
#include "common/path.h"
#include "common/text.h"
#include "trace/format/layout.h"
#include "trace/format/samples_format.h"
#include "trace/format/stacks_format.h"
#include "trace/seal/journal_reader.h"
#include "trace/seal/leftovers.h"
#include "trace/seal/parallel.h"
#include "trace/seal/tails.h"
#include "trace/write/identity.h"

int instr_file_copy(const char *path, int fd, uint64_t from, uint64_t to)
{
    int source = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (source < 0)
        return -1;
    char buffer[1 << 16];
    int error = 0;
    for (ssize_t got = 1; from < to && got > 0 && !error; from += (uint64_t)got) {
        got = pread(source, buffer, to - from < sizeof buffer ? to - from : sizeof buffer,
                    (off_t)from);
        error = got < 0                        ? errno
                : got == 0 && to != UINT64_MAX ? ENODATA
                                               : instr_file_write(fd, buffer, (size_t)got, from);
    }
    close(source);
    errno = error;
    return error ? -1 : 0;
}

/* Keeps the file's time, which for a journal tells whether a binary was rebuilt since. */
static int copy_if_there(const char *directory, const char *target, const char *name,
                         struct instr_error *err)
{
    char *from = instr_path_join(directory, name), *to = instr_path_join(target, name);
    struct stat file;
    int rc = 0;
    if (stat(from, &file) == 0) {
        int fd = open(to, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
        rc = fd < 0 ? -1 : instr_file_copy(from, fd, 0, UINT64_MAX);
        if (rc == 0)
            futimens(fd, (struct timespec[]){file.st_atim, file.st_mtim});
        if ((fd >= 0 && close(fd) < 0) || rc < 0)
            rc = instr_fail(err, from, 0, "cannot copy to %s: %s", target, strerror(errno));
    }
    free(from);
    free(to);
    return rc;
}

static int copy_each(const char *directory, const char *target, const char *suffix,
                     struct instr_error *err)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return instr_fail(err, directory, 0, "cannot read: %s", strerror(errno));
    int rc = 0;
    for (const struct dirent *entry; rc == 0 && (entry = readdir(listing));)
        if (instr_ends_with(entry->d_name, suffix))
            rc = copy_if_there(directory, target, entry->d_name, err);
    closedir(listing);
    return rc;
}

static bool shares_our_clock(const char *directory)
{
    struct instr_journal_contents journal;
    if (instr_journal_load(&journal, directory, NULL) < 0)
        return false;
    const struct instr_definition *identity = instr_journal_last(&journal, INSTR_DEF_PROCESS);
    bool shares = identity && instr_nearness_of(identity->process.boot) != INSTR_ELSEWHERE;
    instr_journal_contents_free(&journal);
    return shares;
}

static int copy_latest(const char *directory, const char *target, bool is_running_here,
                       struct instr_error *err)
{
    enum { MOST_TRIES = 10 };
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        if (copy_each(directory, target, INSTR_TAIL_SUFFIX, err) < 0 ||
            instr_leftovers_copy(directory, target, is_running_here, err) < 0)
            return -1;
        if (instr_tails_copy_windows(directory, target))
            return 0;
    }
    return instr_fail(err, directory, 0, "cannot copy its windows to %s: %s", target,
                      strerror(errno));
}

/* The pulse promises what the other files hold, so it comes first. The journal defines what they
 * use, so it comes last. */
static int copy_process(const char *directory, const char *target, enum instr_life life,
                        struct instr_error *err)
{
    if (mkdir(target, 0777) < 0)
        return instr_fail(err, target, 0, "cannot create: %s", strerror(errno));
    bool is_running_here = life == INSTR_ALIVE && shares_our_clock(directory);
    if (copy_if_there(directory, target, INSTR_PULSE_FILE, err) < 0 ||
        copy_each(directory, target, INSTR_PROFILE_SUFFIX, err) < 0 ||
        copy_if_there(directory, target, INSTR_SAMPLES_FILE, err) < 0 ||
        copy_if_there(directory, target, INSTR_STACKS_FILE, err) < 0 ||
        copy_if_there(directory, target, INSTR_MEMORY_PART, err) < 0 ||
        copy_latest(directory, target, is_running_here, err) < 0)
        return -1;
    return copy_if_there(directory, target, INSTR_JOURNAL_FILE, err);
}

struct copying {
    const struct instr_pieces *pieces;
    const char *target;
    enum instr_life *lives;
};

static int copy_rank(void *context, uint32_t rank, struct instr_error *err)
{
    const struct copying *copying = context;
    const char *directory = copying->pieces->directories.items[rank];
    if (!directory)
        return 0;
    char *copy = instr_process_directory(copying->target, rank);
    copying->lives[rank] = instr_process_liveness(directory, NULL).life;
    int rc = copy_process(directory, copy, copying->lives[rank], err);
    free(copy);
    return rc;
}

int instr_pieces_copy(const struct instr_pieces *pieces, const char *target, enum instr_life *lives,
                      struct instr_error *err)
{
    char *processes = instr_path_join(target, INSTR_PROCESSES_DIR);
    int rc = mkdir(processes, 0777);
    if (rc < 0)
        instr_fail(err, processes, 0, "cannot create: %s", strerror(errno));
    free(processes);
    return rc < 0 ? rc
                  : instr_in_parallel((uint32_t)pieces->directories.count, INSTR_GRAIN_FILES,
                                      copy_rank, &(struct copying){pieces, target, lives}, err);
}
