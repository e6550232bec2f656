#include "trace/seal/tails.h"

#include "common/input.h"
#include "common/path.h"
#include "common/text.h"
#include "common/vec.h"
#include "trace/format/wire.h"
#include "trace/seal/copy.h"
#include "trace/windows/tail.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_TAIL ((size_t)1 << 30)

/* Of a thread's files of windows, the one with the lowest number is the one that is whole. */
struct left {
    uint32_t thread;
    uint64_t generation; /* 0 if there is none */
    bool has_tail;
};

typedef INSTR_VEC(struct left) left_list;

static left_list list_threads(const char *directory)
{
    left_list all = {0};
    DIR *listing = opendir(directory);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        char *rest;
        unsigned long thread = strtoul(entry->d_name, &rest, 10);
        bool is_tail = strcmp(rest, INSTR_TAIL_SUFFIX) == 0;
        if (rest == entry->d_name || (!is_tail && !instr_starts_with(rest, INSTR_WINDOWS_SUFFIX)))
            continue;
        size_t at = 0;
        while (at < all.count && all.items[at].thread != thread)
            at++;
        if (at == all.count)
            instr_vec_push(&all, {.thread = (uint32_t)thread});
        struct left *left = &all.items[at];
        uint64_t generation = is_tail ? 0 : strtoull(rest + strlen(INSTR_WINDOWS_SUFFIX), NULL, 10);
        left->has_tail |= is_tail;
        if (generation && (!left->generation || generation < left->generation))
            left->generation = generation;
    }
    if (listing)
        closedir(listing);
    return all;
}

/* NULL if it is not sound. */
static struct instr_tail *load_tail(const char *directory, uint32_t thread)
{
    char *path = instr_format("%s/%u" INSTR_TAIL_SUFFIX, directory, thread);
    size_t size = 0;
    char *bytes = instr_read_file(path, LARGEST_TAIL, &size, NULL);
    free(path);
    struct instr_tail *tail = instr_alloc(1, size + sizeof *tail + INSTR_WIRE_SLACK);
    if (bytes)
        memcpy(tail, bytes, size);
    free(bytes);
    if (size >= sizeof *tail && memcmp(tail->magic, INSTR_TAIL_MAGIC, sizeof tail->magic) == 0 &&
        tail->version == INSTR_TAIL_VERSION && tail->size == size - sizeof *tail)
        return tail;
    free(tail);
    return NULL;
}

static int join(const char *directory, struct left left, bool *is_damaged)
{
    struct instr_process_dir dir;
    instr_process_dir_at(&dir, directory);
    struct instr_tail *tail = load_tail(directory, left.thread);
    int error =
        tail ? instr_tail_join(&dir, left.thread, tail, (struct instr_stream){0}, NULL) : EBADMSG;
    free(tail);
    if (error != EBADMSG && error != ENOENT)
        return error;
    char windows[INSTR_SINK_NAME_SIZE], events[INSTR_SINK_NAME_SIZE];
    instr_windows_name(windows, left.thread, left.generation);
    instr_events_name(events, left.thread);
    *is_damaged = true;
    return instr_process_dir_rename(&dir, windows, events) < 0 ? errno : 0;
}

/* A tail without windows has been joined. Windows without a tail were never finished, unless the
 * event file has been emptied for them. */
int instr_tails_join(const char *directory, bool *is_damaged, struct instr_error *err)
{
    left_list all = list_threads(directory);
    int error = 0;
    instr_vec_each (left, &all) {
        char *events = instr_format("%s/%u" INSTR_EVENTS_SUFFIX, directory, left->thread);
        struct stat file = {0};
        stat(events, &file);
        free(events);
        if (!error && left->generation && (left->has_tail || (file.st_size == 0 && *is_damaged)))
            error = join(directory, *left, is_damaged);
    }
    instr_vec_free(&all);
    return error ? instr_fail(err, directory, 0, "cannot join the latest events to the windows: %s",
                              strerror(error))
                 : 0;
}

static bool copy_windows(const char *directory, const char *target, uint32_t thread)
{
    struct instr_tail *tail = load_tail(target, thread);
    if (!tail)
        return true;
    char name[INSTR_SINK_NAME_SIZE];
    instr_windows_name(name, thread, tail->generation);
    char *from = instr_path_join(directory, name), *to = instr_path_join(target, name);
    int fd = open(to, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool is_copied = fd >= 0 && instr_file_copy(from, fd, 0, tail->file_size) == 0;
    if (fd >= 0 && close(fd) < 0)
        is_copied = false;
    if (!is_copied)
        unlink(to);
    free(from);
    free(to);
    free(tail);
    return is_copied;
}

bool instr_tails_copy_windows(const char *directory, const char *target)
{
    left_list all = list_threads(target);
    bool is_copied = true;
    instr_vec_each (left, &all)
        is_copied &= !left->has_tail || copy_windows(directory, target, left->thread);
    instr_vec_free(&all);
    return is_copied;
}
