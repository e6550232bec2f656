// Emits the descriptors and calls of <instr/probe.h> into the function being compiled.
#pragma once

#include "instrumenter/gcc/gcc.hpp"

namespace instr
{

/// The trees that outlive a function, for GCC's garbage collector.
extern const ggc_root_tab probeRoots[];

/// Enters on the edge `where`, and returns the token.
tree emitEnter(const Region &region, edge where, location_t location);

/// Returns the block that calls the probe, which runs only if the token is not 0.
basic_block emitExit(tree token, edge where, location_t location);

/// Goes from `where` to `target`, which has no other way in, if the token is at most `depth`.
void divertIfShallow(tree token, unsigned depth, edge where, basic_block target,
                     location_t location);

/// These two return a call that is not inserted yet. The mark is the first one's result.
gcall *buildMark();
gcall *buildUnwind(tree mark);

/// Splits the statement's block, and returns the edge that leads to the statement.
edge edgeBefore(gimple *statement);

} // namespace instr
