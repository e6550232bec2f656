/* Unites the call trees of a process's threads. */
#include "result/profile/conversion.h"

#include "common/vec.h"
#include "result/frame.h"

#define UNPLACED (CUBE_NONE - 1)
#define UNDER_WAY (CUBE_NONE - 2)

struct node_name {
    uint32_t thread, index;
};

uint32_t profile_region_of(const struct profile_process *process,
                           const struct instr_profile_node *node)
{
    uint32_t region =
        instr_run_map(process->run, process->index, INSTR_DEF_REGION, (uint32_t)node->key);
    return region == INSTR_NO_ID ? process->trace->undefined_region : region;
}

static cube_id *cnode_of(const struct profile_process *process, struct node_name name)
{
    return &process->locations[name.thread].cnodes[name.index];
}

static const struct instr_profile_node *node_of(const struct profile_process *process,
                                                struct node_name name)
{
    return instr_profile_file_node(&process->locations[name.thread].file, name.index);
}

/* A path into a file that was lost ends at the root. */
static struct node_name above(const struct profile_process *process, struct node_name name)
{
    const struct instr_profile_node *node = node_of(process, name);
    if (node->kind != INSTR_NODE_CONTINUED)
        return (struct node_name){name.thread, node->parent};
    struct node_name other = {instr_profile_path_thread(node->key),
                              instr_profile_path_node(node->key)};
    bool exists = other.thread < process->location_count &&
                  other.index < process->locations[other.thread].file.node_count;
    return exists ? other : (struct node_name){name.thread, 0};
}

static cube_id place_below(const struct profile_process *process,
                           const struct instr_profile_node *node, cube_id parent)
{
    if (node->kind != INSTR_NODE_REGION)
        return parent;
    uint32_t region = profile_region_of(process, node);
    if (process->trace->regions[region].throttled && parent != CUBE_NONE)
        return parent;

    uint32_t local_site = (uint32_t)(node->key >> 32);
    uint32_t site =
        local_site ? instr_run_map(process->run, process->index, INSTR_DEF_CALLSITE, local_site - 1)
                   : INSTR_NO_ID;
    return frame_add_call(process->cube, process->trace, parent, region, site);
}

/* Climbs to a node that has its place, and places those on the way. Damaged files may hold a cycle.
 */
static void place(const struct profile_process *process, struct node_name name)
{
    INSTR_VEC(struct node_name) way = {0};
    for (; *cnode_of(process, name) == UNPLACED; name = above(process, name)) {
        *cnode_of(process, name) = UNDER_WAY;
        instr_vec_push(&way, name);
    }
    cube_id parent = *cnode_of(process, name) == UNDER_WAY ? CUBE_NONE : *cnode_of(process, name);
    for (size_t i = way.count; i > 0; i--) {
        parent = place_below(process, node_of(process, way.items[i - 1]), parent);
        *cnode_of(process, way.items[i - 1]) = parent;
    }
    instr_vec_free(&way);
}

void profile_place_nodes(struct profile_process *process)
{
    for (uint32_t thread = 0; thread < process->location_count; thread++) {
        struct profile_location *location = &process->locations[thread];
        location->cnodes = instr_alloc(location->file.node_count, sizeof *location->cnodes);
        for (uint32_t index = 0; index < location->file.node_count; index++)
            location->cnodes[index] = index == 0 ? CUBE_NONE : UNPLACED;
    }
    for (uint32_t thread = 0; thread < process->location_count; thread++)
        for (uint32_t index = 1; index < process->locations[thread].file.node_count; index++)
            place(process, (struct node_name){thread, index});
}
