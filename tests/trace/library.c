#include "tests/trace/library.h"

#include "tests/unit.h"

#include "common/random.h"
#include "trace/format/encode.h"
#include "trace/read/storage.h"

/* libotf2's functions and their parameters, from its headers and not from trace/format/records.h.
 */
/* clang-format off */
#define MESSAGE (U32, peer)(COMM, comm)(U32, tag)(U64, bytes)
#define COLLECTIVE (U8, operation)(COMM, comm)(U32, root)(U64, bytes)(U64, bytes_received)
#define RMA_LOCK (WINDOW, window)(U32, peer)(U64, lock_id)
#define TASK (COMM, comm)(U32, creator)(U32, generation)
#define LIBRARY_RECORDS(X) \
    X(BUFFER_FLUSH, BufferFlush, (TIME, stop_time)) \
    X(MEASUREMENT_ON_OFF, MeasurementOnOff, (U8, operation)) \
    X(ENTER, Enter, (REGION, region)) \
    X(LEAVE, Leave, (REGION, region)) \
    X(MPI_SEND, MpiSend, MESSAGE) \
    X(MPI_ISEND, MpiIsend, MESSAGE(U64, request)) \
    X(MPI_ISEND_COMPLETE, MpiIsendComplete, (U64, request)) \
    X(MPI_IRECV_REQUEST, MpiIrecvRequest, (U64, request)) \
    X(MPI_RECV, MpiRecv, MESSAGE) \
    X(MPI_IRECV, MpiIrecv, MESSAGE(U64, request)) \
    X(MPI_REQUEST_TEST, MpiRequestTest, (U64, request)) \
    X(MPI_REQUEST_CANCELLED, MpiRequestCancelled, (U64, request)) \
    X(MPI_COLLECTIVE_BEGIN, MpiCollectiveBegin, ) \
    X(MPI_COLLECTIVE_END, MpiCollectiveEnd, COLLECTIVE) \
    X(OLD_OMP_FORK, OmpFork, (U32, threads)) \
    X(OLD_OMP_TASK_CREATE, OmpTaskCreate, (U64, sequence)) \
    X(OLD_OMP_TASK_SWITCH, OmpTaskSwitch, (U64, sequence)) \
    X(OLD_OMP_TASK_COMPLETE, OmpTaskComplete, (U64, sequence)) \
    X(RMA_WIN_CREATE, RmaWinCreate, (WINDOW, window)) \
    X(RMA_WIN_DESTROY, RmaWinDestroy, (WINDOW, window)) \
    X(RMA_COLLECTIVE_BEGIN, RmaCollectiveBegin, ) \
    X(RMA_COLLECTIVE_END, RmaCollectiveEnd, \
      (U8, operation)(U32, flags)(WINDOW, window)(U32, root)(U64, bytes)(U64, bytes_received)) \
    X(RMA_GROUP_SYNC, RmaGroupSync, (U32, flags)(WINDOW, window)(GROUP, group)) \
    X(RMA_REQUEST_LOCK, RmaRequestLock, RMA_LOCK(U8, lock_type)) \
    X(RMA_ACQUIRE_LOCK, RmaAcquireLock, RMA_LOCK(U8, lock_type)) \
    X(RMA_TRY_LOCK, RmaTryLock, RMA_LOCK(U8, lock_type)) \
    X(RMA_RELEASE_LOCK, RmaReleaseLock, RMA_LOCK) \
    X(RMA_SYNC, RmaSync, (WINDOW, window)(U32, peer)(U8, operation)) \
    X(RMA_WAIT_CHANGE, RmaWaitChange, (WINDOW, window)) \
    X(RMA_PUT, RmaPut, (WINDOW, window)(U32, peer)(U64, bytes)(U64, request)) \
    X(RMA_GET, RmaGet, (WINDOW, window)(U32, peer)(U64, bytes)(U64, request)) \
    X(RMA_ATOMIC, RmaAtomic, \
      (WINDOW, window)(U32, peer)(U8, operation)(U64, bytes)(U64, bytes_received)(U64, request)) \
    X(RMA_OP_COMPLETE_BLOCKING, RmaOpCompleteBlocking, (WINDOW, window)(U64, request)) \
    X(RMA_OP_COMPLETE_NON_BLOCKING, RmaOpCompleteNonBlocking, (WINDOW, window)(U64, request)) \
    X(RMA_OP_TEST, RmaOpTest, (WINDOW, window)(U64, request)) \
    X(RMA_OP_COMPLETE_REMOTE, RmaOpCompleteRemote, (WINDOW, window)(U64, request)) \
    X(THREAD_FORK, ThreadFork, (U8, paradigm)(U32, threads)) \
    X(THREAD_JOIN, ThreadJoin, (U8, paradigm)) \
    X(THREAD_TEAM_BEGIN, ThreadTeamBegin, (COMM, comm)) \
    X(THREAD_TEAM_END, ThreadTeamEnd, (COMM, comm)) \
    X(THREAD_ACQUIRE_LOCK, ThreadAcquireLock, (U8, paradigm)(U32, lock)(U32, order)) \
    X(THREAD_RELEASE_LOCK, ThreadReleaseLock, (U8, paradigm)(U32, lock)(U32, order)) \
    X(THREAD_TASK_CREATE, ThreadTaskCreate, TASK) \
    X(THREAD_TASK_SWITCH, ThreadTaskSwitch, TASK) \
    X(THREAD_TASK_COMPLETE, ThreadTaskComplete, TASK) \
    X(THREAD_CREATE, ThreadCreate, (COMM, comm)(U64, sequence)) \
    X(THREAD_BEGIN, ThreadBegin, (COMM, comm)(U64, sequence)) \
    X(THREAD_WAIT, ThreadWait, (COMM, comm)(U64, sequence)) \
    X(THREAD_END, ThreadEnd, (COMM, comm)(U64, sequence)) \
    X(IO_CREATE_HANDLE, IoCreateHandle, (FILE, file)(U8, operation)(U32, flags)(U32, status)) \
    X(IO_DESTROY_HANDLE, IoDestroyHandle, (FILE, file)) \
    X(IO_OPERATION_BEGIN, IoOperationBegin, \
      (FILE, file)(U8, operation)(U32, flags)(U64, bytes)(U64, request)) \
    X(IO_OPERATION_TEST, IoOperationTest, (FILE, file)(U64, request)) \
    X(IO_OPERATION_ISSUED, IoOperationIssued, (FILE, file)(U64, request)) \
    X(IO_OPERATION_COMPLETE, IoOperationComplete, (FILE, file)(U64, bytes)(U64, request)) \
    X(IO_OPERATION_CANCELLED, IoOperationCancelled, (FILE, file)(U64, request)) \
    X(PROGRAM_END, ProgramEnd, (I64, exit_status)) \
    X(NON_BLOCKING_COLLECTIVE_REQUEST, NonBlockingCollectiveRequest, (U64, request)) \
    X(NON_BLOCKING_COLLECTIVE_COMPLETE, NonBlockingCollectiveComplete, COLLECTIVE(U64, request)) \
    X(COMM_CREATE, CommCreate, (COMM, comm)) \
    X(COMM_DESTROY, CommDestroy, (COMM, comm))

