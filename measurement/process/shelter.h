/* Hides the measurement's rare work, such as system calls and locking, from the program.
 *
 * Between begin and end the thread takes no signal, cannot be cancelled and records nothing, so a
 * lock is never wanted twice by one thread. Afterwards errno and the floating-point flags are as
 * they were. Shelters nest. Work that needs more than a few words of stack goes through
 * instr_call_with_room, which shelters it too. */
#pragma once

#include "common/arithmetic.h"
#include "measurement/api/room.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/** As the kernel has it: signal N is bit N - 1. The C library's type is 16 times as large. */
typedef uint64_t instr_signal_set;

struct instr_shelter {
    struct instr_thread *thread; /* becomes the calling thread's state again at the end */
    int saved_errno, cancel_state;
    instr_signal_set signals;
    bool was_masked;
    instr_arithmetic arithmetic;
};

void instr_shelter_begin(struct instr_shelter *shelter);
void instr_shelter_end(const struct instr_shelter *shelter);

/** For a handler that blocks every signal, and passes no point of cancellation. It may have
 *  interrupted such a point, where merely enabling cancellation again would act on a request. */
void instr_shelter_begin_masked(struct instr_shelter *shelter);

/** Whether the thread was sheltered before this shelter began. */
bool instr_shelter_is_nested(const struct instr_shelter *shelter);

/** For a signal handler: whether its signal has waited for the end of a shelter. */
bool instr_shelter_held_signal_back(void);

/** Shelters the rest of the enclosing block. */
#define INSTR_SHELTERED(name)                                              \
    struct instr_shelter name __attribute__((cleanup(instr_shelter_end))); \
    instr_shelter_begin(&name)
