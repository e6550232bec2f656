#include "cube/io.h"

#include "common/input.h"
#include "common/keys.h"
#include "common/path.h"
#include "common/text.h"
#include "cube/data.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

enum { MAX_ANCHOR_SIZE = 1 << 30, MAX_EXTRA_MEMBERS = 1024 };

struct archive {
    const char *path;
    bool is_mapped; /* from a file, so pages that have been read can be dropped */
    struct instr_keys names;
    INSTR_VEC(struct cube_tar_entry) entries; /* by the number of the name */
};

static int list_members(struct archive *archive, const void *data, size_t size,
                        struct instr_error *err)
{
    if (size < CUBE_TAR_BLOCK)
        return instr_fail(err, archive->path, 0, "not a .cubex file (%s)",
                          size ? "too short" : "empty");
    struct cube_tar_reader tar = {.path = archive->path, .data = data, .size = size};
    struct cube_tar_entry entry;
    int rc;
    while ((rc = cube_tar_next(&tar, &entry, err)) > 0) {
        uint32_t number = instr_keys_add_string(&archive->names, entry.name);
        instr_vec_resize(&archive->entries, archive->names.list.count);
        archive->entries.items[number] = entry;
    }
    return rc;
}

static const struct cube_tar_entry *find_member(const struct archive *archive, const char *name)
{
    uint32_t number = instr_keys_find_string(&archive->names, name);
    return number == INSTR_NO_KEY ? NULL : &archive->entries.items[number];
}

