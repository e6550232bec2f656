#include "wrappers/blas/binding.h"

#include "common/arithmetic.h"
#include "common/error.h"
#include "common/launcher.h"
#include "measurement/api/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LOADER_FAILURE = 127 };

INSTR_NEXT(dlclose)

static _Atomic(struct blas_module *) modules;

/* Without its binding, a call cannot be passed on. */
static void *needed(void *memory)
{
    if (!memory) {
        instr_say("out of memory while looking for a BLAS routine");
        _exit(LOADER_FAILURE);
    }
    return memory;
}

static struct blas_module *new_module(const void *address)
{
    struct blas_module *module =
        needed(calloc(1, sizeof *module + blas_entry_count * sizeof *module->bindings));
    struct dl_phdr_info loaded;
    if (module_holding(address, &loaded)) {
        module->range = module_range(&loaded);
        module->base = loaded.dlpi_addr;
        module->path = needed(strdup(loaded.dlpi_name));
    } else {
        /* Code that was compiled at run time. */
        enum { STRETCH = 1 << 16 };
        module->base = (uintptr_t)address & -(uintptr_t)STRETCH;
        module->range = (struct address_range){module->base, module->base + STRETCH};
        module->path = needed(strdup("?"));
    }
    module->is_adapter = module_is_adapter(address);
    return module;
}

struct blas_module *blas_module_at(const void *address)
{
    for (struct blas_module *known = modules; known; known = known->next)
        if (range_holds(known->range, address))
            return known;

    int saved_errno = errno;
    struct blas_module *module = new_module(address);
    module->next = modules;
    do
        module->number = module->next ? module->next->number + 1 : 0;
    while (!atomic_compare_exchange_weak(&modules, &module->next, module));
    errno = saved_errno;
    return module;
}

static bool is_gone(const struct blas_module *module)
{
    struct dl_phdr_info loaded;
    if (!module_holding((const void *)module->range.begin, &loaded))
        return strcmp(module->path, "?") != 0;
    return strcmp(module->path, loaded.dlpi_name) != 0;
}

/* Another library may get the addresses of one that is unloaded. */
__attribute__((visibility("default"))) int dlclose(void *handle)
{
    int result = next_dlclose()(handle);
    for (struct blas_module *known = modules; known; known = known->next)
        if (is_gone(known))
            known->range.end = known->range.begin;
    return result;
}

static void *find_original(const struct blas_module *caller, const struct blas_module *outer,
                           const char *symbol)
{
    void *function = module_symbol(RTLD_NEXT, symbol);
    /* A library's own calls are looked up from the module that loaded it. */
    if (!function && outer)
        function = module_symbol_from(outer->path, symbol);
    if (!function)
        function = module_symbol_from(caller->path, symbol);
    /* The return address of a call through a pointer, or of a tail call, tells nothing. */
    return function ? function : module_symbol_anywhere(symbol);
}

/* Also keeps the library loaded. Asking it may make it call us, which must not ask again. */
static struct blas_convention convention_of(const struct blas_module *library, bool *is_known)
{
    static _Thread_local bool is_asking;
    struct blas_convention convention = {0};
    *is_known = !is_asking;
    void *handle = is_asking ? NULL : dlopen(library->path, RTLD_LAZY | RTLD_NOLOAD);
    if (handle) {
        is_asking = true;
        convention = blas_convention_of(handle);
        is_asking = false;
    }
    return convention;
}

static struct blas_target target_at(void *function, int64_t smallest, int64_t largest)
{
    struct blas_module *library = blas_module_at(function);
    library->is_library = true;
    return (struct blas_target){function, library, smallest, largest};
}

/* Strides have no bearing on size or cost. */
static bool is_stride(const struct blas_argument *argument)
{
    return strncmp(argument->name, "inc", 3) == 0 || strncmp(argument->name, "ld", 2) == 0;
}

static void add_value(struct blas_binding *binding, struct blas_source source, bool is_wanted)
{
    binding->wanted |= (uint32_t)is_wanted << binding->value_count;
    binding->values[binding->value_count++] = source;
}