/* EACH(DO, (a, b)(c, d)) is DO(a, b) DO(c, d), for a DO that has the four helpers below. */
#define EACH(DO, pairs) FINISH(DO##_ODD pairs)
#define FINISH(...) FINISH_(__VA_ARGS__)
#define FINISH_(...) __VA_ARGS__##_END

#define PARAMETER_ODD(type, member) , TYPE_##type member PARAMETER_EVEN
#define PARAMETER_EVEN(type, member) , TYPE_##type member PARAMETER_ODD
#define PARAMETER_ODD_END
#define PARAMETER_EVEN_END
#define ARGUMENT_ODD(type, member) , record->member ARGUMENT_EVEN
#define ARGUMENT_EVEN(type, member) , record->member ARGUMENT_ODD
#define ARGUMENT_ODD_END
#define ARGUMENT_EVEN_END
#define STORE_ODD(type, member) record->member = (TYPE_##type)to_index(data, SPACE_##type, member); STORE_EVEN
#define STORE_EVEN(type, member) record->member = (TYPE_##type)to_index(data, SPACE_##type, member); STORE_ODD
#define STORE_ODD_END
#define STORE_EVEN_END
#define DRAW_ODD(type, member) record->member = (TYPE_##type)DRAW_##type; DRAW_EVEN
#define DRAW_EVEN(type, member) record->member = (TYPE_##type)DRAW_##type; DRAW_ODD
#define DRAW_ODD_END
#define DRAW_EVEN_END
#define CHECK_ODD(type, member) assert_int_equal(got->member, expected->member); CHECK_EVEN
#define CHECK_EVEN(type, member) assert_int_equal(got->member, expected->member); CHECK_ODD
#define CHECK_ODD_END
#define CHECK_EVEN_END

typedef uint8_t TYPE_U8;
typedef uint32_t TYPE_U32, TYPE_REGION, TYPE_COMM, TYPE_WINDOW, TYPE_GROUP, TYPE_FILE;
typedef uint64_t TYPE_U64, TYPE_TIME;
typedef int64_t TYPE_I64;

