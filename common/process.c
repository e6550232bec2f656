#include "common/process.h"

#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_OUTPUT = 16 << 20 };

static const int forwarded[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
static volatile sig_atomic_t running, interruption;

/* Both streams go to `output`, unless that is -1. */
static pid_t spawn(const struct instr_child *child, int output)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (output >= 0 && fd != STDIN_FILENO)
            posix_spawn_file_actions_adddup2(&actions, output, fd);
        else if (child->streams == INSTR_STREAMS_DETACHED ||
                 (child->streams == INSTR_STREAMS_QUIET && fd == STDOUT_FILENO))
            posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    }
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t pid;
    int error =
        posix_spawnp(&pid, child->program ? child->program : child->argv[0], &actions, &attributes,
                     child->argv, child->environment ? child->environment : environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = error;
    return error ? -1 : pid;
}

pid_t instr_child_start(const struct instr_child *child)
{
    return spawn(child, -1);
}

static pid_t copy_self(const struct instr_child *child, int output, const sigset_t *mask)
{
    fflush(NULL);
    pid_t pid = fork();
    if (pid != 0)
        return pid;
    sigprocmask(SIG_SETMASK, mask, NULL);
    for (int fd = STDOUT_FILENO; output >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(output, fd);
    _exit(child->function(child->data));
}

/* What the terminal sends reaches the child by itself. */
static void forward(int number, siginfo_t *info, void *context)
{
    (void)context;
    interruption = number;
    if (running > 0 && info->si_code <= 0)
        kill(running, number);
}

static char *read_output(int fd)
{
    struct instr_text text = {0};
    char buffer[4096];
    for (ssize_t size; (size = read(fd, buffer, sizeof buffer)) > 0;)
        if (text.length + (size_t)size <= LONGEST_OUTPUT)
            instr_text_append(&text, buffer, (size_t)size);
    close(fd);
    return instr_text_take(&text);
}

int instr_child_run(const struct instr_child *child)
{
    int ends[2] = {-1, -1}, status = -1;
    if (child->output && pipe2(ends, O_CLOEXEC) < 0) {
        *child->output = instr_text_take(&(struct instr_text){0});
        return -1;
    }
    sigset_t held, mask;
    sigemptyset(&held);
    for (size_t i = 0; i < INSTR_COUNT(forwarded); i++)
        sigaddset(&held, forwarded[i]);
    sigprocmask(SIG_BLOCK, &held, &mask);
    pid_t pid = child->function ? copy_self(child, ends[1], &mask) : spawn(child, ends[1]);
    int error = errno;
    running = pid;
    interruption = 0;

    struct sigaction before[INSTR_COUNT(forwarded)];
    const struct sigaction ours = {.sa_sigaction = forward, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < INSTR_COUNT(forwarded); i++)
        if (sigaction(forwarded[i], NULL, &before[i]) == 0 && before[i].sa_handler != SIG_IGN)
            sigaction(forwarded[i], &ours, NULL);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    if (child->output) {
        close(ends[1]);
        *child->output = read_output(ends[0]);
    }
    if (pid > 0 && waitpid(pid, &status, 0) < 0)
        error = errno;
    running = 0;
    for (size_t i = 0; i < INSTR_COUNT(forwarded); i++)
        sigaction(forwarded[i], &before[i], NULL);
    if (interruption && !child->is_outlived)
        raise(interruption);
    errno = error;
    return status;
}

int instr_exit_status(int status)
{
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
