/* OTF2's enumerations under our own names, so that code inside the measured program needs no OTF2
 * header. trace/seal/write_definitions.c checks the numbers against the library's at compile time.
 */
#pragma once

#include <stdint.h>

/** The version of our conventions on top of OTF2 (docs/formats/trace.md). */
#define INSTR_TRACE_VERSION 4

/** No definition, rank or tag: OTF2's "undefined". */
#define INSTR_NO_ID UINT32_MAX

/** Roots of collectives that are not ranks. The last two occur on inter-communicators. */
#define INSTR_ROOT_NONE UINT32_MAX
#define INSTR_ROOT_SELF (UINT32_MAX - 1)       /* MPI_ROOT */
#define INSTR_ROOT_THIS_GROUP (UINT32_MAX - 2) /* MPI_PROC_NULL */

enum instr_paradigm {
    INSTR_PARADIGM_UNKNOWN = 0,
    INSTR_PARADIGM_USER = 1,
    INSTR_PARADIGM_COMPILER = 2,
    INSTR_PARADIGM_OPENMP = 3,
    INSTR_PARADIGM_MPI = 4,
    INSTR_PARADIGM_CUDA = 5,
    INSTR_PARADIGM_MEASUREMENT = 6,
    INSTR_PARADIGM_PTHREAD = 7,
    INSTR_PARADIGM_SHMEM = 13,
    INSTR_PARADIGM_OPENACC = 18,
    INSTR_PARADIGM_OPENCL = 19,
    INSTR_PARADIGM_SAMPLING = 21,
    INSTR_PARADIGM_NONE = 22,
    INSTR_PARADIGM_HIP = 23,
    INSTR_PARADIGM_KOKKOS = 24,
};

enum instr_role {
    INSTR_ROLE_UNKNOWN = 0,
    INSTR_ROLE_FUNCTION = 1,
    INSTR_ROLE_WRAPPER = 2,
    INSTR_ROLE_LOOP = 3,
    INSTR_ROLE_CODE = 4,
    INSTR_ROLE_PARALLEL = 5,
    INSTR_ROLE_SECTIONS = 6,
    INSTR_ROLE_SECTION = 7,
    INSTR_ROLE_WORKSHARE = 8,
    INSTR_ROLE_SINGLE = 9,
    INSTR_ROLE_SINGLE_SBLOCK = 10,
    INSTR_ROLE_MASTER = 11,
    INSTR_ROLE_CRITICAL = 12,
    INSTR_ROLE_CRITICAL_SBLOCK = 13,
    INSTR_ROLE_ATOMIC = 14,
    INSTR_ROLE_BARRIER = 15,
    INSTR_ROLE_IMPLICIT_BARRIER = 16,
    INSTR_ROLE_FLUSH = 17,
    INSTR_ROLE_ORDERED = 18,
    INSTR_ROLE_ORDERED_SBLOCK = 19,
    INSTR_ROLE_TASK = 20,
    INSTR_ROLE_TASK_CREATE = 21,
    INSTR_ROLE_TASK_WAIT = 22,
    INSTR_ROLE_COLL_ONE2ALL = 23,
    INSTR_ROLE_COLL_ALL2ONE = 24,
    INSTR_ROLE_COLL_ALL2ALL = 25,
    INSTR_ROLE_COLL_OTHER = 26,
    INSTR_ROLE_FILE_IO = 27,
    INSTR_ROLE_POINT2POINT = 28,
    INSTR_ROLE_RMA = 29,
    INSTR_ROLE_DATA_TRANSFER = 30,
    INSTR_ROLE_ARTIFICIAL = 31,
    INSTR_ROLE_THREAD_CREATE = 32,
    INSTR_ROLE_THREAD_WAIT = 33,
    INSTR_ROLE_TASK_UNTIED = 34,
    INSTR_ROLE_ALLOCATE = 35,
    INSTR_ROLE_DEALLOCATE = 36,
    INSTR_ROLE_REALLOCATE = 37,
    INSTR_ROLE_FILE_IO_METADATA = 38,
};

