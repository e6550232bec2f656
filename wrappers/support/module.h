/* Questions about the program and the libraries that are loaded. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct address_range {
    uintptr_t begin, end;
};

static inline bool range_holds(struct address_range range, const void *address)
{
    return (uintptr_t)address - range.begin < range.end - range.begin;
}

struct address_range module_range(const struct dl_phdr_info *module);

/** Finds the module that holds `address`. The result is valid while that stays loaded. */
bool module_holding(const void *address, struct dl_phdr_info *module);

/** The value of an entry of its dynamic section, and the table at that address. 0 if it has none.
 */
uintptr_t module_value(const struct dl_phdr_info *module, ElfW(Sxword) tag);
const void *module_table(const struct dl_phdr_info *module, ElfW(Sxword) tag);

/** The function of that name that it exports, or NULL; and whether there is one. */
void *module_function(const struct dl_phdr_info *module, const char *name);
bool module_defines(const struct dl_phdr_info *module, const char *name);

/** Whether the name of one of its dynamic symbols or needed libraries contains `text`. */
bool module_mentions(const struct dl_phdr_info *module, const char *text);

/** Whether `address` lies in the adapter that asks: each has its own copy of this code. */
bool module_is_adapter(const void *address);

/** As dlsym, but the adapter's own definition counts as none. */
void *module_symbol(void *handle, const char *name);

/** The same for a loaded file and what it needs, or for every library, even one that was loaded
 *  with RTLD_LOCAL. On success that file stays loaded, so that the address stays valid. */
void *module_symbol_from(const char *path, const char *name);
void *module_symbol_anywhere(const char *name);

/** Whether its OpenMP directives were rewritten, or those of any module. */
bool module_is_rewritten(const struct dl_phdr_info *module);
bool module_any_is_rewritten(void);

/** Whether the OpenMP adapter is loaded, and OMP_TOOL lets it observe code that was not rewritten.
 */
bool module_observes_runtimes(void);
