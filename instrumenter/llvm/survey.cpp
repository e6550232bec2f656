#include "instrumenter/llvm/survey.hpp"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/TargetParser/Triple.h>

#include "instrumenter/llvm/versions.hpp"

using namespace llvm;

namespace instr
{

// A call that can take long. One that ends the program, as a failed assertion does, cannot.
static bool isRealCall(const Instruction &instruction)
{
    if (const auto *copy = dyn_cast<MemIntrinsic>(&instruction))
        return !isa<Constant>(copy->getLength());
    const auto *call = dyn_cast<CallBase>(&instruction);
    if (!call || isa<IntrinsicInst>(call) || call->isInlineAsm())
        return false;
    return !call->doesNotReturn() ||
           (call->getCalledFunction() && !call->getCalledFunction()->isDeclaration());
}

static instr_block_facts surveyBlock(const BasicBlock &block)
{
    const BasicBlock *before = block.getSinglePredecessor();
    instr_block_facts facts = {};
    facts.is_conditional = before && !before->getSingleSuccessor();
    for (const Instruction &instruction : block) {
        facts.calls += isRealCall(instruction);
        facts.prints |= calls(instruction, instr_symbol_is_message);
    }
    return facts;
}

// The instruction's line in the function's own file, or 0. Inlined code counts as its call.
static unsigned ownLine(const Instruction &instruction, const DISubprogram &scope)
{
    const DILocation *place = instruction.getDebugLoc();
    while (place && place->getInlinedAt())
        place = place->getInlinedAt();
    return place && place->getFile() == scope.getFile() ? place->getLine() : 0;
}

FunctionFacts surveyFunction(const Function &function)
{
    FunctionFacts known;
    known.symbol = GlobalValue::dropLLVMManglingEscape(function.getName());
    const DISubprogram *scope = function.getSubprogram();
    if (scope) {
        known.file = absolutePath(scope->getFile());
        known.beginLine = known.endLine = scope->getLine();
    }
    for (const Instruction &instruction : instructions(function)) {
        if (instruction.isDebugOrPseudoInst())
            continue;
        known.facts.size++;
        if (scope)
            known.endLine = std::max(known.endLine, ownLine(instruction, *scope));
    }
    for (const BasicBlock &block : function)
        known.facts.has_call |= instr_block_has_call(surveyBlock(block));

    SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> backEdges;
    FindFunctionBackedges(function, backEdges);
    known.facts.has_loop = !backEdges.empty();
    known.facts.fortran = isFortran(function);
    return known;
}

FunctionSet functionsLeadingToParallel(const Module &module)
{
    SmallVector<const Function *> pending;
    for (const Function &function : module)
        if (function.isDeclaration() && instr_symbol_is_parallel(function.getName().str().c_str()))
            pending.push_back(&function);

    FunctionSet leading;
    while (!pending.empty()) {
        const Function *callee = pending.pop_back_val();
        for (const User *user : callee->users()) {
            const auto *call = dyn_cast<CallBase>(user);
            if (call && call->getCalledOperand() == callee &&
                leading.insert(call->getFunction()).second)
                pending.push_back(call->getFunction());
        }
    }
    return leading;
}

bool canHoldProbes(const Function &function)
{
    if (function.isDeclarationForLinker() || function.isPresplitCoroutine() ||
        function.hasFnAttribute(Attribute::Naked) || function.hasFnAttribute("interrupt"))
        return false;
    // A resolver runs while the loader is still relocating.
    return none_of(function.users(), [](const User *user) { return isa<GlobalIFunc>(user); });
}

bool runsOnHost(const Module &module)
{
    Triple target(module.getTargetTriple());
    return !target.isNVPTX() && !target.isAMDGPU() && !target.isSPIR() && !target.isSPIRV() &&
           !module.getModuleFlag("openmp-device");
}

bool isFortran(const Function &function)
{
    const DISubprogram *scope = function.getSubprogram();
    if (scope && scope->getUnit())
        return isFortran(*scope->getUnit());
    return function.getParent()->getModuleIdentifier() == "FIRModule"; // Flang's name for each
}

bool calls(const Instruction &instruction, bool (*test)(const char *symbol))
{
    const auto *call = dyn_cast<CallBase>(&instruction);
    // Not getCalledFunction(): a Fortran call's type need not be the callee's.
    const auto *callee = call ? dyn_cast<Function>(call->getCalledOperand()) : nullptr;
    return callee && test(callee->getName().str().c_str());
}

std::string absolutePath(const DIFile *file)
{
    if (!file || file->getFilename().empty())
        return "";
    SmallString<256> path(file->getFilename());
    if (!sys::path::is_absolute(path)) {
        path = file->getDirectory();
        sys::path::append(path, file->getFilename());
    }
    SmallString<256> real;
    return std::string(sys::fs::real_path(path, real) ? path : real);
}

} // namespace instr
