#include "wrappers/hooks/symbols.h"

#include "common/map.h"
#include "instrumenter/probes/selection.h"
#include "symbols/module.h"
#include "symbols/names.h"
#include "wrappers/support/module.h"

#include <stdlib.h>
#include <string.h>

/* The modules stay open, since descriptors point to their paths. */
static struct instr_code_place place_of(const void *function)
{
    static struct instr_map modules; /* by the hash of the name */
    struct dl_phdr_info loaded;
    if (!module_holding(function, &loaded))
        return (struct instr_code_place){0};
    const char *path = loaded.dlpi_name[0] ? loaded.dlpi_name : "/proc/self/exe";
    uint64_t *module = instr_map_try_slot(&modules, instr_hash_bytes(path, strlen(path)));
    if (module && !*module)
        *module = (uintptr_t)instr_module_open(path);
    return instr_module_find(module ? (struct instr_module *)(uintptr_t)*module : NULL,
                             (uintptr_t)function - loaded.dlpi_addr, true);
}

struct instr_region *instr_describe_function(const void *function)
{
    struct instr_code_place place = place_of(function);
    /* Its size is unknown, so a small function is left to throttling. */
    const struct instr_function_facts facts = {.symbol = place.symbol, .has_call = true};
    if (!place.symbol || !instr_selects_function(&(const struct instr_selection){0}, &facts))
        return NULL;

    char *name = instr_symbol_name(place.symbol, place.is_fortran);
    struct instr_region *region = name ? malloc(sizeof *region) : NULL;
    if (!region) {
        free(name);
        return NULL;
    }
    *region = (struct instr_region)INSTR_REGION_INIT(name, INSTR_PROBE_ROLE_FUNCTION,
                                                     INSTR_PROBE_PARADIGM_COMPILER, 0, place.file,
                                                     place.line, 0);
    region->mangled_name = instr_symbol_origin(place.symbol);
    return region;
}
