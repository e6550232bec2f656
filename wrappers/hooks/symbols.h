/* Names a function of the running program from its address. */
#pragma once

#include "instr/probe.h"

/** Returns a descriptor that lives as long as the process, or NULL if the function gets no probes
 *  or memory runs out. The caller holds a lock. */
struct instr_region *instr_describe_function(const void *function);
