/* Decodes any bytes as a location's event file, and as its local definitions. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "trace/format/wire.h"
#include "trace/read/decoder_state.h"
#include "trace/seal/nesting.h"

enum { DEFINED = 4, SMALL_CHUNK = 600 };

static struct instr_trace *make_trace(void)
{
    static const uint32_t counters[DEFINED];
    struct instr_trace *trace = instr_trace_new();
    trace->storage->event_chunk_size = trace->storage->definition_chunk_size = SMALL_CHUNK;
    for (uint32_t id = 0; id < DEFINED; id++) {
        instr_append(trace->regions, trace->region_count, {.name = "f"});
        instr_append(trace->counter_sets, trace->counter_set_count, {id, counters, true});
        for (int space = 0; space < INSTR_SPACE_COUNT; space++)
            instr_id_table_set(&trace->storage->ids[space], id, id);
    }
    instr_trace_add_undefined_region(trace);
    return trace;
}

static void ignore_record(void *context, const struct instr_record *record, uint64_t opened)
{
    (void)context, (void)record, (void)opened;
}

static uint32_t first_in_team(void *context, uint32_t comm)
{
    (void)context, (void)comm;
    return 0;
}

static void decode_all(struct instr_decoder *decoder, const struct instr_trace *trace)
{
    struct instr_nesting nesting = {0};
    struct instr_event event;
    uint64_t time = 0, offset = 0;
    while (instr_decoder_next(decoder, &event, NULL) > 0) {
        bool is_visit = (event.record.kind | 1) == INSTR_RECORD_LEAVE;
        if (event.time < time || instr_decoder_offset(decoder) <= offset ||
            instr_decoder_offset(decoder) > instr_decoder_size(decoder) ||
            (is_visit && event.record.region >= trace->region_count))
            abort();
        time = event.time;
        offset = instr_decoder_offset(decoder);
        instr_nesting_follow(&nesting, &event.record, time);
    }
    instr_nesting_close(&nesting, &(struct instr_closer){NULL, ignore_record, first_in_team});
    instr_nesting_free(&nesting);
}

/* The first byte is the size of the definitions; the events follow them. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct instr_trace *trace;
    static char path[64];
    static int fd;
    if (!trace) {
        trace = make_trace();
        fd = memfd_create("events", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    }
    if (size == 0 || data[0] >= size)
        return 0;
    size_t split = data[0], event_size = size - 1 - split;
    struct instr_decoder decoder;
    if (ftruncate(fd, 0) < 0 || pwrite(fd, data + 1 + split, event_size, 0) < 0 ||
        instr_decoder_open_file(&decoder, trace, path, (struct instr_loan){0}, NULL) < 0)
        abort();

    uint8_t *definitions = memcpy(instr_alloc(split + INSTR_WIRE_SLACK, 1), data + 1, split);
    instr_local_definitions_free(&decoder.state->local);
    instr_local_definitions_parse(&decoder.state->local, trace, definitions, split);
    decoder.state->ignores_global_ids = false;
    instr_decoder_use_tables(&decoder);
    instr_decoder_limit_window(&decoder, 1);
    decode_all(&decoder, trace);
    instr_decoder_close(&decoder);
    free(definitions);
    return 0;
}
