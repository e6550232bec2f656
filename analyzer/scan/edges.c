/* Keeps a location's sums to the spans that were chosen for its process.
 *
 * The scan adds up everything, as usual. At each edge of a span the sums are noted, so that what
 * came outside can be taken off in the end. */
#include "analyzer/part.h"
#include "analyzer/scan/scanner.h"

#include <math.h>

struct edges {
    size_t reached, settled; /* edges: for the counts, and for the times, which come later */
    bool wants_cut;
    struct span gap; /* the latest */
    instr_ticks time_before;
    INSTR_VEC(double) before; /* each path's time at `time_before` */
    INSTR_VEC(double) times;
    INSTR_VEC(double) visits;
    INSTR_VEC(struct file_use) file_uses;
    struct {
        double *items;
        size_t count, capacity;
    } *columns;
};

static const span_list *chosen(const struct scanner *scanner)
{
    return &scanner->scan->process->chosen;
}

static instr_ticks edge_at(const struct scanner *scanner, size_t index)
{
    if (index / 2 >= chosen(scanner)->count)
        return UINT64_MAX;
    const struct span *span = &chosen(scanner)->items[index / 2];
    struct span gap = scanner->edges->gap;
    instr_ticks edge = index % 2 ? span->end : span->begin;
    if (edge <= gap.begin || edge >= gap.end)
        return edge;
    return span->begin > gap.begin ? gap.end + 1 : gap.begin;
}

/* The sums at a span's begin end a stretch outside, and those at its end begin one. */
static double sign_of(size_t edge)
{
    return edge % 2 ? -1 : 1;
}

void scan_edges_begin(struct scanner *scanner)
{
    scanner->next_edge = UINT64_MAX;
    if (!scanner->analysis->part.is_timed)
        return;
    struct edges *edges = scanner->edges = instr_alloc(1, sizeof *edges);
    edges->columns = instr_alloc(scanner->location->paths.column_count, sizeof *edges->columns);
    scanner->next_edge = edge_at(scanner, 0);
    scanner->is_outside = true;
}

static void note_counts(struct edges *edges, const struct paths *paths, double sign)
{
    instr_vec_resize(&edges->visits, paths->count);
    for (size_t i = 0; i < paths->count; i++)
        edges->visits.items[i] += sign * (double)paths->items[i].visits;
    for (uint32_t column = 0; column < paths->column_count; column++) {
        if (paths->columns[column])
            instr_vec_resize(&edges->columns[column], paths->count);
        for (size_t i = 0; paths->columns[column] && i < paths->count; i++)
            edges->columns[column].items[i] += sign * paths->columns[column][i];
    }
    instr_vec_resize(&edges->file_uses, paths->file_uses.count);
    for (size_t i = 0; i < paths->file_uses.count; i++)
        file_use_add(&edges->file_uses.items[i], paths->file_uses.items[i], sign);
}

static double time_so_far(const struct path *path)
{
    return (double)(int64_t)(path->time + path->pending);
}

/* Which paths get the time around an edge shows only once it is charged. */
static void note_times(struct scanner *scanner, instr_ticks edge, double sign)
{
    struct edges *edges = scanner->edges;
    const struct paths *paths = &scanner->location->paths;
    double reach = (double)ticks_between(edges->time_before, ticks_min(edge, scanner->now)) /
                   fmax(1, (double)(scanner->now - edges->time_before));
    instr_vec_resize(&edges->before, paths->count);
    instr_vec_resize(&edges->times, paths->count);
    for (size_t i = 0; i < paths->count; i++) {
        double before = edges->before.items[i];
        edges->times.items[i] +=
            sign * (before + round(reach * (time_so_far(&paths->items[i]) - before)));
    }
}

/* Calls before and after an edge leave only one slice across it. */
static bool cut(struct scanner *scanner)
{
    bool can_cut =
        scanner->open_call_depth == 0 && scanner->folded.count == 0 && !scanner->gap.is_open;
    if (can_cut && scanner->now >= scanner->first_time && scanner->pending.count > 0) {
        scanner_span(scanner, scanner->now);
        instr_vec_last(&scanner->location->calls).is_cut = true;
    }
    return can_cut;
}

