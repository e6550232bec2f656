/* The one table of OTF2 event records. The encoder and the decoder are both expanded from it. */
#pragma once

#include <stdint.h>

#include "trace/format/vocabulary.h"

/** The fields of any record. The table says which ones a kind has; the others mean nothing.
 *  References are local ids when writing, and indices into `struct instr_trace` when reading. */
struct instr_record {
    uint8_t kind; /* enum instr_record_kind */
    union {
        uint8_t operation; /* collective or atomic operation, I/O mode, kind of sync, on or off */
        uint8_t lock_type;
        uint8_t paradigm;
    };
    union {
        uint32_t region;
        uint32_t comm; /* also a thread team or contingent */
        uint32_t window;
        uint32_t file;
        uint32_t counter_set;
        uint32_t string;
    };
    union {
        uint32_t
            peer; /* a rank in the communicator; in the remote group of an inter-communicator */
        uint32_t root;
        uint32_t group;
        uint32_t threads;
        uint32_t lock;
        uint32_t creator; /* of a task: its thread's number in the team */
        uint32_t status;  /* enum instr_io_status */
    };
    union {
        uint32_t tag;
        uint32_t flags; /* enum instr_rma_level, instr_io_flag or instr_io_creation */
        uint32_t order;
        uint32_t generation;
    };
    uint64_t bytes; /* of a message or transfer; sent, for a collective */
    uint64_t bytes_received;
    union {
        uint64_t request; /* also the matching id of an RMA or I/O operation */
        uint64_t lock_id;
        uint64_t sequence;
        uint64_t stop_time;
        int64_t exit_status;
    };
};

/** One attribute of a record. See `enum instr_type` for the value. */
struct instr_attribute {
    uint32_t id;
    uint8_t type;
    uint64_t value;
};

/** One of the things that a blocked call waits for. */
struct instr_wait {
    uint32_t awaited; /* enum instr_awaited */
    uint32_t comm;    /* with a window, INSTR_NO_ID stands for the window's own */
    uint32_t peer;    /* a rank in it, or INSTR_NO_ID */
    union {
        uint32_t tag; /* or INSTR_NO_ID */
        uint32_t window;
    };
};

enum { INSTR_MAX_WAITS = 128 };

/* X(NAME, number, framing, fields). A SIZED record has a length before its fields, a BARE one has
 * none. F(encoding, member) is a field; an encoding that names a definition is a mapped U32. */
/* clang-format off */
#define INSTR_MESSAGE_FIELDS(F) F(U32, peer) F(COMM, comm) F(U32, tag) F(U64, bytes)
#define INSTR_COLLECTIVE_FIELDS(F) \
    F(U8, operation) F(COMM, comm) F(U32, root) F(U64, bytes) F(U64, bytes_received)
#define INSTR_RMA_LOCK_FIELDS(F) F(WINDOW, window) F(U32, peer) F(U64, lock_id)
#define INSTR_RMA_TRANSFER_FIELDS(F) F(WINDOW, window) F(U32, peer) F(U64, bytes) F(U64, request)
#define INSTR_THREAD_LOCK_FIELDS(F) F(U8, paradigm) F(U32, lock) F(U32, order)
#define INSTR_TASK_FIELDS(F) F(COMM, comm) F(U32, creator) F(U32, generation)

