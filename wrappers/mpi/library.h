/* The MPI library under the adapter.
 *
 * The adapter links no MPI: it would force that one on a program that loads another, or none. It
 * finds the library at the first call instead, even if that was loaded late and with RTLD_LOCAL.
 * So adapter code reaches MPI through PMPI(), never by name. */
#pragma once

#include "common/map.h"
#include "instr/probe.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#pragma GCC visibility push(hidden)

/** A function of the library, looked up on first use. */
struct instr_mpi_symbol {
    const char *name;
    void *address;
};

enum instr_mpi_flag {
    INSTR_MPI_POLL = 1, /* these five are explained in functions.table */
    INSTR_MPI_QUERY = 2,
    INSTR_MPI_ESSENTIAL = 4,
    INSTR_MPI_UNSEEN = 8, /* also of a function that is in mpi.h, but not in the table */
    INSTR_MPI_PERSISTENT = 16,
    INSTR_MPI_STEPS = 32, /* its shape has steps */
    INSTR_MPI_ANY = 64,   /* every function has this one */
};

/** The generator defines one, instr_MPI_NAME, for each function. */
struct instr_mpi_function {
    struct instr_mpi_symbol real;
    unsigned flags;
    bool was_announced;
    struct instr_region region;
};

struct instr_mpi_settings {
    /** A function is recorded if it has one of `wanted` flags and none of `unwanted`. Nothing is
     *  wanted until the library is known to be the one that the adapter was built for. */
    unsigned wanted, unwanted;
    unsigned callers; /* INSTR_CALLERS */
};

extern struct instr_mpi_settings instr_mpi_settings;

/** Never NULL: it ends the process, as the dynamic loader would, if no library has the symbol.
 *  Keeps errno. */
void *instr_mpi_look_up(struct instr_mpi_symbol *symbol);

static inline void *instr_mpi_address(struct instr_mpi_symbol *symbol)
{
    void *address = __atomic_load_n(&symbol->address, __ATOMIC_ACQUIRE);
    return __builtin_expect(address != NULL, 1) ? address : instr_mpi_look_up(symbol);
}

/** The library's own function: PMPI(Comm_rank)(comm, &rank). */
#define PMPI(name) PMPI_AS(__typeof__(&PMPI_##name), name)

/** The same for one that mpi.h may lack. */
#define PMPI_AS(type, name)                                                                      \
    __extension__({                                                                              \
        extern struct instr_mpi_function instr_MPI_##name __attribute__((visibility("hidden"))); \
        (type) instr_mpi_address(&instr_MPI_##name.real);                                        \
    })

/** Any handle as the key of a map. */
#define INSTR_MPI_KEY(handle) ((uint64_t)(uintptr_t)(handle))

/** MPI_Session, which mpi.h may lack. */
#ifdef OPEN_MPI
typedef struct ompi_instance_t *instr_mpi_session;
#else
typedef int instr_mpi_session;
#endif

#ifdef OPEN_MPI

/* Open MPI's constants are the addresses of its variables. These are the ones that we use. */
#define INSTR_MPI_PREDEFINED(X) \
    X(ompi_mpi_comm_world)      \
    X(ompi_mpi_comm_self)       \
    X(ompi_mpi_comm_null)       \
    X(ompi_mpi_datatype_null)   \
    X(ompi_mpi_group_null)      \
    X(ompi_mpi_info_null)       \
    X(ompi_mpi_errors_return)   \
    X(ompi_mpi_char)            \
    X(ompi_mpi_uint64_t)        \
    X(ompi_mpi_op_band)         \
    X(ompi_mpi_op_no_op)        \
    X(ompi_message_no_proc)     \
    X(ompi_request_null)

extern struct instr_mpi_predefined {
#define X(name) void *name;
    INSTR_MPI_PREDEFINED(X)
#undef X
} instr_mpi_predefined;

#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, name) ((type)instr_mpi_predefined.name)

#endif

/** The bytes that a status counts. MPI_Get_count would need the datatype, which may be freed by
 *  now, and stops at 2 GiB. The fields are part of each ABI. */
static inline uint64_t instr_mpi_status_bytes(const MPI_Status *status)
{
#ifdef OPEN_MPI
    return status->_ucount;
#else
    uint64_t high = (uint32_t)status->count_hi_and_cancelled >> 1;
    return high << 32 | (uint32_t)status->count_lo;
#endif
}

/** Whether MPI would accept this much data. Asking the size of a null type is a fatal error. */
static inline bool instr_mpi_is_data(MPI_Count count, MPI_Datatype type)
{
    return count == 0 || (count > 0 && type != MPI_DATATYPE_NULL && INSTR_MPI_KEY(type) != 0);
}

/* The sizes of recent types, by a hash: the handle above the size, in one word for the sake of
 * threads. Only a predefined type has its size there, since another's handle may be used again. */
enum { INSTR_MPI_SIZE_SLOTS = 64, INSTR_MPI_SIZE_BITS = 8 };
extern uint64_t instr_mpi_sizes[INSTR_MPI_SIZE_SLOTS];

uint64_t instr_mpi_ask_size(MPI_Datatype type, uint64_t *slot);

static inline uint64_t instr_mpi_bytes(MPI_Count count, MPI_Datatype type)
{
    if (count == 0 || !instr_mpi_is_data(count, type))
        return 0;
    uint64_t *slot = &instr_mpi_sizes[instr_hash(INSTR_MPI_KEY(type)) % INSTR_MPI_SIZE_SLOTS];
    uint64_t size = __atomic_load_n(slot, __ATOMIC_RELAXED) ^ INSTR_MPI_KEY(type)
                                                                  << INSTR_MPI_SIZE_BITS;
    if (__builtin_expect(size == 0 || size >> INSTR_MPI_SIZE_BITS, 0))
        size = instr_mpi_ask_size(type, slot);
    return size * (uint64_t)count;
}

#pragma GCC visibility pop
