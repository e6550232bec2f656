/* Scenarios with other processes, and with the process's surroundings changed. */
#include "tests/measurement/subject/subject.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <signal.h>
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

const struct scenario process_scenarios[] = {
    {"forks", forks},
    {"runs-command", runs_command},
    {"executes", executes},
    {"moves-away", moves_away},
    {"descriptors", descriptors},
    {"writes-output", writes_output},
    {NULL, NULL},
};
