#include "wrappers/omp/runtime.h"

#include "common/error.h"
#include "measurement/api/room.h"
#include "wrappers/support/module.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>

/* These references make the linker export the functions of a runtime that is linked statically.
 * They have no version, so they could bind to libgomp's oldest locks: dlsym comes first. */
#define X(name) extern void name(void) __attribute__((weak, visibility("default")));
OMP_RUNTIME_FUNCTIONS(X)
#undef X

static const struct {
    const char *name;
    omp_any_function *linked;
} functions[OMP_FUNCTION_COUNT] = {
#define X(name) {#name, name},
    OMP_RUNTIME_FUNCTIONS(X)
#undef X
};

static omp_any_function *_Atomic found[OMP_FUNCTION_COUNT];

/* A runtime that came with a module loaded by dlopen is not in the default scope. */
static void *search_loaded_runtimes(const char *name)
{
    static const char *const libraries[] = {"libgomp.so.1", "libomp.so.5", "libomp.so",
                                            "libiomp5.so"};
    void *symbol = NULL;
    for (size_t i = 0; i < INSTR_COUNT(libraries) && !symbol; i++)
        symbol = module_symbol_from(libraries[i], name);
    return symbol;
}

static void search(void *wanted)
{
    enum omp_function function = *(enum omp_function *)wanted;
    const char *name = functions[function].name;
    void *symbol = dlsym(RTLD_DEFAULT, name);
    if (!symbol)
        symbol = search_loaded_runtimes(name);

    omp_any_function *result = symbol ? (omp_any_function *)symbol : functions[function].linked;
    if (!result) {
        instr_say("the program calls %s, but has no OpenMP runtime", name);
        abort();
    }
    atomic_store_explicit(&found[function], result, memory_order_relaxed);
    dlerror(); /* the program must not see our failed searches */
}

omp_any_function *omp_runtime_function(enum omp_function function)
{
    if (!atomic_load_explicit(&found[function], memory_order_relaxed))
        instr_call_with_room(search, &function);
    return atomic_load_explicit(&found[function], memory_order_relaxed);
}