static bool gunzip(const struct cube_tar_entry *entry, struct instr_text *text)
{
    z_stream stream = {.next_in = entry->data, .avail_in = (uInt)entry->size};
    if (inflateInit2(&stream, 16 + MAX_WBITS) != Z_OK)
        instr_out_of_memory();
    int status = Z_OK;
    while (status == Z_OK && text->length <= MAX_ANCHOR_SIZE) {
        unsigned char block[1 << 16];
        stream.next_out = block;
        stream.avail_out = sizeof block;
        status = inflate(&stream, Z_NO_FLUSH);
        instr_text_append(text, block, sizeof block - stream.avail_out);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END && text->length > 0;
}

static int read_anchor(struct cube *cube, struct cube_layout *layout, const struct archive *archive,
                       struct instr_error *err)
{
    const char *path = archive->path;
    const struct cube_tar_entry *anchor = find_member(archive, CUBE_ANCHOR_NAME);
    if (!anchor)
        return instr_fail(err, path, 0, "truncated, or not a .cubex file: it has no anchor.xml");
    if (anchor->size > MAX_ANCHOR_SIZE)
        return instr_fail(err, path, 0, "anchor.xml is over 1 GiB");
    if (anchor->size < 2 || memcmp(anchor->data, "\x1f\x8b", 2) != 0)
        return cube_anchor_read(cube, layout, path, (const char *)anchor->data, anchor->size, err);

    struct instr_text text = {0};
    int rc = gunzip(anchor, &text)
                 ? cube_anchor_read(cube, layout, path, text.data, text.length, err)
                 : instr_fail(err, path, 0, "anchor.xml is damaged, or unpacks to over 1 GiB");
    instr_text_free(&text);
    return rc;
}

static const struct cube_tar_entry *find_values(const struct archive *archive,
                                                const struct cube_stored_metric *stored,
                                                const char *kind)
{
    char name[64];
    snprintf(name, sizeof name, "%s%u.%s", stored->ghost ? "ghost_" : "", stored->number, kind);
    return find_member(archive, name);
}

static void drop_pages(const struct cube_tar_entry *entry)
{
    size_t lead = (uintptr_t)entry->data % (uintptr_t)sysconf(_SC_PAGESIZE);
    madvise((void *)(entry->data - lead), lead + entry->size, MADV_DONTNEED);
}

static int read_values(struct cube *cube, const struct cube_layout *layout,
                       const struct archive *archive, struct instr_error *err)
{
    struct instr_map seen = {0};
    int rc = 0;
    for (cube_id id = 0; id < cube->metric_count && rc == 0; id++) {
        if (!layout->metrics[id].type)
            continue;
        const struct cube_tar_entry *index = find_values(archive, &layout->metrics[id], "index");
        const struct cube_tar_entry *data = find_values(archive, &layout->metrics[id], "data");
        if (data && (*instr_map_slot(&seen, (uintptr_t)data))++ > 0)
            rc = instr_fail(err, archive->path, 0, "two metrics claim %s", data->name);
        else if (index && data)
            rc = cube_data_read(cube, layout, id, index, data, archive->path, err);
        else if (index || data)
            rc = instr_fail(err, archive->path, 0, "metric %s has no %s member",
                            cube->metrics[id].name, index ? "data" : "index");
        if (data && archive->is_mapped)
            drop_pages(data);
    }
    instr_map_free(&seen);
    return rc;
}

static void keep_extra_members(struct cube *cube, struct archive *archive)
{
    instr_vec_each (entry, &archive->entries)
        if (!instr_ends_with(entry->name, ".index") && !instr_ends_with(entry->name, ".data") &&
            strcmp(entry->name, CUBE_ANCHOR_NAME) != 0 && cube->member_count < MAX_EXTRA_MEMBERS)
            cube_set_member(cube, entry->name, entry->data, entry->size);
}

static struct cube *read_archive(const char *name, const void *data, size_t size, bool is_mapped,
                                 struct instr_error *err)
{
    struct archive archive = {name, .is_mapped = is_mapped};
    struct cube_layout layout = {0};
    struct cube *cube = cube_new();
    if (list_members(&archive, data, size, err) == 0 &&
        read_anchor(cube, &layout, &archive, err) == 0 &&
        read_values(cube, &layout, &archive, err) == 0) {
        keep_extra_members(cube, &archive);
    } else {
        cube_free(cube);
        cube = NULL;
    }
    cube_layout_free(&layout);
    instr_keys_free(&archive.names);
    instr_vec_free(&archive.entries);
    return cube;
}

/* Returns NULL for whatever cannot be mapped, such as a pipe. */
static void *map_file(const char *path, size_t *size)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    *size = (size_t)status.st_size;
    void *data = mmap(NULL, *size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    return data == MAP_FAILED ? NULL : data;
}

static struct cube *read_file(const char *path, struct instr_error *err)
{
    size_t size;
    void *mapped = map_file(path, &size);
    void *data = mapped ? mapped : instr_read_file(path, MAX_ANCHOR_SIZE, &size, err);
    struct cube *cube = data ? read_archive(path, data, size, mapped, err) : NULL;
    if (mapped)
        munmap(mapped, size);
    else
        free(data);
    return cube;
}

char *cube_result_path(const char *path)
{
    static const char *const names[] = {"analysis.cubex", "profile.cubex"};
    for (size_t i = 0; i < INSTR_COUNT(names); i++) {
        char *file = instr_path_join(path, names[i]);
        if (instr_path_exists(file))
            return file;
        free(file);
    }
    return instr_strdup(path);
}

/* A run's files before sealing: an experiment with its processes, or one process that was staged.
 */
static bool is_unsealed_run(const char *path)
{
    char *anchor = instr_path_join(path, "trace.otf2"),
         *processes = instr_path_join(path, "processes");
    char *journal = instr_path_join(path, "journal");
    bool is_unsealed = !instr_path_exists(anchor) &&
                       (instr_path_is_directory(processes) || instr_path_exists(journal));
    free(anchor);
    free(processes);
    free(journal);
    return is_unsealed;
}

/* `advice` ends in a command, which gets `path` as its argument. */
static void refuse(const char *path, const char *advice, struct instr_error *err)
{
    struct instr_text word = {0};
    instr_text_add_shell_word(&word, path);
    instr_fail(err, path, 0, "%s %s", advice, word.data);
    instr_text_free(&word);
}

static bool is_memory_run(const char *path)
{
    char *file = instr_path_join(path, "memory.jsonl");
    bool is_run = instr_path_exists(file) || strcmp(instr_path_base(path), "memory.jsonl") == 0;
    free(file);
    return is_run;
}

struct cube *cube_read_memory(const char *name, const void *data, size_t size,
                              struct instr_error *err)
{
    return read_archive(name, data, size, false, err);
}

struct cube *cube_read(const char *path, struct instr_error *err)
{
    char *file = cube_result_path(path);
    struct cube *cube = NULL;
    if (is_unsealed_run(file))
        refuse(
            path,
            "holds a run that has not finished. While it is going, `instr recover --copy NEW DIR` "
            "writes its result so far. If it has ended, first run: instr recover",
            err);
    else if (is_memory_run(file))
        refuse(path, "is a memory run, which has no times; run: instr offload memory", err);
    else if (instr_path_is_directory(file))
        refuse(path, "holds no analysis.cubex or profile.cubex; for a trace, run: pattern-analyzer",
               err);
    else if (instr_ends_with(file, ".otf2"))
        refuse(path, "is a trace, not a .cubex file; first run: pattern-analyzer", err);
    else
        cube = read_file(file, err);
    free(file);
    return cube;
}
