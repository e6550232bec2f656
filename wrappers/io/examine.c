#include "wrappers/io/examine.h"

#include "common/map.h"
#include "common/path.h"
#include "common/text.h"
#include "measurement/api/location.h"
#include "measurement/api/room.h"
#include "wrappers/io/descriptors.h"
#include "wrappers/support/module.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A descriptor is trusted for this part of a second. */
enum { TRUSTED_PART = 10 };

/* Ours, and those of MPI and the layers below it. They do I/O outside recorded MPI calls too. */
static const char foreign_libraries[] =
    "libinstr libmpi. libmpi_ libmpich libmpifort libopen-pal libopen-rte libmca_ mca_ libpmi "
    "pmix_mca_ libucs. libuct libucp. libucm. libfabric libpsm libibverbs libhwloc";

/* Regular files in name only. */
static const char foreign_places[] = "/proc/ /sys/ /memfd: /dev/hugepages/";

struct name {
    char text[PATH_MAX];
};

static void find_name(int fd, struct name *name)
{
    static const char deleted[] = " (deleted)";
    char link[64];
    snprintf(link, sizeof link, "/proc/thread-self/fd/%d", fd);
    ssize_t length = readlink(link, name->text, sizeof name->text - 1);
    if (length <= 0)
        length = snprintf(name->text, sizeof name->text, "(descriptor %d)", fd);
    name->text[length] = '\0';
    if (instr_ends_with(name->text, deleted))
        name->text[length - (ssize_t)strlen(deleted)] = '\0';
}

static uint64_t hash_of(const struct name *name)
{
    return instr_hash_bytes(name->text, strlen(name->text));
}

static uint64_t inode_of(const struct stat *status)
{
    return instr_hash(status->st_dev) ^ status->st_ino;
}

static void trust(struct descriptor *descriptor, const struct name *name)
{
    atomic_store(&descriptor->name_hash, hash_of(name));
    atomic_store(&descriptor->doubt_time, instr_now() + instr_ticks_per_second() / TRUSTED_PART);
}

struct question {
    int fd;
    const void *caller;
    const int *flags;
    bool is_in_mpi, would_start;
};

/* To start a recording may allocate, so an allocator's own call must not do that. */
static bool is_foreign(const struct question *question)
{
    struct dl_phdr_info module;
    return question->is_in_mpi ||
           (module_holding(question->caller, &module) &&
            (instr_starts_with_one_of(instr_path_base(module.dlpi_name), foreign_libraries) ||
             (question->would_start && module_defines(&module, "malloc"))));
}

static struct instr_io_file *describe(const struct question *question, const struct name *name)
{
    int flags = question->flags ? *question->flags : fcntl(question->fd, F_GETFL);
    int access = flags & O_ACCMODE;
    return instr_io_file_new(&(struct instr_io_description){
        .path = name->text,
        .descriptor = (uint32_t)question->fd,
        .access = access == O_RDONLY   ? INSTR_IO_READ_ONLY
                  : access == O_WRONLY ? INSTR_IO_WRITE_ONLY
                                       : INSTR_IO_READ_WRITE,
        .creation = (flags & O_CREAT ? INSTR_IO_CREATE : 0) |
                    (flags & O_TRUNC ? INSTR_IO_TRUNCATE : 0) |
                    (flags & O_EXCL ? INSTR_IO_EXCLUSIVE : 0),
        .status = flags & O_APPEND ? INSTR_IO_APPEND : 0,
        .was_open = !question->flags,
    });
}

static enum descriptor_state fill_in(const struct question *question, const struct stat *status)
{
    struct descriptor *descriptor = &descriptors[question->fd];
    struct name name;
    find_name(question->fd, &name);
    if (instr_starts_with_one_of(name.text, foreign_places) ||
        instr_starts_with(instr_path_base(name.text), "__KMP_REGISTERED_LIB_"))
        return IGNORED;
    /* One that was forgotten only to be safe goes on where it was. */
    if (question->flags || atomic_load(&descriptor->inode) != inode_of(status) ||
        atomic_load(&descriptor->name_hash) != hash_of(&name)) {
        struct instr_io_file *file = describe(question, &name);
        if (!file)
            return IGNORED;
        atomic_store(&descriptor->file, file);
        atomic_store(&descriptor->inode, inode_of(status));
        atomic_store(&descriptor->user, 0);
        atomic_store(&descriptor->unread, 0);
        atomic_store(&descriptor->read_mark, NULL);
        atomic_store(&descriptor->write_mark, NULL);
        atomic_store(&descriptor->held_bytes, 0);
        atomic_store(&descriptor->held_ticks, 0);
        atomic_store(&descriptor->is_bulk, question->flags || question->fd > STDERR_FILENO);
    }
    trust(descriptor, &name);
    return atomic_load(&descriptor->is_bulk) ? RECORDED : HELD_BACK;
}

static void examine(void *data)
{
    const struct question *question = data;
    struct stat status;
    if (fstat(question->fd, &status) < 0)
        return;
    enum descriptor_state state = IGNORED;
    if (S_ISREG(status.st_mode) && !is_foreign(question))
        state = fill_in(question, &status);
    else if (S_ISREG(status.st_mode) && question->fd <= STDERR_FILENO)
        state = UNKNOWN; /* everyone uses these */
    atomic_store(&descriptors[question->fd].state, state);
}

void descriptor_examine(int fd, const void *caller, const int *flags)
{
    struct question question = {fd, caller, flags, instr_inside_mpi(), !instr_location_exists()};
    instr_call_with_room(examine, &question);
}

struct check {
    int fd;
    bool is_unchanged;
};

/* The name comes first, since fstat makes a network file system write its cache out. */
static void compare(void *data)
{
    struct check *check = data;
    struct descriptor *descriptor = &descriptors[check->fd];
    struct name name;
    struct stat status;
    find_name(check->fd, &name);
    check->is_unchanged =
        hash_of(&name) == atomic_load(&descriptor->name_hash) ||
        (fstat(check->fd, &status) == 0 && inode_of(&status) == atomic_load(&descriptor->inode));
    if (check->is_unchanged)
        trust(descriptor, &name);
}

bool descriptor_is_unchanged(int fd)
{
    struct check check = {fd, false};
    instr_call_with_room(compare, &check);
    return check.is_unchanged;
}
