// Probes at a function's entry and on each way out of it.
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include "instrumenter/llvm/passes.hpp"
#include "instrumenter/llvm/survey.hpp"
#include "instrumenter/llvm/thrift.hpp"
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
                alloca->moveBefore(aheadOf(first));
        } else if (!first) {
            first = &instruction;
        }
    }
    return first;
}

// What may stand between a tail call and its return, since it becomes no code.
static bool isTransparent(const Instruction &instruction)
{
    const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction);
    return isa<PHINode, TruncInst, BitCastInst, PtrToIntInst, IntToPtrInst, ExtractValueInst,
               InsertValueInst>(instruction) ||
           (intrinsic && intrinsic->isAssumeLikeIntrinsic());
}

// The return that follows `block` with nothing in between, or null.
static ReturnInst *returnAfter(BasicBlock &block)
{
    Instruction *end = block.getTerminator();
    if (auto *branch = dyn_cast<BranchInst>(end); branch && branch->isUnconditional())
        end = &*find_if_not(*branch->getSuccessor(0), isTransparent);
    return dyn_cast<ReturnInst>(end);
}

// Whether `value` is what `call` returns, in whole or in part, or does not matter.
static bool comesFrom(Value *value, CallInst &call)
{
    if (!value || isa<UndefValue>(value) || value == &call || value == call.getReturnedArgOperand())
        return true;
    auto *step = dyn_cast<Instruction>(value);
    if (!step || !isTransparent(*step))
        return false;
    if (auto *choice = dyn_cast<PHINode>(step))
        return choice->getParent() == call.getParent()->getSingleSuccessor() &&
               comesFrom(choice->getIncomingValueForBlock(call.getParent()), call);
    return all_of(step->operands(), [&](Value *part) { return comesFrom(part, call); });
}

