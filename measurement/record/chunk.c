#include "measurement/record/chunk.h"

#include "common/growth.h"
#include "measurement/api/clock.h"
#include "measurement/process/shelter.h"
#include "measurement/record/budget.h"
#include "measurement/record/calibration.h"
#include "measurement/record/live.h"
#include "measurement/record/program.h"
#include "measurement/record/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* A ring's first chunk is granted in steps that double from this size, so that a thousand
     * threads with few events take little memory and time. */
    SMALLEST_STEP = 16 << 10,
    MARGIN = INSTR_CHUNK_SIZE - INSTR_CHUNK_LIMIT,
    /* The file grows ahead of the events, by doubling up to this step. So that a whole job cannot
     * overrun the disk between two looks at it, a step takes at most that part of the space. */
    LARGEST_GROWTH = 16 << 20,
    PART_OF_SPACE = 4096,
    PART_OF_BUDGET = 256,
};

/* Takes up to `*size` bytes from the limits, to follow `end` in the file. Takes less near one. */
static int take(uint64_t end, size_t *size)
{
    int error = instr_storage_take(*size, end + *size);
    if (!error || *size <= SMALLEST_STEP)
        return error;
    *size = SMALLEST_STEP;
    return instr_storage_take(*size, end + *size);
}

static void add_room(struct instr_thread *thread, size_t size)
{
    thread->chunk.room += size;
    thread->limit = thread->chunk.ring->chunk + thread->chunk.room - MARGIN;
}

static void begin_chunk(struct instr_thread *thread, size_t room)
{
    thread->chunk.room = 0;
    thread->next = instr_chunk_begin(thread->chunk.ring->chunk, thread->events);
    instr_chunk_publish(thread, thread->next);
    add_room(thread, room);
}

static int create_ring(struct instr_thread *thread)
{
    int error = instr_storage_take(SMALLEST_STEP, SMALLEST_STEP);
    if (error)
        return error;
    struct instr_ring *ring = (struct instr_ring *)instr_live_add(
        thread->number, sizeof *ring, offsetof(struct instr_ring, chunk) + SMALLEST_STEP);
    if (!ring)
        return errno;
    ring->start = (uintptr_t)ring->chunk;
    thread->chunk.ring = ring;
    begin_chunk(thread, SMALLEST_STEP);
    atomic_store(&ring->part.kind, INSTR_PART_RING);
    instr_program_begin(thread);
    return 0;
}

static int widen(struct instr_thread *thread)
{
    struct instr_chunk *chunk = &thread->chunk;
    size_t size = MIN(chunk->room, INSTR_CHUNK_SIZE - chunk->room);
    int error = take(chunk->offset + chunk->room, &size);
    if (!error && chunk->offset == 0)
        error = instr_live_back(&chunk->ring->part,
                                offsetof(struct instr_ring, chunk) + chunk->room, size);
    if (!error)
        add_room(thread, size);
    return error;
}

/* Sees that the disk has space for the file up to `end`. Allocating that ahead makes the writes to
 * a local disk faster. The file's length stays that of its events. */
static int grow_file(struct instr_chunk *chunk, int fd, uint64_t end)
{
    if (end <= chunk->granted)
        return 0;
    struct stat file;
    if (instr_process.is_mapped && fstat(fd, &file) == 0 && file.st_nlink == 0)
        return INSTR_ERROR_REMOVED;
    uint64_t space = instr_storage_space(fd), needed = end - chunk->granted;
    if (space < needed)
        return ENOSPC;
    uint64_t step =
        MIN(MIN(end, LARGEST_GROWTH), MIN(space / PART_OF_SPACE, instr_budget() / PART_OF_BUDGET));
    step = step > needed ? step : needed;
    if (instr_process.is_mapped && instr_file_may_reach(chunk->granted + step))
        (void)fallocate(fd, FALLOC_FL_KEEP_SIZE, (off_t)chunk->granted, (off_t)step);
    chunk->granted += step;
    return 0;
}

