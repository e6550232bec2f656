/* Unwinding takes microseconds, so it is done once per stack. The stack is known again by the
 * return addresses that lie at the same places in it, which takes one load per caller. */
#include "wrappers/support/callers.h"

#include "common/map.h"
#include "common/path.h"
#include "common/text.h"
#include "common/variables.h"
#include "measurement/api/define.h"
#include "measurement/api/job.h"
#include "measurement/api/room.h"
#include "wrappers/support/imports.h"
#include "wrappers/support/module.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

enum { MOST_STACKS = 4096 };

struct frame {
    const void *const *place; /* of its return address in the stack, or NULL if that is unknown */
    const void *saved;        /* what lies there */
    const void *shown;        /* that address, if the function is one of the callers */
};

struct stack {
    struct stack *next; /* with the same site */
    const struct instr_callers *script;
    struct instr_callers callers;
    unsigned count; /* frames that identify it, from the innermost */
    struct frame frames[];
};

/* Those that a thread knows. */
struct stacks {
    struct stacks *next; /* another thread's */
    struct instr_map by_site;
    unsigned count;
    uint32_t unloads; /* the count at which they hold */
};

struct walk {
    struct call_site site;
    const void *const *bottom; /* of the part of the stack that the next frame saved itself in */
    const void *const *frame_pointer; /* of the function that the next frame called */
    bool has_script;
    unsigned count, shown;
    struct frame frames[MOST_CALLERS];
};

static void read_setting(void *wanted)
{
    long long callers = 0;
    const char *text = instr_variable_text(INSTR_VAR_CALLERS);
    if (!instr_parse_integer(text, 0, MOST_CALLERS, &callers))
        instr_say_once("INSTR_CALLERS=%s is ignored: expected a number from 0 to %d", text,
                       MOST_CALLERS);
    *(_Atomic int *)wanted = (int)callers;
}

unsigned callers_wanted(void)
{
    static _Atomic int wanted = -1;
    if (wanted < 0)
        instr_call_with_room(read_setting, &wanted);
    return (unsigned)wanted;
}

/* Searching a large library's names takes a millisecond, so the answers are kept. */
static bool is_measured_otherwise(const struct dl_phdr_info *module)
{
    enum { SLOTS = 256 };
    static _Atomic uint64_t verdicts[SLOTS];
    uint64_t key = instr_hash((uintptr_t)module->dlpi_phdr ^ (uint64_t)instr_unload_count() << 48);
    _Atomic uint64_t *slot = &verdicts[key % SLOTS];
    uint64_t verdict = atomic_load_explicit(slot, memory_order_relaxed);
    if (verdict >> 1 != key >> 1) {
        verdict = key >> 1 << 1 | (module_mentions(module, "libinstr.so") ||
                                   module_mentions(module, "Py_BytesMain"));
        atomic_store_explicit(slot, verdict, memory_order_relaxed);
    }
    return verdict & 1;
}

/* From here outwards the code starts a process or a thread, or is recorded by other means, or is an
 * interpreter, whose own functions say nothing of the script. Nor do those of mpi4py and ctypes. */
