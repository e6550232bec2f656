/* Redirects each module's calls of libgomp, as the module is loaded.
 *
 * Exporting libgomp's names would not do. They would answer a program that asks whether it has a
 * runtime, stand in front of libomp too, and leave us to guess which of several copies a call was
 * meant for. A module's slots tell exactly, and one that leads elsewhere stays as it is. */
#include "wrappers/omp/gomp.h"

#include "common/next_symbol.h"
#include "common/path.h"
#include "common/text.h"
#include "measurement/api/job.h"
#include "measurement/api/room.h"
#include "trace/format/unseen.h"
#include "wrappers/support/imports.h"

#include <dlfcn.h>
#include <string.h>

static const char *const names[GOMP_ENTRY_COUNT] = {
#define GOMP(name, handler, arguments) #name,
#include "wrappers/omp/gomp.def"
#undef GOMP
};

struct address_range gomp_own_code;

/* The loader's lock is held by whoever changes these and gomp_runtimes, or the program has not
 * begun. */
static size_t runtime_count;
static bool is_ready;

static void *own_function(const struct link_map *module, const char *name)
{
    return instr_symbol_in_module(module->l_addr, module->l_ld, name);
}

/* By what it has, since Python's packages rename their copies. */
static bool is_libgomp(const struct link_map *module)
{
    return own_function(module, "GOMP_barrier_cancel") && own_function(module, "omp_get_level") &&
           !own_function(module, "__kmpc_fork_call");
}

/* The libgomp in which `function` is the present version of `name`, or NULL. */
static const struct link_map *libgomp_with(const char *name, const void *function)
{
    for (const struct link_map *module = _r_debug.r_map; function && module;
         module = module->l_next)
        if (own_function(module, name) == function)
            return is_libgomp(module) ? module : NULL;
    return NULL;
}

/* GOMP_MOST_RUNTIMES if there are too many. */
static size_t number_of(const struct link_map *libgomp)
{
    struct gomp_runtime runtime = {
        .thread_number = own_function(libgomp, "omp_get_thread_num"),
        .team_size = own_function(libgomp, "omp_get_num_threads"),
        .most_threads = own_function(libgomp, "omp_get_max_threads"),
        .level = own_function(libgomp, "omp_get_level"),
    };
    for (size_t entry = 0; entry < GOMP_ENTRY_COUNT; entry++)
        runtime.functions[entry] = own_function(libgomp, names[entry]);
    size_t number = 0;
    while (number < runtime_count && memcmp(&gomp_runtimes[number], &runtime, sizeof runtime) != 0)
        number++;
    if (number == runtime_count && number < GOMP_MOST_RUNTIMES)
        gomp_runtimes[runtime_count++] = runtime;
    return number;
}

static enum gomp_entry entry_named(const char *name)
{
    enum gomp_entry entry = 0;
    while (entry < GOMP_ENTRY_COUNT && strcmp(names[entry], name) != 0)
        entry++;
    return entry;
}

struct binding {
    const struct link_map *module;
    const struct dl_phdr_info *loaded; /* the same */
    void *global, *local;              /* handles of its two scopes, once they are needed */
    const struct link_map *libgomp;    /* to which its calls lead */
    size_t runtime;
    bool is_split; /* some lead elsewhere */
    bool is_doubtful;
    const char *obstacle;
};

/* A version that only libomp has leads there. Only the locks have two in libgomp, and a module
 * that names none gets the old one. */
static bool asks_for_present_version(const struct import *import)
{
    if (strstr(import->name, "_lock"))
        return import->version && strcmp(import->version, "OMP_3.0") == 0;
    return !import->version || instr_starts_with_one_of(import->version, "GOMP_ OMP_");
}

/* What the loader would bind now. NULL if that is unknown, or not libgomp's. */
static void *look_up(struct binding *binding, const char *name)
{
    if (!binding->global)
        binding->global = dlopen(NULL, RTLD_LAZY);
    void *global = binding->global ? dlsym(binding->global, name) : NULL;
    if (global && !libgomp_with(name, global))
        return NULL;
    if (!binding->local)
        binding->local = dlopen(imports_root(binding->module)->l_name, RTLD_LAZY | RTLD_NOLOAD);
    void *local = binding->local ? dlsym(binding->local, name) : NULL;
    /* Which of the two comes first depends on RTLD_DEEPBIND, of which the loader tells nothing. */
    binding->is_doubtful |= global && local && global != local;
    /* This way of asking keeps that library loaded, as the loader would. */
    return local || !global ? local : dlsym(RTLD_DEFAULT, name);
}

