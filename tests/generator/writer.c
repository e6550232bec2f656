#include "tests/generator/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static void check(bool succeeded, const char *path)
{
    if (succeeded)
        return;
    instr_say("%s: %s", path, strerror(errno));
    exit(INSTR_EXIT_FAILURE);
}

void writer_claim(const char *directory, char experiment[PATH_MAX])
{
    struct instr_wish wish;
    check(instr_wish_init(&wish, directory, NULL) == 0, directory);
    errno = EEXIST;
    check(access(directory, F_OK) != 0, directory);
    check(instr_experiment_claim(&wish, experiment) == 0, directory);
}

uint32_t writer_define(struct writer_process *process, struct instr_definition definition)
{
    uint32_t id = instr_journal_append(&process->journal, &definition);
    check(id != INSTR_NO_ID, instr_process_dir_path(&process->dir));
    return id;
}

struct writer_process *writer_stage(const char *directory)
{
    struct writer_process *process = instr_alloc(1, sizeof *process);
    struct instr_wish wish;
    check(instr_wish_init(&wish, directory, NULL) == 0 &&
              instr_process_dir_create(&process->dir, &wish) == 0 &&
              instr_journal_open(&process->journal, &process->dir, false, false) == 0,
          directory);
    writer_define(process,
                  (struct instr_definition){INSTR_DEF_CLOCK, .clock.frequency = 1000000000});
    writer_thread(process, 0);
    return process;
}

struct writer_process *writer_start(const char *experiment, uint32_t rank, uint32_t size)
{
    char number[16];
    snprintf(number, sizeof number, "%u", rank);
    setenv("PMI_RANK", number, 1); /* as a launcher would */
    struct writer_process *process = writer_stage(experiment);
    unsetenv("PMI_RANK");
    if (size > 0)
        writer_define(process, (struct instr_definition){INSTR_DEF_RANK, .rank = {rank, size}});
    check(instr_process_dir_move(&process->dir, experiment, rank) == 0, experiment);
    return process;
}

struct writer_thread *writer_thread(struct writer_process *process, uint32_t number)
{
    while (process->threads.count <= number) {
        struct writer_thread *thread = instr_alloc(1, sizeof *thread);
        thread->process = process;
        thread->number = (uint32_t)process->threads.count;
        instr_vec_push(&process->threads, thread);
        char *name = thread->number ? instr_format("OMP thread %u", thread->number) : NULL;
        writer_define(process, (struct instr_definition){INSTR_DEF_LOCATION,
                                                         .location = {thread->number, name}});
        free(name);
    }
    return process->threads.items[number];
}

static void write_chunk(struct writer_thread *thread, size_t size)
{
    const struct instr_process_dir *dir = &thread->process->dir;
    int fd = instr_process_dir_open_events(dir, thread->number).fd;
    off_t offset = (off_t)(thread->chunks_written++ * INSTR_CHUNK_SIZE);
    check(fd >= 0 && pwrite(fd, thread->chunk.items, size, offset) == (ssize_t)size &&
              close(fd) == 0,
          instr_process_dir_path(dir));
}

static void make_room(struct writer_thread *thread, size_t size)
{
    if (thread->chunk.count < size)
        instr_vec_resize(&thread->chunk, 2 * size < INSTR_CHUNK_SIZE ? 2 * size : INSTR_CHUNK_SIZE);
}

uint8_t *writer_cursor(struct writer_thread *thread)
{
    if (thread->used >= INSTR_CHUNK_LIMIT) {
        make_room(thread, INSTR_CHUNK_SIZE);
        instr_chunk_end(thread->chunk.items, thread->events);
        write_chunk(thread, INSTR_CHUNK_SIZE);
        memset(thread->chunk.items, 0, INSTR_CHUNK_SIZE);
        thread->used = 0;
    }
    make_room(thread, thread->used + INSTR_CHUNK_HEADER_SIZE + INSTR_MAX_EVENT_SIZE);
    if (thread->used == 0)
        thread->used =
            (size_t)(instr_chunk_begin(thread->chunk.items, thread->events) - thread->chunk.items);
    return thread->chunk.items + thread->used;
}

void writer_advance(struct writer_thread *thread, const uint8_t *end, uint64_t time)
{
    thread->used = (size_t)(end - thread->chunk.items);
    thread->events++;
    thread->last_time = time;
}

void writer_record(struct writer_thread *thread, uint64_t time, struct instr_record record)
{
    writer_advance(thread, instr_encode_record(writer_cursor(thread), time, &record), time);
}

void writer_await(struct writer_thread *thread, struct instr_wait wait)
{
    struct instr_ring *ring = aligned_alloc(_Alignof(struct instr_ring), sizeof *ring);
    memset(ring, 0, offsetof(struct instr_ring, chunk));
    ring->part =
        (struct instr_part){sizeof *ring, .kind = INSTR_PART_RING, .thread = thread->number};
    ring->note = (struct instr_wait_note){.enter_time = thread->last_time,
                                          .count = 1,
                                          .sending_region = INSTR_NO_ID,
                                          .waits = {wait}};
    thread->process->notes.dir = &thread->process->dir;
    errno = instr_part_unload(&thread->process->notes, &ring->part);
    check(errno == 0, instr_process_dir_path(&thread->process->dir));
    free(ring);
}

static void end_file(struct writer_thread *thread)
{
    const uint8_t *end = instr_encode_end_of_file(writer_cursor(thread));
    size_t size = (size_t)(end - thread->chunk.items);
    struct instr_location_end_def promise = {thread->number, thread->events,
                                             thread->chunks_written * INSTR_CHUNK_SIZE + size,
                                             thread->last_time};
    instr_chunk_end(thread->chunk.items, thread->events);
    write_chunk(thread, size);
    writer_define(thread->process,
                  (struct instr_definition){INSTR_DEF_LOCATION_END, .location_end = promise});
}

void writer_end(struct writer_process *process, enum writer_ending ending)
{
    instr_vec_each (slot, &process->threads) {
        struct writer_thread *thread = *slot;
        if (ending == WRITER_EXITS)
            end_file(thread);
        else if (thread->used > 0)
            write_chunk(thread, thread->chunk.count);
        instr_vec_free(&thread->chunk);
        free(thread);
    }
    if (ending == WRITER_EXITS)
        writer_define(process,
                      (struct instr_definition){INSTR_DEF_END, .end.how = INSTR_ENDED_EXIT});
    if (ending != WRITER_HANGS)
        check(instr_process_dir_finish(&process->dir) == 0, instr_process_dir_path(&process->dir));
    instr_vec_free(&process->threads);
    free(process);
}
