#include "trace/read/storage.h"

#include <stdarg.h>

/* An array up to this id costs 4 MiB at most, however sparse the ids are. */
enum { SMALL_ID_LIMIT = 1 << 20 };

void instr_id_table_set(struct instr_id_table *table, uint64_t id, uint32_t index)
{
    if (id >= SMALL_ID_LIMIT && id > table->small.count) {
        *instr_map_slot(&table->large, id) = index;
        return;
    }
    while (table->small.count <= id)
        instr_vec_push(&table->small, INSTR_NO_ID);
    table->small.items[id] = index;
}

void instr_id_table_free(struct instr_id_table *table)
{
    instr_vec_free(&table->small);
    instr_map_free(&table->large);
}

struct instr_trace *instr_trace_new(void)
{
    struct instr_trace *trace = instr_alloc(1, sizeof *trace);
    trace->storage = instr_alloc(1, sizeof *trace->storage);
    trace->anchor = trace->directory = trace->creator = "";
#define ADD_ATTRIBUTE(NAME, type, name, meaning) \
    instr_append(trace->attributes, trace->attribute_count, {name, meaning, INSTR_TYPE_##type});
    INSTR_BUILTIN_ATTRIBUTES(ADD_ATTRIBUTE)
    return trace;
}

const char *instr_trace_text(struct instr_trace *trace, const char *text)
{
    return instr_keys_intern(&trace->storage->texts, text ? text : "");
}

const char *instr_trace_format(struct instr_trace *trace, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = instr_vformat(format, arguments);
    va_end(arguments);
    const char *kept = instr_trace_text(trace, text);
    free(text);
    return kept;
}

void *instr_trace_alloc(struct instr_trace *trace, size_t count, size_t size)
{
    void *block = instr_alloc(count, size);
    instr_vec_push(&trace->storage->blocks, block);
    return block;
}

void instr_topology_add_point(struct instr_trace_topology *topology, uint32_t location,
                              const uint32_t *position)
{
    size_t size = topology->dimension_count * sizeof *position;
    if (size == 0)
        return;
    topology->coordinates = instr_grow_by_one(topology->coordinates, topology->point_count, size);
    memcpy((char *)topology->coordinates + topology->point_count * size, position, size);
    instr_append(topology->locations, topology->point_count, location);
}

void instr_trace_add_undefined_region(struct instr_trace *trace)
{
    const char *name = "(undefined region)";
    trace->undefined_region =
        instr_append(trace->regions, trace->region_count,
                     {.name = name, .canonical_name = name, .description = "", .file = ""});
}

const char *instr_trace_metadata(const struct instr_trace *trace, const char *key)
{
    for (uint32_t i = 0; i < trace->metadata_count; i++)
        if (strcmp(trace->metadata[i].key, key) == 0)
            return trace->metadata[i].value;
    return NULL;
}

static void free_storage(struct instr_trace_storage *storage)
{
    for (int space = 0; space < INSTR_SPACE_COUNT; space++)
        instr_id_table_free(&storage->ids[space]);
    instr_keys_free(&storage->texts);
    instr_vec_each (block, &storage->blocks)
        free(*block);
    instr_vec_free(&storage->blocks);
    free(storage);
}

void instr_trace_close(struct instr_trace *trace)
{
    if (!trace)
        return;
    for (uint32_t i = 0; i < trace->topology_count; i++) {
        free(trace->topologies[i].locations);
        free(trace->topologies[i].coordinates);
    }
    void *arrays[] = {
        trace->regions,         trace->callsites,        trace->nodes,
        trace->processes,       trace->locations,        trace->groups,
        trace->comms,           trace->windows,          trace->files,
        trace->topologies,      trace->counters,         trace->counter_sets,
        trace->attributes,      trace->metadata,         (void *)trace->notes,
        (void *)trace->strings, (void *)trace->warnings,
    };
    for (size_t i = 0; i < INSTR_COUNT(arrays); i++)
        free(arrays[i]);
    free_storage(trace->storage);
    free(trace);
}
