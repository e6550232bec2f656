/* Holds the encoder and the decoder against libotf2, and the decoder against cut files. */
#include "tests/trace/scratch.h"

#include <glob.h>
#include <stdio.h>

#include "common/random.h"
#include "tests/generator/writer.h"
#include "tests/trace/library.h"
#include "trace/seal/recover.h"

enum {
    IDS = 300, /* some take two bytes */
    START = 1000000000,
    SHARED_TRACES = 21,
};

/* Returns what instr_decoder_next does. */
static int decode_sample(struct instr_decoder *decoder, struct sample *sample)
{
    struct instr_event event = {0};
    struct instr_error err;
    int rc = instr_decoder_next(decoder, &event, &err);
    if (rc <= 0)
        return rc;
    sample->time = event.time;
    sample->record = event.record;
    sample->attribute_count = event.attribute_count;
    sample->value_count = event.record.kind == INSTR_RECORD_METRIC ? event.value_count : 0;
    for (uint32_t i = 0; i < sample->attribute_count; i++)
        sample->attributes[i] = event.attributes[i];
    for (uint32_t i = 0; i < sample->value_count; i++)
        sample->values[i] = event.values[i];
    return 1;
}

struct following {
    struct instr_decoder decoder;
    uint64_t count;
};

static int decode_known_sample(struct following *following, struct sample *sample)
{
    int rc;
    while ((rc = decode_sample(&following->decoder, sample)) > 0) {
        following->count++;
        if (instr_record_name(sample->record.kind))
            break;
    }
    return rc;
}

static void compare_with_decoder(void *context, const struct sample *expected)
{
    struct sample got;
    assert_int_equal(decode_known_sample(context, &got), 1);
    sample_assert_equal(&got, expected);
}

static struct instr_trace *open_trace(const char *path)
{
    struct instr_error err;
    struct instr_trace *trace = instr_trace_open(path, &err);
    if (!trace)
        fail_msg("%s", err.text);
    return trace;
}

/* Returns the number of events. A `window` of 0 is the usual one. */
static uint64_t assert_decoder_agrees(const char *path, size_t window)
{
    struct instr_trace *trace = open_trace(path);
    uint64_t total = 0;
    for (uint32_t i = 0; i < trace->location_count; i++) {
        struct following following = {0};
        struct sample rest;
        assert_int_equal(instr_decoder_open(&following.decoder, trace, i, NULL), 0);
        if (window)
            instr_decoder_limit_window(&following.decoder, window);
        uint64_t count = library_read(trace->anchor, trace->locations[i].id, trace,
                                      compare_with_decoder, &following);
        assert_int_equal(decode_known_sample(&following, &rest), 0);
        assert_int_equal(following.count, count);
        instr_decoder_close(&following.decoder);
        total += count;
    }
    instr_trace_close(trace);
    return total;
}

static void encode_sample(struct writer_thread *thread, const struct sample *sample)
{
    const struct instr_record *record = &sample->record;
    uint8_t *at = writer_cursor(thread), *end;
    bool is_same = sample->time == thread->last_time && thread->used > INSTR_CHUNK_HEADER_SIZE;
    uint64_t time = is_same ? INSTR_SAME_TIME : sample->time;
    bool is_probe = !is_same && sample->attribute_count == 0 && record->region != INSTR_NO_ID;
    if (record->kind == INSTR_RECORD_METRIC)
        end =
            instr_encode_metric(at, time, record->counter_set, sample->values, sample->value_count);
    else if (is_probe && record->kind == INSTR_RECORD_ENTER)
        end = instr_encode_enter(at, time, instr_pack_region(record->region));
    else if (is_probe && record->kind == INSTR_RECORD_LEAVE)
        end = instr_encode_leave(at, time, instr_pack_region(record->region));
    else if (sample->attribute_count == 0)
        end = instr_encode_record(at, time, record);
    else
        end =
            instr_encode_attributed(at, time, record, sample->attributes, sample->attribute_count);

    /* A kill here must find nothing but zeros after the event. */
    static const uint8_t zeros[16];
    assert_in_range(end - at, 1, INSTR_MAX_EVENT_SIZE - sizeof zeros);
    assert_memory_equal(end, zeros, sizeof zeros);
    writer_advance(thread, end, sample->time);
}

