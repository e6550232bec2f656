/* The malloc family. C++'s new, Fortran's allocate, strdup and reallocarray all end up here.
 * Without INSTR_MALLOC, each function only jumps to the next of its name. */
#include "wrappers/malloc/ledger.h"

#include "common/variables.h"
#include "measurement/api/job.h"
#include "measurement/api/next.h"
#include "wrappers/support/module.h"

#include <malloc.h>
#include <stdlib.h>

#define CALLER __builtin_return_address(0)

#define FAMILY(X) \
    X(free) X(malloc) X(calloc) X(realloc) X(aligned_alloc) X(memalign) X(posix_memalign) X(valloc)

static struct {
#define X(name) __typeof__(name) *name##_function;
    FAMILY(X)
#undef X
} next;

static atomic_bool has_next;

/* The first allocation comes before any constructor, and before any second thread. */
__attribute__((cold, noinline)) static void find_next(void)
{
#define X(name) next.name##_function = (__typeof__(name) *)instr_next_symbol(#name);
    FAMILY(X)
#undef X
    atomic_store(&has_next, true);
}

static inline void prepare(void)
{
    if (!atomic_load_explicit(&has_next, memory_order_acquire))
        find_next();
}

static inline void *counted(void *block, size_t size, const void *caller)
{
    ledger_add(block, size, caller);
    return block;
}

#define ALLOCATE(call, size) \
    (prepare(), ledger_counts() ? counted(next.call, size, CALLER) : next.call)

/* The C library's headers give the parameters reserved names. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

INSTR_EXPORT void *malloc(size_t size)
{
    return ALLOCATE(malloc_function(size), size);
}

INSTR_EXPORT void *calloc(size_t count, size_t size)
{
    return ALLOCATE(calloc_function(count, size), count * size);
}

INSTR_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    return ALLOCATE(aligned_alloc_function(alignment, size), size);
}

INSTR_EXPORT void *memalign(size_t alignment, size_t size)
{
    return ALLOCATE(memalign_function(alignment, size), size);
}

INSTR_EXPORT void *valloc(size_t size)
{
    return ALLOCATE(valloc_function(size), size);
}

INSTR_EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
    prepare();
    int error = next.posix_memalign_function(block, alignment, size);
    if (ledger_counts() && error == 0)
        ledger_add(*block, size, CALLER);
    return error;
}

INSTR_EXPORT void *realloc(void *block, size_t size)
{
    prepare();
    if (!ledger_counts())
        return next.realloc_function(block, size);
    uint64_t receipt = ledger_remove(block);
    void *moved = next.realloc_function(block, size);
    if (!moved && size > 0)
        ledger_restore(block, receipt);
    return counted(moved, size, CALLER);
}

INSTR_EXPORT void free(void *block)
{
    if (ledger_counts())
        ledger_remove(block);
    prepare();
    next.free_function(block);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void note_hidden(void)
{
    instr_note("Allocations were not counted: another allocator came before ours.");
}

__attribute__((constructor)) static void start(void)
{
    if (!instr_variable_is(INSTR_VAR_MALLOC, "on") || instr_mode() == INSTR_MODE_OFF)
        return;
    /* A sanitizer, or an allocator that the program links itself, hides these functions. */
    if (module_is_adapter(dlsym(RTLD_DEFAULT, "malloc"))) {
        ledger_open();
        return;
    }
    instr_at_exit(note_hidden);
    instr_say_once("INSTR_MALLOC: another allocator comes before ours, so nothing is counted. "
                   "If that is a shared library, start the program with `instr run`");
}