static void reach_edge(struct scanner *scanner)
{
    struct edges *edges = scanner->edges;
    const struct paths *paths = &scanner->location->paths;
    if (edges->settled == edges->reached) {
        cut(scanner);
        edges->time_before = scanner->now;
        instr_vec_resize(&edges->before, paths->count);
        for (size_t i = 0; i < paths->count; i++)
            edges->before.items[i] = time_so_far(&paths->items[i]);
    }
    note_counts(edges, paths, sign_of(edges->reached));
    scanner->is_outside = edges->reached++ % 2;
}

static void settle_edges(struct scanner *scanner, bool is_last)
{
    struct edges *edges = scanner->edges;
    for (; edges->settled < edges->reached &&
           (is_last || edge_at(scanner, edges->settled) <= scanner->now);
         edges->settled++) {
        note_times(scanner, edge_at(scanner, edges->settled), sign_of(edges->settled));
        edges->wants_cut = true;
    }
}

/* Of the events at the very time of an edge, those from the first Enter on come after it. */
void scan_edges_until(struct scanner *scanner, const struct instr_event *event)
{
    struct edges *edges = scanner->edges;
    settle_edges(scanner, false);
    edges->wants_cut = edges->wants_cut && !cut(scanner);
    bool begins =
        event->record.kind == INSTR_RECORD_ENTER ||
        (event->record.kind == INSTR_RECORD_MEASUREMENT_ON_OFF && !scanner->gap.is_open) ||
        event->record.kind == INSTR_RECORD_PROGRAM_BEGIN;
    while (edge_at(scanner, edges->reached) < event->time + begins)
        reach_edge(scanner);
    bool is_due = edges->settled < edges->reached || edges->wants_cut;
    scanner->next_edge = is_due ? 0 : edge_at(scanner, edges->reached);
}

void scan_edges_at_gap(struct scanner *scanner, const struct instr_event *event, instr_ticks end)
{
    scanner_charge(scanner, event->time);
    settle_edges(scanner, false);
    scanner->edges->gap = (struct span){event->time, end, 0};
    scan_edges_until(scanner, event);
}

static void take_off(struct edges *edges, struct paths *paths)
{
    instr_vec_resize(&edges->times, paths->count);
    instr_vec_resize(&edges->visits, paths->count);
    for (size_t i = 0; i < paths->count; i++) {
        struct path *path = &paths->items[i];
        path->time_outside = (instr_ticks)fmax(0, fmin(edges->times.items[i], (double)path->time));
        path->time -= path->time_outside;
        path->visits -= path->visits_outside = (uint64_t)edges->visits.items[i];
    }
    for (uint32_t column = 0; column < paths->column_count; column++) {
        for (size_t i = 0; i < edges->columns[column].count; i++)
            paths->columns[column][i] -= edges->columns[column].items[i];
        instr_vec_free(&edges->columns[column]);
    }
    size_t kept = 0;
    for (size_t i = 0; i < paths->file_uses.count; i++) {
        struct file_use use = paths->file_uses.items[i];
        if (i < edges->file_uses.count)
            file_use_add(&use, edges->file_uses.items[i], -1);
        if (use.calls > 0)
            paths->file_uses.items[kept++] = use;
    }
    paths->file_uses.count = kept;
}

void scan_edges_finish(struct scanner *scanner)
{
    struct edges *edges = scanner->edges;
    if (!edges)
        return;
    settle_edges(scanner, true);
    if (scanner->is_outside) {
        note_counts(edges, &scanner->location->paths, 1);
        edges->time_before = 0;
        note_times(scanner, UINT64_MAX, 1);
    }
    take_off(edges, &scanner->location->paths);
    free(edges->columns);
    instr_vec_free(&edges->before);
    instr_vec_free(&edges->times);
    instr_vec_free(&edges->visits);
    instr_vec_free(&edges->file_uses);
    free(edges);
}

double scan_share(const struct scanner *scanner, instr_ticks from, instr_ticks to)
{
    return scanner->analysis->part.is_timed ? spans_share(chosen(scanner), from, to) : 1;
}
