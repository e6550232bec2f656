#include "instrumenter/gcc/survey.hpp"

#include "instrumenter/gcc/versions.hpp"

namespace instr
{

namespace
{
// By DECL_UID, since the declarations themselves may be collected.
using Functions = std::set<unsigned>;
std::map<unsigned, Functions> callers;
Functions leadingToParallel;
} // namespace

static const char *symbolOf(tree function)
{
    const char *symbol = IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(function));
    return symbol + (*symbol == '*');
}

static void addCallers(unsigned function, Functions &found)
{
    std::vector<unsigned> pending = {function};
    while (!pending.empty()) {
        unsigned callee = pending.back();
        pending.pop_back();
        for (unsigned caller : callers[callee])
            if (found.insert(caller).second)
                pending.push_back(caller);
    }
}

void recordCallGraph()
{
    Functions entryPoints;
    cgraph_node *node;
    FOR_EACH_FUNCTION(node)
    {
        const cgraph_node *caller = inlinedTo(node) ? inlinedTo(node) : node;
        for (cgraph_edge *call = node->callees; call; call = call->next_callee)
            if (call->inline_failed)
                callers[DECL_UID(call->callee->decl)].insert(DECL_UID(caller->decl));
        if (!node->definition && instr_symbol_is_parallel(symbolOf(node->decl)))
            entryPoints.insert(DECL_UID(node->decl));
    }
    for (unsigned entryPoint : entryPoints)
        addCallers(entryPoint, leadingToParallel);
}

bool reaches(tree from, tree to)
{
    Functions found;
    addCallers(DECL_UID(to), found);
    return found.count(DECL_UID(from)) > 0;
}

std::vector<gimple *> statementsOf(basic_block block)
{
    std::vector<gimple *> statements;
    for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at))
        if (!is_gimple_debug(gsi_stmt(at)))
            statements.push_back(gsi_stmt(at));
    return statements;
}

std::vector<gimple *> allStatements()
{
    std::vector<gimple *> all;
    basic_block block;
    FOR_EACH_BB_FN(block, cfun)
    {
        std::vector<gimple *> statements = statementsOf(block);
        all.insert(all.end(), statements.begin(), statements.end());
    }
    return all;
}

static tree calleeOf(const gimple *statement)
{
    return is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
}

bool calls(const gimple *statement, bool (*test)(const char *symbol))
{
    tree callee = calleeOf(statement);
    return callee && test(symbolOf(callee));
}

// A call that can take long. One that ends the program, as a failed assertion does, cannot.
static bool isRealCall(gimple *statement)
{
    if (!is_gimple_call(statement) || gimple_call_internal_p(statement))
        return false;
    tree callee = calleeOf(statement);
    if (!callee)
        return true;
    if (gimple_call_noreturn_p(statement))
        return !DECL_EXTERNAL(callee);
    if (DECL_BUILT_IN_CLASS(callee) == NOT_BUILT_IN)
        return true;
    if (DECL_BUILT_IN_CLASS(callee) != BUILT_IN_NORMAL)
        return false;
    switch (DECL_FUNCTION_CODE(callee)) {
    case BUILT_IN_MEMCPY:
    case BUILT_IN_MEMMOVE:
    case BUILT_IN_MEMSET:
        return gimple_call_num_args(statement) < 3 || !TREE_CONSTANT(gimple_call_arg(statement, 2));
    default:
        // One that the library does not have keeps its prefix, and becomes a few instructions.
        return strncmp(symbolOf(callee), "__builtin_", strlen("__builtin_")) != 0;
    }
}

static instr_block_facts surveyBlock(basic_block block)
{
    instr_block_facts facts = {};
    facts.is_conditional = single_pred_p(block) && !single_succ_p(single_pred(block));
    for (gimple *statement : statementsOf(block)) {
        facts.calls += isRealCall(statement);
        facts.prints |= calls(statement, instr_symbol_is_message);
    }
    return facts;
}

static bool isFortran(tree function)
{
    // At link time one compiler sees every language.
    const_tree unit = get_ultimate_context(function);
    const char *language =
        unit && TRANSLATION_UNIT_LANGUAGE(unit) ? TRANSLATION_UNIT_LANGUAGE(unit) : lang_hooks.name;
    return strstr(language, "Fortran") != nullptr;
}

FunctionFacts surveyFunction()
{
    FunctionFacts function;
    function.symbol = symbolOf(cfun->decl);
    expanded_location begin = expand_location(DECL_SOURCE_LOCATION(cfun->decl));
    function.file = absolutePath(begin.file);
    function.beginLine = begin.line;
    function.endLine = MAX(begin.line, LOCATION_LINE(cfun->function_end_locus));

    function.facts.fortran = isFortran(cfun->decl);
    function.facts.leads_to_parallel = leadingToParallel.count(DECL_UID(cfun->decl)) > 0;
    function.facts.has_loop = mark_dfs_back_edges();
    function.facts.size = allStatements().size();
    basic_block block;
    FOR_EACH_BB_FN(block, cfun)
    {
        function.facts.has_call |= instr_block_has_call(surveyBlock(block));
    }
    return function;
}

bool canHoldProbes()
{
    // A sanitizer adds its functions after the constructor that switches probes on.
    if (symtab->state == FINISHED)
        return false;
    for (const char *attribute : {"naked", "interrupt"})
        if (lookup_attribute(attribute, DECL_ATTRIBUTES(cfun->decl)))
            return false;
    // A resolver runs while the loader is still relocating.
    cgraph_node *node = cgraph_node::get(cfun->decl);
    ipa_ref *alias;
    for (unsigned i = 0; node && node->iterate_direct_aliases(i, alias); i++)
        if (alias->referring->ifunc_resolver)
            return false;
    return !strstr(symbolOf(cfun->decl), ".resolver");
}

bool isCoroutine()
{
    return strstr(symbolOf(cfun->decl), ".actor") != nullptr;
}

bool defersToPart()
{
    if (strstr(symbolOf(cfun->decl), ".part."))
        return false;
    std::string own = adopt(instr_symbol_origin(symbolOf(cfun->decl))) + ".part.";
    for (gimple *statement : allStatements())
        if (calleeOf(statement) &&
            strncmp(symbolOf(calleeOf(statement)), own.c_str(), own.size()) == 0)
            return true;
    return false;
}

std::string absolutePath(const char *file)
{
    if (!file)
        return "";
    std::string real = adopt(realpath(file, nullptr));
    return real.empty() ? file : real;
}

} // namespace instr
