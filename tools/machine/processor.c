#include "tools/machine/processor.h"

#include <hwloc.h>
#include <sched.h>
#include <stdio.h>
#include <sys/utsname.h>

static void find_cores(struct processor *processor, hwloc_topology_t topology)
{
    hwloc_bitmap_t allowed = instr_checked(hwloc_bitmap_alloc());
    hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_THREAD);
    for (int cpu = -1; (cpu = hwloc_bitmap_next(allowed, cpu)) >= 0;) {
        hwloc_obj_t thread = hwloc_get_pu_obj_by_os_index(topology, (unsigned)cpu);
        hwloc_obj_t core =
            thread ? hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, thread) : NULL;
        if (thread)
            instr_vec_push(&processor->cpus, cpu);
        if (core)
            hwloc_bitmap_andnot(allowed, allowed, core->cpuset);
    }
    hwloc_bitmap_free(allowed);
}

/* Climbs from the first core, past its caches, to its package. */
static void find_caches_and_name(struct processor *processor, hwloc_topology_t topology)
{
    hwloc_obj_t part = hwloc_get_pu_obj_by_os_index(topology, (unsigned)processor->cpus.items[0]);
    for (; part; part = part->parent) {
        const char *model = hwloc_obj_get_info_by_name(part, "CPUModel");
        if (model)
            snprintf(processor->name, sizeof processor->name, "%s", model);
        if (!hwloc_obj_type_is_dcache(part->type) || part->attr->cache.size == 0)
            continue;
        int cores = hwloc_get_nbobjs_inside_cpuset_by_type(topology, part->cpuset, HWLOC_OBJ_CORE);
        instr_vec_push(&processor->caches, {(int)part->attr->cache.depth, part->attr->cache.size,
                                            cores > 0 ? (unsigned)cores : 1});
    }
}

void processor_describe(struct processor *processor)
{
    struct utsname system;
    *processor = (struct processor){0};
    snprintf(processor->name, sizeof processor->name, "%s",
             uname(&system) == 0 ? system.machine : "unknown");
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) < 0)
        instr_out_of_memory();
    /* Cores that this job may not use share the caches all the same. */
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM);
    if (hwloc_topology_load(topology) == 0)
        find_cores(processor, topology);
    if (processor->cpus.count > 0)
        find_caches_and_name(processor, topology);
    else
        instr_vec_push(&processor->cpus, sched_getcpu());
    hwloc_topology_destroy(topology);
}

void processor_free(struct processor *processor)
{
    instr_vec_free(&processor->cpus);
    instr_vec_free(&processor->caches);
}
