/* Makes an OTF2 archive of a unified run. Every step can be repeated, and the anchor comes last,
 * so sealing that was interrupted is simply done again. */
#include "trace/seal/run.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/path.h"
#include "common/temporary.h"
#include "common/terminal.h"
#include "trace/format/encode.h"
#include "trace/format/layout.h"
#include "trace/read/local_definitions.h"
#include "trace/seal/parallel.h"
#include "trace/seal/repair.h"

/* Pipit and Scalasca's scan look for this name only. */
#define ALIAS "traces"

/* OTF2's limits on a chunk of definitions. */
enum { MIN_DEFINITION_CHUNK = 256 << 10, MAX_DEFINITION_CHUNK = 16 << 20 };

/* For the headers of a chunk and of its record. */
enum { CHUNK_SLACK = 4 << 10 };

/* The parts of an archive, in the order in which they appear. */
enum part { PART_DIRECTORY, PART_DEFINITIONS, PART_ANCHOR, PART_COUNT };
static const char *const part_suffixes[PART_COUNT] = {"", ".def", ".otf2"};

static int fail_to_write(const char *path, struct instr_error *err)
{
    return instr_fail(err, path, 0, "cannot write: %s", strerror(errno));
}

static char *location_file(const struct instr_run *run, uint32_t location, const char *suffix)
{
    return instr_format("%s/" INSTR_ARCHIVE_NAME "/%" PRIu64 "%s", run->directory,
                        run->trace->locations[location].id, suffix);
}

