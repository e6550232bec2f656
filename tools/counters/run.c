#include "tools/counters/counters.h"

#include "common/install.h"
#include "common/path.h"
#include "common/process.h"
#include "common/variables.h"
#include "tools/support/algebra.h"
#include "trace/write/directory.h"
#include "common/temporary.h"

#include <errno.h>
#include <limits.h>
#include <sys/wait.h>
#include <unistd.h>

/* Claims a new directory, as a measurement does. Returns its path, or NULL. */
static char *claim_directory(struct instr_error *err)
{
    const char *wanted = instr_variable_text(INSTR_VAR_DIR);
    bool goes_inside = wanted && instr_is_plain_directory(wanted);
    for (unsigned number = 1;; number++) {
        char *path = goes_inside ? instr_format("%s/instr-counters-%u", wanted, number)
                     : wanted && number == 1
                         ? instr_strdup(wanted)
                         : instr_format("%s-%u", wanted ? wanted : "instr-counters", number);
        if (instr_temporary_while_empty(path) == 0)
            return path;
        bool taken = errno == EEXIST;
        if (!taken)
            instr_fail(err, path, 0, "cannot create: %s", strerror(errno));
        free(path);
        if (!taken)
            return NULL;
    }
}

static int run_command(char **command, enum instr_streams streams, struct instr_error *err)
{
    int status = instr_child_run(&(struct instr_child){command, .streams = streams});
    if (status < 0)
        return instr_fail(err, command[0], 0, "cannot run: %s", strerror(errno));
    if (WIFSIGNALED(status))
        return instr_fail(err, command[0], 0, "ended by signal %d", WTERMSIG(status));
    if (WEXITSTATUS(status) != 0)
        return instr_fail(err, command[0], 0, "ended with status %d", WEXITSTATUS(status));
    return 0;
}

/* Leaves a .cubex file in the run's directory, by analysing the trace unless it has a profile. */
static int make_result(char *directory, struct instr_error *err)
{
    if (!instr_path_is_directory(directory))
        return instr_fail(err, NULL, 0,
                          "the command recorded nothing; build the program with instr-cc, or put "
                          "`instr run --` before it");
    char *profile = instr_path_join(directory, "profile.cubex");
    char *analyzer = instr_checked(instr_install_path(INSTR_BIN_DIR, "pattern-analyzer"));
    int rc = instr_path_exists(profile)
                 ? 0
                 : run_command((char *[]){analyzer, directory, NULL}, INSTR_STREAMS_QUIET, err);
    free(analyzer);
    free(profile);
    return rc;
}

static int measure(const char *metrics, char **command, char *directory, struct instr_error *err)
{
    /* Absolute, since the command may change directory before the program starts. */
    char here[PATH_MAX];
    char *absolute = instr_path_join(getcwd(here, sizeof here) ? here : ".", directory);
    bool set = setenv("INSTR_DIR", absolute, 1) == 0 && setenv("INSTR_METRICS", metrics, 1) == 0;
    free(absolute);
    if (!set)
        instr_out_of_memory();
    return run_command(command, INSTR_STREAMS_SHARED, err) < 0 ? -1 : make_result(directory, err);
}

int instr_counters_run(const instr_counter_plan *plan, char **command, const char *output)
{
    struct instr_error err;
    char *directory = claim_directory(&err);
    if (!directory)
        return instr_error_print(&err);

    int rc = 0;
    char **runs = instr_alloc(plan->count, sizeof *runs);
    for (size_t i = 0; i < plan->count && rc == 0; i++) {
        instr_say("run %zu of %zu: INSTR_METRICS=%s", i + 1, plan->count, plan->items[i]);
        runs[i] = instr_format("%s/run-%zu", directory, i + 1);
        if (measure(plan->items[i], command, runs[i], &err) < 0)
            rc = instr_fail(&err, NULL, 0, "run %zu: %s", i + 1, err.text);
    }
    char *merged = instr_path_join(directory, "analysis.cubex");
    int status = rc < 0 ? instr_error_print(&err)
                        : instr_merge_files(runs, plan->count, output ? output : merged, false);
    for (size_t i = 0; i < plan->count; i++)
        free(runs[i]);
    free(runs);
    free(merged);
    free(directory);
    return status;
}
