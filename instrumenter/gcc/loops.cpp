// Probes around outer loops. Nothing goes inside a loop that could be vectorised.
#include "instrumenter/gcc/passes.hpp"
#include "instrumenter/gcc/probes.hpp"
#include "instrumenter/gcc/survey.hpp"

namespace instr
{

namespace
{
using Loop = class loop;

struct LoopSite {
    Region region;
    location_t location;
    edge entry;
    std::vector<edge> exits;
};
} // namespace

static std::vector<gimple *> statementsOf(const Loop *subject, bool withInnerLoops)
{
    std::vector<gimple *> all;
    basic_block *blocks = get_loop_body(subject);
    for (unsigned i = 0; i < subject->num_nodes; i++)
        if (withInnerLoops || blocks[i]->loop_father == subject)
            for (gimple *statement : statementsOf(blocks[i]))
                all.push_back(statement);
    free(static_cast<void *>(blocks));
    return all;
}

// The loop around a dynamic schedule is the compiler's. The construct ends inside it.
static bool fetchesWork(const Loop *subject)
{
    for (gimple *statement : statementsOf(subject, false))
        if (calls(statement, instr_symbol_is_dispatch))
            return true;
    return false;
}

// Such a loop cannot be vectorised, so probes inside it prevent nothing.
static bool hasOpaqueCall(const Loop *subject)
{
    for (gimple *statement : statementsOf(subject, true))
        if (is_gimple_call(statement) && !gimple_call_internal_p(statement) &&
            gimple_vdef(statement) &&
            (!gimple_call_builtin_p(statement) || calls(statement, instr_symbol_is_parallel)))
            return true;
    return false;
}

static int inlineDepth(const gimple *statement)
{
    int depth = 0;
    for (tree scope = gimple_block(statement); scope && TREE_CODE(scope) == BLOCK;
         scope = BLOCK_SUPERCONTEXT(scope))
        depth += inlined_function_outer_scope_p(scope);
    return depth;
}

static std::pair<int, int> rankOf(const gimple *statement)
{
    return {inlineDepth(statement), LOCATION_LINE(gimple_location(statement))};
}

// GCC keeps no place for a loop. Its first condition that was not inlined into it has one.
static const gimple *firstOf(const std::vector<gimple *> &statements)
{
    const gimple *first = nullptr;
    for (const gimple *statement : statements)
        if (gimple_code(statement) == GIMPLE_COND && gimple_has_location(statement) &&
            (!first || rankOf(statement) < rankOf(first)))
            first = statement;
    return first;
}

static int inlineDepth(const Loop *subject)
{
    const gimple *first = firstOf(statementsOf(subject, true));
    return first ? inlineDepth(first) : 0;
}

// Finds the loops that are outermost in their source function. Otherwise a program whose kernels
// are inlined into its time loop would show that loop alone.
static void collectOuter(Loop *first, const Loop *around, std::vector<Loop *> &outer)
{
    for (Loop *each = first; each; each = each->next) {
        if (fetchesWork(each)) {
            collectOuter(each->inner, around, outer);
            continue;
        }
        if (!around || inlineDepth(each) > inlineDepth(around))
            outer.push_back(each);
        if (hasOpaqueCall(each))
            collectOuter(each->inner, each, outer);
    }
}

static void addSite(Loop *subject, const FunctionFacts &function, const instr_selection &selection,
                    std::vector<LoopSite> &sites)
{
    std::vector<gimple *> statements = statementsOf(subject, true);
    const gimple *first = firstOf(statements);
    if (!first)
        return;
    expanded_location begin = expand_location(gimple_location(first));
    int last = begin.line;
    for (const gimple *statement : statements) {
        expanded_location place = expand_location(gimple_location(statement));
        if (place.file && strcmp(place.file, begin.file) == 0 &&
            inlineDepth(statement) == inlineDepth(first))
            last = MAX(last, place.line);
    }

    LoopSite site = {function.loopRegion(selection, absolutePath(begin.file), begin.line, last),
                     gimple_location(first),
                     loop_preheader_edge(subject),
                     {}};
    for (edge exit : get_loop_exit_edges(subject))
        site.exits.push_back(exit);
    if (!site.region.name.empty())
        sites.push_back(site);
}

void probeLoops(const instr_selection &selection)
{
    // Abnormal edges cannot be split, and a token does not survive longjmp.
    basic_block block;
    FOR_EACH_BB_FN(block, cfun)
    {
        if (bb_has_abnormal_pred(block))
            return;
    }

    loop_optimizer_init(LOOPS_NORMAL | LOOPS_HAVE_RECORDED_EXITS);
    std::vector<Loop *> outer;
    collectOuter(current_loops->tree_root->inner, nullptr, outer);
    FunctionFacts function = surveyFunction();
    std::vector<LoopSite> sites;
    for (Loop *each : outer)
        addSite(each, function, selection, sites);
    loop_optimizer_finalize();
    free_dominance_info(CDI_DOMINATORS);

    for (const LoopSite &site : sites) {
        tree token = emitEnter(site.region, site.entry, site.location);
        for (edge exit : site.exits)
            emitExit(token, exit, site.location);
    }
}

} // namespace instr
