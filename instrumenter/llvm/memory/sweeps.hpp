// Accesses that walk an innermost loop in equal steps. One call ahead of the loop reports them all,
// and their own probes run only if the library declines.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/Dominators.h>

#include "instrumenter/llvm/memory/accesses.hpp"

namespace instr
{

struct Sweeps {
    struct Sweep {
        Access access;
        llvm::Value *start, *step;
    };
    llvm::SmallVector<Sweep, 4> list; // in the order of the loop's body
    llvm::Value *iterations = nullptr;
};

/// Takes the loop's sweeps out of `accesses`, and computes their bounds in its preheader.
Sweeps extractSweeps(const llvm::Loop &loop, std::vector<Access> &accesses,
                     llvm::ScalarEvolution &evolution, const llvm::DominatorTree &dominators);

/// The place for a probe that runs if `condition` holds. It is laid out of line: jumping over the
/// probes would be most of the cost of a loop whose sweeps were taken.
llvm::Instruction *ifDeclined(llvm::Value *condition, llvm::Instruction *before);

/// Reports them at `entry`, and gives each its own probe too. Returns whether the library declined.
llvm::Value *probeSweeps(const Sweeps &sweeps, llvm::Value *token, llvm::Instruction *entry,
                         Probes &probes);

} // namespace instr
