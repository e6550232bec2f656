/* The stack here is apart from the stack of visits, since it also holds what was begun while
 * recording was off or is filtered, and remembers visits that a function's return has closed. */
#include "measurement/user/nesting.h"

#include "measurement/api/event.h"
#include "measurement/api/job.h"
#include "measurement/process/shelter.h"
#include "measurement/record/regions.h"
#include "measurement/record/thread.h"
#include "measurement/user/echo.h"

enum { REMEMBERED_FAULTS = 8 };

struct opening {
    struct instr_region *region;
    instr_token token; /* 0 if the visit is not recorded */
    bool is_stage;
};

struct stack {
    size_t size, depth; /* in bytes, and in openings */
    /* What has been said lately, so that a fault in a loop costs little. */
    uint64_t faults[REMEMBERED_FAULTS];
    struct opening openings[];
};

static bool has_room(const struct stack *stack)
{
    return stack && sizeof *stack + (stack->depth + 1) * sizeof *stack->openings <= stack->size;
}

/* Returns the thread's stack, with room for one more, or NULL if it does not record. */
static struct stack *own_stack(void)
{
    void **slot = instr_location_slot(INSTR_ADAPTER_USER);
    if (!slot)
        return NULL;
    struct stack *stack = *slot;
    if (has_room(stack))
        return stack;

    INSTR_SHELTERED(shelter);
    size_t size = stack ? stack->size : 0, new_size = size ? 2 * size : INSTR_PAGE;
    stack = instr_pages_grow(stack, size, new_size);
    if (stack) {
        stack->size = new_size;
        *slot = stack;
    }
    return stack;
}

static const char *kind_of(const struct opening *opening)
{
    return opening->is_stage ? "stage" : "event";
}

enum fault { FAULT_CUT_SHORT = 1, FAULT_NOT_OPEN, FAULT_STILL_OPEN, FAULT_AROUND_API };

static bool is_new_fault(struct stack *stack, enum fault fault, const void *region,
                         const void *other)
{
    uint64_t key = instr_key_with(instr_key_with(fault, (uintptr_t)region), (uintptr_t)other);
    uint64_t *known = &stack->faults[key % REMEMBERED_FAULTS];
    bool is_new = *known != key;
    *known = key;
    return is_new;
}

/* A fault changes the numbers, so the reports repeat it. */
#define SAY_AND_NOTE(...) (instr_say_once(__VA_ARGS__), instr_note(__VA_ARGS__))

enum visit_state {
    VISIT_OPEN,       /* or never recorded */
    VISIT_CLOSED,     /* along with a region around it */
    VISIT_AROUND_API, /* an MPI call or OpenMP construct is open inside it */
};

static enum visit_state state_of(const struct opening *opening, bool looks_inside)
{
    struct instr_thread *thread = opening->token ? instr_thread_claim(INSTR_TO_LOOK) : NULL;
    if (!thread)
        return VISIT_OPEN;
    enum visit_state state = VISIT_OPEN;
    if (opening->token > thread->depth ||
        thread->frames[opening->token].descriptor != opening->region)
        state = VISIT_CLOSED;
    for (size_t depth = opening->token + 1;
         looks_inside && state == VISIT_OPEN && depth <= thread->depth; depth++)
        if (thread->frames[depth].known->is_parallel)
            state = VISIT_AROUND_API;
    instr_thread_release(thread);
    return state;
}

static void say_cut_short(struct stack *stack, const struct opening *opening)
{
    if (is_new_fault(stack, FAULT_CUT_SHORT, opening->region, NULL))
        SAY_AND_NOTE("The %s \"%s\" outlived the function or construct that began it, and was "
                     "ended with that. End it there, or filter that function.",
                     kind_of(opening), opening->region->name);
}

/* Keeps the stack from growing when a loop begins an event that it never ends. */
static void drop_abandoned(struct stack *stack, const struct instr_region *region)
{
    if (stack->depth == 0)
        return;
    const struct opening *top = &stack->openings[stack->depth - 1];
    if (top->region == region && state_of(top, false) == VISIT_CLOSED) {
        say_cut_short(stack, top);
        stack->depth--;
    }
}

