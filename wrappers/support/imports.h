/* The functions that a loaded module takes from others, and the slots through which it calls them.
 */
#pragma once

#include <link.h>
#include <stdbool.h>

struct import {
    const char *name;
    const char *version; /* that it asks for, or NULL */
    void **slot;
    bool is_bound; /* if not, the loader looks it up at its first call */
};

/** Calls `visit` for each. One function may have two slots. */
void imports_each(const struct dl_phdr_info *module,
                  void (*visit)(const struct import *import, void *context), void *context);

/** Makes the slots writable that the loader has protected, or protects them again. */
bool imports_unprotect(const struct dl_phdr_info *module, bool is_writable);

/** The module whose dlopen loaded this one. The loader searches that one's libraries on its behalf,
 *  and the global ones. It is the program for a library that the program needs. */
const struct link_map *imports_root(const struct link_map *module);

/** The function that the call before `return_address` reaches through a slot, or NULL if it is
 *  another kind of call. */
const void *imports_callee(const void *return_address);
