#include "trace/read/stacks.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/path.h"
#include "trace/read/storage.h"

static bool read_at(int fd, uint64_t *offset, void *bytes, size_t size)
{
    size_t done = 0;
    for (ssize_t got = 1; done < size && got > 0; done += got > 0 ? (size_t)got : 0)
        got = pread(fd, (char *)bytes + done, size - done, (off_t)(*offset + done));
    *offset += size;
    return done == size;
}

#define read_vec(fd, offset, vec, length)                                       \
    ({                                                                          \
        instr_vec_resize(vec, length);                                          \
        read_at(fd, offset, (vec)->items, (length) * instr_vec_item_size(vec)); \
    })

static const char *header_fault(const struct instr_stacks_header *header, uint64_t size)
{
    if (memcmp(header->magic, INSTR_STACKS_MAGIC, sizeof header->magic) != 0)
        return "holds no call stacks";
    if (header->version != INSTR_STACKS_VERSION)
        return "was written by a later version of instr";
    uint64_t promised = sizeof *header + header->sample_count * sizeof(struct instr_stack_sample) +
                        header->location_count * sizeof(struct instr_stacks_location) +
                        header->frame_count * sizeof(struct instr_stack_frame) +
                        header->library_count * sizeof(struct instr_stacks_library);
    return header->sample_count > size || promised != size || header->frame_count == 0
               ? "has not the size that its header gives"
               : NULL;
}

static bool map_frames(struct instr_stacks *stacks, const struct instr_trace *trace)
{
    if (stacks->frames.items[0].parent != 0 || stacks->frames.items[0].kind != INSTR_FRAME_WRAPPER)
        return false;
    for (uint32_t i = 1; i < stacks->frames.count; i++) {
        struct instr_stack_frame *frame = &stacks->frames.items[i];
        if (frame->parent >= i || frame->kind >= INSTR_FRAME_KIND_COUNT)
            return false;
        if (frame->kind > INSTR_FRAME_LINE)
            continue;
        bool is_line = frame->kind == INSTR_FRAME_LINE;
        frame->id = instr_id_table_get(
            &trace->storage->ids[is_line ? INSTR_SPACE_CALLSITE : INSTR_SPACE_REGION], frame->id);
        if (frame->id == INSTR_NO_ID || (!is_line && !instr_trace_is_caller(trace, frame->id)))
            return false;
    }
    return true;
}

/* Puts them in the order of the trace's. */
static bool map_locations(struct instr_stacks *stacks, const struct instr_trace *trace,
                          uint64_t sample_count)
{
    struct instr_map by_id = {0};
    for (uint32_t i = 0; i < trace->location_count; i++)
        *instr_map_slot(&by_id, trace->locations[i].id) = i;
    __typeof__(stacks->locations) listed = stacks->locations;
    stacks->locations = (__typeof__(listed)){0};
    instr_vec_resize(&stacks->locations, trace->location_count);
    bool is_sound = true;
    uint64_t next = 0;
    instr_vec_each (location, &listed) {
        const uint64_t *index = instr_map_find(&by_id, location->id);
        is_sound &= index && stacks->locations.items && location->first_sample == next &&
                    location->sample_count <= sample_count - next;
        if (!is_sound)
            break;
        stacks->locations.items[*index] = *location;
        next += location->sample_count;
    }
    instr_vec_free(&listed);
    instr_map_free(&by_id);
    return is_sound;
}

static const char *read_tables(struct instr_stacks *stacks, const struct instr_trace *trace, int fd)
{
    struct instr_stacks_header header = {0};
    struct stat file = {0};
    uint64_t at = 0;
    fstat(fd, &file);
    read_at(fd, &at, &header, sizeof header);
    const char *fault = header_fault(&header, (uint64_t)file.st_size);
    if (fault)
        return fault;
    at += header.sample_count * sizeof(struct instr_stack_sample);
    if (!read_vec(fd, &at, &stacks->locations, header.location_count) ||
        !read_vec(fd, &at, &stacks->frames, header.frame_count) ||
        !read_vec(fd, &at, &stacks->libraries, header.library_count))
        return "cannot be read";
    instr_vec_each (library, &stacks->libraries)
        library->name[sizeof library->name - 1] = library->file[sizeof library->file - 1] = '\0';
    stacks->is_unprobed = header.is_unprobed;
    return map_frames(stacks, trace) && map_locations(stacks, trace, header.sample_count)
               ? NULL
               : "is damaged, or from another run";
}

static int open_file(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int instr_stacks_open(struct instr_stacks *stacks, const struct instr_trace *trace,
                      struct instr_error *err)
{
    *stacks = (struct instr_stacks){0};
    if (trace->version == 0)
        return 0;
    stacks->path = instr_path_join(trace->directory, INSTR_STACKS_FILE);
    int fd = open_file(stacks->path);
    if (fd < 0 && errno == ENOENT)
        return 0;
    const char *fault = fd < 0 ? strerror(errno) : read_tables(stacks, trace, fd);
    if (fd >= 0)
        close(fd);
    if (!fault)
        return 0;
    instr_fail(err, stacks->path, 0, "%s", fault);
    instr_stacks_free(stacks);
    return -1;
}

int instr_stacks_read(const struct instr_stacks *stacks, uint32_t location,
                      instr_stack_samples *samples, struct instr_error *err)
{
    samples->count = 0;
    if (location >= stacks->locations.count || !stacks->locations.items[location].sample_count)
        return 0;
    const struct instr_stacks_location *own = &stacks->locations.items[location];
    uint64_t first =
        sizeof(struct instr_stacks_header) + own->first_sample * sizeof *samples->items;
    int fd = open_file(stacks->path);
    bool is_read = read_vec(fd, &(uint64_t){first}, samples, own->sample_count);
    if (fd >= 0)
        close(fd);
    size_t sound = 0;
    while (is_read && sound < samples->count &&
           samples->items[sound].frame < stacks->frames.count &&
           (sound == 0 || samples->items[sound].time >= samples->items[sound - 1].time))
        sound++;
    if (sound == samples->count)
        return 0;
    samples->count = 0;
    return instr_fail(err, stacks->path, 0, "is damaged at byte %llu",
                      (unsigned long long)(first + sound * sizeof *samples->items));
}

void instr_stacks_free(struct instr_stacks *stacks)
{
    instr_vec_free(&stacks->frames);
    instr_vec_free(&stacks->libraries);
    instr_vec_free(&stacks->locations);
    free(stacks->path);
    *stacks = (struct instr_stacks){0};
}