enum {
    PLAIN = -1, SPACE_U8 = PLAIN, SPACE_U32 = PLAIN, SPACE_U64 = PLAIN, SPACE_I64 = PLAIN,
    SPACE_TIME = PLAIN, SPACE_REGION = INSTR_SPACE_REGION, SPACE_COMM = INSTR_SPACE_COMM,
    SPACE_WINDOW = INSTR_SPACE_WINDOW, SPACE_GROUP = INSTR_SPACE_GROUP, SPACE_FILE = INSTR_SPACE_FILE,
};
/* clang-format on */

#pragma GCC diagnostic ignored "-Wdeprecated-declarations" /* the OpenMP records of OTF2 1.0 */

struct listening {
    const struct instr_trace *trace;
    library_listener *listener;
    void *context;
    struct sample sample;
};

static uint64_t to_index(const struct listening *listening, int space, uint64_t id)
{
    const struct instr_trace *trace = listening->trace;
    if (!trace || space == PLAIN)
        return id;
    uint32_t index = instr_id_table_get(&trace->storage->ids[space], id);
    return index == INSTR_NO_ID && space == INSTR_SPACE_REGION ? trace->undefined_region : index;
}

static uint64_t widen(const struct listening *listening, OTF2_Type type, OTF2_AttributeValue value)
{
    switch (type) {
    case OTF2_TYPE_UINT8:
        return value.uint8;
    case OTF2_TYPE_UINT16:
        return value.uint16;
    case OTF2_TYPE_INT8:
        return (uint64_t)value.int8;
    case OTF2_TYPE_INT16:
        return (uint64_t)value.int16;
    case OTF2_TYPE_INT32:
        return (uint64_t)value.int32;
    case OTF2_TYPE_UINT64:
    case OTF2_TYPE_INT64:
    case OTF2_TYPE_DOUBLE:
        return value.uint64;
    case OTF2_TYPE_FLOAT:
        return instr_double_bits(value.float32);
    case OTF2_TYPE_LOCATION:
        return to_index(listening, INSTR_SPACE_LOCATION, value.locationRef);
    case OTF2_TYPE_UINT32:
        return value.uint32;
    case OTF2_TYPE_LOCATION_GROUP:
        return listening->trace ? INSTR_NO_ID : value.uint32;
    default:
        return to_index(listening, type - OTF2_TYPE_STRING + OTF2_MAPPING_STRING, value.uint32);
    }
}

static OTF2_CallbackCode deliver(struct listening *listening, uint8_t kind, uint64_t time,
                                 const OTF2_AttributeList *list)
{
    struct sample *sample = &listening->sample;
    sample->time = time;
    sample->record.kind = kind;
    sample->attribute_count = 0;
    for (uint32_t i = 0; i < OTF2_AttributeList_GetNumberOfElements(list); i++) {
        struct instr_attribute attribute;
        OTF2_AttributeValue value;
        OTF2_AttributeList_GetAttributeByIndex(list, i, &attribute.id, &attribute.type, &value);
        attribute.id = (uint32_t)to_index(listening, INSTR_SPACE_ATTRIBUTE, attribute.id);
        attribute.value = widen(listening, attribute.type, value);
        assert_true(sample->attribute_count < INSTR_COUNT(sample->attributes));
        if (attribute.id != INSTR_NO_ID)
            sample->attributes[sample->attribute_count++] = attribute;
    }
    listening->listener(listening->context, sample);
    sample->value_count = 0;
    return OTF2_CALLBACK_SUCCESS;
}

#define EVENT_PARAMETERS                                                    \
    OTF2_LocationRef location __attribute__((unused)), OTF2_TimeStamp time, \
        uint64_t position __attribute__((unused)), void *data, OTF2_AttributeList *list

