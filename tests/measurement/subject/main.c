#include "tests/measurement/subject/subject.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void visit_leaf(long times)
{
    for (long i = 0; i < times; i++) {
        PROBED_AS("leaf", INSTR_REGION_NEVER_THROTTLE);
    }
}

long number(const char *text)
{
    return strtol(text, NULL, 10);
}

void sleep_microseconds(long microseconds)
{
    struct timespec rest = {microseconds / 1000000, microseconds % 1000000 * 1000};
    while (nanosleep(&rest, &rest) < 0 && errno == EINTR) {
    }
}

static long nanoseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

void spin_microseconds(long microseconds)
{
    for (long end = nanoseconds_now() + microseconds * 1000; nanoseconds_now() < end;) {
    }
}

void require(bool holds, const char *condition)
{
    if (!holds) {
        fprintf(stderr, "subject: failed: %s\n", condition);
        exit(99);
    }
}

int main(int count, char **arguments)
{
    const struct scenario *lists[] = {visit_scenarios, thread_scenarios, ending_scenarios,
                                      process_scenarios, adapter_scenarios};
    if (count < 2)
        return 0; /* a run without any event */
    PROBED;
    for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++)
        for (const struct scenario *scenario = lists[i]; scenario->name; scenario++)
            if (strcmp(scenario->name, arguments[1]) == 0)
                return scenario->play(arguments + 2);
    fprintf(stderr, "subject: no scenario %s\n", arguments[1]);
    return 2;
}
