/* The global definitions of an OTF2 trace, ours or another tool's, as plain arrays.
 *
 * Every reference here and in decoded events is an index into one of these arrays, or INSTR_NO_ID;
 * the sparse ids of the file are gone. Strings are never NULL. Nothing changes after
 * instr_trace_open, so threads may share a trace. Events come from trace/read/decode.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/error.h"
#include "trace/format/cores.h"
#include "trace/format/vocabulary.h"

struct instr_trace_region {
    const char *name, *canonical_name, *description, *file;
    uint32_t begin_line, end_line;
    uint8_t role;     /* enum instr_role */
    uint8_t paradigm; /* enum instr_paradigm */
    bool throttled;   /* on any process */
};

struct instr_trace_callsite {
    const char *file;
    uint32_t line;
};

/** A machine, node or other level of the system tree. A parent precedes its children. */
struct instr_trace_node {
    const char *name, *class_name;
    uint32_t parent;
};

/** A location group. Locations that have none get one each. */
struct instr_trace_process {
    const char *name;
    const char *program; /* NULL if the definitions do not say, or only for the whole run */
    uint32_t node;
    uint32_t rank; /* in MPI_COMM_WORLD; without MPI, its position among the processes */
    uint32_t first_location, location_count;
    bool is_accelerator; /* a device's context, not a process; `rank` is its creator's */
    uint8_t ending;      /* enum instr_ending; EXIT in others' traces */
    int32_t ending_code;
    uint64_t ending_time; /* on the common clock; 0 if unknown, and after exit status 0 */
    struct instr_placement placement;
};

enum instr_location_type {
    INSTR_LOCATION_THREAD = 1,
    INSTR_LOCATION_DEVICE = 2,
    INSTR_LOCATION_METRIC = 3,
};

/** Locations are sorted by process. Within one, threads come first, in order of definition. */
struct instr_trace_location {
    uint64_t id; /* OTF2's */
    const char *name;
    uint32_t process;
    uint32_t thread;      /* the position within its process; 0 is the master */
    uint8_t type;         /* enum instr_location_type */
    uint64_t event_count; /* as declared: good for a progress bar, but may be 0 or wrong */
    struct instr_core_use cores;
};

/** The members of a communicator, a team or an RMA synchronisation. */
struct instr_trace_group {
    uint8_t paradigm;
    bool is_self; /* stands for whichever location uses it; has no members */
    uint32_t size;
    const uint32_t *locations; /* by rank; for MPI, master threads. INSTR_NO_ID if undefined */
};

/** An MPI communicator, thread team or contingent, by its group's paradigm. */
struct instr_trace_comm {
    const char *name;
    uint32_t group;       /* always valid; empty if the trace does not define it */
    uint32_t other_group; /* of an inter-communicator, else INSTR_NO_ID. A peer is a rank in
                           * whichever of the two does not hold the recording process */
    uint32_t parent;
};

/** An RMA window or an I/O handle. */
struct instr_trace_handle {
    const char *name; /* of an I/O handle: the file's path */
    uint32_t comm;
    bool is_file;   /* the handle has a path, unlike that of a pipe or a terminal */
    bool was_open;  /* no event creates the handle; known only while sealing */
    uint8_t access; /* of such a one: enum instr_io_access */
};

struct instr_trace_dimension {
    const char *name;
    uint32_t size;
    bool periodic;
};

struct instr_trace_topology {
    const char *name;
    uint32_t comm;
    uint32_t dimension_count, point_count;
    struct instr_trace_dimension *dimensions;
    uint32_t *locations;   /* one for each point */
    uint32_t *coordinates; /* `dimension_count` for each point */
};

struct instr_trace_counter {
    const char *name, *description, *unit;
    uint8_t source; /* enum instr_counter_source */
    uint8_t mode;   /* enum instr_counter_mode, or another of OTF2's */
    uint8_t type;   /* INSTR_TYPE_UINT64, INT64 or DOUBLE */
};

/** What a METRIC record holds. */
struct instr_trace_counter_set {
    uint32_t size;
    const uint32_t *counters; /* always valid */
    bool is_strict;           /* recorded before every Enter and Leave of its location */
};

/** The first INSTR_BUILTIN_ATTRIBUTE_COUNT are the built-in ones, in every trace. */
struct instr_trace_attribute {
    const char *name, *description;
    uint8_t type; /* enum instr_type */
};

struct instr_trace_metadata {
    const char *key, *value;
};

struct instr_trace {
    const char *anchor;    /* the path of the .otf2 file */
    const char *directory; /* that holds it */
    const char *creator;
    uint32_t version;          /* INSTR_TRACE_VERSION of the writer, or 0 for another tool */
    bool is_eztrace;           /* its records of teams follow rules of their own */
    uint64_t ticks_per_second; /* never 0 */
    uint64_t begin, length;    /* as declared, in ticks */
    uint64_t realtime;         /* of `begin` in nanoseconds since 1970, or 0 */
    uint32_t mpi_size;         /* 0 without MPI */
    uint32_t undefined_region; /* the last region, which stands in for ids never defined */

    struct instr_trace_region *regions;
    struct instr_trace_callsite *callsites;
    struct instr_trace_node *nodes;
    struct instr_trace_process *processes;
    struct instr_trace_location *locations;
    struct instr_trace_group *groups;
    struct instr_trace_comm *comms;
    struct instr_trace_handle *windows, *files;
    struct instr_trace_topology *topologies;
    struct instr_trace_counter *counters;
    struct instr_trace_counter_set *counter_sets;
    struct instr_trace_attribute *attributes;
    struct instr_trace_metadata *metadata;
    const char **strings;
    const char **notes;    /* what the measurement has to say in every report */
    const char **warnings; /* faults of the definitions that were worked around */

    uint32_t region_count, callsite_count, node_count, process_count, location_count;
    uint32_t group_count, comm_count, window_count, file_count, topology_count;
    uint32_t counter_count, counter_set_count, attribute_count, metadata_count;
    uint32_t string_count, note_count, warning_count;

    struct instr_trace_storage *storage; /* private to trace/ */
};

/** Reads the definitions of `path`, an anchor file or a directory that holds one of any name.
 *  Returns NULL on failure. Seals nothing: see instr_recover_and_open in trace/seal/recover.h.
 *  Keeps no file open. Not thread-safe, because of libotf2's error handler. */
struct instr_trace *instr_trace_open(const char *path, struct instr_error *err);

/** Ignores NULL. */
void instr_trace_close(struct instr_trace *trace);

/** Returns the value of an INSTR_META_* key, or NULL. */
const char *instr_trace_metadata(const struct instr_trace *trace, const char *key);

/** Whether `region` is a function that was found by unwinding. Such a caller may stay open between
 *  the calls below it, but it has only their time, and one visit for each. */
static inline bool instr_trace_is_caller(const struct instr_trace *trace, uint32_t region)
{
    return region < trace->region_count && trace->version > 0 &&
           trace->regions[region].paradigm == INSTR_PARADIGM_SAMPLING;
}
