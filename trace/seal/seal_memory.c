/* Joins the footprints of a memory run's processes: see docs/formats/memory.md. The run's events
 * are dropped, since probes on every load and store make their times meaningless. */
#include "common/input.h"
#include "common/json.h"
#include "common/output.h"
#include "common/text.h"
#include "trace/format/layout.h"
#include "trace/seal/run.h"

enum { LARGEST_PART = 1 << 30 };

static void write_process(const struct instr_trace *trace, uint32_t rank, FILE *out)
{
    const char *program = instr_trace_metadata(trace, INSTR_META_PROGRAM);
    const char *command = instr_trace_metadata(trace, INSTR_META_COMMAND);
    json_t *record = json_pack("{ss ss si sI so so}", "record", "process", "format",
                               INSTR_MEMORY_FORMAT, "version", INSTR_MEMORY_VERSION, "rank",
                               (json_int_t)rank, "program", instr_json_text(program ? program : ""),
                               "command", instr_json_text(command ? command : ""));
    json_dumpf(record, out, JSON_COMPACT);
    fputc('\n', out);
    json_decref(record);
}

/* Returns false if the process died before it had written all. */
static bool copy_part(const char *experiment, uint32_t rank, FILE *out)
{
    char *path = instr_format("%s/" INSTR_PROCESSES_DIR "/%u/" INSTR_MEMORY_PART, experiment, rank);
    size_t size;
    char *part = instr_read_file(path, LARGEST_PART, &size, NULL);
    const char *end = part ? strstr(part, "{" INSTR_MEMORY_END) : NULL;
    bool is_whole = end && instr_ends_with(end, "}\n");
    if (is_whole) {
        char *text = instr_utf8_repair(part, size);
        fputs(text, out);
        free(text);
    }
    free(part);
    free(path);
    return is_whole;
}

int instr_run_seal_memory(const struct instr_run *run, const char *path, uint32_t *missing,
                          struct instr_error *err)
{
    struct instr_output output;
    if (instr_output_open(&output, path, err) < 0)
        return -1;
    *missing = 0;
    for (uint32_t rank = 0; rank < run->processes.count; rank++) {
        write_process(run->trace, rank, output.file);
        *missing += !copy_part(run->directory, rank, output.file);
    }
    return instr_output_commit(&output, err);
}
