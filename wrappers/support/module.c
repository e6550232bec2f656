#include "wrappers/support/module.h"

#include "common/next_symbol.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct address_range module_range(const struct dl_phdr_info *module)
{
    struct address_range range = {0};
    for (unsigned i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD)
            continue;
        /* ELF lists loaded segments in order of address. */
        if (range.end == 0)
            range.begin = module->dlpi_addr + segment->p_vaddr;
        range.end = module->dlpi_addr + segment->p_vaddr + segment->p_memsz;
    }
    return range;
}

struct search {
    const void *address;
    struct dl_phdr_info *found;
};

/* The kernel leaves the gaps between a loader's segments free, and other libraries come to lie
 * there. On RHEL 8 one is 2 MiB wide. */
static bool has_segment_with(const struct dl_phdr_info *module, const void *address)
{
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t into = (uintptr_t)address - module->dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && into < segment->p_memsz)
            return true;
    }
    return false;
}

static int check_module(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    if (!has_segment_with(module, search->address))
        return 0;
    *search->found = *module;
    return 1;
}

bool module_holding(const void *address, struct dl_phdr_info *module)
{
    struct search search = {address, module};
    return dl_iterate_phdr(check_module, &search) != 0;
}

bool module_is_adapter(const void *address)
{
    struct dl_phdr_info own;
    return module_holding((const void *)check_module, &own) &&
           range_holds(module_range(&own), address);
}

void *module_symbol(void *handle, const char *name)
{
    void *address = dlsym(handle, name);
    return address && !module_is_adapter(address) ? address : NULL;
}

void *module_symbol_from(const char *path, const char *name)
{
    void *handle = path[0] ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *address = handle ? module_symbol(handle, name) : NULL;
    if (handle && !address)
        dlclose(handle);
    return address;
}

struct nth_path {
    unsigned to_skip;
    char path[PATH_MAX];
};

static int copy_nth_path(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct nth_path *wanted = data;
    if (wanted->to_skip-- > 0)
        return 0;
    snprintf(wanted->path, sizeof wanted->path, "%s", module->dlpi_name);
    return 1;
}

/* One walk for each module, since none can be opened while the loader lists them. */
void *module_symbol_anywhere(const char *name)
{
    void *address = NULL;
    for (unsigned n = 0; !address; n++) {
        struct nth_path nth = {.to_skip = n};
        if (!dl_iterate_phdr(copy_nth_path, &nth))
            break;
        address = module_symbol_from(nth.path, name);
    }
    return address;
}

static const ElfW(Dyn) * dynamic_section(const struct dl_phdr_info *module)
{
    for (unsigned i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_DYNAMIC)
            return (const void *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
    return NULL;
}

void *module_function(const struct dl_phdr_info *module, const char *name)
{
    return instr_symbol_in_module(module->dlpi_addr, dynamic_section(module), name);
}

bool module_defines(const struct dl_phdr_info *module, const char *name)
{
    return module_function(module, name) != NULL;
}

uintptr_t module_value(const struct dl_phdr_info *module, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = dynamic_section(module); entry && entry->d_tag != DT_NULL;
         entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

const void *module_table(const struct dl_phdr_info *module, ElfW(Sxword) tag)
{
    uintptr_t table = module_value(module, tag);
    /* The loader relocates only some entries, and only where the dynamic section is writable. */
    if (table && !range_holds(module_range(module), (const void *)table))
        table += module->dlpi_addr;
    return (const void *)table;
}

bool module_mentions(const struct dl_phdr_info *module, const char *text)
{
    const char *names = module_table(module, DT_STRTAB);
    return names && memmem(names, module_value(module, DT_STRSZ), text, strlen(text));
}

bool module_is_rewritten(const struct dl_phdr_info *module)
{
    return (module_mentions(module, "POMP_Fork") || module_mentions(module, "pomp_fork")) &&
           !module_defines(module, "POMP_Fork");
}

static int check_rewritten(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    (void)data;
    return module_is_rewritten(module);
}

bool module_any_is_rewritten(void)
{
    return dl_iterate_phdr(check_rewritten, NULL) != 0;
}

static int check_openmp_adapter(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    (void)data;
    return module_defines(module, "POMP_Fork");
}

bool module_observes_runtimes(void)
{
    const char *tool = getenv("OMP_TOOL");
    return !(tool && strcasecmp(tool, "disabled") == 0) &&
           dl_iterate_phdr(check_openmp_adapter, NULL);
}
