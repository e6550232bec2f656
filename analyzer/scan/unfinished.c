/* What sealing added to a killed thread's events: the call it stood in, and what that awaited. */
#include "analyzer/scan/scanner.h"

static uint32_t attribute_or_none(const struct instr_event *event, uint32_t id)
{
    uint64_t value = NONE;
    instr_event_attribute(event, id, &value);
    return (uint32_t)value;
}

static void add_awaited(struct scanner *scanner, const struct instr_event *event, uint32_t kind)
{
    const struct instr_trace *trace = scanner->analysis->trace;
    uint32_t comm = attribute_or_none(event, INSTR_ATTRIBUTE_COMM), series = comm;
    if (kind >= INSTR_AWAITED_POST) {
        uint32_t window =
            event->record.kind == INSTR_RECORD_RMA_OP_TEST ? event->record.window : NONE;
        series = window == NONE ? NONE : window_series(trace, window);
        if (comm == NONE && window != NONE)
            comm = trace->windows[window].comm;
    }
    struct awaited awaited = {
        .kind = kind < INSTR_AWAITED_COUNT && series != NONE ? kind : INSTR_AWAITED_UNKNOWN,
        .series = series,
        .peer = scan_peer(scanner->scan, comm, attribute_or_none(event, INSTR_ATTRIBUTE_PEER)),
        .tag = attribute_or_none(event, INSTR_ATTRIBUTE_TAG),
    };
    if (scanner->location->awaited.count < INSTR_MAX_WAITS)
        instr_vec_push(&scanner->location->awaited, awaited);
}

bool scan_unfinished_record(struct scanner *scanner, const struct instr_event *event)
{
    uint32_t kind = attribute_or_none(event, INSTR_ATTRIBUTE_UNFINISHED);
    if (kind == NONE)
        return false;
    if (scanner->location->facts.stand.path == PATH_OUTSIDE)
        add_awaited(scanner, event, kind);
    return true;
}

/* Sealing closes the regions of a killed process from the inside out, so the first is the one. */
bool scan_unfinished_leave(struct scanner *scanner, const struct instr_event *event,
                           instr_ticks *time)
{
    uint32_t kind = attribute_or_none(event, INSTR_ATTRIBUTE_UNFINISHED);
    if (kind == NONE)
        return false;
    struct last_stand *stand = &scanner->location->facts.stand;
    if (scan_outlived_team(scanner, time) || stand->path != PATH_OUTSIDE)
        return true;
    *stand =
        (struct last_stand){scanner_top(scanner)->path, .duration = event->time - scanner->now};
    if (kind != INSTR_AWAITED_UNKNOWN)
        add_awaited(scanner, event, kind);
    return true;
}
