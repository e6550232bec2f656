#include "wrappers/omp/pinning.h"

#include "wrappers/support/module.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdlib.h>

/* The program comes first among the modules. */
static int is_linked_with_libomp(struct dl_phdr_info *program, size_t size, void *answer)
{
    (void)size;
    *(bool *)answer =
        module_mentions(program, "libinstr-omp.so") && module_mentions(program, "libomp.so");
    return 1;
}

/* Its places hold the cores that the thread had before, or those that the user has listed. */
static void allow_all_places(void *libgomp)
{
    int (*count_places)(void) = (int (*)(void))dlsym(libgomp, "omp_get_num_places");
    int (*count_cores)(int) = (int (*)(int))dlsym(libgomp, "omp_get_place_num_procs");
    void (*list_cores)(int, int *) = (void (*)(int, int *))dlsym(libgomp, "omp_get_place_proc_ids");
    int places = count_places && count_cores && list_cores ? count_places() : 0;
    static int cores[CPU_SETSIZE];
    static cpu_set_t all;
    for (int place = 0; place < places && count_cores(place) <= CPU_SETSIZE; place++) {
        list_cores(place, cores);
        for (int i = 0; i < count_cores(place); i++)
            CPU_SET(cores[i], &all);
    }
    if (CPU_COUNT(&all) > 0)
        sched_setaffinity(0, sizeof all, &all);
}

void omp_undo_pinning_by_libgomp(void)
{
    bool is_ours = false;
    if (getenv("OMP_PROC_BIND") || getenv("OMP_PLACES") || getenv("GOMP_CPU_AFFINITY"))
        dl_iterate_phdr(is_linked_with_libomp, &is_ours);
    if (!is_ours)
        return;
    void *libgomp = dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD);
    /* That name may be a link to libomp. */
    if (libgomp && !dlsym(libgomp, "__kmpc_fork_call"))
        allow_all_places(libgomp);
    if (libgomp)
        dlclose(libgomp);
    dlerror(); /* the program must not see our failed searches */
}
