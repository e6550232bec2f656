/* The bare system calls here are no points of cancellation, and no wrapper of open sees them. */
#include "trace/write/process_dir.h"

#include "common/entries.h"
#include "common/phrase.h"
#include "trace/format/journal_format.h"
#include "trace/write/identity.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    /* The slots are the top quarter of the numbers below the limit, or below this. A measured
     * process uses every second one. */
    HIGHEST_SLOT = 2048,
    /* The mark on our descriptors: the signal for asynchronous I/O, which we never ask for. Unlike
     * fstat, reading it does not make NFS write out the file. */
    MARK = 61,
    /* Pauses double from a millisecond, so these take a second. */
    MOST_TRIES = 11,
};

/* The descriptors that have ever been kept lie in this range. It outlives a fork. */
static atomic_int first_kept, end_of_kept;

static bool is_ours(int fd)
{
    return syscall(SYS_fcntl, fd, F_GETSIG) == MARK;
}

struct instr_file instr_process_dir_kept(const struct instr_process_dir *dir, int slot)
{
    bool is_kept = slot >= 0 && slot < dir->slot_count && is_ours(dir->first_slot + slot);
    return (struct instr_file){is_kept ? dir->first_slot + slot : -1, is_kept};
}

struct instr_file instr_process_dir_keep(const struct instr_process_dir *dir, int slot, int fd)
{
    if (fd < 0 || slot < 0 || slot >= dir->slot_count)
        return (struct instr_file){fd, false};
    int wanted = dir->first_slot + slot;
    long copy = syscall(SYS_fcntl, fd, F_DUPFD_CLOEXEC, wanted);
    bool is_kept = copy == wanted && syscall(SYS_fcntl, copy, F_SETSIG, MARK) == 0;
    if (copy >= 0)
        syscall(SYS_close, is_kept ? fd : copy);
    for (int end = atomic_load(&end_of_kept); is_kept && end <= wanted;)
        atomic_compare_exchange_weak(&end_of_kept, &end, wanted + 1);
    return (struct instr_file){is_kept ? wanted : fd, is_kept};
}

int instr_file_release(struct instr_file file, int error)
{
    if (file.fd < 0 || file.is_kept)
        return error;
    int saved_errno = errno;
    if (syscall(SYS_close, file.fd) < 0 && errno != EINTR && !error)
        error = errno;
    errno = saved_errno;
    return error;
}

int instr_process_dir_close_slots(int first)
{
    int error = 0;
    for (int fd = atomic_load(&first_kept) + first; fd < atomic_load(&end_of_kept); fd++)
        if (is_ours(fd))
            error = instr_file_release((struct instr_file){fd, false}, error);
    errno = error;
    return error ? -1 : 0;
}

void instr_process_dir_take_slots(struct instr_process_dir *dir)
{
    instr_process_dir_close_slots(0);
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    int end = limit.rlim_cur < HIGHEST_SLOT ? (int)limit.rlim_cur : HIGHEST_SLOT;
    dir->slot_count = end / 4;
    dir->first_slot = end - dir->slot_count;
    atomic_store(&first_kept, dir->first_slot);
    atomic_store(&end_of_kept, 0);
}

static int open_at(int directory, const char *name, int flags)
{
    return (int)syscall(SYS_openat, directory, name, flags | O_CLOEXEC, 0666);
}

/* Returns a descriptor of the directory at `path` if that has the token. */
static int open_directory(const char *path, uint32_t token)
{
    int fd = open_at(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
    if (fd < 0 || token == 0)
        return fd;
    struct instr_journal_header header;
    struct instr_file journal = {open_at(fd, INSTR_JOURNAL_FILE, O_RDONLY), false};
    long size = journal.fd < 0 ? -1 : syscall(SYS_read, journal.fd, &header, sizeof header);
    instr_file_release(journal, 0);
    if (size == sizeof header && header.token == token)
        return fd;
    errno = size < 0 ? errno : ENOENT;
    instr_file_release((struct instr_file){fd, false}, 0);
    return -1;
}

/* Pauses before another try, unless there is no hope. A network file system remembers for a while
 * that a name was absent, and the program may be at its limit of descriptors for a moment. */
static bool may_pass(int *tries)
{
    static atomic_int hopeless; /* the last failure that waiting did not mend */
    int error = errno;
    bool is_passing = error == ENOENT || error == ESTALE || error == EIO || error == EAGAIN ||
                      error == EMFILE || error == ENFILE || error == ENOMEM || error == EINTR;
    if (!is_passing || (*tries > 0 && error == atomic_load(&hopeless)))
        return false;
    if (++*tries == MOST_TRIES) {
        atomic_store(&hopeless, error);
        return false;
    }
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 500000L << *tries}, NULL);
    errno = error;
    return true;
}

