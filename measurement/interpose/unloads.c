/* Wraps dlclose, after which another library may get the same addresses. */
#include "measurement/interpose/unloads.h"

#include "measurement/api/define.h"
#include "measurement/api/next.h"

#include <dlfcn.h>
#include <stddef.h>

INSTR_NEXT(dlclose)

_Atomic uint32_t instr_unloads;
static atomic_int unloading;

bool instr_is_unloading(void)
{
    return atomic_load(&unloading) > 0;
}

void instr_unloads_forget(void)
{
    atomic_store(&unloading, 0);
}

static int read_count(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    atomic_store(&instr_unloads, (uint32_t)module->dlpi_subs);
    return 1;
}

INSTR_EXPORT int dlclose(void *handle)
{
    atomic_fetch_add(&unloading, 1);
    int result = next_dlclose()(handle);
    dl_iterate_phdr(read_count, NULL);
    atomic_fetch_sub(&unloading, 1);
    return result;
}
