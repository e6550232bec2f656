/* Finds and checks an archive's anchor, and has libotf2 read the global definitions. */
#include "trace/read/reading.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/input.h"
#include "common/path.h"
#include "common/text.h"
#include "trace/format/layout.h"
#include "trace/format/records.h"
#include "trace/read/library_errors.h"

#define ANCHOR_SUFFIX ".otf2"

enum { MAX_ANCHOR_SIZE = 1 << 20 };

static int is_anchor_name(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && instr_ends_with(entry->d_name, ANCHOR_SUFFIX);
}

static char *find_only_anchor(const char *directory, struct instr_error *err)
{
    struct dirent **entries;
    int count = scandir(directory, &entries, is_anchor_name, alphasort);
    if (count < 0) {
        instr_fail(err, directory, 0, "cannot open: %s", strerror(errno));
        return NULL;
    }
    char *anchor = NULL;
    if (count == 1)
        anchor = instr_path_join(directory, entries[0]->d_name);
    else if (count > 1)
        instr_fail(err, directory, 0, "holds several traces, such as %s and %s: name one",
                   entries[0]->d_name, entries[1]->d_name);
    else if (instr_directory_holds(directory, INSTR_MEMORY_FILE))
        instr_fail(err, directory, 0,
                   "is a memory run, which has no times: give it to `instr offload memory`");
    else if (instr_directory_holds(directory, INSTR_PROFILE_FILE))
        instr_fail(err, directory, 0,
                   "holds a profile and no trace: give its " INSTR_PROFILE_FILE " to cube-viewer");
    else
        instr_fail(err, directory, 0, "holds no OTF2 trace (no file ends in " ANCHOR_SUFFIX ")");
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free((void *)entries);
    return anchor;
}

static char *find_anchor(const char *path, struct instr_error *err)
{
    if (!instr_path_is_directory(path))
        return instr_strdup(path);
    static const char *const usual_names[] = {INSTR_ANCHOR_FILE, "traces.otf2"};
    for (size_t i = 0; i < INSTR_COUNT(usual_names); i++) {
        char *anchor = instr_path_join(path, usual_names[i]);
        if (instr_path_exists(anchor))
            return anchor;
        free(anchor);
    }
    return find_only_anchor(path, err);
}

/* libotf2 parses whatever memory lies beyond the end of a cut file, so it gets only whole ones. */
static int check_file(const char *path, bool is_anchor, struct instr_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return instr_fail(err, path, 0, "cannot open: %s", strerror(errno));
    uint8_t head[7] = {0}, tail[4] = {0};
    struct stat file;
    bool is_read = fstat(fd, &file) == 0 && S_ISREG(file.st_mode) &&
                   pread(fd, head, sizeof head, 0) == sizeof head &&
                   pread(fd, tail, sizeof tail, file.st_size - (off_t)sizeof tail) == sizeof tail;
    close(fd);
    if (!is_read || head[0] != INSTR_MARK_CHUNK || (is_anchor && memcmp(head + 2, "OTF2", 5) != 0))
        return instr_fail(err, path, 0, "not an OTF2 %s file", is_anchor ? "anchor" : "definition");

    /* An anchor has a byte more after the end markers, and some files have gained a newline. */
    static const uint8_t end[] = {INSTR_MARK_END_OF_FILE, INSTR_MARK_END_OF_BUFFER};
    if (!memmem(tail, sizeof tail, end, sizeof end))
        return instr_fail(err, path, 0, "cut short after %lld bytes", (long long)file.st_size);
    return 0;
}

/* libotf2 believes the number of properties, and loops for minutes over a wrong one. */
static bool has_room_for_properties(const uint8_t *anchor, size_t size)
{
    enum { FORMAT_OFFSET = 7, FIRST_WITH_PROPERTIES = 2, STRINGS_OFFSET = 46, STRINGS = 3 };
    size_t at = STRINGS_OFFSET;
    for (int i = 0; i < STRINGS && at < size; i++)
        at += strlen((const char *)anchor + at) + 1;
    if (at > size)
        return false;
    if (anchor[FORMAT_OFFSET] < FIRST_WITH_PROPERTIES)
        return true;
    uint32_t count = UINT32_MAX;
    if (size - at >= sizeof count)
        memcpy(&count, anchor + at, sizeof count);
    return (anchor[1] == INSTR_MARK_BIG_ENDIAN ? __builtin_bswap32(count) : count) < size;
}

