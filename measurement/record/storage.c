#include "measurement/record/storage.h"

#include "common/growth.h"
#include "measurement/process/process.h"
#include "measurement/process/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

/* We stop short of a full disk, by an eighth of it or this much, whichever is less: the program's
 * own output needs room, and so does sealing. */
enum { SPARED_BYTES = 64 << 20, SPARED_PART = 8 };

/* A thread without a slot holds a descriptor only for a moment, but a thousand can be preempted in
 * that moment. So they take turns in this part of the process's limit, and leave the rest to the
 * program. */
enum { DESCRIPTOR_SHARE = 16, PATIENCE_MICROSECONDS = 1000000 };

bool instr_storage_should_map(void)
{
    enum instr_buffer wanted = instr_settings()->buffer;
    if (wanted != INSTR_BUFFER_AUTO)
        return wanted == INSTR_BUFFER_MAPPED;

    struct statfs system;
    if (statfs(instr_process_dir_path(&instr_process.dir), &system) < 0)
        return false;
    switch ((uint32_t)system.f_type) {
    case EXT4_SUPER_MAGIC:
    case XFS_SUPER_MAGIC:
    case BTRFS_SUPER_MAGIC:
    case F2FS_SUPER_MAGIC:
    case TMPFS_MAGIC:
    case OVERLAYFS_SUPER_MAGIC:
        return true;
    default:
        return false;
    }
}

static unsigned most_open_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur > UINT_MAX)
        return UINT_MAX;
    return (unsigned)limit.rlim_cur / DESCRIPTOR_SHARE + 1;
}

static void await_turn(void)
{
    atomic_uint *count = &instr_process.open_files;
    unsigned most = most_open_files();
    for (uint64_t waited = 0; waited < PATIENCE_MICROSECONDS;) {
        unsigned open = atomic_load(count);
        if (open >= most)
            instr_pause_longer(&waited);
        else if (atomic_compare_exchange_weak(count, &open, open + 1))
            return;
    }
    atomic_fetch_add(count, 1);
}

struct instr_file instr_storage_open(uint32_t thread)
{
    await_turn();
    return instr_process_dir_open_events(&instr_process.dir, thread);
}

int instr_storage_close(struct instr_file file, int error)
{
    error = instr_file_release(file, error);
    atomic_fetch_sub(&instr_process.open_files, 1);
    return error;
}

uint64_t instr_storage_space(int fd)
{
    struct statfs system;
    if (fstatfs(fd, &system) < 0 || system.f_blocks == 0)
        return UINT64_MAX;
    uint64_t available = system.f_bavail * (uint64_t)system.f_bsize;
    uint64_t spared = system.f_blocks * (uint64_t)system.f_bsize / SPARED_PART;
    if (spared > SPARED_BYTES)
        spared = SPARED_BYTES;
    return available > spared ? available - spared : 0;
}

int instr_storage_take(uint64_t size, uint64_t file_size)
{
    if (!instr_file_may_reach(file_size))
        return EFBIG;
    if (atomic_fetch_add(&instr_process.reserved_bytes, size) + size <= instr_settings()->max_size)
        return 0;
    instr_storage_give_back(size);
    return INSTR_ERROR_MAX_SIZE;
}

void instr_storage_give_back(uint64_t size)
{
    atomic_fetch_sub(&instr_process.reserved_bytes, size);
}
