/* Wraps dlclose, after which another library may get the same addresses. */
#include "measurement/api/define.h"
#include "measurement/api/next.h"

#include <dlfcn.h>
#include <stddef.h>

INSTR_NEXT(dlclose)

_Atomic uint32_t instr_unloads;

static int read_count(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    atomic_store(&instr_unloads, (uint32_t)module->dlpi_subs);
    return 1;
}

INSTR_EXPORT int dlclose(void *handle)
{
    int result = next_dlclose()(handle);
    dl_iterate_phdr(read_count, NULL);
    return result;
}
