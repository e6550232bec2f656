#include "trace/seal/left_trees.h"

#include "common/input.h"
#include "common/path.h"
#include "trace/format/layout.h"
#include "trace/read/profile_file.h"

static bool is_defined(const struct instr_run *run, uint32_t process,
                       const struct instr_profile_node *node)
{
    uint32_t id = (uint32_t)node->key, callsite = (uint32_t)(node->key >> 32);
    if (node->kind == INSTR_NODE_QUANTITY)
        return instr_run_map(run, process, INSTR_DEF_ATTRIBUTE, id) != INSTR_NO_ID;
    if (node->kind != INSTR_NODE_REGION)
        return true;
    return instr_run_map(run, process, INSTR_DEF_REGION, id) != INSTR_NO_ID &&
           (!callsite ||
            instr_run_map(run, process, INSTR_DEF_CALLSITE, callsite - 1) != INSTR_NO_ID);
}

static void load(struct instr_left_trees *trees, struct instr_run *run, uint32_t location)
{
    char path[PATH_MAX];
    instr_run_thread_file(run, location, INSTR_PROFILE_SUFFIX, path);
    if (!instr_path_exists(path))
        return;
    uint32_t process = run->trace->locations[location].process;
    uint32_t thread = run->locations.items[location].thread;
    size_t size;
    struct instr_profile_file file = {0};
    char *bytes = instr_read_file(path, INSTR_MAX_PROFILE_SIZE, &size, NULL);
    bool is_sound = bytes && instr_profile_file_check(&file, path, bytes, size, NULL) == 0;
    for (uint32_t i = 0; is_sound && i < file.node_count; i++)
        is_sound = is_defined(run, process, instr_profile_file_node(&file, i));
    if (is_sound && file.header) {
        *instr_map_slot(&trees->by_thread, thread) = (uintptr_t)bytes;
        return;
    }
    free(bytes);
    run->locations.items[location].has_lost_tree = !is_sound;
}

void instr_left_trees_note_losses(struct instr_run *run)
{
    for (uint32_t i = 0; i < run->trace->location_count; i++) {
        if (!run->locations.items[i].has_lost_tree)
            continue;
        run->keeps_journals = true;
        instr_run_note(run, instr_trace_format(
                                run->trace,
                                "The flops, bytes and allocations that rank %u, thread "
                                "%u had summed up are unreadable, and left out.",
                                run->trace->locations[i].process, run->locations.items[i].thread));
    }
}

void instr_left_trees_load(struct instr_left_trees *trees, struct instr_run *run, uint32_t process)
{
    const struct instr_trace_process *threads = &run->trace->processes[process];
    for (uint32_t i = 0; i < threads->location_count; i++)
        load(trees, run, threads->first_location + i);
}

const struct instr_profile_header *instr_left_tree(const struct instr_left_trees *trees,
                                                   uint32_t thread)
{
    const uint64_t *bytes = instr_map_find(&trees->by_thread, thread);
    return bytes ? (const void *)(uintptr_t)*bytes : NULL;
}

void instr_left_trees_free(struct instr_left_trees *trees)
{
    struct instr_map_entry entry;
    for (size_t at = 0; instr_map_next(&trees->by_thread, &at, &entry);)
        free((void *)(uintptr_t)entry.value);
    instr_map_free(&trees->by_thread);
}
