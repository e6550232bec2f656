#include "common/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 5 };

static struct {
    bool was_inherited;
    dev_t device;
    ino_t inode;
} streams[STDERR_FILENO + 1];

/* A host that loads us late may have opened a file in the place of a closed stream. Most set
 * FD_CLOEXEC, which an inherited descriptor cannot have. */
__attribute__((constructor)) static void note_streams(void)
{
    static atomic_bool is_noted;
    if (atomic_exchange(&is_noted, true))
        return;
    int saved_errno = errno;
    struct stat file;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) == 0 && fstat(fd, &file) == 0) {
            streams[fd].device = file.st_dev;
            streams[fd].inode = file.st_ino;
            streams[fd].was_inherited = true;
        }
    }
    errno = saved_errno;
}

bool instr_stream_is_original(int fd)
{
    note_streams();
    struct stat file;
    return streams[fd].was_inherited && fstat(fd, &file) == 0 &&
           file.st_dev == streams[fd].device && file.st_ino == streams[fd].inode;
}

/* A reader that was given up on gets no further time until it takes something. */
static bool await_reader(void)
{
    static atomic_bool is_stuck;
    struct pollfd stream = {STDERR_FILENO, POLLOUT, 0};
    struct timespec patience = {is_stuck ? 0 : PATIENCE_SECONDS, 0};
    is_stuck = syscall(SYS_ppoll, &stream, 1, &patience, NULL, 0) == 0;
    return !is_stuck;
}

/* The bare calls take the kernel's sets of signals, and are no points of cancellation. */
void instr_stream_write_as_guest(const char *text, size_t size)
{
    const uint64_t held = 1u << (SIGPIPE - 1) | 1u << (SIGXFSZ - 1) | 1u << (SIGTTOU - 1);
    uint64_t mask = 0, pending = 0;
    if (!instr_stream_is_original(STDERR_FILENO) || !await_reader() ||
        syscall(SYS_rt_sigprocmask, SIG_BLOCK, &held, &mask, sizeof mask) < 0)
        return;
    syscall(SYS_rt_sigpending, &pending, sizeof pending);
    if (syscall(SYS_write, STDERR_FILENO, text, size) < 0 && (errno == EPIPE || errno == EFBIG)) {
        uint64_t raised = 1u << ((errno == EPIPE ? SIGPIPE : SIGXFSZ) - 1) & ~pending;
        syscall(SYS_rt_sigtimedwait, &raised, NULL, &(struct timespec){0}, sizeof raised);
    }
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}
