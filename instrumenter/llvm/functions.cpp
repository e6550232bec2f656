// Probes at a function's entry and on each way out of it.
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "instrumenter/llvm/passes.hpp"
#include "instrumenter/llvm/survey.hpp"
#include "symbols/names.h"

using namespace llvm;

namespace instr
{

Instruction *entryPoint(Function &function)
{
    BasicBlock &entry = function.getEntryBlock();
    Instruction *first = nullptr;
    for (Instruction &instruction : make_early_inc_range(entry)) {
        auto *alloca = dyn_cast<AllocaInst>(&instruction);
        if (alloca && alloca->isStaticAlloca()) {
            if (first)
                alloca->moveBefore(first);
        } else if (!first) {
            first = &instruction;
        }
    }
    return first;
}

// The return that follows `block` with nothing in between, or null.
static ReturnInst *returnAfter(BasicBlock &block)
{
    Instruction *end = block.getTerminator();
    if (auto *branch = dyn_cast<BranchInst>(end); branch && branch->isUnconditional())
        end = branch->getSuccessor(0)->getFirstNonPHIOrDbgOrLifetime();
    return dyn_cast<ReturnInst>(end);
}

// The call with which `block` returns, if the code generator may turn it into a jump.
static CallInst *tailCallOf(BasicBlock &block)
{
    Instruction *last = block.getTerminator()->getPrevNonDebugInstruction();
    while (last && last->isLifetimeStartOrEnd())
        last = last->getPrevNonDebugInstruction();
    auto *call = dyn_cast_or_null<CallInst>(last);
    return call && call->isTailCall() && returnAfter(block) ? call : nullptr;
}

static bool jumpsBackTo(Function *from, const Function &target, FunctionSet &seen)
{
    if (from == &target)
        return true;
    if (!from || !seen.insert(from).second)
        return false;
    return any_of(*from, [&](BasicBlock &block) {
        CallInst *call = tailCallOf(block);
        return call && jumpsBackTo(call->getCalledFunction(), target, seen);
    });
}

// Functions that tail-call each other in a cycle run in constant stack space, and the program may
// rely on it. Gives each such call a return of its own, and returns the calls.
static SmallPtrSet<CallInst *, 4> isolateTailCycles(Function &function)
{
    SmallPtrSet<CallInst *, 4> cyclic;
    for (BasicBlock &block : function) {
        CallInst *call = tailCallOf(block);
        FunctionSet seen;
        if (!call || !jumpsBackTo(call->getCalledFunction(), function, seen))
            continue;
        cyclic.insert(call);
        ReturnInst *shared = returnAfter(block);
        if (shared->getParent() == &block)
            continue;
        Value *result = shared->getReturnValue();
        if (result)
            result = result->DoPHITranslation(shared->getParent(), &block);
        shared->getParent()->removePredecessor(&block, true);
        Instruction *branch = block.getTerminator();
        IRBuilder<>(branch).CreateRet(result);
        branch->eraseFromParent();
    }
    EliminateUnreachableBlocks(function);
    return cyclic;
}

static bool throwsToCaller(const Instruction &instruction)
{
    const auto *call = dyn_cast<CallInst>(&instruction);
    return call && !call->doesNotThrow() && !call->isMustTailCall() && !call->isInlineAsm() &&
           !isa<IntrinsicInst>(call);
}

// The module's own if it has one, since functions with different ones cannot be inlined.
static Constant *personality(Module &module)
{
    if (Function *cxx = module.getFunction("__gxx_personality_v0"))
        return cxx;
    auto *type = FunctionType::get(Type::getInt32Ty(module.getContext()), true);
    return cast<Constant>(module.getOrInsertFunction("__gcc_personality_v0", type).getCallee());
}

// Makes every exception that leaves the function pass a `resume`. The frame then closes itself,
// wherever the handler is, and a call that does not throw pays nothing.
static void routeExceptions(Function &function, const SmallPtrSetImpl<CallInst *> &jumps)
{
    if (function.doesNotThrow() || isFortran(function))
        return;

    SmallVector<CallInst *> throwing;
    for (Instruction &instruction : instructions(function)) {
        if (auto *pad = dyn_cast<LandingPadInst>(&instruction))
            pad->setCleanup(true);
        else if (throwsToCaller(instruction) && !jumps.contains(cast<CallInst>(&instruction)))
            throwing.push_back(cast<CallInst>(&instruction));
    }
    if (throwing.empty())
        return;

    if (!function.hasPersonalityFn())
        function.setPersonalityFn(personality(*function.getParent()));
    BasicBlock *cleanup = BasicBlock::Create(function.getContext(), "instr.cleanup", &function);
    IRBuilder<> builder(cleanup);
    LandingPadInst *pad =
        builder.CreateLandingPad(StructType::get(builder.getPtrTy(), builder.getInt32Ty()), 0);
    pad->setCleanup(true);
    builder.CreateResume(pad);
    for (CallInst *call : reverse(throwing))
        changeToInvokeAndSplitBasicBlock(call, cleanup);
}

void probeFunction(Function &function, const Region &region, Probes &probes)
{
    SmallPtrSet<CallInst *, 4> jumps = isolateTailCycles(function);
    routeExceptions(function, jumps);

    Value *token = probes.enter(region, entryPoint(function));
    SmallVector<Instruction *> exits;
    for (BasicBlock &block : function) {
        Instruction *end = block.getTerminator();
        if (!isa<ReturnInst, ResumeInst>(end))
            continue;
        CallInst *jump = block.getTerminatingMustTailCall();
        if (!jump && jumps.contains(tailCallOf(block)))
            jump = tailCallOf(block);
        exits.push_back(jump ? jump : end);
    }
    for (Instruction *exit : exits)
        probes.exit(token, exit);
}

void pinCallSites(Function &function)
{
    for (Instruction &instruction : instructions(function)) {
        if (!calls(instruction, instr_symbol_is_parallel))
            continue;
        cast<CallBase>(instruction).addFnAttr(Attribute::NoMerge);
        auto *call = dyn_cast<CallInst>(&instruction);
        if (call && !call->isMustTailCall())
            call->setTailCallKind(CallInst::TCK_NoTail);
    }
}

} // namespace instr
