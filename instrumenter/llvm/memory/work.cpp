#include "instrumenter/llvm/memory/work.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <instr/memory_probe.h>

#include "instrumenter/llvm/memory/calls.hpp"

using namespace llvm;

namespace instr
{

constexpr char workName[] = "instr_memory_work";

static Value *wordAddress(IRBuilder<> &builder, enum instr_memory_work word)
{
    Module &module = *builder.GetInsertBlock()->getModule();
    Type *type = ArrayType::get(builder.getInt64Ty(), INSTR_WORK_COUNT);
    auto *work = cast<GlobalVariable>(module.getOrInsertGlobal(workName, type));
    work->setThreadLocalMode(GlobalValue::InitialExecTLSModel);
    // What was inferred about the function no longer holds.
    builder.GetInsertBlock()->getParent()->removeFnAttr(Attribute::Memory);
    builder.GetInsertBlock()->getParent()->removeFnAttr(Attribute::Speculatable);
    return builder.CreateConstInBoundsGEP2_32(type, builder.CreateThreadLocalAddress(work), 0,
                                              word);
}

static void add(IRBuilder<> &builder, enum instr_memory_work word, Value *amount)
{
    if (auto *constant = dyn_cast<ConstantInt>(amount); constant && constant->isZero())
        return;
    Value *address = wordAddress(builder, word);
    builder.CreateStore(
        builder.CreateAdd(builder.CreateLoad(builder.getInt64Ty(), address), amount), address);
}

static uint64_t lanesOf(const Type *type)
{
    const auto *vector = dyn_cast<VectorType>(type);
    return vector ? vector->getElementCount().getKnownMinValue() : 1;
}

static uint64_t flopsOfCall(const CallBase &call)
{
    StringRef name = calleeName(call);
    uint64_t lanes = lanesOf(call.getType());
    if (mathKind(call) != Math::None)
        return lanes;
    if (!name.consume_front("llvm.") || !call.getType()->isFPOrFPVectorTy())
        return 0;
    name.consume_front("experimental.constrained.");
    if (name.starts_with("vector.reduce.fadd") || name.starts_with("vector.reduce.fmul"))
        return lanesOf(call.getArgOperand(1)->getType());
    if (name.starts_with("fma.") || name.starts_with("fmuladd.") || name.contains(".vfmadd"))
        return 2 * lanes;
    static constexpr StringLiteral arithmetic[] = {"add.", "sub.", "mul.", "div.", "sqrt."};
    return any_of(arithmetic, [&](StringRef part) { return name.contains(part); }) ? lanes : 0;
}

static uint64_t flopsOf(const Instruction &instruction)
{
    if (const auto *call = dyn_cast<CallBase>(&instruction))
        return flopsOfCall(*call);
    if (const auto *update = dyn_cast<AtomicRMWInst>(&instruction))
        return update->getOperation() == AtomicRMWInst::FAdd ||
               update->getOperation() == AtomicRMWInst::FSub;
    bool computes = isa<BinaryOperator>(instruction) && instruction.getType()->isFPOrFPVectorTy();
    return computes ? lanesOf(instruction.getType()) : 0;
}

// What costs nothing in machine code, as a rule.
static bool isFree(const Instruction &instruction)
{
    const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction);
    return isa<PHINode, AllocaInst, GetElementPtrInst, BitCastInst, ZExtInst, SExtInst, TruncInst,
               FreezeInst, BranchInst>(instruction) ||
           (intrinsic && intrinsic->isAssumeLikeIntrinsic());
}

void countWork(Function &function)
{
    for (BasicBlock &block : function) {
        uint64_t operations = 0, flops = 0, mathCalls = 0;
        for (const Instruction &instruction : block) {
            if (isFree(instruction))
                continue;
            const auto *call = dyn_cast<CallBase>(&instruction);
            flops += flopsOf(instruction);
            operations += std::max(flopsOf(instruction), lanesOf(instruction.getType()));
            if (call && mathKind(*call) == Math::Transcendental)
                mathCalls += lanesOf(call->getType());
        }
        if (block.getFirstInsertionPt() == block.end())
            continue;
        IRBuilder<> builder(&*block.getFirstInsertionPt());
        add(builder, INSTR_WORK_OPERATIONS, builder.getInt64(operations));
        add(builder, INSTR_WORK_FLOPS, builder.getInt64(flops));
        add(builder, INSTR_WORK_MATH_CALLS, builder.getInt64(mathCalls));
    }
}

void countAsUnseen(CallBase &call)
{
    IRBuilder<> builder(&call);
    add(builder, INSTR_WORK_UNSEEN_CALLS, builder.getInt64(1));
    builder.CreateStore(builder.getInt64(1), wordAddress(builder, INSTR_WORK_CALLING));
}

void countAsSeen(Instruction *entry)
{
    IRBuilder<> builder(entry);
    Value *calling = wordAddress(builder, INSTR_WORK_CALLING);
    add(builder, INSTR_WORK_UNSEEN_CALLS,
        builder.CreateNeg(builder.CreateLoad(builder.getInt64Ty(), calling)));
    builder.CreateStore(builder.getInt64(0), calling);
}

void guardWork(Function &function, Probes &probes)
{
    Module &module = *function.getParent();
    GlobalVariable *work = module.getNamedGlobal(workName);
    SmallVector<Instruction *> addresses;
    for (Instruction &instruction : instructions(function))
        if (auto *call = dyn_cast<IntrinsicInst>(&instruction))
            if (call->getIntrinsicID() == Intrinsic::threadlocal_address &&
                call->getArgOperand(0) == work)
                addresses.push_back(call);
    if (addresses.empty())
        return;

    auto *unused =
        cast<GlobalVariable>(module.getOrInsertGlobal("instr.unused", work->getValueType()));
    unused->setLinkage(GlobalValue::PrivateLinkage);
    unused->setInitializer(Constant::getNullValue(work->getValueType()));
    auto *started = cast<Instruction>(probes.hasStarted(function));
    IRBuilder<> builder(started->getNextNode());
    Value *safe = builder.CreateSelect(started, builder.CreateThreadLocalAddress(work), unused);
    for (Instruction *address : addresses) {
        address->replaceAllUsesWith(safe);
        address->eraseFromParent();
    }
}

} // namespace instr
