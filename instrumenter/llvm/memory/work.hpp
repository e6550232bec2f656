// Keeps up instr_memory_work, without calls.
#pragma once

#include <llvm/IR/InstrTypes.h>

#include "instrumenter/llvm/probes.hpp"

namespace instr
{

/// Has each block add its operations as it begins.
void countWork(llvm::Function &function);

/// Counts `call` as one of code without probes, unless its callee runs countAsSeen.
void countAsUnseen(llvm::CallBase &call);
void countAsSeen(llvm::Instruction *entry);

/// Last: until the probes are switched on, sends the counts to a variable that nobody reads. The
/// place of the thread's own is not known before relocation.
void guardWork(llvm::Function &function, Probes &probes);

} // namespace instr
