#include "wrappers/mpi/polls.h"

#include "wrappers/mpi/thread.h"

/* Bounds what a timeline misplaces, and what a kill loses. */
enum { LONGEST_RUN_MILLISECONDS = 100 };

static void write_polls(void *data, bool is_last)
{
    (void)is_last;
    struct instr_mpi_polls *polls = data;
    unsigned count = polls->count;
    polls->count = 0;

    /* Readers take the polls' time from their caller, so callers of ours must last that long. */
    uint64_t time = polls->end;
    for (unsigned i = 0; i < count; i++)
        time -= polls->sites[i].ticks;
    for (unsigned i = 0; i < count; i++) {
        const struct instr_mpi_poll *poll = &polls->sites[i];
        const struct instr_attribute sums[] = {
            {INSTR_ATTRIBUTE_POLL_COUNT, INSTR_TYPE_UINT64, poll->count},
            {INSTR_ATTRIBUTE_POLL_TICKS, INSTR_TYPE_UINT64, poll->ticks},
        };
        instr_token callers = instr_mpi_enter_callers(poll->callers, time);
        time += poll->ticks;
        instr_leave(instr_enter_with(poll->region, time, poll->return_address, sums, 2), time);
        instr_leave(callers, time);
    }
}

void instr_mpi_flush_polls(struct instr_mpi_polls *polls)
{
    instr_defer(INSTR_ADAPTER_MPI, NULL, NULL);
    write_polls(polls, false);
}

static struct instr_mpi_poll *site_of(struct instr_mpi_polls *polls,
                                      const struct instr_mpi_call *call,
                                      const struct instr_mpi_stack *callers)
{
    struct instr_mpi_poll wanted = {&call->function->region, call->site.return_address, callers, 0,
                                    0};
    for (unsigned i = 0; i < polls->count; i++) {
        struct instr_mpi_poll *poll = &polls->sites[i];
        if (poll->return_address == wanted.return_address && poll->region == wanted.region &&
            poll->callers == callers)
            return poll;
    }

    if (polls->count == INSTR_MPI_POLL_SITES)
        instr_mpi_flush_polls(polls);
    if (polls->count == 0) {
        if (!polls->patience)
            polls->patience = instr_ticks_per_second() * LONGEST_RUN_MILLISECONDS / 1000;
        polls->deadline = call->start + polls->patience;
        instr_defer(INSTR_ADAPTER_MPI, write_polls, polls);
    }
    polls->sites[polls->count] = wanted;
    return &polls->sites[polls->count++];
}

void instr_mpi_fold_poll(const struct instr_mpi_call *call)
{
    struct instr_mpi_thread *thread = instr_mpi_thread();
    if (!thread)
        return;
    struct instr_mpi_polls *polls = &thread->polls;
    const struct instr_mpi_stack *callers =
        instr_mpi_settings.callers ? instr_mpi_callers(call->site) : NULL;
    struct instr_mpi_poll *poll = site_of(polls, call, callers);
    poll->count++;
    poll->ticks += call->end > call->start ? call->end - call->start : 0;
    polls->end = call->end;
    if (call->end > polls->deadline)
        instr_mpi_flush_polls(polls);
}
