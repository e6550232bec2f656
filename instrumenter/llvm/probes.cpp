#include "instrumenter/llvm/probes.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace instr
{

Probes::Probes(Module &module, Family family)
    : module(module), family(family),
      token(module.getDataLayout().getIntPtrType(module.getContext()))
{
}

Constant *Probes::string(const std::string &text)
{
    if (text.empty())
        return ConstantPointerNull::get(PointerType::getUnqual(module.getContext()));
    Constant *&known = strings[text];
    if (!known)
        known = IRBuilder<>(module.getContext()).CreateGlobalString(text, "instr.text", 0, &module);
    return known;
}

GlobalVariable *Probes::descriptor(const Region &region)
{
    IRBuilder<> builder(module.getContext());
    Constant *fields = ConstantStruct::getAnon({
        builder.getInt8(0),
        builder.getInt8(INSTR_PROBE_ABI),
        builder.getInt8(region.role),
        builder.getInt8(INSTR_PROBE_PARADIGM_COMPILER),
        builder.getInt32(0),
        builder.getInt32(region.beginLine),
        builder.getInt32(region.endLine),
        string(region.name),
        string(region.mangledName),
        string(region.file),
        Constant::getNullValue(ArrayType::get(builder.getInt64Ty(), regionStateWords)),
    });
    auto *variable = new GlobalVariable(module, fields->getType(), false,
                                        GlobalValue::PrivateLinkage, fields, "instr.region");
    variable->setAlignment(Align(regionAlignment));
    return variable;
}

// Returns the place for code that runs if `condition` holds. It is laid out of line, because the
// calls whose cost matters are the frequent ones, and those are switched off.
Instruction *Probes::rarely(Value *condition, Instruction *before)
{
    if (family == Memory) // where none is switched off for being frequent
        return SplitBlockAndInsertIfThen(condition, before, false);
    MDNode *weights = MDBuilder(module.getContext()).createBranchWeights(1, 2000);
    return SplitBlockAndInsertIfThen(condition, before, false, weights);
}

CallInst *Probes::call(const char *name, Type *result, ArrayRef<Value *> values,
                       Instruction *before)
{
    SmallVector<Type *, 1> parameters;
    for (Value *value : values)
        parameters.push_back(value->getType());
    // Bound at load time, so that no call goes through a PLT stub.
    AttributeList attributes = AttributeList::get(module.getContext(), AttributeList::FunctionIndex,
                                                  {Attribute::NoUnwind, Attribute::NonLazyBind});
    std::string symbol = (family == Memory ? "instr_memory_" : "instr_probe_") + std::string(name);
    auto *type = FunctionType::get(result ? result : Type::getVoidTy(module.getContext()),
                                   parameters, false);
    FunctionCallee callee = module.getOrInsertFunction(symbol, type, attributes);

    CallInst *call = IRBuilder<>(before).CreateCall(callee, values);
    call->setDoesNotThrow();
    Function *caller = before->getFunction();
    DISubprogram *scope = caller->getSubprogram();
    if (scope && !call->getDebugLoc())
        call->setDebugLoc(DILocation::get(module.getContext(), scope->getScopeLine(), 0, scope));

    // What was inferred about the caller no longer holds, and link-time optimisation reads it.
    for (Attribute::AttrKind kind :
         {Attribute::Memory, Attribute::NoSync, Attribute::NoFree, Attribute::Speculatable})
        caller->removeFnAttr(kind);
    return call;
}

CallInst *Probes::callEnter(Value *variable, unsigned role, Constant *carried, Instruction *before)
{
    if (family == Times)
        return call("enter", token, {variable}, before);
    IRBuilder<> builder(before);
    if (role != INSTR_PROBE_ROLE_FUNCTION)
        return call("enter_loop", token,
                    {variable, carried ? carried : Constant::getNullValue(builder.getPtrTy())},
                    before);
    Value *frame =
        builder.CreateIntrinsic(Intrinsic::frameaddress, builder.getPtrTy(), builder.getInt32(0));
    return call("enter", token, {variable, frame}, before);
}

Value *Probes::enter(const Region &region, Instruction *before, Constant *carried)
{
    GlobalVariable *variable = descriptor(region);
    IRBuilder<> builder(before);
    LoadInst *off = builder.CreateAlignedLoad(builder.getInt8Ty(), variable, Align(1));
    off->setAtomic(AtomicOrdering::Monotonic);
    off->setMetadata(LLVMContext::MD_nosanitize, MDNode::get(module.getContext(), {}));

    BasicBlock *skipped = before->getParent();
    CallInst *entered =
        callEnter(variable, region.role, carried, rarely(builder.CreateIsNull(off), before));

    builder.SetInsertPoint(before);
    PHINode *result = builder.CreatePHI(token, 2, "instr.token");
    result->addIncoming(ConstantInt::get(token, 0), skipped);
    result->addIncoming(entered, entered->getParent());
    return result;
}

BasicBlock *Probes::exit(Value *entered, Instruction *before)
{
    IRBuilder<> builder(before);
    return call("exit", nullptr, {entered}, rarely(builder.CreateIsNotNull(entered), before))
        ->getParent();
}

Value *Probes::mark(Instruction *before)
{
    return call("mark", token, {}, before);
}

void Probes::unwind(Value *mark, Instruction *before)
{
    call("unwind", nullptr, {mark}, before);
}

} // namespace instr
