#include "instrumenter/llvm/memory/recurrences.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "instrumenter/llvm/memory/calls.hpp"

using namespace llvm;

namespace instr
{

namespace
{
using Values = SmallSetVector<Value *, 16>;

// A value, and all that is computed from it.
struct Chain {
    Values values;
    SmallVector<StoreInst *> stores;
    instr_memory_update update = INSTR_UPDATE_NONE;
    bool isCompared = false;
    bool accumulates = true; // it goes through one kind of update, and nowhere but to stores
};

constexpr unsigned deepestExpression = 8;
} // namespace

static instr_memory_update updateByIntrinsic(Intrinsic::ID id, unsigned operand)
{
    switch (id) {
    case Intrinsic::fma:
    case Intrinsic::fmuladd:
        return operand == 2 ? INSTR_UPDATE_SUM : INSTR_UPDATE_NONE;
    case Intrinsic::vector_reduce_fadd:
        return operand == 0 ? INSTR_UPDATE_SUM : INSTR_UPDATE_NONE;
    case Intrinsic::maximum:
    case Intrinsic::minimum:
    case Intrinsic::maxnum:
    case Intrinsic::minnum:
    case Intrinsic::smax:
    case Intrinsic::smin:
    case Intrinsic::umax:
    case Intrinsic::umin:
        return INSTR_UPDATE_CHOICE;
    default:
        return INSTR_UPDATE_NONE;
    }
}

// What the instruction does to the value that it uses there.
static instr_memory_update updateBy(const Use &use)
{
    if (const auto *call = dyn_cast<IntrinsicInst>(use.getUser()))
        return updateByIntrinsic(call->getIntrinsicID(), use.getOperandNo());
    switch (cast<Instruction>(use.getUser())->getOpcode()) {
    case Instruction::Add:
    case Instruction::FAdd:
        return INSTR_UPDATE_SUM;
    case Instruction::Sub:
    case Instruction::FSub:
        return use.getOperandNo() == 0 ? INSTR_UPDATE_SUM : INSTR_UPDATE_NONE;
    case Instruction::Mul:
    case Instruction::FMul:
        return INSTR_UPDATE_PRODUCT;
    case Instruction::FDiv:
        return use.getOperandNo() == 0 ? INSTR_UPDATE_PRODUCT : INSTR_UPDATE_NONE;
    case Instruction::And:
        return INSTR_UPDATE_AND;
    case Instruction::Or:
        return INSTR_UPDATE_OR;
    case Instruction::Xor:
        return INSTR_UPDATE_XOR;
    default:
        return INSTR_UPDATE_NONE;
    }
}

// Whether the user is the same variable still, or one part of it, as of a complex number.
static bool passesOn(const Use &use)
{
    if (isa<SelectInst>(use.getUser()))
        return use.getOperandNo() > 0;
    return isa<PHINode, CastInst, FreezeInst, InsertValueInst, ExtractValueInst>(use.getUser());
}

static void follow(Chain &chain, const Use &use)
{
    auto *user = cast<Instruction>(use.getUser());
    instr_memory_update update = updateBy(use);
    if (auto *store = dyn_cast<StoreInst>(user); store && use.getOperandNo() == 0) {
        chain.stores.push_back(store);
    } else if (isa<CmpInst>(user)) {
        chain.isCompared = true;
    } else if (passesOn(use)) {
        chain.values.insert(user);
    } else if (update && (!chain.update || chain.update == update)) {
        chain.update = update;
        chain.accumulates &= chain.values.insert(user); // not as in `x + x`
    } else {
        chain.accumulates = false;
    }
}

// Uses beyond `scope`, if there is one, do not count.
static Chain chainFrom(Instruction &start, const Loop *scope)
{
    Chain chain;
    chain.values.insert(&start);
    for (size_t i = 0; i < chain.values.size() && chain.accumulates; i++)
        for (const Use &use : chain.values[i]->uses())
            if (!scope || scope->contains(cast<Instruction>(use.getUser())))
                follow(chain, use);
    // `if (x > most) most = x` compares; a sum that is compared steers the loop.
    chain.accumulates &= !chain.isCompared || !chain.update || chain.update == INSTR_UPDATE_CHOICE;
    if (chain.isCompared)
        chain.update = INSTR_UPDATE_CHOICE;
    return chain;
}

// Without optimisation, each mention of `a[i]` computes its address anew.
static bool isSameAddress(const Value *one, const Value *other, unsigned depth = 0)
{
    if (one == other)
        return true;
    const auto *first = dyn_cast<Instruction>(one), *second = dyn_cast<Instruction>(other);
    if (!first || !second || depth == deepestExpression || !first->isSameOperationAs(second) ||
        !isa<GetElementPtrInst, CastInst, BinaryOperator, LoadInst>(first))
        return false;
    return all_of(zip(first->operands(), second->operands()), [&](const auto &pair) {
        return isSameAddress(std::get<0>(pair), std::get<1>(pair), depth + 1);
    });
}

// The store of `if (x > *most) *most = x`, where the load is only compared.
static StoreInst *storeIfBeyond(LoadInst &load)
{
    auto *compare = load.hasOneUse() ? dyn_cast<CmpInst>(load.user_back()) : nullptr;
    if (!compare || compare->isEquality())
        return nullptr;
    Value *rival = compare->getOperand(compare->getOperand(0) == &load);
    for (BasicBlock *next : successors(compare->getParent()))
        for (Instruction &instruction : *next)
            if (auto *store = dyn_cast<StoreInst>(&instruction);
                store && isSameAddress(store->getValueOperand(), rival) &&
                isSameAddress(store->getPointerOperand(), load.getPointerOperand()))
                return store;
    return nullptr;
}

Updates findUpdates(Function &function, const LoopInfo &loops)
{
    Updates updates;
    for (Instruction &instruction : instructions(function)) {
        auto *load = dyn_cast<LoadInst>(&instruction);
        if (!load)
            continue;
        const Loop *around = loops.getLoopFor(load->getParent());
        Chain chain = chainFrom(*load, around ? around->getOutermostLoop() : nullptr);
        if (StoreInst *store = storeIfBeyond(*load))
            chain.stores.push_back(store);
        auto goesBack = [&](const StoreInst *store) {
            return isSameAddress(store->getPointerOperand(), load->getPointerOperand());
        };
        if (!chain.accumulates || !chain.update || chain.stores.empty() ||
            !all_of(chain.stores, goesBack))
            continue;
        updates[load] = chain.update;
        for (const StoreInst *store : chain.stores)
            updates[store] = chain.update;
    }
    return updates;
}

// All within the loop from which the variable's next value is computed.
static Values sourcesOf(PHINode &variable, const Loop &loop)
{
    Values sources;
    auto add = [&](Value *value) {
        if (!loop.isLoopInvariant(value))
            sources.insert(value);
    };
    for (Value *incoming : variable.incoming_values())
        add(incoming);
    for (size_t i = 0; i < sources.size(); i++)
        for (Value *operand : cast<Instruction>(sources[i])->operands())
            add(operand);
    return sources;
}

// As `t += dt`, which scalar evolution does not follow.
static bool isFloatingCounter(const PHINode &variable, const Values &sources)
{
    const auto *step = sources.size() == 2 ? dyn_cast<BinaryOperator>(sources[0]) : nullptr;
    return step &&
           any_of(step->operands(),
                  [&](const Use &use) {
                      return use.get() == &variable && updateBy(use) == INSTR_UPDATE_SUM;
                  }) &&
           step->getOperand(0) != step->getOperand(1);
}

// The bounds of a thread's next chunk, which the compiler's own loop carries.
static bool comesFromSchedule(const Value *value, unsigned depth = 0)
{
    if (const auto *load = dyn_cast<LoadInst>(value))
        return isScheduleVariable(load->getPointerOperand());
    const auto *instruction = dyn_cast<Instruction>(value);
    return instruction && depth < 3 && isa<PHINode, CastInst, SelectInst, MinMaxIntrinsic>(value) &&
           any_of(
               instruction->operands(),
               [&](const Value *operand) { return comesFromSchedule(operand, depth + 1); });
}

// For a variable that does not depend on itself. The optimiser makes such ones to save a load: of
// what the previous iteration loaded too, which is harmless, or of what that stored.
static bool forwardsResult(const Values &sources, const Loop &loop)
{
    auto isStored = [&](const User *user) {
        return isa<StoreInst>(user) && loop.contains(cast<Instruction>(user)) &&
               user->getOperand(0) == sources[0];
    };
    auto hasEffect = [](Value *source) {
        return isa<CallBase>(source) && cast<CallBase>(source)->mayWriteToMemory() &&
               mathKind(*cast<CallBase>(source)) == Math::None;
    };
    if (sources.empty() || isa<LoadInst>(sources[0]))
        return false;
    return hasEffect(sources[0]) ||
           (any_of(sources[0]->users(), isStored) &&
            any_of(sources, [](Value *source) { return isa<LoadInst>(source); }));
}

// The values between which the loop's phi nodes choose.
static Values choicesOf(Value *value, const Loop &loop)
{
    Values seen, choices;
    seen.insert(value);
    for (size_t i = 0; i < seen.size(); i++) {
        auto *phi = dyn_cast<PHINode>(seen[i]);
        if (phi && loop.contains(phi))
            seen.insert(phi->op_begin(), phi->op_end());
        else
            choices.insert(seen[i]);
    }
    return choices;
}

// Whether it is computed alike in each iteration, but for what memory holds. A value that feeds on
// itself, as a counter or `p = p->next` does, runs into the limit.
static bool isSteady(Value *value, const Loop &loop, unsigned depth)
{
    return all_of(choicesOf(value, loop), [&](Value *choice) {
        if (loop.isLoopInvariant(choice))
            return depth > 0 || isa<Instruction>(choice);
        if (depth == deepestExpression ||
            !isa<LoadInst, GetElementPtrInst, CastInst, BinaryOperator>(choice))
            return false;
        return all_of(cast<Instruction>(choice)->operands(),
                      [&](Value *operand) { return isSteady(operand, loop, depth + 1); });
    });
}

static Carried classify(PHINode &variable, const Loop &loop, ScalarEvolution &evolution)
{
    if (evolution.isSCEVable(variable.getType()) &&
        evolution.hasComputableLoopEvolution(evolution.getSCEV(&variable), &loop))
        return {};
    // The optimiser keeps `s->count` in a register, and loads it again on paths that may change it.
    if (comesFromSchedule(&variable) || isSteady(&variable, loop, 0))
        return {};
    Values sources = sourcesOf(variable, loop);
    Chain chain = chainFrom(variable, &loop);
    if (!sources.contains(&variable)) {
        bool isUsed = !chain.accumulates || chain.update || !chain.stores.empty();
        return isUsed && forwardsResult(sources, loop) ? Carried{&variable} : Carried{};
    }
    if (isFloatingCounter(variable, sources))
        return {};
    // A sum that may be aliased is stored in each iteration, but always to one place.
    for (const StoreInst *store : chain.stores)
        chain.accumulates &= loop.isLoopInvariant(store->getPointerOperand());
    if (!chain.accumulates)
        return {&variable};
    return {&variable, chain.update ? chain.update : INSTR_UPDATE_CHOICE};
}

Carried carriedInRegister(const Loop &loop, ScalarEvolution &evolution)
{
    Carried reduction;
    for (PHINode &variable : loop.getHeader()->phis()) {
        Carried carried = classify(variable, loop, evolution);
        if (carried.variable && !carried.update)
            return carried;
        if (!reduction.variable)
            reduction = carried;
    }
    return reduction;
}

} // namespace instr
