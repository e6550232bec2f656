#include "tools/offload/join.h"

#include "common/path.h"
#include "tools/offload/evidence.h"

enum { DIRECTIVE_LINES = 4 }; /* a loop starts within so many lines of its OpenMP directive */

static bool is_construct(const struct cube_region *region)
{
    return strcmp(region->paradigm, "openmp") == 0;
}

static bool is_same_file(const char *a, const char *b)
{
    return strcmp(instr_path_base(a), instr_path_base(b)) == 0;
}

/* A parallel region's only worksharing loop, or else the construct itself. NULL if it has several,
 * since no one loop then does its work. */
static const struct cube_region *directive_of_loop(const struct shares *shares, cube_id construct)
{
    const struct cube *cube = shares->cube;
    const struct cube_region *found = NULL;
    for (cube_id at = shares->first_node[construct]; at != CUBE_NONE; at = shares->next_node[at]) {
        for (cube_id child = cube->cnodes[at].links.first_child; child != CUBE_NONE;
             child = cube->cnodes[child].links.next_sibling) {
            const struct cube_region *region = &cube->regions[cube->cnodes[child].region];
            if (!is_construct(region) || strcmp(region->role, "loop") != 0)
                continue;
            if (found && found != region)
                return NULL;
            found = region;
        }
    }
    return found ? found : &cube->regions[construct];
}

static uint32_t end_before(const struct cube_region *directive, uint32_t end, const char *file,
                           uint32_t line)
{
    bool is_between = line > directive->begin_line && line < end;
    return is_between && is_same_file(file, directive->file) ? line : end;
}

/* The first line that cannot start the directive's loop. Most runtimes do not say where a construct
 * ends, but it has ended where the next function or construct begins. */
static uint32_t end_of_directive(const struct footprint_run *run, const struct shares *shares,
                                 const struct cube_region *directive)
{
    uint32_t end = directive->begin_line + DIRECTIVE_LINES;
    if (directive->end_line > directive->begin_line && directive->end_line < end)
        end = directive->end_line + 1;
    for (cube_id id = 0; id < shares->cube->region_count; id++) {
        const struct cube_region *other = &shares->cube->regions[id];
        if (shares->kinds[id] == (is_construct(other) ? NODE_LOOP : NODE_FUNCTION))
            end = end_before(directive, end, other->file, other->begin_line);
    }
    instr_vec_each (other, &run->regions)
        if (other->kind == FOOTPRINT_FUNCTION)
            end = end_before(directive, end, other->file, other->line);
    return end;
}

static const struct footprint_region *loop_of_construct(const struct footprint_run *run,
                                                        const struct shares *shares, cube_id id)
{
    const struct cube_region *directive = directive_of_loop(shares, id);
    if (!directive)
        return NULL;
    uint32_t end = end_of_directive(run, shares, directive);
    const struct footprint_region *nearest = NULL;
    instr_vec_each (loop, &run->regions) {
        if (loop->kind == FOOTPRINT_LOOP && loop->in_team && loop->line >= directive->begin_line &&
            loop->line < end && is_same_file(loop->file, directive->file)) {
            nearest = loop;
            end = loop->line;
        }
    }
    return nearest;
}

const struct footprint_region *join_region(const struct footprint_run *run,
                                           const struct shares *shares, cube_id id)
{
    const struct cube_region *region = &shares->cube->regions[id];
    return is_construct(region)
               ? loop_of_construct(run, shares, id)
               : footprint_find(run, region->name, region->file, region->begin_line);
}

static bool has_child(const struct shares *shares, cube_id cnode, enum node_kind kind)
{
    const struct cube_cnode *nodes = shares->cube->cnodes;
    for (cube_id at = nodes[cnode].links.first_child; at != CUBE_NONE;
         at = nodes[at].links.next_sibling)
        if (shares->kinds[nodes[at].region] == kind)
            return true;
    return false;
}

/* Whether one launch runs a call of it. If not, the kernels lie further down, or it has no loop. */
static bool is_kernel(const struct shares *shares, cube_id cnode,
                      const struct footprint_region *footprint)
{
    const struct cube_region *region = &shares->cube->regions[shares->cube->cnodes[cnode].region];
    bool has_loops = has_child(shares, cnode, NODE_LOOP);
    if (is_construct(region))
        return strcmp(region->role, "loop") == 0 || !has_loops;
    if (!footprint)
        return evidence_is_blas(region);
    const struct footprint_region *loop = evidence_main_loop(footprint);
    if (loop->kind == FOOTPRINT_FUNCTION || has_loops)
        return false;
    if (!has_child(shares, cnode, NODE_FUNCTION))
        return true;
    bool is_its_own = loop == footprint || strcmp(loop->function, footprint->name) == 0;
    return is_its_own && !evidence_is_in_order(loop->dependence);
}

/* Returns whether the call path is a kernel. */
static bool add_kernel(struct kernels *kernels, const struct footprint_run *run,
                       const struct shares *shares, cube_id cnode)
{
    cube_id region = shares->cube->cnodes[cnode].region;
    if (shares->kinds[region] > NODE_LOOP)
        return false;
    const struct footprint_region *footprint = join_region(run, shares, region);
    if (!is_kernel(shares, cnode, footprint))
        return false;
    struct share share = share_of_path(shares, cnode);
    kernels->launches += share.calls;
    double parts = is_construct(&shares->cube->regions[region]) ? share.threads : 1;
    if (footprint && footprint->calls > 0)
        kernels->streamed += ((double)footprint->total.read + (double)footprint->total.written) /
                             (double)footprint->calls * share.calls * parts;
    return true;
}

struct kernels join_kernels(const struct footprint_run *run, const struct shares *shares,
                            cube_id region)
{
    const struct cube *cube = shares->cube;
    struct kernels kernels = {0};
    for (cube_id top = shares->first_node[region]; top != CUBE_NONE; top = shares->next_node[top]) {
        uint32_t kernel_depth = UINT32_MAX;
        for (cube_id at = top; at != CUBE_NONE && !shares->is_repeated[top];
             at = cube_next_cnode(cube, at, top)) {
            uint32_t depth = cube->cnodes[at].links.depth;
            if (depth <= kernel_depth)
                kernel_depth = add_kernel(&kernels, run, shares, at) ? depth : UINT32_MAX;
        }
    }
    return kernels;
}
