// Calls of libraries that a memory run understands: libm, the heap, and the OpenMP runtime.
#pragma once

#include <llvm/IR/InstrTypes.h>

#include "instrumenter/llvm/probes.hpp"

namespace instr
{

enum class Math { None, Simple /* as sqrt */, Transcendental };
Math mathKind(const llvm::CallBase &call);

/// The callee's symbol, or "" for an indirect call.
llvm::StringRef calleeName(const llvm::CallBase &call);

/// Whether nothing that `call` does to the program's data would be missed.
bool isUnderstood(const llvm::CallBase &call);

/// A bound or a stride that the OpenMP runtime hands to a thread. It is not the program's data.
bool isScheduleVariable(const llvm::Value *address);

/// The place at which `call` has returned, or null if there is none for it alone.
llvm::Instruction *afterCall(llvm::CallBase &call);

/// Reports what `call` allocates or frees, or the team that it forks or synchronises. It may be
/// replaced.
void probeLibraryCall(llvm::CallBase &call, Probes &probes);

} // namespace instr
