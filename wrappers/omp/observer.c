#include "wrappers/omp/observer.h"

#include "wrappers/support/module.h"

atomic_bool omp_is_observed_by_ompt;

static int check_module(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    (void)data;
    if (range_holds(module_range(module), &omp_is_observed_by_ompt))
        return 0;
    return module_mentions(module, "POMP_Fork") || module_mentions(module, "pomp_fork");
}

bool omp_program_is_rewritten(void)
{
    return dl_iterate_phdr(check_module, NULL) != 0;
}
