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
    for (edge each : edges)
        if (wanted(each))
            found.push_back(each);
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

static gimple_seq sequence(gimple *first, gimple *second)
{
    gimple_seq both = nullptr;
    gimple_seq_add_stmt(&both, first);
    gimple_seq_add_stmt(&both, second);
    return both;
}

static void repairSetjmp(gimple *call)
{
    // Volatile, because longjmp restores the registers.
    tree slot = create_tmp_var(pointer_sized_int_node, "instr_mark");
    TREE_THIS_VOLATILE(slot) = TREE_SIDE_EFFECTS(slot) = 1;

    // The call starts its block, and to GCC a longjmp is an abnormal edge into that block.
    for (edge in : edgesWith(gimple_bb(call)->preds, isOrdinary)) {
        gcall *mark = buildMark();
        gsi_insert_seq_on_edge_immediate(
            in, sequence(mark, gimple_build_assign(slot, gimple_call_lhs(mark))));
    }
    if (!stmt_ends_bb_p(call))
        split_block(gimple_bb(call), call);
    for (edge out : edgesWith(gimple_bb(call)->succs, isOrdinary)) {
        tree mark = make_ssa_name(pointer_sized_int_node);
        gsi_insert_seq_on_edge_immediate(
            out, sequence(gimple_build_assign(mark, slot), buildUnwind(mark)));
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
    gcall *mark = buildMark();
    gimple_stmt_iterator at = gsi_for_stmt(call);
    gsi_insert_before(&at, mark, GSI_SAME_STMT);
    for (edge out : edgesWith(gimple_bb(call)->succs, isExceptional)) {
        gimple_stmt_iterator pad = gsi_last_bb(split_edge(out));
        gsi_insert_after(&pad, buildUnwind(gimple_call_lhs(mark)), GSI_NEW_STMT);
    }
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
