// What the selection of probes needs to know about a module's functions.
#pragma once

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>

#include "instrumenter/probes/region.hpp"

namespace instr
{

FunctionFacts surveyFunction(const llvm::Function &function);

using FunctionSet = llvm::SmallPtrSet<const llvm::Function *, 16>;

/// The functions from which a chain of direct calls reaches MPI or OpenMP.
FunctionSet functionsLeadingToParallel(const llvm::Module &module);

/// False for a function that has no body here, or in which a call would be unsafe.
bool canHoldProbes(const llvm::Function &function);

/// False for code that is compiled for an accelerator.
bool runsOnHost(const llvm::Module &module);

bool isFortran(const llvm::Function &function);

/// Whether `instruction` directly calls a function whose symbol passes `test`.
bool calls(const llvm::Instruction &instruction, bool (*test)(const char *symbol));

std::string absolutePath(const llvm::DIFile *file);

} // namespace instr
