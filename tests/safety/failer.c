/* failer ROLE N SEED PROGRAM...: runs a measured program, and makes the Nth of our system calls
 * fail with an error that the seed chooses. ROLE says whose calls count: those that the library
 * makes within the "program", or all of the "keeper" or the "sealer". Writes to the file `failed`
 * what it did, or if there was no such call, how many there were. Its status is the program's. */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/error.h"
#include "common/map.h"
#include "common/random.h"
#include "common/text.h"

#ifdef __x86_64__

static const char *wanted_role;
static long wanted_call, calls, failed_number = -1;
static int error;

/* The library makes its calls with signals blocked, which the subject never does. */
static const char *role_of(pid_t task)
{
    char link[64], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/%d/exe", task);
    if (readlink(link, path, sizeof path - 1) < 0)
        return "";
    if (instr_ends_with(path, "/instr-keeper"))
        return "keeper";
    if (instr_ends_with(path, "/instr-sealer"))
        return "sealer";
    uint64_t blocked = 0, marks = 1u << (SIGTERM - 1) | UINT64_C(1) << (__SIGRTMIN - 1);
    ptrace(PTRACE_GETSIGMASK, task, sizeof blocked, &blocked);
    /* The C library blocks its own signals too, as it starts a thread. */
    return (blocked & marks) == 1u << (SIGTERM - 1) ? "program" : "";
}

/* The others fail only for wrong arguments, or have no way to say so. */
static bool can_fail(long number)
{
    static const long never[] = {SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_exit,
                                 SYS_exit_group,     SYS_getpid,       SYS_gettid,
                                 SYS_arch_prctl,     SYS_brk,          SYS_rt_sigaction};
    for (size_t i = 0; i < INSTR_COUNT(never); i++)
        if (number == never[i])
            return false;
    return true;
}

/* A call is entered with this result. A close that fails has closed the descriptor all the same. */
static void at_system_call(pid_t task)
{
    static pid_t victim;
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, task, NULL, &registers) < 0)
        return;
    long number = (long)registers.orig_rax;
    if (task == victim) {
        registers.rax = (unsigned long long)-error;
        victim = 0;
    } else if (failed_number < 0 && (long)registers.rax == -ENOSYS && can_fail(number) &&
               strcmp(role_of(task), wanted_role) == 0 && ++calls == wanted_call) {
        failed_number = number;
        victim = task;
        registers.orig_rax = number == SYS_close ? SYS_close : ULLONG_MAX;
    } else {
        return;
    }
    ptrace(PTRACE_SETREGS, task, NULL, &registers);
}

static int follow(pid_t program)
{
    int status, result = INSTR_EXIT_FAILURE;
    waitpid(program, &status, 0);
    ptrace(PTRACE_SETOPTIONS, program, NULL,
           PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
               PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL);
    ptrace(PTRACE_SYSCALL, program, NULL, 0);
    for (pid_t task; (task = waitpid(-1, &status, __WALL)) > 0;) {
        if (!WIFSTOPPED(status)) {
            if (task == program)
                result = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
            continue;
        }
        long number = WSTOPSIG(status);
        if (number == (SIGTRAP | 0x80))
            at_system_call(task);
        bool is_ours = (number & ~0x80) == SIGTRAP || number == SIGSTOP;
        ptrace(PTRACE_SYSCALL, task, NULL, is_ours ? 0 : number);
    }
    return result;
}

int main(int count, char **arguments)
{
    static const int errors[] = {EIO,    ENOSPC, ENOMEM, EMFILE, ENOENT,
                                 EACCES, ESTALE, EINTR,  EDQUOT, ENOSYS};
    if (count < 5)
        return INSTR_EXIT_USAGE;
    wanted_role = arguments[1];
    wanted_call = strtol(arguments[2], NULL, 10);
    uint64_t state = instr_hash(strtoull(arguments[3], NULL, 10) << 32 | (uint64_t)wanted_call);
    error = errors[instr_random_below(&state, INSTR_COUNT(errors))];

    pid_t program = fork();
    if (program == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
            execvp(arguments[4], arguments + 4);
        _exit(INSTR_EXIT_FAILURE);
    }
    int status = follow(program);
    FILE *report = fopen("failed", "w");
    if (!report)
        return INSTR_EXIT_FAILURE;
    if (failed_number < 0)
        fprintf(report, "none of %ld\n", calls);
    else
        fprintf(report, "system call %ld: %s\n", failed_number, strerror(error));
    return fclose(report) == 0 ? status : INSTR_EXIT_FAILURE;
}

#else

int main(void)
{
    return INSTR_EXIT_FAILURE;
}

#endif
