#include "measurement/process/shelter.h"

#include "measurement/record/thread.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

static INSTR_TLS volatile bool is_unmasking;

bool instr_shelter_held_signal_back(void)
{
    bool was_unmasking = is_unmasking;
    is_unmasking = false; /* in case a handler of the program's jumps away from there */
    return was_unmasking;
}

bool instr_shelter_is_nested(const struct instr_shelter *shelter)
{
    return shelter->thread == &instr_sheltered_thread;
}

/* Our own pthread_sigmask would let the sampling signal through. */
static void mask_signals(int how, const instr_signal_set *set, instr_signal_set *previous)
{
    syscall(SYS_rt_sigprocmask, how, set, previous, sizeof *set);
}

static void begin(struct instr_shelter *shelter, bool is_masked)
{
    shelter->saved_errno = errno;
    shelter->thread = instr_own_thread();
    shelter->was_masked = is_masked;
    if (instr_shelter_is_nested(shelter))
        return;

    if (!is_masked) {
        /* The C library keeps two for itself. One serves setuid, which waits for all threads. */
        const instr_signal_set all = ~(UINT64_C(3) << (__SIGRTMIN - 1));
        mask_signals(SIG_BLOCK, &all, &shelter->signals);
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &shelter->cancel_state);
    }
    instr_arithmetic_begin(&shelter->arithmetic);
    /* A handler that ran just now may have given the thread its location. */
    shelter->thread = *(struct instr_thread *volatile *)&instr_this_thread;
    instr_this_thread = &instr_sheltered_thread;
}

void instr_shelter_begin(struct instr_shelter *shelter)
{
    begin(shelter, false);
}

void instr_shelter_begin_masked(struct instr_shelter *shelter)
{
    begin(shelter, true);
}

void instr_shelter_end(const struct instr_shelter *shelter)
{
    if (!instr_shelter_is_nested(shelter)) {
        instr_this_thread = shelter->thread;
        instr_arithmetic_end(&shelter->arithmetic);
    }
    if (!instr_shelter_is_nested(shelter) && !shelter->was_masked) {
        pthread_setcancelstate(shelter->cancel_state, NULL);
        is_unmasking = true;
        mask_signals(SIG_SETMASK, &shelter->signals, NULL);
        is_unmasking = false;
    }
    errno = shelter->saved_errno;
}
