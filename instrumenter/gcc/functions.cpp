// Probes at a function's entry and on each way out of it.
#include "instrumenter/gcc/passes.hpp"
#include "instrumenter/gcc/probes.hpp"
#include "instrumenter/gcc/survey.hpp"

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
    gsi_insert_after(&end, gimple_build_resx(pad->region->index), GSI_NEW_STMT);
    return block;
}

// Makes every exception that leaves the function pass a `resx`. The frame then closes itself,
// wherever the handler is, and a call that does not throw pays nothing.
static void routeExceptions()
{
    if (!flag_exceptions || TREE_NOTHROW(cfun->decl))
        return;
    std::vector<gimple *> throwing;
    for (gimple *statement : allStatements())
        if (is_gimple_call(statement) && !gimple_call_tail_p(as_a<gcall *>(statement)) &&
            stmt_could_throw_p(cfun, statement) && lookup_stmt_eh_lp(statement) == 0)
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

// Functions that tail-call each other in a cycle run in constant stack space, and the program may
// rely on it.
static bool mustStayJump(gcall *call)
{
    tree callee = gimple_call_fndecl(call);
    return gimple_call_must_tail_p(call) || (callee && reaches(callee, cfun->decl));
}

static bool leavesFunction(gimple *statement)
{
    if (gcall *call = dyn_cast<gcall *>(statement))
        return gimple_call_tail_p(call);
    return gimple_code(statement) == GIMPLE_RETURN ||
           (gimple_code(statement) == GIMPLE_RESX && lookup_stmt_eh_lp(statement) == 0);
}

void probeFunction(const Region &region)
{
    for (gimple *statement : allStatements()) {
        gcall *call = dyn_cast<gcall *>(statement);
        if (call && gimple_call_tail_p(call) && !mustStayJump(call))
            gimple_call_set_tail(call, false);
    }
    routeExceptions();

    tree token = emitEnter(region, single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(cfun)),
                           DECL_SOURCE_LOCATION(cfun->decl));
    // If a tail call cannot become a jump after all, its second exit finds the region closed.
    for (gimple *statement : allStatements())
        if (leavesFunction(statement))
            emitExit(token, edgeBefore(statement), cfun->function_end_locus);
}

void pinCallSites()
{
    for (gimple *statement : allStatements()) {
        gcall *call = dyn_cast<gcall *>(statement);
        if (call && calls(call, instr_symbol_is_parallel) && !gimple_call_must_tail_p(call))
            gimple_call_set_tail(call, false);
    }
}

} // namespace instr
