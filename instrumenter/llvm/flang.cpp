// Supplies what Flang leaves out of its IR.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/Path.h>

#include "instrumenter/llvm/passes.hpp"

using namespace llvm;

namespace instr
{

namespace
{
// libomp's ident_t, which is the first argument of its entry points.
enum IdentField { IdentFlags = 1, IdentSource = 4, IdentFieldCount };
constexpr uint64_t workLoop = 0x200;
constexpr uint64_t workKinds = 0xe00;
} // namespace

void restoreSourceName(Module &module, StringRef source)
{
    DebugInfoFinder finder;
    finder.processModule(module);
    SmallPtrSet<DIFile *, 4> files;
    for (DICompileUnit *unit : finder.compile_units())
        files.insert(unit->getFile());
    for (DISubprogram *function : finder.subprograms())
        files.insert(function->getFile());
    for (DIFile *file : files)
        if (file && sys::path::filename(file->getFilename()) == sys::path::filename(source))
            file->replaceOperandWith(0, MDString::get(module.getContext(), source));
    module.setSourceFileName(source);
}

static GlobalVariable *identOf(const CallBase &call)
{
    if (!call.getCalledOperand()->getName().starts_with("__kmpc_") || call.arg_empty())
        return nullptr;
    auto *ident = dyn_cast<GlobalVariable>(call.getArgOperand(0));
    auto *fields = ident && ident->hasInitializer()
                       ? dyn_cast<ConstantStruct>(ident->getInitializer())
                       : nullptr;
    return fields && fields->getNumOperands() == IdentFieldCount ? ident : nullptr;
}

// From the text ";file;function;line;column;;". 0 if unknown.
static unsigned lineOf(const GlobalVariable &ident)
{
    StringRef text;
    if (!getConstantStringInfo(ident.getInitializer()->getAggregateElement(IdentSource), text))
        return 0;
    unsigned line;
    StringRef field = text.rtrim(';').rsplit(';').first.rsplit(';').second;
    return field.getAsInteger(10, line) ? 0 : line;
}

// With a tool attached, libomp prints a warning about work of no kind, and takes it for a loop.
static void markAsLoop(GlobalVariable &ident)
{
    auto *old = cast<ConstantStruct>(ident.getInitializer());
    auto *flags = dyn_cast<ConstantInt>(old->getOperand(IdentFlags));
    if (!flags || (flags->getZExtValue() & workKinds))
        return;
    SmallVector<Constant *, IdentFieldCount> fields;
    for (unsigned i = 0; i < IdentFieldCount; i++)
        fields.push_back(old->getOperand(i));
    fields[IdentFlags] = ConstantInt::get(flags->getType(), flags->getZExtValue() | workLoop);
    ident.setInitializer(ConstantStruct::get(old->getType(), fields));
}

void completeOpenMPCalls(Function &function)
{
    for (Instruction &instruction : instructions(function)) {
        auto *call = dyn_cast<CallBase>(&instruction);
        GlobalVariable *ident = call ? identOf(*call) : nullptr;
        if (!ident)
            continue;
        if (call->getCalledOperand()->getName().starts_with("__kmpc_for_static_init"))
            markAsLoop(*ident);
        if (unsigned line = lineOf(*ident); line && function.getSubprogram())
            call->setDebugLoc(
                DILocation::get(function.getContext(), line, 0, function.getSubprogram()));
    }
}

} // namespace instr
