/* Stands in for library.c in a build without PAPI. */
#include "measurement/counters/library.h"

const char *instr_papi_hardware_obstacle(void)
{
    return "instr was built without PAPI";
}

void instr_papi_assume_program_events(void)
{
}

enum instr_lookup instr_papi_find(const char *name, struct instr_counter *counter,
                                  struct instr_error *why)
{
    (void)name, (void)counter;
    instr_fail(why, NULL, 0, "%s", instr_papi_hardware_obstacle());
    return INSTR_LOOKUP_UNAVAILABLE;
}

void instr_papi_each_name(void (*visit)(const char *name, void *context), void *context)
{
    (void)visit, (void)context;
}

int instr_papi_open(const int *codes, size_t count, int *set, struct instr_error *why)
{
    (void)codes, (void)count, (void)set;
    return instr_fail(why, NULL, 0, "%s", instr_papi_hardware_obstacle());
}

int instr_papi_read(int set, long long *values)
{
    (void)set, (void)values;
    return -1;
}

void instr_papi_close(int set)
{
    (void)set;
}

void instr_papi_end_thread(void)
{
}