static void define_some_of_each(struct writer_process *process)
{
    uint32_t counters[INSTR_MAX_COUNTERS];
    for (uint32_t i = 0; i < IDS; i++) {
        char name[16];
        snprintf(name, sizeof name, "n%u", i);
        writer_define(process, (struct instr_definition){INSTR_DEF_REGION, .region.name = name});
        if (i >= INSTR_MAX_COUNTERS)
            continue;
        counters[i] = writer_define(
            process, (struct instr_definition){INSTR_DEF_COUNTER, .counter.name = name});
        writer_define(process, (struct instr_definition){INSTR_DEF_COUNTER_SET,
                                                         .counter_set = {i + 1, counters}});
        writer_define(process, (struct instr_definition){INSTR_DEF_STRING, .string = name});
        writer_define(process,
                      (struct instr_definition){INSTR_DEF_ATTRIBUTE,
                                                .attribute = {name, "", INSTR_TYPE_UINT64}});
        writer_define(process, (struct instr_definition){INSTR_DEF_CALLSITE,
                                                         .callsite = {"a.c", .line = i % 50}});
    }
}

struct stream {
    uint64_t seed, time;
};

static void encode_stream(const char *directory, struct stream stream, unsigned count)
{
    char experiment[PATH_MAX];
    writer_claim(directory, experiment);
    struct writer_process *process = writer_start(experiment, 0, 0);
    define_some_of_each(process);
    struct sample sample;
    for (unsigned i = 0; i < count; i++) {
        sample_random(&sample, &stream.seed, &stream.time, IDS);
        encode_sample(writer_thread(process, 0), &sample);
    }
    writer_end(process, WRITER_EXITS);
    struct instr_recovery recovery;
    assert_int_equal(instr_recover(directory, &(struct instr_recover_options){0}, &recovery, NULL),
                     0);
}

static void compare_with_stream(void *context, const struct sample *got)
{
    struct stream *stream = context;
    struct sample expected;
    sample_random(&expected, &stream->seed, &stream->time, IDS);
    sample_assert_equal(got, &expected);
}

TEST(libotf2_reads_what_we_encode)
{
    enum { EVENTS = 100000 }; /* three chunks */
    for (uint64_t seed = 1; seed <= 3; seed++) {
        struct stream stream = {seed, START};
        encode_stream("run", stream, EVENTS);
        assert_int_equal(library_read("run/trace.otf2", 0, NULL, compare_with_stream, &stream),
                         EVENTS);
        assert_int_equal(assert_decoder_agrees("run", 0), EVENTS);
        instr_path_remove_tree("run");
    }
}

static OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                   void *writer, bool is_final)
{
    (void)data, (void)type, (void)location, (void)writer, (void)is_final;
    return OTF2_FLUSH;
}

/* Global ids that are far apart, and not in order. */
static uint32_t sparse_id(uint32_t number)
{
    return number % 3 ? 7 * number : 4000000000u - number;
}

