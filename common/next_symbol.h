/* Finds the functions that our libraries wrap.
 *
 * dlsym would not do: it allocates and takes locks, so an allocator that takes a mutex leads back
 * into the wrapper that is asking. It also changes what dlerror returns. These functions only read
 * the loader's tables, and call nothing outside their file. So they even work in a library that is
 * not yet relocated, which another library's resolver may call. */
#pragma once

#include <link.h>
#include <stdbool.h>

/** Returns the default version of the function `name` in the first module that was loaded after
 *  the caller's. Failing that it takes an earlier module, since the C library precedes one that
 *  came by dlopen. NULL if there is none. Ask before the program can unload anything. */
void *instr_next_symbol(const char *name);

/** Whether that function is in a later module, so that the caller's own comes first. */
bool instr_symbol_follows(const char *name);

/** Returns one module's own definition of a function, or NULL. */
void *instr_symbol_in_module(ElfW(Addr) bias, const ElfW(Dyn) * dynamic, const char *name);

/** False while the caller's library can reach no function or variable of another. */
bool instr_is_relocated(void);
