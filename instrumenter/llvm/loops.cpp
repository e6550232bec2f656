// Probes around outer loops. Nothing goes inside a loop that could be vectorised.
#include "instrumenter/llvm/loops.hpp"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>

#include "instrumenter/llvm/passes.hpp"
#include "instrumenter/llvm/survey.hpp"
#include "symbols/names.h"

using namespace llvm;

namespace instr
{

// The loop around a dynamic schedule is the compiler's. The construct ends inside it.
static bool fetchesWork(const Loop &loop, const LoopInfo &loops)
{
    return any_of(loop.blocks(), [&](const BasicBlock *block) {
        return loops.getLoopFor(block) == &loop && any_of(*block, [](const Instruction &each) {
                   return calls(each, instr_symbol_is_dispatch);
               });
    });
}

// Such a loop cannot be vectorised, so probes inside it prevent nothing.
static bool hasOpaqueCall(const Loop &loop)
{
    return any_of(loop.blocks(), [](const BasicBlock *block) {
        return any_of(*block, [](const Instruction &each) {
            return isa<CallBase>(each) && !isa<IntrinsicInst>(each) && each.mayWriteToMemory() &&
                   !cast<CallBase>(each).onlyWritesMemory();
        });
    });
}

static const DILocation *inlinedAt(const Loop &loop)
{
    const DILocation *start = loop.getStartLoc();
    return start ? start->getInlinedAt() : nullptr;
}

// Finds the loops that are outermost in their source function. Otherwise a program whose kernels
// are inlined into its time loop would show that loop alone.
static void collectOuter(ArrayRef<Loop *> level, const Loop *around, const LoopInfo &loops,
                         SmallVectorImpl<Loop *> &outer)
{
    for (Loop *loop : level) {
        if (fetchesWork(*loop, loops)) {
            collectOuter(loop->getSubLoops(), around, loops, outer);
            continue;
        }
        if (!around || inlinedAt(*loop) != inlinedAt(*around))
            outer.push_back(loop);
        if (hasOpaqueCall(*loop))
            collectOuter(loop->getSubLoops(), loop, loops, outer);
    }
}

// Flang gives a loop no range, so look at the lines of its body too.
static unsigned lastLine(const Loop &loop, const DILocation &start)
{
    const DebugLoc end = loop.getLocRange().getEnd();
    unsigned last = std::max(start.getLine(), end ? end.getLine() : 0);
    for (const BasicBlock *block : loop.blocks())
        for (const Instruction &instruction : *block)
            if (const DILocation *place = instruction.getDebugLoc())
                if (place->getInlinedAt() == start.getInlinedAt() &&
                    place->getFile() == start.getFile())
                    last = std::max(last, place->getLine());
    return last;
}

// Flang gives the loop of an OpenMP construct no place, but its dependences must still be judged.
static const DILocation *firstPlaceIn(const Loop &loop)
{
    for (const BasicBlock *block : loop.blocks())
        for (const Instruction &instruction : *block)
            if (instruction.getDebugLoc() && instruction.getDebugLoc().getLine())
                return instruction.getDebugLoc();
    return nullptr;
}

std::optional<LoopSite> siteOf(const Loop &loop, const FunctionFacts &function,
                               const instr_selection &selection)
{
    const DILocation *start = loop.getStartLoc();
    if (!start && selection.memory)
        start = firstPlaceIn(loop);
    if (!start || !loop.getLoopPreheader() || !loop.hasDedicatedExits())
        return std::nullopt;

    LoopSite site;
    site.region = function.loopRegion(selection, absolutePath(start->getFile()), start->getLine(),
                                      lastLine(loop, *start));
    if (site.region.name.empty())
        return std::nullopt;

    site.entry = loop.getLoopPreheader()->getTerminator();
    SmallVector<BasicBlock *> exits;
    loop.getUniqueExitBlocks(exits);
    for (BasicBlock *exit : exits)
        site.exits.push_back(&*exit->getFirstInsertionPt());
    return site;
}

void simplifyLoops(DominatorTree &dominators, LoopInfo &loops)
{
    for (Loop *loop : SmallVector<Loop *>(loops.begin(), loops.end()))
        simplifyLoop(loop, &dominators, &loops, nullptr, nullptr, nullptr, false);
}

SmallVector<Loop *> outerLoops(const LoopInfo &loops)
{
    SmallVector<Loop *> outer;
    collectOuter(loops.getTopLevelLoops(), nullptr, loops, outer);
    return outer;
}

void encloseLoops(MutableArrayRef<LoopSite> sites, Probes &probes)
{
    // One loop's exit can be the next one's preheader: a placeholder keeps their order.
    for (LoopSite &site : sites)
        for (Instruction *&exit : site.exits)
            exit = new FreezeInst(PoisonValue::get(probes.tokenType()), "", aheadOf(exit));
    for (LoopSite &site : sites) {
        site.token = probes.enter(site.region, site.entry, site.carried);
        for (Instruction *exit : site.exits) {
            probes.exit(site.token, exit);
            exit->eraseFromParent();
        }
    }
}

void probeLoops(Function &function, const instr_selection &selection, Probes &probes)
{
    // A token that is set after setjmp is indeterminate after longjmp.
    if (function.callsFunctionThatReturnsTwice())
        return;

    DominatorTree dominators(function);
    LoopInfo loops(dominators);
    simplifyLoops(dominators, loops);
    FunctionFacts facts = surveyFunction(function);
    std::vector<LoopSite> sites;
    for (const Loop *loop : outerLoops(loops))
        if (std::optional<LoopSite> site = siteOf(*loop, facts, selection))
            sites.push_back(*site);
    encloseLoops(sites, probes);
}

} // namespace instr