static void *target_of(struct binding *binding, const struct import *import)
{
    if (!instr_starts_with_one_of(import->name, "GOMP_ omp_ GOACC_ acc_"))
        return NULL;
    if (import->is_bound)
        return *import->slot;
    return asks_for_present_version(import) ? look_up(binding, import->name) : NULL;
}

/* Half of a module's calls would give a wrong picture, so all that we know must lead to one copy.
 */
static void find_libgomp(const struct import *import, void *context)
{
    struct binding *binding = context;
    const void *target = target_of(binding, import);
    if (entry_named(import->name) == GOMP_ENTRY_COUNT)
        return;
    const struct link_map *libgomp = libgomp_with(import->name, target);
    binding->is_split |= libgomp ? binding->libgomp && binding->libgomp != libgomp
                                 : instr_starts_with(import->name, "GOMP_");
    if (libgomp)
        binding->libgomp = libgomp;
}

/* The functions that are not observed are bound too. Left to the loader, omp_get_thread_num could
 * lead to a runtime that is loaded later, which knows nothing of the team. */
static void redirect(const struct import *import, void *context)
{
    struct binding *binding = context;
    void *target = target_of(binding, import);
    if (!target || target != own_function(binding->libgomp, import->name))
        return;
    enum gomp_entry entry = entry_named(import->name);
    __atomic_store_n(import->slot,
                     entry == GOMP_ENTRY_COUNT ? target : gomp_stub(binding->runtime, entry),
                     __ATOMIC_RELEASE);
}

/* Returns NULL, or why not. */
static const char *redirect_all(struct binding *binding)
{
    const struct dl_phdr_info *module = binding->loaded;
    if (binding->is_doubtful)
        return "It could call either of two copies of libgomp; set LD_BIND_NOW=1.";
    if ((binding->runtime = number_of(binding->libgomp)) == GOMP_MOST_RUNTIMES)
        return "The process has loaded too many copies of libgomp.";
    if (!imports_unprotect(module, true))
        return "The system forbids redirecting its calls of libgomp.";
    imports_each(module, redirect, binding);
    imports_unprotect(module, false);
    return NULL;
}

static void examine(void *data)
{
    struct binding *binding = data;
    imports_each(binding->loaded, find_libgomp, binding);
    if (binding->libgomp && !binding->is_split)
        binding->obstacle = redirect_all(binding);
    if (binding->local)
        dlclose(binding->local);
    if (binding->global) {
        dlclose(binding->global);
        dlerror(); /* the program must not see our failed searches */
    }
}

static void bind_module(const struct link_map *map)
{
    struct dl_phdr_info module;
    if (!module_holding(map->l_ld, &module) || range_holds(gomp_own_code, map->l_ld) ||
        own_function(map, "GOMP_barrier") ||
        !(module_mentions(&module, "GOMP_") || module_mentions(&module, "omp_")) ||
        gomp_observes(&module) || instr_mode() == INSTR_MODE_OFF)
        return;
    struct binding binding = {.module = map, .loaded = &module};
    instr_call_with_room(examine, &binding);
    if (binding.obstacle)
        instr_note(INSTR_UNSEEN "the OpenMP constructs of %s, whose waits count as computation. %s",
                   *map->l_name ? instr_path_base(map->l_name) : "the main program",
                   binding.obstacle);
}

/* The module that holds `code`, or each if that is NULL. */
static void bind_modules(const void *code)
{
    const struct link_map *module = _r_debug.r_map;
    while (module && !is_libgomp(module))
        module = module->l_next;
    struct dl_phdr_info holder;
    if (!module || !module_observes_runtimes() || (code && !module_holding(code, &holder)))
        return;
    struct address_range range =
        code ? module_range(&holder) : (struct address_range){0, UINTPTR_MAX};
    for (module = _r_debug.r_map; module; module = module->l_next)
        if (range_holds(range, module->l_ld))
            bind_module(module);
}

__attribute__((constructor)) static void bind_loaded_modules(void)
{
    struct dl_phdr_info own;
    if (!module_holding(&gomp_own_code, &own))
        return;
    gomp_own_code = module_range(&own);
    is_ready = true;
    bind_modules(NULL);
}

/* The C library's start files have each module call this, gprof's hook, before its constructors.
 * Wrapping dlopen instead would miss those, and would change where dlopen searches. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
INSTR_EXPORT void __gmon_start__(void);

void __gmon_start__(void)
{
    if (is_ready)
        bind_modules(__builtin_return_address(0));
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void find_stub(const struct import *import, void *found)
{
    *(bool *)found |=
        range_holds(gomp_own_code, *import->slot) && entry_named(import->name) != GOMP_ENTRY_COUNT;
}

bool gomp_observes(const struct dl_phdr_info *module)
{
    bool found = false;
    imports_each(module, find_stub, &found);
    return found;
}
