/* The children share our memory until they execute or exit, while the calling thread stands still.
 * So they make bare system calls only. */
#include "measurement/process/helper.h"

#include "common/entries.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STACK_SIZE = 16 << 10, STREAM_COUNT = 3 };

/* ThreadSanitizer wraps clone as if it copied the memory. */
extern __typeof__(clone) __clone; /* NOLINT(bugprone-reserved-identifier) */

struct start {
    const struct instr_helper *helper;
    volatile pid_t pid;
    volatile int error;
    _Alignas(16) char stacks[2][STACK_SIZE];
};

static bool close_unless_stream(int directory, const char *name, void *unused)
{
    (void)unused;
    int fd = 0;
    for (; *name; name++)
        fd = 10 * fd + *name - '0';
    if (fd >= STREAM_COUNT && fd != directory)
        syscall(SYS_close, fd);
    return true;
}

/* The program may wait for the end of a pipe, or for a lock, that our copy would keep open. */
static bool arrange_descriptors(const int *streams)
{
    long copies[STREAM_COUNT];
    for (int i = 0; i < STREAM_COUNT; i++) {
        long fd = streams[i] >= 0 ? streams[i] : syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);
        copies[i] = syscall(SYS_fcntl, fd, F_DUPFD, STREAM_COUNT);
    }
    for (int i = 0; i < STREAM_COUNT; i++)
        if (syscall(SYS_dup3, copies[i], i, 0) < 0)
            return false;
#ifdef SYS_close_range
    if (syscall(SYS_close_range, STREAM_COUNT, ~0u, 0) == 0)
        return true;
#endif
    syscall(SYS_close, copies[0]);
    long all = syscall(SYS_openat, AT_FDCWD, "/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return instr_each_entry((int)all, close_unless_stream, NULL);
}

static int execute(void *data)
{
    struct start *start = data;
    const struct instr_helper *helper = start->helper;
    bool is_alone = arrange_descriptors(helper->streams);
    if (!helper->is_detached || (is_alone && syscall(SYS_setsid) >= 0))
        syscall(SYS_execve, helper->path, helper->arguments, helper->environment);
    start->error = errno;
    return 1;
}

static int start_child(void *data)
{
    struct start *start = data;
    start->pid =
        __clone(execute, start->stacks[0] + STACK_SIZE, CLONE_VM | CLONE_VFORK | SIGCHLD, start);
    if (start->pid < 0)
        start->error = errno;
    return 0;
}

pid_t instr_helper_start(const struct instr_helper *helper)
{
    struct start start;
    start.helper = helper;
    start.pid = -1;
    start.error = 0;
    if (helper->is_detached) {
        /* A child with no signal for its end is hidden from the program's calls of wait. */
        pid_t middle =
            __clone(start_child, start.stacks[1] + STACK_SIZE, CLONE_VM | CLONE_VFORK, &start);
        if (middle < 0)
            return -1;
        syscall(SYS_wait4, middle, NULL, __WALL, NULL);
    } else {
        start_child(&start);
        if (start.pid > 0 && start.error)
            syscall(SYS_wait4, start.pid, NULL, 0, NULL);
    }
    errno = start.error ? start.error : ENOSYS;
    return start.error ? -1 : start.pid;
}
