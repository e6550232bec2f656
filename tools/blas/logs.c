/* Reads the logs that a session's threads left in the spool. */
#include "tools/blas/session.h"

#include "common/path.h"
#include "common/terminal.h"
#include "common/text.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

struct reading {
    struct blas_session *session;
    struct blas_log_view log;
    blas_visitor *visit;
    void *data;
    struct blas_call_record **latest; /* in the window, by entry */
    struct instr_progress *progress;
};

static int read_record(struct reading *reading, struct blas_head *head)
{
    struct blas_session *session = reading->session;
    if (head->type == BLAS_THREAD) {
        reading->log.thread = *(const struct blas_thread_record *)head;
        session->is_cut_short |= reading->log.thread.is_cut_short;
        return 0;
    }
    if (head->type == BLAS_MODULE) {
        const char *path = ((const struct blas_module_record *)head)->path;
        *instr_map_slot(&reading->log.paths, head->library) =
            instr_keys_add_string(&session->paths, path);
        if (head->is_internal)
            instr_map_slot(&session->libraries, instr_keys_add_string(&session->paths, path));
        return 0;
    }
    struct blas_call_record *call = (struct blas_call_record *)head;
    struct blas_call_record **latest = &reading->latest[head->entry];
    if (head->type == BLAS_CALL)
        *latest = call;
    if (head->type == BLAS_REPEAT && *latest) {
        (*latest)->start = call->start;
        (*latest)->end = call->end;
        head = &(*latest)->head;
    }
    return reading->visit(reading->data, &reading->log, head);
}

/* A program that overwrites memory at random can damage its log. */
static bool is_sound(const struct blas_head *head, size_t room)
{
    unsigned char is_internal;
    memcpy(&is_internal, &head->is_internal, sizeof is_internal);
    return head->type <= BLAS_REPEAT && is_internal <= 1 && head->entry < blas_entry_count &&
           head->length > 0 && head->length % sizeof *head == 0 && head->length <= room;
}

static int read_window(struct reading *reading, char *window)
{
    memset((void *)reading->latest, 0, blas_entry_count * sizeof(void *));
    for (size_t at = 0; at < BLAS_WINDOW;) {
        struct blas_head *head = (struct blas_head *)(window + at);
        if (head->type == BLAS_END)
            break;
        if (!is_sound(head, BLAS_WINDOW - at)) {
            reading->session->is_cut_short = true;
            break;
        }
        if (read_record(reading, head) < 0)
            return -1;
        at += head->length;
    }
    return 0;
}

static int read_log(struct reading reading, const char *path, struct instr_error *err)
{
    FILE *in = fopen(path, "rb");
    if (!in)
        return instr_fail(err, path, 0, "cannot open: %s", strerror(errno));
    char *window = instr_alloc(2, BLAS_WINDOW); /* with room for a damaged record to overrun */
    reading.latest = (struct blas_call_record **)instr_alloc(blas_entry_count, sizeof(void *));
    int rc = 0;
    while (rc == 0 && fread(window, BLAS_WINDOW, 1, in) == 1) {
        rc = read_window(&reading, window);
        instr_progress_advance(reading.progress, BLAS_WINDOW);
    }
    if (rc == 0 && ferror(in))
        rc = instr_fail(err, path, 0, "cannot read: %s", strerror(errno));
    if (rc == 0)
        rc = reading.visit(reading.data, &reading.log, NULL);
    free((void *)reading.latest);
    free(window);
    instr_map_free(&reading.log.paths);
    fclose(in);
    unlink(path);
    return rc;
}

int blas_session_list(const struct blas_session *session, const char *prefix,
                      struct instr_keys *paths)
{
    DIR *directory = opendir(session->spool);
    if (!directory)
        return -1;
    for (const struct dirent *file; (file = readdir(directory));) {
        char *path = instr_path_join(session->spool, file->d_name);
        if (instr_starts_with(file->d_name, prefix))
            instr_keys_add_string(paths, path);
        free(path);
    }
    closedir(directory);
    return 0;
}

int blas_session_read(struct blas_session *session, blas_visitor *visit, void *data,
                      struct instr_error *err)
{
    struct instr_keys logs = {0};
    if (blas_session_list(session, "log-", &logs) < 0)
        return instr_fail(err, session->spool, 0, "cannot open: %s", strerror(errno));
    uint64_t bytes = 0;
    struct stat status;
    instr_vec_each (log, &logs.list)
        if (stat(log->bytes, &status) == 0)
            bytes += (uint64_t)status.st_size;

    struct instr_progress progress;
    instr_progress_begin(&progress, "Reading calls", bytes);
    const struct reading reading = {session, .visit = visit, .data = data, .progress = &progress};
    int rc = 0;
    for (uint32_t i = 0; rc == 0 && i < logs.list.count; i++)
        rc = read_log(reading, instr_keys_string(&logs, i), err);
    instr_progress_end(&progress);
    instr_keys_free(&logs);
    return rc;
}

const char *blas_session_path(const struct blas_session *session, const struct blas_log_view *log,
                              unsigned module)
{
    const uint64_t *path = instr_map_find(&log->paths, module);
    return path ? instr_keys_string(&session->paths, (uint32_t)*path) : "?";
}
