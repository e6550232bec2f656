// Closes regions whose frames vanished without running their exit probes.
//
// The mark is taken just before the call, not at the function's entry: an OpenMP construct or a
// user's region that the function itself has opened must stay open.
#include <cstring>

#include <llvm/IR/InstIterator.h>

#include "instrumenter/llvm/passes.hpp"
#include "instrumenter/llvm/survey.hpp"
#include "symbols/names.h"

using namespace llvm;

namespace instr
{

static bool beginsCatch(const char *symbol)
{
    return strcmp(symbol, "__cxa_begin_catch") == 0;
}

static Value *newSlot(Function &function, Probes &probes)
{
    IRBuilder<> builder(&*function.getEntryBlock().begin());
    return builder.CreateAlloca(probes.tokenType(), nullptr, "instr.mark");
}

static void repairSetjmp(CallBase &call, Probes &probes)
{
    Instruction *after = call.getNextNode();
    if (auto *invoke = dyn_cast<InvokeInst>(&call)) {
        if (!invoke->getNormalDest()->getSinglePredecessor())
            return;
        after = &*invoke->getNormalDest()->getFirstInsertionPt();
    }
    // Volatile, because longjmp restores the registers.
    Value *slot = newSlot(*call.getFunction(), probes);
    Value *mark = probes.mark(&call);
    IRBuilder<>(&call).CreateStore(mark, slot, true);
    probes.unwind(IRBuilder<>(after).CreateLoad(probes.tokenType(), slot, true), after);
}

static bool crossesForeignCode(const BasicBlock *block)
{
    return calls(*block->getTerminator(), instr_symbol_is_foreign);
}

// C++ frames close themselves. Those of C and Fortran have no cleanups, so the handler does it.
static void repairHandler(BasicBlock &pad, Probes &probes)
{
    IRBuilder<> builder(&pad, pad.begin());
    PHINode *mark = builder.CreatePHI(probes.tokenType(), 0, "instr.mark");
    // No region is deeper than this, so unwinding to it does nothing.
    Constant *deepest = Constant::getAllOnesValue(probes.tokenType());
    for (BasicBlock *from : predecessors(&pad))
        mark->addIncoming(crossesForeignCode(from) ? probes.mark(from->getTerminator()) : deepest,
                          from);
    probes.unwind(mark, &*pad.getFirstInsertionPt());
}

void repairJumps(Function &function, Probes &probes)
{
    SmallVector<CallBase *> setjmps;
    SmallVector<BasicBlock *> handlers;
    bool catches = false;
    for (Instruction &instruction : instructions(function)) {
        catches |= calls(instruction, beginsCatch);
        auto *call = dyn_cast<CallBase>(&instruction);
        if (call && call->hasFnAttr(Attribute::ReturnsTwice))
            setjmps.push_back(call);
        auto *pad = dyn_cast<LandingPadInst>(&instruction);
        if (pad && pad->getNumClauses() > 0 &&
            any_of(predecessors(pad->getParent()), crossesForeignCode))
            handlers.push_back(pad->getParent());
    }
    for (CallBase *call : setjmps)
        repairSetjmp(*call, probes);
    if (catches)
        for (BasicBlock *pad : handlers)
            repairHandler(*pad, probes);
}

} // namespace instr
