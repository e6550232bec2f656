/* What a sampled program must not notice. Each way prints a line that says what it saw. */
#define _GNU_SOURCE
#include "spin.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/time.h>
#include <unistd.h>

static atomic_int failures, deliveries;
static atomic_bool is_over;
static int pipe_ends[2];

static void expect(int is_right, const char *call)
{
    if (!is_right && atomic_fetch_add(&failures, 1) < 10)
        printf("%s: %s\n", call, strerror(errno));
}

/* Most of this thread's processor time is inside these calls, so that is where its ticks fall. */
static void *wait_briefly(void *unused)
{
    static const struct timespec moment = {0, 1000};
    static sem_t never;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    int events = epoll_create1(0);
    while (thread_seconds() < 0.3) {
        struct epoll_event event;
        struct timespec now;
        expect(nanosleep(&moment, NULL) == 0, "nanosleep");
        expect(select(0, NULL, NULL, NULL, &(struct timeval){0, 1}) == 0, "select");
        expect(poll(NULL, 0, 0) == 0, "poll");
        expect(ppoll(NULL, 0, &moment, &none) == 0, "ppoll");
        expect(pselect(0, NULL, NULL, NULL, &moment, &none) == 0, "pselect");
        expect(epoll_pwait(events, &event, 1, 0, &none) == 0, "epoll_pwait");
        expect(sigtimedwait(&all, NULL, &moment) < 0 && errno == EAGAIN, "sigtimedwait");
        clock_gettime(CLOCK_REALTIME, &now);
        expect(sem_timedwait(&never, &now) < 0 && errno == ETIMEDOUT, "sem_timedwait");
    }
    atomic_store(&is_over, 1);
    expect(write(pipe_ends[1], "x", 1) == 1, "write");
    return unused;
}

static void *read_long(void *unused)
{
    enum { SIZE = 16 << 20 };
    static char buffer[SIZE];
    FILE *zeros = fopen("/dev/zero", "r");
    if (!zeros)
        abort();
    while (!atomic_load(&is_over) && thread_seconds() < 0.3)
        expect(read(fileno(zeros), buffer, SIZE) == SIZE, "a long read");
    fclose(zeros);
    return unused;
}

static void block(void)
{
    pthread_t waiter, reader;
    char byte;
    expect(pipe(pipe_ends) == 0, "pipe");
    pthread_create(&waiter, NULL, wait_briefly, NULL);
    pthread_create(&reader, NULL, read_long, NULL);
    expect(poll(&(struct pollfd){pipe_ends[0], POLLIN, 0}, 1, -1) == 1, "a long poll");
    expect(read(pipe_ends[0], &byte, 1) == 1, "read");
    pthread_join(waiter, NULL);
    pthread_join(reader, NULL);
    errno = EDOM;
    SPIN(0.05)
    expect(errno == EDOM, "errno");
    printf("failures %d\n", failures);
}

static void count_delivery(int number)
{
    (void)number;
    deliveries++;
}

static void profile_itself(void)
{
    signal(SIGPROF, count_delivery);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
    SPIN(0.3)
    printf("%d\n", deliveries);
}

static void reset_all(void)
{
    int handled = 0;
    for (int number = 1; number < 32; number++) {
        sighandler_t previous = signal(number, SIG_DFL);
        handled += number == SIGURG && previous != SIG_DFL;
    }
    SPIN(0.2)
    printf("handled %d\n", handled);
}

static void take_signal(void)
{
    SPIN(0.1)
    signal(SIGURG, count_delivery);
    SPIN(0.2)
    raise(SIGURG);
    printf("deliveries %d\n", deliveries);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {
        {"block", block}, {"profile", profile_itself}, {"reset", reset_all}, {"take", take_signal}};
    for (size_t i = 0; argc > 1 && i < sizeof ways / sizeof *ways; i++)
        if (strcmp(argv[1], ways[i].name) == 0)
            ways[i].run();
    return 0;
}