bool instr_process_dir_is_at(const char *path, uint32_t token)
{
    int fd, tries = 0;
    while ((fd = open_directory(path, token)) < 0 && may_pass(&tries)) {
    }
    instr_file_release((struct instr_file){fd, false}, 0);
    return fd >= 0;
}

static int open_once(const struct instr_process_dir *dir, const char *name, int flags)
{
    char path[PATH_MAX];
    if (dir->slot_count == 0)
        return instr_path_in(path, instr_process_dir_path(dir), name) < 0
                   ? -1
                   : open_at(AT_FDCWD, path, flags);

    struct instr_file directory = instr_process_dir_kept(dir, INSTR_SLOT_DIRECTORY);
    if (!directory.is_kept)
        directory = instr_process_dir_keep(dir, INSTR_SLOT_DIRECTORY,
                                           open_directory(instr_process_dir_path(dir), dir->token));
    int fd = directory.fd < 0 ? -1 : open_at(directory.fd, name, flags);
    instr_file_release(directory, 0);
    return fd;
}

struct instr_file instr_process_dir_open(const struct instr_process_dir *dir, int slot,
                                         const char *name, int flags)
{
    struct instr_file file = instr_process_dir_kept(dir, slot);
    if (file.is_kept)
        return file;
    int fd, tries = 0;
    while ((fd = open_once(dir, name, flags)) < 0 && may_pass(&tries)) {
    }
    return instr_process_dir_keep(dir, slot, fd);
}

static struct instr_file open_thread_file(const struct instr_process_dir *dir, uint32_t thread,
                                          const char *suffix, int slot)
{
    char name[64];
    struct instr_phrase phrase = instr_phrase_in(name, sizeof name);
    instr_phrase_add_number(&phrase, thread);
    instr_phrase_add(&phrase, suffix);
    return instr_process_dir_open(dir, thread < HIGHEST_SLOT ? slot : INSTR_NO_SLOT, name,
                                  O_WRONLY | O_CREAT);
}

static int first_slot_of(uint32_t thread)
{
    return INSTR_SLOT_THREADS + 2 * (int)(thread % HIGHEST_SLOT);
}

struct instr_file instr_process_dir_open_events(const struct instr_process_dir *dir,
                                                uint32_t thread)
{
    return open_thread_file(dir, thread, INSTR_EVENTS_SUFFIX, first_slot_of(thread));
}

struct instr_file instr_process_dir_open_tree(const struct instr_process_dir *dir, uint32_t thread,
                                              bool keeps)
{
    return open_thread_file(dir, thread, INSTR_PROFILE_SUFFIX,
                            keeps ? first_slot_of(thread) + 1 : INSTR_NO_SLOT);
}

static int make_parents(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        bool exists = mkdir(path, 0777) == 0 || errno == EEXIST;
        *slash = '/';
        if (!exists)
            return -1;
    }
    return 0;
}

static int make_with_parents(char *path)
{
    for (int tries = 0;;) {
        if (mkdir(path, 0777) == 0 ||
            (errno == ENOENT && make_parents(path) == 0 && mkdir(path, 0777) == 0))
            return 0;
        if (!may_pass(&tries))
            return -1;
    }
}

int instr_process_dir_create(struct instr_process_dir *dir, const struct instr_wish *wish)
{
    char host[INSTR_IDENTITY_SIZE];
    instr_identify_host(host);
    /* A directory that was made for the run may be a mount point, or the only writable place. */
    bool stages_inside = !wish->numbered && instr_seems_plain_directory(wish->path);

    /* The name may be taken: by this process before an exec, or by a dead one with its number. */
    for (uint64_t attempt = 1;; attempt++) {
        struct instr_phrase name = instr_phrase_in(dir->staged, sizeof dir->staged);
        instr_phrase_add(&name, wish->path);
        instr_phrase_add(&name, stages_inside ? "/" INSTR_STAGING_INFIX : INSTR_STAGING_INFIX);
        instr_phrase_add(&name, host);
        instr_phrase_add(&name, ".");
        instr_phrase_add_number(&name, (uint64_t)getpid());
        if (attempt > 1) {
            instr_phrase_add(&name, "-");
            instr_phrase_add_number(&name, attempt);
        }
        if (instr_phrase_check(&name) < 0)
            return -1;
        if (make_with_parents(dir->staged) == 0)
            return 0;
        if (errno != EEXIST)
            return -1;
    }
}

