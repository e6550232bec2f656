// Keeps up instr_memory_work, without calls.
#pragma once

#include <llvm/IR/InstrTypes.h>

namespace instr
{

/// Has each block add its operations as it begins.
void countWork(llvm::Function &function);

/// Counts `call` as one of code without probes, unless its callee runs countAsSeen.
void countAsUnseen(llvm::CallBase &call);
void countAsSeen(llvm::Instruction *entry);

} // namespace instr
