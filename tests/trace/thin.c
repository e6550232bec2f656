/* thin TRACE PERIOD_BITS PERCENT...: turns a whole trace, in place, into the windows that a budget
 * would have left of that very run. Each PERCENT thins what the one before has left: it is how much
 * of every 2^PERIOD_BITS ns is kept. The run must have been told that it may have gaps, as by an
 * INSTR_BUDGET that it reached, or an INSTR_WINDOW that covers it. */
#include "common/alloc.h"
#include "common/input.h"
#include "common/path.h"
#include "common/text.h"
#include "trace/format/wire.h"
#include "trace/read/decode.h"
#include "trace/windows/sieve.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct thinning {
    const struct instr_trace *trace;
    struct instr_decoder decoder;
};

static enum instr_region_class class_of(void *context, uint32_t id)
{
    const struct thinning *thinning = context;
    const struct instr_trace_region *region =
        &thinning->trace->regions[thinning->decoder.regions[id]];
    return instr_region_class(region->name, region->paradigm, region->role);
}

static int feed(struct instr_sieve *sieve, const uint8_t *bytes, size_t size)
{
    int error = 0;
    for (size_t at = 0; at < size && !error; at += INSTR_CHUNK_SIZE) {
        size_t end = at + INSTR_CHUNK_SIZE < size ? at + INSTR_CHUNK_SIZE : size;
        error = instr_sieve_feed(
            sieve, (struct instr_stream){bytes + at + INSTR_CHUNK_HEADER_SIZE, bytes + end, 0});
    }
    return error;
}

static int thin_location(const struct instr_trace *trace, uint32_t location, struct instr_plan plan)
{
    struct thinning thinning = {.trace = trace};
    struct instr_error err;
    size_t size;
    if (instr_decoder_open(&thinning.decoder, trace, location, &err) < 0)
        return instr_error_print(&err);
    char *text =
        instr_read_file(instr_decoder_path(&thinning.decoder), (size_t)1 << 34, &size, &err);
    if (!text)
        return instr_error_print(&err);
    uint8_t *bytes = memcpy(instr_alloc(size + INSTR_WIRE_SLACK, 1), text, size);
    free(text);

    static uint8_t buffer[INSTR_SINK_BUFFER_SIZE];
    struct instr_process_dir dir;
    char *directory = instr_path_join(trace->directory, "trace");
    instr_process_dir_at(&dir, directory);
    struct instr_sink sink = {buffer, sizeof buffer, .dir = &dir};
    snprintf(sink.name, sizeof sink.name, "%" PRIu64 ".evt", trace->locations[location].id);
    instr_process_dir_unlink(&dir, sink.name);
    struct instr_sieve sieve = {plan, &sink, class_of, .context = &thinning};
    int error = feed(&sieve, bytes, size);
    instr_gap_write(&sieve, &sink);
    error = error ? error : instr_sink_end_file(&sink);
    if (error)
        fprintf(stderr, "thin: %s\n", strerror(error));
    instr_sieve_free(&sieve);
    instr_decoder_close(&thinning.decoder);
    free(directory);
    free(bytes);
    return error != 0;
}

int main(int argc, char **argv)
{
    struct instr_error err;
    if (argc < 4)
        return 2;
    struct instr_trace *trace = instr_trace_open(argv[1], &err);
    if (!trace)
        return instr_error_print(&err);
    struct instr_plan plan = {trace->begin, trace->begin,
                              .ticks_per_nanosecond = (double)trace->ticks_per_second / 1e9,
                              .level = 3 * (uint32_t)strtoul(argv[2], NULL, 10), .has_grid = true};
    int status = 0;
    for (int round = 3; round < argc; round++) {
        plan.length = (uint64_t)(strtod(argv[round], NULL) / 100 * instr_plan_spacing(&plan));
        for (uint32_t i = 0; i < trace->location_count && status == 0; i++)
            status = thin_location(trace, i, plan);
    }
    instr_trace_close(trace);
    return status;
}
