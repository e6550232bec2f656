/* Unwinding takes microseconds, so it is done once per stack. The stack is known again by the
 * return addresses that lie at the same places in it, which takes one load per caller. */
#include "wrappers/mpi/callers.h"

#include "common/map.h"
#include "common/path.h"
#include "common/text.h"
#include "measurement/api/define.h"
#include "measurement/api/location.h"
#include "wrappers/support/module.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

enum { MOST_STACKS = 4096 };

struct frame {
    const void *const *place; /* of its return address in the stack, or NULL if that is unknown */
    const void *saved;        /* what lies there */
    struct instr_region *region;
};

struct stack {
    struct stack *next; /* with the same site */
    struct instr_callers callers;
    unsigned count; /* frames that identify it, from the innermost */
    struct frame frames[];
};

/* Those that a thread knows. */
struct stacks {
    struct instr_map by_site;
    unsigned count;
    uint32_t unloads; /* the count at which they hold */
};

struct walk {
    struct instr_mpi_site site;
    const void *const *bottom; /* of the part of the stack that the next frame saved itself in */
    const void *const *frame_pointer; /* of the function that the next frame called */
    unsigned count, shown;
    struct frame frames[INSTR_MPI_MOST_CALLERS];
};

/* From here outwards the code starts a process or a thread, or is recorded by other means, or is an
 * interpreter, whose own functions say nothing of the script. */
static bool ends_walk(const void *return_address)
{
    static const char runtimes[] = "libc.so libpthread.so ld-linux libomp. libgomp. libiomp5.";
    struct dl_phdr_info module;
    if (!module_holding((const char *)return_address - 1, &module))
        return true;
    return instr_starts_with_one_of(instr_path_base(module.dlpi_name), runtimes) ||
           module_mentions(&module, "libinstr.so") || module_mentions(&module, "Py_BytesMain");
}

#ifdef __aarch64__
enum { FRAME_POINTER = 29 };

/* Code built with -mbranch-protection saves a return address with a signature in its upper bits. */
static const void *without_signature(const void *saved)
{
    register const void *link __asm__("x30") = saved;
    __asm__("hint 7" : "+r"(link)); /* xpaclri, which older processors ignore */
    return link;
}

/* A function may save the address anywhere in its frame, where old copies can lie too. If it has a
 * frame pointer, the right one follows the word that this points to. */
static const void *const *find_in_stack(const void *address, struct walk *walk,
                                        const void *const *top, struct _Unwind_Context *context)
{
    const void *const *record = walk->frame_pointer, *const *found = NULL;
    walk->frame_pointer = (const void *const *)_Unwind_GetGR(context, FRAME_POINTER);
    if (record >= walk->bottom && record < top - 1 && without_signature(record[1]) == address)
        return record + 1;
    for (const void *const *word = walk->bottom; word < top; word++) {
        if (without_signature(*word) != address)
            continue;
        if (found)
            return NULL;
        found = word;
    }
    return found;
}
#else
/* On x86-64 it is the first word tried. */
static const void *const *find_in_stack(const void *address, struct walk *walk,
                                        const void *const *top, struct _Unwind_Context *context)
{
    (void)context;
    while (top > walk->bottom)
        if (*--top == address)
            return top;
    return NULL;
}
#endif

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *data)
{
    struct walk *walk = data;
    const void *address = (const void *)_Unwind_GetIP(context);
    if (walk->count == 0 && address != walk->site.return_address)
        return _URC_NO_REASON; /* still in the adapter or the Fortran binding */
    if (!address)
        return _URC_END_OF_STACK;

    const void *const *top = (const void *const *)_Unwind_GetCFA(context);
    struct frame *frame = &walk->frames[walk->count++];
    const void *const *place = find_in_stack(address, walk, top, context);
    *frame = (struct frame){place, place ? *place : NULL, NULL};
    walk->bottom = top;
    if (ends_walk(address))
        return _URC_END_OF_STACK;
    frame->region = instr_region_at(address, NULL, INSTR_ROLE_FUNCTION, INSTR_PARADIGM_SAMPLING);
    return ++walk->shown < instr_mpi_settings.callers ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static struct stack *unwind(struct instr_mpi_site site)
{
    struct walk walk = {.site = site, .bottom = site.frame, .frame_pointer = site.frame};
    _Unwind_Backtrace(visit_frame, &walk);
    size_t size = walk.count * sizeof *walk.frames;
    struct stack *stack = malloc(sizeof *stack + size + walk.shown * sizeof(struct instr_region *));
    if (!stack)
        return NULL;
    struct instr_region **regions = (struct instr_region **)&stack->frames[walk.count];
    *stack = (struct stack){.callers.regions = regions, .count = walk.count};
    memcpy(stack->frames, walk.frames, size);
    for (unsigned i = walk.shown; i-- > 0;)
        if (walk.frames[i].region)
            regions[stack->callers.count++] = walk.frames[i].region;
    return stack;
}

/* Each frame that matches fixes the size of the next, so every place that is read is in use. */
static bool is_current(const struct stack *stack)
{
    for (unsigned i = 0; i < stack->count; i++) {
        const struct frame *frame = &stack->frames[i];
        if (!frame->place || *frame->place != frame->saved)
            return false;
    }
    return true;
}

static void forget_stacks(struct stacks *stacks)
{
    /* This writes the folded polls, which refer to the stacks. */
    instr_enter_callers(NULL, 0);
    struct instr_map_entry entry;
    for (size_t at = 0; instr_map_next(&stacks->by_site, &at, &entry);) {
        struct stack *next = NULL;
        for (struct stack *stack = (void *)(uintptr_t)entry.value; stack; stack = next) {
            next = stack->next;
            free(stack);
        }
    }
    instr_map_free(&stacks->by_site);
    stacks->count = 0;
    stacks->unloads = instr_unload_count();
}

__attribute__((cold)) static const struct stack *learn(struct stacks *stacks, uint64_t key,
                                                       struct instr_mpi_site site)
{
    int saved_errno = errno;
    if (stacks->count >= MOST_STACKS)
        forget_stacks(stacks);
    uint64_t *first = instr_map_try_slot(&stacks->by_site, key);
    struct stack *stack = first ? unwind(site) : NULL;
    if (stack) {
        stack->next = (void *)(uintptr_t)*first;
        *first = (uintptr_t)stack;
        stacks->count++;
    }
    errno = saved_errno;
    return stack;
}

const struct instr_callers *instr_mpi_callers(struct instr_mpi_site site)
{
    void **slot = instr_location_slot(INSTR_ADAPTER_MPI);
    if (slot && !*slot)
        *slot = instr_allocate(sizeof(struct stacks));
    struct stacks *stacks = slot ? *slot : NULL;
    if (!stacks)
        return NULL;
    if (stacks->unloads != instr_unload_count())
        forget_stacks(stacks);
    uint64_t key = instr_hash((uintptr_t)site.frame) ^ (uintptr_t)site.return_address;
    const uint64_t *first = instr_map_find(&stacks->by_site, key);
    const struct stack *stack = first ? (void *)(uintptr_t)*first : NULL;
    while (stack && !is_current(stack))
        stack = stack->next;
    if (!stack)
        stack = learn(stacks, key, site);
    return stack ? &stack->callers : NULL;
}
