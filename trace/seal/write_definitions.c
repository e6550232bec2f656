/* Writes a struct instr_trace through libotf2, in Score-P's conventions. Indices become the ids. */
#include "trace/seal/run.h"

#include "config.h"

#include <otf2/otf2.h>

#include "trace/read/library_errors.h"

#define SAME_NUMBER(ours, theirs) _Static_assert((int)INSTR_##ours == (int)OTF2_##theirs, #ours)
SAME_NUMBER(PARADIGM_MEASUREMENT, PARADIGM_MEASUREMENT_SYSTEM);
SAME_NUMBER(PARADIGM_KOKKOS, PARADIGM_KOKKOS);
SAME_NUMBER(ROLE_POINT2POINT, REGION_ROLE_POINT2POINT);
SAME_NUMBER(ROLE_FILE_IO_METADATA, REGION_ROLE_FILE_IO_METADATA);
SAME_NUMBER(OP_DESTROY_HANDLE_AND_DEALLOCATE, COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE);
SAME_NUMBER(RMA_FETCH_AND_ACCUMULATE, RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE);
SAME_NUMBER(IO_DELETE_ON_CLOSE, IO_STATUS_FLAG_DELETE_ON_CLOSE);
SAME_NUMBER(IO_TRUNCATE, IO_CREATION_FLAG_TRUNCATE);
SAME_NUMBER(COUNTER_ABSOLUTE, METRIC_ABSOLUTE_POINT);
SAME_NUMBER(TYPE_CALLSITE, TYPE_SOURCE_CODE_LOCATION);
SAME_NUMBER(SPACE_CALLSITE, MAPPING_SOURCE_CODE_LOCATION);
SAME_NUMBER(SPACE_FILE, MAPPING_IO_HANDLE);
SAME_NUMBER(LOCATION_METRIC, LOCATION_TYPE_METRIC);

/* The results of single calls go unchecked: any failure reaches instr_otf2_error. */
struct writing {
    const struct instr_trace *trace;
    OTF2_GlobalDefWriter *out;
    struct instr_keys strings;
};

/* Defines a string when it is first used. */
static OTF2_StringRef string(struct writing *writing, const char *text)
{
    size_t count = writing->strings.list.count;
    uint32_t id = instr_keys_add_string(&writing->strings, text);
    if (id == count)
        OTF2_GlobalDefWriter_WriteString(writing->out, id, text);
    return id;
}

static OTF2_AttributeValue string_value(struct writing *writing, const char *text)
{
    return (OTF2_AttributeValue){.stringRef = string(writing, text)};
}

static bool uses_paradigm(const struct instr_trace *trace, uint8_t paradigm)
{
    for (uint32_t i = 0; i < trace->group_count; i++)
        if (trace->groups[i].paradigm == paradigm)
            return true;
    for (uint32_t i = 0; i < trace->region_count; i++)
        if (trace->regions[i].paradigm == paradigm)
            return true;
    return false;
}

static void write_paradigms(struct writing *writing)
{
    static const struct {
        OTF2_Paradigm id;
        OTF2_ParadigmClass class;
        const char *name, *comm_template, *window_template;
    } paradigms[] = {
        {OTF2_PARADIGM_MPI, OTF2_PARADIGM_CLASS_PROCESS, "MPI", "Comm ${id}", "Win ${id}"},
        {OTF2_PARADIGM_OPENMP, OTF2_PARADIGM_CLASS_THREAD_FORK_JOIN, "OpenMP", "Thread team ${id}",
         NULL},
        {OTF2_PARADIGM_PTHREAD, OTF2_PARADIGM_CLASS_THREAD_CREATE_WAIT, "Pthread",
         "Thread contingent ${id}", NULL},
    };
    for (size_t i = 0; i < INSTR_COUNT(paradigms); i++) {
        OTF2_Paradigm id = paradigms[i].id;
        if (!uses_paradigm(writing->trace, id))
            continue;
        OTF2_GlobalDefWriter_WriteParadigm(writing->out, id, string(writing, paradigms[i].name),
                                           paradigms[i].class);
        OTF2_GlobalDefWriter_WriteParadigmProperty(
            writing->out, id, OTF2_PARADIGM_PROPERTY_COMM_NAME_TEMPLATE, OTF2_TYPE_STRING,
            string_value(writing, paradigms[i].comm_template));
        if (paradigms[i].window_template)
            OTF2_GlobalDefWriter_WriteParadigmProperty(
                writing->out, id, OTF2_PARADIGM_PROPERTY_RMA_WIN_NAME_TEMPLATE, OTF2_TYPE_STRING,
                string_value(writing, paradigms[i].window_template));
    }
}

