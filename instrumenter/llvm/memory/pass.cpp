// Gives one function the probes of <instr/memory_probe.h>. It runs before vectorisation and
// unrolling, so that an iteration is one of the source, and no figure depends on the processor.
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "instrumenter/llvm/loops.hpp"
#include "instrumenter/llvm/memory/accesses.hpp"
#include "instrumenter/llvm/memory/calls.hpp"
#include "instrumenter/llvm/memory/recurrences.hpp"
#include "instrumenter/llvm/memory/sweeps.hpp"
#include "instrumenter/llvm/memory/variables.hpp"
#include "instrumenter/llvm/memory/work.hpp"
#include "instrumenter/llvm/passes.hpp"
#include "instrumenter/llvm/survey.hpp"

using namespace llvm;

namespace instr
{

namespace
{
struct LoopPlan {
    BasicBlock *body; // where an iteration begins
    SmallVector<BasicBlock *> exits;
    Sweeps sweeps;
};

// Where the probes go. All is found before the first goes in.
struct Plan {
    std::vector<Access> accesses;
    SmallVector<CallBase *> unseenCalls, libraryCalls;
    std::vector<LoopSite> sites;
    std::vector<LoopPlan> loops; // one for each site
};
} // namespace

// At -O0 even a loop's counter is in memory, and would make every loop depend on itself.
static void promoteVariables(Function &function, DominatorTree &dominators)
{
    SmallVector<AllocaInst *> variables;
    for (Instruction &instruction : function.getEntryBlock())
        if (auto *alloca = dyn_cast<AllocaInst>(&instruction); alloca && isAllocaPromotable(alloca))
            variables.push_back(alloca);
    if (!variables.empty())
        PromoteMemToReg(variables, dominators);
}

// A load that the optimiser has moved has no line, so it takes that of a neighbour or of its loop.
static const DILocation *placeOf(const Instruction &instruction, const LoopInfo &loops)
{
    for (const Instruction *next = &instruction; next; next = next->getNextNode())
        if (next->getDebugLoc() && next->getDebugLoc().getLine())
            return next->getDebugLoc();
    const Loop *loop = loops.getLoopFor(instruction.getParent());
    return loop ? loop->getStartLoc().get() : nullptr;
}

static void planAccesses(Function &function, const LoopInfo &loops, Plan &plan, Probes &probes)
{
    Module &module = *function.getParent();
    Updates updates = findUpdates(function, loops);
    for (Instruction &instruction : instructions(function)) {
        SmallVector<Access, 2> accesses = accessesOf(instruction);
        instr_memory_update update =
            instruction.isAtomic() ? INSTR_UPDATE_ATOMIC : updates.lookup(&instruction);
        for (Access &access : accesses) {
            access.site = makeSite(module, nameAt(access.address, module.getDataLayout()),
                                   placeOf(instruction, loops), update, probes);
            plan.accesses.push_back(access);
        }
        auto *call = dyn_cast<CallBase>(&instruction);
        if (call && isUnderstood(*call))
            plan.libraryCalls.push_back(call);
        else if (call && (accesses.empty() || call->hasByValArgument()))
            plan.unseenCalls.push_back(call);
    }
}

// The copy of a structure that is passed by value. Ahead of the function's region, it is the
// caller's.
static void probeParameters(Function &function, Probes &probes)
{
    Module &module = *function.getParent();
    for (Argument &parameter : function.args()) {
        if (!parameter.hasByValAttr())
            continue;
        Access copy = {entryPoint(function), true, Access::Whole, &parameter,
                       parameter.getParamByValType()};
        copy.site = makeSite(module, nameAt(&parameter, module.getDataLayout()), nullptr,
                             INSTR_UPDATE_NONE, probes);
        probeAccess(copy, probes);
    }
}

// Unless the loop has been rotated, its header tests once more than the body runs.
static BasicBlock *iterationStart(const Loop &loop)
{
    BasicBlock *header = loop.getHeader(), *latch = loop.getLoopLatch();
    if (!latch || loop.isLoopExiting(latch) || !loop.isLoopExiting(header) ||
        succ_size(header) != 2)
        return header;
    for (BasicBlock *body : successors(header))
        if (loop.contains(body) && body->getSinglePredecessor())
            return body;
    return header;
}

static Constant *carriedSite(const Loop &loop, ScalarEvolution &evolution, Probes &probes)
{
    Carried carried = carriedInRegister(loop, evolution);
    if (!carried.variable)
        return nullptr;
    Module &module = *carried.variable->getModule();
    std::string name = nameOf(carried.variable);
    const DILocation *place = loop.getStartLoc();
    // One that the optimiser made is named after the store that it forwards.
    Value *next = loop.getLoopLatch()
                      ? carried.variable->getIncomingValueForBlock(loop.getLoopLatch())
                      : carried.variable;
    auto *computed = dyn_cast<Instruction>(next);
    if (computed && computed->getDebugLoc() && computed->getDebugLoc().getLine())
        place = computed->getDebugLoc();
    if (computed)
        for (User *user : computed->users())
            if (auto *store = dyn_cast<StoreInst>(user); store && name.empty())
                name = nameAt(store->getPointerOperand(), module.getDataLayout());
    return makeSite(module, name, place, carried.update, probes);
}

static void planLoops(Function &function, DominatorTree &dominators, LoopInfo &loops,
                      const instr_selection &selection, Plan &plan, Probes &probes)
{
    TargetLibraryInfoImpl libraries{Triple(function.getParent()->getTargetTriple())};
    TargetLibraryInfo library(libraries, &function);
    AssumptionCache assumptions(function);
    ScalarEvolution evolution(function, library, assumptions, dominators, loops);

    FunctionFacts facts = surveyFunction(function);
    SmallVector<Loop *> outer = outerLoops(loops), planned;
    for (Loop *loop : loops.getLoopsInPreorder()) {
        std::optional<LoopSite> site = siteOf(*loop, facts, selection);
        if (!site)
            continue;
        if (!is_contained(outer, loop))
            site->region.role = INSTR_MEMORY_ROLE_INNER_LOOP;
        site->carried = carriedSite(*loop, evolution, probes);
        plan.sites.push_back(*site);
        plan.loops.push_back({iterationStart(*loop), {}, {}});
        loop->getUniqueExitBlocks(plan.loops.back().exits);
        planned.push_back(loop);
    }
    // Last, since it adds code that the analysis of other loops should not see.
    for (auto [loop, details] : zip(planned, plan.loops))
        details.sweeps = extractSweeps(*loop, plan.accesses, evolution, dominators);
}

// These go first in their blocks, ahead of the counts and probes that are there by now.
static void probeLoopsOf(Plan &plan, Probes &probes)
{
    SmallVector<Instruction *> starts;
    for (auto [site, loop] : zip(plan.sites, plan.loops)) {
        starts.push_back(new FreezeInst(PoisonValue::get(probes.tokenType()), "",
                                        aheadOf(&*loop.body->getFirstInsertionPt())));
        for (auto [exit, block] : zip(site.exits, loop.exits))
            exit = &*block->getFirstInsertionPt();
    }
    encloseLoops(plan.sites, probes);
    for (auto [site, loop, start] : zip(plan.sites, plan.loops, starts)) {
        Value *declined = probeSweeps(loop.sweeps, site.token, site.entry, probes);
        IRBuilder<> builder(site.entry);
        Value *counts = builder.CreateAnd(builder.CreateIsNotNull(site.token), declined);
        probes.call("iterate", nullptr, {site.token}, ifDeclined(counts, start));
        start->eraseFromParent();
    }
}

static Plan makePlan(Function &function, const instr_selection &selection, Probes &probes)
{
    removeUnreachableBlocks(function);
    isolateTailCalls(function);
    DominatorTree dominators(function);
    // After longjmp, a register's contents are indeterminate, and a token is in one.
    bool canJump = function.callsFunctionThatReturnsTwice();
    if (!canJump)
        promoteVariables(function, dominators);
    LoopInfo loops(dominators);
    simplifyLoops(dominators, loops);

    Plan plan;
    planAccesses(function, loops, plan, probes);
    if (!canJump)
        planLoops(function, dominators, loops, selection, plan, probes);
    return plan;
}

void probeMemory(Function &function, const Region &region, const instr_selection &selection,
                 Probes &probes)
{
    // It combines the threads' private sums, inside the runtime's barrier.
    if (function.getName().contains(".omp.reduction"))
        return;
    Plan plan = makePlan(function, selection, probes);
    countWork(function);
    entryPoint(function); // before any block is split
    for (const Access &access : plan.accesses)
        probeAccess(access, probes);
    for (CallBase *call : plan.unseenCalls)
        countAsUnseen(*call);
    for (CallBase *call : plan.libraryCalls)
        probeLibraryCall(*call, probes);
    entryPoint(function);
    probeLoopsOf(plan, probes);
    repairJumps(function, probes);
    if (!region.name.empty())
        probeFunction(function, region, false, probes);
    probeParameters(function, probes);
    if (!instr_symbol_is_outlined(function.getName().str().c_str()))
        countAsSeen(entryPoint(function));
    guardWork(function, probes);
}

} // namespace instr
