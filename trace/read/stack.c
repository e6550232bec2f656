#include "trace/read/stack.h"

/* A damaged trace can hold a stray Leave for each of a million open regions. */
enum { DEEPEST_SEARCH = 1024 };

struct suspended {
    size_t count;
    struct instr_level levels[];
};

size_t instr_stack_find(const struct instr_stack *stack, uint32_t region)
{
    for (size_t depth = stack->count; depth > 0 && stack->count - depth < DEEPEST_SEARCH; depth--) {
        uint32_t open = stack->items[depth - 1].region;
        if (open == region || open == INSTR_NO_ID)
            return open == region ? depth : 0;
    }
    return 0;
}

static bool suspend_top_task(struct instr_stack *stack)
{
    struct instr_stacked_task task = stack->tasks.items[--stack->tasks.count];
    size_t count = stack->count > task.depth ? stack->count - task.depth - 1 : 0;
    if (count > 0) {
        struct suspended *kept = instr_alloc(1, sizeof *kept + count * sizeof *kept->levels);
        kept->count = count;
        memcpy(kept->levels, stack->items + task.depth + 1, count * sizeof *kept->levels);
        uint64_t *slot = instr_map_slot(&stack->suspended, task.id);
        free((void *)(uintptr_t)*slot);
        *slot = (uintptr_t)kept;
    }
    stack->count = stack->count < task.depth ? stack->count : task.depth;
    return count > 0;
}

static bool resume(struct instr_stack *stack, uint64_t id)
{
    const uint64_t *slot = instr_map_find(&stack->suspended, id);
    if (!slot)
        return false;
    struct suspended *kept = (struct suspended *)(uintptr_t)*slot;
    for (size_t i = 0; i < kept->count; i++)
        instr_vec_push(stack, kept->levels[i]);
    free(kept);
    instr_map_remove(&stack->suspended, id);
    return true;
}

bool instr_stack_switch(struct instr_stack *stack, const struct instr_record *record,
                        struct instr_level base, size_t *lowest)
{
    /* Generation 0 is the thread's implicit task, which lies below all others of its team. */
    uint64_t id = record->generation ? (uint64_t)record->creator << 32 | record->generation : 0;
    size_t keep = stack->tasks.count;
    while (keep > 0 && stack->tasks.items[keep - 1].id && stack->tasks.items[keep - 1].id != id)
        keep--;
    *lowest = stack->count;
    if (id && (keep == 0 || stack->tasks.items[keep - 1].id != id)) {
        instr_vec_push(&stack->tasks, {id, stack->count});
        instr_vec_push(stack, base);
        return resume(stack, id);
    }
    bool has_moved = false;
    while (stack->tasks.count > keep)
        has_moved |= suspend_top_task(stack);
    *lowest = stack->count;
    return has_moved;
}

size_t instr_stack_complete_task(struct instr_stack *stack, const struct instr_record *record)
{
    struct instr_stacked_task task = instr_stack_task(stack);
    if (!task.id || (uint32_t)task.id != record->generation)
        return stack->count;
    stack->tasks.count--;
    return task.depth;
}

size_t instr_stack_end_team(struct instr_stack *stack)
{
    for (size_t i = stack->tasks.count; i-- > 0;) {
        if (!stack->tasks.items[i].id) {
            stack->tasks.count = i;
            return stack->tasks.items[i].depth;
        }
    }
    return stack->count;
}

void instr_stack_free(struct instr_stack *stack)
{
    struct instr_map_entry entry;
    for (size_t at = 0; instr_map_next(&stack->suspended, &at, &entry);)
        free((void *)(uintptr_t)entry.value);
    instr_map_free(&stack->suspended);
    instr_vec_free(&stack->tasks);
    instr_vec_free(stack);
}