static int check_anchor(const char *path, struct instr_error *err)
{
    size_t size;
    char *bytes = NULL;
    if (check_file(path, true, err) < 0 ||
        !(bytes = instr_read_file(path, MAX_ANCHOR_SIZE, &size, err)))
        return -1;
    bool is_sound = has_room_for_properties((const uint8_t *)bytes, size);
    free(bytes);
    return is_sound ? 0 : instr_fail(err, path, 0, "damaged: its properties do not fit into it");
}

static int fail_in_library(const char *path, struct instr_error *err)
{
    const char *cause = instr_otf2_error();
    return instr_fail(err, path, 0, "damaged: %s", cause ? cause : "libotf2 cannot read it");
}

static int read_version(struct instr_trace *trace, OTF2_Reader *reader, struct instr_error *err)
{
    char *text = NULL;
    long long version = 0;
    if (OTF2_Reader_GetProperty(reader, INSTR_VERSION_PROPERTY, &text) == OTF2_SUCCESS &&
        !instr_parse_integer(text, 1, INSTR_TRACE_VERSION, &version))
        version = instr_fail(err, trace->anchor, 0,
                             "is in version %s of instr's format, and this instr reads up to %d",
                             text, INSTR_TRACE_VERSION);
    free(text);
    instr_otf2_catch_errors(); /* other tools' traces lack the property */
    trace->version = version > 0 ? (uint32_t)version : 0;
    return version < 0 ? -1 : 0;
}

static bool is_chunk_size(uint64_t size)
{
    return size >= OTF2_CHUNK_SIZE_MIN && size <= OTF2_CHUNK_SIZE_MAX;
}

static int read_anchor(struct instr_trace *trace, OTF2_Reader *reader, struct instr_error *err)
{
    struct instr_trace_storage *storage = trace->storage;
    OTF2_FileSubstrate substrate;
    char *creator = NULL;
    if (OTF2_Reader_SetSerialCollectiveCallbacks(reader) != OTF2_SUCCESS ||
        OTF2_Reader_GetFileSubstrate(reader, &substrate) != OTF2_SUCCESS ||
        OTF2_Reader_GetChunkSize(reader, &storage->event_chunk_size,
                                 &storage->definition_chunk_size) != OTF2_SUCCESS)
        return fail_in_library(trace->anchor, err);
    if (!is_chunk_size(storage->event_chunk_size) || !is_chunk_size(storage->definition_chunk_size))
        return instr_fail(err, trace->anchor, 0, "damaged: impossible chunk sizes");
    if (substrate != OTF2_SUBSTRATE_POSIX)
        return instr_fail(err, trace->anchor, 0,
                          "its events are not in plain files; SION containers cannot be read");
    if (OTF2_Reader_GetCreator(reader, &creator) == OTF2_SUCCESS)
        trace->creator = instr_trace_text(trace, creator);
    free(creator);
    return read_version(trace, reader, err);
}

static void want_system_and_independent(OTF2_GlobalDefReaderCallbacks *callbacks)
{
    instr_reading_want_system(callbacks);
    instr_reading_want_independent(callbacks);
}

static bool run_pass(struct instr_reading *reading, OTF2_Reader *reader,
                     void (*want)(OTF2_GlobalDefReaderCallbacks *))
{
    OTF2_GlobalDefReader *definitions = OTF2_Reader_GetGlobalDefReader(reader);
    if (!definitions)
        return false;
    OTF2_GlobalDefReaderCallbacks *callbacks = instr_checked(OTF2_GlobalDefReaderCallbacks_New());
    want(callbacks);
    OTF2_Reader_RegisterGlobalDefCallbacks(reader, definitions, callbacks, reading);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    uint64_t count;
    OTF2_ErrorCode status = OTF2_Reader_ReadAllGlobalDefinitions(reader, definitions, &count);
    OTF2_Reader_CloseGlobalDefReader(reader, definitions);
    return status == OTF2_SUCCESS;
}

