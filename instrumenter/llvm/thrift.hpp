// What keeps a switched-off probe from costing more than its test.
#pragma once

#include <llvm/IR/Instructions.h>

namespace instr
{

/// Copies all of the function but the variables in its entry block. Returns the copy's blocks, or
/// none if it cannot be copied. Nothing leads to the first of them yet.
llvm::SmallVector<llvm::BasicBlock *> copyBody(llvm::Function &function);

/// A variable, which gets no register as long as its accesses are volatile.
llvm::AllocaInst *stackSlot(llvm::Function &function, llvm::Type *type);

/// A value that is in use across a probe gets a register that the prologue must save, even if the
/// probe never runs. So such values are put on the stack around each probe of a function.
class Spills
{
  public:
    /// `calling` holds only the probe.
    void around(llvm::BasicBlock &calling, llvm::ArrayRef<llvm::Value *> values);

  private:
    llvm::SmallVector<llvm::AllocaInst *> slots;
};

} // namespace instr
