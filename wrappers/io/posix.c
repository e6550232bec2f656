/* The functions on descriptors. */
#include "wrappers/io/wrap.h"

#include "wrappers/io/descriptors.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-redundant-declaration) */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */

IO_FUNCTION(open, FILE_IO_METADATA, OPENS);
IO_FUNCTION(close, FILE_IO_METADATA, CLOSES);
IO_FUNCTION(ftruncate, FILE_IO_METADATA, WRITES);
IO_FUNCTION(fallocate, FILE_IO_METADATA, WRITES);
IO_FUNCTION(read, FILE_IO, READS);
IO_FUNCTION(pread, FILE_IO, READS);
IO_FUNCTION(readv, FILE_IO, READS);
IO_FUNCTION(preadv, FILE_IO, READS);
IO_FUNCTION(write, FILE_IO, WRITES);
IO_FUNCTION(pwrite, FILE_IO, WRITES);
IO_FUNCTION(writev, FILE_IO, WRITES);
IO_FUNCTION(pwritev, FILE_IO, WRITES);
IO_FUNCTION(fsync, FILE_IO, FLUSHES);
IO_FUNCTION(fdatasync, FILE_IO, FLUSHES);
IO_FUNCTION(sync_file_range, FILE_IO, FLUSHES);

/* Opening. */

static bool takes_mode(int flags)
{
    return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
}

#define RETURN_OPENED(call, flags)         \
    uint64_t start = descriptor_opening(); \
    return descriptor_opened(call, flags, &open_function, CALLER, start)

