/* What programs do with signals, stacks and processes, and must still be able to do while their
 * call stacks are sampled. The argument picks a way, which prints what it saw. */
#define _GNU_SOURCE
#include "ticks.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static double seconds;
static atomic_int deliveries;

__attribute__((noinline)) void work(void)
{
    SPIN(seconds)
}

__attribute__((noinline)) void work_before_fork(void)
{
    SPIN(seconds + 0.001)
}

static void count_delivery(int number)
{
    (void)number;
    deliveries++;
}

static sigset_t block_all(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    return all;
}

static int count_members(const sigset_t *set)
{
    int count = 0;
    for (int number = 1; number < NSIG; number++)
        count += sigismember(set, number) == 1;
    return count;
}

static void read_mask_back(void)
{
    sigset_t mask, pending;
    block_all();
    work();
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    sigpending(&pending);
    printf("blocked %d, pending %d\n", count_members(&mask), count_members(&pending));
}

static void await_own_signal(bool blocks_all)
{
    sigset_t urgent;
    sigemptyset(&urgent);
    sigaddset(&urgent, SIGURG);
    if (blocks_all)
        block_all();
    else
        sigprocmask(SIG_BLOCK, &urgent, NULL);
    work();
    int early = sigtimedwait(&urgent, NULL, &(struct timespec){0});
    siginfo_t info = {0};
    sigqueue(getpid(), SIGURG, (union sigval){.sival_int = 7});
    sigtimedwait(&urgent, &info, &(struct timespec){0});
    printf("early %d, value %d\n", early > 0, info.si_value.sival_int);
}

static void await_by_name(void)
{
    await_own_signal(false);
}

static void await_among_all(void)
{
    await_own_signal(true);
}

static void handle_while_blocked(void)
{
    sigset_t all = block_all();
    signal(SIGURG, count_delivery);
    raise(SIGURG);
    int early = deliveries;
    sigprocmask(SIG_UNBLOCK, &all, NULL);
    printf("early %d, deliveries %d\n", early, deliveries);
}

enum { SIGNAL_STACK = 64 << 10 };
static char *signal_stack;

/* Leaves no room there for another signal. */
static void fill_signal_stack(int number)
{
    char *here = __builtin_frame_address(0);
    if (here < signal_stack || here > signal_stack + SIGNAL_STACK)
        return;
    char filler[here - signal_stack - 1024];
    __asm__ volatile("" : : "r"(filler) : "memory");
    SPIN(0.03)
    deliveries += number == SIGUSR1;
}

static void use_signal_stack(void)
{
    char *pages = mmap(NULL, 2 * SIGNAL_STACK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal_stack = pages + SIGNAL_STACK;
    mprotect(signal_stack, SIGNAL_STACK, PROT_READ | PROT_WRITE);
    stack_t before, after;
    struct sigaction action = {.sa_handler = fill_signal_stack, .sa_flags = SA_ONSTACK};
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = SIGNAL_STACK}, &before);
    sigaction(SIGUSR1, &action, NULL);
    work();
    raise(SIGUSR1);
    sigaltstack(NULL, &after);
    sigaction(SIGUSR1, NULL, &action);
    printf("had none %d, has its own %d, deliveries %d, masked %d\n", before.ss_flags == SS_DISABLE,
           after.ss_sp == signal_stack, deliveries, count_members(&action.sa_mask));
}

static void *fill_stack(void *unused)
{
    pthread_attr_t attributes;
    void *bottom;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
    char filler[(char *)__builtin_frame_address(0) - (char *)bottom - 1024];
    __asm__ volatile("" : : "r"(filler) : "memory");
    work();
    deliveries++;
    return unused;
}

static void use_tiny_stack(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    if (pthread_create(&thread, &attributes, fill_stack, NULL) == 0)
        pthread_join(thread, NULL);
    printf("threads %d\n", deliveries);
}

static void *work_and_tell(void *unused)
{
    for (int i = 0; i < 3; i++)
        work();
    deliveries++;
    return unused;
}

/* For this, the C library sends each thread a signal that no program can block. */
static void set_ids(void)
{
    pthread_t thread;
    int failures = 0;
    pthread_create(&thread, NULL, work_and_tell, NULL);
    while (!deliveries)
        failures += setgid(getgid()) != 0;
    pthread_join(thread, NULL);
    printf("failures %d\n", failures);
}

__attribute__((noinline)) void be_child(void)
{
    work();
}

static void work_in_child(void)
{
    int status = -1;
    work_before_fork();
    if (fork() == 0) {
        be_child();
        exit(0);
    }
    wait(&status);
    printf("status %d\n", status);
}

/* The trace of a killed process ends with its last event, which is this call. */
__attribute__((noinline)) void die(void)
{
    raise(SIGKILL);
}

static void be_killed(void)
{
    work();
    die();
}

static void *sleep_and_tell(void *failures)
{
    for (int i = 0; i < 100; i++)
        *(int *)failures += usleep(3000) != 0;
    deliveries++;
    return NULL;
}

/* A signal that is ignored still wakes another thread, if the first one blocks it. */
static void wake_for_nothing(void)
{
    pthread_t thread;
    int failures = 0;
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    pthread_create(&thread, NULL, sleep_and_tell, &failures);
    sigprocmask(SIG_BLOCK, &child, NULL);
    while (!deliveries)
        kill(getpid(), SIGCHLD);
    pthread_join(thread, NULL);
    printf("failures %d\n", failures);
}

static void count_timers(void)
{
    work();
    FILE *list = fopen("/proc/self/timers", "r");
    int count = 0;
    for (char line[200]; list && fgets(line, sizeof line, list);)
        count += strncmp(line, "ID:", 3) == 0;
    printf("timers %d\n", count);
    if (list)
        fclose(list);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"mask", read_mask_back},
                {"await", await_by_name},
                {"await-all", await_among_all},
                {"handle", handle_while_blocked},
                {"altstack", use_signal_stack},
                {"tiny", use_tiny_stack},
                {"ids", set_ids},
                {"fork", work_in_child},
                {"kill", be_killed},
                {"timers", count_timers},
                {"woken", wake_for_nothing}};
    seconds = seconds_to_be_named();
    for (size_t i = 0; argc > 1 && i < sizeof ways / sizeof *ways; i++)
        if (strcmp(argv[1], ways[i].name) == 0)
            ways[i].run();
    return 0;
}
