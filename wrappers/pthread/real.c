#include "wrappers/pthread/real.h"

#include "common/map.h"
#include "common/path.h"
#include "common/text.h"
#include "measurement/api/job.h"
#include "measurement/api/location.h"
#include "wrappers/support/module.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

void *find_real(const char *name, void *_Atomic *cache)
{
    int saved_errno = errno;
    void *function = dlsym(RTLD_NEXT, name);
    /* Before glibc 2.36, dlsym could yield the condition variables of 2002. */
    void *old = dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5");
    void *current = function == old ? dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2") : NULL;
    if (current)
        function = current;
    dlerror(); /* a missing version is no error of the program's */
    atomic_store_explicit(cache, function, memory_order_relaxed);
    errno = saved_errno;
    return function;
}

static bool belongs_to_program(const void *code)
{
    struct dl_phdr_info module;
    if (!module_holding(code, &module))
        return false;
    const char *name = instr_path_base(module.dlpi_name);
    if (instr_starts_with(name, "libinstr"))
        return false;
    return !name[0] || instr_starts_with(name, "libstdc++.") ||
           instr_starts_with(name, "libc++.") || module_mentions(&module, "libinstr.so");
}

/* Recording allocates, so a call from inside the allocator must not be recorded. */
static bool may_be_allocator(const void *code)
{
    struct dl_phdr_info module;
    Dl_info allocator;
    /* A program that is not position-independent can hold a mere stub, with no symbol. */
    return module_holding(code, &module) && range_holds(module_range(&module), (void *)malloc) &&
           dladdr((void *)malloc, &allocator) && allocator.dli_sname;
}

bool is_recorded(const void *caller)
{
    /* A verdict per page of code. The table is fixed, since this may run inside malloc. */
    enum { PAGE_BITS = 12, SLOTS = 1024 };
    static _Atomic uintptr_t verdicts[SLOTS];

    uintptr_t page = (uintptr_t)caller >> PAGE_BITS;
    _Atomic uintptr_t *slot = &verdicts[instr_hash(page) % SLOTS];
    uintptr_t verdict = atomic_load_explicit(slot, memory_order_relaxed);
    if (verdict >> 1 != page) {
        int saved_errno = errno;
        verdict = page << 1 | (belongs_to_program(caller) && !may_be_allocator(caller));
        atomic_store_explicit(slot, verdict, memory_order_relaxed);
        errno = saved_errno;
    }
    return (verdict & 1) && !instr_inside_measurement() && instr_mode() != INSTR_MODE_OFF;
}
