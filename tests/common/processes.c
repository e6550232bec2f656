/* Launchers' variables, and children. */
#include "common/launcher.h"
#include "common/process.h"
#include "tests/unit.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define LAUNCHED_WITH(...) launched_with((char *[]){__VA_ARGS__, NULL})

static struct instr_launcher launched_with(char **variables)
{
    char **saved = environ;
    environ = variables;
    struct instr_launcher launcher = instr_launcher();
    environ = saved;
    return launcher;
}

TEST(the_innermost_launcher_gives_the_rank)
{
    assert_int_equal(LAUNCHED_WITH("PMI_RANK=x").rank, -1);
    assert_int_equal(LAUNCHED_WITH("SLURM_PROCID=3").rank, 3);
    struct instr_launcher inner =
        LAUNCHED_WITH("SLURM_PROCID=1", "OMPI_COMM_WORLD_RANK=5", "OMPI_COMM_WORLD_SIZE=8");
    assert_int_equal(inner.rank, 5);
    assert_int_equal(inner.size, 8);
    assert_string_equal(inner.mpi, "openmpi");
    assert_true(inner.is_mpis_own);
    struct instr_launcher prrte =
        LAUNCHED_WITH("PRTE_LAUNCHED=1", "PMIX_RANK=5", "PMI_RANK=1", "SLURM_STEP_NUM_TASKS=2");
    assert_true(prrte.is_mpis_own && prrte.rank == 5 && prrte.size == -1);
    assert_false(LAUNCHED_WITH("PMI_RANK=0", "PMI_SIZE=2", "SLURM_PROCID=0").is_mpis_own);
}

TEST(a_batch_script_is_no_rank_but_a_step_is)
{
    assert_int_equal(LAUNCHED_WITH("SLURM_PROCID=0", "SLURM_JOB_ID=7").rank, -1);
    assert_int_equal(
        LAUNCHED_WITH("SLURM_PROCID=0", "SLURM_JOB_ID=7", "SLURM_STEP_NUM_TASKS=2").rank, 0);
}

static int complain(void *text)
{
    fputs(text, stderr);
    return 4;
}

TEST(a_child_gives_its_status_and_both_streams)
{
    char *output, *argv[] = {"sh", "-c", "echo out; echo err >&2; exit 3", NULL};
    int status = instr_child_run(&(struct instr_child){argv, .output = &output});
    assert_int_equal(instr_exit_status(status), 3);
    assert_string_equal(output, "out\nerr\n");
    free(output);

    status = instr_child_run(
        &(struct instr_child){.function = complain, .data = "no", .output = &output});
    assert_int_equal(instr_exit_status(status), 4);
    assert_string_equal(output, "no");
    free(output);
}

TEST(a_missing_program_is_an_error)
{
    char *argv[] = {"/no/such", NULL};
    pid_t pid;
    if (posix_spawn(&pid, argv[0], NULL, NULL, argv, environ) == 0 && waitpid(pid, NULL, 0) == pid)
        SKIP("posix_spawn cannot tell that under this emulator");
    assert_int_equal(instr_child_run(&(struct instr_child){.argv = argv}), -1);
    assert_int_equal(errno, ENOENT);
}

TEST(a_signal_for_us_ends_the_child)
{
    char *argv[] = {"sh", "-c", "kill -TERM $PPID; exec sleep 20", NULL};
    int status = instr_child_run(&(struct instr_child){argv, .is_outlived = true});
    assert_int_equal(instr_exit_status(status), 128 + SIGTERM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_innermost_launcher_gives_the_rank),
        cmocka_unit_test(a_batch_script_is_no_rank_but_a_step_is),
        cmocka_unit_test(a_child_gives_its_status_and_both_streams),
        cmocka_unit_test(a_missing_program_is_an_error),
        cmocka_unit_test(a_signal_for_us_ends_the_child),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
