/* A buffered send is over only when its message has left the buffer. */
#include "analyzer/scan/scanner.h"

/* Ends, in `call`, the thread's buffered sends before `end`: those on `comm`, or with NONE those on
 * any that has not been flushed by itself. */
static void drain(struct scanner *scanner, uint32_t call, uint32_t comm, size_t end)
{
    const struct location *location = scanner->location;
    for (uint64_t *next = instr_map_slot(&scanner->drained_sends, comm); *next < end; ++*next) {
        struct transfer *send = &scanner->scan->process->sends.items[*next];
        if (send->op.start_thread != scanner->thread || send->op.done_thread != scanner->thread ||
            !traits_of(scanner->analysis, location, location->calls.items[send->op.start].path)
                 ->buffers)
            continue;
        const uint64_t *flushed = instr_map_find(&scanner->drained_sends, send->series);
        if (comm == send->series || (comm == NONE && (!flushed || *flushed <= *next)))
            send->op.done = call;
    }
}

void scan_flush_leave(struct scanner *scanner, const struct instr_event *event)
{
    struct process *process = scanner->scan->process;
    uint32_t call = scanner_holder(scanner, event->time).call;
    uint64_t comm = NONE;
    instr_event_attribute(event, INSTR_ATTRIBUTE_COMM, &comm);
    struct arrival *request = process->arrivals.count ? &instr_vec_last(&process->arrivals) : NULL;
    if (request && request->op.kind == MEETING_NONE && request->op.start == call &&
        request->op.start_thread == scanner->thread) {
        request->series = (uint32_t)comm;
        request->meeting = process->sends.count;
    } else {
        drain(scanner, call, (uint32_t)comm, process->sends.count);
    }
}

void scan_flush_completion(struct scanner *scanner, const struct arrival *request)
{
    drain(scanner, request->op.done, request->series, request->meeting);
}
