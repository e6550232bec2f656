#include "wrappers/hooks/symbols.h"

#include "common/map.h"
#include "instrumenter/probes/selection.h"
#include "symbols/module.h"
#include "symbols/names.h"
#include "wrappers/support/module.h"

#include <stdlib.h>
#include <string.h>

static struct instr_region *describe(struct instr_module *module, uint64_t offset)
{
    struct instr_code_place place = instr_module_find(module, offset, true);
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

/* The modules stay open, since descriptors point to their paths. */
struct instr_region *instr_describe_function(const void *function)
{
    static struct instr_map modules, regions; /* by the hash of the name; by that and the offset */
    struct dl_phdr_info loaded;
    if (!module_holding(function, &loaded))
        return NULL;
    const char *path = loaded.dlpi_name[0] ? loaded.dlpi_name : "/proc/self/exe";
    uint64_t name = instr_hash_bytes(path, strlen(path));
    uint64_t offset = (uintptr_t)function - loaded.dlpi_addr;
    uint64_t *region = instr_map_find(&regions, name ^ offset);
    if (region)
        return (struct instr_region *)(uintptr_t)*region;

    uint64_t *module = instr_map_try_slot(&modules, name);
    if (!module || !(region = instr_map_try_slot(&regions, name ^ offset)))
        return NULL;
    if (!*module)
        *module = (uintptr_t)instr_module_open(path);
    *region = (uintptr_t)describe((struct instr_module *)(uintptr_t)*module, offset);
    return (struct instr_region *)(uintptr_t)*region;
}
