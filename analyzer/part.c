#include "analyzer/part.h"

#include "analyzer/estimate.h"

#include <math.h>

size_t spans_after(const span_list *spans, instr_ticks time)
{
    size_t low = 0, high = spans->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spans->items[middle].end <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

double spans_ticks(const span_list *spans, instr_ticks from, instr_ticks to)
{
    double ticks = 0;
    for (size_t i = spans_after(spans, from); i < spans->count && spans->items[i].begin < to; i++)
        ticks += spans->items[i].weight * (double)span_overlap(spans->items[i], from, to);
    return ticks;
}

double spans_share(const span_list *spans, instr_ticks from, instr_ticks to)
{
    if (from >= to)
        from = ticks_between(1, to);
    return from < to ? spans_ticks(spans, from, to) / (double)(to - from) : 0;
}

void part_add_slices(const struct analysis *analysis, uint32_t index, double *ticks)
{
    const struct location *location = &analysis->locations[index];
    if (!analysis->part.has_spans && !analysis->part.holds) {
        instr_vec_each (slice, &location->slices)
            ticks[slice->path] += (double)slice->ticks;
        return;
    }
    for (uint32_t call = 1, i = 0; call < location->calls.count; call++) {
        double share = part_gap_share(analysis, (struct point){index, call});
        for (; i < location->calls.items[call].slices_end; i++) {
            struct slice slice = location->slices.items[i];
            if (part_holds(analysis, index, slice.path))
                ticks[slice.path] += share * (double)slice.ticks;
        }
    }
}

void part_choose_span(struct analysis *analysis, uint32_t process, instr_ticks from, instr_ticks to)
{
    span_list *chosen = &analysis->processes[process].chosen;
    analysis->part.is_chosen = analysis->part.is_timed = true;
    if (!holds_process(analysis, process))
        return;
    if (chosen->count > 0 && from <= instr_vec_last(chosen).end)
        instr_vec_last(chosen).end = ticks_max(to, instr_vec_last(chosen).end);
    else if (from < to)
        instr_vec_push(chosen, {from, to, 1});
}

static void forget_path(struct paths *paths, uint32_t id)
{
    struct path *path = &paths->items[id];
    path->time_outside += (instr_ticks)path_estimate(path);
    path->visits_outside += path->visits;
    path->time = path->folded_work = path->visits = path->samples = 0;
    path->shared = 0;
    for (uint32_t column = 0; column < paths->column_count; column++)
        if (paths->columns[column])
            paths->columns[column][id] = 0;
}

void part_choose_paths(struct analysis *analysis, bool *is_named)
{
    for (uint32_t i = 1; i < analysis->tree.count; i++)
        is_named[i] |= is_named[analysis->tree.items[i].parent];
    analysis->part.holds = is_named;
    analysis->part.is_chosen = true;
    each_held_location (i, analysis) {
        struct paths *paths = analysis->paths[i];
        for (uint32_t id = PATH_ROOT; id < paths->count; id++)
            if (!part_holds(analysis, i, id))
                forget_path(paths, id);
        size_t kept = 0;
        instr_vec_each (use, &paths->file_uses)
            if (part_holds(analysis, i, use->path))
                paths->file_uses.items[kept++] = *use;
        paths->file_uses.count = kept;
    }
}

static void repair_spans(struct analysis *analysis, uint32_t index)
{
    struct process *process = &analysis->processes[index];
    const struct location *master =
        &analysis->locations[analysis->trace->processes[index].first_location];
    instr_vec_each (span, &process->chosen) {
        span->begin += location_shift_at(master, span->begin);
        if (span->end < UINT64_MAX)
            span->end = ticks_max(span->begin, span->end + location_shift_at(master, span->end));
        instr_vec_push(&process->counted, *span);
    }
    if (process->chosen.count == 0)
        return;
    struct span *extent = &analysis->part.extent;
    extent->begin = ticks_max(extent->begin, process->chosen.items[0].begin);
    extent->end = ticks_max(extent->end, instr_vec_last(&process->chosen).end);
}

/* The time of a master's part that lies between two times. */
static double ticks_within(const struct analysis *analysis, uint32_t index, struct span bounds)
{
    const struct location *location = &analysis->locations[index];
    double ticks = 0;
    for (uint32_t i = 1; i < location->calls.count; i++) {
        const struct call *call = &location->calls.items[i];
        instr_ticks from = ticks_max(call[-1].leave, bounds.begin),
                    to = ticks_min(call->enter, bounds.end);
        double share = from < to ? part_time_share(analysis, index, from, to) *
                                       (double)(to - from) / (double)(call->enter - call[-1].leave)
                                 : 0;
        for (uint32_t k = call[-1].slices_end; k < call->slices_end; k++)
            if (part_holds(analysis, index, location->slices.items[k].path))
                ticks += share * (double)location->slices.items[k].ticks;
        from = ticks_max(call->enter, bounds.begin);
        to = ticks_min(call->leave, bounds.end);
        if (from < to && !call->is_gap)
            ticks += part_share(analysis, index, call->path, from, to) * (double)(to - from);
    }
    return ticks;
}

/* A part lasts as long as it does on the thread that has most of it. */
static void measure(struct analysis *analysis)
{
    struct part *part = &analysis->part;
    each_held_location (i, analysis) {
        const struct location *location = &analysis->locations[i];
        if (!is_thread(analysis, i))
            continue;
        double all = 0, starting = 0;
        for (uint32_t id = PATH_ROOT; id < location->paths.count; id++) {
            const struct path *path = &location->paths.items[id];
            all += (double)(int64_t)path->time;
            if (traits_of(analysis, location, id)->time_class == METRIC_MPI_INIT_EXIT)
                starting += (double)path->time;
        }
        double idle = ticks_within(analysis, i, (struct span){0, analysis->work_begin, 1}) +
                      ticks_within(analysis, i, (struct span){analysis->work_end, UINT64_MAX, 1});
        part->ticks = fmax(part->ticks, all);
        part->work = fmax(part->work, all - idle);
        part->without_start = fmax(part->without_start, all - starting);
    }
    exchange_max_real(analysis->share.exchange, &part->ticks, 1);
    exchange_max_real(analysis->share.exchange, &part->work, 1);
    exchange_max_real(analysis->share.exchange, &part->without_start, 1);
}

void part_settle(struct analysis *analysis)
{
    struct part *part = &analysis->part;
    part->has_spans = part->is_timed;
    each_held_process (i, analysis)
        repair_spans(analysis, i);
    exchange_max(analysis->share.exchange, &part->extent.begin, 1);
    exchange_max(analysis->share.exchange, &part->extent.end, 1);
    if (part->is_chosen)
        measure(analysis);
    if (analysis->has_gaps)
        windows_weigh(analysis);
}
