#include "measurement/record/chunk.h"

#include "measurement/api/clock.h"
#include "measurement/process/shelter.h"
#include "measurement/record/calibration.h"
#include "measurement/record/storage.h"
#include "trace/format/encode.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* A file's first chunk is reserved in steps that double from this size, so that a thousand
     * threads with few events take little disk and time. */
    SMALLEST_STEP = 16 << 10,
    MARGIN = INSTR_CHUNK_SIZE - INSTR_CHUNK_LIMIT,
    LAST_PAGE = INSTR_CHUNK_SIZE - INSTR_PAGE, /* holds the wait note */
};

/* Reserves up to `*size` bytes of the chunk at `offset`, from `room` on. Takes less near a limit.
 */
static int reserve(int fd, uint64_t offset, size_t room, size_t *size)
{
    uint64_t end = offset + INSTR_CHUNK_SIZE;
    if (*size > INSTR_CHUNK_SIZE - room)
        *size = INSTR_CHUNK_SIZE - room;
    int error = instr_storage_reserve(fd, offset + room, *size, end);
    if (error && *size > SMALLEST_STEP) {
        *size = SMALLEST_STEP;
        error = instr_storage_reserve(fd, offset + room, *size, end);
    }
    if (!error && room == 0 && *size < INSTR_CHUNK_SIZE)
        error = instr_storage_reserve(fd, offset + LAST_PAGE, INSTR_PAGE, end);
    return error;
}

static void add_room(struct instr_thread *thread, size_t size)
{
    struct instr_chunk *chunk = &thread->chunk;
    if (instr_process.is_mapped)
        instr_file_populate(chunk->start + chunk->room, size);
    chunk->room += size;
    thread->limit = chunk->start + chunk->room - MARGIN;
}

static int widen(struct instr_thread *thread, int fd)
{
    size_t size = thread->chunk.room;
    int error = reserve(fd, thread->chunk.offset, thread->chunk.room, &size);
    if (!error)
        add_room(thread, size);
    return error;
}

/* A write that fails may have left half a record, so the file then ends before this chunk. */
static int write_chunk(const struct instr_chunk *chunk, int fd, size_t size)
{
    int error = instr_file_write(fd, chunk->start, size, chunk->offset);
    if (error && ftruncate(fd, (off_t)chunk->offset) < 0)
        return errno;
    return error;
}

/* These two leave the present chunk as it is if they fail. */
static int change_mapping(struct instr_chunk *chunk, int fd, uint64_t offset)
{
    uint8_t *start = instr_file_map(fd, offset, INSTR_CHUNK_SIZE);
    if (!start)
        return errno;
    if (chunk->start)
        munmap(chunk->start, INSTR_CHUNK_SIZE);
    chunk->start = start;
    return 0;
}

static int empty_buffer(struct instr_chunk *chunk, int fd)
{
    if (!chunk->start) {
        chunk->start = instr_pages_new(INSTR_CHUNK_SIZE);
        return chunk->start ? 0 : ENOMEM;
    }
    int error = write_chunk(chunk, fd, INSTR_CHUNK_SIZE);
    if (!error)
        memset(chunk->start, 0, INSTR_CHUNK_SIZE);
    return error;
}

static int begin_chunk(struct instr_thread *thread, int fd)
{
    struct instr_chunk *chunk = &thread->chunk;
    uint64_t offset = chunk->start ? chunk->offset + INSTR_CHUNK_SIZE : 0;
    size_t size = chunk->start ? INSTR_CHUNK_SIZE : SMALLEST_STEP;
    int error = reserve(fd, offset, 0, &size);
    if (error)
        return error;
    if (chunk->start)
        instr_chunk_end(chunk->start, thread->events);
    error = instr_process.is_mapped ? change_mapping(chunk, fd, offset) : empty_buffer(chunk, fd);
    if (error)
        return error;
    chunk->offset = offset;
    chunk->room = 0;
    add_room(thread, size);
    thread->next = instr_chunk_begin(chunk->start, thread->events);
    return 0;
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
}

bool instr_chunk_renew(struct instr_thread *thread, uint64_t time)
{
    if (instr_gate() & INSTR_GATE_STOPPED)
        return false;
    uint64_t began = instr_now();
    INSTR_SHELTERED(shelter);
    bool is_full = thread->chunk.room == INSTR_CHUNK_SIZE;
    int fd = instr_storage_open(thread->number, INSTR_EVENTS_SUFFIX);
    int error = errno;
    if (fd >= 0) {
        error = thread->chunk.start && !is_full ? widen(thread, fd) : begin_chunk(thread, fd);
        instr_storage_close(fd);
    }
    if (error) {
        instr_process_stop(error);
        return false;
    }
    instr_calibration_refresh();
    if (is_full) {
        uint64_t length = instr_now() - began;
        thread->chunk.renewal_ticks += length;
        record_flush(thread, time, length);
    }
    return true;
}

void instr_chunk_save(struct instr_thread *thread)
{
    struct instr_chunk *chunk = &thread->chunk;
    if (instr_process.is_mapped || !chunk->start)
        return;
    int fd = instr_storage_open(thread->number, INSTR_EVENTS_SUFFIX);
    if (fd < 0)
        return;
    /* An event that a signal interrupted may lie beyond the cursor. */
    size_t size = (size_t)(thread->next - chunk->start) + INSTR_MAX_EVENT_SIZE;
    if (write_chunk(chunk, fd, size < INSTR_CHUNK_SIZE ? size : INSTR_CHUNK_SIZE) == 0)
        instr_file_write(fd, chunk->start + LAST_PAGE, INSTR_PAGE, chunk->offset + LAST_PAGE);
    instr_storage_close(fd);
}

void instr_chunk_finish(struct instr_thread *thread)
{
    struct instr_chunk *chunk = &thread->chunk;
    int fd = chunk->start ? instr_storage_open(thread->number, INSTR_EVENTS_SUFFIX) : -1;
    if (fd < 0)
        return;
    instr_chunk_end(chunk->start, thread->events);
    size_t size = (size_t)(instr_encode_end_of_file(thread->next) - chunk->start);
    int error = instr_process.is_mapped ? 0 : write_chunk(chunk, fd, size);
    if (!error && ftruncate(fd, (off_t)(chunk->offset + size)) < 0)
        error = errno;
    /* A network file system reports a full disk only here. */
    int late_error = instr_storage_close(fd);
    if (error || late_error) {
        instr_process_stop(error ? error : late_error);
        return;
    }
    struct instr_location_end_def end = {thread->number, thread->events, chunk->offset + size,
                                         thread->last_time};
    instr_process_journal(
        &(struct instr_definition){.kind = INSTR_DEF_LOCATION_END, .location_end = end});
}
