#include "wrappers/omp/observer.h"

#include "common/path.h"
#include "measurement/api/job.h"
#include "trace/format/unseen.h"
#include "wrappers/support/module.h"

atomic_bool omp_is_observed_by_ompt;

bool omp_program_is_rewritten(void)
{
    return module_any_is_rewritten();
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
    if (forks && !is_runtime && !module_is_rewritten(module))
        unseen->names[unseen->count++] = module->dlpi_name;
    return unseen->count == MOST_NAMED;
}

static void note_unseen(void)
{
    struct unseen unseen = {0};
    dl_iterate_phdr(collect_unseen, &unseen);
    for (size_t i = 0; i < unseen.count; i++)
        instr_note(INSTR_UNSEEN "%s uses OpenMP but was not rewritten. Any parallel region that "
                                "ran in it counts as serial time with idle threads. Build with "
                                "--instr-omp=ompt to see them.",
                   *unseen.names[i] ? instr_path_base(unseen.names[i]) : "the main program");
}

/* Now, in case the run is killed, and at its end, for the modules that come later. */
void omp_note_unseen_modules(void)
{
    note_unseen();
    instr_at_exit(note_unseen);
}
