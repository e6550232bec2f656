/* Gathers the call stacks of a run that is being sealed: for a trace into the file beside it, and
 * for a profile into tallies. Whatever goes wrong becomes a note, and never costs the run. */
#include <sys/stat.h>

#include "common/input.h"
#include "common/output.h"
#include "common/path.h"
#include "trace/format/layout.h"
#include "trace/seal/samples.h"
#include "trace/seal/stack_names.h"

#define LOG_LIMIT ((size_t)1 << 36)

struct gathering {
    struct instr_run *run;
    struct instr_stack_namer *namer; /* NULL before the first log */
    struct instr_output output;
    struct instr_stacks_header header;
    bool lacks_callers, has_failed;
};

static void note_fault(struct instr_run *run, const struct instr_error *err)
{
    instr_run_note(run, instr_trace_format(run->trace, "Call stacks are left out: %s.", err->text));
}

static void begin(struct gathering *gathering)
{
    struct instr_run *run = gathering->run;
    gathering->namer = instr_stack_namer_new(run);
    if (run->is_profile)
        return;
    struct instr_error err;
    char *path = instr_path_join(run->directory, INSTR_STACKS_FILE);
    gathering->has_failed = instr_output_open(&gathering->output, path, &err) < 0;
    if (gathering->has_failed)
        note_fault(run, &err);
    else
        fwrite(&gathering->header, sizeof gathering->header, 1, gathering->output.file);
    free(path);
}

static void write_samples(struct gathering *gathering, uint32_t location,
                          const struct instr_logged_thread *thread)
{
    struct instr_run *run = gathering->run;
    const struct instr_trace_location *definition = &run->trace->locations[location];
    instr_vec_push(&run->stacks.locations,
                   {definition->id, gathering->header.sample_count, thread->samples.count});
    gathering->header.sample_count += thread->samples.count;
    struct instr_stack_sample sample = {0};
    instr_vec_each (record, &thread->samples) {
        uint64_t time =
            instr_run_global_time(&run->processes.items[definition->process], record->time);
        sample = (struct instr_stack_sample){time > sample.time ? time : sample.time, record->frame,
                                             record->flags, record->number};
        fwrite(&sample, sizeof sample, 1, gathering->output.file);
    }
}

static void tally_samples(struct instr_run_location *location,
                          const struct instr_logged_thread *thread)
{
    struct instr_map places = {0};
    instr_vec_each (record, &thread->samples) {
        if (record->flags & INSTR_SAMPLE_IN_SCRIPT)
            continue;
        uint64_t *place = instr_map_slot(&places, (uint64_t)record->node << 32 | record->frame);
        if (!*place) {
            instr_vec_push(&location->tallies, {.node = record->node, .frame = record->frame});
            *place = location->tallies.count;
        }
        struct instr_stack_tally *tally = &location->tallies.items[*place - 1];
        tally->samples++;
        tally->microseconds += record->number;
        tally->unblocked_microseconds += record->microseconds;
    }
    instr_map_free(&places);
}

static void add_log(struct gathering *gathering, uint32_t rank,
                    struct instr_stack_log_contents *log)
{
    struct instr_run *run = gathering->run;
    struct instr_map by_thread = {0};
    size_t samples = 0;
    instr_vec_each (thread, &log->threads) {
        samples += thread->samples.count;
        *instr_map_slot(&by_thread, thread->thread) = (uint64_t)(thread - log->threads.items);
    }
    /* Fewer could support no statement, and are not worth opening the binaries. */
    bool is_enough = samples * run->processes.count >= INSTR_FEWEST_SAMPLES;
    if (is_enough && !gathering->namer)
        begin(gathering);
    if (gathering->namer && !gathering->has_failed) {
        instr_stack_namer_add(gathering->namer, rank, log);
        gathering->lacks_callers |= log->lacks_callers;
        const struct instr_trace_process *process = &run->trace->processes[rank];
        for (uint32_t i = process->first_location;
             i < process->first_location + process->location_count; i++) {
            const uint64_t *index = instr_map_find(&by_thread, run->locations.items[i].thread);
            if (index && run->is_profile)
                tally_samples(&run->locations.items[i], &log->threads.items[*index]);
            else if (index)
                write_samples(gathering, i, &log->threads.items[*index]);
        }
    }
    instr_map_free(&by_thread);
}

static void add_process(struct gathering *gathering, uint32_t rank)
{
    struct instr_run *run = gathering->run;
    char *path =
        instr_format("%s/" INSTR_PROCESSES_DIR "/%u/" INSTR_STACKS_FILE, run->directory, rank);
    struct stat file;
    if (stat(path, &file) == 0 && S_ISREG(file.st_mode)) {
        struct instr_error err;
        struct instr_stack_log_contents log = {0};
        size_t size;
        char *bytes = instr_read_file(path, LOG_LIMIT, &size, &err);
        if (!bytes || instr_stack_log_parse(&log, path, bytes, size, &err) < 0) {
            note_fault(run, &err);
            run->keeps_journals = true;
        }
        add_log(gathering, rank, &log);
        instr_stack_log_free(&log);
        free(bytes);
    }
    free(path);
}

#define write_vec(file, vec) \
    ((vec)->count ? fwrite((vec)->items, instr_vec_item_size(vec), (vec)->count, file) : 0)

static void finish_file(struct gathering *gathering)
{
    const struct instr_stacks *stacks = &gathering->run->stacks;
    struct instr_stacks_header *header = &gathering->header;
    FILE *file = gathering->output.file;
    write_vec(file, &stacks->locations);
    write_vec(file, &stacks->frames);
    write_vec(file, &stacks->libraries);
    memcpy(header->magic, INSTR_STACKS_MAGIC, sizeof header->magic);
    header->version = INSTR_STACKS_VERSION;
    header->location_count = stacks->locations.count;
    header->frame_count = stacks->frames.count;
    header->library_count = stacks->libraries.count;
    header->is_unprobed = stacks->is_unprobed;
    if (fseek(file, 0, SEEK_SET) == 0)
        fwrite(header, sizeof *header, 1, file);
    struct instr_error err;
    if (instr_output_commit(&gathering->output, &err) < 0)
        note_fault(gathering->run, &err);
}

static bool has_probes(const struct instr_trace *trace)
{
    for (uint32_t i = 0; i < trace->region_count; i++)
        if (trace->regions[i].paradigm == INSTR_PARADIGM_COMPILER ||
            trace->regions[i].paradigm == INSTR_PARADIGM_USER)
            return true;
    return false;
}

void instr_run_gather_stacks(struct instr_run *run)
{
    if (instr_trace_metadata(run->trace, INSTR_META_MEMORY_RUN))
        return;
    struct gathering gathering = {.run = run};
    for (uint32_t rank = 0; rank < run->processes.count; rank++)
        if (instr_listing_may_hold(run->processes.items[rank].listing, INSTR_STACKS_FILE))
            add_process(&gathering, rank);
    if (!gathering.namer)
        return;
    instr_stack_namer_finish(gathering.namer);
    run->stacks.is_unprobed = !gathering.lacks_callers && !has_probes(run->trace);
    if (!run->is_profile && !gathering.has_failed)
        finish_file(&gathering);
}

const struct instr_stacks *instr_run_stacks(const struct instr_run *run)
{
    return &run->stacks;
}

const instr_stack_tallies *instr_run_tallies(const struct instr_run *run, uint32_t location)
{
    return &run->locations.items[location].tallies;
}
