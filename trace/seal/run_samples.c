/* Finds the samples of a run that is being sealed. Whatever is wrong with them becomes a note, and
 * never costs the run its trace. */
#include "trace/seal/samples.h"

#include "common/input.h"
#include "common/output.h"
#include "common/path.h"
#include "trace/format/layout.h"
#include "trace/format/samples_format.h"
#include "trace/seal/run.h"

enum { FILE_LIMIT = 4 << 20 };

static void note_gaps(struct instr_run *run, const struct instr_samples_header *header)
{
    if (header->has_yielded)
        instr_run_note(run, "Sampling stopped when the program installed a handler for SIGURG.");
    if (header->missed_threads)
        instr_run_note(run, "Some threads were not sampled: there was no timer for them.");
}

static void add_process(struct instr_run *run, struct instr_sample_sum *sum, uint32_t rank)
{
    char *path =
        instr_format("%s/" INSTR_PROCESSES_DIR "/%u/" INSTR_SAMPLES_FILE, run->directory, rank);
    struct stat file;
    if (stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size > 0) {
        struct instr_error err;
        size_t size;
        char *bytes = instr_read_file(path, FILE_LIMIT, &size, &err);
        if (bytes && instr_sample_sum_add(sum, rank, path, bytes, size, &err) == 0) {
            note_gaps(run, (const void *)bytes);
        } else {
            instr_run_note(run,
                           instr_trace_format(run->trace, "Samples are left out: %s.", err.text));
            run->keeps_journals = true;
        }
        free(bytes);
    }
    free(path);
}

static void note_unread_binaries(struct instr_run *run)
{
    size_t index;
    const json_t *binary;
    json_array_foreach(json_object_get(run->samples, "binaries"), index, binary)
    {
        const char *path = json_string_value(json_object_get(binary, "path"));
        if (path[0] == '/' && !json_object_get(binary, "identity"))
            instr_run_note(run, instr_trace_format(run->trace,
                                                   "%s has changed or cannot be read, so its "
                                                   "samples have no functions or lines.",
                                                   path));
    }
}

static int write_side_file(const struct instr_run *run, struct instr_error *err)
{
    char *path = instr_path_join(run->directory, INSTR_SAMPLES_SIDE_FILE);
    struct instr_output output;
    int rc = instr_output_open(&output, path, err);
    if (rc == 0) {
        json_dumpf(run->samples, output.file, JSON_COMPACT | JSON_REAL_PRECISION(12));
        rc = instr_output_commit(&output, err);
    }
    free(path);
    return rc;
}

int instr_run_gather_samples(struct instr_run *run, bool writes_file, struct instr_error *err)
{
    struct instr_sample_sum *sum = instr_sample_sum_new();
    for (uint32_t rank = 0; rank < run->processes.count; rank++)
        if (instr_listing_may_hold(run->processes.items[rank].listing, INSTR_SAMPLES_FILE))
            add_process(run, sum, rank);
    run->samples = instr_sample_sum_json(sum);
    instr_sample_sum_free(sum);
    note_unread_binaries(run);
    return run->samples && writes_file ? write_side_file(run, err) : 0;
}

json_t *instr_run_samples(const struct instr_run *run)
{
    return run->samples;
}
