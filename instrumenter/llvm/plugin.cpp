// The plugin for Clang and Flang: its options, and where its passes run.
#include <llvm/Analysis/GlobalsModRef.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>

#include "instrumenter/llvm/passes.hpp"
#include "instrumenter/llvm/survey.hpp"
#include "symbols/names.h"

using namespace llvm;

namespace instr
{
namespace
{

cl::list<std::string> settings("instr-set", cl::desc("A setting of instr's probes"),
                               cl::value_desc("key=value"));

// Clang tells a plugin about `no_instrument_function` in one way only: given
// -finstrument-functions-after-inlining, it requests hooks for all other functions.
cl::opt<bool> onlyRequested("instr-only-requested",
                            cl::desc("Replace the requested entry and exit hooks by probes"));
constexpr char entryRequest[] = "instrument-function-entry-inlined";
constexpr char exitRequest[] = "instrument-function-exit-inlined";

// Flang follows line markers for lines, but names the file that it was given.
cl::opt<std::string> originalSource("instr-source",
                                    cl::desc("The file of which this is a rewritten copy"));

// Marks a function that has been through the last pass, in case its IR is compiled again.
constexpr char finished[] = "instr-finished";

const instr_selection &selection()
{
    static const instr_selection parsed = [] {
        instr_selection result = {};
        for (StringRef setting : settings) {
            auto [key, value] = setting.split('=');
            if (instr_selection_set(&result, key.str().c_str(), value.str().c_str()) < 0)
                report_fatal_error("bad setting for the instr plugin", false);
        }
        return result;
    }();
    return parsed;
}

bool isUnfinished(const Function &function)
{
    return canHoldProbes(function) && !function.hasFnAttribute(finished) &&
           !function.getName().starts_with(startName);
}

bool optedOut(const Function &function)
{
    return onlyRequested && !function.hasFnAttribute(entryRequest) &&
           !instr_symbol_is_outlined(function.getName().str().c_str());
}

void prepare(Module &module)
{
    if (!originalSource.empty())
        restoreSourceName(module, originalSource);
    for (Function &function : module) {
        if (isFortran(function))
            completeOpenMPCalls(function);
        pinCallSites(function);
    }
}

FunctionFacts factsOf(const Function &function, const FunctionSet &leading)
{
    FunctionFacts known = surveyFunction(function);
    known.facts.leads_to_parallel = leading.contains(&function);
    return known;
}

void probeAllMemory(Module &module)
{
    Probes probes(module, Probes::Memory);
    FunctionSet leading = functionsLeadingToParallel(module);
    SmallVector<Function *> functions; // the pass adds some of its own
    for (Function &function : module)
        if (isUnfinished(function))
            functions.push_back(&function);
    for (Function *function : functions)
        if (!optedOut(*function))
            probeMemory(*function, factsOf(*function, leading).region(selection()), selection(),
                        probes);
    probes.finish();
    for (Function &function : module)
        if (isUnfinished(function))
            function.addFnAttr(finished);
}

void probeAllLoops(Module &module)
{
    if (selection().memory) {
        probeAllMemory(module);
        return;
    }
    if (!selection().loops)
        return;
    Probes probes(module);
    for (Function &function : module)
        if (isUnfinished(function) && !optedOut(function))
            probeLoops(function, selection(), probes);
    probes.finish();
}

void probeAllFunctions(Module &module)
{
    Probes probes(module);
    FunctionSet leading = functionsLeadingToParallel(module);
    for (Function &function : module) {
        if (!isUnfinished(function))
            continue;
        FunctionFacts known = factsOf(function, leading);
        Region region = known.region(selection());
        repairJumps(function, probes);
        if (!region.name.empty() && !optedOut(function))
            probeFunction(function, region, instr_wants_plain_copy(&known.facts), probes);
        function.addFnAttr(finished);
    }
    probes.finish();
}

void dropRequests(Module &module)
{
    for (Function &function : module) {
        function.removeFnAttr(entryRequest);
        function.removeFnAttr(exitRequest);
    }
}

struct Step : PassInfoMixin<Step> {
    void (*transform)(Module &);
    bool hostOnly;

    explicit Step(void (*transform)(Module &), bool hostOnly = true)
        : transform(transform), hostOnly(hostOnly)
    {
    }

    PreservedAnalyses run(Module &module, ModuleAnalysisManager &)
    {
        if (hostOnly && !runsOnHost(module))
            return PreservedAnalyses::all();
        transform(module);
        return PreservedAnalyses::none();
    }

    // Runs at -O0 too.
    static bool isRequired()
    {
        return true;
    }
};

// The callbacks' further parameters differ between LLVM versions.
void registerSteps(PassBuilder &builder)
{
    builder.registerPipelineStartEPCallback(
        [](ModulePassManager &passes, auto...) { passes.addPass(Step(prepare)); });
    builder.registerOptimizerEarlyEPCallback([](ModulePassManager &passes, auto...) {
        passes.addPass(Step(probeAllLoops));
        // This analysis outlives every pass, and would still hold that a function writes no counts.
        if (selection().memory)
            passes.addPass(RecomputeGlobalsAAPass());
    });
    builder.registerOptimizerLastEPCallback([](ModulePassManager &passes, auto...) {
        passes.addPass(Step(probeAllFunctions));
        if (onlyRequested)
            passes.addPass(Step(dropRequests, false));
    });
}

} // namespace
} // namespace instr

extern "C" __attribute__((visibility("default"))) PassPluginLibraryInfo llvmGetPassPluginInfo()
{
    return {LLVM_PLUGIN_API_VERSION, "instr", LLVM_VERSION_STRING, instr::registerSteps};
}
