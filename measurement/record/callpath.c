#include "measurement/api/callpath.h"

#include "measurement/api/define.h"
#include "measurement/record/callers.h"
#include "measurement/record/hold.h"
#include "measurement/record/quantities.h"
#include "measurement/record/tree.h"
#include "measurement/record/visit.h"
#include "trace/write/sums.h"

#include <stdio.h>

/* A path that only continues another is that other one. */
static instr_callpath path_of(const struct instr_thread *thread, uint32_t node)
{
    if (node && instr_tree_node(&thread->tree, node)->kind == INSTR_NODE_CONTINUED)
        return instr_tree_node(&thread->tree, node)->key;
    return instr_profile_path(thread->number, node);
}

static uint32_t node_of(struct instr_thread *thread, instr_callpath path)
{
    if (!path)
        return 0;
    return instr_tree_child(thread, 0, INSTR_NODE_CONTINUED, path);
}

static uint32_t current_node(struct instr_thread *thread)
{
    uint32_t node = instr_tree_current(thread);
    return thread->idle_callers ? thread->frames[instr_true_depth(thread)].node : node;
}

instr_callpath instr_callpath_current(void)
{
    struct instr_thread *thread = instr_thread_claim(INSTR_TO_LOOK);
    if (!thread)
        return 0;
    instr_callpath path = path_of(thread, current_node(thread));
    instr_thread_release(thread);
    return path;
}

void instr_callpath_continue(instr_callpath path)
{
    if (instr_process.is_forked || instr_thread_is_inherited(instr_own_thread()))
        return;
    struct instr_thread *thread = instr_thread_claim(INSTR_TO_BEGIN | INSTR_TO_WRITE);
    if (!thread)
        return;
    thread->frames[INSTR_ROOT_DEPTH].node = node_of(thread, path);
    instr_thread_release(thread);
}

uint32_t instr_quantity_define(const char *name, const char *unit, const char *description)
{
    char text[1024];
    snprintf(text, sizeof text, "[%s] %s", unit, description ? description : "");
    return instr_define(&(struct instr_definition){.kind = INSTR_DEF_ATTRIBUTE,
                                                   .attribute = {name, text, INSTR_TYPE_DOUBLE}});
}

static uint32_t node_outside_regions(struct instr_thread *thread)
{
    static struct instr_region outside = INSTR_REGION_INIT(
        "(outside all regions)", INSTR_ROLE_FUNCTION, INSTR_PARADIGM_NONE, 0, NULL, 0, 0);
    const struct instr_known_region *known = instr_region_resolve(thread, &outside);
    return known ? instr_tree_child(thread, 0, INSTR_NODE_REGION, known->id) : 0;
}

static struct instr_thread *claim_to_add(uint32_t quantity)
{
    bool is_child = instr_process.is_forked || instr_thread_is_inherited(instr_own_thread());
    if (quantity == INSTR_NO_ID || (is_child && quantity >= INSTR_BUILTIN_ATTRIBUTE_COUNT))
        return NULL;
    return instr_thread_claim(INSTR_TO_BEGIN);
}

static void add_and_release(struct instr_thread *thread, uint32_t node, uint32_t quantity,
                            double value)
{
    if (!node)
        node = node_outside_regions(thread);
    if (node)
        instr_tree_add_quantity(thread, node, quantity, value);
    instr_thread_release(thread);
}

void instr_quantity_add(uint32_t quantity, double value)
{
    struct instr_thread *thread = claim_to_add(quantity);
    if (thread)
        add_and_release(thread, current_node(thread), quantity, value);
}

void instr_quantity_add_at(instr_callpath path, uint32_t quantity, double value)
{
    struct instr_thread *thread = instr_process.is_forked ? NULL : claim_to_add(quantity);
    if (thread)
        add_and_release(thread, node_of(thread, path), quantity, value);
}

static const struct instr_profile_header *held_tree(void *writing_thread, uint32_t number)
{
    const struct instr_thread *own = writing_thread;
    if (own->number == number)
        return own->tree.header;
    for (struct instr_thread *thread = NULL; instr_next_held(&thread);)
        if (thread->number == number)
            return thread->tree.header;
    return NULL;
}

static void write_visit(void *writing_thread, const struct instr_record *record,
                        const struct instr_attribute *attributes, size_t count)
{
    struct instr_thread *thread = writing_thread;
    if (instr_make_room(thread, thread->last_time))
        instr_write_visit_fully(thread, record->kind, record->region, attributes, count,
                                thread->depth);
}

void instr_quantities_write(struct instr_thread *thread)
{
    instr_sums_write(&(struct instr_sum_writer){thread, held_tree, write_visit}, thread->number, 0);
}