#define INSTR_RECORDS(X, F) \
    X(BUFFER_FLUSH, 10, SIZED, F(TIME, stop_time)) \
    X(MEASUREMENT_ON_OFF, 11, SIZED, F(U8, operation)) \
    X(ENTER, 12, BARE, F(REGION, region)) \
    X(LEAVE, 13, BARE, F(REGION, region)) \
    X(MPI_SEND, 14, SIZED, INSTR_MESSAGE_FIELDS(F)) \
    X(MPI_ISEND, 15, SIZED, INSTR_MESSAGE_FIELDS(F) F(U64, request)) \
    X(MPI_ISEND_COMPLETE, 16, BARE, F(U64, request)) \
    X(MPI_IRECV_REQUEST, 17, BARE, F(U64, request)) \
    X(MPI_RECV, 18, SIZED, INSTR_MESSAGE_FIELDS(F)) \
    X(MPI_IRECV, 19, SIZED, INSTR_MESSAGE_FIELDS(F) F(U64, request)) \
    X(MPI_REQUEST_TEST, 20, BARE, F(U64, request)) \
    X(MPI_REQUEST_CANCELLED, 21, BARE, F(U64, request)) \
    X(MPI_COLLECTIVE_BEGIN, 22, SIZED, ) \
    X(MPI_COLLECTIVE_END, 23, SIZED, INSTR_COLLECTIVE_FIELDS(F)) \
    /* Written by OTF2 1.0 and 1.1 only; listed because they cannot be skipped by length. */ \
    X(OLD_OMP_FORK, 24, BARE, F(U32, threads)) \
    X(OLD_OMP_TASK_CREATE, 28, BARE, F(U64, sequence)) \
    X(OLD_OMP_TASK_SWITCH, 29, BARE, F(U64, sequence)) \
    X(OLD_OMP_TASK_COMPLETE, 30, BARE, F(U64, sequence)) \
    /* The values follow: see instr_encode_metric and struct instr_event. */ \
    X(METRIC, 31, SIZED, F(COUNTER_SET, counter_set)) \
    X(RMA_WIN_CREATE, 35, SIZED, F(WINDOW, window)) \
    X(RMA_WIN_DESTROY, 36, SIZED, F(WINDOW, window)) \
    X(RMA_COLLECTIVE_BEGIN, 37, SIZED, ) \
    X(RMA_COLLECTIVE_END, 38, SIZED, F(U8, operation) F(U32, flags) F(WINDOW, window) \
                                     F(U32, root) F(U64, bytes) F(U64, bytes_received)) \
    X(RMA_GROUP_SYNC, 39, SIZED, F(U32, flags) F(WINDOW, window) F(GROUP, group)) \
    X(RMA_REQUEST_LOCK, 40, SIZED, INSTR_RMA_LOCK_FIELDS(F) F(U8, lock_type)) \
    X(RMA_ACQUIRE_LOCK, 41, SIZED, INSTR_RMA_LOCK_FIELDS(F) F(U8, lock_type)) \
    X(RMA_TRY_LOCK, 42, SIZED, INSTR_RMA_LOCK_FIELDS(F) F(U8, lock_type)) \
    X(RMA_RELEASE_LOCK, 43, SIZED, INSTR_RMA_LOCK_FIELDS(F)) \
    X(RMA_SYNC, 44, SIZED, F(WINDOW, window) F(U32, peer) F(U8, operation)) \
    X(RMA_WAIT_CHANGE, 45, SIZED, F(WINDOW, window)) \
    X(RMA_PUT, 46, SIZED, INSTR_RMA_TRANSFER_FIELDS(F)) \
    X(RMA_GET, 47, SIZED, INSTR_RMA_TRANSFER_FIELDS(F)) \
    X(RMA_ATOMIC, 48, SIZED, F(WINDOW, window) F(U32, peer) F(U8, operation) F(U64, bytes) \
                             F(U64, bytes_received) F(U64, request)) \
    X(RMA_OP_COMPLETE_BLOCKING, 49, SIZED, F(WINDOW, window) F(U64, request)) \
    X(RMA_OP_COMPLETE_NON_BLOCKING, 50, SIZED, F(WINDOW, window) F(U64, request)) \
    X(RMA_OP_TEST, 51, SIZED, F(WINDOW, window) F(U64, request)) \
    X(RMA_OP_COMPLETE_REMOTE, 52, SIZED, F(WINDOW, window) F(U64, request)) \
    X(THREAD_FORK, 53, SIZED, F(U8, paradigm) F(U32, threads)) \
    X(THREAD_JOIN, 54, SIZED, F(U8, paradigm)) \
    X(THREAD_TEAM_BEGIN, 55, SIZED, F(COMM, comm)) \
    X(THREAD_TEAM_END, 56, SIZED, F(COMM, comm)) \
    X(THREAD_ACQUIRE_LOCK, 57, SIZED, INSTR_THREAD_LOCK_FIELDS(F)) \
    X(THREAD_RELEASE_LOCK, 58, SIZED, INSTR_THREAD_LOCK_FIELDS(F)) \
    X(THREAD_TASK_CREATE, 59, SIZED, INSTR_TASK_FIELDS(F)) \
    X(THREAD_TASK_SWITCH, 60, SIZED, INSTR_TASK_FIELDS(F)) \
    X(THREAD_TASK_COMPLETE, 61, SIZED, INSTR_TASK_FIELDS(F)) \
    X(THREAD_CREATE, 62, SIZED, F(COMM, comm) F(U64, sequence)) \
    X(THREAD_BEGIN, 63, SIZED, F(COMM, comm) F(U64, sequence)) \
    X(THREAD_WAIT, 64, SIZED, F(COMM, comm) F(U64, sequence)) \
    X(THREAD_END, 65, SIZED, F(COMM, comm) F(U64, sequence)) \
    X(IO_CREATE_HANDLE, 69, SIZED, F(FILE, file) F(U8, operation) F(U32, flags) F(U32, status)) \
    X(IO_DESTROY_HANDLE, 70, SIZED, F(FILE, file)) \
    X(IO_OPERATION_BEGIN, 75, SIZED, F(FILE, file) F(U8, operation) F(U32, flags) \
                                     F(U64, bytes) F(U64, request)) \
    X(IO_OPERATION_TEST, 76, SIZED, F(FILE, file) F(U64, request)) \
    X(IO_OPERATION_ISSUED, 77, SIZED, F(FILE, file) F(U64, request)) \
    X(IO_OPERATION_COMPLETE, 78, SIZED, F(FILE, file) F(U64, bytes) F(U64, request)) \
    X(IO_OPERATION_CANCELLED, 79, SIZED, F(FILE, file) F(U64, request)) \
    /* We write no arguments, and skip those of others. */ \
    X(PROGRAM_BEGIN, 83, SIZED, F(STRING, string) F(EMPTY_LIST, flags)) \
    X(PROGRAM_END, 84, SIZED, F(I64, exit_status)) \
    X(NON_BLOCKING_COLLECTIVE_REQUEST, 85, SIZED, F(U64, request)) \
    X(NON_BLOCKING_COLLECTIVE_COMPLETE, 86, SIZED, INSTR_COLLECTIVE_FIELDS(F) F(U64, request)) \
    X(COMM_CREATE, 87, SIZED, F(COMM, comm)) \
    X(COMM_DESTROY, 88, SIZED, F(COMM, comm))

