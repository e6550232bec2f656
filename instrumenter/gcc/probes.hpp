// Emits the descriptors and calls of <instr/probe.h> into the function being compiled.
#pragma once

#include "instrumenter/gcc/gcc.hpp"

namespace instr
{

/// The trees that outlive a function, for GCC's garbage collector.
extern const ggc_root_tab probeRoots[];

/// Enters on the edge `where`, and returns the token.
tree emitEnter(const Region &region, edge where, location_t location);

profile_probability chanceOfPlainCopy();

struct Entry {
    tree token;          // a slot on the stack
    basic_block calling; // runs only if the region is switched on
};

/// Enters at the function's start. While the region is switched off, control goes to `plain`
/// instead, unless that is null.
Entry emitFunctionEnter(const Region &region, basic_block plain, location_t location);

/// Returns the block that calls the probe, which runs only if the token is not 0.
basic_block emitExit(tree token, edge where, location_t location);

/// Goes from `where` to `target`, which has no other way in, if the token is at most `depth`.
void divertIfShallow(tree token, unsigned depth, edge where, basic_block target,
                     location_t location);

/// Returns the mark, which is 0 before the probes are switched on.
tree emitMark(edge where, location_t location);
void emitUnwind(tree mark, edge where, location_t location);

/// Between functions: if there are probes to switch on, queues a constructor behind all functions.
void requestStart();

/// If the function being compiled is that constructor, gives it its body and returns true.
bool completeStart();

/// Makes calls of `function` avoid the PLT, whose lazy binding takes kilobytes of stack.
void bindAtLoad(tree function);

/// A variable that never gets a register.
tree stackSlot(tree type);

void append(basic_block block, gimple *statement, location_t location);

/// Splits the statement's block, and returns the edge that leads to the statement.
edge edgeBefore(gimple *statement);

} // namespace instr
