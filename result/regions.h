/* What the analysis needs to know about a region, worked out once from its definition. */
#pragma once

#include "cube/catalog.h"
#include "trace/read/reader.h"

enum region_kind {
    REGION_PLAIN,
    REGION_MPI, /* entering these two takes nothing special */
    REGION_THROTTLED,
    REGION_CALLER, /* see instr_trace_is_caller */
    REGION_MPI_INIT,
    REGION_MPI_FINALIZE,
    REGION_MPI_MEETING, /* a collective call on a communicator, a file or a window's hints */
    REGION_PARALLEL,
    REGION_OMP_BARRIER,
    REGION_OMP_TASKWAIT,
    REGION_UNNESTED, /* EZTrace's own, which overlaps others */
};

struct region_traits {
    uint8_t kind;          /* enum region_kind */
    bool polls;            /* returns at once, so it never waits for a partner */
    bool awaits_receiver;  /* a send that it completes can have waited */
    bool among_neighbours; /* a collective of only some of its communicator */
    bool exchanges;        /* it sends and receives at once */
    bool buffers;          /* its message waits in the attached buffer */
    bool drains_buffer;    /* it waits for those messages, or makes a request that does */
    bool has_partition;    /* it makes part of a message ready, or with `polls` looks for one */
    bool is_of_session;    /* a REGION_MPI_INIT or REGION_MPI_FINALIZE that may be local */
    bool is_loose;         /* collective in name, but libraries rarely synchronize in it */
    uint16_t time_class;   /* enum instr_metric */
    uint16_t waits_as;     /* the class by which analyzer/waits.def names a wait here */
    uint32_t plain_form;   /* the region of MPI_Send for that of MPI_Send_c; otherwise its own */
};

/** A region of the trace, or, for the index after its last, the one that stands for buffer flushes.
 */
const struct instr_trace_region *region_of(const struct instr_trace *trace, uint32_t region);

/** Returns the traits of each of those, for the caller to free. */
struct region_traits *region_classify_all(const struct instr_trace *trace);

/** CUBE's words for OTF2's numbers. */
const char *region_paradigm_word(const struct instr_trace_region *region);
const char *region_role_word(const struct instr_trace_region *region);

/** What a timeline colours it by: "user", "mpi", "openmp", "pthread", "gpu" or "overhead". */
const char *region_activity_word(const struct instr_trace_region *region);

/** Whether it is the user's own code, and not a construct or a library's call. */
bool region_is_user_code(const struct instr_trace_region *region);
