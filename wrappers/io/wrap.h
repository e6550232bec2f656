/* How the functions of this adapter are defined. Include it before any system header, which would
 * otherwise redirect some of them to others.
 *
 * A wrapper holds nothing while the real function runs, and records the call once that has
 * returned. So a thread may be cancelled there, or a signal handler may jump away. */
#pragma once

#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include "measurement/api/io.h"
#include "measurement/api/next.h"

#define CALLER __builtin_return_address(0)

/** Begins the definition of `name`. In C it has another name, so no header's macro, inline version
 *  or attribute applies to it. */
#define WRAP(type, name, parameters)                         \
    INSTR_EXPORT type wrap_##name parameters __asm__(#name); \
    type wrap_##name parameters

/** The same, with a next_NAME() for the real function. */
#define WRAP_NEXT(type, name, parameters) \
    type(name) parameters;                \
    INSTR_NEXT(name)                      \
    WRAP(type, name, parameters)

/** Defines NAME_function, which all variants of `name` are recorded as. */
#define IO_FUNCTION(name, role, effect)                                                     \
    static struct instr_io_function name##_function = {                                     \
        INSTR_REGION_INIT(#name, INSTR_ROLE_##role, INSTR_PARADIGM_NONE, 0, "POSIX", 0, 0), \
        INSTR_IO_##effect}
