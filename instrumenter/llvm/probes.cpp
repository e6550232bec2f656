#include "instrumenter/llvm/probes.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "instrumenter/llvm/passes.hpp"
#include "instrumenter/llvm/thrift.hpp"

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
        builder.getInt8(1),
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
    descriptors.push_back(variable);
    return variable;
}

static LoadInst *loadOff(GlobalVariable *descriptor, Instruction *before)
{
    IRBuilder<> builder(before);
    LoadInst *off = builder.CreateAlignedLoad(builder.getInt8Ty(), descriptor, Align(1));
    off->setAtomic(AtomicOrdering::Monotonic);
    off->setMetadata(LLVMContext::MD_nosanitize, MDNode::get(before->getContext(), {}));
    return off;
}

static Value *isOn(GlobalVariable *descriptor, Instruction *before)
{
    LoadInst *off = loadOff(descriptor, before);
    return IRBuilder<>(before).CreateIsNull(off);
}

Value *Probes::hasStarted(Function &function)
{
    // A descriptor that the library never sees, and so never switches off.
    if (!startSwitch)
        startSwitch = descriptor({});
    Value *&known = started[&function];
    if (!known)
        known = isOn(startSwitch, entryPoint(function));
    return known;
}

void Probes::guard(CallInst &call)
{
    Value *condition = hasStarted(*call.getFunction());
    BasicBlock *skipped = call.getParent();
    MDNode *weights = MDBuilder(module.getContext()).createBranchWeights(2000, 1);
    Instruction *place = SplitBlockAndInsertIfThen(condition, &call, false, weights);
    if (!call.use_empty()) {
        PHINode *result = IRBuilder<>(&call).CreatePHI(call.getType(), 2);
        call.replaceAllUsesWith(result);
        result->addIncoming(Constant::getNullValue(call.getType()), skipped);
        result->addIncoming(&call, place->getParent());
    }
    call.moveBefore(aheadOf(place));
}

void Probes::finish()
{
    for (CallInst *call : unguarded)
        guard(*call);
    if (descriptors.empty())
        return;

    IRBuilder<> builder(module.getContext());
    Function *start =
        Function::createWithDefaultAttr(FunctionType::get(builder.getVoidTy(), false),
                                        GlobalValue::InternalLinkage, 0, startName, &module);
    start->setDoesNotThrow();
    builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", start));
    for (GlobalVariable *variable : descriptors)
        builder.CreateStore(builder.getInt8(0), variable, true);
    builder.CreateRetVoid();

    // Not in llvm.global_ctors, which Flang puts into .ctors, where some linkers leave it unrun.
    auto *entry = new GlobalVariable(module, start->getType(), false, GlobalValue::PrivateLinkage,
                                     start, "instr.constructor");
    entry->setSection(formatv(".init_array.{0:d5}", startPriority).str());
    entry->setAlignment(module.getDataLayout().getPointerABIAlignment(0));
    appendToCompilerUsed(module, {entry});
}

void bindAtLoad(Function &function)
{
    if (!function.isDeclaration() || !function.hasDefaultVisibility())
        return;
    function.addFnAttr(Attribute::NonLazyBind);
    function.setDSOLocal(false);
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
    return unguarded.emplace_back(callAtOnce(name, result, values, before));
}

CallInst *Probes::callAtOnce(const char *name, Type *result, ArrayRef<Value *> values,
                             Instruction *before)
{
    SmallVector<Type *, 1> parameters;
    for (Value *value : values)
        parameters.push_back(value->getType());
    std::string symbol = (family == Memory ? "instr_memory_" : "instr_probe_") + std::string(name);
    auto *type = FunctionType::get(result ? result : Type::getVoidTy(module.getContext()),
                                   parameters, false);
    FunctionCallee callee = module.getOrInsertFunction(symbol, type);
    bindAtLoad(*cast<Function>(callee.getCallee()));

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
        return callAtOnce("enter", token, {variable}, before);
    IRBuilder<> builder(before);
    if (role != INSTR_PROBE_ROLE_FUNCTION)
        return callAtOnce(
            "enter_loop", token,
            {variable, carried ? carried : Constant::getNullValue(builder.getPtrTy())}, before);
    Value *frame =
        builder.CreateIntrinsic(Intrinsic::frameaddress, builder.getPtrTy(), builder.getInt32(0));
    return callAtOnce("enter", token, {variable, frame}, before);
}

Value *Probes::enter(const Region &region, Instruction *before, Constant *carried)
{
    GlobalVariable *variable = descriptor(region);
    BasicBlock *skipped = before->getParent();
    CallInst *entered =
        callEnter(variable, region.role, carried, rarely(isOn(variable, before), before));

    PHINode *result = IRBuilder<>(before).CreatePHI(token, 2, "instr.token");
    result->addIncoming(ConstantInt::get(token, 0), skipped);
    result->addIncoming(entered, entered->getParent());
    return result;
}

Probes::Entry Probes::enterFunction(const Region &region, Function &function, BasicBlock *plain)
{
    if (family == Memory) // which is yet to be optimised, and never switched off
        return {enter(region, entryPoint(function)), nullptr};
    GlobalVariable *variable = descriptor(region);
    AllocaInst *slot = stackSlot(function, token);
    Instruction *start = entryPoint(function), *place;
    IRBuilder<> builder(start);
    if (!plain)
        builder.CreateStore(ConstantInt::get(token, 0), slot, true);
    // The code generator merges no atomic load into a comparison, and this one is in no loop.
    LoadInst *off = loadOff(variable, start);
    off->setAtomic(AtomicOrdering::NotAtomic);
    Value *isOn = builder.CreateIsNull(off);
    if (plain) {
        BasicBlock *entry = start->getParent(), *calling = entry->splitBasicBlock(start);
        place = start;
        entry->getTerminator()->eraseFromParent();
        IRBuilder<>(entry).CreateCondBr(
            isOn, calling, plain, MDBuilder(module.getContext()).createBranchWeights(1, plainOdds));
    } else {
        place = rarely(isOn, start);
    }
    IRBuilder<>(place).CreateStore(callAtOnce("enter", token, {variable}, place), slot, true);
    return {slot, place->getParent()};
}

BasicBlock *Probes::exit(Value *entered, Instruction *before)
{
    IRBuilder<> builder(before);
    if (isa<AllocaInst>(entered))
        entered = builder.CreateLoad(token, entered, true);
    return callAtOnce("exit", nullptr, {entered}, rarely(builder.CreateIsNotNull(entered), before))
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
