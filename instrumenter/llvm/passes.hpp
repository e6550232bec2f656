// The plugin's transformations, in the order in which they run.
#pragma once

#include <llvm/IR/Module.h>

#include "instrumenter/llvm/probes.hpp"
#include "instrumenter/probes/selection.h"

namespace instr
{

/// Flang only: makes debug information name `source`, of which a rewritten copy was compiled.
void restoreSourceName(llvm::Module &module, llvm::StringRef source);

/// Flang only: gives calls of the OpenMP runtime the line and the kind that OMPT needs.
void completeOpenMPCalls(llvm::Function &function);

/// Before optimisation: keeps each call of MPI or OpenMP at an address of its own, inside its
/// caller, because that address is how a trace names the source line. Calls of our own functions
/// also stay inside their caller, and are bound at load time.
void pinCallSites(llvm::Function &function);

/// After inlining and before vectorisation, which would turn one source loop into several.
void probeLoops(llvm::Function &function, const instr_selection &selection, Probes &probes);

/// At the same point, in place of all other probes: those of a memory run. `region` is the
/// function's, and may have no name.
void probeMemory(llvm::Function &function, const Region &region, const instr_selection &selection,
                 Probes &probes);

/// Last: closes the regions that `longjmp`, or an exception through C code, leaves open.
void repairJumps(llvm::Function &function, Probes &probes);

/// Last: enters the function's region, and leaves it on every way out.
void probeFunction(llvm::Function &function, const Region &region, bool wantsPlainCopy,
                   Probes &probes);

/// Returns the calls that may become jumps, after giving each a return of its own. Code that is
/// then added at the start of a block cannot come between the two.
llvm::SmallVector<llvm::CallInst *> isolateTailCalls(llvm::Function &function);

/// The place after the fixed-size allocas, which it gathers at the start of the first block.
llvm::Instruction *entryPoint(llvm::Function &function);

} // namespace instr
