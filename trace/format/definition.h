/* What a process can put in its journal: definitions, which get a local id for events to refer to,
 * and facts about the run. Sealing unifies equal definitions, within a process too.
 *
 * A string may be NULL where it is unknown. A reference is a local id from an earlier definition;
 * one that is absent must be INSTR_NO_ID, since zero is an id. A thread is the number of a location
 * within its process, from 0 for the master. */
#pragma once

#include <stdint.h>

#include "trace/format/cores.h"
#include "trace/format/vocabulary.h"

/** The numbers are stored in journals: add at the end. */
enum instr_definition_kind {
    /* These get ids, each kind from 0, except that TEAM and CONTINGENT share COMM's and that
     * attributes follow the built-in ones. */
    INSTR_DEF_STRING = 1,
    INSTR_DEF_MODULE,
    INSTR_DEF_REGION,
    INSTR_DEF_CALLSITE,
    INSTR_DEF_ATTRIBUTE,
    INSTR_DEF_GROUP,
    INSTR_DEF_COMM,
    INSTR_DEF_TEAM,
    INSTR_DEF_CONTINGENT, /* no fields: the communicator of this process's POSIX threads */
    INSTR_DEF_WINDOW,
    INSTR_DEF_FILE,
    INSTR_DEF_TOPOLOGY,
    INSTR_DEF_COUNTER,
    INSTR_DEF_COUNTER_SET,
    /* These are facts. */
    INSTR_DEF_PROCESS,
    INSTR_DEF_RANK,
    INSTR_DEF_LOCATION,
    INSTR_DEF_LOCATION_END,
    INSTR_DEF_TEAM_MEMBER,
    INSTR_DEF_COMM_NAME,
    INSTR_DEF_WINDOW_NAME,
    INSTR_DEF_COORDINATE,
    INSTR_DEF_CLOCK,
    INSTR_DEF_CLOCK_OFFSET,
    INSTR_DEF_THROTTLED,
    INSTR_DEF_METADATA,
    INSTR_DEF_NOTE,
    INSTR_DEF_END,
    INSTR_DEF_JOB,
    INSTR_DEF_KEEPER,
    INSTR_DEF_LOCATION_SIZE,
    INSTR_DEF_CORE_USE,
    INSTR_DEF_PLACEMENT,
    INSTR_DEF_KIND_COUNT
};

struct instr_ids {
    uint32_t count;
    const uint32_t *items;
};

/** A place in the code, for sealing to look up. For a return address, pass the address less 1. */
struct instr_code_address {
    uint32_t module;
    uint64_t offset; /* the address less the module's load bias (dlpi_addr, l_addr) */
};

enum instr_naming {
    INSTR_NAMED = 0,          /* name, file and lines are given */
    INSTR_NAME_FUNCTION = 1,  /* the function that holds `address` */
    INSTR_NAME_CONSTRUCT = 2, /* `name` is "!$omp KIND"; " @FILE:LINE" of `address` is appended */
};

struct instr_region_def {
    const char *name;         /* sealing demangles it if it is still mangled */
    const char *mangled_name; /* NULL if the same */
    const char *file;
    uint32_t begin_line, end_line;
    uint32_t role;     /* enum instr_role */
    uint32_t paradigm; /* enum instr_paradigm */
    uint32_t naming;   /* enum instr_naming */
    struct instr_code_address address;
    const char *description; /* free text that reaches the readers, such as "stage" */
};

/** With a `file`, that file and line; without, those of `address`. */
struct instr_callsite_def {
    const char *file;
    uint32_t line;
    struct instr_code_address address;
};

struct instr_attribute_def {
    const char *name, *description;
    uint32_t type; /* enum instr_type */
};

enum instr_comm_form { INSTR_COMM_WORLD, INSTR_COMM_SELF, INSTR_COMM_INTRA, INSTR_COMM_INTER };

/** An MPI communicator. WORLD and SELF need only `form`. The definitions of two processes are one
 *  communicator when their `parent`s are, and `ordinal` and `leader` are equal. */
struct instr_comm_def {
    uint32_t form;    /* enum instr_comm_form */
    uint32_t parent;  /* or INSTR_NO_ID, as for MPI_Intercomm_create, whose sides have two */
    uint64_t ordinal; /* any number that all members agree on, such as a count on the parent */
    uint32_t leader;  /* the world rank of one member that all agree on; none for a channel */
    /* This process's place in its own group, which serves if the leader's journal is lost. */
    uint32_t rank, size;
    /* World ranks in the communicator's order. Only the leader lists them. */
    struct instr_ids members, remote_members;
};

/** An OpenMP team. Where the members are not known at the fork, leave `threads` empty and have
 *  each one add a TEAM_MEMBER. */
struct instr_team_def {
    uint32_t parent;          /* the enclosing team, or INSTR_NO_ID */
    struct instr_ids threads; /* by OpenMP thread number */
};

struct instr_team_member_def {
    uint32_t team, index, thread;
};

