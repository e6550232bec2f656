#include "trace/write/unload.h"

#include "common/clock.h"
#include "common/growth.h"
#include "common/map.h"
#include "trace/format/journal_format.h"
#include "trace/format/profile_format.h"
#include "trace/format/samples_format.h"
#include "trace/format/stacks_format.h"
#include "trace/windows/tail.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* A thread that fills a chunk during each of so many copies has just written the file itself. */
enum { MOST_COPIES = 3 };

/* NFS sends what it has cached whenever a descriptor is closed, even a copy. */
static int release(const struct instr_unloading *round, struct instr_file file, int error)
{
    if (round->is_keeper && file.is_kept)
        file = (struct instr_file){dup(file.fd), false};
    return instr_file_release(file, error);
}

static int write_to_pulse(const struct instr_unloading *round, const void *record, size_t size,
                          uint64_t offset)
{
    struct instr_file file =
        instr_process_dir_open(round->dir, INSTR_SLOT_PULSE, INSTR_PULSE_FILE, O_WRONLY | O_CREAT);
    if (file.fd < 0)
        return errno;
    int error = instr_file_write(file.fd, record, size, offset);
    return offset == 0 ? release(round, file, error) : instr_file_release(file, error);
}

struct instr_pulse instr_pulse_now(uint32_t source)
{
    struct instr_pulse now = {0};
    now.ticks = instr_read_both_clocks(source != INSTR_TICKS_MONOTONIC, &now.nanoseconds);
    return now;
}

int instr_pulse_write(const struct instr_unloading *round, struct instr_pulse clocks)
{
    memcpy(clocks.magic, INSTR_PULSE_MAGIC, sizeof clocks.magic);
    clocks.version = INSTR_PULSE_VERSION;
    clocks.checksum = INSTR_PULSE_CHECKSUM(&clocks);
    return write_to_pulse(round, &clocks, sizeof clocks, 0);
}

/* A ring at one moment. */
struct ring_state {
    uint64_t offset, size; /* of its chunk in the file; of the events in that */
    uint64_t written;      /* the part of `size` that the file has */
    const uint8_t *chunk;
    struct instr_pulse_note note;
};

static struct instr_pulse_note note_of(const struct instr_ring *ring)
{
    uint64_t enter_time = __atomic_load_n(&ring->note.enter_time, __ATOMIC_ACQUIRE);
    struct instr_pulse_note note = {.thread = ring->part.thread, .note = ring->note};
    note.note.enter_time = enter_time; /* it vouches only for what is read after it */
    return note;
}

static int write_note(struct instr_unloading *round, struct instr_pulse_note *note)
{
    if (note->note.count == 0)
        return 0;
    note->checksum = INSTR_PULSE_CHECKSUM(note);
    return write_to_pulse(round, note, sizeof *note,
                          sizeof(struct instr_pulse) + round->notes++ * sizeof *note);
}

static bool look_at(const struct instr_unloading *round, const struct instr_ring *ring,
                    struct ring_state *state)
{
    uint64_t index = atomic_load(&ring->index), end = atomic_load(&ring->end);
    state->offset = index * INSTR_CHUNK_SIZE;
    state->size = end - ring->start;
    state->written = 0;
    if (round->is_keeper && ring->part.unloaded > state->offset)
        state->written = ring->part.unloaded - state->offset;
    state->note = note_of(ring);
    state->chunk = round->copy ? round->copy : ring->chunk;
    if (round->copy && state->written < state->size && state->size <= INSTR_CHUNK_SIZE)
        memcpy(round->copy + state->written, ring->chunk + state->written,
               state->size - state->written);

    atomic_thread_fence(memory_order_acquire);
    if (atomic_load(&ring->end) != end) /* the note may be half that of a later call */
        state->note.note.count = 0;
    return atomic_load(&ring->index) == index;
}

/* The count in the chunk's header is left out: the thread may have written the final one by now. */
static int write_events(const struct instr_unloading *round, uint32_t thread,
                        const struct ring_state *state)
{
    struct instr_file file = instr_process_dir_open_events(round->dir, thread);
    if (file.fd < 0)
        return errno;
    uint64_t from = state->written ? state->written : INSTR_CHUNK_HEADER_SIZE;
    int error = state->written ? 0
                               : instr_file_write(file.fd, state->chunk, INSTR_CHUNK_COUNT_OFFSET,
                                                  state->offset);
    if (!error)
        error = instr_file_write(file.fd, state->chunk + from, state->size - from,
                                 state->offset + from);
    return release(round, file, error);
}

static int unload_ring(struct instr_unloading *round, struct instr_ring *ring)
{
    if (ring->part.size < sizeof *ring)
        return EBADMSG;
    struct ring_state state;
    for (int copies = 1; !look_at(round, ring, &state); copies++)
        if (copies == MOST_COPIES)
            return 0;
    if (state.size > INSTR_CHUNK_SIZE || atomic_load(&ring->index) > UINT32_MAX)
        return EBADMSG;

    if (state.size > state.written && state.size > INSTR_CHUNK_HEADER_SIZE) {
        int error = write_events(round, ring->part.thread, &state);
        if (error)
            return error;
        if (round->is_keeper)
            ring->part.unloaded = state.offset + state.size;
    }
    return write_note(round, &state.note);
}

