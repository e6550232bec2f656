// Emits the descriptors and calls of <instr/probe.h> into a module.
#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "instrumenter/llvm/versions.hpp"
#include "instrumenter/probes/region.hpp"

namespace instr
{

/// The constructor that switches the probes on: see startPriority.
constexpr char startName[] = "instr.start";

/// Makes calls of `function` avoid the PLT, whose lazy binding takes kilobytes of stack.
void bindAtLoad(llvm::Function &function);

/// Each method inserts ahead of `before`. Entering and exiting split its block.
class Probes
{
  public:
    /// Times are those of <instr/probe.h>, and Memory those of <instr/memory_probe.h>.
    enum Family { Times, Memory };

    explicit Probes(llvm::Module &module, Family family = Times);

    /// Returns the token, which is available at `before`. `carried` is for a loop of a memory run.
    llvm::Value *enter(const Region &region, llvm::Instruction *before,
                       llvm::Constant *carried = nullptr);

    struct Entry {
        llvm::Value *token;
        llvm::BasicBlock *calling; // runs only if the region is switched on; null for Memory
    };

    /// Enters at the function's start. While the region is switched off, control goes to `plain`
    /// instead, unless that is null.
    Entry enterFunction(const Region &region, llvm::Function &function, llvm::BasicBlock *plain);

    /// Takes a token or its slot. Returns the block that calls the probe, which runs only if the
    /// token is not 0.
    llvm::BasicBlock *exit(llvm::Value *entered, llvm::Instruction *before);

    llvm::Value *mark(llvm::Instruction *before);
    void unwind(llvm::Value *mark, llvm::Instruction *before);

    llvm::IntegerType *tokenType() const
    {
        return token;
    }

    /// Null for an empty text.
    llvm::Constant *string(const std::string &text);

    /// Calls the family's function that ends in `name`. A null `result` is void. Until the
    /// probes are switched on, the call is skipped and its result is zero.
    llvm::CallInst *call(const char *name, llvm::Type *result, llvm::ArrayRef<llvm::Value *> values,
                         llvm::Instruction *before);

    /// Whether the probes were switched on when `function` was entered. It is computed at the very
    /// start, so ask only after all other code is in.
    llvm::Value *hasStarted(llvm::Function &function);

    /// Last: adds the tests that skip calls, and the constructor.
    void finish();

  private:
    llvm::CallInst *callAtOnce(const char *name, llvm::Type *result,
                               llvm::ArrayRef<llvm::Value *> values, llvm::Instruction *before);
    void guard(llvm::CallInst &call);
    llvm::GlobalVariable *descriptor(const Region &region);
    llvm::Instruction *rarely(llvm::Value *condition, llvm::Instruction *before);
    llvm::CallInst *callEnter(llvm::Value *variable, unsigned role, llvm::Constant *carried,
                              llvm::Instruction *before);

    llvm::Module &module;
    Family family;
    llvm::IntegerType *token;
    llvm::StringMap<llvm::Constant *> strings;
    llvm::SmallVector<llvm::GlobalVariable *> descriptors;
    llvm::SmallVector<llvm::CallInst *> unguarded;
    llvm::GlobalVariable *startSwitch = nullptr;
    llvm::DenseMap<llvm::Function *, llvm::Value *> started;
};

} // namespace instr
