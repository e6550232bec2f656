/* Any sequence of well-formed records, on two ranks of three threads: the analysis must end, with
 * no negative severity and no child metric above its parent. Each record takes three bytes. */
#include "analyzer/analyze.h"
#include "common/path.h"
#include "tests/analyzer/script.h"
#include "trace/format/encode.h"

#include <inttypes.h>

enum { REGIONS = 22, RECORD_BYTES = 3, MAX_INPUT = 6000 };

/* Uses everything once, so that both ranks have local ids for it. */
#define EVERYTHING                                                                                 \
    "0 +main +f +g +MPI_Init +MPI_Finalize +MPI_Send +MPI_Recv +MPI_Waitall +MPI_Test +MPI_Probe " \
    "+MPI_Barrier +MPI_Put +MPI_Win_post +MPI_Win_start +MPI_Win_complete +MPI_Win_wait "          \
    "+omp:parallel +omp:implicit +omp:critical +pthread_join +pthread_cond_wait throttled:h +h "   \
    "send:0:0 team:012 team:12 create:1 sync:01 line:1 +f 1 -\n"
static const char definitions[] = "0: " EVERYTHING "0.1: +f -\n0.2: +f -\n"
                                  "1: " EVERYTHING "1.1: +f -\n1.2: +f -\n";

static const uint8_t kinds[] = {
#define KIND(NAME, number, framing, fields) number,
    INSTR_RECORDS(KIND, INSTR_NO_FIELD)};

static char scratch[] = "/tmp/instr-fuzz-XXXXXX";
static struct instr_trace *trace;

static void remove_scratch(void)
{
    instr_path_remove_tree(scratch);
}

static void prepare(void)
{
    struct instr_error err;
    if (!mkdtemp(scratch))
        abort();
    atexit(remove_scratch);
    char *directory = instr_path_join(scratch, "run");
    script_write(definitions, directory);
    trace = instr_trace_open(directory, &err);
    free(directory);
    if (!trace)
        abort();
    trace->version = 0; /* as another tool's, whose events may lie outside the declared run */
}

static struct instr_record record_from(const uint8_t *bytes, uint32_t *stack, size_t *depth)
{
    unsigned choice = bytes[1], value = bytes[2];
    if (choice < 64 || (choice < 128 && *depth == 0))
        return (struct instr_record){INSTR_RECORD_ENTER,
                                     .region = stack[(*depth)++] = value % REGIONS};
    if (choice < 128)
        return (struct instr_record){INSTR_RECORD_LEAVE, .region = stack[--*depth]};
    struct instr_record record = {.kind = kinds[choice % sizeof kinds],
                                  .operation = value / 8 % 19,
                                  .comm = value % 4,
                                  .peer = value / 4 % 2,
                                  .tag = value / 8 % 4,
                                  .bytes = value / 32 % 2,
                                  .bytes_received = value / 64 % 2,
                                  .request = value / 64};
    if (record.kind == INSTR_RECORD_METRIC)
        record.kind = INSTR_RECORD_LEAVE;
    return record;
}

static size_t attributes_from(unsigned value, struct instr_attribute *attributes)
{
    attributes[0] = (struct instr_attribute){INSTR_ATTRIBUTE_COMM, INSTR_TYPE_COMM, 0};
    attributes[1] = (struct instr_attribute){INSTR_ATTRIBUTE_PEER, INSTR_TYPE_UINT32, value % 2};
    attributes[2] = (struct instr_attribute){INSTR_ATTRIBUTE_TAG, INSTR_TYPE_UINT32, 0};
    attributes[3] =
        (struct instr_attribute){INSTR_ATTRIBUTE_POLL_COUNT, INSTR_TYPE_UINT64, value % 3};
    attributes[4] = (struct instr_attribute){INSTR_ATTRIBUTE_POLL_TICKS, INSTR_TYPE_UINT64, value};
    attributes[5] =
        (struct instr_attribute){INSTR_ATTRIBUTE_UNFINISHED, INSTR_TYPE_UINT32, value % 4};
    return value < 208 ? 0 : 3 + value / 4 % 4;
}

/* The first byte of a record picks its location and how much later it is. */
static void write_location(uint32_t index, const uint8_t *data, size_t size)
{
    static uint8_t chunk[INSTR_CHUNK_SIZE];
    static uint32_t stack[MAX_INPUT];
    size_t depth = 0;
    uint8_t *at = instr_chunk_begin(chunk, 0);
    uint64_t time = 0;
    for (; size >= RECORD_BYTES; data += RECORD_BYTES, size -= RECORD_BYTES) {
        if (data[0] % 8 % trace->location_count != index)
            continue;
        time += data[0] / 8 == 31 ? UINT64_C(1) << 40 : data[0] / 8 * 1000;
        struct instr_record record = record_from(data, stack, &depth);
        struct instr_attribute attributes[INSTR_MAX_ATTRIBUTES];
        at = instr_encode_attributed(at, time, &record, attributes,
                                     attributes_from(data[2], attributes));
    }
    at = instr_encode_end_of_file(at);

    char *path = instr_format("%s/run/trace/%" PRIu64 ".evt", scratch, trace->locations[index].id);
    FILE *file = fopen(path, "w");
    if (!file || fwrite(chunk, at - chunk, 1, file) != 1 || fclose(file) != 0)
        abort();
    free(path);
    memset(chunk, 0, at - chunk);
}

static void check_cell(const struct cube *cube, cube_id metric, cube_id path, cube_id location)
{
    double value = cube_value(cube, metric, path, location), children = 0;
    cube_id child = cube->metrics[metric].links.first_child;
    for (; child != CUBE_NONE; child = cube->metrics[child].links.next_sibling)
        children += cube_value(cube, child, path, location);
    if (!(value >= 0) || children > value * (1 + 1e-9)) {
        fprintf(stderr, "%s is %g, and its children %g\n", cube->metrics[metric].name, value,
                children);
        abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!trace)
        prepare();
    for (uint32_t i = 0; i < trace->location_count; i++)
        write_location(i, data, size < MAX_INPUT ? size : MAX_INPUT);
    for (uint32_t i = 0; i < trace->process_count; i++)
        trace->processes[i].ending = size % 2 ? INSTR_ENDED_EXIT : INSTR_ENDED_UNKNOWN;

    struct instr_error err;
    struct what_if what_if = {.kind = WHAT_IF_NETWORK};
    struct analyze_options options = {
        .allow_damage = true, .omit_sources = true, .what_ifs = &what_if, .what_if_count = 1};
    struct cube *cube = analyze(trace, &options, NULL, &err);
    if (!cube && strstr(err.text, "recorded no event"))
        return 0;
    if (!cube)
        abort();
    for (cube_id metric = 0; metric < cube->metric_count; metric++) {
        for (cube_id path = 0; path < cube->cnode_count; path++) {
            for (cube_id i = 0; cube_has_row(cube, metric, path) && i < cube->location_count; i++)
                check_cell(cube, metric, path, i);
        }
    }
    cube_free(cube);
    return 0;
}
