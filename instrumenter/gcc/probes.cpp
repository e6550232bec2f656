#include "instrumenter/gcc/probes.hpp"

namespace instr
{

namespace
{
enum Shared { Enter, Exit, Mark, Unwind, DescriptorType, JumpSwitch, Start, SharedCount };
tree shared[SharedCount];

// The descriptors that no constructor switches on yet. GCC's table of variables keeps them alive.
std::vector<tree> waiting;
} // namespace

const ggc_root_tab probeRoots[] = {
    {static_cast<void *>(shared), SharedCount, sizeof(tree), gt_ggc_mx_tree_node,
     gt_pch_nx_tree_node},
    LAST_GGC_ROOT_TAB,
};

static tree tokenType()
{
    return pointer_sized_int_node;
}

void bindAtLoad(tree function)
{
    if (!lookup_attribute("noplt", DECL_ATTRIBUTES(function)))
        DECL_ATTRIBUTES(function) =
            tree_cons(get_identifier("noplt"), NULL_TREE, DECL_ATTRIBUTES(function));
}

static tree probe(Shared which, const char *name, tree result, tree parameter)
{
    if (shared[which])
        return shared[which];
    tree declaration = build_fn_decl(name, build_function_type_list(result, parameter, NULL_TREE));
    SET_DECL_ASSEMBLER_NAME(declaration, get_identifier(name));
    // As a leaf, a probe needs no edge to a setjmp.
    DECL_ATTRIBUTES(declaration) =
        tree_cons(get_identifier("leaf"), NULL_TREE, DECL_ATTRIBUTES(declaration));
    bindAtLoad(declaration);
    return shared[which] = declaration;
}

static tree textConstant(const std::string &text)
{
    if (text.empty())
        return build_zero_cst(const_ptr_type_node);
    return fold_convert(const_ptr_type_node, build_string_literal(text.size() + 1, text.c_str()));
}

static std::vector<tree> descriptorValues(const Region &region)
{
    std::vector<tree> values;
    for (unsigned byte :
         {1U, unsigned(INSTR_PROBE_ABI), region.role, unsigned(INSTR_PROBE_PARADIGM_COMPILER)})
        values.push_back(build_int_cst(unsigned_char_type_node, byte));
    for (unsigned word : {0U, region.beginLine, region.endLine})
        values.push_back(build_int_cst(unsigned_type_node, word));
    for (const std::string *text : {&region.name, &region.mangledName, &region.file})
        values.push_back(textConstant(*text));
    values.insert(values.end(), regionStateWords, build_zero_cst(long_long_unsigned_type_node));
    return values;
}

static tree descriptorType(const std::vector<tree> &values)
{
    if (shared[DescriptorType])
        return shared[DescriptorType];
    tree fields = NULL_TREE; // last first
    for (tree value : values) {
        tree field = build_decl(BUILTINS_LOCATION, FIELD_DECL, NULL_TREE, TREE_TYPE(value));
        DECL_CHAIN(field) = fields;
        fields = field;
    }
    // The user's -fpack-struct must not change the layout.
    unsigned alignment = maximum_field_alignment;
    maximum_field_alignment = 0;
    tree type = make_node(RECORD_TYPE);
    finish_builtin_struct(type, "instr_region", fields, NULL_TREE);
    maximum_field_alignment = alignment;
    return shared[DescriptorType] = type;
}

static tree descriptor(const Region &region)
{
    std::vector<tree> values = descriptorValues(region);
    tree type = descriptorType(values);
    vec<constructor_elt, va_gc> *elements = nullptr;
    tree field = TYPE_FIELDS(type);
    for (tree value : values) {
        CONSTRUCTOR_APPEND_ELT(elements, field, value);
        field = DECL_CHAIN(field);
    }

    static unsigned serial;
    tree name = get_identifier(("instr.region." + std::to_string(++serial)).c_str());
    tree variable = build_decl(BUILTINS_LOCATION, VAR_DECL, name, type);
    SET_DECL_ASSEMBLER_NAME(variable, name);
    TREE_STATIC(variable) = TREE_ADDRESSABLE(variable) = TREE_USED(variable) = 1;
    DECL_ARTIFICIAL(variable) = DECL_IGNORED_P(variable) = 1;
    // The call graph is final by now, and knows of no reference to the variable.
    DECL_PRESERVE_P(variable) = 1;
    SET_DECL_ALIGN(variable, regionAlignment * BITS_PER_UNIT);
    DECL_USER_ALIGN(variable) = 1;
    DECL_INITIAL(variable) = build_constructor(type, elements);
    TREE_STATIC(DECL_INITIAL(variable)) = 1;
    varpool_node::finalize_decl(variable);
    waiting.push_back(variable);
    return variable;
}

static tree offByte(tree descriptor, bool isVolatile = true)
{
    tree field = TYPE_FIELDS(TREE_TYPE(descriptor));
    tree byte = build3(COMPONENT_REF, TREE_TYPE(field), descriptor, field, NULL_TREE);
    TREE_THIS_VOLATILE(byte) = TREE_SIDE_EFFECTS(byte) = isVolatile;
    return byte;
}

static tree zeroByte()
{
    return build_zero_cst(unsigned_char_type_node);
}

void requestStart()
{
    if (waiting.empty() || shared[Start])
        return;
    // Without a first statement, GCC would find it pure, and drop it.
    tree body = build2(MODIFY_EXPR, unsigned_char_type_node, offByte(waiting.front()), zeroByte());
    cgraph_build_static_cdtor('I', body, startPriority);
    shared[Start] = cgraph_new_nodes.last()->decl;
}

bool completeStart()
{
    if (cfun->decl != shared[Start])
        return false;
    basic_block block = split_edge(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(cfun)));
    gimple_stmt_iterator end = gsi_last_bb(block);
    for (size_t i = 1; i < waiting.size(); i++)
        gsi_insert_after(&end, gimple_build_assign(offByte(waiting[i]), zeroByte()), GSI_NEW_STMT);
    waiting.clear();
    shared[Start] = NULL_TREE;
    return true;
}

