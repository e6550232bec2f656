/* Keeps the timers' signal deliverable in a thread that blocks all signals. Left pending, it would
 * be there for sigwait to take, or would interrupt a ppoll that unblocks it. */
#include "measurement/sampling/masks.h"

#include "measurement/api/next.h"

/* No program names this signal, so a set that holds it was filled. */
enum { UNNAMED_SIGNAL = SIGSTKFLT };

INSTR_NEXT(pthread_sigmask)
INSTR_NEXT(sigprocmask)

void instr_sampling_unblock(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, INSTR_SAMPLING_SIGNAL);
    next_pthread_sigmask()(SIG_UNBLOCK, &set, NULL);
}

static int change_mask(int (*change)(int, const sigset_t *, sigset_t *), int how,
                       const sigset_t *set, sigset_t *previous)
{
    sigset_t copy;
    if (set && how != SIG_UNBLOCK && sigismember(set, INSTR_SAMPLING_SIGNAL) &&
        instr_sampling_keeps_signal(!sigismember(set, UNNAMED_SIGNAL))) {
        copy = *set;
        sigdelset(&copy, INSTR_SAMPLING_SIGNAL);
        set = &copy;
    }
    int result = change(how, set, previous);
    if (result == 0 && previous && sigismember(previous, UNNAMED_SIGNAL) &&
        instr_sampling_keeps_signal(false))
        sigaddset(previous, INSTR_SAMPLING_SIGNAL);
    return result;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
INSTR_EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *previous)
{
    return change_mask(next_pthread_sigmask(), how, set, previous);
}

INSTR_EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *previous)
{
    return change_mask(next_sigprocmask(), how, set, previous);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
