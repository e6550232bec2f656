/* One call of an MPI function, from the wrapper's entry to its return.
 *
 *     begin, the shape's `before` steps, calling, the real function, returned, its other steps, end
 *
 * Only a thread's outermost call is recorded: libraries call their own functions.
 *
 * A Fortran wrapper converts nothing. It calls the library's Fortran binding, which makes the C
 * call, as MPI_NAME or PMPI_NAME. We define both, and the Fortran wrapper has told the C wrapper
 * to expect that one call and to record it for the Fortran call site. So sentinels, handles and
 * array descriptors stay the library's business. */
#pragma once

#include "measurement/api/event.h"
#include "wrappers/mpi/library.h"

#pragma GCC visibility push(hidden)

enum { INSTR_MPI_FEW_REQUESTS = 8 };

/** Where the program made a call. */
struct instr_mpi_site {
    const void *return_address;
    const void *frame; /* the wrapper's */
};

/** The requests of a call that starts or completes some. */
struct instr_mpi_watch {
    int count;                 /* 0 if they cannot be followed */
    const MPI_Request *places; /* the program's array */
    MPI_Request *handles;      /* its contents before the call */
    uint64_t last_id;          /* later requests cannot be meant */
    MPI_Request few_handles[INSTR_MPI_FEW_REQUESTS];
};

/** Left uninitialised but for what each stage sets: clearing it would cost more than the rest. */
struct instr_mpi_call {
    bool active;      /* false: pass the call on, and do nothing more */
    bool enters_late; /* a step enters it, as once a poll has found something */
    bool has_entered;
    bool has_record; /* `record` is written with the Leave */
    int result;
    struct instr_mpi_function *function;
    struct instr_mpi_site site;
    uint64_t start, end;
    instr_token token;
    struct instr_mpi_call *fortran;      /* the Fortran call on whose behalf this one runs */
    struct instr_mpi_function *expected; /* in a Fortran call: the C call that is to come */
    void *memory;                        /* freed at the end */

    /* From one step to the next. */
    struct instr_record record;
    void *object;
    uint32_t members, sequence; /* for instr_mpi_met: a communicator and a file's number there */
    struct instr_mpi_watch watch;
    MPI_Status statuses[INSTR_MPI_FEW_REQUESTS];
};

/** The thread's call in progress, aligned since a store across two cache lines is slow. An error
 *  handler may leave it by longjmp or by throwing, so only the stack can tell whether it still is.
 */
extern _Thread_local struct __attribute__((aligned(32))) instr_mpi_current {
    struct instr_mpi_call *call;
    const void *const *frame; /* NULL between calls */
    const void *landmark;
    instr_token callers_token;
} instr_mpi_current __attribute__((tls_model("initial-exec")));

/* The place of the return address in a frame, on x86-64 and AArch64. */
enum { INSTR_MPI_LANDMARK = 1 };

#define INSTR_MPI_INLINE static inline __attribute__((always_inline))

INSTR_MPI_INLINE bool instr_mpi_is_wanted(const struct instr_mpi_function *function)
{
    return (function->flags & instr_mpi_settings.wanted) &&
           !(function->flags & instr_mpi_settings.unwanted);
}

INSTR_MPI_INLINE void instr_mpi_make_current(struct instr_mpi_call *call)
{
    struct instr_mpi_current *current = &instr_mpi_current;
    current->frame = call ? call->site.frame : NULL;
    if (!call)
        return;
    current->call = call;
    current->landmark = current->frame[INSTR_MPI_LANDMARK];
    current->callers_token = 0;
}

INSTR_MPI_INLINE void instr_mpi_activate(struct instr_mpi_call *call,
                                         struct instr_mpi_function *function,
                                         struct instr_mpi_site site)
{
    call->active = true;
    call->enters_late = function->flags & INSTR_MPI_POLL;
    call->has_entered = false;
    call->has_record = false;
    call->function = function;
    call->site = site;
    call->fortran = NULL;
    call->expected = NULL;
    call->memory = NULL;
    instr_mpi_make_current(call);
}

/** These two return the function to pass the call on to. */
void *instr_mpi_begin(struct instr_mpi_call *call, struct instr_mpi_function *function,
                      struct instr_mpi_site site);
void *instr_mpi_begin_fortran(struct instr_mpi_call *call, struct instr_mpi_function *function,
                              struct instr_mpi_symbol *binding, struct instr_mpi_site site);

void instr_mpi_enter_callers(const struct instr_mpi_call *call);

/** Writes the Enter, if that is still to do, and `record` at the call's start. Notes that the call
 *  is about to block for `wait`. Either may be NULL. */