void append(basic_block block, gimple *statement, location_t location)
{
    gimple_set_location(statement, location);
    gimple_stmt_iterator end = gsi_last_bb(block);
    gsi_insert_after(&end, statement, GSI_NEW_STMT);
}

// Ends `head` with a test of `value` against `bound`. If it holds, control goes to `target`.
static edge branch(basic_block head, tree_code test, tree value, unsigned bound, basic_block target,
                   profile_probability chance, location_t location)
{
    tree constant = build_int_cst(TREE_TYPE(value), bound);
    append(head, gimple_build_cond(test, value, constant, nullptr, nullptr), location);
    edge otherwise = single_succ_edge(head);
    otherwise->flags = EDGE_FALSE_VALUE;
    otherwise->probability = chance.invert();
    edge taken = make_edge(head, target, EDGE_TRUE_VALUE);
    taken->probability = chance;
    return taken;
}

// Ends `head` with a test of `value` against zero, and returns a block that runs if it holds. That
// block is out of line, because the calls whose cost matters are frequent, and so switched off.
static basic_block rarely(basic_block head, tree_code test, tree value, location_t location)
{
    basic_block join = split_edge(single_succ_edge(head));
    basic_block body = create_empty_bb(head);
    if (current_loops)
        add_bb_to_loop(body, head->loop_father);
    body->count =
        branch(head, test, value, 0, body, profile_probability::very_unlikely(), location)->count();
    make_single_succ_edge(body, join, EDGE_FALLTHRU);
    return body;
}

tree stackSlot(tree type)
{
    tree slot = create_tmp_var(type, "instr_slot");
    TREE_THIS_VOLATILE(slot) = TREE_SIDE_EFFECTS(slot) = 1;
    return slot;
}

// Returns what `place` holds at the end of `block`.
static tree valueOf(tree place, basic_block block, location_t location)
{
    if (TREE_CODE(place) == SSA_NAME)
        return place;
    tree value = make_ssa_name(TYPE_MAIN_VARIANT(TREE_TYPE(place)));
    append(block, gimple_build_assign(value, place), location);
    return value;
}