static void write_machine_property(struct writing *writing, const char *name, const char *value)
{
    OTF2_GlobalDefWriter_WriteSystemTreeNodeProperty(
        writing->out, 0, string(writing, name), OTF2_TYPE_STRING, string_value(writing, value));
}

static void write_nodes(struct writing *writing)
{
    const struct instr_trace *trace = writing->trace;
    for (uint32_t i = 0; i < trace->node_count; i++) {
        const struct instr_trace_node *node = &trace->nodes[i];
        OTF2_GlobalDefWriter_WriteSystemTreeNode(writing->out, i, string(writing, node->name),
                                                 string(writing, node->class_name), node->parent);
        OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(writing->out, i,
                                                       node->parent == INSTR_NO_ID
                                                           ? OTF2_SYSTEM_TREE_DOMAIN_MACHINE
                                                           : OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
    }
    for (uint32_t i = 0; i < trace->metadata_count; i++) {
        char *name = instr_format(INSTR_PROPERTY_PREFIX "%s", trace->metadata[i].key);
        write_machine_property(writing, name, trace->metadata[i].value);
        free(name);
    }
    for (uint32_t i = 0; i < trace->note_count; i++)
        write_machine_property(writing, INSTR_NOTE_PROPERTY, trace->notes[i]);
}

/* Zeros and empty texts are left out. */
#define WRITE_PROPERTY(is_given, name, type, value) \
    if (is_given)                                   \
        write(writing->out, id, string(writing, name), type, value);
#define WRITE_NUMBER(member, name)                       \
    WRITE_PROPERTY(from->member, name, OTF2_TYPE_UINT64, \
                   (OTF2_AttributeValue){.uint64 = from->member})
#define WRITE_TEXT(member, name)                                            \
    WRITE_PROPERTY(from->member && from->member[0], name, OTF2_TYPE_STRING, \
                   string_value(writing, from->member))

static void write_placement(struct writing *writing, OTF2_LocationGroupRef id,
                            const struct instr_placement *from)
{
    __auto_type write = OTF2_GlobalDefWriter_WriteLocationGroupProperty;
    INSTR_PLACEMENT_PROPERTIES(WRITE_NUMBER, WRITE_TEXT)
}

static void write_core_use(struct writing *writing, OTF2_LocationRef id,
                           const struct instr_core_use *from)
{
    __auto_type write = OTF2_GlobalDefWriter_WriteLocationProperty;
    INSTR_CORE_USE_PROPERTIES(WRITE_NUMBER, WRITE_TEXT)
}

static void write_processes(struct writing *writing)
{
    const struct instr_trace *trace = writing->trace;
    for (uint32_t i = 0; i < trace->process_count; i++) {
        const struct instr_trace_process *process = &trace->processes[i];
        OTF2_GlobalDefWriter_WriteLocationGroup(writing->out, i, string(writing, process->name),
                                                OTF2_LOCATION_GROUP_TYPE_PROCESS, process->node,
                                                OTF2_UNDEFINED_LOCATION_GROUP);
        write_placement(writing, i, &process->placement);
        if (process->ending == INSTR_ENDED_EXIT && process->ending_code == 0)
            continue;
        OTF2_GlobalDefWriter_WriteLocationGroupProperty(
            writing->out, i, string(writing, INSTR_ENDING_PROPERTY), OTF2_TYPE_UINT8,
            (OTF2_AttributeValue){.uint8 = process->ending});
        OTF2_GlobalDefWriter_WriteLocationGroupProperty(
            writing->out, i, string(writing, INSTR_ENDING_CODE_PROPERTY), OTF2_TYPE_INT32,
            (OTF2_AttributeValue){.int32 = process->ending_code});
        if (process->ending_time)
            OTF2_GlobalDefWriter_WriteLocationGroupProperty(
                writing->out, i, string(writing, INSTR_ENDING_TIME_PROPERTY), OTF2_TYPE_UINT64,
                (OTF2_AttributeValue){.uint64 = process->ending_time});
    }
    for (uint32_t i = 0; i < trace->location_count; i++) {
        const struct instr_trace_location *location = &trace->locations[i];
        OTF2_GlobalDefWriter_WriteLocation(writing->out, location->id,
                                           string(writing, location->name), location->type,
                                           location->event_count, location->process);
        write_core_use(writing, location->id, &location->cores);
    }
}

static void write_programs(struct writing *writing)
{
    const struct instr_trace *trace = writing->trace;
    for (uint32_t i = 0; i < trace->process_count; i++)
        if (trace->processes[i].program)
            OTF2_GlobalDefWriter_WriteLocationGroupProperty(
                writing->out, i, string(writing, INSTR_PROPERTY_PREFIX INSTR_META_PROGRAM),
                OTF2_TYPE_STRING, string_value(writing, trace->processes[i].program));
}

static void write_code(struct writing *writing)
{
    const struct instr_trace *trace = writing->trace;
    for (uint32_t i = 0; i < trace->undefined_region; i++) {
        const struct instr_trace_region *region = &trace->regions[i];
        OTF2_GlobalDefWriter_WriteRegion(
            writing->out, i, string(writing, region->name), string(writing, region->canonical_name),
            string(writing, region->description), region->role, region->paradigm,
            OTF2_REGION_FLAG_NONE, string(writing, region->file), region->begin_line,
            region->end_line);
    }
    for (uint32_t i = 0; i < trace->callsite_count; i++)
        OTF2_GlobalDefWriter_WriteSourceCodeLocation(
            writing->out, i, string(writing, trace->callsites[i].file), trace->callsites[i].line);
    for (uint32_t i = 0; i < trace->attribute_count; i++) {
        const struct instr_trace_attribute *attribute = &trace->attributes[i];
        OTF2_GlobalDefWriter_WriteAttribute(writing->out, i, string(writing, attribute->name),
                                            string(writing, attribute->description),
                                            attribute->type);
    }
}

/* MPI's list holds the masters by rank; every other paradigm's holds all locations in order. */
static uint64_t position_in_list(const struct instr_trace *trace, uint8_t paradigm,
                                 uint32_t location)
{
    return paradigm == INSTR_PARADIGM_MPI ? trace->locations[location].process : location;
}

static void write_groups(struct writing *writing)
{
    const struct instr_trace *trace = writing->trace;
    bool has_list[UINT8_MAX + 1] = {false};
    INSTR_VEC(uint64_t) members = {0};
    for (uint32_t i = 0; i < trace->group_count; i++) {
        const struct instr_trace_group *group = &trace->groups[i];
        bool is_list = !has_list[group->paradigm];
        has_list[group->paradigm] = true;
        instr_vec_resize(&members, group->size);
        for (uint32_t member = 0; member < group->size; member++)
            members.items[member] =
                is_list ? trace->locations[group->locations[member]].id
                        : position_in_list(trace, group->paradigm, group->locations[member]);
        OTF2_GroupType type =
            group->is_self ? OTF2_GROUP_TYPE_COMM_SELF : OTF2_GROUP_TYPE_COMM_GROUP;
        OTF2_GlobalDefWriter_WriteGroup(
            writing->out, i, string(writing, ""), is_list ? OTF2_GROUP_TYPE_COMM_LOCATIONS : type,
            group->paradigm, OTF2_GROUP_FLAG_NONE, group->size, members.items);
    }

    members.count = 0;
    for (uint32_t i = 0; i < trace->undefined_region; i++)
        if (trace->regions[i].throttled)
            instr_vec_push(&members, i);
    if (members.count > 0)
        OTF2_GlobalDefWriter_WriteGroup(
            writing->out, trace->group_count, string(writing, INSTR_THROTTLED_GROUP),
            OTF2_GROUP_TYPE_REGIONS, OTF2_PARADIGM_MEASUREMENT_SYSTEM, OTF2_GROUP_FLAG_NONE,
            (uint32_t)members.count, members.items);
    instr_vec_free(&members);
}

static void write_comms(struct writing *writing)
{
    const struct instr_trace *trace = writing->trace;
    for (uint32_t i = 0; i < trace->comm_count; i++) {
        const struct instr_trace_comm *comm = &trace->comms[i];
        OTF2_StringRef name = string(writing, comm->name);
        if (comm->other_group == INSTR_NO_ID)
            OTF2_GlobalDefWriter_WriteComm(writing->out, i, name, comm->group, comm->parent,
                                           OTF2_COMM_FLAG_NONE);
        else
            OTF2_GlobalDefWriter_WriteInterComm(writing->out, i, name, comm->group,
                                                comm->other_group, comm->parent,
                                                OTF2_COMM_FLAG_NONE);
    }
    for (uint32_t i = 0; i < trace->window_count; i++)
        OTF2_GlobalDefWriter_WriteRmaWin(writing->out, i, string(writing, trace->windows[i].name),
                                         trace->windows[i].comm,
                                         OTF2_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS);
}

/* Defines the paradigm when it is first used. `known` has the ids of POSIX and of MPI-IO. */
static OTF2_IoParadigmRef io_paradigm(struct writing *writing, OTF2_IoParadigmRef known[2],
                                      bool is_mpi)
{
    if (known[is_mpi] != OTF2_UNDEFINED_IO_PARADIGM)
        return known[is_mpi];
    known[is_mpi] = known[!is_mpi] != OTF2_UNDEFINED_IO_PARADIGM;
    OTF2_StringRef identification = string(writing, is_mpi ? "MPI-IO" : "POSIX");
    OTF2_GlobalDefWriter_WriteIoParadigm(
        writing->out, known[is_mpi], identification,
        string(writing, is_mpi ? "MPI-IO" : "POSIX I/O"),
        is_mpi ? OTF2_IO_PARADIGM_CLASS_PARALLEL : OTF2_IO_PARADIGM_CLASS_SERIAL,
        is_mpi ? OTF2_IO_PARADIGM_FLAG_NONE : OTF2_IO_PARADIGM_FLAG_OS, 0, NULL, NULL, NULL);
    return known[is_mpi];
}

static void write_files(struct writing *writing)
{
    const struct instr_trace *trace = writing->trace;
    OTF2_IoParadigmRef paradigms[] = {OTF2_UNDEFINED_IO_PARADIGM, OTF2_UNDEFINED_IO_PARADIGM};
    struct instr_keys paths = {0};
    for (uint32_t i = 0; i < trace->file_count; i++) {
        const struct instr_trace_handle *file = &trace->files[i];
        OTF2_IoParadigmRef paradigm = io_paradigm(writing, paradigms, file->comm != INSTR_NO_ID);
        OTF2_StringRef name = string(writing, file->name);
        size_t count = paths.list.count;
        uint32_t path = instr_keys_add_string(&paths, file->name);
        if (path == count)
            OTF2_GlobalDefWriter_WriteIoRegularFile(writing->out, path, name, 0);
        OTF2_GlobalDefWriter_WriteIoHandle(writing->out, i, name, path, paradigm,
                                           file->was_open ? OTF2_IO_HANDLE_FLAG_PRE_CREATED
                                                          : OTF2_IO_HANDLE_FLAG_NONE,
                                           file->comm, OTF2_UNDEFINED_IO_HANDLE);
        if (file->was_open)
            OTF2_GlobalDefWriter_WriteIoPreCreatedHandleState(writing->out, i, file->access,
                                                              OTF2_IO_STATUS_FLAG_NONE);
    }
    instr_keys_free(&paths);
}

static void write_counters(struct writing *writing)
{
    const struct instr_trace *trace = writing->trace;
    for (uint32_t i = 0; i < trace->counter_count; i++) {
        const struct instr_trace_counter *counter = &trace->counters[i];
        OTF2_GlobalDefWriter_WriteMetricMember(
            writing->out, i, string(writing, counter->name), string(writing, counter->description),
            counter->source, counter->mode, counter->type, OTF2_BASE_DECIMAL, 0,
            string(writing, counter->unit));
    }
    for (uint32_t i = 0; i < trace->counter_set_count; i++)
        OTF2_GlobalDefWriter_WriteMetricClass(
            writing->out, i, (uint8_t)trace->counter_sets[i].size, trace->counter_sets[i].counters,
            OTF2_METRIC_SYNCHRONOUS_STRICT, OTF2_RECORDER_KIND_CPU);
}

static void write_topologies(struct writing *writing)
{
    const struct instr_trace *trace = writing->trace;
    OTF2_CartDimensionRef next_dimension = 0, dimensions[UINT8_MAX];
    for (uint32_t i = 0; i < trace->topology_count; i++) {
        const struct instr_trace_topology *topology = &trace->topologies[i];
        uint8_t count = (uint8_t)topology->dimension_count;
        for (unsigned d = 0; d < count; d++) {
            const struct instr_trace_dimension *dimension = &topology->dimensions[d];
            dimensions[d] = next_dimension++;
            OTF2_GlobalDefWriter_WriteCartDimension(writing->out, dimensions[d],
                                                    string(writing, dimension->name),
                                                    dimension->size, dimension->periodic);
        }
        OTF2_GlobalDefWriter_WriteCartTopology(writing->out, i, string(writing, topology->name),
                                               topology->comm, count, dimensions);
        /* MPI's points come in the order of ranks; the user's lie on a list of all locations. */
        bool is_mpi =
            trace->groups[trace->comms[topology->comm].group].paradigm == INSTR_PARADIGM_MPI;
        for (uint32_t point = 0; point < topology->point_count; point++)
            OTF2_GlobalDefWriter_WriteCartCoordinate(
                writing->out, i, is_mpi ? point : topology->locations[point], count,
                topology->coordinates + (size_t)point * count);
    }
}

static void write_all(const struct instr_trace *trace, OTF2_GlobalDefWriter *out)
{
    struct writing writing = {.trace = trace, .out = out};
    OTF2_GlobalDefWriter_WriteClockProperties(
        out, trace->ticks_per_second, trace->begin, trace->length,
        trace->realtime ? trace->realtime : OTF2_UNDEFINED_TIMESTAMP);
    for (uint32_t i = 0; i < trace->string_count; i++)
        string(&writing, trace->strings[i]);
    write_paradigms(&writing);
    write_nodes(&writing);
    write_processes(&writing);
    write_programs(&writing);
    write_code(&writing);
    write_groups(&writing);
    write_comms(&writing);
    write_files(&writing);
    write_counters(&writing);
    write_topologies(&writing);
    instr_keys_free(&writing.strings);
}

static void set_properties(const struct instr_trace *trace, OTF2_Archive *archive)
{
    static const char *const completeness[] = {
        "OTF2::MPI_COMMUNICATION_COMPLETE", "OTF2::THREAD_FORK_JOIN_EVENT_COMPLETE",
        "OTF2::THREAD_CREATE_WAIT_EVENT_COMPLETE", "OTF2::THREAD_LOCK_EVENT_COMPLETE"};
    bool is_complete = true;
    for (uint32_t i = 0; i < trace->process_count; i++)
        is_complete &= trace->processes[i].ending == INSTR_ENDED_EXIT;
    for (size_t i = 0; i < INSTR_COUNT(completeness); i++)
        OTF2_Archive_SetBoolProperty(archive, completeness[i], is_complete, false);
    OTF2_Archive_SetBoolProperty(archive, "OTF2::PTHREAD_LOCATION_REUSED",
                                 uses_paradigm(trace, INSTR_PARADIGM_PTHREAD), false);
    char *version = instr_format("%u", trace->version);
    OTF2_Archive_SetProperty(archive, INSTR_VERSION_PROPERTY, version, false);
    free(version);
    OTF2_Archive_SetCreator(archive, PACKAGE_STRING);
}

static OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                   void *writer, bool is_final)
{
    (void)data, (void)type, (void)location, (void)writer, (void)is_final;
    return OTF2_FLUSH;
}