static void add_warnings(const struct instr_reading *reading, const char *path)
{
    struct instr_trace *trace = reading->trace;
    if (trace->ticks_per_second == 0) {
        trace->ticks_per_second = 1000000000;
        instr_append(trace->warnings, trace->warning_count,
                     instr_trace_format(
                         trace, "%s gives no clock rate; ticks are taken for nanoseconds", path));
    }
    if (reading->undefined_references > 0)
        instr_append(trace->warnings, trace->warning_count,
                     instr_trace_format(trace, "%s has %" PRIu64 " undefined references", path,
                                        reading->undefined_references));
    if (reading->duplicates > trace->is_eztrace) /* which gives the world's two groups one id */
        instr_append(trace->warnings, trace->warning_count,
                     instr_trace_format(trace, "%s defines %" PRIu64 " ids again; the first counts",
                                        path, reading->duplicates));
}

static void free_reading(struct instr_reading *reading)
{
    instr_id_table_free(&reading->node_ids);
    instr_id_table_free(&reading->process_ids);
    instr_id_table_free(&reading->counter_ids);
    instr_id_table_free(&reading->dimension_ids);
    instr_id_table_free(&reading->topology_ids);
    instr_id_table_free(&reading->path_ids);
    instr_vec_free(&reading->process_creators);
    instr_vec_free(&reading->location_groups);
    instr_vec_free(&reading->region_ids);
    instr_vec_free(&reading->mpi_locations);
    instr_vec_free(&reading->dimensions);
    instr_vec_free(&reading->paths);
}

static int run_passes(struct instr_reading *reading, OTF2_Reader *reader, const char *path,
                      struct instr_error *err)
{
    if (!run_pass(reading, reader, instr_reading_want_strings) ||
        !run_pass(reading, reader, want_system_and_independent))
        return fail_in_library(path, err);
    if (reading->trace->location_count == 0)
        return instr_fail(err, path, 0, "defines no location, so there are no events");
    instr_reading_sort_system(reading);
    instr_reading_adapt_eztrace(reading);
    if (!run_pass(reading, reader, instr_reading_want_dependent))
        return fail_in_library(path, err);
    instr_trace_add_undefined_region(reading->trace);
    add_warnings(reading, path);
    return 0;
}

static int read_archive(struct instr_trace *trace, struct instr_error *err)
{
    if (check_anchor(trace->anchor, err) < 0)
        return -1;
    if (!instr_ends_with(trace->anchor, ANCHOR_SUFFIX))
        return instr_fail(err, trace->anchor, 0, "an anchor's name must end in " ANCHOR_SUFFIX);
    int stem = (int)(strlen(trace->anchor) - strlen(ANCHOR_SUFFIX));
    trace->storage->archive = instr_trace_format(trace, "%.*s", stem, trace->anchor);
    const char *definitions = instr_trace_format(trace, "%s.def", trace->storage->archive);
    if (check_file(definitions, false, err) < 0)
        return -1;

    instr_otf2_catch_errors();
    OTF2_Reader *reader = OTF2_Reader_Open(trace->anchor);
    if (!reader)
        return fail_in_library(trace->anchor, err);
    struct instr_reading reading = {.trace = trace};
    int rc =
        read_anchor(trace, reader, err) < 0 ? -1 : run_passes(&reading, reader, definitions, err);
    free_reading(&reading);
    OTF2_Reader_Close(reader);
    return rc;
}

struct instr_trace *instr_trace_open(const char *path, struct instr_error *err)
{
    char *anchor = find_anchor(path, err);
    if (!anchor)
        return NULL;
    char *directory = instr_path_directory(anchor);
    struct instr_trace *trace = instr_trace_new();
    trace->anchor = instr_trace_text(trace, anchor);
    trace->directory = instr_trace_text(trace, directory);
    free(anchor);
    free(directory);
    if (read_archive(trace, err) == 0)
        return trace;
    instr_trace_close(trace);
    return NULL;
}
