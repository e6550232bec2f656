#include "wrappers/omp/observer.h"

#include "common/path.h"
#include "measurement/api/job.h"
#include "measurement/api/room.h"
#include "trace/format/unseen.h"
#include "wrappers/omp/gomp.h"
#include "wrappers/omp/runtime.h"
#include "wrappers/support/module.h"

#include <dlfcn.h>

_Atomic enum omp_observer omp_observer;

/* Only a runtime has this one among its symbols. */
static bool is_runtime(const struct dl_phdr_info *module)
{
    return module_mentions(module, "GOMP_parallel_loop_static_start");
}

struct compilers {
    bool has_gcc, has_plain_clang;
};

static int note_compilers(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct compilers *compilers = data;
    if (is_runtime(module) || module_defines(module, "POMP_Fork"))
        return 0;
    bool has_gcc = module_mentions(module, "GOMP_");
    compilers->has_gcc |= has_gcc;
    /* Beside gfortran's code, Fortran's pomp_fork does not show that Clang's was rewritten. */
    compilers->has_plain_clang |= module_mentions(module, "__kmpc_") &&
                                  !module_mentions(module, "POMP_Fork") &&
                                  (has_gcc || !module_is_rewritten(module));
    return 0;
}

/* Whether the calls of GCC's code reach LLVM's runtime, and not a libgomp that comes first. */
static bool libomp_serves_gcc(void)
{
    struct dl_phdr_info runtime;
    const void *entry = dlsym(RTLD_DEFAULT, "GOMP_parallel");
    dlerror(); /* the program must not see our failed search */
    return entry && module_holding(entry, &runtime) && module_defines(&runtime, "__kmpc_fork_call");
}

static void find_mix(void *is_mix)
{
    struct compilers compilers = {0};
    dl_iterate_phdr(note_compilers, &compilers);
    *(bool *)is_mix = compilers.has_gcc && compilers.has_plain_clang && libomp_serves_gcc();
}

static bool is_mix(void)
{
    bool answer;
    instr_call_with_room(find_mix, &answer);
    return answer;
}

bool omp_is_left_to_pomp(void)
{
    return module_any_is_rewritten() && !is_mix();
}

enum omp_observer omp_settle_observer(void)
{
    /* libomp starts its tool with its first work, which would be in the middle of a construct. */
    if (is_mix())
        ((int (*)(void))omp_runtime_function(FUNCTION_omp_get_max_threads))();
    enum omp_observer observer = OMP_OBSERVER_OPEN;
    return atomic_compare_exchange_strong(&omp_observer, &observer, OMP_OBSERVER_POMP)
               ? OMP_OBSERVER_POMP
               : observer;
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
    if (forks && !is_runtime(module) && !module_is_rewritten(module) && !gomp_observes(module))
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
