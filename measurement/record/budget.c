#include "measurement/record/budget.h"

#include "common/growth.h"
#include "measurement/api/clock.h"
#include "measurement/process/settings.h"
#include "measurement/record/calibration.h"
#include "measurement/record/live.h"
#include "measurement/record/planning.h"
#include "measurement/record/regions.h"
#include "measurement/record/storage.h"
#include "trace/format/wire.h"
#include "trace/windows/sieve.h"
#include "trace/windows/tail.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    SMALLEST_RING = 16 << 10,
    RINGS_IN_SHARE = 32,
    SMALLEST_FILE = 32 << 10, /* that is worth thinning */
    MOST_ROUNDS = 24,         /* of thinning in one go */
};

struct instr_windowing {
    struct instr_sieve sieve;
    struct instr_sink sink;
    uint64_t generation;   /* of the file; 0 while the thread's events lie in THREAD.evt */
    uint32_t plan_version; /* that the file was thinned by */
    uint64_t thinned_size; /* that it had then */
    uint64_t held;         /* bytes, among the process's `reserved_bytes` */
    uint8_t *summary;      /* of the gap that is open */
    size_t summary_size, summary_room;
    uint8_t buffer[INSTR_SINK_BUFFER_SIZE];
};

bool instr_budget_applies(const struct instr_thread *thread)
{
    return thread->chunk.windowing || instr_planning_has_begun() ||
           instr_planning_is_full(MIN(thread->chunk.room, INSTR_CHUNK_SIZE));
}

bool instr_budget_keeps(const struct instr_thread *thread, uint64_t time)
{
    const struct instr_windowing *windowing = thread ? thread->chunk.windowing : NULL;
    return !windowing || instr_plan_window(&windowing->sieve.plan, time).begin <= time;
}

static enum instr_region_class class_of(void *unused, uint32_t region)
{
    (void)unused;
    return instr_region_class_of(region);
}

static int summarise(struct instr_windowing *windowing)
{
    for (;;) {
        struct instr_sink sink = {windowing->summary, windowing->summary_room, .dir = NULL};
        instr_gap_write(&windowing->sieve, &sink);
        windowing->summary_size = sink.size;
        if (sink.size + INSTR_WIRE_SLACK <= windowing->summary_room)
            return 0;
        size_t room = roundup(2 * sink.size + INSTR_WIRE_SLACK, INSTR_PAGE);
        uint8_t *pages = instr_pages_grow(windowing->summary, windowing->summary_room, room);
        if (!pages)
            return ENOMEM;
        windowing->summary = pages;
        windowing->summary_room = room;
    }
}

/* Stops with EDQUOT once the sieve has written more than `most`. */
static int feed_file(struct instr_sieve *sieve, const char *name, uint64_t size, uint64_t most)
{
    if (size == 0)
        return 0;
    uint8_t *chunk = instr_pages_new(INSTR_CHUNK_SIZE + INSTR_PAGE);
    struct instr_file file =
        instr_process_dir_open(&instr_process.dir, INSTR_NO_SLOT, name, O_RDONLY);
    int error = !chunk ? ENOMEM : file.fd < 0 ? errno : 0;
    for (uint64_t offset = 0; offset < size && !error; offset += INSTR_CHUNK_SIZE) {
        size_t length = MIN(size - offset, INSTR_CHUNK_SIZE);
        error = instr_file_read(file.fd, chunk, length, offset);
        if (!error)
            error = instr_sieve_feed(
                sieve, (struct instr_stream){chunk + INSTR_CHUNK_HEADER_SIZE, chunk + length, 0});
        error = !error && sieve->sink->size > most ? EDQUOT : error;
    }
    if (chunk)
        munmap(chunk, INSTR_CHUNK_SIZE + INSTR_PAGE);
    return instr_file_release(file, error);
}

/* A file that a new one is made from. */
struct source {
    char name[INSTR_SINK_NAME_SIZE];
    uint64_t size;
    bool is_raw;
};

static struct source source_of(const struct instr_thread *thread)
{
    const struct instr_windowing *windowing = thread->chunk.windowing;
    struct source source = {.is_raw = windowing->generation == 0};
    source.size = source.is_raw ? thread->chunk.offset : windowing->sink.size;
    if (source.is_raw)
        instr_events_name(source.name, thread->number);
    else
        memcpy(source.name, windowing->sink.name, sizeof source.name);
    return source;
}

