#include "wrappers/pthread/callers.h"

#include "common/map.h"
#include "common/next_symbol.h"
#include "common/path.h"
#include "common/text.h"
#include "measurement/api/define.h"
#include "measurement/api/job.h"
#include "measurement/api/location.h"
#include "wrappers/support/module.h"

static bool belongs_to_program(const struct dl_phdr_info *module)
{
    const char *name = instr_path_base(module->dlpi_name);
    /* Python's locks are no more the program's if it is linked statically than if it is shared. */
    if (instr_starts_with(name, "libinstr") || module_defines(module, "Py_BytesMain"))
        return false;
    return !name[0] || instr_starts_with(name, "libstdc++.") ||
           instr_starts_with(name, "libc++.") || module_mentions(module, "libinstr.so");
}

/* Starting to record may allocate, so a call from inside an allocator is never recorded. */
static bool is_wanted(const void *code)
{
    struct dl_phdr_info module;
    return module_holding(code, &module) && belongs_to_program(&module) &&
           !module_defines(&module, "malloc");
}

bool is_recorded(const void *caller)
{
    /* A verdict per page of code. The table is fixed, since this may run inside malloc. */
    enum { PAGE_BITS = 12, SLOTS = 1024, UNLOADS_SHIFT = 46 };
    static _Atomic uint64_t verdicts[SLOTS];
    if (!instr_is_relocated())
        return false;

    uint64_t page = (uintptr_t)caller >> PAGE_BITS;
    uint64_t key = (page ^ (uint64_t)instr_unload_count() << UNLOADS_SHIFT) << 1;
    _Atomic uint64_t *slot = &verdicts[instr_hash(page) % SLOTS];
    uint64_t verdict = atomic_load_explicit(slot, memory_order_relaxed);
    if (verdict == key || instr_inside_measurement())
        return false;
    if (verdict != (key | 1)) {
        verdict = key | is_wanted(caller);
        atomic_store_explicit(slot, verdict, memory_order_relaxed);
    }
    return (verdict & 1) && instr_mode() != INSTR_MODE_OFF;
}
