/* Scenarios in which the program ends in unusual ways. */
#include "tests/measurement/subject/subject.h"

#include "measurement/api/callpath.h"
#include "trace/format/vocabulary.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

static bool is(const char *word, const char *wanted)
{
    return word && strcmp(word, wanted) == 0;
}

static void say(const char *text)
{
    REQUIRE(write(STDOUT_FILENO, text, strlen(text)) > 0);
}

static void handler(int signal)
{
    (void)signal;
    PROBED;
    say("handled\n");
}

static void handler_that_raises(int number)
{
    handler(number);
    signal(number, SIG_DFL);
    raise(number);
}

static void handler_that_exits(int number)
{
    handler(number);
    _exit(42);
}

#ifndef AT_MINSIGSTKSZ
#define AT_MINSIGSTKSZ 51
#endif

/* Just enough for the kernel and a small handler, above a page that cannot be written. */
static void use_small_signal_stack(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = getauxval(AT_MINSIGSTKSZ) + 8192;
    char *pages = mmap(NULL, page + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mprotect(pages + page, size, PROT_READ | PROT_WRITE) == 0);
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = pages + page, .ss_size = size}, NULL) == 0);
}

static void install(int number, const char *style)
{
    struct sigaction action = {.sa_handler = handler}, previous;
    if (is(style, "raises"))
        action.sa_handler = handler_that_raises;
    if (is(style, "exits"))
        action.sa_handler = handler_that_exits;
    if (is(style, "once"))
        action.sa_flags = SA_RESETHAND;
    sigaction(number, &action, &previous);
#ifndef __SANITIZE_ADDRESS__ /* which has handlers of its own */
    REQUIRE(previous.sa_handler == SIG_DFL);
#endif
    sigaction(number, NULL, &previous);
    REQUIRE(previous.sa_handler == action.sa_handler);
    REQUIRE(!(previous.sa_flags & SA_SIGINFO));
}

static volatile long never = -1;

static long overflow(long depth)
{
    volatile char filler[1024];
    filler[0] = 0;
    return depth == never ? 0 : overflow(depth + 1) + filler[0];
}

static void *parked(void *barrier)
{
    PROBED;
    visit_leaf(500);
    pthread_barrier_wait(barrier);
    for (;;)
        pause();
    return NULL;
}

static void doomed(const char *way)
{
    PROBED;
    if (is(way, "segv"))
        *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 0;
    if (is(way, "abort"))
        abort();
    if (is(way, "overflow"))
        overflow(0);
    if (is(way, "_exit"))
        _exit(5);
    kill(getpid(), is(way, "kill") ? SIGKILL : SIGTERM);
    sleep_microseconds(is(way, "term") ? 5000000 : 0);
}

/* Arguments: the way to die, and optionally the style of the program's own handler. */
static int die(char **arguments)
{
    static pthread_barrier_t barrier;
    const char *way = arguments[0];
    if (is(arguments[1], "small-stack"))
        use_small_signal_stack();
    else if (arguments[1])
        install(is(way, "segv") ? SIGSEGV : is(way, "abort") ? SIGABRT : SIGTERM, arguments[1]);
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, parked, &barrier);
    pthread_barrier_wait(&barrier);
    visit_leaf(60000);
    doomed(way);
    visit_leaf(1);
    return 0;
}

static void *helper(void *creator)
{
    instr_callpath_continue(*(instr_callpath *)creator);
    PROBED;
    instr_quantity_add(INSTR_ATTRIBUTE_FLOPS, 500);
    return NULL;
}

static void kernel(void)
{
    PROBED;
    instr_quantity_add(INSTR_ATTRIBUTE_FLOPS, 10);
}

/* Logs flops on two threads, and then dies in the way that the argument names. */
static int die_with_flops(char **arguments)
{
    instr_callpath path = instr_callpath_current();
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, helper, &path) == 0);
    pthread_join(thread, NULL);
    for (int i = 0; i < 3; i++)
        kernel();
    instr_quantity_add(INSTR_ATTRIBUTE_FLOPS, 7);
    doomed(arguments[0]);
    return 0;
}

static int killed_after_a_while(char **arguments)
{
    (void)arguments;
    visit_leaf(100);
    sleep_microseconds(1200000);
    visit_leaf(1);
    return raise(SIGKILL);
}

/* Keeps, in a mapped file, the number of visits to "leaf" that have begun and that have ended. */
static int count_until_killed(char **arguments)
{
    int fd = open(arguments[0], O_RDWR);
    volatile uint64_t *counts =
        mmap(NULL, 2 * sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    REQUIRE(counts != MAP_FAILED);
    for (uint64_t visit = 1; visit < 100000000; visit++) {
        counts[0] = visit;
        visit_leaf(1);
        counts[1] = visit;
    }
    return 0;
}

static void at_exit_handler(void)
{
    PROBED;
}

static bool has_destructor;

__attribute__((destructor)) static void destructor(void)
{
    if (has_destructor) {
        PROBED;
    }
}

static int late_events(char **arguments)
{
    (void)arguments;
    has_destructor = true;
    return atexit(at_exit_handler);
}

const struct scenario ending_scenarios[] = {
    {"die", die},
    {"die-with-flops", die_with_flops},
    {"killed-after-a-while", killed_after_a_while},
    {"count-until-killed", count_until_killed},
    {"late-events", late_events},
    {NULL, NULL},
};
