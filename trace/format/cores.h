/* What the kernel says about a run's use of the cores. In an MPI job it covers the time from the
 * end of MPI_Init to the start of MPI_Finalize. Times are in nanoseconds. */
#pragma once

#include <stdint.h>

#define INSTR_UNKNOWN_WAIT UINT64_MAX

enum { INSTR_MOST_CORES = 4096 }; /* on a host with more, the affinity is unknown */

/** Of one location, over all threads that had it. The rest of `observed` they slept. */
struct instr_core_use {
    uint64_t observed; /* 0 if nothing is known */
    uint64_t running;
    uint64_t waiting;     /* ready to run, or INSTR_UNKNOWN_WAIT */
    const char *affinity; /* at the end, such as "0-3,8"; NULL or empty if unknown */
};

/** Of one process. What is unknown or absent is 0, NULL or empty. */
struct instr_placement {
    uint64_t running;     /* of all its threads, also those without a location */
    uint64_t host_cores;  /* the processors that are online */
    uint64_t quota;       /* of its control group, in thousandths of a core */
    const char *launcher; /* "openmpi", "mpich" or "slurm" */
    const char *pinning;  /* the variable by which OpenMP pins its threads */
};

/* They travel as properties of a location and of its group. NUMBER and TEXT take a member and its
 * name in the archive. */
#define INSTR_CORE_USE_PROPERTIES(NUMBER, TEXT) \
    NUMBER(observed, "instr::observed_ns")      \
    NUMBER(running, "instr::processor_ns")      \
    NUMBER(waiting, "instr::core_wait_ns")      \
    TEXT(affinity, "instr::affinity")

#define INSTR_PLACEMENT_PROPERTIES(NUMBER, TEXT) \
    NUMBER(running, "instr::processor_ns")       \
    NUMBER(host_cores, "instr::host_cores")      \
    NUMBER(quota, "instr::cpu_quota")            \
    TEXT(launcher, "instr::launcher")            \
    TEXT(pinning, "instr::pinning")