static int fail(const struct instr_trace *trace, struct instr_error *err)
{
    return instr_fail(err, trace->directory, 0, "cannot write the definitions: %s",
                      instr_otf2_error() ? instr_otf2_error() : "libotf2 gives no reason");
}

OTF2_Archive *instr_archive_begin(const struct instr_trace *trace, const char *directory,
                                  const char *name, struct instr_error *err)
{
    static const OTF2_FlushCallbacks flush = {.otf2_pre_flush = always_flush};
    instr_otf2_catch_errors();
    OTF2_Archive *archive =
        OTF2_Archive_Open(directory, name, OTF2_FILEMODE_WRITE, trace->storage->event_chunk_size,
                          OTF2_UNDEFINED_UINT64, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    if (archive && OTF2_Archive_SetFlushCallbacks(archive, &flush, NULL) == OTF2_SUCCESS &&
        OTF2_Archive_SetSerialCollectiveCallbacks(archive) == OTF2_SUCCESS)
        return archive;
    fail(trace, err);
    instr_archive_abandon(archive);
    return NULL;
}

int instr_archive_finish(OTF2_Archive *archive, const struct instr_trace *trace,
                         struct instr_error *err)
{
    OTF2_GlobalDefWriter *out = NULL;
    if (OTF2_Archive_SetDefChunkSize(archive, trace->storage->definition_chunk_size) ==
        OTF2_SUCCESS) {
        set_properties(trace, archive);
        out = OTF2_Archive_GetGlobalDefWriter(archive);
    }
    if (out) {
        write_all(trace, out);
        OTF2_Archive_CloseGlobalDefWriter(archive, out); /* the anchor then reuses its memory */
    }
    bool is_closed = OTF2_Archive_Close(archive) == OTF2_SUCCESS;
    return out && is_closed && !instr_otf2_error() ? 0 : fail(trace, err);
}

void instr_archive_abandon(OTF2_Archive *archive)
{
    if (archive)
        OTF2_Archive_Close(archive);
}