enum instr_collective_op {
    INSTR_OP_BARRIER = 0,
    INSTR_OP_BCAST = 1,
    INSTR_OP_GATHER = 2,
    INSTR_OP_GATHERV = 3,
    INSTR_OP_SCATTER = 4,
    INSTR_OP_SCATTERV = 5,
    INSTR_OP_ALLGATHER = 6,
    INSTR_OP_ALLGATHERV = 7,
    INSTR_OP_ALLTOALL = 8,
    INSTR_OP_ALLTOALLV = 9,
    INSTR_OP_ALLTOALLW = 10,
    INSTR_OP_ALLREDUCE = 11,
    INSTR_OP_REDUCE = 12,
    INSTR_OP_REDUCE_SCATTER = 13,
    INSTR_OP_SCAN = 14,
    INSTR_OP_EXSCAN = 15,
    INSTR_OP_REDUCE_SCATTER_BLOCK = 16,
    INSTR_OP_CREATE_HANDLE = 17,
    INSTR_OP_DESTROY_HANDLE = 18,
    INSTR_OP_ALLOCATE = 19,
    INSTR_OP_DEALLOCATE = 20,
    INSTR_OP_CREATE_HANDLE_AND_ALLOCATE = 21,
    INSTR_OP_DESTROY_HANDLE_AND_DEALLOCATE = 22,
};

enum instr_recording { INSTR_RECORDING_ON = 1, INSTR_RECORDING_OFF = 2 };

enum instr_rma_level {
    INSTR_RMA_LEVEL_NONE = 0,
    INSTR_RMA_LEVEL_PROCESS = 1,
    INSTR_RMA_LEVEL_MEMORY = 2,
};

enum instr_rma_sync { INSTR_RMA_SYNC_MEMORY = 0 };

enum instr_lock_type { INSTR_LOCK_EXCLUSIVE = 0, INSTR_LOCK_SHARED = 1 };

enum instr_rma_atomic {
    INSTR_RMA_ACCUMULATE = 0,
    INSTR_RMA_COMPARE_AND_SWAP = 3,
    INSTR_RMA_FETCH_AND_ACCUMULATE = 7,
};

enum instr_io_access { INSTR_IO_READ_ONLY = 0, INSTR_IO_WRITE_ONLY = 1, INSTR_IO_READ_WRITE = 2 };

enum instr_io_mode { INSTR_IO_READ = 0, INSTR_IO_WRITE = 1, INSTR_IO_FLUSH = 2 };

enum instr_io_flag { INSTR_IO_NON_BLOCKING = 1, INSTR_IO_COLLECTIVE = 2 };

enum instr_io_creation { INSTR_IO_CREATE = 1, INSTR_IO_TRUNCATE = 2, INSTR_IO_EXCLUSIVE = 8 };

enum instr_io_status { INSTR_IO_APPEND = 2, INSTR_IO_DELETE_ON_CLOSE = 256 };

/** The path of the files that a process opens after too many others. */
#define INSTR_OTHER_FILES "(other files)"

enum instr_counter_source {
    INSTR_COUNTER_OTHER = 0,
    INSTR_COUNTER_PAPI = 1,
    INSTR_COUNTER_RUSAGE = 2,
    INSTR_COUNTER_USER = 3,
};

enum instr_counter_mode {
    INSTR_COUNTER_ACCUMULATED = 0, /* a running total since the start */
    INSTR_COUNTER_ABSOLUTE = 17,   /* a level at that moment */
};

/** The types of attributes and counters. Every value travels as 64 bits: integers widened,
 *  floating-point numbers as the bits of a double, references as ids. */
enum instr_type {
    INSTR_TYPE_UINT8 = 1,
    INSTR_TYPE_UINT16 = 2,
    INSTR_TYPE_UINT32 = 3,
    INSTR_TYPE_UINT64 = 4,
    INSTR_TYPE_INT8 = 5,
    INSTR_TYPE_INT16 = 6,
    INSTR_TYPE_INT32 = 7,
    INSTR_TYPE_INT64 = 8,
    INSTR_TYPE_FLOAT = 9,
    INSTR_TYPE_DOUBLE = 10,
    INSTR_TYPE_STRING = 11,
    INSTR_TYPE_LOCATION = 13,
    INSTR_TYPE_REGION = 14,
    INSTR_TYPE_COMM = 17,
    INSTR_TYPE_CALLSITE = 20,
    INSTR_TYPE_LAST = 25,
};

/** The attributes that every trace of ours has: X(NAME, type, name in the trace, meaning).
 *  Their ids are fixed for writers and readers; attributes that a program defines follow them. */
