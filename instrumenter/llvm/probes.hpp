// Emits the descriptors and calls of <instr/probe.h> into a module.
#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "instrumenter/probes/region.hpp"

namespace instr
{

/// Each method inserts ahead of `before`. Entering and exiting split its block.
class Probes
{
  public:
    explicit Probes(llvm::Module &module);

    /// Returns the token, which is available at `before`.
    llvm::Value *enter(const Region &region, llvm::Instruction *before);
    void exit(llvm::Value *entered, llvm::Instruction *before);

    llvm::Value *mark(llvm::Instruction *before);
    void unwind(llvm::Value *mark, llvm::Instruction *before);

    llvm::IntegerType *tokenType() const
    {
        return token;
    }

  private:
    llvm::Constant *string(const std::string &text);
    llvm::GlobalVariable *descriptor(const Region &region);
    llvm::Instruction *rarely(llvm::Value *condition, llvm::Instruction *before);
    llvm::CallInst *call(const char *name, llvm::Type *result, llvm::ArrayRef<llvm::Value *> values,
                         llvm::Instruction *before);

    llvm::Module &module;
    llvm::IntegerType *token;
    llvm::StringMap<llvm::Constant *> strings;
};

} // namespace instr