static void write_global_definitions(OTF2_GlobalDefWriter *out, const uint64_t locations[3])
{
    OTF2_MetricMemberRef counters[INSTR_MAX_COUNTERS];
    OTF2_GlobalDefWriter_WriteString(out, 0, "name");
    for (unsigned i = 0; i < 3; i++)
        OTF2_GlobalDefWriter_WriteLocation(out, locations[i], 0, OTF2_LOCATION_TYPE_CPU_THREAD, 0,
                                           OTF2_UNDEFINED_LOCATION_GROUP);
    OTF2_GlobalDefWriter_WriteGroup(out, 0, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, 0,
                                    3, locations);
    for (uint32_t i = 0; i < IDS; i++) {
        OTF2_GlobalDefWriter_WriteRegion(out, sparse_id(i), 0, 0, 0, OTF2_REGION_ROLE_FUNCTION,
                                         OTF2_PARADIGM_USER, 0, 0, i, i);
        OTF2_GlobalDefWriter_WriteComm(out, sparse_id(i), 0, 0, OTF2_UNDEFINED_COMM, 0);
        OTF2_GlobalDefWriter_WriteRmaWin(out, 2 * i, 0, sparse_id(i), 0);
        OTF2_GlobalDefWriter_WriteAttribute(out, i, 0, 0, OTF2_TYPE_UINT64);
    }
    for (uint32_t i = 0; i < INSTR_MAX_COUNTERS; i++) {
        counters[i] = i;
        OTF2_GlobalDefWriter_WriteMetricMember(out, i, 0, 0, 0, 0, OTF2_TYPE_UINT64, 0, 0, 0);
        OTF2_GlobalDefWriter_WriteMetricClass(out, i, (uint8_t)(i + 1), counters, 0, 0);
    }
}

/* The first location has dense tables, the second sparse ones, the third none. */
static void write_local_definitions(OTF2_DefWriter *out, unsigned number, uint64_t *seed)
{
    if (number == 2)
        return;
    OTF2_IdMap *map = OTF2_IdMap_Create(number ? OTF2_ID_MAP_SPARSE : OTF2_ID_MAP_DENSE, IDS);
    for (uint32_t id = 0; id < IDS; id += 1 + number)
        OTF2_IdMap_AddIdPair(map, id, sparse_id((uint32_t)instr_random_below(seed, IDS + 10)));
    OTF2_DefWriter_WriteMappingTable(out, OTF2_MAPPING_REGION, map);
    OTF2_DefWriter_WriteMappingTable(out, OTF2_MAPPING_COMM, map);
    OTF2_IdMap_Free(map);
    for (uint64_t i = 1; i <= 2 + 2 * number; i++)
        OTF2_DefWriter_WriteClockOffset(out, START + i * 10000000,
                                        (int64_t)instr_random_below(seed, 200000) - 100000, 0);
}

