#include "wrappers/blas/log.h"

#include "common/error.h"
#include "common/growth.h"
#include "common/launcher.h"
#include "common/lock.h"
#include "common/variables.h"
#include "common/thread_id.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct blas_settings settings;
static char *spool;

static instr_lock idle_lock;
static struct blas_log *idle_logs;
static pthread_key_t thread_end;
static atomic_uint thread_count;
static uint64_t process_start;

static void release_log(void *slot_address)
{
    struct blas_log **slot = slot_address;
    if (!*slot)
        return;
    instr_lock_take(&idle_lock);
    (*slot)->next_idle = idle_logs;
    idle_logs = *slot;
    instr_lock_drop(&idle_lock);
    *slot = NULL;
}

static void forget_logs_of_parent(void)
{
    struct blas_log **slot = pthread_getspecific(thread_end);
    if (slot)
        *slot = NULL;
    instr_lock_drop(&idle_lock);
    idle_logs = NULL;
    thread_count = 0;
    process_start = instr_monotonic_nanoseconds();
}

static bool read_settings(const char *directory)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/settings", directory);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_whole = read(fd, &settings, sizeof settings) == sizeof settings;
    close(fd);
    return is_whole && settings.version == BLAS_SPOOL_VERSION;
}

static void start(void)
{
    const char *directory = instr_variable_text(INSTR_VAR_BLAS_SPOOL);
    if (!directory)
        return;
    if (!read_settings(directory) || pthread_key_create(&thread_end, release_log) != 0) {
        instr_say("BLAS calls of process %d are not observed: cannot use %s", getpid(), directory);
        settings.mode = BLAS_PASS;
        settings.rule_count = 0;
        return;
    }
    spool = strdup(directory);
    process_start = instr_monotonic_nanoseconds();
    pthread_atfork(NULL, NULL, forget_logs_of_parent);
}

const struct blas_settings *blas_spool_open(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    pthread_once(&once, start);
    errno = saved_errno;
    return &settings;
}

static char *map_next_window(const struct blas_log *log)
{
    int fd = open(log->path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    bool has_room = instr_file_allocate(fd, log->file_size, BLAS_WINDOW) == 0;
    char *window = has_room ? instr_file_map(fd, log->file_size, BLAS_WINDOW) : NULL;
    close(fd);
    if (window && log->file_size > 0)
        instr_file_populate(window, BLAS_WINDOW);
    return window;
}

bool blas_log_grow(struct blas_log *log)
{
    if (!log->path || (log->thread && log->thread->is_cut_short))
        return false;
    int saved_errno = errno;
    char *window = map_next_window(log);
    if (window) {
        /* A profile's records are still in use. */
        if (settings.mode == BLAS_RECORD && log->window != (char *)log->thread)
            munmap(log->window, BLAS_WINDOW);
        log->window = log->next = window;
        log->limit = window + BLAS_WINDOW;
        log->file_size += BLAS_WINDOW;
    } else if (log->thread) {
        log->thread->is_cut_short = true;
    }
    errno = saved_errno;
    return window != NULL;
}

static int create_in_spool(const char *kind, char **path)
{
    if (!spool || asprintf(path, "%s/%s-XXXXXX", spool, kind) < 0) {
        *path = NULL;
        return -1;
    }
    return mkostemp(*path, O_CLOEXEC);
}

static struct blas_log *new_log(void)
{
    struct blas_log *log = calloc(1, sizeof *log + sizeof *log->slots * 2 * blas_entry_count);
    if (!log)
        return NULL;
    int fd = create_in_spool("log", &log->path);
    if (fd >= 0)
        close(fd);
    if (fd < 0 || !blas_log_grow(log)) {
        instr_say("BLAS calls of a thread are not observed: cannot write in %s", spool);
        free(log->path);
        log->path = NULL;
        return log;
    }
    log->thread = (struct blas_thread_record *)log->next;
    *log->thread = (struct blas_thread_record){
        .process_start = process_start,
        .pid = getpid(),
        .rank = instr_launcher().rank,
        .thread = instr_thread_id() == getpid() ? 0 : ++thread_count,
    };
    blas_log_commit(log, (struct blas_head){BLAS_THREAD, .length = sizeof *log->thread});
    return log;
}

struct blas_log *blas_log_take(struct blas_log **slot)
{
    int saved_errno = errno;
    instr_lock_take(&idle_lock);
    *slot = instr_thread_id() == getpid() ? NULL : idle_logs;
    if (*slot)
        idle_logs = (*slot)->next_idle;
    instr_lock_drop(&idle_lock);
    if (!*slot)
        *slot = new_log();
    pthread_setspecific(thread_end, (void *)slot);
    errno = saved_errno;
    return *slot;
}

static const char *full_path(const char *loaded_as, char buffer[PATH_MAX])
{
    return realpath(loaded_as[0] ? loaded_as : "/proc/self/exe", buffer) ? buffer : "?";
}

void blas_log_add_module(struct blas_log *log, const struct blas_module *module)
{
    int saved_errno = errno;
    log->named[module->number / 8] |= 1 << module->number % 8;
    char buffer[PATH_MAX];
    const char *path = full_path(module->path, buffer);
    size_t size = strlen(path) + 1;
    size_t length = (sizeof(struct blas_module_record) + size + 7) / 8 * 8;
    struct blas_module_record *record = blas_log_reserve(log, length);
    if (record) {
        record->base = module->base;
        memcpy(record->path, path, size);
        blas_log_commit(log,
                        (struct blas_head){BLAS_MODULE, module->is_library,
                                           .length = (uint16_t)length, .library = module->number});
    }
    errno = saved_errno;
}

static int write_path(struct dl_phdr_info *module, size_t size, void *fd)
{
    (void)size;
    char buffer[PATH_MAX];
    const char *path = full_path(module->dlpi_name, buffer);
    return write(*(int *)fd, path, strlen(path) + 1) < 0;
}

/* The program may clear its environment before its first call. */
__attribute__((constructor)) static void open_early(void)
{
    blas_spool_open();
}

/* The command searches these for a BLAS that was not observed. */
__attribute__((destructor)) static void list_modules(void)
{
    if (settings.mode == BLAS_PASS || !instr_file_may_reach(BLAS_WINDOW))
        return;
    char *path;
    int fd = create_in_spool("modules", &path);
    if (fd >= 0) {
        dl_iterate_phdr(write_path, &fd);
        close(fd);
    }
    free(path);
}
