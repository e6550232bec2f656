/* Puts the records of a process in the order in which MPI matches them. */
#include "analyzer/scan/scanner.h"

struct timed_index {
    instr_ticks time;
    size_t index;
};

static int compare_timed(const void *left, const void *right)
{
    const struct timed_index *a = left, *b = right;
    return a->time != b->time ? INSTR_COMPARE(a->time, b->time) : INSTR_COMPARE(a->index, b->index);
}

static instr_ticks start_time(const struct process_scan *scan, const void *record)
{
    struct point start = operation_start(*(const struct operation *)record, scan->first_location);
    return call_at(scan->analysis, start)->enter;
}

/* Puts records that begin with a `struct operation` in order of starting. Threads are read one
 * after another, but MPI saw their calls interleaved. */
static void sort_by_start(const struct process_scan *scan, void *items, size_t count, size_t size)
{
    char *bytes = items;
    size_t sorted = 1;
    while (sorted < count &&
           start_time(scan, bytes + (sorted - 1) * size) <= start_time(scan, bytes + sorted * size))
        sorted++;
    if (sorted >= count)
        return;

    struct timed_index *keys = instr_alloc(count, sizeof *keys);
    for (size_t i = 0; i < count; i++)
        keys[i] = (struct timed_index){start_time(scan, bytes + i * size), i};
    qsort(keys, count, sizeof *keys, compare_timed);
    char *copy = memcpy(instr_alloc(count, size), items, count * size);
    for (size_t i = 0; i < count; i++)
        memcpy(bytes + i * size, copy + keys[i].index * size, size);
    free(copy);
    free(keys);
}

static bool has_mpi_arrivals_on_several_threads(const struct process *process)
{
    uint32_t thread = NONE;
    instr_vec_each (arrival, &process->arrivals) {
        if (is_team_meeting(arrival->op.kind))
            continue;
        if (thread != NONE && thread != arrival->op.start_thread)
            return true;
        thread = arrival->op.start_thread;
    }
    return false;
}

static int compare_routes(const void *left, const void *right)
{
    return INSTR_COMPARE(((const struct route *)left)->peer, ((const struct route *)right)->peer);
}

static void chain_sends(struct process_scan *scan)
{
    struct process *process = scan->process;
    for (size_t i = process->sends.count; i-- > 0;) {
        struct transfer *send = &process->sends.items[i];
        if (send->op.state == OPERATION_VOID)
            continue;
        struct route *route = scan_route(scan, send->peer);
        send->next = route->first_send;
        route->first_send = i;
    }
    instr_vec_sort(&process->routes, compare_routes);
}

/* The transfers know which ends were cancelled, and which are no messages. */
static void order_ends(const struct process_scan *scan, message_ends *ends,
                       const struct transfer *transfers)
{
    size_t kept = 0;
    for (size_t i = 0; i < ends->count; i++)
        if (transfers[i].op.state != OPERATION_VOID && transfers[i].op.kind == LINK_MESSAGE)
            ends->items[kept++] = ends->items[i];
    ends->count = kept;
    sort_by_start(scan, ends->items, kept, sizeof *ends->items);
}

static int compare_folded(const void *left, const void *right)
{
    return INSTR_COMPARE(((const struct folded_records *)left)->time,
                         ((const struct folded_records *)right)->time);
}

void scan_order_records(struct process_scan *scan)
{
    struct process *process = scan->process;
    instr_vec_sort(&process->folded, compare_folded);
    order_ends(scan, &process->sent, process->sends.items);
    order_ends(scan, &process->received, process->receives.items);
    if (scan->location_count > 1 || scan->strays.count > 0) {
        sort_by_start(scan, process->sends.items, process->sends.count, sizeof(struct transfer));
        sort_by_start(scan, process->receives.items, process->receives.count,
                      sizeof(struct transfer));
    }
    if (has_mpi_arrivals_on_several_threads(process) ||
        (scan->analysis->may_have_gaps && scan->strays.count > 0))
        sort_by_start(scan, process->arrivals.items, process->arrivals.count,
                      sizeof(struct arrival));
    chain_sends(scan);
}
