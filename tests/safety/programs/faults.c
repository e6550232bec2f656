/* faults once|always overflow|null: faults under a handler without SA_ONSTACK. That of Open MPI is
 * installed for once, and that of gfortran for always. */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static uintptr_t top;
static int *volatile nowhere;

static void handle(int number, siginfo_t *info, void *context)
{
    /* NOLINTNEXTLINE(bugprone-signal-handler): the fault is our own, and outside the library */
    dprintf(1, "handled a fault at %ld on %s stack\n", (long)info->si_addr,
            top - (uintptr_t)context < 1 << 16 ? "the thread's" : "another");
    signal(number, SIG_DFL);
}

static __attribute__((noinline)) int descend(int depth)
{
    volatile char room[4000];
    room[0] = (char)depth;
    return depth < 0 ? 0 : descend(depth + 1) + room[0];
}

int main(int count, char **arguments)
{
    if (count < 3)
        return 2;
    top = (uintptr_t)__builtin_frame_address(0);
    struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO};
    if (strcmp(arguments[1], "once") == 0)
        action.sa_flags |= SA_RESETHAND;
    sigaction(SIGSEGV, &action, NULL);
    if (sigaction(SIGSEGV, NULL, &action) < 0 || action.sa_sigaction != handle ||
        action.sa_flags & SA_ONSTACK)
        return 3;
    return strcmp(arguments[2], "null") == 0 ? *nowhere : descend(0);
}