/* Leaves the ring as it is if it fails. */
static int drain(struct instr_thread *thread)
{
    struct instr_chunk *chunk = &thread->chunk;
    struct instr_ring *ring = chunk->ring;
    uint64_t following = chunk->offset + INSTR_CHUNK_SIZE;
    size_t room = INSTR_CHUNK_SIZE;
    int error = take(following, &room);
    if (error)
        return error;

    instr_chunk_end(ring->chunk, thread->events);
    struct instr_file file = instr_storage_open(thread->number);
    error = file.fd < 0 ? errno : grow_file(chunk, file.fd, following + INSTR_CHUNK_SIZE);
    if (!error)
        error = instr_file_write(file.fd, ring->chunk, INSTR_CHUNK_SIZE, chunk->offset);
    error = instr_storage_close(file, error);
    if (error)
        return error;

    instr_chunk_publish(thread, ring->chunk);
    atomic_fetch_add(&ring->index, 1);
    atomic_thread_fence(memory_order_release);
    memset(ring->chunk, 0, INSTR_CHUNK_SIZE);
    chunk->offset = following;
    begin_chunk(thread, room);
    return 0;
}

static int sift(struct instr_thread *thread)
{
    int error = instr_budget_drain(thread);
    if (error)
        thread->limit = NULL;
    else
        begin_chunk(thread, thread->chunk.ring->capacity);
    return error;
}

/* As in libotf2, the record has the time of the event that caused it. */
static void record_flush(struct instr_thread *thread, uint64_t time, uint64_t length)
{
    if (time > thread->last_time)
        thread->last_time = time;
    struct instr_record flush = {.kind = INSTR_RECORD_BUFFER_FLUSH,
                                 .stop_time = thread->last_time + length};
    thread->next = instr_encode_record(thread->next, thread->last_time, &flush);
    thread->events++;
    instr_chunk_publish(thread, thread->next);
}

struct renewal {
    struct instr_thread *thread;
    uint64_t time, began;
    int error;
};

static void renew(void *data)
{
    struct renewal *renewal = data;
    struct instr_thread *thread = renewal->thread;
    bool sifts = thread->chunk.ring && instr_budget_applies(thread);
    bool is_full = sifts || (thread->chunk.ring && thread->chunk.room == INSTR_CHUNK_SIZE);
    renewal->error = sifts                ? sift(thread)
                     : is_full            ? drain(thread)
                     : thread->chunk.ring ? widen(thread)
                                          : create_ring(thread);
    if (renewal->error) {
        instr_process_stop(renewal->error);
        return;
    }

    instr_calibration_refresh();
    if (is_full) {
        uint64_t length = instr_now() - renewal->began;
        thread->chunk.renewal_ticks += length;
        record_flush(thread, renewal->time, length);
    }
}

bool instr_chunk_renew(struct instr_thread *thread, uint64_t time)
{
    if (instr_gate() & INSTR_GATE_STOPPED)
        return false;
    struct renewal renewal = {thread, time, instr_now(), 0};
    instr_call_with_room(renew, &renewal);
    return !renewal.error;
}

uint64_t instr_chunk_file_size(const struct instr_thread *thread)
{
    if (thread->chunk.windowing)
        return 0;
    return thread->chunk.offset + (uint64_t)(thread->next - thread->chunk.ring->chunk);
}

static int end_file(struct instr_thread *thread, struct instr_location_end_def *end)
{
    struct instr_chunk *chunk = &thread->chunk;
    instr_chunk_end(chunk->ring->chunk, thread->events);
    size_t size = (size_t)(instr_encode_end_of_file(thread->next) - chunk->ring->chunk);
    *end = (struct instr_location_end_def){thread->number, thread->events, chunk->offset + size,
                                           thread->last_time};

    struct instr_file file = instr_storage_open(thread->number);
    int error =
        file.fd < 0 ? errno : instr_file_write(file.fd, chunk->ring->chunk, size, chunk->offset);
    /* This gives back what was allocated ahead. */
    if (!error && chunk->granted && instr_process.is_mapped)
        error = ftruncate(file.fd, (off_t)end->size) < 0 ? errno : 0;
    return instr_storage_close((struct instr_file){file.fd, false}, error);
}

int instr_chunk_finish(struct instr_thread *thread)
{
    struct instr_location_end_def end;
    int error =
        thread->chunk.windowing ? instr_budget_finish(thread, &end) : end_file(thread, &end);
    if (!error)
        instr_process_journal(
            &(struct instr_definition){.kind = INSTR_DEF_LOCATION_END, .location_end = end});
    return error;
}
