/* Reads the system tree, and puts its processes and locations in the order of reader.h. */
#include "trace/read/reading.h"

#include <inttypes.h>

#include "common/text.h"

static OTF2_CallbackCode on_node(void *data, OTF2_SystemTreeNodeRef id, OTF2_StringRef name,
                                 OTF2_StringRef class_name, OTF2_SystemTreeNodeRef parent)
{
    struct instr_reading *reading = data;
    struct instr_trace *trace = reading->trace;
    struct instr_trace_node node = {
        .name = instr_reading_string(reading, name),
        .class_name = instr_reading_string(reading, class_name),
        .parent = instr_reading_lookup(reading, &reading->node_ids, parent),
    };
    if (instr_reading_assign(reading, &reading->node_ids, id, trace->node_count))
        instr_append(trace->nodes, trace->node_count, node);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_node_property(void *data, OTF2_SystemTreeNodeRef node,
                                          OTF2_StringRef name, OTF2_Type type,
                                          OTF2_AttributeValue value)
{
    (void)node;
    struct instr_reading *reading = data;
    struct instr_trace *trace = reading->trace;
    const char *key = instr_reading_string(reading, name);
    if (type != OTF2_TYPE_STRING || !instr_starts_with(key, INSTR_PROPERTY_PREFIX))
        return OTF2_CALLBACK_SUCCESS;
    const char *text = instr_reading_string(reading, value.stringRef);
    if (strcmp(key, INSTR_NOTE_PROPERTY) == 0)
        instr_append(trace->notes, trace->note_count, text);
    else
        instr_append(trace->metadata, trace->metadata_count,
                     {key + strlen(INSTR_PROPERTY_PREFIX), text});
    return OTF2_CALLBACK_SUCCESS;
}

static uint32_t add_process(struct instr_reading *reading, struct instr_trace_process process,
                            uint64_t creator)
{
    process.rank = INSTR_NO_ID;
    process.ending = INSTR_ENDED_EXIT;
    instr_vec_push(&reading->process_creators, creator);
    return instr_append(reading->trace->processes, reading->trace->process_count, process);
}

static OTF2_CallbackCode on_process(void *data, OTF2_LocationGroupRef id, OTF2_StringRef name,
                                    OTF2_LocationGroupType type, OTF2_SystemTreeNodeRef node,
                                    OTF2_LocationGroupRef creator)
{
    struct instr_reading *reading = data;
    struct instr_trace_process process = {
        .name = instr_reading_string(reading, name),
        .node = instr_reading_lookup(reading, &reading->node_ids, node),
        .is_accelerator = type == OTF2_LOCATION_GROUP_TYPE_ACCELERATOR,
    };
    if (instr_reading_assign(reading, &reading->process_ids, id, reading->trace->process_count))
        add_process(reading, process, creator);
    return OTF2_CALLBACK_SUCCESS;
}

#define READ_NUMBER(member, name)                           \
    if (type == OTF2_TYPE_UINT64 && strcmp(key, name) == 0) \
        to->member = value.uint64;
#define READ_TEXT(member, name)                             \
    if (type == OTF2_TYPE_STRING && strcmp(key, name) == 0) \
        to->member = instr_reading_string(reading, value.stringRef);

static OTF2_CallbackCode on_process_property(void *data, OTF2_LocationGroupRef id,
                                             OTF2_StringRef name, OTF2_Type type,
                                             OTF2_AttributeValue value)
{
    struct instr_reading *reading = data;
    const char *key = instr_reading_string(reading, name);
    uint32_t index = instr_id_table_get(&reading->process_ids, id);
    if (index == INSTR_NO_ID)
        return OTF2_CALLBACK_SUCCESS;
    struct instr_trace_process *process = &reading->trace->processes[index];
    if (type == OTF2_TYPE_STRING && strcmp(key, INSTR_PROPERTY_PREFIX INSTR_META_PROGRAM) == 0)
        process->program = instr_reading_string(reading, value.stringRef);
    if (type == OTF2_TYPE_UINT8 && strcmp(key, INSTR_ENDING_PROPERTY) == 0)
        process->ending = value.uint8 < INSTR_ENDING_COUNT ? value.uint8 : INSTR_ENDED_UNKNOWN;
    if (type == OTF2_TYPE_INT32 && strcmp(key, INSTR_ENDING_CODE_PROPERTY) == 0)
        process->ending_code = value.int32;
    if (type == OTF2_TYPE_UINT64 && strcmp(key, INSTR_ENDING_TIME_PROPERTY) == 0)
        process->ending_time = value.uint64;
    struct instr_placement *to = &process->placement;
    INSTR_PLACEMENT_PROPERTIES(READ_NUMBER, READ_TEXT)
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_location(void *data, OTF2_LocationRef id, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef group)
{
    struct instr_reading *reading = data;
    struct instr_trace *trace = reading->trace;
    struct instr_id_table *ids = &trace->storage->ids[INSTR_SPACE_LOCATION];
    if (!instr_reading_assign(reading, ids, id, trace->location_count))
        return OTF2_CALLBACK_SUCCESS;
    bool is_known = type == INSTR_LOCATION_DEVICE || type == INSTR_LOCATION_METRIC;
    instr_append(trace->locations, trace->location_count,
                 {.id = id,
                  .name = instr_reading_string(reading, name),
                  .type = is_known ? type : INSTR_LOCATION_THREAD,
                  .event_count = events == OTF2_UNDEFINED_UINT64 ? 0 : events});
    instr_vec_push(&reading->location_groups, group);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_location_property(void *data, OTF2_LocationRef id, OTF2_StringRef name,
                                              OTF2_Type type, OTF2_AttributeValue value)
{
    struct instr_reading *reading = data;
    const char *key = instr_reading_string(reading, name);
    uint32_t index = instr_id_table_get(&reading->trace->storage->ids[INSTR_SPACE_LOCATION], id);
    if (index == INSTR_NO_ID)
        return OTF2_CALLBACK_SUCCESS;
    struct instr_core_use *to = &reading->trace->locations[index].cores;
    INSTR_CORE_USE_PROPERTIES(READ_NUMBER, READ_TEXT)
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_mpi_list(void *data, OTF2_GroupRef id, OTF2_StringRef name,
                                     OTF2_GroupType type, OTF2_Paradigm paradigm,
                                     OTF2_GroupFlag flags, uint32_t size, const uint64_t *members)
{
    (void)id, (void)name, (void)flags;
    struct instr_reading *reading = data;
    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS && paradigm == OTF2_PARADIGM_MPI &&
        reading->mpi_locations.count == 0)
        for (uint32_t rank = 0; rank < size; rank++)
            instr_vec_push(&reading->mpi_locations, members[rank]);
    return OTF2_CALLBACK_SUCCESS;
}

void instr_reading_want_system(OTF2_GlobalDefReaderCallbacks *callbacks)
{
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(callbacks, on_node);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodePropertyCallback(callbacks, on_node_property);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(callbacks, on_process);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupPropertyCallback(callbacks, on_process_property);
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, on_location);
    OTF2_GlobalDefReaderCallbacks_SetLocationPropertyCallback(callbacks, on_location_property);
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(callbacks, on_mpi_list);
}

static void attach_locations(struct instr_reading *reading)
{
    struct instr_trace *trace = reading->trace;
    for (uint32_t i = 0; i < trace->location_count; i++) {
        struct instr_trace_location *location = &trace->locations[i];
        location->process =
            instr_reading_lookup(reading, &reading->process_ids, reading->location_groups.items[i]);
        if (location->process == INSTR_NO_ID) {
            const char *name =
                instr_trace_format(trace, "Process of location %" PRIu64, location->id);
            struct instr_trace_process process = {.name = name, .node = INSTR_NO_ID};
            location->process = add_process(reading, process, INSTR_NO_ID);
        }
        /* Until the sort, `thread` is the order within the process; 0 is kept for MPI's master. */
        location->thread = ++trace->processes[location->process].location_count;
    }
}

static void attach_processes(struct instr_trace *trace)
{
    uint32_t stand_in = INSTR_NO_ID;
    for (uint32_t i = 0; i < trace->process_count; i++) {
        if (trace->processes[i].node != INSTR_NO_ID)
            continue;
        if (stand_in == INSTR_NO_ID)
            stand_in =
                instr_append(trace->nodes, trace->node_count, {"unknown", "machine", INSTR_NO_ID});
        trace->processes[i].node = stand_in;
    }
}

static void give_ranks(struct instr_reading *reading)
{
    struct instr_trace *trace = reading->trace;
    uint32_t next_rank = trace->mpi_size = (uint32_t)reading->mpi_locations.count;
    for (uint32_t rank = 0; rank < trace->mpi_size; rank++) {
        uint32_t master = instr_id_table_get(&trace->storage->ids[INSTR_SPACE_LOCATION],
                                             reading->mpi_locations.items[rank]);
        if (master == INSTR_NO_ID)
            continue;
        struct instr_trace_process *process = &trace->processes[trace->locations[master].process];
        if (process->rank == INSTR_NO_ID) {
            process->rank = rank;
            trace->locations[master].thread = 0;
        }
    }
    for (uint32_t i = 0; i < trace->process_count; i++) {
        struct instr_trace_process *process = &trace->processes[i];
        if (process->rank != INSTR_NO_ID || process->location_count == 0)
            continue;
        uint32_t creator =
            instr_id_table_get(&reading->process_ids, reading->process_creators.items[i]);
        if (process->is_accelerator && creator != INSTR_NO_ID)
            process->rank = trace->processes[creator].rank;
        if (process->rank == INSTR_NO_ID)
            process->rank = next_rank++;
    }
}

/* Until the sort, `first_location` is a process's position in the file. */
static int compare_processes(const void *left, const void *right)
{
    const struct instr_trace_process *a = left, *b = right;
    if (!a->location_count != !b->location_count)
        return a->location_count ? -1 : 1;
    if (a->is_accelerator != b->is_accelerator)
        return a->is_accelerator ? 1 : -1;
    if (a->rank != b->rank)
        return INSTR_COMPARE(a->rank, b->rank);
    return INSTR_COMPARE(a->first_location, b->first_location);
}

static int compare_locations(const void *left, const void *right)
{
    const struct instr_trace_location *a = left, *b = right;
    if (a->process != b->process)
        return INSTR_COMPARE(a->process, b->process);
    return a->type != b->type ? INSTR_COMPARE(a->type, b->type)
                              : INSTR_COMPARE(a->thread, b->thread);
}

/* Also drops the processes that have no location. */
static void sort_processes(struct instr_trace *trace)
{
    for (uint32_t i = 0; i < trace->process_count; i++)
        trace->processes[i].first_location = i;
    qsort(trace->processes, trace->process_count, sizeof *trace->processes, compare_processes);

    uint32_t *new_index = instr_alloc(trace->process_count, sizeof *new_index);
    uint32_t kept = 0, first_location = 0;
    for (; kept < trace->process_count && trace->processes[kept].location_count > 0; kept++) {
        struct instr_trace_process *process = &trace->processes[kept];
        new_index[process->first_location] = kept;
        process->first_location = first_location;
        first_location += process->location_count;
    }
    trace->process_count = kept;
    for (uint32_t i = 0; i < trace->location_count; i++)
        trace->locations[i].process = new_index[trace->locations[i].process];
    free(new_index);
}

void instr_reading_sort_system(struct instr_reading *reading)
{
    struct instr_trace *trace = reading->trace;
    attach_locations(reading);
    attach_processes(trace);
    give_ranks(reading);
    sort_processes(trace);
    qsort(trace->locations, trace->location_count, sizeof *trace->locations, compare_locations);
    for (uint32_t i = 0; i < trace->location_count; i++) {
        struct instr_trace_location *location = &trace->locations[i];
        location->thread = i - trace->processes[location->process].first_location;
        instr_id_table_set(&trace->storage->ids[INSTR_SPACE_LOCATION], location->id, i);
    }
}