#define INSTR_BUILTIN_ATTRIBUTES(X)                                                                \
    X(CALLSITE, CALLSITE, "instr::callsite", "Enter: where the call was made")                     \
    X(POLL_COUNT, UINT64, "instr::poll_count", "Enter: the failed polls that this visit replaces") \
    X(POLL_TICKS, UINT64, "instr::poll_ticks", "Enter: their summed time, part of the caller's")   \
    X(COMM, COMM, "instr::comm", "Leave: the communicator that the call waited on")                \
    X(PEER, UINT32, "instr::peer", "Leave of a probe or an unfinished call: the other rank")       \
    X(TAG, UINT32, "instr::tag", "Leave: the tag of the message, or the number of the file")       \
    X(UNFINISHED, UINT32, "instr::unfinished", "Leave: added by sealing; what the call awaited")   \
    X(FLOPS, DOUBLE, "instr::flops", "Enter or Leave: floating-point operations of this visit")    \
    X(BYTES, DOUBLE, "instr::bytes", "Enter or Leave: bytes that this visit moved in memory")      \
    X(ORIGIN, UINT64, "instr::origin",                                                             \
      "Start of a team or thread: stands for the creator's call path")                             \
    X(GAP_TICKS, UINT64, "instr::gap_ticks",                                                       \
      "MeasurementOnOff: the length of a gap between windows")                                     \
    X(BARRIERS, UINT64, "instr::barriers",                                                         \
      "ThreadTeamBegin in a gap: those that the team has passed")

enum instr_builtin_attribute {
#define INSTR_ATTRIBUTE_ID(NAME, type, name, meaning) INSTR_ATTRIBUTE_##NAME,
    INSTR_BUILTIN_ATTRIBUTES(INSTR_ATTRIBUTE_ID)
#undef INSTR_ATTRIBUTE_ID
        INSTR_BUILTIN_ATTRIBUTE_COUNT
};

/** A location whose last name is this one is sealed as a device, and not as a thread. */
#define INSTR_HELPER_THREAD "OMP hidden helper thread"

/** The names of communicators that only list the neighbours of their first member, in the topology
 *  of their parent: those that send to it, and those that only receive from it. */
#define INSTR_SOURCES_COMM "instr::sources"
#define INSTR_DESTINATIONS_COMM "instr::destinations"

/** The names of channels: communicators with the groups of their parent, for operations that MPI
 *  matches apart from all others there. The first two carry one persistent collective each. */
#define INSTR_PERSISTENT_COMM "instr::persistent"
#define INSTR_NEIGHBORHOOD_COMM "instr::persistent_neighborhood"
#define INSTR_PARTITIONED_COMM "instr::partitioned"

/** The value of INSTR_ATTRIBUTE_UNFINISHED. */
enum instr_awaited {
    INSTR_AWAITED_UNKNOWN = 0,
    INSTR_AWAITED_MESSAGE = 1,    /* from PEER, or from anyone if that is INSTR_NO_ID */
    INSTR_AWAITED_RECEIVER = 2,   /* PEER has yet to take our message */
    INSTR_AWAITED_COLLECTIVE = 3, /* the other members of COMM */
    /* These concern a window. */
    INSTR_AWAITED_POST = 4,     /* PEER has yet to call MPI_Win_post */
    INSTR_AWAITED_COMPLETE = 5, /* PEER has yet to call MPI_Win_complete */
    INSTR_AWAITED_TARGET = 6,   /* access to the window of PEER, or of all if that is INSTR_NO_ID */
    INSTR_AWAITED_COUNT
};

/** How a process ended. */
enum instr_ending {
    INSTR_ENDED_UNKNOWN = 0, /* no word from it: SIGKILL or a lost node */
    INSTR_ENDED_EXIT = 1,    /* with an exit status */
    INSTR_ENDED_SIGNAL = 2,  /* with a signal's number */
    INSTR_ENDED_ABORT = 3,   /* MPI_Abort, with its code */
    INSTR_ENDED_EXEC = 4,
    INSTR_ENDED_STOPPED = 5,     /* recording stopped early: a full disk or a size limit */
    INSTR_ENDED_MISSING = 6,     /* it left no files at all */
    INSTR_ENDED_UNFINALIZED = 7, /* a rank exited before MPI_Finalize, with its status */
    INSTR_ENDED_NOT_YET = 8,     /* it was still running when this copy of its files was made */
    INSTR_ENDING_COUNT
};

/** The code of an unknown ending if the process's _exit and exec could not be seen. */
enum { INSTR_EXITS_UNSEEN = 1 };

/** Metadata keys that readers know. Others are passed on as they are. */
#define INSTR_META_PROGRAM "program"
#define INSTR_META_COMMAND "command"
#define INSTR_META_DATE "date"   /* ISO 8601; added by sealing */
#define INSTR_META_HOSTS "hosts" /* added by sealing */
#define INSTR_META_COMPILER "compiler"
#define INSTR_META_SETTINGS "settings"
#define INSTR_META_BINARIES "binaries" /* a line each: the identity, a space, the path */
#define INSTR_META_BINARIES_AT_EXIT "binaries_at_exit"
#define INSTR_META_EVENT_COST "event_cost_ns" /* of one Enter or Leave, a decimal number */
#define INSTR_META_WINDOWS "windows" /* why the trace may have gaps: "budget" or "chosen" */
