// The plugin for GCC: its options, and where its passes run.
#include "instrumenter/gcc/passes.hpp"
#include "instrumenter/gcc/probes.hpp"
#include "instrumenter/gcc/survey.hpp"

#include <plugin-version.h>

#define EXPORTED __attribute__((visibility("default")))

// GCC loads no plugin without this statement about its licence, which BSD-3-Clause meets.
EXPORTED int plugin_is_GPL_compatible;

namespace instr
{
namespace
{

instr_selection selection;

bool optedOut()
{
    // Not the declaration's flag: GCC sets that on every function unless it inserts hooks.
    return lookup_attribute("no_instrument_function", DECL_ATTRIBUTES(cfun->decl)) != NULL_TREE;
}

void earlyStep()
{
    if (selection.loops && !optedOut())
        probeLoops(selection);
}

void lastStep()
{
    if (completeStart())
        return;
    FunctionFacts function = surveyFunction();
    Region region = function.region(selection);
    pinCallSites();
    repairJumps();
    if (!region.name.empty() && !optedOut() && !defersToPart())
        probeFunction(region, instr_wants_plain_copy(&function.facts));
}

class Step : public gimple_opt_pass
{
  public:
    Step(const char *name, void (*transform)())
        : gimple_opt_pass(
              {GIMPLE_PASS, name, OPTGROUP_NONE, TV_NONE, PROP_cfg | PROP_ssa, 0, 0, 0, 0}, g),
          transform(transform)
    {
    }

    bool gate(function *) override
    {
        return canHoldProbes();
    }

    unsigned execute(function *) override
    {
        free_dominance_info(CDI_DOMINATORS);
        free_dominance_info(CDI_POST_DOMINATORS);
        int blocks = last_basic_block_for_fn(cfun);
        unsigned names = num_ssa_names;
        transform();
        if (blocks == last_basic_block_for_fn(cfun) && names == num_ssa_names &&
            !need_ssa_update_p(cfun))
            return 0;
        if (current_loops)
            loops_state_set(LOOPS_NEED_FIXUP);
        mark_virtual_operands_for_renaming(cfun);
        return TODO_update_ssa | TODO_cleanup_cfg;
    }

  private:
    void (*transform)();
};

void addStep(const char *plugin, Step *step, pass_positioning_ops position, const char *reference)
{
    register_pass_info place = {step, reference, 1, position};
    register_callback(plugin, PLUGIN_PASS_MANAGER_SETUP, nullptr, &place);
}

// The arguments of GCC's configure, without their paths. Moving a GCC, as Conda does, changes those
// in its headers and leaves those in its programs.
std::string withoutPaths(const char *arguments)
{
    std::string text = arguments;
    for (size_t at = 0; (at = text.find("=/", at)) != std::string::npos;)
        text.erase(at, text.find(' ', at) - at);
    return text;
}

// GCC's own test, but for the paths. Other arguments can change the layout of its structures.
bool isBuiltFor(const plugin_gcc_version &host)
{
    plugin_gcc_version moved = host;
    moved.configuration_arguments = gcc_version.configuration_arguments;
    return plugin_default_version_check(&moved, &gcc_version) &&
           withoutPaths(host.configuration_arguments) ==
               withoutPaths(gcc_version.configuration_arguments);
}

} // namespace
} // namespace instr

EXPORTED int plugin_init(plugin_name_args *plugin_info, plugin_gcc_version *version)
{
    using namespace instr;
    if (!isBuiltFor(*version)) {
        error("the instr plugin was built for another GCC; add one with %<instr plugin%>");
        return 1;
    }
    for (int i = 0; i < plugin_info->argc; i++)
        if (instr_selection_set(&selection, plugin_info->argv[i].key, plugin_info->argv[i].value) <
            0)
            return 1;

    const char *name = plugin_info->base_name;
    register_callback(name, PLUGIN_REGISTER_GGC_ROOTS, nullptr,
                      const_cast<ggc_root_tab *>(probeRoots));
    register_callback(
        name, PLUGIN_ALL_IPA_PASSES_END, [](void *, void *) { recordCallGraph(); }, nullptr);
    register_callback(name, PLUGIN_ALL_PASSES_END, [](void *, void *) { requestStart(); }, nullptr);
    // Both places are passed at every optimisation level. The second is the last at which an
    // exception's way out is still a statement.
    addStep(name, new Step("instr_loops", earlyStep), PASS_POS_INSERT_AFTER, "omptargetlink");
    addStep(name, new Step("instr_functions", lastStep), PASS_POS_INSERT_BEFORE, "resx");
    return 0;
}