/* What the copy has of its own is the chunk that lay in the ring. Without one, all is borrowed. */
static int borrow(struct instr_run *run, uint32_t index, uint64_t own_size, struct instr_error *err)
{
    struct instr_loan *loan = &run->locations.items[index].loan;
    struct stat file = {0};
    int fd = open(loan->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    int rc = fd < 0 ? (errno == ENOENT ? 0 : -1) : fstat(fd, &file);
    if (rc < 0)
        instr_fail(err, loan->path, 0, "cannot read: %s", strerror(errno));
    if (fd >= 0)
        close(fd);
    loan->size =
        own_size ? (own_size - 1) / INSTR_CHUNK_SIZE * INSTR_CHUNK_SIZE : (uint64_t)file.st_size;
    return rc;
}

/* Returns 1 if the file is as its process promised, and 0 if it needs repair. A thread that never
 * wrote gets an empty file. */
static int take_event_file(struct instr_run *run, uint32_t index, const char *path,
                           struct instr_error *err)
{
    char source[PATH_MAX];
    instr_run_thread_file(run, index, INSTR_EVENTS_SUFFIX, source);
    if (rename(source, path) < 0 && errno != ENOENT)
        return fail_to_write(path, err);
    int fd = open(path, O_RDONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
    if (fd < 0)
        return fail_to_write(path, err);

    struct instr_run_location *location = &run->locations.items[index];
    struct stat file = {0};
    uint8_t head[INSTR_CHUNK_HEADER_SIZE + INSTR_TIME_SIZE];
    bool is_whole = fstat(fd, &file) == 0 && (uint64_t)file.st_size == location->end.size &&
                    pread(fd, head, sizeof head, 0) == sizeof head &&
                    head[INSTR_CHUNK_HEADER_SIZE] == INSTR_MARK_TIME;
    bool has_begin = pread(fd, head, 1, 0) == 1 && head[0] == INSTR_MARK_CHUNK;
    close(fd);
    if (location->loan.path && has_begin) /* it is short, or was joined from windows */
        return 0;
    if (location->loan.path)
        return borrow(run, index, (uint64_t)file.st_size, err);
    if (is_whole)
        memcpy(&location->first_time, head + INSTR_CHUNK_HEADER_SIZE + 1, sizeof(uint64_t));
    return is_whole;
}

static const struct instr_run_process *process_of(const struct instr_run *run, uint32_t location)
{
    return &run->processes.items[run->trace->locations[location].process];
}

static void measure_span(struct instr_run *run)
{
    uint64_t begin = UINT64_MAX, end = 0;
    for (uint32_t i = 0; i < run->trace->location_count; i++) {
        const struct instr_run_location *location = &run->locations.items[i];
        run->trace->locations[i].event_count = location->end.events;
        if (location->end.events == 0)
            continue;
        uint64_t first = instr_run_global_time(process_of(run, i), location->first_time);
        uint64_t last = instr_run_global_time(process_of(run, i), location->end.last_time);
        begin = first < begin ? first : begin;
        end = last > end ? last : end;
    }
    run->trace->begin = begin <= end ? begin : 0;
    run->trace->length = end - run->trace->begin;
}

static uint64_t last_sign_of_life(const struct instr_run *run, uint32_t index)
{
    const struct instr_trace_process *process = &run->trace->processes[index];
    uint64_t last = 0;
    for (uint32_t thread = 0; thread < process->location_count; thread++) {
        uint64_t time = run->locations.items[process->first_location + thread].end.last_time;
        last = time > last ? time : last;
    }
    return last;
}

/* The event files on their way into the archive. */
struct ending {
    struct instr_run *run;
    struct instr_repair **repairs; /* by location; NULL for a file that is whole */
    uint64_t latest;               /* the last time that any rank recorded */
    struct instr_progress progress;
};

/* Nobody knows when a process died that was killed without a word. It is given no work beyond its
 * last event, but a thread that was blocked in MPI is taken to have waited until its last pulse.
 * Without one, its files lack nothing, and it waits until `latest`. */
static int finish_process(void *context, uint32_t index, struct instr_error *err)
{
    const struct ending *ending = context;
    struct instr_run *run = ending->run;
    const struct instr_run_process *process = &run->processes.items[index];
    const struct instr_trace_process *threads = &run->trace->processes[index];
    uint64_t end = process->end_time ? process->end_time : last_sign_of_life(run, index);
    struct instr_left_trees trees = {0};
    bool has_trees = false;
    int rc = 0;
    for (uint32_t thread = 0; thread < threads->location_count && rc == 0; thread++) {
        struct instr_repair *repair = ending->repairs[threads->first_location + thread];
        if (!repair)
            continue;
        if (!has_trees)
            instr_left_trees_load(&trees, run, index);
        has_trees = true;
        bool waits_on = !process->end_time && threads->ending != INSTR_ENDED_STOPPED &&
                        instr_repair_is_in_mpi(repair);
        uint64_t time = !waits_on        ? end
                        : process->pulse ? process->pulse
                                         : instr_run_local_time(process, ending->latest);
        rc = instr_repair_finish(repair, time, &trees, err);
    }
    instr_left_trees_free(&trees);
    return rc;
}

/* Work on few ranks is worth threads only if some file is to be repaired. */
static enum instr_grain grain_of(const struct instr_run *run)
{
    instr_vec_each (location, &run->locations)
        if (location->end.size == 0 || location->loan.path)
            return INSTR_GRAIN_EVENTS;
    return INSTR_GRAIN_FILES;
}

static int finish_repairs(struct ending *ending, struct instr_error *err)
{
    struct instr_run *run = ending->run;
    bool has_repairs = false;
    for (uint32_t i = 0; i < run->trace->location_count; i++) {
        if (ending->repairs[i])
            instr_repair_note_losses(ending->repairs[i]);
        has_repairs |= ending->repairs[i] != NULL;
    }
    measure_span(run);
    if (!has_repairs)
        return 0;

    ending->latest = run->trace->begin + run->trace->length;
    instr_vec_each (process, &run->processes)
        if (process->end_time && instr_run_global_time(process, process->end_time) > ending->latest)
            ending->latest = instr_run_global_time(process, process->end_time);
    int rc = instr_in_parallel(run->trace->process_count, INSTR_GRAIN_FILES, finish_process, ending,
                               err);
    instr_left_trees_note_losses(run);
    measure_span(run);
    return rc;
}

static int take_and_scan(void *context, uint32_t index, struct instr_error *err)
{
    struct ending *ending = context;
    char *path = location_file(ending->run, index, INSTR_EVENTS_SUFFIX);
    int rc = take_event_file(ending->run, index, path, err);
    if (rc == 0 && !(ending->repairs[index] = instr_repair_scan(ending->run, index, path, err)))
        rc = -1;
    free(path);
    instr_progress_advance(&ending->progress, 1);
    return rc;
}

static void name_loans(struct instr_run *run)
{
    for (uint32_t i = 0; i < run->trace->location_count; i++) {
        struct instr_run_location *location = &run->locations.items[i];
        if (process_of(run, i)->lender)
            location->loan.path = instr_trace_format(run->trace, "%s/%u" INSTR_EVENTS_SUFFIX,
                                                     process_of(run, i)->lender, location->thread);
    }
}

static int end_event_files(struct instr_run *run, struct instr_error *err)
{
    uint32_t count = run->trace->location_count;
    struct ending ending = {
        run, .repairs = (struct instr_repair **)instr_alloc(count, sizeof *ending.repairs)};
    name_loans(run);
    instr_progress_begin(&ending.progress, "sealing", count);
    int rc = instr_in_parallel(count, grain_of(run), take_and_scan, &ending, err);
    instr_progress_end(&ending.progress);
    rc = rc < 0 ? -1 : finish_repairs(&ending, err);
    for (uint32_t i = 0; i < count; i++)
        instr_repair_free(ending.repairs[i]);
    free((void *)ending.repairs);
    return rc;
}

static void encode_local_definitions(const struct instr_run_process *process,
                                     struct instr_text *out)
{
    instr_local_definitions_begin(out);
    for (size_t i = 0; i < INSTR_COUNT(instr_mapped_kinds); i++) {
        const instr_indices *map = &process->maps[instr_mapped_kinds[i].kind];
        instr_local_definitions_add_table(out, instr_mapped_kinds[i].space, map->items, map->count);
    }
    instr_vec_each (offset, &process->offsets)
        instr_local_definitions_add_offset(out, offset->time, offset->offset,
                                           (double)offset->deviation);
    instr_local_definitions_end(out);
}

static int write_file(const char *path, const struct instr_text *contents, struct instr_error *err)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return fail_to_write(path, err);
    bool is_written = fwrite(contents->data, contents->length, 1, file) == 1;
    return fclose(file) == 0 && is_written ? 0 : fail_to_write(path, err);
}

struct local_writing {
    const struct instr_run *run;
    _Atomic size_t largest; /* of the files */
};

static int write_local_definitions(void *context, uint32_t index, struct instr_error *err)
{
    struct local_writing *writing = context;
    const struct instr_run *run = writing->run;
    const struct instr_trace_process *process = &run->trace->processes[index];
    struct instr_text contents = {0};
    encode_local_definitions(&run->processes.items[index], &contents);
    for (size_t largest = writing->largest; largest < contents.length;)
        if (atomic_compare_exchange_weak(&writing->largest, &largest, contents.length))
            break;
    int rc = 0;
    for (uint32_t thread = 0; thread < process->location_count && rc == 0; thread++) {
        char *path = location_file(run, process->first_location + thread, ".def");
        rc = write_file(path, &contents, err);
        free(path);
    }
    instr_text_free(&contents);
    return rc;
}

/* A record must fit into one chunk: a location's whole file, a group, or a string. */
static int choose_chunk_size(struct instr_run *run, size_t largest, struct instr_error *err)
{
    struct instr_trace_storage *storage = run->trace->storage;
    size_t longest_group = (size_t)run->trace->location_count + run->trace->region_count;
    if (longest_group * (1 + sizeof(uint64_t)) > largest)
        largest = longest_group * (1 + sizeof(uint64_t));
    instr_vec_each (text, &storage->texts.list)
        largest = text->size > largest ? text->size : largest;
    storage->definition_chunk_size =
        ((largest + CHUNK_SLACK) / MIN_DEFINITION_CHUNK + 1) * MIN_DEFINITION_CHUNK;
    if (storage->definition_chunk_size <= MAX_DEFINITION_CHUNK)
        return 0;
    return instr_fail(err, run->directory, 0, "needs a definition of %s, and OTF2 allows 16 MiB",
                      instr_bytes_text((double)largest).text);
}

/* Other tools can do without the links, so a file system that has none is no failure. */
static void add_aliases(const char *directory)
{
    for (enum part part = 0; part < PART_COUNT; part++) {
        char *target = instr_format(INSTR_ARCHIVE_NAME "%s", part_suffixes[part]);
        char *link = instr_format("%s/" ALIAS "%s", directory, part_suffixes[part]);
        int ignored = symlink(target, link);
        (void)ignored;
        free(target);
        free(link);
    }
}

static int publish(const struct instr_run *run, enum part part, const char *draft,
                   struct instr_error *err)
{
    char *path = instr_format("%s/" INSTR_ARCHIVE_NAME "%s", run->directory, part_suffixes[part]);
    bool is_there = rename(draft, path) == 0 ||
                    (part == PART_DIRECTORY && (mkdir(path, 0777) == 0 || errno == EEXIST));
    int rc = is_there ? 0 : fail_to_write(path, err);
    free(path);
    return rc;
}

static int write_local_files(struct instr_run *run, struct instr_error *err)
{
    struct local_writing writing = {run, 0};
    if (end_event_files(run, err) < 0 ||
        instr_in_parallel(run->trace->process_count, INSTR_GRAIN_FILES, write_local_definitions,
                          &writing, err) < 0)
        return -1;
    return choose_chunk_size(run, writing.largest, err);
}

/* libotf2 insists on making a directory, and removing one is slow, so that becomes the archive's.
 */
static int write_archive(struct instr_run *run, const char *const *drafts, struct instr_error *err)
{
    run->trace->storage->event_chunk_size = instr_run_chunk_size(run);
    struct OTF2_Archive_struct *archive = instr_archive_begin(
        run->trace, instr_trace_format(run->trace, "%s/" INSTR_PROCESSES_DIR, run->directory),
        INSTR_SEALING_PREFIX, err);
    if (!archive || publish(run, PART_DIRECTORY, drafts[PART_DIRECTORY], err) < 0 ||
        write_local_files(run, err) < 0) {
        instr_archive_abandon(archive);
        return -1;
    }
    if (instr_archive_finish(archive, run->trace, err) < 0 ||
        publish(run, PART_DEFINITIONS, drafts[PART_DEFINITIONS], err) < 0)
        return -1;
    add_aliases(run->directory);
    return publish(run, PART_ANCHOR, drafts[PART_ANCHOR], err);
}

int instr_run_seal(struct instr_run *run, struct instr_error *err)
{
    const char *drafts[PART_COUNT];
    for (enum part part = 0; part < PART_COUNT; part++) {
        drafts[part] =
            instr_trace_format(run->trace, "%s/" INSTR_PROCESSES_DIR "/" INSTR_SEALING_PREFIX "%s",
                               run->directory, part_suffixes[part]);
        instr_path_remove_tree(drafts[part]);
        instr_temporary_adopt(drafts[part]);
    }
    int rc = write_archive(run, drafts, err);
    for (enum part part = 0; part < PART_COUNT; part++)
        instr_temporary_remove(drafts[part]);
    return rc;
}
