#include "common/temporary.h"

#include "common/alloc.h"
#include "common/lock.h"
#include "common/path.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct entry {
    struct entry *next;
    bool only_if_empty;
    char path[];
};

/* The handler takes the lock too. So its holder blocks all signals, and never uses the heap, whose
 * lock the interrupted thread may hold. */
static instr_lock lock;
static struct entry *entries;
static _Atomic pid_t owner;

/* The signals of a crash are left out: damaged memory must not say which tree to remove. */
static const int endings[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,   SIGPIPE, SIGALRM, SIGUSR1,
                              SIGUSR2, SIGXCPU, SIGXFSZ, SIGVTALRM, SIGPROF, SIGPOLL, SIGPWR};

static sigset_t take_lock(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    instr_lock_take(&lock);
    return before;
}

static void drop_lock(const sigset_t *mask)
{
    instr_lock_drop(&lock);
    pthread_sigmask(SIG_SETMASK, mask, NULL);
}

/* Another thread, or a child that is slow to end, may still add files to a tree. */
static void remove_tree(const char *path)
{
    enum { TRIES = 20 };
    for (int i = 0; i < TRIES && instr_path_remove_tree(path) < 0 && errno == ENOTEMPTY; i++) {
    }
}

/* The newest go first, since they may lie in older ones. */
static void remove_all(void)
{
    for (const struct entry *entry = entries; entry; entry = entry->next)
        if (entry->only_if_empty)
            rmdir(entry->path);
        else
            remove_tree(entry->path);
}

static void on_exit_of_command(void)
{
    if (owner != getpid())
        return;
    sigset_t mask = take_lock();
    remove_all();
    drop_lock(&mask);
}

/* Keeps the lock, so that no other thread can make a new file, or exit in another way. */
static void on_signal(int number)
{
    if (owner == getpid()) {
        instr_lock_take(&lock);
        remove_all();
    }
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    raise(number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    _exit(128 + number); /* a container's first process survives its own signal */
}

static void catch_if_default(int number)
{
    struct sigaction ours = {.sa_handler = on_signal}, before;
    sigfillset(&ours.sa_mask);
    if (sigaction(number, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
        sigaction(number, &ours, NULL);
}

static void start_afresh(void)
{
    for (struct entry *next; entries; entries = next) {
        next = entries->next;
        free(entries);
    }
    instr_lock_drop(&lock);
    owner = getpid();
}

static void set_up(void)
{
    start_afresh();
    if (pthread_atfork(NULL, NULL, start_afresh) != 0 || atexit(on_exit_of_command) != 0)
        instr_out_of_memory();
    for (size_t i = 0; i < INSTR_COUNT(endings); i++)
        catch_if_default(endings[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        catch_if_default(number);
}

/* Creates and lists a path in one step, so that no signal finds it created but not listed.
 * `create` may change the path's letters. Returns what that returns, which is negative on failure.
 */
static int add(char *path, int (*create)(char *path), bool only_if_empty)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    size_t size = strlen(path) + 1;
    struct entry *entry = instr_alloc(1, sizeof *entry + size);

    sigset_t mask = take_lock();
    int result = create ? create(path) : 0, error = errno;
    if (result >= 0) {
        *entry = (struct entry){entries, only_if_empty};
        memcpy(entry->path, path, size);
        entries = entry;
    }
    drop_lock(&mask);

    if (result < 0)
        free(entry);
    errno = error;
    return result;
}

static void forget(const char *path)
{
    sigset_t mask = take_lock();
    struct entry **link = &entries;
    while (*link && strcmp((*link)->path, path) != 0)
        link = &(*link)->next;
    struct entry *entry = *link;
    if (entry)
        *link = entry->next;
    drop_lock(&mask);
    free(entry);
}

static int create_private_directory(char *pattern)
{
    return mkdtemp(pattern) ? 0 : -1;
}

static int create_directory(char *path)
{
    return mkdir(path, 0777);
}

static int create_file(char *path)
{
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

char *instr_temporary_directory_in(const char *parent, const char *stem, struct instr_error *err)
{
    char *absolute = realpath(parent, NULL);
    char *path = absolute ? instr_format("%s/%s-XXXXXX", absolute, stem) : NULL;
    if (!path || add(path, create_private_directory, false) < 0) {
        instr_fail(err, parent, 0, "cannot make a temporary directory: %s; set TMPDIR",
                   strerror(errno));
        free(path);
        path = NULL;
    }
    free(absolute);
    return path;
}

char *instr_temporary_directory(const char *stem, struct instr_error *err)
{
    const char *chosen = getenv("TMPDIR");
    char *path = chosen ? instr_temporary_directory_in(chosen, stem, NULL) : NULL;
    return path ? path : instr_temporary_directory_in("/tmp", stem, err);
}

FILE *instr_temporary_beside(const char *path, char **name)
{
    for (unsigned attempt = 0;; attempt++) {
        char *candidate = instr_format("%s.tmp%ld-%u", path, (long)getpid(), attempt);
        int fd = add(candidate, create_file, false);
        if (fd >= 0) {
            *name = candidate;
            return instr_checked(fdopen(fd, "w"));
        }
        free(candidate);
        if (errno != EEXIST)
            return NULL;
    }
}

int instr_temporary_while_empty(const char *path)
{
    char *copy = instr_strdup(path);
    int rc = add(copy, create_directory, true);
    free(copy);
    return rc;
}

void instr_temporary_adopt(const char *path)
{
    char *copy = instr_strdup(path);
    add(copy, NULL, false);
    free(copy);
}

int instr_temporary_rename(const char *path, const char *lasting)
{
    if (rename(path, lasting) < 0)
        return -1;
    forget(path);
    return 0;
}

void instr_temporary_remove(const char *path)
{
    if (!path)
        return;
    int saved_errno = errno;
    remove_tree(path);
    forget(path);
    errno = saved_errno;
}