static void plan_reading(struct blas_binding *binding, struct blas_convention convention,
                         bool wants_all)
{
    const struct blas_entry *entry = binding->entry;
    bool is_c = entry->interface != BLAS_FORTRAN;
    bool has_hidden_result = !is_c && convention.hidden_results && blas_is_complex(entry) &&
                             entry->routine->result == 't';
    uint8_t word = has_hidden_result || entry->interface == BLAS_C_WITH_LAYOUT, floats = 0;
    uint8_t integer = (is_c ? BLAS_TAKE_INT32 : BLAS_READ_INT32) + convention.wide_integers;
    binding->info_value = -1;

    for (unsigned i = 0; i < entry->routine->argument_count; i++) {
        const struct blas_argument *argument = &entry->routine->arguments[i];
        struct blas_source source = {integer, word++};
        if (argument->kind == BLAS_LETTER) {
            source.reading = is_c ? BLAS_TAKE_ENUM : BLAS_READ_LETTER;
        } else if (argument->kind == BLAS_INFO) {
            binding->info = source;
            binding->info_value = (int8_t)binding->value_count;
            source.reading = BLAS_READ_LATER;
        } else if (argument->kind == BLAS_SCALAR) {
            bool is_complex = blas_scalar_is_complex(entry, argument);
            source.reading = is_complex ? BLAS_READ_COMPLEX : BLAS_READ_REAL;
            if (is_c && !is_complex) {
                source = (struct blas_source){BLAS_TAKE_REAL, floats++};
                word--;
            }
            binding->scalars[binding->scalar_count++] = source;
        }
        if (blas_is_value(argument))
            add_value(binding, source, wants_all || !is_stride(argument));
    }
    if (entry->interface == BLAS_C_WITH_LAYOUT)
        add_value(binding, (struct blas_source){BLAS_TAKE_ENUM, 0}, wants_all);
}

/* Only BLAS's vector routines have a formula and no other value, and theirs are linear. */
static void plan_shortcut(struct blas_binding *binding)
{
    const int64_t one[BLAS_MOST_INTEGERS] = {1};
    uint8_t reading = binding->values[0].reading;
    if (binding->wanted == 1 && (reading == BLAS_READ_INT32 || reading == BLAS_TAKE_INT32))
        binding->flops_per_element = blas_work_of(binding->entry, one, 1).flops;
}

static void *find_in_backend(const struct blas_rule *rule, const struct blas_entry *entry)
{
    void *blas = dlopen(rule->blas, RTLD_LAZY | RTLD_LOCAL);
    void *function = blas ? module_symbol(blas, entry->symbol) : NULL;
    void *lapack = !function && rule->lapack[0] ? dlopen(rule->lapack, RTLD_LAZY) : NULL;
    return lapack ? module_symbol(lapack, entry->symbol) : function;
}

static bool can_stand_in(const struct blas_target *target, const struct blas_entry *entry,
                         struct blas_convention own)
{
    bool is_known;
    struct blas_convention other = convention_of(target->library, &is_known);
    const char *difference = NULL;
    if (other.wide_integers != own.wide_integers)
        difference = "its integers differ in width from those of the program's library";
    else if (other.hidden_results != own.hidden_results && entry->returns_float &&
             entry->interface == BLAS_FORTRAN)
        difference = "its functions return results in another way than the program's library";

    static atomic_flag was_said = ATOMIC_FLAG_INIT;
    if (difference && !atomic_flag_test_and_set(&was_said) && instr_launcher().rank <= 0)
        instr_say("%s does not get %s and the like: %s", target->library->path, blas_title(entry),
                  difference);
    return !difference;
}

static void add_routes(struct blas_binding *binding, const struct blas_settings *settings,
                       struct blas_convention own)
{
    const struct blas_entry *entry = binding->entry;
    for (unsigned i = settings->rule_count; i-- > 0;) {
        const struct blas_rule *rule = &settings->rules[i];
        bool matches = fnmatch(rule->pattern, entry->name, FNM_CASEFOLD) == 0;
        void *function = matches ? find_in_backend(rule, entry) : NULL;
        if (!function)
            continue;
        struct blas_target target = target_at(function, rule->smallest, rule->largest);
        if (can_stand_in(&target, entry, own))
            binding->routes[binding->route_count++] = target;
    }
}

struct blas_binding *blas_bind(struct blas_module *caller, const struct blas_module *outer,
                               unsigned index, const struct blas_settings *settings)
{
    int saved_errno = errno;
    INSTR_OWN_ARITHMETIC;
    const struct blas_entry *entry = &blas_entries[index];
    void *function = find_original(caller, outer, entry->symbol);
    if (!function) {
        instr_say("the program calls %s, which none of its libraries defines", entry->symbol);
        _exit(LOADER_FAILURE);
    }

    struct blas_binding *binding =
        needed(calloc(1, sizeof *binding + settings->rule_count * sizeof *binding->routes));
    binding->entry = entry;
    binding->original = target_at(function, 0, INT64_MAX);
    bool is_known;
    struct blas_convention convention = convention_of(binding->original.library, &is_known);
    plan_reading(binding, convention, settings->mode == BLAS_RECORD);
    plan_shortcut(binding);
    /* A call that our own question caused stays with its library, and is not remembered. */
    if (is_known) {
        add_routes(binding, settings, convention);
        caller->bindings[index] = binding;
    }
    dlerror();
    errno = saved_errno;
    return binding;
}