static uint64_t write_with_library(uint64_t seed)
{
    enum { EVENTS = 30000 };
    static const uint64_t locations[] = {UINT64_C(5) << 32, 3, 1000000};
    static const OTF2_FlushCallbacks flush = {.otf2_pre_flush = always_flush};
    OTF2_Archive *archive =
        OTF2_Archive_Open("run", "other", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                          OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flush, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    for (unsigned number = 0; number < INSTR_COUNT(locations); number++) {
        OTF2_EvtWriter *events = OTF2_Archive_GetEvtWriter(archive, locations[number]);
        uint64_t time = START;
        for (unsigned i = 0; i < EVENTS; i += 10) {
            struct sample sample;
            for (unsigned known = 0; known < 9; known++) {
                sample_random(&sample, &seed, &time, IDS);
                library_write(events, &sample);
            }
            OTF2_EvtWriter_ParameterInt(events, NULL, time, 1, -5); /* a kind that we skip */
        }
        write_local_definitions(OTF2_Archive_GetDefWriter(archive, locations[number]), number,
                                &seed);
    }
    write_global_definitions(OTF2_Archive_GetGlobalDefWriter(archive), locations);
    assert_int_equal(OTF2_Archive_Close(archive), OTF2_SUCCESS);
    return INSTR_COUNT(locations) * EVENTS;
}

TEST(we_decode_what_libotf2_writes)
{
    for (uint64_t seed = 1; seed <= 3; seed++) {
        uint64_t count = write_with_library(seed);
        assert_int_equal(assert_decoder_agrees("run", seed == 3 ? 1000 : 0), count);
        instr_path_remove_tree("run");
    }
}

TEST(we_agree_with_libotf2_on_the_traces_of_others)
{
    char *pattern = instr_format("%s/traces/*/*.otf2", need_shared());
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    free(pattern);
    assert_true(found.gl_pathc >= SHARED_TRACES);
    for (size_t i = 0; i < found.gl_pathc; i++)
        assert_true(assert_decoder_agrees(found.gl_pathv[i], 0) > 0);
    globfree(&found);
}

TEST(nothing_beyond_a_cut_counts)
{
    enum { EVENTS = 80 };
    static struct sample whole[EVENTS];
    uint64_t ends[EVENTS];
    encode_stream("run", (struct stream){7, START}, EVENTS);
    struct instr_trace *trace = open_trace("run");
    struct instr_decoder decoder;
    assert_int_equal(instr_decoder_open(&decoder, trace, 0, NULL), 0);
    for (unsigned i = 0; i < EVENTS; i++) {
        assert_int_equal(decode_sample(&decoder, &whole[i]), 1);
        ends[i] = instr_decoder_offset(&decoder);
    }
    instr_decoder_close(&decoder);

    for (uint64_t size = ends[EVENTS - 1] + 1; size-- > 0;) {
        struct sample sample;
        assert_int_equal(truncate("run/trace/0.evt", (off_t)size), 0);
        assert_int_equal(instr_decoder_open(&decoder, trace, 0, NULL), 0);
        for (unsigned i = 0; i < EVENTS && ends[i] <= size; i++) {
            assert_int_equal(decode_sample(&decoder, &sample), 1);
            sample_assert_equal(&sample, &whole[i]);
        }
        assert_int_equal(decode_sample(&decoder, &sample), -1);
        assert_int_equal(decode_sample(&decoder, &sample), -1);
        instr_decoder_close(&decoder);
    }
    instr_trace_close(trace);
}

TEST(decoding_goes_on_from_any_told_position)
{
    enum { PLACES = 60, STRIDE = 499 };
    static struct sample following[PLACES];
    struct instr_decoder_position positions[PLACES];
    struct instr_decoder decoder;
    struct sample sample;
    write_with_library(1);
    struct instr_trace *trace = open_trace("run");
    assert_int_equal(instr_decoder_open(&decoder, trace, 1, NULL), 0); /* it has four offsets */
    for (unsigned i = 0; i < PLACES * STRIDE; i++) {
        if (i % STRIDE == 0)
            positions[i / STRIDE] = instr_decoder_tell(&decoder);
        assert_int_equal(decode_sample(&decoder, i % STRIDE ? &sample : &following[i / STRIDE]), 1);
    }
    for (unsigned i = 0; i < PLACES; i++) {
        unsigned place = i * 37 % PLACES;
        assert_int_equal(instr_decoder_seek(&decoder, positions[place], NULL), 0);
        assert_int_equal(decode_sample(&decoder, &sample), 1);
        sample_assert_equal(&sample, &following[place]);
    }
    instr_decoder_close(&decoder);
    instr_trace_close(trace);
}

TEST(big_endian_files_are_read)
{
    /* clang-format off */
    static const uint8_t bytes[] = {
        3, 0x23, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 3,
        5, 0, 0, 0, 0, 0, 1, 2, 3, INSTR_RECORD_ENTER, 2, 1, 4,
        INSTR_RECORD_MPI_SEND, 10, 1, 9, 0xff, 2, 1, 0, 3, 1, 0, 2,
        5, 0, 0, 0, 0, 0, 1, 2, 9, INSTR_RECORD_LEAVE, 2, 1, 4, 2, 1};
    /* clang-format on */
    encode_stream("run", (struct stream){1, START}, 1);
    FILE *file = open_or_fail("run/trace/0.evt", "w");
    fwrite(bytes, sizeof bytes, 1, file);
    fclose(file);
    assert_int_equal(assert_decoder_agrees("run", 0), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(libotf2_reads_what_we_encode),
        IN_SCRATCH(we_decode_what_libotf2_writes),
        IN_SCRATCH(we_agree_with_libotf2_on_the_traces_of_others),
        IN_SCRATCH(nothing_beyond_a_cut_counts),
        IN_SCRATCH(decoding_goes_on_from_any_told_position),
        IN_SCRATCH(big_endian_files_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