static bool ends_walk(const void *return_address, bool has_script)
{
    static const char runtimes[] = "libc.so libpthread.so ld-linux libomp. libgomp. libiomp5.";
    struct dl_phdr_info module;
    if (!module_holding((const char *)return_address - 1, &module))
        return true;
    if (has_script &&
        (module_defines(&module, "PyInit_MPI") || module_defines(&module, "ffi_call")))
        return true;
    return instr_starts_with_one_of(instr_path_base(module.dlpi_name), runtimes) ||
           is_measured_otherwise(&module);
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

static void pass_frame(struct walk *walk, struct _Unwind_Context *context)
{
    walk->frame_pointer = (const void *const *)_Unwind_GetGR(context, FRAME_POINTER);
}

/* A function may save the address anywhere in its frame, where old copies can lie too. If it has a
 * frame pointer, the right one follows the word that this points to. */
static const void *const *find_in_stack(const void *address, struct walk *walk,
                                        const void *const *top, struct _Unwind_Context *context)
{
    const void *const *record = walk->frame_pointer, *const *found = NULL;
    pass_frame(walk, context);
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
static void pass_frame(struct walk *walk, struct _Unwind_Context *context)
{
    (void)walk, (void)context;
}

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
    if (walk->count == 0 && address != walk->site.return_address) {
        pass_frame(walk, context); /* still in the adapter, the Fortran binding or libomp */
        return _URC_NO_REASON;
    }
    if (!address)
        return _URC_END_OF_STACK;

    const void *const *top = (const void *const *)_Unwind_GetCFA(context);
    struct frame *frame = &walk->frames[walk->count++];
    const void *const *place = find_in_stack(address, walk, top, context);
    *frame = (struct frame){place, place ? *place : NULL, NULL};
    walk->bottom = top;
    if (ends_walk(address, walk->has_script))
        return _URC_END_OF_STACK;
    frame->shown = address;
    return ++walk->shown < callers_wanted() ? _URC_NO_REASON : _URC_END_OF_STACK;
}

struct unwinding {
    struct call_site site;
    const struct instr_callers *script;
    struct stack *stack;
    bool was_jump;
};

static void walk_stack(void *data)
{
    struct unwinding *unwinding = data;
    struct call_site site = unwinding->site;
    struct walk walk = {.site = site, .bottom = site.frame, .frame_pointer = site.frame};
    const struct instr_callers *script = unwinding->script;
    walk.has_script = script != NULL;
    _Unwind_Backtrace(visit_frame, &walk);
    unwinding->was_jump = site.maker && (walk.shown > 0 || script) &&
                          !module_is_adapter(imports_callee(site.return_address));
    size_t size = walk.count * sizeof *walk.frames,
           shown = (script ? script->count : 0) + walk.shown + unwinding->was_jump;
    struct stack *stack = malloc(sizeof *stack + size + shown * sizeof(struct instr_region *));
    if (!stack)
        return;
    *stack = (struct stack){.script = script, .count = walk.count};
    if (script && shown == script->count)
        stack->callers.site = script->site;
    memcpy(stack->frames, walk.frames, size);
    unwinding->stack = stack;
}

static void add_caller(struct stack *stack, struct instr_region **regions, const void *address)
{
    struct instr_region *region =
        address ? instr_region_at(address, NULL, INSTR_ROLE_FUNCTION, INSTR_PARADIGM_SAMPLING)
                : NULL;
    if (region)
        regions[stack->callers.count++] = region;
}

static struct stack *unwind(struct call_site site, const struct instr_callers *script)
{
    struct unwinding unwinding = {.site = site, .script = script};
    instr_call_with_room(walk_stack, &unwinding);
    struct stack *stack = unwinding.stack;
    if (!stack)
        return NULL;
    struct instr_region **regions = (struct instr_region **)&stack->frames[stack->count];
    stack->callers.regions = regions;
    for (size_t i = 0; script && i < script->count; i++)
        regions[stack->callers.count++] = script->regions[i];
    for (unsigned i = stack->count; i-- > 0;)
        add_caller(stack, regions, stack->frames[i].shown);
    add_caller(stack, regions, unwinding.was_jump ? site.maker : NULL);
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

static void forget_stacks(struct stacks *stacks, uint64_t time)
{
    /* This writes the folded polls, which refer to the stacks. */
    instr_enter_callers(NULL, time);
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
                                                       struct call_site site,
                                                       const struct instr_callers *script,
                                                       uint64_t time)
{
    int saved_errno = errno;
    if (stacks->count >= MOST_STACKS)
        forget_stacks(stacks, time);
    uint64_t *first = instr_map_try_slot(&stacks->by_site, key);
    struct stack *stack = first ? unwind(site, script) : NULL;
    if (stack) {
        stack->next = (void *)(uintptr_t)*first;
        *first = (uintptr_t)stack;
        stacks->count++;
    }
    errno = saved_errno;
    return stack;
}

/* A program's leak checker must be able to reach them. */
__attribute__((cold)) static struct stacks *new_stacks(void)
{
    static struct stacks *_Atomic all;
    int saved_errno = errno;
    struct stacks *stacks = calloc(1, sizeof *stacks);
    errno = saved_errno;
    if (stacks)
        stacks->next = atomic_exchange(&all, stacks);
    return stacks;
}

const struct instr_callers *callers_of(void **slot, struct call_site site,
                                       const struct instr_callers *script, uint64_t time)
{
    if (slot && !*slot)
        *slot = new_stacks();
    struct stacks *stacks = slot ? *slot : NULL;
    if (!stacks)
        return NULL;
    if (stacks->unloads != instr_unload_count())
        forget_stacks(stacks, time);
    uint64_t key = instr_hash((uintptr_t)site.frame + (uintptr_t)script +
                              ((uint64_t)(uintptr_t)site.maker << 24)) ^
                   (uintptr_t)site.return_address;
    const uint64_t *first = instr_map_find(&stacks->by_site, key);
    const struct stack *stack = first ? (void *)(uintptr_t)*first : NULL;
    while (stack && (stack->script != script || !is_current(stack)))
        stack = stack->next;
    if (!stack)
        stack = learn(stacks, key, site, script, time);
    return stack ? &stack->callers : NULL;
}
