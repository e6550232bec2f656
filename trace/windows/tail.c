#include "trace/windows/tail.h"

#include "common/growth.h"
#include "common/phrase.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A thread that fills its ring during each of so many copies is left to the next round. */
enum { MOST_COPIES = 50 };

static struct instr_phrase name_file(char name[INSTR_SINK_NAME_SIZE], uint32_t thread,
                                     const char *suffix)
{
    struct instr_phrase phrase = instr_phrase_in(name, INSTR_SINK_NAME_SIZE);
    instr_phrase_add_number(&phrase, thread);
    instr_phrase_add(&phrase, suffix);
    return phrase;
}

void instr_events_name(char name[INSTR_SINK_NAME_SIZE], uint32_t thread)
{
    name_file(name, thread, INSTR_EVENTS_SUFFIX);
}

void instr_windows_name(char name[INSTR_SINK_NAME_SIZE], uint32_t thread, uint64_t generation)
{
    struct instr_phrase phrase = name_file(name, thread, INSTR_WINDOWS_SUFFIX);
    instr_phrase_add_number(&phrase, generation);
}

/* Returns 0, EAGAIN if the thread has gone on meanwhile, or EBADMSG. The thread empties its ring
 * only once the next tail has those events. */
static int copy_tail(const struct instr_ring *ring, struct instr_tail *copy)
{
    uint64_t index = atomic_load(&ring->index), used = atomic_load(&ring->end) - ring->start;
    uint64_t latest =
        used == 0 && instr_tail_slot(ring, index + 1)->index == index + 1 ? index + 1 : index;
    *copy = *instr_tail_slot(ring, latest);
    bool fits = copy->index == latest && copy->size <= ring->slot_size - sizeof *copy &&
                used <= ring->capacity;
    if (fits) {
        size_t more = used > INSTR_CHUNK_HEADER_SIZE ? used - INSTR_CHUNK_HEADER_SIZE : 0;
        memcpy(copy + 1, instr_tail_slot(ring, latest) + 1, copy->size);
        memcpy((char *)(copy + 1) + copy->size, ring->chunk + INSTR_CHUNK_HEADER_SIZE, more);
        copy->size += more;
    }
    atomic_thread_fence(memory_order_acquire);
    return atomic_load(&ring->index) != index ? EAGAIN : fits ? 0 : EBADMSG;
}

static int write_tail(const struct instr_process_dir *dir, uint32_t thread,
                      const struct instr_tail *tail)
{
    char draft[INSTR_SINK_NAME_SIZE], name[INSTR_SINK_NAME_SIZE];
    name_file(draft, thread, INSTR_TAIL_SUFFIX ".new");
    name_file(name, thread, INSTR_TAIL_SUFFIX);
    struct instr_file file =
        instr_process_dir_open(dir, INSTR_NO_SLOT, draft, O_WRONLY | O_CREAT | O_TRUNC);
    int error = instr_file_release(
        file, file.fd < 0 ? errno : instr_file_write(file.fd, tail, sizeof *tail + tail->size, 0));
    return error ? error : instr_process_dir_rename(dir, draft, name) < 0 ? errno : 0;
}

int instr_tail_unload(const struct instr_process_dir *dir, const struct instr_ring *ring)
{
    uint64_t size = ring->part.size;
    if (ring->capacity > size || ring->slot_size > size ||
        ring->slot_size < sizeof(struct instr_tail) ||
        (ring->capacity | ring->slot_size) % sizeof(uint64_t) != 0 ||
        offsetof(struct instr_ring, chunk) + ring->capacity + 2 * ring->slot_size > size)
        return EBADMSG;
    struct instr_tail *copy =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED)
        return errno;
    int error = EAGAIN;
    for (int copies = 0; error == EAGAIN && copies < MOST_COPIES; copies++)
        error = copy_tail(ring, copy);
    error = error ? error : write_tail(dir, ring->part.thread, copy);
    munmap(copy, size);
    return error == EAGAIN ? 0 : error;
}

/* A file that is shorter than its tail says has lost events, which no later ones can follow. */
static int cut_back(const struct instr_sink *sink)
{
    struct stat status;
    struct instr_file file = instr_process_dir_open(sink->dir, INSTR_NO_SLOT, sink->name, O_WRONLY);
    int error = file.fd < 0 || fstat(file.fd, &status) < 0  ? errno
                : (uint64_t)status.st_size < sink->size     ? EBADMSG
                : ftruncate(file.fd, (off_t)sink->size) < 0 ? errno
                                                            : 0;
    return instr_file_release(file, error);
}

int instr_tail_join(const struct instr_process_dir *dir, uint32_t thread,
                    const struct instr_tail *tail, struct instr_stream more,
                    struct instr_location_end_def *end)
{
    uint8_t buffer[INSTR_SINK_BUFFER_SIZE];
    struct instr_sink sink = {buffer, sizeof buffer, dir, .size = tail->file_size,
                              .events = tail->events};
    instr_windows_name(sink.name, thread, tail->generation);
    int error = cut_back(&sink);
    if (error)
        return error;
    const uint8_t *events = (const uint8_t *)(tail + 1);
    instr_sink_copy(&sink, (struct instr_stream){events, events + tail->size, 0});
    instr_sink_copy(&sink, more);
    error = end ? instr_sink_end_file(&sink) : instr_sink_flush(&sink);
    if (end)
        *end = (struct instr_location_end_def){thread, sink.events, sink.size, sink.time};

    char name[INSTR_SINK_NAME_SIZE];
    instr_events_name(name, thread);
    if (error || instr_process_dir_rename(dir, sink.name, name) < 0)
        return error ? error : errno;
    name_file(name, thread, INSTR_TAIL_SUFFIX);
    instr_process_dir_unlink(dir, name);
    return 0;
}
