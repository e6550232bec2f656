/* Takes a thread's call stack at the ticks of its timer. Callers have room. */
#pragma once

#include "measurement/record/thread.h"

#include <ucontext.h>

/** What has passed on one thread since its latest sample. */
struct instr_stack_pace {
    uint64_t nanoseconds; /* of processor time */
    uint64_t time;
    long switches;
};

struct instr_tick {
    const ucontext_t *context;
    struct instr_thread *thread; /* the interrupted thread's state, which may be no location */
    uint64_t nanoseconds;        /* of processor time that it stands for */
    bool is_in_script;
};

/** Once in each process. The first thread's samples are kept until it has a location. */
void instr_stacks_start(uint32_t hz);

/** In a forked child: drops the samples that its parent has kept. */
void instr_stacks_forget(void);

/** When the calling thread's timer starts. */
void instr_stacks_begin_pace(struct instr_stack_pace *pace);

/** When the calling thread has got `thread` for its location. */
void instr_stacks_attach(struct instr_thread *thread);

void instr_stacks_take(struct instr_stack_pace *pace, const struct instr_tick *tick);
