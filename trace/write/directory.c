#include "trace/write/directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/phrase.h"
#include "trace/write/identity.h"

enum { STAGED, MOVING, MOVED };

static const char *base_name(const char *program)
{
    const char *slash = program ? strrchr(program, '/') : NULL;
    return slash ? slash + 1 : program ? program : "";
}

static void copy_program_name(char name[INSTR_MAX_PROGRAM_NAME + 1], const char *program)
{
    size_t length = strnlen(base_name(program), INSTR_MAX_PROGRAM_NAME);
    memcpy(name, base_name(program), length);
    name[length] = '\0';
}

static void add_default_name(struct instr_phrase *phrase, const char *program)
{
    char name[INSTR_MAX_PROGRAM_NAME + 1];
    copy_program_name(name, program);
    instr_phrase_add(phrase, "instr-");
    instr_phrase_add(phrase, *name ? name : "program");
}

/* "run/" and "run/." both become "run", so that a suffix makes a sibling. */
static void trim_path(char *path)
{
    size_t length = strlen(path);
    while (length > 1 &&
           (path[length - 1] == '/' || (path[length - 1] == '.' && path[length - 2] == '/')))
        path[--length] = '\0';
}

int instr_wish_init(struct instr_wish *wish, const char *directory, const char *program)
{
    struct instr_phrase phrase = instr_phrase_in(wish->path, sizeof wish->path);
    copy_program_name(wish->program, program);
    directory = directory ? directory : "";
    wish->numbered = !*directory;
    if (wish->numbered || *directory != '/') {
        if (!getcwd(wish->path, sizeof wish->path))
            return -1;
        phrase.length = strlen(wish->path);
        if (phrase.length > 1)
            instr_phrase_add(&phrase, "/");
    }
    if (wish->numbered)
        add_default_name(&phrase, program);
    else
        instr_phrase_add(&phrase, directory);
    trim_path(wish->path);
    return instr_phrase_check(&phrase);
}

static int make_directory(const char *path)
{
    return mkdir(path, 0777) == 0 || errno == EEXIST ? 0 : -1;
}

int instr_wish_beneath(struct instr_wish *wish, const char *parent, const char *program)
{
    char path[PATH_MAX];
    struct instr_phrase phrase = instr_phrase_in(path, sizeof path);
    instr_phrase_add(&phrase, parent);
    instr_phrase_add(&phrase, "/" INSTR_CHILDREN_DIR);
    if (instr_phrase_check(&phrase) < 0 || make_directory(path) < 0)
        return -1;
    instr_phrase_add(&phrase, "/");
    add_default_name(&phrase, program);
    if (instr_phrase_check(&phrase) < 0)
        return -1;
    memcpy(wish->path, path, phrase.length + 1);
    wish->numbered = true;
    return 0;
}

static bool takes_the_name(const char *entry)
{
    return strcmp(entry, ".") != 0 && strcmp(entry, "..") != 0 &&
           strcmp(entry, "lost+found") != 0 &&
           strncmp(entry, INSTR_STAGING_INFIX, strlen(INSTR_STAGING_INFIX)) != 0;
}

static bool is_foreign_to_processes(const char *entry)
{
    return takes_the_name(entry) && entry[strspn(entry, "0123456789")] != '\0' &&
           strcmp(entry, INSTR_SEALING_DIR) != 0;
}

/* opendir would use the heap. */
static bool is_directory_without(const char *path, bool (*matches)(const char *entry))
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return false;
    _Alignas(struct dirent64) char entries[1024];
    long size;
    bool empty = true;
    while (empty && (size = syscall(SYS_getdents64, fd, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            empty &= !matches(entry->d_name);
            at += entry->d_reclen;
        }
    }
    close(fd);
    return empty && size == 0;
}

/* Sealing removes processes/ after it has written the result, so this order misses no run. */
bool instr_is_plain_directory(const char *path)
{
    char processes[PATH_MAX];
    return instr_directory_holds(path, ".") &&
           instr_path_in(processes, path, INSTR_PROCESSES_DIR) == 0 &&
           !is_directory_without(processes, is_foreign_to_processes) && !instr_is_sealed(path);
}

/* Whoever creates processes/ owns the name, which also settles a race for an empty directory.
 * Returns 1 if we do, 0 if it is taken, or -1. */
static int try_claim(struct instr_phrase *name)
{
    if (mkdir(name->text, 0777) < 0) {
        if (errno != EEXIST)
            return -1;
        if (!is_directory_without(name->text, takes_the_name))
            return 0;
    }
    size_t length = name->length;
    instr_phrase_add(name, "/" INSTR_PROCESSES_DIR);
    if (instr_phrase_check(name) < 0)
        return -1;
    int rc = mkdir(name->text, 0777);
    name->text[length] = '\0';
    if (rc == 0)
        return 1;
    return errno == EEXIST ? 0 : -1;
}

/* Appends the first free number, from `number` on, to `name`. */
static int claim_numbered(struct instr_phrase *name, uint64_t number)
{
    for (struct instr_phrase stem = *name;; number++) {
        *name = stem;
        instr_phrase_add(name, "-");
        instr_phrase_add_number(name, number);
        int claimed = instr_phrase_check(name) < 0 ? -1 : try_claim(name);
        if (claimed != 0)
            return claimed < 0 ? -1 : 0;
    }
}

