#include "common/growth.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

bool instr_file_may_reach(uint64_t file_size)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) < 0 || file_size <= limit.rlim_cur;
}

/* Writing reserves the blocks, so that no store to the mapping can fault on a full disk. It also
 * fills the page cache in large pieces, several times quicker than faults would; but ext4 takes
 * quadratic time to map a piece that straddles two page tables, so they are not as large as a
 * chunk. Long stretches go faster still if allocated first, while short ones would be slow to give
 * back. */
int instr_file_allocate(int fd, uint64_t offset, uint64_t size)
{
    static char zeros[256 << 10];
    if (size >= sizeof zeros && instr_file_may_reach(offset + size))
        syscall(SYS_fallocate, fd, 0, offset, size);
    int error = 0;
    for (uint64_t done = 0; done < size && !error; done += sizeof zeros)
        error = instr_file_write(fd, zeros, size - done < sizeof zeros ? size - done : sizeof zeros,
                                 offset + done);
    return error;
}

void *instr_file_map(int fd, uint64_t offset, size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);
    return pages == MAP_FAILED ? NULL : pages;
}

/* The C library's calls are points of cancellation, which a sample's handler must not pass. */
int instr_file_write(int fd, const void *bytes, size_t size, uint64_t offset)
{
    if (!instr_file_may_reach(offset + size))
        return EFBIG;
    for (size_t done = 0; done < size;) {
        long written =
            syscall(SYS_pwrite64, fd, (const char *)bytes + done, size - done, offset + done);
        if (written < 0 && errno != EINTR)
            return errno;
        if (written > 0)
            done += (size_t)written;
    }
    return 0;
}

/* One call is much cheaper than a fault per page. Older kernels refuse it, and fault. */
void instr_file_populate(void *pages, size_t size)
{
    madvise(pages, size, MADV_POPULATE_WRITE);
}

int instr_file_read(int fd, void *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0 || (got < 0 && errno != EINTR))
            return got == 0 ? ENODATA : errno;
        done += got > 0 ? (size_t)got : 0;
    }
    return 0;
}
