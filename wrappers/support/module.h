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

/** Whether the name of one of its dynamic symbols or needed libraries contains `text`. */
bool module_mentions(const struct dl_phdr_info *module, const char *text);
