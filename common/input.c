#include "common/input.h"

#include "common/vec.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { READ_STEP = 1 << 14 };

char *instr_read_file(const char *path, size_t limit, size_t *size, struct instr_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        instr_fail(err, path, 0, "cannot open: %s", strerror(errno));
        return NULL;
    }

    INSTR_VEC(char) bytes = {0};
    int rc = 0;
    for (ssize_t got = 1; got != 0 && rc == 0;) {
        if (bytes.count + 1 >= bytes.capacity &&
            !instr_vec_try_reserve(&bytes, bytes.count + READ_STEP)) {
            rc = instr_fail(err, path, 0, "out of memory");
            break;
        }
        got = read(fd, bytes.items + bytes.count, bytes.capacity - bytes.count - 1);
        if (got > 0)
            bytes.count += (size_t)got;
        if (got < 0 && errno != EINTR)
            rc = instr_fail(err, path, 0, "cannot read: %s", strerror(errno));
        else if (bytes.count > limit)
            rc = instr_fail(err, path, 0, "larger than the limit of %zu bytes", limit);
    }
    close(fd);

    if (rc < 0) {
        instr_vec_free(&bytes);
        return NULL;
    }
    bytes.items[bytes.count] = '\0';
    if (size)
        *size = bytes.count;
    return bytes.items;
}

size_t instr_read_kernel_file(const char *path, char *text, size_t capacity)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, capacity - 1);
    if (fd >= 0)
        close(fd);
    size_t length = size > 0 ? (size_t)size : 0;
    text[length] = '\0';
    return length;
}
