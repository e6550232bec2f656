/* Scenarios on one thread: nesting, throttling and switching off. */
#include "tests/measurement/subject/subject.h"

#include "measurement/api/event.h"

#include <errno.h>
#include <fenv.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

static int leaves(char **arguments)
{
    for (long i = number(arguments[0]); i > 0; i--) {
        errno = EDOM;
        visit_leaf(1);
        REQUIRE(errno == EDOM);
    }
    puts("done");
    return 7;
}

static void nap(long microseconds)
{
    PROBED;
    sleep_microseconds(microseconds);
}

static int naps(char **arguments)
{
    for (; *arguments; arguments++)
        nap(number(*arguments) * 1000);
    return 0;
}

static jmp_buf way_out;

/* At the bottom it returns ('r'), jumps out ('j') or exits ('e'). */
static void descend(long depth, char ending)
{
    PROBED_AS("descend", INSTR_REGION_NEVER_THROTTLE);
    if (depth > 1)
        descend(depth - 1, ending);
    else if (ending == 'j')
        longjmp(way_out, 1);
    else if (ending == 'e')
        exit(3);
}

static int recursion(char **arguments)
{
    volatile instr_token mark = instr_probe_mark();
    if (setjmp(way_out) == 0)
        descend(number(arguments[0]), arguments[1][0]);
    instr_probe_unwind(mark);
    visit_leaf(1);
    return 0;
}

static int stray_tokens(char **arguments)
{
    (void)arguments;
    static struct instr_region outer = FUNCTION_REGION("outer", 0);
    static struct instr_region inner = FUNCTION_REGION("inner", 0);
    instr_token outer_token = instr_probe_enter(&outer);
    instr_token inner_token = instr_probe_enter(&inner);
    instr_probe_unwind((instr_token)-1);
    instr_probe_exit(0);
    instr_probe_exit(outer_token);
    instr_probe_exit(outer_token);
    instr_probe_exit(inner_token);
    visit_leaf(1);
    return 0;
}

static int many_regions(char **arguments)
{
    long count = number(arguments[0]);
    for (long i = 0; i < 2 * count; i++) {
        char name[32];
        snprintf(name, sizeof name, "region%ld", i % count);
        struct instr_region region = INSTR_REGION_INIT(name, 1, 2, 0, "gone.c", 1, 2);
        instr_probe_exit(instr_probe_enter(&region));
    }
    return 0;
}

static void tiny(void)
{
    PROBED;
}

static void named_by_user(void)
{
    PROBED_AS("named_by_user", INSTR_REGION_USER_NAMED);
}

static void lasting(void)
{
    PROBED;
    spin_microseconds(11);
}

static void communicates(bool now)
{
    PROBED;
    static struct instr_region call =
        INSTR_REGION_INIT("MPI_Pretend", INSTR_ROLE_FUNCTION, INSTR_PARADIGM_MPI, 0, "MPI", 0, 0);
    if (now)
        instr_leave(instr_enter(&call, instr_now(), NULL), instr_now());
}

static void leads_to_mpi(bool now)
{
    PROBED;
    communicates(now);
}

/* Nearly all its calls are short, but their mean is not. */
static void mostly_short(bool is_long)
{
    PROBED;
    if (is_long)
        spin_microseconds(6000);
}

static void short_recursion(int depth)
{
    PROBED;
    if (depth > 0) {
        short_recursion(depth - 1);
        short_recursion(depth - 1);
    }
}

static int frequent(char **arguments)
{
    (void)arguments;
    for (int i = 0; i < 5000; i++) {
        named_by_user();
        lasting();
        leads_to_mpi(i == 0);
        mostly_short(i % 500 == 0);
    }
    feclearexcept(FE_ALL_EXCEPT);
    for (int i = 0; i < 100000; i++)
        tiny();
    REQUIRE(!fetestexcept(FE_ALL_EXCEPT));
    short_recursion(16);
    visit_leaf(1);
    return 0;
}

static int switched_off(char **arguments)
{
    (void)arguments;
    {
        PROBED_AS("open_when_switched", 0);
        visit_leaf(2);
        instr_probes_switch(false);
    }
    visit_leaf(100);
    communicates(true);
    instr_probes_switch(true);
    visit_leaf(3);
    return 0;
}

static sigjmp_buf timed_out;
static volatile sig_atomic_t alarms, jumps_out;

static void on_alarm(int signal)
{
    (void)signal;
    PROBED_AS("on_alarm", INSTR_REGION_NEVER_THROTTLE);
    alarms++;
    if (jumps_out)
        siglongjmp(timed_out, 1);
}

/* Most of the time is spent inside probes, so most alarms interrupt one. */
static int interrupted(char **arguments)
{
    static volatile long calls;
    const struct itimerval once = {.it_value.tv_usec = 20};
    jumps_out = arguments[0][0] == 'j';
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    volatile instr_token mark = instr_probe_mark();
    sigsetjmp(timed_out, 1);
    instr_probe_unwind(mark);
    while (alarms < 300) {
        sig_atomic_t before = alarms;
        setitimer(ITIMER_REAL, &once, NULL);
        for (; alarms == before; calls++)
            visit_leaf(1);
    }
    for (int i = 0; i < 10; i++)
        named_by_user();
    printf("%ld\n", calls);
    return 0;
}

const struct scenario visit_scenarios[] = {
    {"leaves", leaves},
    {"naps", naps},
    {"recursion", recursion},
    {"stray-tokens", stray_tokens},
    {"many-regions", many_regions},
    {"frequent", frequent},
    {"switched-off", switched_off},
    {"interrupted", interrupted},
    {NULL, NULL},
};
