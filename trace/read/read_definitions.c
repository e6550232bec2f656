/* Turns each global definition other than the system tree's into its plain struct. */
#include "trace/read/reading.h"

uint32_t instr_reading_lookup(struct instr_reading *reading, const struct instr_id_table *table,
                              uint64_t id)
{
    uint32_t index = instr_id_table_get(table, id);
    reading->undefined_references += index == INSTR_NO_ID && id != OTF2_UNDEFINED_UINT32;
    return index;
}

bool instr_reading_assign(struct instr_reading *reading, struct instr_id_table *table, uint64_t id,
                          uint32_t index)
{
    if (instr_id_table_get(table, id) != INSTR_NO_ID) {
        reading->duplicates++;
        return false;
    }
    instr_id_table_set(table, id, index);
    return true;
}

static uint32_t lookup(struct instr_reading *reading, enum instr_space space, uint64_t id)
{
    return instr_reading_lookup(reading, &reading->trace->storage->ids[space], id);
}

static bool assign(struct instr_reading *reading, enum instr_space space, uint64_t id,
                   uint32_t index)
{
    return instr_reading_assign(reading, &reading->trace->storage->ids[space], id, index);
}

const char *instr_reading_string(struct instr_reading *reading, OTF2_StringRef id)
{
    uint32_t index = lookup(reading, INSTR_SPACE_STRING, id);
    return index == INSTR_NO_ID ? "" : reading->trace->strings[index];
}

static OTF2_CallbackCode on_string(void *data, OTF2_StringRef id, const char *text)
{
    struct instr_reading *reading = data;
    struct instr_trace *trace = reading->trace;
    if (assign(reading, INSTR_SPACE_STRING, id, trace->string_count))
        instr_append(trace->strings, trace->string_count, instr_trace_text(trace, text));
    return OTF2_CALLBACK_SUCCESS;
}

void instr_reading_want_strings(OTF2_GlobalDefReaderCallbacks *callbacks)
{
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(callbacks, on_string);
}

