#include "measurement/record/live.h"

#include "common/growth.h"
#include "measurement/api/job.h"
#include "measurement/process/keeper.h"
#include "measurement/process/process.h"
#include "measurement/record/calibration.h"
#include "measurement/record/storage.h"
#include "common/thread_id.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* For a keeper that is stopped, dead, or stuck on the file system. */
enum { PATIENCE_MICROSECONDS = 2000000 };

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* A store makes the file system find blocks for its whole page, and faults if there are none. */
static size_t in_whole_pages(size_t size)
{
    return (size + page_size() - 1) / page_size() * page_size();
}

/* A new description of the file in memory, from a descriptor that some process has. */
static int open_again(pid_t pid, int fd)
{
    const struct instr_live *live = &instr_process.live;
    char path[64];
    struct stat file;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, fd);
    if (stat(path, &file) < 0)
        return -1;
    errno = EBADF;
    bool is_same = file.st_dev == live->device && file.st_ino == live->inode;
    return is_same ? (int)syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC) : -1;
}

static struct instr_file open_area(int slot)
{
    const struct instr_process_dir *dir = &instr_process.dir;
    if (instr_process.is_mapped)
        return instr_process_dir_open(dir, slot, INSTR_LIVE_FILE, O_RDWR | O_CREAT);
    struct instr_file file = instr_process_dir_kept(dir, slot);
    if (file.is_kept)
        return file;
    return instr_process_dir_keep(dir, slot,
                                  open_again(instr_process.live.keeper, INSTR_KEEPER_LIVE_FD));
}

/* Gives the file the length `end`, of which `backed` bytes at `offset` are allocated. */
static int extend(int fd, uint64_t offset, uint64_t backed, uint64_t end)
{
    if (!instr_file_may_reach(end))
        return EFBIG;
    if (instr_process.is_mapped && instr_storage_space(fd) < backed)
        return ENOSPC;
    return ftruncate(fd, (off_t)end) < 0 ? errno : instr_file_allocate(fd, offset, backed);
}

static int create_header(int fd)
{
    int error = extend(fd, 0, page_size(), page_size());
    struct instr_live_header *header = error ? NULL : instr_file_map(fd, 0, page_size());
    if (!header)
        return error ? error : errno;
    header->version = INSTR_LIVE_VERSION;
    header->clock_source = instr_clock_source();
    header->first_part = page_size();
    atomic_store(&header->size, page_size());
    atomic_thread_fence(memory_order_release);
    memcpy(header->magic, INSTR_LIVE_MAGIC, sizeof header->magic);
    instr_process.live.header = header;
    return 0;
}

/* Locks the area through `own`, a description that then only a mapping holds. So the lock lasts
 * until the process dies or executes another program, whatever it closes, and no child has it. A
 * stacked file system, such as overlayfs, drops it at once. */
static bool lock_for_life(int fd, int own)
{
    void *holder = own < 0 || flock(own, LOCK_EX | LOCK_NB) < 0
                       ? MAP_FAILED
                       : mmap(NULL, page_size(), PROT_NONE, MAP_SHARED, own, 0);
    instr_file_release((struct instr_file){own, false}, 0);
    if (holder == MAP_FAILED)
        return false;
    madvise(holder, page_size(), MADV_DONTFORK);
    instr_process.live.lock_holder = holder;
    if (flock(fd, LOCK_SH | LOCK_NB) == 0)
        flock(fd, LOCK_UN);
    else
        instr_process.live.header->is_locked = errno == EWOULDBLOCK;
    return instr_process.live.header->is_locked;
}

static int open_on_disk(void)
{
    struct instr_file file = open_area(INSTR_SLOT_LIVE);
    int error = file.fd < 0 ? errno : create_header(file.fd);
    if (!error)
        lock_for_life(file.fd, open_area(INSTR_NO_SLOT).fd);
    return instr_file_release(file, error);
}

static int open_in_memory(void)
{
    struct instr_live *live = &instr_process.live;
    struct instr_file file = instr_process_dir_keep(&instr_process.dir, INSTR_SLOT_LIVE,
                                                    memfd_create("instr", MFD_CLOEXEC));
    struct stat status;
    if (file.fd < 0 || fstat(file.fd, &status) < 0)
        return instr_file_release(file, errno);
    live->device = status.st_dev;
    live->inode = status.st_ino;
    int error = create_header(file.fd);
    if (!error && (!lock_for_life(file.fd, open_again(instr_thread_id(), file.fd)) ||
                   (live->keeper = instr_keeper_start(file.fd)) < 0))
        error = errno ? errno : ENOLCK;
    return instr_file_release(file, error);
}