#define OPEN(name, flags, parameters, arguments)       \
    WRAP_NEXT(int, name, parameters)                   \
    {                                                  \
        RETURN_OPENED(next_##name() arguments, flags); \
    }

#define OPEN_WITH_MODE(name, parameters, arguments)                 \
    WRAP_NEXT(int, name, parameters)                                \
    {                                                               \
        va_list rest;                                               \
        va_start(rest, flags);                                      \
        mode_t mode = takes_mode(flags) ? va_arg(rest, mode_t) : 0; \
        va_end(rest);                                               \
        RETURN_OPENED(next_##name() arguments, flags);              \
    }

#define CREATED (O_WRONLY | O_CREAT | O_TRUNC)
#define TEMPORARY (O_RDWR | O_CREAT | O_EXCL)

OPEN_WITH_MODE(open, (const char *path, int flags, ...), (path, flags, mode))
OPEN_WITH_MODE(open64, (const char *path, int flags, ...), (path, flags, mode))
OPEN_WITH_MODE(openat, (int at, const char *path, int flags, ...), (at, path, flags, mode))
OPEN_WITH_MODE(openat64, (int at, const char *path, int flags, ...), (at, path, flags, mode))
OPEN(__open_2, flags, (const char *path, int flags), (path, flags))
OPEN(__open64_2, flags, (const char *path, int flags), (path, flags))
OPEN(__openat_2, flags, (int at, const char *path, int flags), (at, path, flags))
OPEN(__openat64_2, flags, (int at, const char *path, int flags), (at, path, flags))
OPEN(creat, CREATED, (const char *path, mode_t mode), (path, mode))
OPEN(creat64, CREATED, (const char *path, mode_t mode), (path, mode))
OPEN(mkstemp, TEMPORARY, (char *pattern), (pattern))
OPEN(mkstemp64, TEMPORARY, (char *pattern), (pattern))
OPEN(mkostemp, TEMPORARY | flags, (char *pattern, int flags), (pattern, flags))
OPEN(mkostemp64, TEMPORARY | flags, (char *pattern, int flags), (pattern, flags))

/* Using. */

#define USE(type, name, function, bytes, parameters, arguments)                    \
    WRAP_NEXT(type, name, parameters)                                              \
    {                                                                              \
        struct descriptor *descriptor = descriptor_for_call(fd, CALLER);           \
        if (!descriptor)                                                           \
            return next_##name() arguments;                                        \
        uint64_t start = instr_now();                                              \
        type result = next_##name() arguments;                                     \
        descriptor_record(descriptor, &function##_function, CALLER, bytes, start); \
        return result;                                                             \
    }

#define TRANSFER(name, function, parameters, arguments) \
    USE(ssize_t, name, function, result > 0 ? (uint64_t)result : 0, parameters, arguments)

#define AT_OFFSET(name, function, data_type, size_type)                          \
    TRANSFER(name, function, (int fd, data_type data, size_type size, off_t at), \
             (fd, data, size, at))

#define WITH_FLAGS(name, function)                                                              \
    TRANSFER(name, function, (int fd, const struct iovec *parts, int count, off_t at, int how), \
             (fd, parts, count, at, how))

_Static_assert(sizeof(off_t) == sizeof(off64_t), "the 64 forms are taken to be the plain ones");

TRANSFER(read, read, (int fd, void *data, size_t size), (fd, data, size))
TRANSFER(__read_chk, read, (int fd, void *data, size_t size, size_t room), (fd, data, size, room))
AT_OFFSET(pread, pread, void *, size_t)
AT_OFFSET(pread64, pread, void *, size_t)
TRANSFER(__pread_chk, pread, (int fd, void *data, size_t size, off_t at, size_t room),
         (fd, data, size, at, room))
TRANSFER(__pread64_chk, pread, (int fd, void *data, size_t size, off_t at, size_t room),
         (fd, data, size, at, room))
TRANSFER(readv, readv, (int fd, const struct iovec *parts, int count), (fd, parts, count))
AT_OFFSET(preadv, preadv, const struct iovec *, int)
AT_OFFSET(preadv64, preadv, const struct iovec *, int)
WITH_FLAGS(preadv2, preadv)
WITH_FLAGS(preadv64v2, preadv)

TRANSFER(write, write, (int fd, const void *data, size_t size), (fd, data, size))
AT_OFFSET(pwrite, pwrite, const void *, size_t)
AT_OFFSET(pwrite64, pwrite, const void *, size_t)
TRANSFER(writev, writev, (int fd, const struct iovec *parts, int count), (fd, parts, count))
AT_OFFSET(pwritev, pwritev, const struct iovec *, int)
AT_OFFSET(pwritev64, pwritev, const struct iovec *, int)
WITH_FLAGS(pwritev2, pwritev)
WITH_FLAGS(pwritev64v2, pwritev)

USE(int, fsync, fsync, 0, (int fd), (fd))
USE(int, fdatasync, fdatasync, 0, (int fd), (fd))
USE(int, sync_file_range, sync_file_range, 0, (int fd, off_t at, off_t size, unsigned how),
    (fd, at, size, how))
USE(int, ftruncate, ftruncate, 0, (int fd, off_t size), (fd, size))
USE(int, ftruncate64, ftruncate, 0, (int fd, off_t size), (fd, size))
USE(int, fallocate, fallocate, 0, (int fd, int how, off_t at, off_t size), (fd, how, at, size))
USE(int, fallocate64, fallocate, 0, (int fd, int how, off_t at, off_t size), (fd, how, at, size))
USE(int, posix_fallocate, fallocate, 0, (int fd, off_t at, off_t size), (fd, at, size))
USE(int, posix_fallocate64, fallocate, 0, (int fd, off_t at, off_t size), (fd, at, size))

/* Closing. */

WRAP_NEXT(int, close, (int fd))
{
    struct closing closing = descriptor_closing(fd);
    int result = next_close()(fd);
    descriptor_closed(closing, &close_function, CALLER);
    return result;
}

#if __GLIBC_PREREQ(2, 34)
WRAP_NEXT(int, close_range, (unsigned first, unsigned last, int flags))
{
    descriptors_forget(first, last);
    return next_close_range()(first, last, flags);
}

WRAP_NEXT(void, closefrom, (int first))
{
    descriptors_forget(first > 0 ? (unsigned)first : 0, UINT_MAX);
    next_closefrom()(first);
}
#endif

/* New descriptors, whose numbers may have been closed in a way that we did not see. */

#define MAKE_ONE(name, parameters, arguments)              \
    WRAP_NEXT(int, name, parameters)                       \
    {                                                      \
        return descriptor_forget(next_##name() arguments); \
    }

#define MAKE_TWO(name, parameters, arguments) \
    WRAP_NEXT(int, name, parameters)          \
    {                                         \
        int result = next_##name() arguments; \
        if (result == 0) {                    \
            descriptor_forget(ends[0]);       \
            descriptor_forget(ends[1]);       \
        }                                     \
        return result;                        \
    }

MAKE_ONE(dup, (int fd), (fd))
MAKE_ONE(dup2, (int fd, int copy), (fd, copy))
MAKE_ONE(dup3, (int fd, int copy, int flags), (fd, copy, flags))
MAKE_ONE(socket, (int domain, int type, int protocol), (domain, type, protocol))
MAKE_TWO(pipe, (int ends[2]), (ends))
MAKE_TWO(pipe2, (int ends[2], int flags), (ends, flags))
MAKE_TWO(socketpair, (int domain, int type, int protocol, int ends[2]),
         (domain, type, protocol, ends))

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
/* NOLINTEND(bugprone-reserved-identifier,readability-redundant-declaration) */
