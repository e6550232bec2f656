/* The regions that are open on one location. Every reader of events follows these rules:
 *
 * - A Leave closes all that lies above its region. One whose region is not open is a stray, and
 *   closes nothing. It does not reach below the base of a thread, a team or a task.
 * - An OpenMP task runs on top of the task that it interrupted. When an older task goes on, those
 *   above it are suspended, and their regions are put aside until they resume.
 *
 * The caller pushes and pops levels itself. walk.h does that for readers that want whole visits. */
#pragma once

#include "common/map.h"
#include "common/vec.h"
#include "trace/format/records.h"

/** An open region, or with INSTR_NO_ID a base. The other two fields are the caller's. */
struct instr_level {
    uint32_t region, path, anchor;
};

/** With `id` 0, the start of a team, whose tasks follow. */
struct instr_stacked_task {
    uint64_t id;
    size_t depth; /* of the stack below it */
};

/** All zeros is an empty one. The macros of vec.h accept it. */
struct instr_stack {
    struct instr_level *items;
    size_t count, capacity;
    INSTR_VEC(struct instr_stacked_task) tasks;
    struct instr_map suspended;
};

/** The depth at which `region` is on top, or 0 if its Leave is a stray. */
size_t instr_stack_find(const struct instr_stack *stack, uint32_t region);

/** The explicit task that is running in the innermost team, or one with `id` 0. */
static inline struct instr_stacked_task instr_stack_task(const struct instr_stack *stack)
{
    return stack->tasks.count ? instr_vec_last(&stack->tasks) : (struct instr_stacked_task){0};
}

/** Follows a THREAD_TASK_SWITCH; a task that is not on the stack yet gets `base`. Returns whether
 *  regions were put aside or taken up. Stores the least depth that the stack had meanwhile. */
bool instr_stack_switch(struct instr_stack *stack, const struct instr_record *record,
                        struct instr_level base, size_t *lowest);

/** These two follow their record, and return the depth to which the caller is to pop. */
size_t instr_stack_complete_task(struct instr_stack *stack, const struct instr_record *record);
size_t instr_stack_end_team(struct instr_stack *stack);

/** A worker then pushes a base. */
static inline void instr_stack_begin_team(struct instr_stack *stack)
{
    instr_vec_push(&stack->tasks, {0, stack->count});
}

void instr_stack_free(struct instr_stack *stack);
