/* What the analysis needs to know about a region, worked out once from its definition. */
#pragma once

#include "trace/read/reader.h"

enum region_kind {
    REGION_PLAIN,
    REGION_MPI, /* entering these two takes nothing special */
    REGION_THROTTLED,
    REGION_MPI_INIT,
    REGION_MPI_FINALIZE,
    REGION_PARALLEL,
    REGION_OMP_BARRIER,
    REGION_OMP_TASKWAIT,
};

struct region_traits {
    uint8_t kind;          /* enum region_kind */
    bool polls;            /* returns at once, so it never waits for a partner */
    bool awaits_receiver;  /* a send that it completes can have waited */
    bool among_neighbours; /* a collective of only some of its communicator */
    uint16_t time_class;   /* enum instr_metric */
    uint16_t contention;   /* the metric for waiting for a lock here, or METRIC_NONE */
};

struct region_traits region_classify(const struct instr_trace_region *region);

/** CUBE's words for OTF2's numbers. */
const char *region_paradigm_word(const struct instr_trace_region *region);
const char *region_role_word(const struct instr_trace_region *region);

/** What a timeline colours it by: "user", "mpi", "openmp", "pthread", "gpu" or "overhead". */
const char *region_activity_word(const struct instr_trace_region *region);

/** Whether it is the user's own code, and not a construct or a library's call. */
bool region_is_user_code(const struct instr_trace_region *region);
