// Probes at a function's entry and on each way out of it.
#include "instrumenter/gcc/passes.hpp"
#include "instrumenter/gcc/probes.hpp"
#include "instrumenter/gcc/survey.hpp"
#include "instrumenter/gcc/thrift.hpp"
#include "instrumenter/gcc/versions.hpp"

namespace instr
{

// Returns a cleanup region around all others. With it the unwinder stops at a handler that does
// not match, whose code then resumes.
static eh_region outermostCleanup()
{
    eh_region cleanup = gen_eh_region_cleanup(nullptr);
    cleanup->inner = cleanup->next_peer;
    cleanup->next_peer = nullptr;
    for (eh_region region = cleanup->inner; region; region = region->next_peer)
        region->outer = cleanup;
    return cleanup;
}

static basic_block resumingBlock(eh_landing_pad pad)
{
    basic_block block = create_empty_bb(EXIT_BLOCK_PTR_FOR_FN(cfun)->prev_bb);
    block->count = profile_count::zero();
    if (current_loops)
        add_bb_to_loop(block, current_loops->tree_root);
    pad->post_landing_pad = create_artificial_label(UNKNOWN_LOCATION);
    EH_LANDING_PAD_NR(pad->post_landing_pad) = pad->index;

    gimple_stmt_iterator end = gsi_last_bb(block);
    gsi_insert_after(&end, gimple_build_label(pad->post_landing_pad), GSI_NEW_STMT);
    // What a `resx` would become, so that spillAround sees the exception.
    gcall *fetch = gimple_build_call(builtin_decl_implicit(BUILT_IN_EH_POINTER), 1,
                                     build_int_cst(integer_type_node, pad->region->index));
    gimple_call_set_lhs(fetch, make_ssa_name(ptr_type_node));
    gcall *resume =
        gimple_build_call(builtin_decl_implicit(BUILT_IN_UNWIND_RESUME), 1, gimple_call_lhs(fetch));
    gimple_call_set_ctrl_altering(resume, true);
    gsi_insert_after(&end, fetch, GSI_NEW_STMT);
    gsi_insert_after(&end, resume, GSI_NEW_STMT);
    return block;
}

// The C library throws only to cancel a thread, whose end closes its regions. Its calls are left
// alone, since GCC keeps values in memory throughout a loop in which a call has a handler.
static bool throwsToCaller(gimple *statement)
{
    return is_gimple_call(statement) && !gimple_call_tail_p(as_a<gcall *>(statement)) &&
           !gimple_call_builtin_p(statement, BUILT_IN_NORMAL) && couldThrow(statement) &&
           lookup_stmt_eh_lp(statement) == 0;
}

// Makes every exception that leaves the function stop in it first. The frame then closes itself,
// wherever the handler is, and a call that does not throw pays nothing.
static void routeExceptions(const std::set<gimple *> &unprobed)
{
    if (!flag_exceptions || TREE_NOTHROW(cfun->decl))
        return;
    std::vector<gimple *> throwing;
    for (gimple *statement : allStatements())
        if (throwsToCaller(statement) && !unprobed.count(statement))
            throwing.push_back(statement);
    if (throwing.empty() && !cfun->eh->region_tree)
        return;

    eh_region cleanup = outermostCleanup();
    if (throwing.empty())
        return;
    eh_landing_pad pad = gen_eh_landing_pad(cleanup);
    basic_block resuming = resumingBlock(pad);
    for (gimple *call : throwing) {
        basic_block block = gimple_bb(call);
        if (!stmt_ends_bb_p(call))
            split_block(block, call);
        add_stmt_to_eh_lp(call, pad->index);
        make_edge(block, resuming, EDGE_EH)->probability = profile_probability::never();
    }
}

// Coroutines that resume each other, and functions that call each other in a cycle, are likely to
// form long chains. Their calls are jumps from the first on, which keeps the call tree flat.
static bool alwaysJumps(gcall *call)
{
    tree callee = gimple_call_fndecl(call);
    return gimple_call_must_tail_p(call) || (callee ? reaches(callee, cfun->decl) : isCoroutine());
}

static bool isTailCall(gimple *statement)
{
    return is_gimple_call(statement) && gimple_call_tail_p(as_a<gcall *>(statement));
}

static uint64_t frameBytes()
{
    uint64_t bytes = 0;
    unsigned i;
    tree variable;
    FOR_EACH_LOCAL_DECL(cfun, i, variable)
    {
        if (VAR_P(variable) && !is_global_var(variable) &&
            tree_fits_uhwi_p(DECL_SIZE_UNIT(variable)))
            bytes += tree_to_uhwi(DECL_SIZE_UNIT(variable));
    }
    return bytes;
}

// Gives `way` its own copy of the straight code from there to the function's return. Returns the
// last statement of that copy.
static gimple *copyToReturn(edge way)
{
    initialize_original_copy_tables();
    basic_block copy;
    do {
        copy = duplicate_block(way->dest, way, way->src);
        flush_pending_stmts(way);
        add_phi_args_after_copy(&copy, 1, nullptr);
        way = single_succ_p(copy) ? single_succ_edge(copy) : nullptr;
    } while (way && way->dest != EXIT_BLOCK_PTR_FOR_FN(cfun));
    free_original_copy_tables();
    return gsi_stmt(gsi_last_bb(copy));
}

// Makes `call` an ordinary call for the visits that are recorded and not too deep. All others take
// a copy that is still a jump. Returns the statement that ends the copy, where no region is open.
static gimple *forkTailCall(gcall *call, tree token, std::vector<ProbeSite> &sites)
{
    location_t location = cfun->function_end_locus;
    basic_block join = split_edge(edgeBefore(call));
    basic_block leaving = emitExit(token, single_pred_edge(join), location);
    gimple *end = copyToReturn(single_succ_edge(join));
    sites.push_back({leaving, statementsOf(single_succ(join)).front()});
    gimple_call_set_tail(call, false);
    divertIfShallow(token, instr_tail_call_depth(frameBytes()), single_pred_edge(leaving),
                    gimple_bb(call), location);
    return end;
}

static bool leavesFunction(gimple *statement)
{
    return gimple_code(statement) == GIMPLE_RETURN ||
           gimple_call_builtin_p(statement, BUILT_IN_UNWIND_RESUME) ||
           (gimple_code(statement) == GIMPLE_RESX && lookup_stmt_eh_lp(statement) == 0);
}

void probeFunction(const Region &region, bool wantsPlainCopy)
{
    std::set<gimple *> unprobed; // where no region is open
    basic_block plain = wantsPlainCopy ? copyBody(unprobed) : nullptr;
    Entry entry = emitFunctionEnter(region, plain, DECL_SOURCE_LOCATION(cfun->decl));
    std::vector<ProbeSite> sites = {{entry.calling, nullptr}};
    auto leaveBefore = [&](gimple *statement) {
        sites.push_back(
            {emitExit(entry.token, edgeBefore(statement), cfun->function_end_locus), statement});
    };

    for (gimple *statement : allStatements()) {
        if (!isTailCall(statement) || unprobed.count(statement))
            continue;
        // If such a call cannot become a jump after all, its second exit finds the region closed.
        if (alwaysJumps(as_a<gcall *>(statement)))
            leaveBefore(statement);
        else
            unprobed.insert(forkTailCall(as_a<gcall *>(statement), entry.token, sites));
    }
    routeExceptions(unprobed);
    for (gimple *statement : allStatements())
        if (leavesFunction(statement) && !unprobed.count(statement))
            leaveBefore(statement);
    spillAround(sites);
}

void pinCallSites()
{
    for (gimple *statement : allStatements()) {
        bool ours = calls(statement, instr_symbol_is_ours);
        if (!ours && !calls(statement, instr_symbol_is_parallel))
            continue;
        gcall *call = as_a<gcall *>(statement);
        if (ours)
            bindAtLoad(gimple_call_fndecl(call));
        if (!gimple_call_must_tail_p(call))
            gimple_call_set_tail(call, false);
    }
}

} // namespace instr
