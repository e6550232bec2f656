#include "measurement/process/shelter.h"

#include "measurement/record/thread.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum { ROOMY_STACK_SIZE = 128 << 10 };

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
static void mask_signals(int how, const sigset_t *set, sigset_t *previous)
{
    syscall(SYS_rt_sigprocmask, how, set, previous, _NSIG / 8);
}

void instr_shelter_begin(struct instr_shelter *shelter)
{
    shelter->saved_errno = errno;
    shelter->thread = instr_this_thread;
    if (instr_shelter_is_nested(shelter))
        return;

    sigset_t all;
    sigfillset(&all);
    mask_signals(SIG_BLOCK, &all, &shelter->signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &shelter->cancel_state);
    feholdexcept(&shelter->arithmetic);
    /* A handler that ran just now may have given the thread its location. */
    shelter->thread = *(struct instr_thread *volatile *)&instr_this_thread;
    instr_this_thread = &instr_sheltered_thread;
}

void instr_shelter_end(const struct instr_shelter *shelter)
{
    if (!instr_shelter_is_nested(shelter)) {
        instr_this_thread = shelter->thread;
        fesetenv(&shelter->arithmetic);
        pthread_setcancelstate(shelter->cancel_state, NULL);
        is_unmasking = true;
        mask_signals(SIG_SETMASK, &shelter->signals, NULL);
        is_unmasking = false;
    }
    errno = shelter->saved_errno;
}

/* Lies at the far end of the new stack. */
struct errand {
    ucontext_t context, caller;
    void (*work)(const void *data);
    const void *data;
};

/* makecontext passes only arguments of the size of an int. */
static void run_errand(unsigned high, unsigned low)
{
    const struct errand *errand = (const void *)(uintptr_t)((uint64_t)high << 32 | low);
    errand->work(errand->data);
}

static void switch_stack(struct errand *errand)
{
    getcontext(&errand->context);
    errand->context.uc_stack =
        (stack_t){.ss_sp = errand + 1, .ss_size = ROOMY_STACK_SIZE - sizeof *errand};
    errand->context.uc_link = &errand->caller;
    uint64_t address = (uintptr_t)errand;
    makecontext(&errand->context, (void (*)(void))run_errand, 2, (unsigned)(address >> 32),
                (unsigned)address);
    swapcontext(&errand->caller, &errand->context);
}

void instr_call_with_room(void (*work)(const void *data), const void *data)
{
    stack_t present;
    bool is_cramped = sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_ONSTACK &&
                      present.ss_size < ROOMY_STACK_SIZE;
    struct errand *errand = is_cramped ? instr_pages_new(ROOMY_STACK_SIZE) : NULL;
    if (!errand) {
        work(data);
        return;
    }
    errand->work = work;
    errand->data = data;
    switch_stack(errand);
    munmap(errand, ROOMY_STACK_SIZE);
}
