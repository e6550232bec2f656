/* Prints the nanoseconds that one call of a probed function takes, or with a counter's name as
 * argument, the two bare reads of that counter that its probes need. */
#include "common/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#ifdef WITH_PAPI
#include <papi.h>

static int event_set = PAPI_NULL;
#endif

enum { CALLS = 100000 };

static volatile int sink;

__attribute__((noinline)) static void probed(void)
{
    sink++;
}

static void read_usage_twice(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    getrusage(RUSAGE_THREAD, &usage);
}

static void read_papi_twice(void)
{
#ifdef WITH_PAPI
    long long value;
    PAPI_read(event_set, &value);
    PAPI_read(event_set, &value);
#endif
}

static void start_papi(const char *name)
{
#ifdef WITH_PAPI
    if (PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT &&
        PAPI_create_eventset(&event_set) == PAPI_OK &&
        PAPI_add_named_event(event_set, name) == PAPI_OK && PAPI_start(event_set) == PAPI_OK)
        return;
#endif
    fprintf(stderr, "cannot count %s\n", name);
    exit(1);
}

int main(int argc, char **argv)
{
    void (*step)(void) = probed;
    if (argc > 1)
        step = strcmp(argv[1], "page-faults") == 0 ? read_usage_twice : read_papi_twice;
    if (step == read_papi_twice)
        start_papi(argv[1]);
    double start = instr_monotonic_seconds();
    for (int i = 0; i < CALLS; i++)
        step();
    printf("%.1f\n", (instr_monotonic_seconds() - start) * 1e9 / CALLS);
    return 0;
}
