#include "trace/read/profile_file.h"

#include "trace/format/encode.h"

#include <stdbool.h>

static int check_nodes(const struct instr_profile_file *file, const char *name,
                       struct instr_error *err)
{
    for (uint32_t index = 0; index < file->node_count; index++) {
        const struct instr_profile_node *node = instr_profile_file_node(file, index);
        bool is_sound =
            index == 0
                ? node->kind == INSTR_NODE_ROOT
                : node->kind > INSTR_NODE_ROOT && node->kind <= INSTR_NODE_QUANTITY &&
                      node->parent < index &&
                      instr_profile_file_node(file, node->parent)->kind != INSTR_NODE_QUANTITY;
        if (!is_sound)
            return instr_fail(err, name, 0, "call path %u is damaged", index);
    }
    return 0;
}

int instr_profile_file_check(struct instr_profile_file *file, const char *name, const void *bytes,
                             size_t size, struct instr_error *err)
{
    *file = (struct instr_profile_file){0};
    const struct instr_profile_header *header = bytes;
    /* A process that is killed before its first write leaves an empty file, or zeros. */
    if (size == 0 || (size >= sizeof *header && header->magic == 0))
        return 0;
    if (size < sizeof *header || header->magic != INSTR_PROFILE_MAGIC)
        return instr_fail(err, name, 0, "not a thread's profile");
    if (header->version == 0 || header->version > INSTR_PROFILE_VERSION)
        return instr_fail(err, name, 0, "has format version %u, but this instr reads version %u",
                          header->version, INSTR_PROFILE_VERSION);
    if (header->counter_count > INSTR_MAX_COUNTERS)
        return instr_fail(err, name, 0, "claims %u counters", header->counter_count);
    size_t whole_nodes = (size - sizeof *header) / instr_profile_node_size(header->counter_count);
    if (header->node_count > whole_nodes)
        return instr_fail(err, name, 0, "is cut off after %zu of its %u call paths", whole_nodes,
                          header->node_count);

    struct instr_profile_file checked = {header, header->node_count};
    if (check_nodes(&checked, name, err) < 0)
        return -1;
    *file = checked;
    return 0;
}