#define CALLBACK(KIND, Name, fields)                                             \
    static OTF2_CallbackCode on_##Name(EVENT_PARAMETERS EACH(PARAMETER, fields)) \
    {                                                                            \
        struct instr_record *record __attribute__((unused)) =                    \
            &((struct listening *)data)->sample.record;                          \
        EACH(STORE, fields)                                                      \
        return deliver(data, INSTR_RECORD_##KIND, time, list);                   \
    }
LIBRARY_RECORDS(CALLBACK)

static OTF2_CallbackCode on_metric(EVENT_PARAMETERS, OTF2_MetricRef set, uint8_t count,
                                   const OTF2_Type *types, const OTF2_MetricValue *values)
{
    (void)types;
    struct sample *sample = &((struct listening *)data)->sample;
    sample->record.counter_set = (uint32_t)to_index(data, INSTR_SPACE_COUNTER_SET, set);
    sample->value_count = count;
    memcpy(sample->values, values, count * sizeof *values);
    return deliver(data, INSTR_RECORD_METRIC, time, list);
}

static OTF2_CallbackCode on_program_begin(EVENT_PARAMETERS, OTF2_StringRef name, uint32_t count,
                                          const OTF2_StringRef *arguments)
{
    (void)count, (void)arguments;
    ((struct listening *)data)->sample.record.string =
        (uint32_t)to_index(data, INSTR_SPACE_STRING, name);
    return deliver(data, INSTR_RECORD_PROGRAM_BEGIN, time, list);
}

static void read_local_definitions(OTF2_Reader *reader, uint64_t location)
{
    uint64_t count;
    OTF2_Reader_OpenDefFiles(reader);
    OTF2_DefReader *definitions = OTF2_Reader_GetDefReader(reader, location);
    if (definitions)
        assert_int_equal(OTF2_Reader_ReadAllLocalDefinitions(reader, definitions, &count),
                         OTF2_SUCCESS);
}

uint64_t library_read(const char *anchor, uint64_t location, const struct instr_trace *trace,
                      library_listener *listener, void *context)
{
    OTF2_Reader *reader = OTF2_Reader_Open(anchor);
    assert_non_null(reader);
    OTF2_Reader_SetSerialCollectiveCallbacks(reader);
    OTF2_Reader_SelectLocation(reader, location);
    OTF2_Reader_OpenEvtFiles(reader);
    if (trace)
        read_local_definitions(reader, location);

    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
#define REGISTER(KIND, Name, fields) \
    OTF2_EvtReaderCallbacks_Set##Name##Callback(callbacks, on_##Name);
    LIBRARY_RECORDS(REGISTER)
    OTF2_EvtReaderCallbacks_SetMetricCallback(callbacks, on_metric);
    OTF2_EvtReaderCallbacks_SetProgramBeginCallback(callbacks, on_program_begin);
    struct listening listening = {.trace = trace, .listener = listener, .context = context};
    OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(reader, location);
    assert_non_null(events);
    OTF2_Reader_RegisterEvtCallbacks(reader, events, callbacks, &listening);
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    uint64_t count = 0;
    assert_int_equal(OTF2_Reader_ReadAllLocalEvents(reader, events, &count), OTF2_SUCCESS);
    OTF2_Reader_Close(reader);
    return count;
}

static OTF2_ErrorCode write_record(OTF2_EvtWriter *writer, OTF2_AttributeList *list,
                                   const struct sample *sample)
{
    const struct instr_record *record = &sample->record;
    OTF2_Type types[UINT8_MAX];
    const OTF2_StringRef arguments[100] = {1, 2, 3};
    switch (record->kind) {
#define WRITE(KIND, Name, fields) \
    case INSTR_RECORD_##KIND:     \
        return OTF2_EvtWriter_##Name(writer, list, sample->time EACH(ARGUMENT, fields));
        LIBRARY_RECORDS(WRITE)
    case INSTR_RECORD_METRIC:
        memset(types, OTF2_TYPE_UINT64, sizeof types);
        return OTF2_EvtWriter_Metric(writer, list, sample->time, record->counter_set,
                                     (uint8_t)sample->value_count, types,
                                     (const OTF2_MetricValue *)sample->values);
    default:
        return OTF2_EvtWriter_ProgramBegin(writer, list, sample->time, record->string,
                                           sample->time % INSTR_COUNT(arguments), arguments);
    }
}

void library_write(OTF2_EvtWriter *writer, const struct sample *sample)
{
    OTF2_AttributeList *list = OTF2_AttributeList_New();
    for (uint32_t i = 0; i < sample->attribute_count; i++) {
        const struct instr_attribute *attribute = &sample->attributes[i];
        OTF2_AttributeValue value = {.uint64 = attribute->value};
        if (attribute->type == OTF2_TYPE_FLOAT)
            value.float32 = (float)instr_bits_double(attribute->value);
        OTF2_AttributeList_AddAttribute(list, attribute->id, attribute->type, value);
    }
    assert_int_equal(write_record(writer, list, sample), OTF2_SUCCESS);
    OTF2_AttributeList_Delete(list);
}

/* Every length of number is likely, and so are the two that have an encoding of their own. */
static uint64_t draw(uint64_t *seed, unsigned bits)
{
    unsigned kept = (unsigned)instr_random_below(seed, bits + 8);
    if (kept > bits)
        return kept % 2 ? 0 : UINT64_MAX >> (64 - bits);
    return kept ? instr_random(seed) >> (64 - kept) : 0;
}

static uint32_t draw_id(uint64_t *seed, uint32_t ids)
{
    return (uint32_t)(instr_random(seed) % 2 ? instr_random_below(seed, ids) : draw(seed, 32));
}

static void draw_attributes(struct sample *sample, uint64_t *seed, uint32_t ids)
{
    sample->attribute_count = (uint32_t)instr_random_below(seed, INSTR_MAX_ATTRIBUTES + 1);
    for (uint32_t i = 0; i < sample->attribute_count; i++) {
        uint8_t type = (uint8_t)(1 + instr_random_below(seed, INSTR_TYPE_LAST));
        OTF2_AttributeValue value = {.uint64 = type > INSTR_TYPE_DOUBLE ? draw_id(seed, ids)
                                                                        : draw(seed, 64)};
        if (type == INSTR_TYPE_FLOAT)
            value.float32 = (float)instr_random_fraction(seed);
        sample->attributes[i] = (struct instr_attribute){
            INSTR_BUILTIN_ATTRIBUTE_COUNT + i, type, widen(&(struct listening){0}, type, value)};
    }
}

#define DRAW_U8 draw(seed, 8)
#define DRAW_U32 draw(seed, 32)
#define DRAW_U64 draw(seed, 64)
#define DRAW_I64 draw(seed, 64)
#define DRAW_TIME *time
#define DRAW_REGION draw_id(seed, ids)
#define DRAW_COMM DRAW_REGION
#define DRAW_WINDOW DRAW_REGION
#define DRAW_GROUP DRAW_REGION
#define DRAW_FILE DRAW_REGION

void sample_random(struct sample *sample, uint64_t *seed, uint64_t *time, uint32_t ids)
{
#define KIND_OF(KIND, Name, fields) INSTR_RECORD_##KIND,
    static const uint8_t kinds[] = {LIBRARY_RECORDS(KIND_OF) INSTR_RECORD_METRIC,
                                    INSTR_RECORD_PROGRAM_BEGIN};
    struct instr_record *record = &sample->record;
    *record = (struct instr_record){.kind = kinds[instr_random_below(seed, INSTR_COUNT(kinds))]};
    if (instr_random(seed) % 3 == 0)
        record->kind = instr_random(seed) % 2 ? INSTR_RECORD_ENTER : INSTR_RECORD_LEAVE;
    sample->time = *time += instr_random(seed) % 4 ? instr_random_below(seed, 5000) : 0;
    sample->attribute_count = sample->value_count = 0;
    switch (record->kind) {
#define DRAW_RECORD(KIND, Name, fields) \
    case INSTR_RECORD_##KIND:           \
        EACH(DRAW, fields) break;
        LIBRARY_RECORDS(DRAW_RECORD) /* NOLINT(bugprone-branch-clone) */
    case INSTR_RECORD_METRIC:        /* set n has n + 1 counters */
        record->counter_set = (uint32_t)instr_random_below(seed, INSTR_MAX_COUNTERS);
        while (sample->value_count <= record->counter_set)
            sample->values[sample->value_count++] = draw(seed, 64);
        return;
    default:
        record->string = draw_id(seed, ids);
    }
    if (instr_random(seed) % 8 == 0)
        draw_attributes(sample, seed, ids);
}

static void assert_same_fields(const struct instr_record *got, const struct instr_record *expected)
{
    assert_int_equal(got->kind, expected->kind);
    switch (got->kind) {
#define CHECK_RECORD(KIND, Name, fields) \
    case INSTR_RECORD_##KIND:            \
        EACH(CHECK, fields) break;
        LIBRARY_RECORDS(CHECK_RECORD) /* NOLINT(bugprone-branch-clone) */
    case INSTR_RECORD_METRIC:
        assert_int_equal(got->counter_set, expected->counter_set);
        break;
    default:
        assert_int_equal(got->string, expected->string);
    }
}

void sample_assert_equal(const struct sample *got, const struct sample *expected)
{
    assert_same_fields(&got->record, &expected->record);
    assert_int_equal(got->time, expected->time);
    assert_int_equal(got->attribute_count, expected->attribute_count);
    for (uint32_t i = 0; i < got->attribute_count; i++) {
        assert_int_equal(got->attributes[i].id, expected->attributes[i].id);
        assert_int_equal(got->attributes[i].type, expected->attributes[i].type);
        assert_int_equal(got->attributes[i].value, expected->attributes[i].value);
    }
    assert_int_equal(got->value_count, expected->value_count);
    assert_memory_equal(got->values, expected->values, got->value_count * sizeof *got->values);
}
