#include "instrumenter/llvm/memory/sweeps.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "instrumenter/llvm/memory/calls.hpp"

using namespace llvm;

namespace instr
{

namespace
{
struct Walk {
    const Access *access;
    const SCEV *start, *step;
};

// The library compares each with each.
constexpr size_t mostSweeps = 32;
} // namespace

// Whether it runs to its end, and nothing else touches memory meanwhile.
static bool isPlain(const Loop &loop)
{
    if (!loop.isInnermost() || !loop.getLoopLatch() ||
        loop.getExitingBlock() != loop.getLoopLatch())
        return false;
    for (const BasicBlock *block : loop.blocks())
        for (const Instruction &instruction : *block)
            if (const auto *call = dyn_cast<CallBase>(&instruction))
                if (mathKind(*call) == Math::None &&
                    !(isa<IntrinsicInst>(call) && call->willReturn()))
                    return false;
    return true;
}

static bool isScalable(const Access &access)
{
    const DataLayout &layout = access.instruction->getModule()->getDataLayout();
    return layout.getTypeStoreSize(access.type).isScalable();
}

static std::optional<Walk> walkOf(const Access &access, const Loop &loop,
                                  ScalarEvolution &evolution, const DominatorTree &dominators)
{
    if (!isa<LoadInst, StoreInst>(access.instruction) || isScalable(access) ||
        !dominators.dominates(access.instruction->getParent(), loop.getLoopLatch()))
        return std::nullopt;
    const SCEV *address = evolution.getSCEV(access.address);
    if (evolution.isLoopInvariant(address, &loop))
        return Walk{&access, address,
                    evolution.getZero(evolution.getEffectiveSCEVType(address->getType()))};
    const auto *steps = dyn_cast<SCEVAddRecExpr>(address);
    if (!steps || steps->getLoop() != &loop || !steps->isAffine())
        return std::nullopt;
    return Walk{&access, steps->getStart(), steps->getStepRecurrence(evolution)};
}

// A write must keep its order with all other accesses, which the library can check only if it knows
// them all.
static SmallVector<Walk> walksOf(const Loop &loop, const std::vector<Access> &accesses,
                                 ScalarEvolution &evolution, const DominatorTree &dominators,
                                 const SCEVExpander &expander)
{
    const Instruction *entry = loop.getLoopPreheader()->getTerminator();
    SmallVector<Walk> walks;
    bool writes = false, isComplete = true;
    for (const Access &access : accesses) {
        if (!loop.contains(access.instruction))
            continue;
        writes |= access.writes;
        std::optional<Walk> walk = walkOf(access, loop, evolution, dominators);
        if (walk && walks.size() < mostSweeps && expander.isSafeToExpandAt(walk->start, entry) &&
            expander.isSafeToExpandAt(walk->step, entry))
            walks.push_back(*walk);
        else
            isComplete = false;
    }
    if (writes && !isComplete)
        walks.clear();
    sort(walks, [&](const Walk &one, const Walk &other) {
        return dominators.dominates(one.access->instruction, other.access->instruction);
    });
    return walks;
}

Sweeps extractSweeps(const Loop &loop, std::vector<Access> &accesses, ScalarEvolution &evolution,
                     const DominatorTree &dominators)
{
    if (!isPlain(loop))
        return {};
    Instruction *entry = loop.getLoopPreheader()->getTerminator();
    const DataLayout &layout = entry->getModule()->getDataLayout();
    Type *word = layout.getIntPtrType(entry->getContext());
    SCEVExpander expander = makeExpander(evolution);
    const SCEV *repeats = evolution.getBackedgeTakenCount(&loop);
    if (isa<SCEVCouldNotCompute>(repeats) || !expander.isSafeToExpandAt(repeats, entry))
        return {};

    Sweeps sweeps;
    SmallPtrSet<const Instruction *, 8> taken;
    for (const Walk &walk : walksOf(loop, accesses, evolution, dominators, expander)) {
        sweeps.list.push_back({*walk.access,
                               expander.expandCodeFor(walk.start, walk.start->getType(), entry),
                               expander.expandCodeFor(walk.step, word, entry)});
        taken.insert(walk.access->instruction);
    }
    if (taken.empty())
        return {};
    const SCEV *iterations = evolution.getAddExpr(evolution.getTruncateOrZeroExtend(repeats, word),
                                                  evolution.getOne(word));
    sweeps.iterations = expander.expandCodeFor(iterations, word, entry);
    erase_if(accesses, [&](const Access &access) { return taken.contains(access.instruction); });
    return sweeps;
}

// Emits an array of struct instr_memory_sweep.
static Value *describe(const Sweeps &sweeps, IRBuilder<> &builder, Probes &probes)
{
    Function &function = *builder.GetInsertBlock()->getParent();
    const DataLayout &layout = function.getParent()->getDataLayout();
    Type *type = StructType::get(builder.getPtrTy(), builder.getPtrTy(), probes.tokenType(),
                                 builder.getInt32Ty(), builder.getInt32Ty());
    Value *array = IRBuilder<>(&*function.getEntryBlock().begin())
                       .CreateAlloca(ArrayType::get(type, sweeps.list.size()));
    for (unsigned i = 0; i < sweeps.list.size(); i++) {
        const auto &[access, start, step] = sweeps.list[i];
        Value *fields[] = {access.site, start, step,
                           builder.getInt32(layout.getTypeStoreSize(access.type)),
                           builder.getInt32(access.writes)};
        for (unsigned field = 0; field < std::size(fields); field++)
            builder.CreateStore(fields[field], builder.CreateConstGEP2_32(type, array, i, field));
    }
    return array;
}

Instruction *ifDeclined(Value *condition, Instruction *before)
{
    MDNode *weights = MDBuilder(before->getContext()).createBranchWeights(1, 20);
    return SplitBlockAndInsertIfThen(condition, before, false, weights);
}

Value *probeSweeps(const Sweeps &sweeps, Value *token, Instruction *entry, Probes &probes)
{
    IRBuilder<> builder(entry);
    if (sweeps.list.empty())
        return builder.getTrue();
    Value *count = ConstantInt::get(probes.tokenType(), sweeps.list.size());
    Value *declined = builder.CreateIsNull(
        probes.call("sweep", builder.getInt32Ty(),
                    {describe(sweeps, builder, probes), count, sweeps.iterations, token}, entry));
    for (const Sweeps::Sweep &sweep : sweeps.list) {
        Access guarded = sweep.access;
        guarded.instruction = ifDeclined(declined, guarded.instruction);
        probeAccess(guarded, probes);
    }
    return declined;
}

} // namespace instr