#define INSTR_NO_FIELD(encoding, member)

enum instr_record_kind {
#define INSTR_RECORD_NUMBER(NAME, number, framing, fields) INSTR_RECORD_##NAME = (number),
    INSTR_RECORDS(INSTR_RECORD_NUMBER, INSTR_NO_FIELD)
#undef INSTR_RECORD_NUMBER
};
/* clang-format on */

/** Bytes that structure a file and are no events. */
enum instr_marker {
    INSTR_MARK_END_OF_CHUNK = 0,
    INSTR_MARK_END_OF_BUFFER = 1,
    INSTR_MARK_END_OF_FILE = 2,
    INSTR_MARK_CHUNK = 3,
    INSTR_MARK_TIME = 5,
    INSTR_MARK_ATTRIBUTES = 6,
    INSTR_MARK_BIG_ENDIAN = 0x23,
    INSTR_MARK_LITTLE_ENDIAN = 0x42,
    INSTR_MARK_LONG = 0xff, /* as a length: 64 bits follow; as a number: all bits set */
};

enum {
    INSTR_CHUNK_HEADER_SIZE = 18,
    INSTR_TIME_SIZE = 9,
};

/** Returns "MPI_SEND" and so on, as otf2-print spells it, or NULL for a kind not in the table. */
const char *instr_record_name(unsigned kind);
