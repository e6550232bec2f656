#include "trace/seal/leftovers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/path.h"
#include "common/text.h"
#include "trace/format/journal_format.h"
#include "trace/write/unload.h"

static int open_file(const char *directory, const char *name)
{
    char path[PATH_MAX];
    return instr_path_in(path, directory, name) < 0 ? -1
                                                    : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

static bool holds_its_lock(int fd)
{
    uint8_t is_locked = 0;
    return pread(fd, &is_locked, 1, offsetof(struct instr_live_header, is_locked)) == 1 &&
           is_locked;
}

enum instr_life instr_life_by_lock(const char *directory)
{
    int fd = open_file(directory, INSTR_LIVE_FILE);
    if (fd < 0)
        return INSTR_SILENT;
    enum instr_life life = INSTR_SILENT;
    /* Asked again afterwards, since a process that ends in good order gives the lock up early. */
    if (holds_its_lock(fd) && flock(fd, LOCK_SH | LOCK_NB) < 0)
        life = errno == EWOULDBLOCK ? INSTR_ALIVE : INSTR_SILENT;
    else if (holds_its_lock(fd))
        life = INSTR_DEAD;
    close(fd);
    return life;
}

/* Returns 0 or an errno value, which is ENOENT if there is no live area. */
static int unload(const char *directory, struct instr_unloading *round, bool is_running_here)
{
    struct stat file;
    int fd = open_file(directory, INSTR_LIVE_FILE);
    if (fd < 0)
        return errno;
    struct instr_live_header header = {0};
    ssize_t got = pread(fd, &header, sizeof header, 0);
    struct instr_pulse now =
        is_running_here ? instr_pulse_now(header.clock_source) : (struct instr_pulse){0};
    int error = got < 0 || fstat(fd, &file) < 0 ? errno : 0;
    bool is_empty = error || got < (ssize_t)sizeof header;
    void *live = is_empty ? NULL : mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_SHARED, fd, 0);
    error = live == MAP_FAILED ? errno : error;
    close(fd);
    if (error || is_empty)
        return error;

    error = instr_live_unload(round, live, (uint64_t)file.st_size);
    munmap(live, (size_t)file.st_size);
    return error || (!now.ticks && !round->notes) ? error : instr_pulse_write(round, now);
}

static int fail(const char *directory, int error, struct instr_error *err)
{
    return instr_fail(err, directory, 0, "cannot take the latest events from `%s`: %s",
                      INSTR_LIVE_FILE, error == EBADMSG ? "it is damaged" : strerror(error));
}

int instr_leftovers_settle(const char *directory, bool *is_damaged, struct instr_error *err)
{
    struct instr_process_dir dir;
    instr_process_dir_at(&dir, directory);
    int error = unload(directory, &(struct instr_unloading){.dir = &dir}, false);
    *is_damaged = error == EBADMSG;
    if (error == ENOENT && !instr_directory_holds(directory, INSTR_LIVE_FILE))
        return 0;
    if (error && !*is_damaged)
        return fail(directory, error, err);

    /* Sealing moves the event files away, so they must never be unloaded into again. */
    char *path = instr_path_join(directory, INSTR_LIVE_FILE);
    char *aside = instr_format("%s.damaged", path);
    int rc = *is_damaged ? rename(path, aside) : unlink(path);
    if (rc < 0)
        instr_fail(err, path, 0, "cannot remove: %s", strerror(errno));
    free(path);
    free(aside);
    return rc;
}

int instr_leftovers_copy(const char *directory, const char *target, bool is_running_here,
                         struct instr_error *err)
{
    struct instr_process_dir dir;
    instr_process_dir_at(&dir, target);
    struct instr_unloading round = {.dir = &dir, .copy = instr_alloc(1, INSTR_CHUNK_SIZE)};
    int error = unload(directory, &round, is_running_here);
    free(round.copy);
    return error && error != ENOENT ? fail(directory, error, err) : 0;
}

struct instr_pulse_contents instr_pulse_load(const char *directory)
{
    struct instr_pulse_contents contents = {0};
    int fd = open_file(directory, INSTR_PULSE_FILE);
    if (fd < 0)
        return contents;
    struct instr_pulse pulse;
    if (read(fd, &pulse, sizeof pulse) == sizeof pulse &&
        memcmp(pulse.magic, INSTR_PULSE_MAGIC, sizeof pulse.magic) == 0 &&
        pulse.version == INSTR_PULSE_VERSION && pulse.checksum == INSTR_PULSE_CHECKSUM(&pulse))
        contents.pulse = pulse;
    for (struct instr_pulse_note note; read(fd, &note, sizeof note) == sizeof note;)
        if (note.checksum == INSTR_PULSE_CHECKSUM(&note))
            instr_vec_push(&contents.notes, note);
    close(fd);
    return contents;
}