void instr_process_dir_at(struct instr_process_dir *dir, const char *path)
{
    memset(dir, 0, sizeof *dir);
    struct instr_phrase name = instr_phrase_in(dir->staged, sizeof dir->staged);
    instr_phrase_add(&name, path);
}

/* Opening a directory makes NFS ask whether it has changed, and forget the absences in it. */
static void look_again(char *path)
{
    int saved_errno = errno;
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        instr_file_release((struct instr_file){open_directory(path, 0), false}, 0);
        *slash = '/';
    }
    errno = saved_errno;
}

int instr_process_dir_move(struct instr_process_dir *dir, const char *experiment, uint32_t rank)
{
    struct instr_phrase name = instr_phrase_in(dir->moved, sizeof dir->moved);
    instr_phrase_add(&name, experiment);
    instr_phrase_add(&name, "/" INSTR_PROCESSES_DIR "/");
    instr_phrase_add_number(&name, rank);
    if (instr_phrase_check(&name) < 0)
        return -1;

    int rc, tries = 0;
    while ((rc = rename(dir->staged, dir->moved)) < 0 && may_pass(&tries))
        look_again(dir->moved);
    /* A server that has not heard its answer arrive does the rename again, and fails. */
    int error = errno;
    if (rc < 0 && dir->token && instr_process_dir_is_at(dir->moved, dir->token))
        rc = 0;
    atomic_store(&dir->has_moved, rc == 0);
    errno = error;
    return rc;
}

const char *instr_process_dir_path(const struct instr_process_dir *dir)
{
    return atomic_load(&dir->has_moved) ? dir->moved : dir->staged;
}

int instr_process_dir_unlink(const struct instr_process_dir *dir, const char *name)
{
    struct instr_file directory =
        instr_process_dir_open(dir, INSTR_SLOT_DIRECTORY, ".", O_RDONLY | O_DIRECTORY);
    int rc = directory.fd < 0 ? -1 : unlinkat(directory.fd, name, 0);
    instr_file_release(directory, 0);
    return rc;
}

int instr_process_dir_rename(const struct instr_process_dir *dir, const char *from, const char *to)
{
    struct instr_file directory =
        instr_process_dir_open(dir, INSTR_SLOT_DIRECTORY, ".", O_RDONLY | O_DIRECTORY);
    int rc = directory.fd < 0 ? -1 : renameat(directory.fd, from, directory.fd, to);
    instr_file_release(directory, 0);
    return rc;
}

int instr_process_dir_finish(const struct instr_process_dir *dir)
{
    struct instr_file marker =
        instr_process_dir_open(dir, INSTR_NO_SLOT, INSTR_MARKER_FILE, O_WRONLY | O_CREAT);
    instr_file_release(marker, 0);
    return marker.fd < 0 ? -1 : 0;
}

static bool remove_file(int directory, const char *name, void *unused)
{
    (void)unused;
    unlinkat(directory, name, 0);
    return true;
}

int instr_process_dir_discard(const struct instr_process_dir *dir)
{
    struct instr_file directory =
        instr_process_dir_open(dir, INSTR_NO_SLOT, ".", O_RDONLY | O_DIRECTORY);
    if (directory.fd < 0)
        return -1;
    bool has_children =
        unlinkat(directory.fd, INSTR_CHILDREN_DIR, AT_REMOVEDIR) < 0 && errno != ENOENT;
    if (!has_children && dir->slot_count > 0)
        instr_process_dir_close_slots(0); /* NFS keeps a file that is open, under another name */
    if (!has_children)
        instr_each_entry(directory.fd, remove_file, NULL);
    instr_file_release(directory, 0);
    errno = ENOTEMPTY;
    return has_children ? -1 : rmdir(instr_process_dir_path(dir));
}
