/* stacks DEPTH WAY: spins for half a second under that many frames, and prints one figure.
 *
 * `lost`: the percentage of its time that interruptions have taken. `empty`: the same with a timer
 * whose handler does nothing. With the unwinder's source, `ours` and `backtrace`: the median
 * microseconds in which that handler unwinds the stack. */
#include <execinfo.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* In nanoseconds. A longer gap is another process's turn. */
enum { SHORTEST_GAP = 1000, LONGEST_GAP = 200000, DURATION = 500000000, PERIOD = 4000000 };

enum { MOST_FRAMES = 128, MOST_TICKS = 1000 };

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static double spin(void)
{
    int64_t lost = 0, run = 0;
    for (int64_t before = now(), gap; run < DURATION; before += gap) {
        gap = now() - before;
        run += gap < LONGEST_GAP ? gap : 0;
        lost += gap > SHORTEST_GAP && gap < LONGEST_GAP ? gap : 0;
    }
    return 100.0 * (double)lost / (double)run;
}

/* Eight functions call each other, with frames of 100 to 800 bytes. */
#define LEVEL(name, next, size)                                   \
    static double next(int depth);                                \
    static __attribute__((noinline)) double name(int depth)       \
    {                                                             \
        volatile char frame[size];                                \
        frame[0] = 0;                                             \
        return (depth > 1 ? next(depth - 1) : spin()) + frame[0]; \
    }

/* NOLINTBEGIN(misc-no-recursion,readability-redundant-declaration) */
LEVEL(first, second, 100)
LEVEL(second, third, 200)
LEVEL(third, fourth, 300)
LEVEL(fourth, fifth, 400)
LEVEL(fifth, sixth, 500)
LEVEL(sixth, seventh, 600)
LEVEL(seventh, eighth, 700)
LEVEL(eighth, first, 800)
/* NOLINTEND(misc-no-recursion,readability-redundant-declaration) */

static int (*unwind)(void *context);
static int64_t durations[MOST_TICKS];
static int ticks, depth;

static int by_backtrace(void *context)
{
    (void)context;
    void *frames[MOST_FRAMES];
    return backtrace(frames, MOST_FRAMES);
}

#ifdef HAS_UNWINDER
#include "measurement/sampling/unwind.h"

static struct instr_unwinder *unwinder;

static int by_ours(void *context)
{
    static struct instr_stack_trace trace;
    unwinder = unwinder ? unwinder : instr_unwinder_new();
    instr_unwind(unwinder, context, &trace);
    return (int)trace.count;
}
#else
#define by_ours NULL
#endif

static void on_tick(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    int64_t start = now();
    if (unwind && unwind(context) > depth && ticks < MOST_TICKS)
        durations[ticks++] = now() - start;
}

static void start_timer(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF};
    sigaction(SIGPROF, &(struct sigaction){.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO}, NULL);
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) < 0)
        abort();
    timer_settime(timer, 0, &(struct itimerspec){{0, PERIOD}, {0, PERIOD}}, NULL);
}

static int compare(const void *left, const void *right)
{
    int64_t difference = *(const int64_t *)left - *(const int64_t *)right;
    return (difference > 0) - (difference < 0);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    depth = atoi(argv[1]);
    by_backtrace(NULL); /* loads libgcc */
    unwind = strcmp(argv[2], "ours") == 0        ? by_ours
             : strcmp(argv[2], "backtrace") == 0 ? by_backtrace
                                                 : NULL;
    if (strcmp(argv[2], "lost") != 0)
        start_timer();
    double lost = first(depth);
    signal(SIGPROF, SIG_IGN);
    qsort(durations, ticks, sizeof *durations, compare);
    size_t middle = ticks / 2;
    printf("%.4f\n", unwind ? (double)durations[middle] / 1000 : lost);
    return unwind && ticks == 0;
}
