#include "instrumenter/gcc/thrift.hpp"

#include "instrumenter/gcc/probes.hpp"
#include "instrumenter/gcc/survey.hpp"

namespace instr
{

// Assembly may define a label.
static bool canCopy()
{
    std::vector<gimple *> all = allStatements();
    return optimize && optimize_function_for_speed_p(cfun) && !cfun->eh->region_tree &&
           !cfun->calls_setjmp && !cfun->has_nonlocal_label && !cfun->has_forced_label_in_static &&
           std::none_of(all.begin(), all.end(), [](gimple *each) { return is_a<gasm *>(each); });
}

basic_block copyBody(std::set<gimple *> &copied)
{
    if (!canCopy())
        return nullptr;
    // A block without PHI nodes comes first, since the way into it will change.
    std::vector<basic_block> blocks = {split_edge(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(cfun)))};
    basic_block block;
    FOR_EACH_BB_FN(block, cfun)
    {
        if (block != blocks.front())
            blocks.push_back(block);
    }
    if (!can_copy_bbs_p(blocks.data(), blocks.size()))
        return nullptr;

    std::vector<basic_block> copies(blocks.size());
    initialize_original_copy_tables();
    copy_bbs(blocks.data(), blocks.size(), copies.data(), nullptr, 0, nullptr,
             blocks.front()->loop_father, ENTRY_BLOCK_PTR_FOR_FN(cfun), false);
    add_phi_args_after_copy(copies.data(), copies.size(), nullptr);
    free_original_copy_tables();
    scale_bbs_frequencies(copies.data(), copies.size(), chanceOfPlainCopy());
    scale_bbs_frequencies(blocks.data(), blocks.size(), chanceOfPlainCopy().invert());
    for (basic_block copy : copies)
        for (gimple *statement : statementsOf(copy))
            copied.insert(statement);
    return copies.front();
}

static bool isFloat(tree name)
{
    return SCALAR_FLOAT_TYPE_P(TREE_TYPE(name));
}

// No register keeps a floating-point value over a call, so GCC may keep it in memory throughout.
static void addIfWord(std::vector<tree> &values, tree name)
{
    // The address of a result in memory may have only one definition.
    if (!name || SSA_NAME_OCCURS_IN_ABNORMAL_PHI(name) ||
        SSA_NAME_VAR(name) == DECL_RESULT(cfun->decl))
        return;
    tree type = TREE_TYPE(name);
    bool isWord = (POINTER_TYPE_P(type) || INTEGRAL_TYPE_P(type) || isFloat(name)) &&
                  TYPE_PRECISION(type) <= unsigned(POINTER_SIZE);
    auto isAlike = [&](tree other) { return isFloat(other) == isFloat(name); };
    if (isWord && std::count_if(values.begin(), values.end(), isAlike) < mostSpills &&
        std::find(values.begin(), values.end(), name) == values.end())
        values.push_back(name);
}

// Those that `following` uses, or without one the parameters.
static std::vector<tree> valuesFor(gimple *following)
{
    std::vector<tree> values;
    for (tree each = DECL_ARGUMENTS(cfun->decl); each && !following; each = DECL_CHAIN(each))
        if (is_gimple_reg(each))
            addIfWord(values, ssa_default_def(cfun, each));
    if (!following)
        return values;
    ssa_op_iter at;
    tree used;
    FOR_EACH_SSA_TREE_OPERAND(used, following, at, SSA_OP_USE)
    {
        addIfWord(values, used);
    }
    return values;
}

static void renameAll(unsigned how)
{
    mark_virtual_operands_for_renaming(cfun);
    update_ssa(how);
    free_dominance_info(CDI_DOMINATORS);
}

void spillAround(const std::vector<ProbeSite> &sites)
{
    if (!optimize)
        return;
    renameAll(TODO_update_ssa);
    std::map<std::pair<tree, size_t>, tree> slots; // by type and position
    for (const ProbeSite &site : sites) {
        gimple_stmt_iterator start = gsi_after_labels(site.calling);
        location_t location = gimple_location(gsi_stmt(start));
        std::vector<tree> values = valuesFor(site.following);
        for (size_t i = 0; i < values.size(); i++) {
            tree type = TYPE_MAIN_VARIANT(TREE_TYPE(values[i]));
            tree &slot = slots[{type, i}];
            if (!slot)
                slot = stackSlot(type);
            gsi_insert_before(&start, gimple_build_assign(slot, values[i]), GSI_SAME_STMT);

            // A second definition of the value, for which GCC adds the PHI nodes.
            gimple *reload = gimple_build_assign(NULL_TREE, slot);
            gimple_assign_set_lhs(reload, create_new_def_for(values[i], reload, nullptr));
            append(site.calling, reload, location);
        }
    }
    renameAll(TODO_update_ssa_full_phi); // or a parameter gets none
}

} // namespace instr