// The call with which `block` returns, if the code generator may turn it into a jump.
static CallInst *tailCallOf(BasicBlock &block)
{
    if (CallInst *required = block.getTerminatingMustTailCall())
        return required;
    Instruction *last = block.getTerminator()->getPrevNode();
    while (last && isTransparent(*last))
        last = last->getPrevNode();
    auto *call = dyn_cast_or_null<CallInst>(last);
    if (!call || !call->isTailCall() || call->isInlineAsm() || isa<IntrinsicInst>(call))
        return nullptr;
    ReturnInst *end = returnAfter(block);
    return end && comesFrom(end->getReturnValue(), *call) ? call : nullptr;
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

// Coroutines that resume each other, and functions that tail-call each other in a cycle, are likely
// to form long chains. Their calls are jumps from the first on, which keeps the call tree flat.
static bool alwaysJumps(CallInst &call)
{
    FunctionSet seen;
    return call.isMustTailCall() ||
           jumpsBackTo(call.getCalledFunction(), *call.getFunction(), seen);
}

SmallVector<CallInst *> isolateTailCalls(Function &function)
{
    SmallVector<CallInst *> found;
    for (BasicBlock &block : function)
        if (CallInst *call = tailCallOf(block))
            found.push_back(call);
    for (CallInst *call : found) {
        BasicBlock *block = call->getParent(), *shared = block->getSingleSuccessor();
        if (!shared)
            continue;
        ValueToValueMapTy copies;
        BasicBlock *own = CloneBasicBlock(shared, copies, "", &function);
        for (PHINode &choice : shared->phis()) {
            cast<PHINode>(copies[&choice])->eraseFromParent();
            copies[&choice] = choice.getIncomingValueForBlock(block);
        }
        remapInstructionsInBlocks(SmallVector<BasicBlock *>{own}, copies);
        shared->removePredecessor(block, true);
        block->getTerminator()->setSuccessor(0, own);
        MergeBlockIntoPredecessor(own);
        if (pred_empty(shared))
            DeleteDeadBlock(shared);
    }
    return found;
}

static uint64_t frameBytes(const Function &function)
{
    uint64_t bytes = 0;
    for (const Instruction &instruction : function.getEntryBlock())
        if (const auto *alloca = dyn_cast<AllocaInst>(&instruction))
            if (auto size = alloca->getAllocationSize(function.getParent()->getDataLayout()))
                bytes += size->getKnownMinValue();
    return bytes;
}

// The visits that are recorded and not too deep get a copy of `jump` that is an ordinary call.
// `leaving` is the block ahead of it that calls the exit probe. Returns the one that then does.
static BasicBlock *forkTailCall(CallInst &jump, BasicBlock &leaving)
{
    Function &function = *jump.getFunction();
    Value *token = cast<CallInst>(leaving.front()).getArgOperand(0);
    ValueToValueMapTy copies;
    BasicBlock *nested = CloneBasicBlock(jump.getParent(), copies, "", &function);
    remapInstructionsInBlocks(SmallVector<BasicBlock *>{nested}, copies);
    auto *call = cast<CallInst>(copies[&jump]);
    call->setTailCallKind(CallInst::TCK_NoTail);
    call->addFnAttr(Attribute::NoMerge);

    BasicBlock *deep = leaving.splitBasicBlock(leaving.begin());
    Instruction *onward = leaving.getTerminator();
    IRBuilder<> builder(onward);
    Value *depth = ConstantInt::get(token->getType(), instr_tail_call_depth(frameBytes(function)));
    builder.CreateCondBr(builder.CreateICmpULE(token, depth), nested, deep,
                         MDBuilder(function.getContext()).createBranchWeights(2000, 1));
    onward->eraseFromParent();
    return deep;
}

static bool throwsToCaller(const Instruction &instruction)
{
    const auto *call = dyn_cast<CallInst>(&instruction);
    return call && !call->doesNotThrow() && !call->isInlineAsm() && !isa<IntrinsicInst>(call);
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
static void routeExceptions(Function &function, const SmallPtrSetImpl<BasicBlock *> &unprobed)
{
    if (function.doesNotThrow() || isFortran(function))
        return;

    SmallVector<CallInst *> throwing;
    for (Instruction &instruction : instructions(function)) {
        if (auto *pad = dyn_cast<LandingPadInst>(&instruction))
            pad->setCleanup(true);
        else if (throwsToCaller(instruction) && !unprobed.contains(instruction.getParent()))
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

// What must outlast the exit probe ahead of `last`.
static SmallVector<Value *> neededBy(Instruction &last)
{
    auto *resume = dyn_cast<ResumeInst>(&last);
    auto *pad = resume ? dyn_cast<LandingPadInst>(resume->getValue()) : nullptr;
    if (!pad || !pad->hasOneUse())
        return SmallVector<Value *>(last.operands());
    SmallVector<Value *> parts;
    Value *whole = PoisonValue::get(pad->getType());
    for (unsigned i = 0; i < pad->getType()->getStructNumElements(); i++) {
        parts.push_back(IRBuilder<>(pad->getNextNode()).CreateExtractValue(pad, i));
        whole = IRBuilder<>(resume).CreateInsertValue(whole, parts.back(), i);
    }
    resume->setOperand(0, whole);
    return parts;
}

void probeFunction(Function &function, const Region &region, bool wantsPlainCopy, Probes &probes)
{
    SmallVector<std::pair<CallInst *, bool>> tailCalls;
    for (CallInst *call : isolateTailCalls(function))
        tailCalls.emplace_back(call, alwaysJumps(*call));

    SmallVector<BasicBlock *> plain;
    if (wantsPlainCopy)
        plain = copyBody(function);
    SmallPtrSet<BasicBlock *, 4> unprobed(plain.begin(), plain.end()); // where no region is open
    Probes::Entry entry =
        probes.enterFunction(region, function, plain.empty() ? nullptr : plain[0]);

    SmallVector<std::pair<BasicBlock *, Instruction *>> sites; // an exit probe, and what follows
    for (auto [call, always] : tailCalls) {
        BasicBlock *leaving = probes.exit(entry.token, call);
        unprobed.insert(call->getParent());
        sites.emplace_back(always ? leaving : forkTailCall(*call, *leaving), call);
    }
    routeExceptions(function, unprobed);

    SmallVector<Instruction *> exits;
    for (BasicBlock &block : function)
        if (isa<ReturnInst, ResumeInst>(block.getTerminator()) && !unprobed.contains(&block))
            exits.push_back(block.getTerminator());
    for (Instruction *exit : exits)
        sites.emplace_back(probes.exit(entry.token, exit), exit);

    if (!entry.calling)
        return;
    Spills spills;
    spills.around(*entry.calling, SmallVector<Value *>(make_pointer_range(function.args())));
    for (auto [calling, last] : sites)
        spills.around(*calling, neededBy(*last));
}

void pinCallSites(Function &function)
{
    if (instr_symbol_is_ours(function.getName().str().c_str()))
        bindAtLoad(function);
    for (Instruction &instruction : instructions(function)) {
        if (calls(instruction, instr_symbol_is_parallel))
            cast<CallBase>(instruction).addFnAttr(Attribute::NoMerge);
        else if (!calls(instruction, instr_symbol_is_ours))
            continue;
        auto *call = dyn_cast<CallInst>(&instruction);
        if (call && !call->isMustTailCall())
            call->setTailCallKind(CallInst::TCK_NoTail);
    }
}

} // namespace instr