static int unload_windows(struct instr_unloading *round, struct instr_ring *ring)
{
    uint64_t index = atomic_load(&ring->index), end = atomic_load(&ring->end);
    uint64_t progress = index * INSTR_CHUNK_SIZE + (end - ring->start) + 1;
    struct instr_pulse_note note = note_of(ring);
    int error = round->is_keeper && ring->part.unloaded == progress
                    ? 0
                    : instr_tail_unload(round->dir, ring);
    if (round->is_keeper && !error)
        ring->part.unloaded = progress;
    return error || atomic_load(&ring->end) != end ? error : write_note(round, &note);
}

/* Writes a tree or a table, given a copy of its header, which counts `size` bytes after it. That
 * goes last, so that it never promises more than the file has. */
static int unload_counted(const struct instr_unloading *round, struct instr_part *part,
                          const void *header, size_t header_size, uint64_t size)
{
    if (sizeof *part + header_size + size > part->size)
        return EBADMSG;
    const char *rest = (const char *)(part + 1) + header_size;
    uint64_t hash =
        round->is_keeper ? instr_hash_bytes(header, header_size) ^ instr_hash_bytes(rest, size) : 0;
    if (round->is_keeper && hash == part->unloaded)
        return 0;

    struct instr_file file =
        atomic_load(&part->kind) == INSTR_PART_TREE
            ? instr_process_dir_open_tree(round->dir, part->thread, round->is_keeper)
            : instr_process_dir_open(round->dir, INSTR_SLOT_SAMPLES, INSTR_SAMPLES_FILE,
                                     O_WRONLY | O_CREAT);
    if (file.fd < 0)
        return errno;
    int error = instr_file_write(file.fd, rest, size, header_size);
    error = release(round, file, error ? error : instr_file_write(file.fd, header, header_size, 0));
    if (round->is_keeper && !error)
        part->unloaded = hash;
    return error;
}

static int unload_tree(const struct instr_unloading *round, struct instr_part *part)
{
    struct instr_profile_header header = *(const struct instr_profile_header *)(part + 1);
    atomic_thread_fence(memory_order_acquire);
    if (header.counter_count > INSTR_MAX_COUNTERS)
        return EBADMSG;
    return unload_counted(round, part, &header, sizeof header,
                          header.node_count * instr_profile_node_size(header.counter_count));
}

static int unload_samples(const struct instr_unloading *round, struct instr_part *part)
{
    struct instr_samples_header header = *(const struct instr_samples_header *)(part + 1);
    atomic_thread_fence(memory_order_acquire);
    return unload_counted(round, part, &header, sizeof header,
                          header.text_capacity +
                              header.entry_count * sizeof(struct instr_samples_entry));
}

/* Records never change, so the keeper writes only the new ones. */
static int unload_stacks(const struct instr_unloading *round, struct instr_part *part)
{
    enum { LONGEST_LOG_BITS = 40 };
    struct instr_stack_segment segment = *(const struct instr_stack_segment *)(part + 1);
    atomic_thread_fence(memory_order_acquire);
    uint64_t end = sizeof segment + (uint64_t)segment.count * sizeof(struct instr_stack_record);
    uint64_t from = round->is_keeper && part->unloaded ? part->unloaded : sizeof segment;
    if (sizeof *part + end > part->size || segment.offset >> LONGEST_LOG_BITS)
        return EBADMSG;
    if (from >= end)
        return 0;
    struct instr_file file = instr_process_dir_open(round->dir, INSTR_SLOT_STACKS,
                                                    INSTR_STACKS_FILE, O_WRONLY | O_CREAT);
    if (file.fd < 0)
        return errno;
    int error =
        instr_file_write(file.fd, (char *)(part + 1) + from, end - from, segment.offset + from);
    if (!error)
        error = instr_file_write(file.fd, &segment, sizeof segment, segment.offset);
    error = release(round, file, error);
    if (round->is_keeper && !error)
        part->unloaded = end;
    return error;
}

int instr_part_unload(struct instr_unloading *round, struct instr_part *part)
{
    switch (atomic_load(&part->kind)) {
    case INSTR_PART_RING:
        return unload_ring(round, (struct instr_ring *)part);
    case INSTR_PART_WINDOWS:
        return unload_windows(round, (struct instr_ring *)part);
    case INSTR_PART_TREE:
        return unload_tree(round, part);
    case INSTR_PART_SAMPLES:
        return unload_samples(round, part);
    case INSTR_PART_STACKS:
        return unload_stacks(round, part);
    default:
        return 0;
    }
}

int instr_live_unload(struct instr_unloading *round, struct instr_live_header *live, uint64_t size)
{
    enum { SMALLEST_PAGE = 4096 };
    if (size < sizeof *live || !live->magic[0])
        return 0; /* its process died as it began */
    if (memcmp(live->magic, INSTR_LIVE_MAGIC, sizeof live->magic) != 0 || live->version == 0 ||
        live->version > INSTR_LIVE_VERSION)
        return EBADMSG;

    /* The area may have grown since the caller looked, but only by whole parts. */
    int first_error = 0;
    uint64_t end = atomic_load(&live->size);
    for (uint64_t at = live->first_part; at < end && (at < size || !round->copy);) {
        if (at % SMALLEST_PAGE != 0 || at >= size || size - at < SMALLEST_PAGE)
            return EBADMSG;
        struct instr_part *part = (struct instr_part *)((char *)live + at);
        if (part->size < SMALLEST_PAGE || part->size > size - at)
            return EBADMSG;
        int error = instr_part_unload(round, part);
        first_error = first_error ? first_error : error;
        at += part->size;
    }
    return first_error;
}
