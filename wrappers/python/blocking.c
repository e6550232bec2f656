/* The calls in which Python sleeps, and waits for locks, descriptors and children. */
#undef _FORTIFY_SOURCE /* or the headers define poll */

#include "measurement/api/clock.h"
#include "measurement/api/next.h"
#include "wrappers/python/observer.h"

#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <time.h>

/* NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
#define TIMED(name, can_block, parameters, arguments) \
    INSTR_NEXT(name)                                  \
    INSTR_EXPORT int name parameters                  \
    {                                                 \
        if (!python_is_sampled || !(can_block))       \
            return next_##name() arguments;           \
        uint64_t since = instr_now();                 \
        int result = next_##name() arguments;         \
        python_has_blocked(since);                    \
        return result;                                \
    }

/* clang-format off */
TIMED(clock_nanosleep, true,
      (clockid_t clock, int flags, const struct timespec *length, struct timespec *rest),
      (clock, flags, length, rest))
TIMED(select, true, (int count, fd_set *in, fd_set *out, fd_set *errors, struct timeval *limit),
      (count, in, out, errors, limit))
TIMED(poll, limit != 0, (struct pollfd *files, nfds_t count, int limit), (files, count, limit))
TIMED(epoll_wait, limit != 0, (int set, struct epoll_event *events, int count, int limit),
      (set, events, count, limit))
TIMED(sem_wait, true, (sem_t *semaphore), (semaphore))
TIMED(sem_timedwait, true, (sem_t *semaphore, const struct timespec *until), (semaphore, until))
#if __GLIBC_PREREQ(2, 30)
TIMED(sem_clockwait, true, (sem_t *semaphore, clockid_t clock, const struct timespec *until),
      (semaphore, clock, until))
#endif
TIMED(waitpid, !(options & WNOHANG), (pid_t child, int *status, int options),
      (child, status, options))
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
