/* instr recover: seals a run, at its end or after its death. */
#include "analyzer/findings/totals.h"
#include "common/cli.h"
#include "common/terminal.h"
#include "common/text.h"
#include "result/profile.h"
#include "tools/blas/expected.h"
#include "tools/report/summary.h"
#include "tools/support/command.h"
#include "trace/seal/recover.h"

#include <signal.h>
#include <unistd.h>

/* How long the end of a program waits for its other ranks, and a user for killed ones to vanish. */
#define WAIT_AT_EXIT_SECONDS 30.0
#define WAIT_SECONDS 1.0

/* The path as the user would type it here. Returns a new string. */
static char *as_typed(const char *path)
{
    char here[PATH_MAX];
    if (getcwd(here, sizeof here) && instr_starts_with(path, here) && path[strlen(here)] == '/')
        path += strlen(here) + 1;
    struct instr_text word = {0};
    if (*path == '-')
        instr_text_add(&word, "./");
    instr_text_add_shell_word(&word, path);
    return instr_text_take(&word);
}

static void say_losses(const struct instr_recovery *recovery)
{
    if (recovery->unfinished_processes > 0)
        instr_say(
            "%u of %u processes did not record to their end; what they had open is closed there",
            recovery->unfinished_processes, recovery->processes);
    if (recovery->running_processes > 0)
        instr_say("%u of %u processes are still recording; this is the run so far",
                  recovery->running_processes, recovery->processes);
    if (recovery->missing_processes > 0)
        instr_say("%u of %u processes recorded nothing", recovery->missing_processes,
                  recovery->processes);
}

static void say_result(const struct instr_recovery *recovery)
{
    char *result = as_typed(recovery->result);
    say_losses(recovery);
    if (recovery->was_sealed)
        instr_say("%s is complete already", result);
    else if (recovery->is_profile || recovery->is_memory_run)
        instr_say("wrote %s", result);
    else
        instr_say("wrote %s (%s events)", result, instr_count_text((double)recovery->events).text);
    if (*recovery->unclaimed) {
        char *staging = as_typed(recovery->unclaimed);
        instr_say("another run died before it got its name. For that one: instr recover %s",
                  staging);
        free(staging);
    }
    const char *next = recovery->is_profile ? "cube-viewer" : "pattern-analyzer";
    instr_say("next: %s %s", recovery->is_memory_run ? "instr offload memory" : next, result);
    free(result);
}

static void say_postponed(const char *directory, const struct instr_recovery *recovery,
                          const struct instr_error *err)
{
    char *path = as_typed(directory);
    if (recovery->is_live)
        instr_say("other ranks are still running. When they have ended: instr recover %s", path);
    else
        instr_say("%s. The run is kept; once that is mended: instr recover %s", err->text, path);
    free(path);
}

static int write_profile(struct instr_recovery *recovery, struct instr_error *err)
{
    int rc = result_write_profile(recovery->profile, totals_report, recovery->result, err);
    if (rc < 0) {
        instr_run_release_reserves(recovery->profile);
        rc = result_write_profile(recovery->profile, totals_report, recovery->result, err);
    }
    instr_recover_release(recovery, rc == 0);
    return rc;
}

static int run(int argc, char **argv)
{
    struct instr_recover_options options = {.wait_seconds = -1};
    bool quiet = false;
    const struct instr_option table[] = {
        {"force", 'f', NULL, "Take every process for dead; a live one may spoil the result.",
         .flag = &options.force},
        {"copy", 'c', "NEW",
         "Leave the run as it is, even if it is still going, and write its result so far to the "
         "directory NEW.",
         .text = &options.copy},
        {"wait", 'w', "SECONDS", "Wait this long for processes that still run. Default: 1.",
         .number = &options.wait_seconds},
        {"quiet", 'q', NULL, "Say only what went wrong.", .flag = &quiet},
        {"at-exit", 0, NULL, "The form that a measured program runs as it ends; waits 30 s.",
         .flag = &options.is_at_exit},
        {0},
    };
    const struct instr_cli cli = {
        .name = "instr recover",
        .usage = "[OPTION]... DIRECTORY",
        .description =
            "Finishes the trace or profile of a run that crashed, was killed or ran out of "
            "time. DIRECTORY is the experiment, or the name that it was meant to get. It is "
            "safe to repeat, and refuses a run that is still going.",
        .example = "instr recover instr-app-1",
        .options = table,
        .min_operands = 1,
        .max_operands = 1,
    };
    instr_cli_parse(&cli, argc, argv);
    if (options.is_at_exit) {
        instr_set_program_name("instr");
        signal(SIGPIPE, SIG_IGN);
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL); /* the program starts us with all blocked */
    }
    if (options.wait_seconds < 0)
        options.wait_seconds = options.is_at_exit ? WAIT_AT_EXIT_SECONDS : WAIT_SECONDS;
    signal(SIGXFSZ, SIG_IGN); /* under `ulimit -f`, a message serves better */

    struct instr_recovery recovery;
    struct instr_error err;
    if (instr_recover(argv[0], &options, &recovery, &err) < 0 ||
        (recovery.profile && write_profile(&recovery, &err) < 0)) {
        if (!options.is_at_exit)
            return instr_error_print(&err);
        say_postponed(argv[0], &recovery, &err);
        return INSTR_EXIT_FAILURE;
    }
    if (options.is_at_exit && !quiet && !recovery.is_memory_run) {
        instr_summary_at_exit(recovery.result, recovery.is_profile);
        blas_say_if_none_recorded(recovery.result, recovery.is_profile);
    }
    if (!quiet)
        say_result(&recovery);
    return INSTR_EXIT_DONE;
}

const struct instr_command instr_recover_command = {
    .name = "recover",
    .summary = "Finish the trace of a run that crashed or was killed.",
    .run = run,
};