static void say_unprotected(int error)
{
    instr_say_once("a SIGKILL would lose the latest events, since they cannot be kept outside the "
                   "process: %s",
                   instr_error_text(error));
}

void instr_live_open(void)
{
    int error = instr_process.is_mapped ? open_on_disk() : open_in_memory();
    if (!error)
        return;
    say_unprotected(error);
    instr_live_close();
}

/* The lock is held. */
static int append_part(size_t size, size_t backed, struct instr_part **part)
{
    struct instr_live_header *header = instr_process.live.header;
    uint64_t offset = atomic_load(&header->size);
    struct instr_file file = open_area(INSTR_SLOT_LIVE);
    int error = file.fd < 0 ? errno : extend(file.fd, offset, backed, offset + size);
    *part = error ? NULL : instr_file_map(file.fd, offset, size);
    if (!*part)
        return instr_file_release(file, error ? error : errno);
    instr_file_populate(*part, backed);
    (*part)->size = size;
    (*part)->offset = offset;
    atomic_store(&header->size, offset + size);
    instr_file_release(file, 0);
    return 0;
}

struct instr_part *instr_live_add(uint32_t thread, size_t size, size_t backed)
{
    struct instr_live *live = &instr_process.live;
    size = in_whole_pages(size);
    backed = backed < size ? in_whole_pages(backed) : size;
    struct instr_part *part = NULL;
    instr_lock_take(&live->lock);
    int error = live->header ? append_part(size, backed, &part) : 0;
    instr_lock_drop(&live->lock);
    if (error == ENOSPC) {
        errno = error;
        return NULL;
    }
    if (error)
        say_unprotected(error);
    if (!part && (part = instr_pages_new(size)))
        part->size = size;
    if (part)
        part->thread = thread;
    return part;
}

int instr_live_back(const struct instr_part *part, size_t from, size_t size)
{
    size = in_whole_pages(from + size) - in_whole_pages(from);
    from = in_whole_pages(from);
    if (part->offset == 0 || size == 0)
        return 0;
    struct instr_file file = open_area(INSTR_SLOT_LIVE);
    if (file.fd < 0)
        return errno;
    int error = instr_process.is_mapped && instr_storage_space(file.fd) < size
                    ? ENOSPC
                    : instr_file_allocate(file.fd, part->offset + from, size);
    if (!error)
        instr_file_populate((char *)part + from, size);
    return instr_file_release(file, error);
}

void instr_live_take_turn(void)
{
    struct instr_live_header *header = instr_process.live.header;
    for (uint64_t waited = 0;
         header && atomic_exchange(&header->is_unloading, true) && waited < PATIENCE_MICROSECONDS;)
        instr_pause_longer(&waited);
}

void instr_live_drop_turn(void)
{
    if (instr_process.live.header)
        atomic_store(&instr_process.live.header->is_unloading, false);
}

/* If it fails, the file only keeps its blocks until the process ends. */
static bool cover(void *pages, size_t size)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    return mmap(pages, size, PROT_READ | PROT_WRITE, flags, -1, 0) != MAP_FAILED;
}

void instr_live_vacate(struct instr_part *part)
{
    size_t size = part->size;
    if (part->offset)
        madvise((char *)part + page_size(), size - page_size(), MADV_REMOVE);
    cover(part, size);
}

void instr_live_forget(struct instr_part *part)
{
    if (part && instr_process.is_mapped)
        cover(part, part->size);
}

/* NFS cannot remove a file that is open or mapped, so the process and the keeper must let go of
 * all before sealing begins. */
void instr_live_close(void)
{
    struct instr_live *live = &instr_process.live;
    struct instr_live_header *header = live->header;
    live->header = NULL;
    if (header) {
        header->is_locked = false;
        atomic_store(&header->is_closed, true);
    }
    struct instr_file file = instr_process_dir_kept(&instr_process.dir, INSTR_SLOT_LIVE);
    instr_file_release((struct instr_file){file.fd, false}, 0);
    if (live->lock_holder)
        munmap(live->lock_holder, page_size());
    live->lock_holder = NULL;
    if (instr_process.is_mapped && header)
        cover(header, page_size());
    if (instr_process.is_mapped)
        instr_process_dir_unlink(&instr_process.dir, INSTR_LIVE_FILE);
    for (int waited = 0;
         header && atomic_load(&header->keeper_has_files) && waited < PATIENCE_MICROSECONDS;
         waited += INSTR_PAUSE_MICROSECONDS)
        instr_pause();
}
