#include "tools/blas/session.h"

#include "common/launcher.h"
#include "common/output.h"
#include "common/path.h"
#include "common/process.h"
#include "tools/blas/backends.h"
#include "tools/blas/rule.h"
#include "tools/support/launch.h"
#include "common/temporary.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

/* The default is on disk, where /tmp often is memory. */
static int make_spool(struct blas_session *session, const struct blas_settings *settings,
                      struct instr_error *err)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || !parent[0])
        parent = access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
    session->spool = instr_temporary_directory_in(parent, "instr-blas", err);
    if (!session->spool)
        return -1;

    char *path = instr_path_join(session->spool, "settings");
    int rc = instr_output_write(path, settings, sizeof *settings, err);
    free(path);
    return rc;
}

static int set_environment(const struct blas_session *session, struct instr_error *err)
{
    struct instr_launch launch;
    instr_launch_begin(&launch, session->program);
    bool is_installed = instr_launch_preload(&launch, "libinstr-blas.so");
    if (is_installed) {
        instr_launch_set_preload(&launch);
        setenv("INSTR_BLAS_SPOOL", session->spool, 1);
    }
    instr_launch_free(&launch);
    return is_installed ? 0 : instr_fail(err, NULL, 0, "libinstr-blas.so is not installed");
}

/* The results outlive a program that is interrupted. */
static int run_and_wait(struct blas_session *session, char **argv, struct instr_error *err)
{
    int status =
        instr_child_run(&(struct instr_child){argv, session->program, .is_outlived = true});
    if (status < 0)
        return instr_fail(err, session->program, 0, "cannot run: %s", strerror(errno));
    if (WIFSIGNALED(status))
        instr_say("%s: %s", argv[0], strsignal(WTERMSIG(status)));
    session->status = instr_exit_status(status);
    return 0;
}

static int set_libraries(struct blas_rule *rule, const char *name, struct instr_error *err)
{
    blas_backends chosen = {0};
    int rc = blas_backends_add(&chosen, name, err);
    instr_vec_each (backend, &chosen) {
        snprintf(rule->blas, sizeof rule->blas, "%s", backend->blas);
        snprintf(rule->lapack, sizeof rule->lapack, "%s", backend->lapack ? backend->lapack : "");
    }
    blas_backends_free(&chosen);
    return rc;
}

int blas_session_run(struct blas_session *session, enum blas_mode mode, const instr_words *backends,
                     char **argv, struct instr_error *err)
{
    *session = (struct blas_session){.program = instr_path_find_program(argv[0])};
    static struct blas_settings settings = {.version = BLAS_SPOOL_VERSION};
    settings.mode = mode;
    settings.uses_counter = instr_counter_is_safe();
    if (backends->count > BLAS_MOST_RULES)
        instr_usage_error("--backend: at most %d choices", BLAS_MOST_RULES);
    instr_vec_each (text, backends) {
        struct blas_rule *rule = &settings.rules[settings.rule_count++];
        const char *backend = blas_rule_parse(rule, *text, err);
        if (!backend)
            instr_usage_error("--backend: %s", err->text);
        if (set_libraries(rule, backend, err) < 0)
            return -1;
    }
    if (!session->program)
        return instr_fail(err, argv[0], 0, "no such program");
    if (make_spool(session, &settings, err) < 0 || set_environment(session, err) < 0)
        return -1;

    uint64_t start = 0, end = 0;
    session->start_ticks = instr_read_both_clocks(settings.uses_counter, &start);
    if (run_and_wait(session, argv, err) < 0)
        return -1;
    uint64_t ticks = instr_read_both_clocks(settings.uses_counter, &end) - session->start_ticks;
    session->nanoseconds = end - start;
    session->nanoseconds_per_tick = (double)session->nanoseconds / (double)ticks;
    return 0;
}

char *blas_path_for_rank(const char *path)
{
    int rank = instr_launcher().rank;
    if (!path || rank < 0 || strcmp(path, "-") == 0)
        return instr_strdup(path);
    const char *dot = strrchr(instr_path_base(path), '.');
    int stem = (int)(dot ? (size_t)(dot - path) : strlen(path));
    return instr_format("%.*s.%d%s", stem, path, rank, path + stem);
}

void blas_session_end(struct blas_session *session)
{
    instr_temporary_remove(session->spool);
    free(session->spool);
    free(session->program);
    instr_keys_free(&session->paths);
    instr_map_free(&session->libraries);
}
