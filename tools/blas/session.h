/* Runs a program under the adapter, and reads what that left in the spool. */
#pragma once

#include "common/cli.h"
#include "common/keys.h"
#include "wrappers/blas/routines.h"
#include "wrappers/blas/spool.h"

struct blas_session {
    char *spool, *program;
    int status; /* the program's, as a shell would give it */
    uint64_t start_ticks, nanoseconds;
    double nanoseconds_per_tick;

    /* Filled by reading: */
    struct instr_keys paths;    /* of modules */
    struct instr_map libraries; /* the numbers of the paths that calls went to */
    bool is_cut_short;
};

/** One thread's log while it is read. */
struct blas_log_view {
    struct blas_thread_record thread;
    struct instr_map paths; /* module number -> number in the session's paths */
};

/** Gets each record of totals or of a call, and NULL at the end of each log. Returns 0 to go on. */
typedef int blas_visitor(void *data, const struct blas_log_view *log, const struct blas_head *head);

/** Fails only if the program did not start. End the session either way. */
int blas_session_run(struct blas_session *session, enum blas_mode mode, const instr_words *backends,
                     char **argv, struct instr_error *err);

/** Adds the paths of the spool's files that start with `prefix`. Returns 0, or -1 and errno. */
int blas_session_list(const struct blas_session *session, const char *prefix,
                      struct instr_keys *paths);

/** Passes on a visitor's failure. Logs are removed as they are read. */
int blas_session_read(struct blas_session *session, blas_visitor *visit, void *data,
                      struct instr_error *err);

const char *blas_session_path(const struct blas_session *session, const struct blas_log_view *log,
                              unsigned module);

/** After reading: says which calls were or may have been missed, and why. */
void blas_session_explain(const struct blas_session *session);

/** Returns `path`, with the rank before its extension if a launcher started this command. */
char *blas_path_for_rank(const char *path);

void blas_session_end(struct blas_session *session);