int instr_experiment_claim(const struct instr_wish *wish, char experiment[PATH_MAX])
{
    struct instr_phrase name = instr_phrase_in(experiment, PATH_MAX);
    instr_phrase_add(&name, wish->path);
    if (wish->numbered)
        return claim_numbered(&name, 1);
    int claimed = instr_phrase_check(&name) < 0 ? -1 : try_claim(&name);
    if (claimed != 0)
        return claimed < 0 ? -1 : INSTR_CLAIMED_AS_WISHED;

    name = instr_phrase_in(experiment, PATH_MAX);
    instr_phrase_add(&name, wish->path);
    if (!instr_is_plain_directory(wish->path))
        return claim_numbered(&name, 2) < 0 ? -1 : INSTR_CLAIMED_BESIDE;
    instr_phrase_add(&name, "/");
    add_default_name(&name, wish->program);
    return claim_numbered(&name, 1) < 0 ? -1 : INSTR_CLAIMED_INSIDE;
}

static int make_parents(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        int rc = make_directory(path);
        *slash = '/';
        if (rc < 0)
            return -1;
    }
    return 0;
}

static int make_with_parents(char *path)
{
    if (mkdir(path, 0777) == 0)
        return 0;
    return errno == ENOENT && make_parents(path) == 0 ? mkdir(path, 0777) : -1;
}

int instr_process_dir_create(struct instr_process_dir *dir, const struct instr_wish *wish)
{
    char host[INSTR_IDENTITY_SIZE];
    instr_identify_host(host);
    atomic_store(&dir->state, STAGED);

    /* A directory that was made for the run may be a mount point, or the only writable place. */
    bool stages_inside = !wish->numbered && instr_is_plain_directory(wish->path);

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

int instr_process_dir_move(struct instr_process_dir *dir, const char *experiment, uint32_t rank)
{
    struct instr_phrase name = instr_phrase_in(dir->moved, sizeof dir->moved);
    instr_phrase_add(&name, experiment);
    instr_phrase_add(&name, "/" INSTR_PROCESSES_DIR "/");
    instr_phrase_add_number(&name, rank);
    if (instr_phrase_check(&name) < 0)
        return -1;
    atomic_store(&dir->state, MOVING);
    int rc = rename(dir->staged, dir->moved);
    atomic_store(&dir->state, rc == 0 ? MOVED : STAGED);
    return rc;
}

const char *instr_process_dir_path(const struct instr_process_dir *dir)
{
    return atomic_load(&dir->state) == MOVED ? dir->moved : dir->staged;
}

static int open_in(const char *directory, const char *name, int flags)
{
    char path[PATH_MAX];
    if (instr_path_in(path, directory, name) < 0)
        return -1;
    /* The bare call is no cancellation point, and no wrapper of open sees it. */
    long fd;
    do
        fd = syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, 0666);
    while (fd < 0 && errno == EINTR);
    return (int)fd;
}

static int open_once(const struct instr_process_dir *dir, const char *name, int flags)
{
    if (atomic_load(&dir->state) != MOVED) {
        int fd = open_in(dir->staged, name, flags);
        if (fd >= 0 || errno != ENOENT || atomic_load(&dir->state) == STAGED)
            return fd;
    }
    return open_in(dir->moved, name, flags);
}

/* The program may be at its limit of descriptors for a moment, which should not end the recording.
 */
int instr_process_dir_open(const struct instr_process_dir *dir, const char *name, int flags)
{
    enum { MOST_TRIES = 500, PAUSE_NS = 2000000 };
    static _Atomic bool is_hopeless; /* the program itself holds them all: do not wait again */
    for (int tries = 1;; tries++) {
        int fd = open_once(dir, name, flags);
        if (fd >= 0 || errno != EMFILE || is_hopeless)
            return fd;
        if (tries == MOST_TRIES)
            is_hopeless = true;
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    }
}

int instr_process_dir_open_thread(const struct instr_process_dir *dir, uint32_t thread,
                                  const char *suffix, int flags)
{
    char name[64];
    struct instr_phrase phrase = instr_phrase_in(name, sizeof name);
    instr_phrase_add_number(&phrase, thread);
    instr_phrase_add(&phrase, suffix);
    return instr_phrase_check(&phrase) < 0 ? -1 : instr_process_dir_open(dir, name, flags);
}

int instr_process_dir_finish(const struct instr_process_dir *dir)
{
    int fd = instr_process_dir_open(dir, INSTR_MARKER_FILE, O_WRONLY | O_CREAT);
    return fd < 0 ? -1 : close(fd);
}

static void remove_files(int fd)
{
    _Alignas(struct dirent64) char entries[1024];
    for (long size; (size = syscall(SYS_getdents64, fd, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            unlinkat(fd, entry->d_name, 0);
            at += entry->d_reclen;
        }
    }
}

int instr_process_dir_discard(const struct instr_process_dir *dir)
{
    int fd = instr_process_dir_open(dir, ".", O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return -1;
    if (unlinkat(fd, INSTR_CHILDREN_DIR, AT_REMOVEDIR) < 0 && errno != ENOENT) {
        close(fd);
        errno = ENOTEMPTY;
        return -1;
    }
    remove_files(fd);
    close(fd);
    return rmdir(instr_process_dir_path(dir));
}
