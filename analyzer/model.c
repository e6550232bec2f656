#include "analyzer/model.h"

#include "symbols/shorten.h"
#include "trace/format/gaps.h"
#include "trace/format/unseen.h"
#include "common/text.h"

static int check_limits(const struct instr_trace *trace, struct instr_error *err)
{
    if (trace->location_count == 0)
        return instr_fail(err, trace->anchor, 0, "the trace has no locations");
    if (trace->location_count > MAX_LOCATIONS)
        return instr_fail(err, trace->anchor, 0, "more than %d locations", MAX_LOCATIONS);
    for (uint32_t i = 0; i < trace->process_count; i++) {
        if (trace->processes[i].location_count > MAX_THREADS)
            return instr_fail(err, trace->anchor, 0, "%s has more than %d threads",
                              trace->processes[i].name, MAX_THREADS);
    }
    return paths_check_limits(trace, trace->anchor, err);
}

void order_free(struct order *order)
{
    instr_vec_free(&order->stretches);
    instr_vec_free(&order->notices);
    instr_vec_free(&order->rounds);
    instr_map_free(&order->let_go);
}

struct analysis *analysis_new(const struct instr_trace *trace, unsigned jobs,
                              const struct exchange *exchange, struct instr_error *err)
{
    if (check_limits(trace, err) < 0)
        return NULL;
    struct analysis *analysis = instr_alloc(1, sizeof *analysis);
    analysis->trace = trace;
    analysis->share = share_of_trace(trace, exchange);
    analysis->jobs = jobs;
    analysis->may_have_gaps =
        trace->version >= INSTR_GAPS_VERSION && instr_trace_metadata(trace, INSTR_META_WINDOWS);
    analysis->processes = instr_alloc(trace->process_count, sizeof *analysis->processes);
    analysis->locations = instr_alloc(trace->location_count, sizeof *analysis->locations);

    analysis->paths = (struct paths **)instr_alloc(trace->location_count, sizeof *analysis->paths);
    analysis->traits = region_classify_all(trace);

    struct instr_run_span span = analysis_declared_span(analysis);
    for (uint32_t i = 0; i < trace->location_count; i++) {
        struct location *location = &analysis->locations[i];
        analysis->paths[i] = &location->paths;
        if (holds_location(analysis, i))
            paths_init(&location->paths, attribute_column(trace, trace->attribute_count));
        analysis->thread_count += is_thread(analysis, i);
        analysis->master_count += is_master(analysis, i);
        instr_lane_init(&location->lane, &span, i, trace->location_count);
    }
    return analysis;
}

static void free_location(struct location *location)
{
    paths_free(&location->paths);
    instr_lane_free(&location->lane);
    instr_vec_free(&location->calls);
    instr_vec_free(&location->slices);
    instr_vec_free(&location->mixture_of_slice);
    instr_vec_free(&location->ingredients);
    instr_vec_free(&location->glimpses);
    instr_vec_free(&location->missed);
    instr_vec_free(&location->gaps);
    instr_vec_free(&location->estimates);
    instr_vec_free(&location->links);
    instr_vec_free(&location->waits);
    instr_vec_free(&location->bookmarks);
    instr_vec_free(&location->marked_levels);
    instr_vec_free(&location->marked_tasks);
    instr_vec_free(&location->awaited);
    instr_vec_free(&location->clock_steps);
}

static void free_process(struct process *process)
{
    instr_vec_free(&process->damage);
    instr_vec_free(&process->sends);
    instr_vec_free(&process->receives);
    instr_vec_free(&process->sent);
    instr_vec_free(&process->received);
    instr_vec_free(&process->routes);
    instr_vec_free(&process->arrivals);
    instr_vec_free(&process->handoffs);
    instr_vec_free(&process->folded);
    instr_vec_free(&process->window_locks);
    instr_vec_free(&process->accesses);
    instr_vec_free(&process->held_locks);
    instr_vec_free(&process->unmatched_sends);
    instr_vec_free(&process->skipped);
    instr_vec_free(&process->chosen);
    instr_vec_free(&process->counted);
}

void analysis_forget(struct analysis *analysis, uint32_t process)
{
    const struct instr_trace_process *threads = &analysis->trace->processes[process];
    for (uint32_t i = 0; i < threads->location_count; i++) {
        free_location(&analysis->locations[threads->first_location + i]);
        analysis->locations[threads->first_location + i] = (struct location){0};
    }
    free_process(&analysis->processes[process]);
}

void analysis_free(struct analysis *analysis)
{
    if (!analysis)
        return;
    for (uint32_t i = 0; i < analysis->trace->process_count; i++)
        analysis_forget(analysis, i);
    instr_vec_free(&analysis->tree);
    programs_free(&analysis->programs);
    instr_vec_free(&analysis->meetings);
    instr_vec_free(&analysis->members);
    instr_vec_each (sequence, &analysis->sequences)
        instr_vec_free(&sequence->meetings);
    instr_vec_free(&analysis->sequences);
    instr_vec_free(&analysis->far);
    instr_vec_free(&analysis->found);
    order_free(&analysis->order);
    free(analysis->share.bounds);
    instr_vec_free(&analysis->critical_path);
    free(analysis->locations);
    free((void *)analysis->paths);
    free(analysis->processes);
    for (uint32_t i = 0; analysis->labels && i <= analysis->trace->region_count; i++)
        free(analysis->labels[i]);
    free((void *)analysis->labels);
    instr_stacks_free(&analysis->stacks);
    free(analysis->part.holds);
    free(analysis->traits);
    free(analysis);
}

