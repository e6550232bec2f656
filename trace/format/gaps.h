/* What the writer and the readers of a trace of windows must agree on. docs/formats/trace.md has
 * the form of a gap. */
#pragma once

#include <stdint.h>

/** The first version of the trace that can have gaps. */
enum { INSTR_GAPS_VERSION = 4 };

/** A gap counts messages by this, since a program may have a new tag for each. A class is a tag of
 *  its own class. */
static inline uint32_t instr_tag_class(uint32_t tag)
{
    enum { CLASSES = 61 };
    return tag % CLASSES;
}
