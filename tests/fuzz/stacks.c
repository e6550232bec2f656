/* Any bytes as the file of call stacks beside a sealed trace. What is read of it must be safe to
 * follow, and the analysis must succeed with or without it. */
#include "trace/read/stacks.h"

#include "analyzer/analyze.h"
#include "common/path.h"
#include "common/temporary.h"
#include "tests/analyzer/script.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char script[] =
    "0: 0 +py_a +py_b +py_c - - - +main line:1 +f 200 - - 900 +MPI_Send send:1:0 910 -\n"
    "0.1: 0 +f 500 -\n"
    "1: 0 +main +f 20 - - 100 +MPI_Recv 910 recv:0:0 -\n";

static void require(bool holds)
{
    if (!holds)
        abort();
}

static struct instr_trace *write_trace(void)
{
    struct instr_error err;
    char *scratch = instr_temporary_directory("instr-fuzz", NULL);
    char *directory = instr_path_join(scratch, "run");
    script_write(script, directory);
    struct instr_trace *trace = instr_trace_open(directory, &err);
    require(trace);
    free(directory);
    free(scratch);
    return trace;
}

static void check(const struct instr_stacks *stacks, const struct instr_trace *trace)
{
    for (size_t i = 0; i < stacks->frames.count; i++) {
        struct instr_stack_frame frame = stacks->frames.items[i];
        require(frame.parent < (i ? i : 1) && frame.kind < INSTR_FRAME_KIND_COUNT);
        require(frame.kind > INSTR_FRAME_RARE || frame.id < trace->region_count);
        require(frame.kind != INSTR_FRAME_LINE || frame.id < trace->callsite_count);
    }
    instr_vec_each (library, &stacks->libraries)
        require(strlen(library->name) < sizeof library->name &&
                strlen(library->file) < sizeof library->file);
    instr_stack_samples samples = {0};
    for (uint32_t i = 0; i < trace->location_count; i++) {
        struct instr_error err;
        require(instr_stacks_read(stacks, i, &samples, &err) == 0 || samples.count == 0);
        instr_vec_each (sample, &samples)
            require(sample->frame < stacks->frames.count &&
                    (sample == samples.items || sample->time >= sample[-1].time));
    }
    instr_vec_free(&samples);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct instr_trace *trace;
    trace = trace ? trace : write_trace();
    char *path = instr_path_join(trace->directory, INSTR_STACKS_FILE);
    FILE *file = fopen(path, "w");
    require(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
    free(path);

    struct instr_error err;
    struct instr_stacks stacks;
    if (instr_stacks_open(&stacks, trace, &err) < 0) {
        require(stacks.frames.count == 0);
        return 0;
    }
    check(&stacks, trace);
    instr_stacks_free(&stacks);
    struct cube *cube = analyze(trace, &(struct analyze_options){.omit_sources = true}, NULL, &err);
    require(cube);
    cube_free(cube);
    return 0;
}