const char *analysis_path_name(const struct analysis *analysis, uint32_t path)
{
    const struct call_path *node = &analysis->tree.items[path];
    return node->region == NONE ? node->program : region_of(analysis->trace, node->region)->name;
}

void analysis_label_regions(struct analysis *analysis)
{
    const struct instr_trace *trace = analysis->trace;
    const char **names = (const char **)instr_alloc(trace->region_count + 1, sizeof *names);
    for (uint32_t i = 0; i < trace->region_count; i++)
        names[i] = trace->regions[i].throttled ? trace->regions[i].name : NULL;
    instr_vec_each (path, &analysis->tree)
        if (path->region != NONE)
            names[path->region] = region_of(trace, path->region)->name;
    analysis->labels = name_labels(names, trace->region_count + 1);
    free((void *)names);
}

const char *analysis_path_label(const struct analysis *analysis, uint32_t path)
{
    uint32_t region = analysis->tree.items[path].region;
    return region == NONE ? analysis_path_name(analysis, path) : analysis->labels[region];
}

uint32_t analysis_largest_pool(const struct analysis *analysis)
{
    uint32_t workers = 0;
    for (uint32_t i = 0; i < analysis->trace->location_count; i++) {
        if (analysis->locations[i].facts.workers > workers)
            workers = analysis->locations[i].facts.workers;
    }
    return workers + 1;
}

struct instr_run_span analysis_declared_span(const struct analysis *analysis)
{
    const struct instr_trace *trace = analysis->trace;
    return (struct instr_run_span){trace->begin, trace->begin + trace->length,
                                   trace->ticks_per_second};
}

void process_fault(struct process *process, enum fault_kind kind, uint32_t location,
                   uint32_t detail, uint32_t extra)
{
    struct fault *fault = &process->facts.faults[kind];
    if (fault->count == 0)
        *fault = (struct fault){.location = location, .detail = detail, .extra = extra};
    fault->count++;
}

double *location_blend(const struct location *location, const double *by_path)
{
    if (location->ingredients.count == 0)
        return NULL;
    const struct path *paths = location->paths.items;
    double *blend = instr_alloc(location->facts.mixture_count, sizeof *blend);
    instr_vec_each (part, &location->ingredients)
        blend[part->mixture] += part->share * (by_path[paths[part->path].global] -
                                               by_path[paths[paths[part->path].host].global]);
    return blend;
}

uint32_t location_search_wait(const struct location *location, uint32_t call, uint32_t hint)
{
    /* Widen a bracket around the hint, then halve it. */
    const struct wait *waits = location->waits.items;
    size_t count = location->waits.count, low = hint, high = hint;
    for (size_t step = 1; low > 0 && waits[low - 1].call >= call; step *= 2) {
        high = low - 1;
        low = low > step ? low - step : 0;
    }
    for (size_t step = 1; high < count && waits[high].call < call; step *= 2) {
        low = high + 1;
        high = count - high > step ? high + step : count;
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (waits[middle].call < call)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t series_size(const struct instr_trace *trace, uint32_t series)
{
    if (series == world_series(trace))
        return trace->mpi_size;
    uint32_t id = series;
    if (series >= trace->comm_count)
        id = trace->windows[series - trace->comm_count].comm;
    if (id == NONE)
        return 0;
    const struct instr_trace_comm *comm = &trace->comms[id];
    if (trace->groups[comm->group].is_self)
        return 1;
    uint32_t size = trace->groups[comm->group].size;
    return comm->other_group == NONE ? size : size + trace->groups[comm->other_group].size;
}

static instr_ticks shift_at(const struct location *location, instr_ticks time, bool is_repaired)
{
    const struct clock_step *steps = location->clock_steps.items;
    size_t low = 0, high = location->clock_steps.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (steps[middle].time + (is_repaired ? steps[middle].shift : 0) <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? steps[low - 1].shift : 0;
}

instr_ticks location_shift_at(const struct location *location, instr_ticks time)
{
    return shift_at(location, time, false);
}

instr_ticks location_event_time(const struct location *location, instr_ticks time)
{
    return time - shift_at(location, time, true);
}

bool trace_lacks_messages(const struct instr_trace *trace)
{
    for (uint32_t i = 0; i < trace->note_count; i++)
        if (instr_starts_with(trace->notes[i], INSTR_UNSEEN_MESSAGES))
            return true;
    return false;
}

const struct folded_records *folded_before(struct folded_cursor *cursor, const struct operation *op)
{
    const struct process *process = &cursor->analysis->processes[cursor->process];
    uint32_t first = cursor->analysis->trace->processes[cursor->process].first_location;
    const struct call *start = op ? call_at(cursor->analysis, operation_start(*op, first)) : NULL;
    for (; cursor->next < process->folded.count; cursor->next++) {
        const struct folded_records *folded = &process->folded.items[cursor->next];
        if (start && folded->time >= start->enter + start->is_gap)
            break;
        if (folded->kind == cursor->kind)
            return &process->folded.items[cursor->next++];
    }
    return NULL;
}