INSTR_MPI_INLINE void instr_mpi_enter_and_await(struct instr_mpi_call *call,
                                                const struct instr_record *record,
                                                const struct instr_wait *wait)
{
    if (call->has_entered) {
        if (record)
            instr_write(call->start, record);
        if (wait)
            instr_await_each(wait, 1);
        return;
    }
    call->has_entered = true;
    if (instr_mpi_settings.callers)
        instr_mpi_enter_callers(call);
    call->token = instr_enter_and_await(&call->function->region, call->start,
                                        call->site.return_address, record, wait);
}

INSTR_MPI_INLINE void instr_mpi_enter(struct instr_mpi_call *call,
                                      const struct instr_record *record)
{
    instr_mpi_enter_and_await(call, record, NULL);
}

INSTR_MPI_INLINE void instr_mpi_calling(struct instr_mpi_call *call)
{
    if (!call->has_entered && !call->enters_late)
        instr_mpi_enter(call, NULL);
}

static inline void instr_mpi_returned(struct instr_mpi_call *call, int result)
{
    call->end = instr_now();
    call->result = result;
}

/** Writes a record at the call's end. */
void instr_mpi_write(struct instr_mpi_call *call, const struct instr_record *record);

/** A rank or tag as the trace has it. Both MPIs' wildcards are negative. */
static inline uint32_t instr_mpi_id_or_any(int number)
{
    return number < 0 ? INSTR_NO_ID : (uint32_t)number;
}

/** Notes what the call is about to block for. `awaited` is an enum instr_awaited. */
static inline void instr_mpi_await(struct instr_mpi_call *call, uint32_t awaited, uint32_t comm,
                                   int peer, int tag)
{
    struct instr_wait wait = {awaited, comm, instr_mpi_id_or_any(peer), {instr_mpi_id_or_any(tag)}};
    instr_mpi_enter_and_await(call, NULL, &wait);
}

/** The same for several things. Set `count` to 0, add them, and call instr_mpi_await_each. */
struct instr_mpi_waits {
    size_t count;
    struct instr_wait items[INSTR_MAX_WAITS];
};

/** False if there is no room. The last item then stands for all the rest, as unknown. */
static inline bool instr_mpi_waits_add(struct instr_mpi_waits *waits, struct instr_wait wait)
{
    bool has_room = waits->count < INSTR_MAX_WAITS;
    if (has_room)
        waits->items[waits->count++] = wait;
    else
        waits->items[INSTR_MAX_WAITS - 1].awaited = INSTR_AWAITED_UNKNOWN;
    return has_room;
}

static inline void instr_mpi_await_each(struct instr_mpi_call *call,
                                        const struct instr_mpi_waits *waits)
{
    instr_mpi_enter_and_await(call, NULL, waits->count == 1 ? waits->items : NULL);
    if (waits->count != 1)
        instr_await_each(waits->items, waits->count);
}

void instr_mpi_end(struct instr_mpi_call *call);

/** instr_mpi_begin and instr_mpi_end for a shape with steps, with the usual case in line. */
INSTR_MPI_INLINE void *instr_mpi_begin_quickly(struct instr_mpi_call *call,
                                               struct instr_mpi_function *function,
                                               struct instr_mpi_site site)
{
    void *real = __atomic_load_n(&function->real.address, __ATOMIC_ACQUIRE);
    if (__builtin_expect(!real || instr_mpi_current.frame || !instr_mpi_is_wanted(function), 0))
        return instr_mpi_begin(call, function, site);
    call->start = instr_now();
    instr_mpi_activate(call, function, site);
    return real;
}

INSTR_MPI_INLINE void instr_mpi_end_quickly(struct instr_mpi_call *call)
{
    if (__builtin_expect(!call->has_entered || instr_mpi_current.callers_token || call->memory ||
                             call->fortran,
                         0)) {
        instr_mpi_end(call);
        return;
    }
    instr_write_and_leave(call->token, call->end, call->has_record ? &call->record : NULL);
    instr_mpi_current.frame = NULL;
}

/** For a call without steps, and for a Fortran call. Both accept one that is not active. */
void instr_mpi_end_plain(struct instr_mpi_call *call);
void instr_mpi_end_fortran(struct instr_mpi_call *call);

/** The class of the call's result. */
int instr_mpi_error_class(const struct instr_mpi_call *call);

/* Steps that several shapes use. */

/** Puts a status of the call's own in place of MPI_STATUS_IGNORE. */
static inline void instr_mpi_need_status(struct instr_mpi_call *call, MPI_Status **status)
{
    if (*status == MPI_STATUS_IGNORE)
        *status = call->statuses;
}

static inline void instr_mpi_polled(struct instr_mpi_call *call, bool has_found)
{
    if (has_found)
        instr_mpi_enter(call, NULL);
}

#pragma GCC visibility pop
