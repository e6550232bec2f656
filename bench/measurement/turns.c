/* turns MILLISECONDS COMMAND...: runs shell commands in turns of that length, each with all its
 * processes stopped while it is another's turn, and prints the seconds that each took. A machine
 * whose speed drifts thus treats them alike. With 0, each runs to its end in one turn.
 *
 * A sleep goes on passing in the others' turns, so this suits programs that compute or spin. */
#include "common/clock.h"

#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_COMMANDS = 8, MOST_PROCESSES = 4096 };

struct command {
    pid_t processes[MOST_PROCESSES]; /* the shell, and then its descendants */
    size_t count;
    int end_fd;
    bool has_ended;
    double seconds;
};

static void start(struct command *command, const char *text)
{
    pid_t shell = fork();
    if (shell == 0) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
        execlp("bash", "bash", "-c", text, (char *)NULL);
        _exit(127);
    }
    command->processes[command->count++] = shell;
    command->end_fd = shell < 0 ? -1 : (int)syscall(SYS_pidfd_open, shell, 0);
    if (command->end_fd < 0) {
        perror("turns");
        exit(1);
    }
}

static void add_children(struct command *command, pid_t parent)
{
    char text[64];
    snprintf(text, sizeof text, "/proc/%d/task/*/children", parent);
    glob_t lists;
    if (glob(text, 0, NULL, &lists) != 0)
        return;
    for (size_t i = 0; i < lists.gl_pathc; i++) {
        FILE *list = fopen(lists.gl_pathv[i], "r");
        if (!list)
            continue;
        while (command->count < MOST_PROCESSES && fscanf(list, "%63s", text) == 1)
            command->processes[command->count++] = (pid_t)strtol(text, NULL, 10);
        fclose(list);
    }
    globfree(&lists);
}

static void stop(struct command *command)
{
    command->count = 1;
    for (size_t i = 0; i < command->count; i++) {
        kill(command->processes[i], SIGSTOP);
        add_children(command, command->processes[i]);
    }
}

/* Returns false if the command failed. */
static bool take_turn(struct command *command, const char *text, int milliseconds)
{
    double began = instr_monotonic_seconds();
    for (size_t i = 0; i < command->count; i++)
        kill(command->processes[i], SIGCONT);
    if (command->count == 0)
        start(command, text);

    struct pollfd end = {.fd = command->end_fd, .events = POLLIN};
    command->has_ended = poll(&end, 1, milliseconds > 0 ? milliseconds : -1) > 0;
    int status = 0;
    if (command->has_ended)
        waitpid(command->processes[0], &status, 0);
    else
        stop(command);
    command->seconds += instr_monotonic_seconds() - began;
    return status == 0;
}

int main(int argc, char **argv)
{
    static struct command commands[MOST_COMMANDS];
    int count = argc - 2, status = 0;
    if (count < 1 || count > MOST_COMMANDS)
        return 2;
    int milliseconds = (int)strtol(argv[1], NULL, 10);

    for (int running = count, i = 0; running > 0; i = (i + 1) % count) {
        if (commands[i].has_ended)
            continue;
        if (!take_turn(&commands[i], argv[i + 2], milliseconds))
            status = 1;
        running -= commands[i].has_ended;
    }
    for (int i = 0; i < count; i++)
        printf("%.6f%c", commands[i].seconds, i + 1 < count ? ' ' : '\n');
    return status;
}
