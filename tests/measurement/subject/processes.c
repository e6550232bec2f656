/* Scenarios with other processes, and with the process's surroundings changed. */
#include "measurement/api/callpath.h"
#include "measurement/api/job.h"
#include "tests/measurement/subject/subject.h"
#include "trace/format/vocabulary.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

static void await(pid_t child)
{
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static pid_t split(const char *way)
{
    PROBED;
    /* The bare system call runs no fork handlers. */
    return strcmp(way, "clone") == 0 ? (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork();
}

/* Arguments: fork or clone, and the child's number of visits. */
static int forks(char **arguments)
{
    PROBED;
    visit_leaf(10);
    pid_t child = split(arguments[0]);
    if (child == 0) {
        visit_leaf(number(arguments[1]));
        _exit(0);
    }
    await(child);
    visit_leaf(10);
    return 0;
}

static int runs_command(char **arguments)
{
    visit_leaf(10);
    REQUIRE(system(arguments[0]) != -1); /* NOLINT(cert-env33-c) */
    visit_leaf(10);
    return 0;
}

static int executes(char **arguments)
{
    visit_leaf(10);
    execlp("no-such-program", "no-such-program", (char *)NULL);
    REQUIRE(errno == ENOENT);
    visit_leaf(10);
    execl(arguments[0], arguments[0], arguments[1], arguments[2], (char *)NULL);
    return 1;
}

static int moves_away(char **arguments)
{
    visit_leaf(10);
    REQUIRE(chdir(arguments[0]) == 0);
    for (int fd = 3; fd < 1024; fd++)
        close(fd);
    clearenv();
    visit_leaf(100000);
    return 0;
}

/* Prints the lowest free descriptor, after enough events to fill a few chunks. */
static int descriptors(char **arguments)
{
    (void)arguments;
    visit_leaf(150000);
    printf("%d\n", dup(STDOUT_FILENO));
    return 0;
}

static int writes_output(char **arguments)
{
    visit_leaf(1000000);
    static const char block[100000];
    FILE *file = fopen(arguments[0], "w");
    REQUIRE(file && fwrite(block, sizeof block, 1, file) == 1 && fclose(file) == 0);
    return 0;
}

/* Visits "leaf", waits for the end of its input, and visits it again. */
static int reads_input(char **arguments)
{
    PROBED;
    char byte;
    visit_leaf(number(arguments[0]));
    REQUIRE(read(STDIN_FILENO, &byte, 1) == 0);
    visit_leaf(number(arguments[0]));
    return 0;
}

/* Prints the time after each visit of "tick", which has as many of "leaf" as the argument says. */
static int ticks(char **arguments)
{
    for (int i = 0; i < 6000; i++) {
        {
            PROBED_AS("tick", INSTR_REGION_NEVER_THROTTLE);
            visit_leaf(number(arguments[0]));
            sleep_microseconds(10000);
        }
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        dprintf(STDOUT_FILENO, "%lld.%09ld\n", (long long)now.tv_sec, now.tv_nsec);
    }
    return 0;
}

static void *visit_on_thread(void *unused)
{
    visit_leaf(100);
    return unused;
}

/* A little of all that needs the system: chunks, a thread, a sum and a message. The argument "term"
 * or "kill" makes it end by that signal. */
static int varied(char **arguments)
{
    pthread_t thread;
    visit_leaf(30000);
    REQUIRE(pthread_create(&thread, NULL, visit_on_thread, NULL) == 0);
    pthread_join(thread, NULL);
    instr_quantity_add(INSTR_ATTRIBUTE_FLOPS, 1);
    instr_say_once("a message");
    REQUIRE(write(STDOUT_FILENO, "done\n", 5) == 5);
    if (arguments[0])
        kill(getpid(), strcmp(arguments[0], "kill") == 0 ? SIGKILL : SIGTERM);
    return 7;
}

const struct scenario process_scenarios[] = {
    {"forks", forks},
    {"runs-command", runs_command},
    {"executes", executes},
    {"moves-away", moves_away},
    {"descriptors", descriptors},
    {"writes-output", writes_output},
    {"reads-input", reads_input},
    {"ticks", ticks},
    {"varied", varied},
    {NULL, NULL},
};