/** An RMA window or an open MPI file: the same on all members with equal `comm` and `ordinal`. */
struct instr_handle_def {
    uint32_t comm;
    uint64_t ordinal;
    const char *name; /* of a file: its path */
};

struct instr_name_def {
    uint32_t id;
    const char *name;
};

/** With a `comm`, its ranks fill the grid in row-major order, as in MPI_Cart_create. With
 *  INSTR_NO_ID the user declared it: those of one name are one, and COORDINATEs place threads. */
struct instr_topology_def {
    const char *name;
    uint32_t comm;
    struct instr_ids sizes, periodic;
};

struct instr_coordinate_def {
    uint32_t topology, thread;
    struct instr_ids position;
};

struct instr_counter_def {
    const char *name, *description, *unit;
    uint32_t source; /* enum instr_counter_source */
    uint32_t mode;   /* enum instr_counter_mode */
};

/** Who wrote the journal. instr_journal_open writes it. */
struct instr_process_def {
    const char *host;
    const char *boot;   /* identifies the kernel's boot and the namespace of `pid` */
    const char *launch; /* the launcher's name for the job, if any */
    uint32_t pid;
    uint32_t rank_hint;  /* from the launcher's variables, or INSTR_NO_ID */
    uint32_t is_profile; /* the threads write profiles, not events */
    uint64_t start;      /* of the process, as the kernel counts it */
    uint64_t realtime;   /* nanoseconds since 1970 */
};

/** Written as MPI_Init begins, from the launcher's variables, and again before the move into the
 *  experiment. A process without one is serial. */
struct instr_rank_def {
    uint32_t rank, size;
};

/** Where a rank belongs, in case it cannot move there. */
struct instr_job_def {
    uint32_t token; /* the same on all ranks */
    const char *experiment;
};

/** The process that copies this one's memory buffers to its files. */
struct instr_keeper_def {
    uint32_t pid;
    uint64_t start;
};

/** Comes before the thread's file is created. A later one renames the location. */
struct instr_location_def {
    uint32_t thread;
    const char *name;
};

/** Promises that the thread's event file is `size` bytes long and ended, with chunk headers filled
 *  in and nothing left open. Sealing then need not read it. For a file that is left open,
 *  and for a profile, a LOCATION_SIZE promises only that it has `size` bytes. */
struct instr_location_end_def {
    uint32_t thread;
    uint64_t events, size, last_time;
};

/** A later one replaces an earlier one, and so does a PLACEMENT. */
struct instr_core_use_def {
    uint32_t thread;
    struct instr_core_use use;
};

enum instr_clock_source { INSTR_TICKS_MONOTONIC, INSTR_TICKS_TSC, INSTR_TICKS_CNTVCT };

/** Both clocks at one moment. Without a `frequency`, the first and last such pair give the rate;
 *  so write one at the start, one at the end, and more whenever the run's age has doubled. */
struct instr_clock_def {
    uint32_t source; /* enum instr_clock_source */
    uint64_t ticks;
    uint64_t nanoseconds; /* CLOCK_MONOTONIC */
    uint64_t frequency;   /* ticks per second, or 0 */
};

/** At local `time`, adding `offset` gives rank 0's time. */
struct instr_clock_offset_def {
    uint64_t time;
    int64_t offset;
    uint64_t deviation;
};

struct instr_throttled_def {
    uint32_t region;
};

/** See INSTR_META_*. The last value of the lowest rank that has the key is kept. */
struct instr_metadata_def {
    const char *key, *value;
};

/** A later END replaces an earlier one, except that STOPPED and ABORT stay. EXIT and EXEC are the
 *  proof that a recording is whole: they are written last, and only if nothing was lost. */
struct instr_end_def {
    uint32_t how; /* enum instr_ending */
    int32_t code;
    uint64_t time; /* in ticks, or 0; sealing closes open regions there */
};

struct instr_definition {
    uint32_t kind; /* enum instr_definition_kind */
    union {
        const char *string;
        const char *module; /* the absolute path of a program or library */
        struct instr_region_def region;
        struct instr_callsite_def callsite;
        struct instr_attribute_def attribute;
        struct instr_ids group; /* world ranks, for RMA_GROUP_SYNC */
        struct instr_comm_def comm;
        struct instr_team_def team;
        struct instr_handle_def window, file;
        struct instr_topology_def topology;
        struct instr_counter_def counter;
        struct instr_ids counter_set;
        struct instr_process_def process;
        struct instr_rank_def rank;
        struct instr_job_def job;
        struct instr_keeper_def keeper;
        struct instr_location_def location;
        struct instr_location_end_def location_end;
        struct instr_core_use_def core_use;
        struct instr_placement placement;
        struct instr_team_member_def team_member;
        struct instr_name_def comm_name, window_name;
        struct instr_coordinate_def coordinate;
        struct instr_clock_def clock;
        struct instr_clock_offset_def clock_offset;
        struct instr_throttled_def throttled;
        struct instr_metadata_def metadata;
        const char *note; /* a sentence for the report; equal ones are given once */
        struct instr_end_def end;
    };
};
