#include "wrappers/omp/observer.h"

#include "common/path.h"
#include "measurement/api/job.h"
#include "wrappers/support/module.h"

atomic_bool omp_is_observed_by_ompt;

static bool is_rewritten(const struct dl_phdr_info *module)
{
    return module_mentions(module, "POMP_Fork") || module_mentions(module, "pomp_fork");
}

static int check_module(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    (void)data;
    if (range_holds(module_range(module), &omp_is_observed_by_ompt))
        return 0;
    return is_rewritten(module);
}

bool omp_program_is_rewritten(void)
{
    return dl_iterate_phdr(check_module, NULL) != 0;
}

enum { MOST_NAMED = 8 };

struct unseen {
    const char *names[MOST_NAMED];
    size_t count;
};

static int collect_unseen(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct unseen *unseen = data;
    bool forks =
        module_mentions(module, "GOMP_parallel") || module_mentions(module, "__kmpc_fork_call");
    /* Only a runtime has this one among its symbols. */
    bool is_runtime = module_mentions(module, "GOMP_parallel_loop_static_start");
    if (forks && !is_runtime && !is_rewritten(module))
        unseen->names[unseen->count++] = module->dlpi_name;
    return unseen->count == MOST_NAMED;
}

void omp_note_unseen_modules(void)
{
    struct unseen unseen = {0};
    dl_iterate_phdr(collect_unseen, &unseen);
    for (size_t i = 0; i < unseen.count; i++)
        instr_note("%s uses OpenMP but was not rewritten, so its parallel regions count as serial "
                   "time with idle threads.",
                   *unseen.names[i] ? instr_path_base(unseen.names[i]) : "The main program");
}
