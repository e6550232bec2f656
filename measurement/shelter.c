#include "measurement/shelter.h"

#include "measurement/thread.h"

#include <errno.h>
#include <pthread.h>

bool instr_shelter_is_nested(const struct instr_shelter *shelter)
{
    return shelter->thread == &instr_sheltered_thread;
}

void instr_shelter_begin(struct instr_shelter *shelter)
{
    shelter->saved_errno = errno;
    shelter->thread = instr_this_thread;
    if (instr_shelter_is_nested(shelter))
        return;

    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &shelter->signals);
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
        pthread_sigmask(SIG_SETMASK, &shelter->signals, NULL);
    }
    errno = shelter->saved_errno;
}