static int sift_into_new_file(struct instr_thread *thread, const struct source *source,
                              uint64_t most)
{
    struct instr_windowing *windowing = thread->chunk.windowing;
    windowing->sink =
        (struct instr_sink){windowing->buffer, sizeof windowing->buffer, .dir = &instr_process.dir};
    instr_windows_name(windowing->sink.name, thread->number, windowing->generation);
    struct instr_file file = instr_process_dir_open(
        &instr_process.dir, INSTR_NO_SLOT, windowing->sink.name, O_WRONLY | O_CREAT | O_TRUNC);
    int error = instr_file_release(file, file.fd < 0                         ? errno
                                         : instr_storage_space(file.fd) == 0 ? ENOSPC
                                                                             : 0);

    instr_sieve_free(&windowing->sieve);
    windowing->plan_version = instr_planning_get(&windowing->sieve.plan);
    error = error ? error : feed_file(&windowing->sieve, source->name, source->size, most);
    if (!error)
        error = instr_sieve_feed(&windowing->sieve,
                                 (struct instr_stream){windowing->summary,
                                                       windowing->summary + windowing->summary_size,
                                                       0});
    return error ? error : instr_sink_flush(&windowing->sink);
}

/* Events may come in bursts, so that one window holds most. Then the windows are made shorter. */
static int thin(struct instr_thread *thread, const struct source *source)
{
    struct instr_windowing *windowing = thread->chunk.windowing;
    uint64_t most = instr_planning_most_after(source->size, source->is_raw);
    windowing->generation++;
    int error;
    for (int round = 1;
         (error = sift_into_new_file(thread, source, round < MOST_ROUNDS ? most : UINT64_MAX)) ==
             EDQUOT &&
         !windowing->sink.error;
         round++)
        instr_planning_thin(windowing->plan_version,
                            2 * windowing->sieve.gap_bytes > windowing->sink.size, true);
    windowing->thinned_size = windowing->sink.size;
    return error ? error : summarise(windowing);
}

/* Other threads thin their files when they next come by, so one must have grown again before it may
 * find the plan too dense. */
static bool needs_thinning(struct instr_windowing *windowing)
{
    uint64_t size = windowing->sink.size;
    if (windowing->generation == 0) {
        instr_planning_begin();
        return true;
    }
    instr_planning_review();
    if (size >= SMALLEST_FILE && size - windowing->thinned_size > size / 20 &&
        instr_planning_is_crowded())
        instr_planning_thin(windowing->plan_version, 2 * windowing->sieve.gap_bytes > size, false);
    return instr_planning_get(NULL) != windowing->plan_version;
}

/* Writing the summary costs little only if the ring is much larger. */
static size_t capacity_for(size_t summary_size)
{
    uint64_t threads = atomic_load(&instr_process.threads)->number + 1;
    uint64_t wanted = MAX(instr_budget() / threads / RINGS_IN_SHARE, 2 * summary_size);
    return roundup(MIN(MAX(wanted, SMALLEST_RING), INSTR_CHUNK_SIZE), INSTR_PAGE);
}

static struct instr_ring *new_ring(const struct instr_thread *thread, size_t events_size)
{
    size_t summary_size = thread->chunk.windowing->summary_size,
           capacity = capacity_for(summary_size);
    size_t slot_size = roundup(sizeof(struct instr_tail) + 2 * summary_size +
                                   MAX(capacity, events_size) + INSTR_WIRE_SLACK,
                               INSTR_PAGE);
    struct instr_ring *ring = (struct instr_ring *)instr_live_add(
        thread->number, offsetof(struct instr_ring, chunk) + capacity + 2 * slot_size, SIZE_MAX);
    if (!ring)
        return NULL;
    ring->end = ring->start = (uintptr_t)ring->chunk;
    ring->capacity = capacity;
    ring->slot_size = slot_size;
    ring->note = thread->chunk.ring->note;
    return ring;
}

static struct instr_stream events_of(const struct instr_thread *thread)
{
    return (struct instr_stream){thread->chunk.ring->chunk + INSTR_CHUNK_HEADER_SIZE, thread->next,
                                 0};
}

/* Returns the ring's events, as they lie in the tail. */
static struct instr_stream fill_tail(const struct instr_thread *thread, struct instr_tail *tail,
                                     uint64_t index)
{
    const struct instr_windowing *windowing = thread->chunk.windowing;
    struct instr_stream events = events_of(thread);
    size_t size = (size_t)(events.end - events.at);
    uint8_t *copy = (uint8_t *)(tail + 1) + windowing->summary_size;
    memcpy(tail + 1, windowing->summary, windowing->summary_size);
    memcpy(copy, events.at, size);
    *tail = (struct instr_tail){.version = INSTR_TAIL_VERSION,
                                .index = index,
                                .generation = windowing->generation,
                                .file_size = windowing->sink.size,
                                .events = windowing->sink.events,
                                .size = windowing->summary_size + size};
    memcpy(tail->magic, INSTR_TAIL_MAGIC, sizeof tail->magic);
    atomic_thread_fence(memory_order_release);
    return (struct instr_stream){copy, copy + size, 0};
}

