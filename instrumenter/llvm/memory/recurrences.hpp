// What the compiler alone can tell about dependences: which values merely accumulate, and which go
// from one iteration to the next in a register, where no probe of memory would see them.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>

#include <instr/memory_probe.h>

namespace instr
{

using Updates = llvm::DenseMap<const llvm::Instruction *, instr_memory_update>;

/// Finds the loads and stores of `x += y` and the like, if nothing else uses the value of `x`.
Updates findUpdates(llvm::Function &function, const llvm::LoopInfo &loops);

struct Carried {
    llvm::PHINode *variable = nullptr;              // null if the loop carries only counters
    instr_memory_update update = INSTR_UPDATE_NONE; // none: it is a true recurrence
};

/// The most harmful of the loop's carried variables.
Carried carriedInRegister(const llvm::Loop &loop, llvm::ScalarEvolution &evolution);

} // namespace instr
