#include "wrappers/hooks/symbols.h"

#include "instrumenter/probes/selection.h"
#include "symbols/names.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The wrapper keeps line tables in the program. The standard search would ask a server too. */
static int no_separate_debuginfo(Dwfl_Module *module, void **data, const char *name,
                                 Dwarf_Addr base, const char *file, const char *link, GElf_Word sum,
                                 char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)sum;
    (void)found;
    return -1;
}

static Dwfl_Module *module_at(Dwarf_Addr address)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = no_separate_debuginfo};
    static Dwfl *process;
    if (!process && !(process = dwfl_begin(&callbacks)))
        return NULL;

    Dwfl_Module *module = dwfl_addrmodule(process, address);
    Dwarf_Addr start = 0, end = 0;
    if (module)
        dwfl_module_info(module, NULL, &start, &end, NULL, NULL, NULL, NULL);
    if (address >= start && address < end)
        return module;
    /* The first call, or a library that was loaded since. */
    dwfl_report_begin(process);
    dwfl_linux_proc_report(process, getpid());
    dwfl_report_end(process, NULL, NULL);
    return dwfl_addrmodule(process, address);
}

static bool is_fortran(Dwfl_Module *module, Dwarf_Addr address)
{
    Dwarf_Addr bias;
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, &bias);
    int language = unit ? dwarf_srclang(unit) : -1;
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08;
}

static char *source_of(Dwfl_Module *module, Dwarf_Addr address, int *line)
{
    Dwfl_Line *row = dwfl_module_getsrc(module, address);
    const char *file = row ? dwfl_lineinfo(row, NULL, line, NULL, NULL, NULL) : NULL;
    if (!file)
        return NULL;
    const char *directory = dwfl_line_comp_dir(row);
    if (file[0] == '/' || !directory)
        return strdup(file);
    char *path;
    return asprintf(&path, "%s/%s", directory, file) < 0 ? NULL : path;
}

struct instr_region *instr_describe_function(const void *function)
{
    Dwarf_Addr address = (uintptr_t)function;
    Dwfl_Module *module = module_at(address);
    const char *symbol = module ? dwfl_module_addrname(module, address) : NULL;
    if (!symbol)
        return NULL;

    /* Its size is unknown, so a small function is left to throttling. */
    const struct instr_function_facts facts = {
        .symbol = symbol, .fortran = is_fortran(module, address), .has_call = true};
    if (!instr_selects_function(&(const struct instr_selection){0}, &facts))
        return NULL;

    struct instr_region *region = malloc(sizeof *region);
    char *name = instr_symbol_name(symbol, facts.fortran);
    if (!region || !name) {
        free(region);
        free(name);
        return NULL;
    }
    int line = 0;
    char *file = source_of(module, address, &line);
    *region = (struct instr_region)INSTR_REGION_INIT(
        name, INSTR_PROBE_ROLE_FUNCTION, INSTR_PROBE_PARADIGM_COMPILER, 0, file, line, 0);
    region->mangled_name = instr_symbol_origin(symbol);
    return region;
}
