#include "wrappers/mpi/call.h"

#include "measurement/api/job.h"
#include "wrappers/mpi/callers.h"

#include <stdlib.h>

/* The thread's call in progress, aligned since a store across two cache lines is slow. An error
 * handler may leave it by longjmp or by throwing, so only the stack can tell whether it still is.
 */
static _Thread_local struct {
    struct instr_mpi_call *call;
    const void *const *frame; /* NULL between calls */
    const void *landmark;
    instr_token callers_token;
} current __attribute__((tls_model("initial-exec"), aligned(32)));

/* The place of the return address in a frame, on x86-64 and AArch64. */
enum { LANDMARK = 1 };

static bool is_wanted(const struct instr_mpi_function *function)
{
    return (function->flags & instr_mpi_settings.wanted) &&
           !(function->flags & instr_mpi_settings.unwanted);
}

static void make_current(struct instr_mpi_call *call)
{
    current.frame = call ? call->site.frame : NULL;
    if (!call)
        return;
    current.call = call;
    current.landmark = current.frame[LANDMARK];
    current.callers_token = 0;
}

static inline bool is_nested(struct instr_mpi_site site)
{
    if (__builtin_expect(!current.frame, 1))
        return false;
    if ((uintptr_t)site.frame < (uintptr_t)current.frame &&
        current.frame[LANDMARK] == current.landmark)
        return true;
    /* A program with probes has closed the abandoned visit itself. */
    instr_leave(current.callers_token, 0);
    return false;
}

__attribute__((cold)) static void announce_newer(struct instr_mpi_function *function)
{
    if (__atomic_test_and_set(&function->was_announced, __ATOMIC_RELAXED))
        return;
    const char *name = function->region.name;
    instr_say_once("%s is not part of MPI 3.1: its time is recorded, but not its messages or waits",
                   name);
    instr_note("%s is not part of MPI 3.1: its time was recorded, but not its messages or waits.",
               name);
}

static inline void activate(struct instr_mpi_call *call, struct instr_mpi_function *function,
                            struct instr_mpi_site site)
{
    call->active = true;
    call->enters_late = function->flags & INSTR_MPI_POLL;
    call->is_essential = function->flags & INSTR_MPI_ESSENTIAL;
    call->has_entered = false;
    call->has_record = false;
    call->function = function;
    call->site = site;
    call->fortran = NULL;
    call->expected = NULL;
    call->memory = NULL;
    make_current(call);
}

static inline void start(struct instr_mpi_call *call)
{
    call->start = instr_now();
    if (call->function->flags & INSTR_MPI_STEPS)
        return;
    if (call->function->flags & INSTR_MPI_NEWER)
        announce_newer(call->function);
    instr_mpi_enter(call, NULL);
}

static __attribute__((noinline)) void *begin_generally(struct instr_mpi_call *call,
                                                       struct instr_mpi_function *function,
                                                       struct instr_mpi_site site)
{
    void *real = instr_mpi_address(&function->real);
    call->active = false;
    if (!is_wanted(function))
        return real;
    struct instr_mpi_call *outer = is_nested(site) ? current.call : NULL;
    if (outer && outer->expected == function) {
        outer->expected = NULL;
        activate(call, function, outer->site);
        call->fortran = outer;
    } else if (!outer || (function->flags & INSTR_MPI_ESSENTIAL && !outer->is_essential)) {
        activate(call, function, site);
    } else {
        return real;
    }
    start(call);
    return real;
}

/* The usual call, for which this needs no frame of its own. */
void *instr_mpi_begin(struct instr_mpi_call *call, struct instr_mpi_function *function,
                      struct instr_mpi_site site)
{
    void *real = __atomic_load_n(&function->real.address, __ATOMIC_ACQUIRE);
    if (__builtin_expect(!real || current.frame || !(function->flags & INSTR_MPI_STEPS) ||
                             !is_wanted(function) ||
                             !__atomic_load_n(&instr_clock_is_counter, __ATOMIC_RELAXED),
                         0))
        return begin_generally(call, function, site);
    call->start = instr_clock_read_counter();
    activate(call, function, site);
    return real;
}

void *instr_mpi_begin_fortran(struct instr_mpi_call *call, struct instr_mpi_function *function,
                              struct instr_mpi_symbol *binding, struct instr_mpi_site site)
{
    void *real = instr_mpi_address(binding);
    call->active = false;
    if (!is_wanted(function) || is_nested(site))
        return real;
    activate(call, function, site);
    if (function->flags & INSTR_MPI_STEPS)
        call->expected = function;
    else
        start(call);
    return real;
}

void instr_mpi_enter_callers(const struct instr_mpi_call *call)
{
    current.callers_token = instr_enter_callers(instr_mpi_callers(call->site), call->start);
}

void instr_mpi_write(struct instr_mpi_call *call, const struct instr_record *record)
{
    instr_mpi_enter(call, NULL);
    instr_write(call->end, record);
}

static __attribute__((noinline)) void fold_poll(const struct instr_mpi_call *call)
{
    instr_fold_poll(&call->function->region, call->site.return_address,
                    instr_mpi_settings.callers ? instr_mpi_callers(call->site) : NULL, call->start,
                    call->end);
}

void instr_mpi_end(struct instr_mpi_call *call)
{
    if (call->has_entered) {
        instr_write_and_leave(call->token, call->end, call->has_record ? &call->record : NULL);
        if (current.callers_token)
            instr_leave_callers(current.callers_token);
    } else {
        fold_poll(call);
    }
    if (call->memory)
        free(call->memory);
    make_current(call->fortran);
}

void instr_mpi_end_plain(struct instr_mpi_call *call)
{
    if (!call->active)
        return;
    instr_mpi_returned(call, MPI_SUCCESS);
    instr_mpi_end(call);
}

void instr_mpi_end_fortran(struct instr_mpi_call *call)
{
    if (!call->active)
        return;
    if (call->expected) {
        /* The binding answered by itself, as some do for an empty array. */
        if (call->is_essential)
            instr_say_once("MPI messages are not recorded: this library's Fortran binding does "
                           "not go through its C functions");
        instr_mpi_returned(call, MPI_SUCCESS);
        call->start = call->end;
        instr_mpi_calling(call);
        instr_mpi_end(call);
    } else if (call->has_entered) {
        instr_mpi_end_plain(call);
    } else {
        make_current(NULL);
    }
}

int instr_mpi_error_class(const struct instr_mpi_call *call)
{
    int class = call->result;
    if (class != MPI_SUCCESS)
        PMPI(Error_class)(call->result, &class);
    return class;
}
