// The plugin's transformations of the function being compiled, in the order in which they run.
#pragma once

#include "instrumenter/gcc/gcc.hpp"

namespace instr
{

/// After inlining and before vectorisation, which would turn one source loop into several.
void probeLoops(const instr_selection &selection);

/// Last: keeps each call of MPI or OpenMP inside its caller, because the return address is how a
/// trace names the source line. So it does with calls of our own functions, which it also binds at
/// load time.
void pinCallSites();

/// Last: closes the regions that `longjmp`, or an exception through C code, leaves open.
void repairJumps();

/// Last: enters the function's region, and leaves it on every way out.
void probeFunction(const Region &region, bool wantsPlainCopy);

} // namespace instr
