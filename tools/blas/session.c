#include "tools/blas/session.h"

#include "common/output.h"
#include "common/path.h"
#include "tools/blas/backends.h"
#include "tools/blas/rule.h"
#include "tools/run/launch.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t child;

static bool counter_is_safe(void)
{
#if defined(__x86_64__)
    /* The kernel keeps time by it only while it is steady, and in step between cores. */
    char source[16] = "";
    FILE *in = fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "r");
    if (!in)
        return false;
    bool is_chosen = fgets(source, sizeof source, in) && strcmp(source, "tsc\n") == 0;
    fclose(in);
    return is_chosen;
#elif defined(__aarch64__)
    return true;
#else
    return false;
#endif
}

/* The default is on disk, where /tmp often is memory. */
static int make_spool(struct blas_session *session, const struct blas_settings *settings,
                      struct instr_error *err)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || !parent[0])
        parent = access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
    char *name = instr_path_join(parent, "instr-blas-XXXXXX");
    session->spool = mkdtemp(name) ? realpath(name, NULL) : NULL;
    free(name);
    if (!session->spool)
        return instr_fail(err, parent, 0, "cannot make a directory: %s; set TMPDIR",
                          strerror(errno));

    char *path = instr_path_join(session->spool, "settings");
    struct instr_output out;
    int rc = instr_output_open(&out, path, err);
    free(path);
    if (rc < 0)
        return -1;
    fwrite(settings, sizeof *settings, 1, out.file);
    return instr_output_commit(&out, err);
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

/* What the terminal sends reaches the program by itself. */
static void forward_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (child > 0 && info->si_code <= 0)
        kill(child, number);
}

/* The results outlive a program that is interrupted. */
static int run_and_wait(struct blas_session *session, char **argv, struct instr_error *err)
{
    static const int signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
    struct sigaction before[INSTR_COUNT(signals)];
    const struct sigaction forward = {.sa_sigaction = forward_signal, .sa_flags = SA_SIGINFO};
    for (size_t i = 0; i < INSTR_COUNT(signals); i++)
        if (sigaction(signals[i], NULL, &before[i]) == 0 && before[i].sa_handler != SIG_IGN)
            sigaction(signals[i], &forward, NULL);

    pid_t pid;
    int status = 0, failure = posix_spawn(&pid, session->program, NULL, NULL, argv, environ);
    child = failure ? 0 : pid;
    while (!failure && waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    child = 0;
    for (size_t i = 0; i < INSTR_COUNT(signals); i++)
        sigaction(signals[i], &before[i], NULL);

    if (failure)
        return instr_fail(err, session->program, 0, "cannot run: %s", strerror(failure));
    if (WIFSIGNALED(status))
        instr_say("%s: %s", argv[0], strsignal(WTERMSIG(status)));
    session->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    return 0;
}

/* Of several tries, keeps the one that was interrupted least. */
static uint64_t read_both_clocks(bool uses_counter, uint64_t *nanoseconds)
{
    uint64_t ticks = 0, shortest = UINT64_MAX;
    for (int try = 0; try < 4; try++) {
        uint64_t before = blas_ticks(uses_counter);
        uint64_t now = instr_monotonic_nanoseconds();
        uint64_t length = blas_ticks(uses_counter) - before;
        if (length < shortest) {
            shortest = length;
            ticks = before + length / 2;
            *nanoseconds = now;
        }
    }
    return ticks;
}

/* A reader that leaves early, as head does, must not end us before the spool is removed. */
static void mask_broken_pipe(int how)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigprocmask(how, &signals, NULL);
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
    settings.uses_counter = counter_is_safe();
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
    session->start_ticks = read_both_clocks(settings.uses_counter, &start);
    if (run_and_wait(session, argv, err) < 0)
        return -1;
    uint64_t ticks = read_both_clocks(settings.uses_counter, &end) - session->start_ticks;
    mask_broken_pipe(SIG_BLOCK);
    session->nanoseconds = end - start;
    session->nanoseconds_per_tick = (double)session->nanoseconds / (double)ticks;
    return 0;
}

char *blas_path_for_rank(const char *path)
{
    int rank = blas_launcher_rank();
    if (!path || rank < 0 || strcmp(path, "-") == 0)
        return instr_strdup(path);
    const char *dot = strrchr(instr_path_base(path), '.');
    int stem = (int)(dot ? (size_t)(dot - path) : strlen(path));
    return instr_format("%.*s.%d%s", stem, path, rank, path + stem);
}

void blas_session_end(struct blas_session *session)
{
    if (session->spool)
        instr_path_remove_tree(session->spool);
    mask_broken_pipe(SIG_UNBLOCK);
    free(session->spool);
    free(session->program);
    instr_keys_free(&session->paths);
    instr_map_free(&session->libraries);
}
