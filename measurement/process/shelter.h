/* Hides the measurement's rare work, such as system calls and locking, from the program.
 *
 * Between begin and end the thread takes no signal, cannot be cancelled and records nothing, so a
 * lock is never wanted twice by one thread. Afterwards errno and the floating-point flags are as
 * they were. Shelters nest. */
#pragma once

#include <fenv.h>
#include <signal.h>
#include <stdbool.h>

struct instr_shelter {
    struct instr_thread *thread; /* becomes the calling thread's state again at the end */
    int saved_errno, cancel_state;
    sigset_t signals;
    fenv_t arithmetic;
};

void instr_shelter_begin(struct instr_shelter *shelter);
void instr_shelter_end(const struct instr_shelter *shelter);

/** Whether the thread was sheltered before this shelter began. */
bool instr_shelter_is_nested(const struct instr_shelter *shelter);

/** For a signal handler: whether its signal has waited for the end of a shelter. */
bool instr_shelter_held_signal_back(void);

/** Shelters the rest of the enclosing block. */
#define INSTR_SHELTERED(name)                                              \
    struct instr_shelter name __attribute__((cleanup(instr_shelter_end))); \
    instr_shelter_begin(&name)

/** Calls `work`, on a new stack if this is a signal handler on a small one of the program's. The
 *  caller is sheltered. */
void instr_call_with_room(void (*work)(const void *data), const void *data);
