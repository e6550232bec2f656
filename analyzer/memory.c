#include "analyzer/memory.h"

#include "common/input.h"
#include "common/path.h"
#include "common/text.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    LARGE_BLOCK =
        4 << 20, /* two huge pages, so that a block holds a whole one wherever it starts */
    SMALLEST_FILE = 256 << 10,
    MOST_FILES = 12000, /* each takes up to three of a process's 65,530 mappings */
    KERNEL_FILE = 1 << 16,
};

static uint64_t limit = UINT64_MAX;
static _Atomic bool expects_shortage;

/* The number after `label` in one of the kernel's files, or UINT64_MAX. */
static uint64_t number_in(const char *path, const char *label)
{
    char text[KERNEL_FILE], *end = NULL;
    instr_read_kernel_file(path, text, sizeof text);
    const char *found = strstr(text, label);
    uint64_t number = found ? strtoull(found += strlen(label), &end, 10) : 0;
    return end != found ? number : UINT64_MAX;
}

/* `line` starts the process's group in /proc/self/cgroup. The groups above it count too. */
static uint64_t group_limit(const char *line, const char *root, const char *file)
{
    char all[KERNEL_FILE];
    instr_read_kernel_file("/proc/self/cgroup", all, sizeof all);
    char *group = strstr(all, line);
    uint64_t least = UINT64_MAX;
    group = group ? group + strlen(line) : NULL;
    for (char *end = group ? strchrnul(group, '\n') : NULL; end; end = strrchr(group, '/')) {
        *end = '\0';
        char *path = instr_format("%s%s/%s", root, group, file);
        uint64_t own = number_in(path, "");
        least = MIN(least, own);
        free(path);
    }
    return least;
}

uint64_t memory_available(void)
{
    uint64_t kib = number_in("/proc/meminfo", "MemAvailable:");
    struct rlimit data = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_DATA, &data);
    uint64_t limits[] = {group_limit("0::", "/sys/fs/cgroup", "memory.max"),
                         group_limit(":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
                         kib == UINT64_MAX ? kib : kib << 10};
    uint64_t least = data.rlim_cur;
    for (size_t i = 0; i < INSTR_COUNT(limits); i++)
        least = MIN(least, limits[i]);
    return least;
}

void memory_set_limit(uint64_t bytes)
{
    limit = bytes;
}

uint64_t memory_limit(void)
{
    return limit;
}

void memory_expect_shortage(void)
{
    expects_shortage = true;
}

/* Counts what is reserved, since that will be filled. The rest is for all that is not bulk. */
bool memory_is_short(void)
{
    if (expects_shortage)
        return true;
    uint64_t kib = limit == UINT64_MAX ? limit : number_in("/proc/self/status", "VmData:");
    return kib != UINT64_MAX && kib << 10 > limit / 2;
}

const char *memory_directory(void)
{
    const char *directory = getenv("TMPDIR");
    return directory && *directory && access(directory, W_OK) == 0 ? directory : "/tmp";
}

/* The file has no name, so it goes when free() unmaps the block. Without room for it, the block
 * stays as it is. */
static void move_to_file(char *begin, size_t size)
{
    char *path = instr_path_join(memory_directory(), "instr-analysis-XXXXXX");
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0 && unlink(path) == 0 && posix_fallocate(fd, 0, (off_t)size) == 0 &&
        mmap(begin, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED)
        instr_out_of_memory();
    if (fd >= 0)
        close(fd);
    free(path);
}

void memory_place(void *block, size_t used, size_t size)
{
    static _Atomic size_t files;
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE), begin = (uintptr_t)block;
    if (size - used >= SMALLEST_FILE && memory_is_short() && files++ < MOST_FILES) {
        uintptr_t unused = roundup(begin + used, page);
        move_to_file((char *)unused, (begin + size - unused) / page * page);
    } else if (size >= LARGE_BLOCK) {
        /* The advice covers the allocator's whole mapping. A part would split it, and realloc could
         * then no longer move it without copying. */
        madvise((void *)(begin & -page), begin % page + malloc_usable_size(block), MADV_HUGEPAGE);
    }
}

void *bulk_alloc(size_t count, size_t size)
{
    void *block = instr_alloc(count, size);
    memory_place(block, 0, count * size);
    return block;
}
