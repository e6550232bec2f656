/* Temporary files, however a command ends. Each command here is a copy of this process. */
#include "common/temporary.h"
#include "common/alloc.h"
#include "common/output.h"
#include "common/path.h"
#include "common/process.h"
#include "tests/unit.h"

#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { BROKEN = 99 };
#define REQUIRE(condition) ((condition) ? (void)0 : _exit(BROKEN))

static char *place, *scratch;
static struct instr_output unfinished;

static int count_files(const char *directory)
{
    struct dirent **list;
    int count = scandir(directory, &list, NULL, NULL);
    assert_true(count >= 2);
    for (int i = 0; i < count; i++)
        free(list[i]);
    free(list);
    return count - 2;
}

static void touch(const char *directory, const char *name)
{
    char *path = instr_path_join(directory, name);
    FILE *file = fopen(path, "w");
    if (file)
        fclose(file);
    free(path);
}

/* Runs `command` in an empty directory that is also its TMPDIR, after making one temporary of each
 * kind. Returns its status, and the number of files that it left. */
static int run(void (*command)(int), int argument, int *left)
{
    place = instr_temporary_directory("instr-test", NULL);
    assert_non_null(place);
    fflush(NULL);
    pid_t pid = fork();
    if (pid == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        REQUIRE(chdir(place) == 0 && setenv("TMPDIR", ".", 1) == 0);
        REQUIRE(scratch = instr_temporary_directory("scratch", NULL));
        char *inner = instr_path_join(scratch, "inner");
        REQUIRE(mkdir(inner, 0700) == 0);
        touch(inner, "file");
        free(inner);
        REQUIRE(instr_output_open(&unfinished, "result", NULL) == 0);
        REQUIRE(instr_temporary_while_empty("runs") == 0);
        instr_temporary_adopt("adopted");
        touch(".", "adopted");
        REQUIRE(count_files(".") == 4);
        command(argument);
        exit(0);
    }
    int status;
    assert_int_equal(waitpid(pid, &status, 0), pid);
    *left = count_files(place);
    instr_temporary_remove(place);
    assert_false(instr_path_exists(place));
    free(place);
    return status;
}

static void assert_dies_tidily(void (*command)(int), int number)
{
    int left, status = run(command, number, &left);
    assert_true(WIFSIGNALED(status));
    assert_int_equal(WTERMSIG(status), number);
    assert_int_equal(left, 0);
}

static void assert_exits_leaving(void (*command)(int), int wanted)
{
    int left;
    assert_int_equal(run(command, 0, &left), 0);
    assert_int_equal(left, wanted);
}

static void signal_self(int number)
{
    raise(number);
}

static const int endings[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT, SIGPIPE,
                              SIGXFSZ, SIGXCPU, SIGALRM, SIGUSR1};

TEST(a_command_removes_them_and_dies_of_its_signal)
{
    assert_exits_leaving(signal_self, 0);
    for (size_t i = 0; i < INSTR_COUNT(endings); i++)
        assert_dies_tidily(signal_self, endings[i]);
    assert_dies_tidily(signal_self, SIGRTMIN + 1);
}

static void survive_ignored_signal(int unused)
{
    (void)unused;
    raise(SIGUSR2);
    REQUIRE(count_files(".") == 4);
}

TEST(an_ignored_signal_stays_ignored)
{
    assert_exits_leaving(survive_ignored_signal, 0);
}

static void make_results(int unused)
{
    (void)unused;
    REQUIRE(instr_output_commit(&unfinished, NULL) == 0);
    touch("runs", "first");
    char *link = instr_path_join(scratch, "link");
    REQUIRE(symlink("../runs", link) == 0);
    free(link);
}

TEST(results_stay_also_behind_a_link)
{
    assert_exits_leaving(make_results, 2);
}

static void outlive_children(int unused)
{
    (void)unused;
    for (int number = 0; number <= SIGTERM; number += SIGTERM) {
        pid_t pid = fork();
        if (pid == 0) {
            free(scratch);
            REQUIRE(scratch = instr_temporary_directory("own", NULL));
            raise(number);
            exit(0);
        }
        int status;
        REQUIRE(waitpid(pid, &status, 0) == pid && WTERMSIG(status) == number);
        REQUIRE(count_files(".") == 4);
    }
}

TEST(a_forked_child_removes_only_its_own)
{
    assert_exits_leaving(outlive_children, 0);
}

/* The child needs the directory until it has ended. */
static void wait_for_child(int unused)
{
    (void)unused;
    char *script = "trap 'sleep 0.1; [ -d $0 ] || touch too-early; exit' TERM; kill $PPID; "
                   "for i in $(seq 1000); do sleep 0.01; done";
    instr_child_run(&(struct instr_child){.argv = (char *[]){"sh", "-c", script, scratch, NULL}});
}

TEST(a_signal_ends_the_child_first)
{
    assert_dies_tidily(wait_for_child, SIGTERM);
}

static void *churn(void *unused)
{
    (void)unused;
    for (struct instr_output out;;)
        if (instr_output_open(&out, "busy", NULL) == 0)
            instr_output_discard(&out);
    return NULL;
}

static void interrupt_threads(int number)
{
    pthread_t threads[3];
    for (size_t i = 0; i < INSTR_COUNT(threads); i++)
        REQUIRE(pthread_create(&threads[i], NULL, churn, NULL) == 0);
    usleep(2000);
    pthread_kill(threads[0], number);
    pthread_kill(threads[1], number);
    sleep(10);
}

TEST(other_threads_leave_none_either)
{
    for (int i = 0; i < 30; i++)
        assert_dies_tidily(interrupt_threads, SIGTERM);
}

int main(void)
{
    /* A test in the background inherits some as ignored. */
    for (size_t i = 0; i < INSTR_COUNT(endings); i++)
        signal(endings[i], SIG_DFL);
    signal(SIGUSR2, SIG_IGN);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_command_removes_them_and_dies_of_its_signal),
        cmocka_unit_test(an_ignored_signal_stays_ignored),
        cmocka_unit_test(results_stay_also_behind_a_link),
        cmocka_unit_test(a_forked_child_removes_only_its_own),
        cmocka_unit_test(a_signal_ends_the_child_first),
        cmocka_unit_test(other_threads_leave_none_either),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
