#include "wrappers/mpi/call.h"

#include "measurement/api/job.h"
#include "trace/format/unseen.h"
#include "wrappers/mpi/callers.h"

#include <stdlib.h>

_Thread_local struct instr_mpi_current instr_mpi_current __attribute__((tls_model("initial-exec")));

static inline bool is_nested(struct instr_mpi_site site)
{
    if (__builtin_expect(!instr_mpi_current.frame, 1))
        return false;
    if ((uintptr_t)site.frame < (uintptr_t)instr_mpi_current.frame &&
        instr_mpi_current.frame[INSTR_MPI_LANDMARK] == instr_mpi_current.landmark)
        return true;
    /* A program with probes has closed the abandoned visit itself. */
    instr_leave(instr_mpi_current.callers_token, 0);
    return false;
}

static bool is_essential(const struct instr_mpi_function *function)
{
    return function->flags & INSTR_MPI_ESSENTIAL;
}

__attribute__((cold)) static void announce_unseen(struct instr_mpi_function *function)
{
    if (__atomic_test_and_set(&function->was_announced, __ATOMIC_RELAXED))
        return;
    const char *name = function->region.name;
    instr_say_once("%s is not part of MPI 5.0: its time is recorded, but not its messages or waits",
                   name);
    instr_note(INSTR_UNSEEN_MESSAGES " and waits of %s, which is not part of MPI 5.0.", name);
}

static inline void start(struct instr_mpi_call *call)
{
    call->start = instr_now();
    if (call->function->flags & INSTR_MPI_STEPS)
        return;
    if (call->function->flags & INSTR_MPI_UNSEEN)
        announce_unseen(call->function);
    instr_mpi_enter(call, NULL);
}

void *instr_mpi_begin(struct instr_mpi_call *call, struct instr_mpi_function *function,
                      struct instr_mpi_site site)
{
    void *real = instr_mpi_address(&function->real);
    call->active = false;
    if (!instr_mpi_is_wanted(function))
        return real;
    struct instr_mpi_call *outer = is_nested(site) ? instr_mpi_current.call : NULL;
    if (outer && outer->expected == function) {
        outer->expected = NULL;
        instr_mpi_activate(call, function, outer->site);
        call->fortran = outer;
    } else if (!outer || (is_essential(function) && !is_essential(outer->function))) {
        instr_mpi_activate(call, function, site);
    } else {
        return real;
    }
    start(call);
    return real;
}

void *instr_mpi_begin_fortran(struct instr_mpi_call *call, struct instr_mpi_function *function,
                              struct instr_mpi_symbol *binding, struct instr_mpi_site site)
{
    void *real = instr_mpi_address(binding);
    call->active = false;
    if (!instr_mpi_is_wanted(function) || is_nested(site))
        return real;
    instr_mpi_activate(call, function, site);
    if (function->flags & INSTR_MPI_STEPS)
        call->expected = function;
    else
        start(call);
    return real;
}

void instr_mpi_enter_callers(const struct instr_mpi_call *call)
{
    instr_mpi_current.callers_token =
        instr_enter_callers(instr_mpi_callers(call->site), call->start);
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
        if (instr_mpi_current.callers_token)
            instr_leave_callers(instr_mpi_current.callers_token);
    } else {
        fold_poll(call);
    }
    if (call->memory)
        free(call->memory);
    instr_mpi_make_current(call->fortran);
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
        if (is_essential(call->function)) {
            instr_say_once("MPI messages are not recorded: this library's Fortran binding does "
                           "not go through its C functions");
            instr_note(INSTR_UNSEEN "MPI's messages and waits, since this library's Fortran "
                                    "binding does not go through its C functions.");
        }
        instr_mpi_returned(call, MPI_SUCCESS);
        call->start = call->end;
        instr_mpi_calling(call);
        instr_mpi_end(call);
    } else if (call->has_entered) {
        instr_mpi_end_plain(call);
    } else {
        instr_mpi_make_current(NULL);
    }
}

int instr_mpi_error_class(const struct instr_mpi_call *call)
{
    int class = call->result;
    if (class != MPI_SUCCESS)
        PMPI(Error_class)(call->result, &class);
    return class;
}