static OTF2_CallbackCode on_clock(void *data, uint64_t resolution, uint64_t offset, uint64_t length,
                                  uint64_t realtime)
{
    struct instr_trace *trace = ((struct instr_reading *)data)->trace;
    trace->ticks_per_second = resolution;
    trace->begin = offset;
    trace->length = length;
    trace->realtime = realtime == OTF2_UNDEFINED_TIMESTAMP ? 0 : realtime;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_region(void *data, OTF2_RegionRef id, OTF2_StringRef name,
                                   OTF2_StringRef canonical_name, OTF2_StringRef description,
                                   OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                   OTF2_RegionFlag flags, OTF2_StringRef file, uint32_t begin_line,
                                   uint32_t end_line)
{
    (void)flags;
    struct instr_reading *reading = data;
    struct instr_trace_region region = {
        .name = instr_reading_string(reading, name),
        .canonical_name = instr_reading_string(reading, canonical_name),
        .description = instr_reading_string(reading, description),
        .file = instr_reading_string(reading, file),
        .begin_line = begin_line == OTF2_UNDEFINED_UINT32 ? 0 : begin_line,
        .end_line = end_line == OTF2_UNDEFINED_UINT32 ? 0 : end_line,
        .role = role,
        .paradigm = paradigm,
    };
    if (!*region.canonical_name)
        region.canonical_name = region.name;
    if (assign(reading, INSTR_SPACE_REGION, id, reading->trace->region_count)) {
        instr_append(reading->trace->regions, reading->trace->region_count, region);
        instr_vec_push(&reading->region_ids, id);
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_callsite(void *data, OTF2_SourceCodeLocationRef id, OTF2_StringRef file,
                                     uint32_t line)
{
    struct instr_reading *reading = data;
    struct instr_trace *trace = reading->trace;
    if (assign(reading, INSTR_SPACE_CALLSITE, id, trace->callsite_count))
        instr_append(trace->callsites, trace->callsite_count,
                     {instr_reading_string(reading, file), line});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_attribute(void *data, OTF2_AttributeRef id, OTF2_StringRef name,
                                      OTF2_StringRef description, OTF2_Type type)
{
    struct instr_reading *reading = data;
    struct instr_trace *trace = reading->trace;
    struct instr_trace_attribute attribute = {instr_reading_string(reading, name),
                                              instr_reading_string(reading, description), type};
    uint32_t index = trace->attribute_count;
    for (uint32_t builtin = 0; builtin < INSTR_BUILTIN_ATTRIBUTE_COUNT; builtin++)
        if (strcmp(trace->attributes[builtin].name, attribute.name) == 0)
            index = builtin;
    if (assign(reading, INSTR_SPACE_ATTRIBUTE, id, index) && index == trace->attribute_count)
        instr_append(trace->attributes, trace->attribute_count, attribute);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_counter(void *data, OTF2_MetricMemberRef id, OTF2_StringRef name,
                                    OTF2_StringRef description, OTF2_MetricType source,
                                    OTF2_MetricMode mode, OTF2_Type type, OTF2_Base base,
                                    int64_t exponent, OTF2_StringRef unit)
{
    struct instr_reading *reading = data;
    struct instr_trace *trace = reading->trace;
    struct instr_trace_counter counter = {
        .name = instr_reading_string(reading, name),
        .description = instr_reading_string(reading, description),
        .unit = instr_reading_string(reading, unit),
        .source = source,
        .mode = mode,
        .type = type == OTF2_TYPE_INT64 || type == OTF2_TYPE_DOUBLE ? type : INSTR_TYPE_UINT64,
    };
    if (exponent != 0)
        counter.unit = instr_trace_format(trace, "%d^%lld %s", base == OTF2_BASE_BINARY ? 2 : 10,
                                          (long long)exponent, counter.unit);
    if (instr_reading_assign(reading, &reading->counter_ids, id, trace->counter_count))
        instr_append(trace->counters, trace->counter_count, counter);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_dimension(void *data, OTF2_CartDimensionRef id, OTF2_StringRef name,
                                      uint32_t size, OTF2_CartPeriodicity periodic)
{
    struct instr_reading *reading = data;
    if (instr_reading_assign(reading, &reading->dimension_ids, id, reading->dimensions.count))
        instr_vec_push(&reading->dimensions, {instr_reading_string(reading, name), size, periodic});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_path(void *data, OTF2_IoFileRef id, OTF2_StringRef name,
                                 OTF2_SystemTreeNodeRef scope)
{
    (void)scope;
    struct instr_reading *reading = data;
    if (instr_reading_assign(reading, &reading->path_ids, id, reading->paths.count))
        instr_vec_push(&reading->paths, instr_reading_string(reading, name));
    return OTF2_CALLBACK_SUCCESS;
}

void instr_reading_want_independent(OTF2_GlobalDefReaderCallbacks *callbacks)
{
    OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(callbacks, on_clock);
    OTF2_GlobalDefReaderCallbacks_SetRegionCallback(callbacks, on_region);
    OTF2_GlobalDefReaderCallbacks_SetSourceCodeLocationCallback(callbacks, on_callsite);
    OTF2_GlobalDefReaderCallbacks_SetAttributeCallback(callbacks, on_attribute);
    OTF2_GlobalDefReaderCallbacks_SetMetricMemberCallback(callbacks, on_counter);
    OTF2_GlobalDefReaderCallbacks_SetCartDimensionCallback(callbacks, on_dimension);
    OTF2_GlobalDefReaderCallbacks_SetIoRegularFileCallback(callbacks, on_path);
    OTF2_GlobalDefReaderCallbacks_SetIoDirectoryCallback(callbacks, on_path);
}

static void mark_throttled(struct instr_reading *reading, uint32_t size, const uint64_t *members)
{
    for (uint32_t i = 0; i < size; i++) {
        uint32_t region = lookup(reading, INSTR_SPACE_REGION, members[i]);
        if (region != INSTR_NO_ID)
            reading->trace->regions[region].throttled = true;
    }
}

/* A COMM_GROUP's members are positions in its paradigm's list; other groups' are location ids. */
static uint32_t member_location(struct instr_reading *reading, OTF2_GroupType type,
                                OTF2_Paradigm paradigm, uint64_t member)
{
    if (type != OTF2_GROUP_TYPE_COMM_GROUP)
        return lookup(reading, INSTR_SPACE_LOCATION, member);
    uint32_t list = reading->paradigm_lists[paradigm];
    if (list > 0 && member < reading->trace->groups[list - 1].size)
        return reading->trace->groups[list - 1].locations[member];
    reading->undefined_references++;
    return INSTR_NO_ID;
}

static OTF2_CallbackCode on_group(void *data, OTF2_GroupRef id, OTF2_StringRef name,
                                  OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
                                  uint32_t size, const uint64_t *members)
{
    (void)flags;
    struct instr_reading *reading = data;
    struct instr_trace *trace = reading->trace;
    if (type == OTF2_GROUP_TYPE_REGIONS &&
        strcmp(instr_reading_string(reading, name), INSTR_THROTTLED_GROUP) == 0)
        mark_throttled(reading, size, members);
    if (type == OTF2_GROUP_TYPE_REGIONS || type == OTF2_GROUP_TYPE_METRIC ||
        !assign(reading, INSTR_SPACE_GROUP, id, trace->group_count))
        return OTF2_CALLBACK_SUCCESS;

    bool is_self = type == OTF2_GROUP_TYPE_COMM_SELF;
    if (is_self)
        size = 0;
    uint32_t *locations = instr_trace_alloc(trace, size, sizeof *locations);
    for (uint32_t i = 0; i < size; i++)
        locations[i] = member_location(reading, type, paradigm, members[i]);
    instr_append(trace->groups, trace->group_count, {paradigm, is_self, size, locations});
    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS && !reading->paradigm_lists[paradigm])
        reading->paradigm_lists[paradigm] = trace->group_count;
    return OTF2_CALLBACK_SUCCESS;
}

static uint32_t group_or_empty(struct instr_reading *reading, OTF2_GroupRef id)
{
    uint32_t group = lookup(reading, INSTR_SPACE_GROUP, id);
    if (group != INSTR_NO_ID)
        return group;
    return instr_append(reading->trace->groups, reading->trace->group_count, {0});
}

static OTF2_CallbackCode add_comm(struct instr_reading *reading, OTF2_CommRef id,
                                  OTF2_StringRef name, OTF2_GroupRef group, uint32_t other_group,
                                  OTF2_CommRef parent)
{
    struct instr_trace *trace = reading->trace;
    struct instr_trace_comm comm = {
        .name = instr_reading_string(reading, name),
        .group = group_or_empty(reading, group),
        .other_group = other_group,
        .parent = instr_id_table_get(&trace->storage->ids[INSTR_SPACE_COMM], parent),
    };
    if (assign(reading, INSTR_SPACE_COMM, id, trace->comm_count))
        instr_append(trace->comms, trace->comm_count, comm);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_comm(void *data, OTF2_CommRef id, OTF2_StringRef name,
                                 OTF2_GroupRef group, OTF2_CommRef parent, OTF2_CommFlag flags)
{
    (void)flags;
    return add_comm(data, id, name, group, INSTR_NO_ID, parent);
}

static OTF2_CallbackCode on_inter_comm(void *data, OTF2_CommRef id, OTF2_StringRef name,
                                       OTF2_GroupRef group, OTF2_GroupRef other_group,
                                       OTF2_CommRef parent, OTF2_CommFlag flags)
{
    (void)flags;
    return add_comm(data, id, name, group, group_or_empty(data, other_group), parent);
}

static OTF2_CallbackCode on_window(void *data, OTF2_RmaWinRef id, OTF2_StringRef name,
                                   OTF2_CommRef comm, OTF2_RmaWinFlag flags)
{
    (void)flags;
    struct instr_reading *reading = data;
    struct instr_trace_handle window = {instr_reading_string(reading, name),
                                        .comm = lookup(reading, INSTR_SPACE_COMM, comm)};
    if (assign(reading, INSTR_SPACE_WINDOW, id, reading->trace->window_count))
        instr_append(reading->trace->windows, reading->trace->window_count, window);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_file(void *data, OTF2_IoHandleRef id, OTF2_StringRef name,
                                 OTF2_IoFileRef path_id, OTF2_IoParadigmRef paradigm,
                                 OTF2_IoHandleFlag flags, OTF2_CommRef comm,
                                 OTF2_IoHandleRef parent)
{
    (void)paradigm, (void)flags, (void)parent;
    struct instr_reading *reading = data;
    uint32_t path = instr_reading_lookup(reading, &reading->path_ids, path_id);
    struct instr_trace_handle file = {
        .name =
            path == INSTR_NO_ID ? instr_reading_string(reading, name) : reading->paths.items[path],
        .comm = lookup(reading, INSTR_SPACE_COMM, comm),
        .is_file = path != INSTR_NO_ID,
    };
    if (assign(reading, INSTR_SPACE_FILE, id, reading->trace->file_count))
        instr_append(reading->trace->files, reading->trace->file_count, file);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_counter_set(void *data, OTF2_MetricRef id, uint8_t size,
                                        const OTF2_MetricMemberRef *members,
                                        OTF2_MetricOccurrence occurrence, OTF2_RecorderKind kind)
{
    (void)kind;
    struct instr_reading *reading = data;
    struct instr_trace *trace = reading->trace;
    uint32_t *counters = instr_trace_alloc(trace, size, sizeof *counters);
    for (unsigned i = 0; i < size; i++) {
        counters[i] = instr_reading_lookup(reading, &reading->counter_ids, members[i]);
        if (counters[i] == INSTR_NO_ID)
            return OTF2_CALLBACK_SUCCESS;
    }
    if (assign(reading, INSTR_SPACE_COUNTER_SET, id, trace->counter_set_count))
        instr_append(trace->counter_sets, trace->counter_set_count,
                     {size, counters, occurrence == OTF2_METRIC_SYNCHRONOUS_STRICT});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_counter_instance(void *data, OTF2_MetricRef id, OTF2_MetricRef set_id,
                                             OTF2_LocationRef recorder, OTF2_MetricScope scope_kind,
                                             uint64_t scope)
{
    (void)recorder, (void)scope_kind, (void)scope;
    struct instr_reading *reading = data;
    struct instr_trace *trace = reading->trace;
    uint32_t set = lookup(reading, INSTR_SPACE_COUNTER_SET, set_id);
    if (set != INSTR_NO_ID &&
        assign(reading, INSTR_SPACE_COUNTER_SET, id, trace->counter_set_count))
        instr_append(trace->counter_sets, trace->counter_set_count,
                     {trace->counter_sets[set].size, trace->counter_sets[set].counters, false});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_topology(void *data, OTF2_CartTopologyRef id, OTF2_StringRef name,
                                     OTF2_CommRef comm, uint8_t count,
                                     const OTF2_CartDimensionRef *dimensions)
{
    struct instr_reading *reading = data;
    struct instr_trace *trace = reading->trace;
    struct instr_trace_topology topology = {
        .name = instr_reading_string(reading, name),
        .comm = lookup(reading, INSTR_SPACE_COMM, comm),
        .dimension_count = count,
        .dimensions = instr_trace_alloc(trace, count, sizeof *topology.dimensions),
    };
    for (unsigned i = 0; i < count; i++) {
        uint32_t dimension = instr_reading_lookup(reading, &reading->dimension_ids, dimensions[i]);
        if (dimension == INSTR_NO_ID)
            return OTF2_CALLBACK_SUCCESS;
        topology.dimensions[i] = reading->dimensions.items[dimension];
    }
    if (topology.comm != INSTR_NO_ID &&
        instr_reading_assign(reading, &reading->topology_ids, id, trace->topology_count))
        instr_append(trace->topologies, trace->topology_count, topology);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_coordinate(void *data, OTF2_CartTopologyRef id, uint32_t rank,
                                       uint8_t count, const uint32_t *position)
{
    struct instr_reading *reading = data;
    struct instr_trace *trace = reading->trace;
    uint32_t index = instr_reading_lookup(reading, &reading->topology_ids, id);
    if (index == INSTR_NO_ID)
        return OTF2_CALLBACK_SUCCESS;
    struct instr_trace_topology *topology = &trace->topologies[index];
    const struct instr_trace_group *group = &trace->groups[trace->comms[topology->comm].group];
    bool fits = count == topology->dimension_count && rank < group->size &&
                group->locations[rank] != INSTR_NO_ID;
    for (unsigned i = 0; fits && i < count; i++)
        fits = position[i] < topology->dimensions[i].size;
    if (fits)
        instr_topology_add_point(topology, group->locations[rank], position);
    return OTF2_CALLBACK_SUCCESS;
}

void instr_reading_want_dependent(OTF2_GlobalDefReaderCallbacks *callbacks)
{
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(callbacks, on_group);
    OTF2_GlobalDefReaderCallbacks_SetCommCallback(callbacks, on_comm);
    OTF2_GlobalDefReaderCallbacks_SetInterCommCallback(callbacks, on_inter_comm);
    OTF2_GlobalDefReaderCallbacks_SetRmaWinCallback(callbacks, on_window);
    OTF2_GlobalDefReaderCallbacks_SetIoHandleCallback(callbacks, on_file);
    OTF2_GlobalDefReaderCallbacks_SetMetricClassCallback(callbacks, on_counter_set);
    OTF2_GlobalDefReaderCallbacks_SetMetricInstanceCallback(callbacks, on_counter_instance);
    OTF2_GlobalDefReaderCallbacks_SetCartTopologyCallback(callbacks, on_topology);
    OTF2_GlobalDefReaderCallbacks_SetCartCoordinateCallback(callbacks, on_coordinate);
}