/* Moves the ring's events into the next tail, which takes the place of the last in one step. */
static int renew_tail(struct instr_thread *thread, struct instr_stream *events)
{
    struct instr_ring *ring = thread->chunk.ring;
    size_t size = (size_t)(thread->next - ring->chunk);
    if (sizeof(struct instr_tail) + thread->chunk.windowing->summary_size + size +
            INSTR_WIRE_SLACK <=
        ring->slot_size) {
        uint64_t index = atomic_load(&ring->index) + 1;
        *events = fill_tail(thread, instr_tail_slot(ring, index), index);
        atomic_store(&ring->end, ring->start);
        atomic_store(&ring->index, index);
        memset(ring->chunk, 0, size);
        return 0;
    }
    struct instr_ring *larger = new_ring(thread, size);
    if (!larger)
        return errno;
    *events = fill_tail(thread, instr_tail_slot(larger, 0), 0);
    instr_live_take_turn();
    atomic_store(&larger->part.kind, INSTR_PART_WINDOWS);
    atomic_store(&ring->part.kind, INSTR_PART_UNFILLED);
    instr_live_drop_turn();
    thread->chunk.ring = larger;
    instr_live_vacate(&ring->part);
    return 0;
}

/* The keeper's last tail continues the old file, so a new one must be there before that goes. The
 * keeper has THREAD.evt open, which therefore is only emptied. */
static int drop_source(struct instr_thread *thread, const struct source *source)
{
    int error = 0;
    if (!instr_process.is_mapped || !instr_process.live.header) {
        instr_live_take_turn();
        error = instr_tail_unload(&instr_process.dir, thread->chunk.ring);
        instr_live_drop_turn();
    }
    if (error || !source->is_raw)
        return error                                                            ? error
               : instr_process_dir_unlink(&instr_process.dir, source->name) < 0 ? errno
                                                                                : 0;
    struct instr_file file = instr_storage_open(thread->number);
    error = file.fd < 0 || ftruncate(file.fd, 0) < 0 ? errno : 0;
    return instr_storage_close((struct instr_file){file.fd, false}, error);
}

static int account(struct instr_thread *thread)
{
    struct instr_windowing *windowing = thread->chunk.windowing;
    uint64_t held =
        windowing->sink.size + 2 * thread->chunk.ring->capacity + windowing->summary_size;
    int error = held > windowing->held ? instr_storage_take(held - windowing->held, held) : 0;
    if (held < windowing->held)
        instr_storage_give_back(windowing->held - held);
    windowing->held = error ? windowing->held : held;
    return error;
}

static int begin_windowing(struct instr_thread *thread)
{
    struct instr_windowing *windowing = instr_pages_new(sizeof *windowing);
    if (!windowing)
        return ENOMEM;
    windowing->sieve.sink = &windowing->sink;
    windowing->sieve.class_of = class_of;
    windowing->held = thread->chunk.offset + thread->chunk.room;
    thread->chunk.windowing = windowing;
    return 0;
}

int instr_budget_drain(struct instr_thread *thread)
{
    int error = thread->chunk.windowing ? 0 : begin_windowing(thread);
    struct instr_windowing *windowing = thread->chunk.windowing;
    if (error || (error = summarise(windowing)))
        return error;
    struct source source = source_of(thread);
    bool thins = needs_thinning(windowing);
    struct instr_stream events = {0};
    if ((thins && (error = thin(thread, &source))) || (error = renew_tail(thread, &events)))
        return error;

    thread->next = thread->chunk.ring->chunk; /* whatever fails now, the tail has the events */
    error = thins ? drop_source(thread, &source) : 0;
    error = error ? error : instr_sieve_feed(&windowing->sieve, events);
    error = error ? error : instr_sink_flush(&windowing->sink);
    return error ? error : account(thread);
}

int instr_budget_finish(struct instr_thread *thread, struct instr_location_end_def *end)
{
    struct instr_ring *ring = thread->chunk.ring;
    int error =
        instr_tail_join(&instr_process.dir, thread->number,
                        instr_tail_slot(ring, atomic_load(&ring->index)), events_of(thread), end);
    if (!error)
        atomic_store(&ring->part.kind, INSTR_PART_UNFILLED);
    return error;
}