// Returns the result of `call`, which runs only if the descriptor is switched on, or else 0.
static tree callIfOn(tree descriptor, gcall *call, edge where, location_t location)
{
    basic_block head = split_edge(where);
    basic_block body =
        rarely(head, EQ_EXPR, valueOf(offByte(descriptor), head, location), location);
    gimple_call_set_lhs(call, make_ssa_name(tokenType()));
    append(body, call, location);

    basic_block join = single_succ(body);
    tree token = make_ssa_name(tokenType());
    gphi *choice = create_phi_node(token, join);
    add_phi_arg(choice, build_zero_cst(tokenType()), find_edge(head, join), UNKNOWN_LOCATION);
    add_phi_arg(choice, gimple_call_lhs(call), single_succ_edge(body), UNKNOWN_LOCATION);
    return token;
}

static basic_block callUnlessZero(tree function, tree token, edge where, location_t location)
{
    basic_block head = split_edge(where);
    token = valueOf(token, head, location);
    basic_block body = rarely(head, NE_EXPR, token, location);
    append(body, gimple_build_call(function, 1, token), location);
    return body;
}

static gcall *enterCall(tree descriptor)
{
    tree enter = probe(Enter, "instr_probe_enter", tokenType(), ptr_type_node);
    return gimple_build_call(enter, 1, build_fold_addr_expr(descriptor));
}

tree emitEnter(const Region &region, edge where, location_t location)
{
    tree variable = descriptor(region);
    return callIfOn(variable, enterCall(variable), where, location);
}

profile_probability chanceOfPlainCopy()
{
    return profile_probability::guessed_always().apply_scale(plainOdds, plainOdds + 1);
}

Entry emitFunctionEnter(const Region &region, basic_block plain, location_t location)
{
    tree variable = descriptor(region), token = stackSlot(tokenType());
    basic_block head = split_edge(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(cfun))), calling;
    if (!plain)
        append(head, gimple_build_assign(token, build_zero_cst(tokenType())), location);
    // GCC merges no volatile load into a comparison, and this one is in no loop.
    tree off = valueOf(offByte(variable, false), head, location);
    if (plain) {
        calling = split_edge(single_succ_edge(head));
        branch(head, NE_EXPR, off, 0, plain, chanceOfPlainCopy(), location);
    } else {
        calling = rarely(head, EQ_EXPR, off, location);
    }
    gcall *call = enterCall(variable);
    gimple_call_set_lhs(call, make_ssa_name(tokenType()));
    append(calling, call, location);
    append(calling, gimple_build_assign(token, gimple_call_lhs(call)), location);
    return {token, calling};
}

basic_block emitExit(tree token, edge where, location_t location)
{
    return callUnlessZero(probe(Exit, "instr_probe_exit", void_type_node, tokenType()), token,
                          where, location);
}

void divertIfShallow(tree token, unsigned depth, edge where, basic_block target,
                     location_t location)
{
    basic_block head = split_edge(where);
    edge shallow = branch(head, LE_EXPR, valueOf(token, head, location), depth, target,
                          profile_probability::very_likely(), location);
    target->count = shallow->count();
}

tree emitMark(edge where, location_t location)
{
    // A descriptor that the library never sees, and so never switches off.
    if (!shared[JumpSwitch])
        shared[JumpSwitch] = descriptor({});
    tree mark = probe(Mark, "instr_probe_mark", tokenType(), NULL_TREE);
    return callIfOn(shared[JumpSwitch], gimple_build_call(mark, 0), where, location);
}

void emitUnwind(tree mark, edge where, location_t location)
{
    callUnlessZero(probe(Unwind, "instr_probe_unwind", void_type_node, tokenType()), mark, where,
                   location);
}

edge edgeBefore(gimple *statement)
{
    gimple_stmt_iterator previous = gsi_for_stmt(statement);
    gsi_prev(&previous);
    if (gsi_end_p(previous))
        return split_block_after_labels(gimple_bb(statement));
    return split_block(gimple_bb(statement), gsi_stmt(previous));
}

} // namespace instr
