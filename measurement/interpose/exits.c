#include "measurement/interpose/exits.h"

#include "measurement/api/api.h"
#include "measurement/api/next.h"
#include "measurement/api/room.h"
#include "measurement/process/ending.h"
#include "measurement/process/process.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

INSTR_NEXT(_exit)
INSTR_NEXT(quick_exit)
INSTR_NEXT(daemon)
INSTR_NEXT(execve)
INSTR_NEXT(execvpe)
INSTR_NEXT(fexecve)

static bool are_unseen;

__attribute__((constructor)) static void look_at_order(void)
{
    are_unseen = !instr_symbol_follows("_exit");
}

bool instr_exits_are_seen(void)
{
    return !are_unseen;
}

INSTR_EXPORT void _exit(int status)
{
    instr_ending_finish(INSTR_ENDED_EXIT, status);
    next__exit()(status);
    __builtin_unreachable();
}

INSTR_EXPORT void _Exit(int status)
{
    _exit(status);
}

INSTR_EXPORT void quick_exit(int status)
{
    instr_ending_finish(INSTR_ENDED_EXIT, status);
    next_quick_exit()(status);
    __builtin_unreachable();
}

static bool is_in_path(const char *file)
{
    const char *list = getenv("PATH");
    for (list = list ? list : "/bin:/usr/bin";; list++) {
        int length = (int)strcspn(list, ":");
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s%s%s", length, list, length ? "/" : "", file);
        if (access(path, X_OK) == 0)
            return true;
        list += length;
        if (!*list)
            return false;
    }
}

struct program {
    const char *file;
    bool searches, is_runnable;
};

static void examine(void *data)
{
    struct program *program = data;
    bool searches = program->searches && !strchr(program->file, '/');
    program->is_runnable = searches ? is_in_path(program->file) : access(program->file, X_OK) == 0;
}

/* Recording cannot be taken up again, so it goes on through a call that is bound to fail. */
static void finish_before(const char *file, bool searches)
{
    struct program program = {file, searches, false};
    if (instr_process_is_recording())
        instr_call_with_room(examine, &program);
    if (program.is_runnable)
        instr_ending_finish(INSTR_ENDED_EXEC, 0);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
/* The C library's own would end the parent by an _exit that we cannot see. */
INSTR_EXPORT int daemon(int stays_in_directory, int keeps_streams)
{
    if (!instr_process_is_recording())
        return next_daemon()(stays_in_directory, keeps_streams);
    pid_t child = fork();
    if (child > 0)
        _exit(0);
    if (child < 0 || setsid() < 0)
        return -1;
    int ignored = stays_in_directory ? 0 : chdir("/");
    (void)ignored;
    if (keeps_streams)
        return 0;
    int null = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; null >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    if (null > STDERR_FILENO)
        close(null);
    return null < 0 ? -1 : 0;
}

INSTR_EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
    finish_before(path, false);
    return next_execve()(path, arguments, environment);
}

INSTR_EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    finish_before(file, true);
    return next_execvpe()(file, arguments, environment);
}

INSTR_EXPORT int fexecve(int fd, char *const arguments[], char *const environment[])
{
    instr_ending_finish(INSTR_ENDED_EXEC, 0);
    return next_fexecve()(fd, arguments, environment);
}

INSTR_EXPORT int execv(const char *path, char *const arguments[])
{
    return execve(path, arguments, environ);
}

INSTR_EXPORT int execvp(const char *file, char *const arguments[])
{
    return execvpe(file, arguments, environ);
}

enum list_form { PLAIN, SEARCHING, WITH_ENVIRONMENT };

/* The forms that take their arguments one by one, up to a null pointer. */
static int execute_list(enum list_form form, const char *file, const char *first, va_list rest)
{
    size_t count = 0;
    va_list counting;
    va_copy(counting, rest);
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);

    char *arguments[count + 1];
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    char *const *environment = form == WITH_ENVIRONMENT ? va_arg(rest, char *const *) : environ;
    return form == SEARCHING ? execvpe(file, arguments, environment)
                             : execve(file, arguments, environment);
}

#define LIST_FORM(name, form)                                       \
    INSTR_EXPORT int name(const char *file, const char *first, ...) \
    {                                                               \
        va_list rest;                                               \
        va_start(rest, first);                                      \
        int result = execute_list(form, file, first, rest);         \
        va_end(rest);                                               \
        return result;                                              \
    }

LIST_FORM(execl, PLAIN)
LIST_FORM(execlp, SEARCHING)
LIST_FORM(execle, WITH_ENVIRONMENT)
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
