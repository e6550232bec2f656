// Which loops are regions, and where their probes go.
#pragma once

#include <optional>

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include "instrumenter/llvm/probes.hpp"

namespace instr
{

/// Instructions stay valid while probes split blocks; the loop analysis does not.
struct LoopSite {
    Region region;
    llvm::Instruction *entry = nullptr;
    llvm::SmallVector<llvm::Instruction *> exits;
    llvm::Constant *carried = nullptr; // see Probes::enter
    llvm::Value *token = nullptr;      // set by encloseLoops
};

/// Gives each loop a preheader and exits of its own, where that can be done.
void simplifyLoops(llvm::DominatorTree &dominators, llvm::LoopInfo &loops);

llvm::SmallVector<llvm::Loop *> outerLoops(const llvm::LoopInfo &loops);

/// Nothing if the loop cannot have probes, or is left out.
std::optional<LoopSite> siteOf(const llvm::Loop &loop, const FunctionFacts &function,
                               const instr_selection &selection);

/// Enters and leaves each loop's region.
void encloseLoops(llvm::MutableArrayRef<LoopSite> sites, Probes &probes);

} // namespace instr