void instr_nesting_begin(struct instr_region *region, bool is_stage)
{
    struct stack *stack = own_stack();
    if (!stack)
        return;
    drop_abandoned(stack, region);
    if (instr_echo_is_on)
        instr_echo(is_stage ? "push" : "begin", region->name, stack->depth);
    struct opening *opening = &stack->openings[stack->depth++];
    *opening = (struct opening){region, 0, is_stage};
    if (!__atomic_load_n(&region->off, __ATOMIC_RELAXED))
        opening->token = instr_probe_enter(region);
}

static struct opening *find(struct stack *stack, const struct instr_region *event)
{
    for (size_t depth = stack->depth; depth > 0; depth--) {
        struct opening *opening = &stack->openings[depth - 1];
        if (event ? opening->region == event : opening->is_stage)
            return opening;
    }
    return NULL;
}

static void say_not_open(struct stack *stack, const struct instr_region *event)
{
    const struct opening *top = stack->depth ? &stack->openings[stack->depth - 1] : NULL;
    if (!is_new_fault(stack, FAULT_NOT_OPEN, top ? top->region : NULL, event))
        return;
    if (!event)
        SAY_AND_NOTE("instr_stage_pop found no open stage, and was ignored.");
    else if (top)
        SAY_AND_NOTE("The end of \"%s\" was ignored: it is not open on this thread, where the "
                     "innermost %s is \"%s\".",
                     event->name, kind_of(top), top->region->name);
    else
        SAY_AND_NOTE("The end of \"%s\" was ignored: nothing is open on this thread.", event->name);
}

static void say_still_open(struct stack *stack, const struct opening *ended)
{
    const struct opening *top = &stack->openings[stack->depth - 1];
    if (state_of(top, false) == VISIT_CLOSED)
        say_cut_short(stack, top);
    else if (is_new_fault(stack, FAULT_STILL_OPEN, ended->region, top->region))
        SAY_AND_NOTE("The %s \"%s\" ended while the %s \"%s\" was open inside it; both were ended.",
                     kind_of(ended), ended->region->name, kind_of(top), top->region->name);
}

static void leave(struct stack *stack, const struct opening *opening)
{
    enum visit_state state = state_of(opening, true);
    if (state == VISIT_OPEN && opening->token)
        instr_probe_exit(opening->token);
    else if (state == VISIT_CLOSED)
        say_cut_short(stack, opening);
    else if (state == VISIT_AROUND_API &&
             is_new_fault(stack, FAULT_AROUND_API, opening->region, NULL))
        SAY_AND_NOTE("The %s \"%s\" began outside an OpenMP construct or MPI call and ended inside "
                     "it; it lasts until the region around it ends.",
                     kind_of(opening), opening->region->name);
}

/* Enters again what was closed along with an overlapping event. */
static void resume(struct opening *opening)
{
    static const struct instr_attribute no_visit = {INSTR_ATTRIBUTE_POLL_COUNT, INSTR_TYPE_UINT64,
                                                    0};
    if (opening->token && state_of(opening, false) == VISIT_CLOSED)
        opening->token = instr_enter_with(opening->region, 0, NULL, &no_visit, 1);
}

void instr_nesting_end(const struct instr_region *region, bool may_overlap)
{
    struct stack *stack = own_stack();
    if (!stack)
        return;
    struct opening *opening = find(stack, region);
    if (!opening) {
        if (!may_overlap)
            say_not_open(stack, region);
        return;
    }

    size_t depth = (size_t)(opening - stack->openings), inside = stack->depth - depth - 1;
    if (inside && !may_overlap)
        say_still_open(stack, opening);
    /* An unrecorded visit closes nothing by itself. */
    for (size_t i = inside; i > 0 && !may_overlap && !opening->token; i--)
        leave(stack, opening + i);
    leave(stack, opening);
    if (instr_echo_is_on)
        instr_echo(opening->is_stage ? "pop" : "end", opening->region->name, depth);

    stack->depth = depth;
    for (size_t i = 0; may_overlap && i < inside; i++) {
        opening[i] = opening[i + 1];
        resume(&opening[i]);
        stack->depth++;
    }
}
