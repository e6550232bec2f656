// Closes regions whose frames vanished without running their exit probes.
//
// The mark is taken just before the call, not at the function's entry: an OpenMP construct or a
// user's region that the function itself has opened must stay open.
#include "instrumenter/gcc/passes.hpp"
#include "instrumenter/gcc/probes.hpp"
#include "instrumenter/gcc/survey.hpp"

namespace instr
{

static std::vector<edge> edgesWith(vec<edge, va_gc> *edges, bool (*wanted)(edge))
{
    std::vector<edge> found;
    for (unsigned i = 0; i < EDGE_COUNT(edges); i++)
        if (wanted(EDGE_I(edges, i)))
            found.push_back(EDGE_I(edges, i));
    return found;
}

static bool isOrdinary(edge each)
{
    return !(each->flags & EDGE_COMPLEX);
}

static bool isExceptional(edge each)
{
    return each->flags & EDGE_EH;
}

static void repairSetjmp(gimple *call)
{
    tree slot = stackSlot(pointer_sized_int_node); // longjmp restores the registers

    // The call starts its block, and to GCC a longjmp is an abnormal edge into that block.
    for (edge in : edgesWith(gimple_bb(call)->preds, isOrdinary)) {
        basic_block storing = split_edge(in);
        tree mark = emitMark(single_pred_edge(storing), gimple_location(call));
        append(storing, gimple_build_assign(slot, mark), gimple_location(call));
    }
    if (!stmt_ends_bb_p(call))
        split_block(gimple_bb(call), call);
    for (edge out : edgesWith(gimple_bb(call)->succs, isOrdinary)) {
        basic_block loading = split_edge(out);
        tree mark = make_ssa_name(pointer_sized_int_node);
        append(loading, gimple_build_assign(mark, slot), gimple_location(call));
        emitUnwind(mark, single_succ_edge(loading), gimple_location(call));
    }
}

static bool isInsideTry(gimple *call)
{
    int pad = lookup_stmt_eh_lp(call);
    eh_region region = pad > 0 ? get_eh_region_from_lp_number(pad) : nullptr;
    while (region && region->type != ERT_TRY)
        region = region->outer;
    return region != nullptr;
}

// C++ frames close themselves. Those of C and Fortran have no cleanups, so the handler does it.
static void repairHandler(gimple *call)
{
    tree mark = emitMark(edgeBefore(call), gimple_location(call));
    for (edge out : edgesWith(gimple_bb(call)->succs, isExceptional))
        emitUnwind(mark, single_succ_edge(split_edge(out)), gimple_location(call));
}

void repairJumps()
{
    for (gimple *statement : allStatements()) {
        if (!is_gimple_call(statement))
            continue;
        if (gimple_call_flags(statement) & ECF_RETURNS_TWICE)
            repairSetjmp(statement);
        else if (calls(statement, instr_symbol_is_foreign) && isInsideTry(statement))
            repairHandler(statement);
    }
}

} // namespace instr
