/* How adapters define what their events refer to. Thread-safe; errno is preserved. */
#pragma once

#include "instr/probe.h"
#include "measurement/api/api.h"
#include "trace/format/definition.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/** Journals a definition or a fact, which takes some microseconds: keep the id. Returns the local
 *  id, 0 for a fact, or INSTR_NO_ID if this process is not recording, in which case no later event
 *  is recorded either. Regions, modules and locations are defined by other means. */
INSTR_EXPORT uint32_t instr_define(const struct instr_definition *definition);

/** Returns a descriptor that lives as long as the process, or NULL when out of memory, which the
 *  functions of event.h accept. Copies the strings; equal arguments give the same descriptor.
 *  `flags` are INSTR_REGION_*. Takes a lock: keep the result. `region->address` is not used. */
INSTR_EXPORT struct instr_region *instr_region_new(const struct instr_region_def *region,
                                                   uint32_t flags);

/** The same for a region that sealing names after the code that `return_address` follows. With a
 *  `name` such as "!$omp parallel", " @FILE:LINE" is appended; with NULL it is the function there.
 *  `name` must be a constant string. A thread's repeated calls cost one table lookup. */
INSTR_EXPORT struct instr_region *instr_region_at(const void *return_address, const char *name,
                                                  uint8_t role, uint8_t paradigm);

/** Returns what the functions of event.h accept in place of a return address, for a call from this
 *  line; NULL when out of memory. It lives as long as the process, and so must `file`. */
INSTR_EXPORT const void *instr_site_new(const char *file, uint32_t line);

/** Finds the module that holds `address`, and defines it if need be. Not for signal handlers. */
INSTR_EXPORT bool instr_code_address_of(const void *address, struct instr_code_address *place);

extern INSTR_EXPORT _Atomic uint32_t instr_unloads;

/** Changes when a library is unloaded. What was learnt about an address before then is void. */
static inline uint32_t instr_unload_count(void)
{
    return atomic_load_explicit(&instr_unloads, memory_order_relaxed);
}

/** Returns zeroed memory, aligned to 16 bytes, that is never freed; or NULL. Unlike a block from
 *  malloc, it cannot keep the program's heap from shrinking, which would change its run time. */
INSTR_EXPORT void *instr_allocate(size_t size);
