#include "instrumenter/llvm/thrift.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

#include "instrumenter/llvm/passes.hpp"

using namespace llvm;

namespace instr
{

static bool canCopy(const Function &function)
{
    if (function.hasOptNone() || function.hasOptSize() || function.callsFunctionThatReturnsTwice())
        return false;
    return none_of(instructions(function), [](const Instruction &instruction) {
        const auto *call = dyn_cast<CallBase>(&instruction);
        return instruction.isEHPad() || instruction.getParent()->hasAddressTaken() ||
               (call && (call->cannotDuplicate() || call->isInlineAsm()));
    });
}

SmallVector<BasicBlock *> copyBody(Function &function)
{
    if (!canCopy(function))
        return {};
    BasicBlock &entry = function.getEntryBlock();
    entry.splitBasicBlock(entryPoint(function));
    SmallVector<BasicBlock *> copies(make_pointer_range(drop_begin(function)));
    ValueToValueMapTy counterparts;
    for (BasicBlock *&block : copies) {
        BasicBlock *copy = CloneBasicBlock(block, counterparts, ".plain", &function);
        counterparts[block] = copy;
        block = copy;
    }
    remapInstructionsInBlocks(copies, counterparts);
    return copies;
}

AllocaInst *stackSlot(Function &function, Type *type)
{
    BasicBlock &entry = function.getEntryBlock();
    return IRBuilder<>(&entry, entry.begin()).CreateAlloca(type, nullptr, "instr.slot");
}

static bool isWord(const Value &value)
{
    const Type *type = value.getType();
    if (const auto *parameter = dyn_cast<Argument>(&value))
        if (parameter->hasPointeeInMemoryValueAttr() && !parameter->hasStructRetAttr())
            return false;
    return isa<Argument, Instruction>(value) && !isa<AllocaInst>(value) && !value.use_empty() &&
           (type->isPointerTy() || (type->isIntegerTy() && type->getIntegerBitWidth() <= 64));
}

// Makes each use of `value` that can be reached from `second` get that instead.
static void redefine(Value &value, Instruction &second, const Instruction &reader)
{
    auto *defining = dyn_cast<Instruction>(&value);
    SSAUpdater updater;
    updater.Initialize(value.getType(), value.getName());
    BasicBlock *home = defining ? defining->getParent() : &second.getFunction()->getEntryBlock();
    updater.AddAvailableValue(home, &value);
    updater.AddAvailableValue(second.getParent(), &second);
    for (Use *use : SmallVector<Use *>(make_pointer_range(value.uses()))) {
        auto *user = cast<Instruction>(use->getUser());
        if (user != &reader && (user->getParent() != home || isa<PHINode>(user)))
            updater.RewriteUse(*use);
    }
}

void Spills::around(BasicBlock &calling, ArrayRef<Value *> values)
{
    Function &function = *calling.getParent();
    SmallPtrSet<Value *, mostSpills> spilled;
    for (Value *value : values) {
        if (function.hasOptNone() || spilled.size() == mostSpills || !isWord(*value) ||
            !spilled.insert(value).second)
            continue;
        if (slots.size() < spilled.size())
            slots.push_back(stackSlot(function, Type::getInt64Ty(function.getContext())));
        AllocaInst *slot = slots[spilled.size() - 1];
        StoreInst *store = IRBuilder<>(&calling.front()).CreateStore(value, slot, true);
        redefine(*value,
                 *IRBuilder<>(calling.getTerminator()).CreateLoad(value->getType(), slot, true),
                 *store);
    }
}

} // namespace instr
