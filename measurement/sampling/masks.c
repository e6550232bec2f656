/* Keeps the timers' signal deliverable in a thread that blocks all signals. Left pending, it would
 * be there for sigwait to take, or would interrupt a ppoll that unblocks it. */
#include "measurement/sampling/masks.h"

#include "common/thread_id.h"
#include "measurement/api/next.h"

#include <sys/syscall.h>
#include <unistd.h>

/* No program names this signal, so a set that holds it was filled. */
enum { UNNAMED_SIGNAL = SIGSTKFLT };

INSTR_NEXT(pthread_sigmask)
INSTR_NEXT(sigprocmask)

static void change_own_signal(int how)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, INSTR_SAMPLING_SIGNAL);
    next_pthread_sigmask()(how, &set, NULL);
}

void instr_sampling_unblock(void)
{
    change_own_signal(SIG_UNBLOCK);
}

static bool was_spared(const sigset_t *mask)
{
    return sigismember(mask, UNNAMED_SIGNAL) && !sigismember(mask, INSTR_SAMPLING_SIGNAL);
}

void instr_sampling_block_as_asked(void)
{
    sigset_t mask;
    if (next_pthread_sigmask()(SIG_BLOCK, NULL, &mask) == 0 && was_spared(&mask))
        change_own_signal(SIG_BLOCK);
}

/* Only a process's first thread may repeat the sender's details. */
void instr_sampling_pass_on(siginfo_t *info, ucontext_t *context)
{
    if (!was_spared(&context->uc_sigmask) || instr_sampling_keeps_signal(true))
        return;
    sigaddset(&context->uc_sigmask, INSTR_SAMPLING_SIGNAL);
    if (info->si_code == SI_TKILL)
        syscall(SYS_rt_tgsigqueueinfo, getpid(), instr_thread_id(), INSTR_SAMPLING_SIGNAL, info);
    else if (syscall(SYS_rt_sigqueueinfo, getpid(), INSTR_SAMPLING_SIGNAL, info) < 0)
        kill(getpid(), INSTR_SAMPLING_SIGNAL);
}

static int change_mask(int (*change)(int, const sigset_t *, sigset_t *), int how,
                       const sigset_t *set, sigset_t *previous)
{
    if (!instr_sampling_keeps_signal(false)) /* as before this library is relocated */
        return change(how, set, previous);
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
