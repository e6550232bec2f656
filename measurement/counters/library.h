/* PAPI, loaded when the first of its counters is asked for. Without it every lookup fails with
 * the reason. Only event sets may be used from several threads, each by one at a time.
 */
#pragma once

#include "common/error.h"
#include "measurement/counters/counter.h"

enum instr_lookup {
    INSTR_LOOKUP_FOUND,
    INSTR_LOOKUP_UNKNOWN,
    INSTR_LOOKUP_UNAVAILABLE, /* a real name, but not to be counted here; `why` says why */
};

/** Makes lookups accept software-defined events, as they would inside a program that defines some.
 *  Call it before anything else here. */
void instr_papi_assume_program_events(void);

/** Looks up a preset or native name in any letter case, and tries counting it. */
enum instr_lookup instr_papi_find(const char *name, struct instr_counter *counter,
                                  struct instr_error *why);

/** Calls `visit` with each preset and native name that PAPI lists, countable or not. */
void instr_papi_each_name(void (*visit)(const char *name, void *context), void *context);

/** Why no hardware counter works here, or NULL if some may. */
const char *instr_papi_hardware_obstacle(void);

/** Starts counters of one component on the calling thread, as an event set. */
int instr_papi_open(const int *codes, size_t count, int *set, struct instr_error *why);

/** Returns 0 on success. */
int instr_papi_read(int set, long long *values);

void instr_papi_close(int set);

/** Releases what PAPI holds for the calling thread. */
void instr_papi_end_thread(void);
