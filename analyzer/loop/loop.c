/* Finds the loop on one thread, and then the same steps in the other processes. */
#include "analyzer/loop/marks.h"

#include "analyzer/estimate.h"
#include "analyzer/explain/what_if.h"
#include "analyzer/part.h"

#include <math.h>

/* A loop with less of the work is not the main one. Nor is a short one that much more follows. */
static const double LEAST_SHARE = 0.05, LONGEST_END = 3;
enum { MANY_STEPS = 50 };

struct search {
    const struct analysis *analysis;
    uint32_t reference; /* the location on which the loop is looked for */
    struct beat beat;
    bool *is_named;      /* by path of the united tree, if visits are the steps */
    struct marks *marks; /* by process */
};

static uint32_t busiest_master(const struct analysis *analysis)
{
    uint32_t best = NONE;
    for (uint32_t i = 0; i < analysis->trace->location_count; i++) {
        if (is_master(analysis, i) && analysis->locations[i].facts.events > 0 &&
            (best == NONE ||
             analysis->locations[i].facts.call_count > analysis->locations[best].facts.call_count))
            best = i;
    }
    return best;
}

static void mark_process(void *context, size_t process)
{
    const struct search *search = context;
    const struct analysis *analysis = search->analysis;
    uint32_t index = analysis->trace->processes[process].first_location;
    if (analysis->trace->processes[process].location_count == 0 || !is_master(analysis, index))
        return;
    search->marks[process] = search->is_named
                                 ? marks_from_visits(analysis, index, search->is_named)
                                 : marks_from_calls(&analysis->locations[index], search->beat);
}

static void mark_all(struct search *search)
{
    analysis_run_processes(search->analysis, mark_process, search);
}

static void find_beat(struct search *search, const bool *is_allowed)
{
    if (holds_location(search->analysis, search->reference))
        search->beat = beat_find(search->analysis, search->reference, is_allowed);
    analysis_learn(search->analysis, search->reference, &search->beat, sizeof search->beat);
}

/* A function without a probe has no visits of its own, so the calls below it must tell. */
static void search_region(struct search *search, const char *region)
{
    const struct analysis *analysis = search->analysis;
    bool *is_named = instr_alloc(analysis->tree.count, sizeof *is_named), has_visits = false;
    for (uint32_t i = 0; i < analysis->tree.count; i++) {
        const struct call_path *path = &analysis->tree.items[i];
        is_named[i] = what_if_names(region, analysis, i);
        if (is_named[i] && !has_visits && path->host == NONE && path->region != NONE &&
            analysis->traits[path->region].kind != REGION_CALLER) {
            has_visits = true;
            search->beat.path = i;
        }
    }
    if (has_visits) {
        search->is_named = is_named;
    } else {
        for (uint32_t i = 1; i < analysis->tree.count; i++)
            is_named[i] |= is_named[analysis->tree.items[i].parent];
        find_beat(search, is_named);
        free(is_named);
    }
    if (search->beat.path != NONE)
        mark_all(search);
}

static bool is_main_loop(const struct analysis *analysis, const struct marks *marks)
{
    if (marks->times.count == 0)
        return false;
    instr_ticks end = instr_vec_last(&marks->times);
    double length = (double)(end - marks->times.items[0]);
    return length > LEAST_SHARE * (double)ticks_between(analysis->work_begin, analysis->work_end) &&
           (instr_vec_last(&marks->numbers) >= MANY_STEPS ||
            (double)ticks_between(end, analysis->work_end) <= LONGEST_END * length);
}

static void marks_free(struct marks *marks)
{
    instr_vec_free(&marks->times);
    instr_vec_free(&marks->numbers);
}

static void search_functions(struct search *search, struct marks *marks, uint64_t most_steps)
{
    const struct analysis *analysis = search->analysis;
    struct span extent = {0};
    uint32_t lead = visits_find_loop(analysis, search->reference, &extent);
    if (lead == NONE)
        return;
    const struct path *path = &analysis->locations[search->reference].paths.items[lead];
    search->beat.path = path->global;
    marks_add(marks, extent.begin, 0);
    marks_add(marks, extent.end, path_all_visits(path));
    bool is_main = is_main_loop(analysis, marks), wants_steps = path_all_visits(path) <= most_steps;
    if (!is_main || wants_steps)
        marks_free(marks);
    if (!is_main || !wants_steps)
        return;
    search->is_named = instr_alloc(analysis->tree.count, sizeof *search->is_named);
    search->is_named[path->global] = true;
    *marks = marks_from_visits(analysis, search->reference, search->is_named);
    if (marks->times.count > 0)
        instr_vec_last(&marks->times) = ticks_max(instr_vec_last(&marks->times), extent.end);
}

static void search_anywhere(struct search *search, uint64_t most_steps)
{
    const struct analysis *analysis = search->analysis;
    struct marks *marks = &search->marks[analysis->trace->locations[search->reference].process];
    find_beat(search, NULL);
    if (search->beat.path != NONE)
        mark_all(search);
    if (exchange_any(analysis->share.exchange, is_main_loop(analysis, marks)))
        return;
    for (uint32_t i = 0; i < analysis->trace->process_count; i++)
        marks_free(&search->marks[i]);
    if (holds_location(analysis, search->reference))
        search_functions(search, marks, most_steps);
    analysis_learn(analysis, search->reference, &search->beat, sizeof search->beat);
}

static uint64_t count_of(const struct marks *marks)
{
    return marks->times.count > 0 ? instr_vec_last(&marks->numbers) : 0;
}

static bool is_in_window(const span_list *windows, instr_ticks from, instr_ticks to)
{
    size_t at = spans_after(windows, from);
    return at < windows->count && windows->items[at].begin <= from && to <= windows->items[at].end;
}

/* The marks of the process with the most steps. The caller frees them. */
static struct marks leading_marks(const struct search *search)
{
    const struct analysis *analysis = search->analysis;
    uint32_t count = analysis->trace->process_count;
    uint64_t *steps = instr_alloc(count, sizeof *steps);
    each_held_process (i, analysis)
        steps[i] = count_of(&search->marks[i]);
    exchange_sum(analysis->share.exchange, steps, count);
    uint32_t leader = analysis->trace->locations[search->reference].process;
    for (uint32_t i = 0; i < count; i++)
        leader = steps[i] > steps[leader] ? i : leader;
    free(steps);

    struct marks marks = {0};
    const struct marks *own = &search->marks[leader];
    for (size_t i = 0; i < own->times.count; i++) {
        instr_vec_push(&marks.times, own->times.items[i]);
        instr_vec_push(&marks.numbers, own->numbers.items[i]);
    }
    exchange_broadcast_vec(analysis->share.exchange, holder_of_process(analysis, leader),
                           &marks.times);
    exchange_broadcast_vec(analysis->share.exchange, holder_of_process(analysis, leader),
                           &marks.numbers);
    return marks;
}

/* Takes over the times of the processes that show every step. */
static struct loop unite(struct search *search)
{
    const struct analysis *analysis = search->analysis;
    uint32_t count = analysis->trace->process_count;
    struct marks marks = leading_marks(search);
    struct loop loop = {count_of(&marks), search->beat.path, .process_count = count,
                        .own = instr_alloc(count, sizeof *loop.own)};
    tick_list latest = marks.times;
    if (!latest.items) {
        marks_free(&marks);
        return loop;
    }
    for (uint32_t i = 0; latest.count == loop.count + 1 && i < count; i++) {
        tick_list *own = &search->marks[i].times;
        if (own->count != latest.count || count_of(&search->marks[i]) != loop.count)
            continue;
        for (size_t k = 0; k < own->count; k++)
            latest.items[k] = ticks_max(latest.items[k], own->items[k]);
        loop.own[i] = *own;
        *own = (tick_list){0};
    }
    exchange_max(analysis->share.exchange, latest.items, latest.count);
    loop.begin = latest.items[0];
    loop.end = instr_vec_last(&latest);
    span_list windows = windows_in_common(analysis);
    for (size_t k = 1; k < latest.count; k++) {
        if (marks.numbers.items[k] == marks.numbers.items[k - 1] + 1 &&
            (!analysis->has_gaps || is_in_window(&windows, latest.items[k - 1], latest.items[k])))
            instr_vec_push(&loop.steps,
                           {latest.items[k - 1], latest.items[k], marks.numbers.items[k]});
    }
    instr_vec_free(&windows);
    marks_free(&marks);
    return loop;
}

struct loop loop_find(const struct analysis *analysis, const char *region, uint64_t most_steps)
{
    struct search search = {analysis, busiest_master(analysis), .beat.path = NONE};
    if (search.reference == NONE)
        return (struct loop){0};
    search.marks = instr_alloc(analysis->trace->process_count, sizeof *search.marks);
    if (region)
        search_region(&search, region);
    else
        search_anywhere(&search, most_steps);
    struct loop loop = unite(&search);
    for (uint32_t i = 0; i < analysis->trace->process_count; i++)
        marks_free(&search.marks[i]);
    free(search.marks);
    free(search.is_named);
    return loop;
}

void loop_free(struct loop *loop)
{
    for (uint32_t i = 0; i < loop->process_count; i++)
        instr_vec_free(&loop->own[i]);
    free(loop->own);
    instr_vec_free(&loop->steps);
    *loop = (struct loop){0};
}

double loop_ticks_outside(const struct loop *loop, const struct analysis *analysis)
{
    return (double)(ticks_between(analysis->work_begin, loop->begin) +
                    ticks_between(loop->end, analysis->work_end));
}

/* In the times of a process's events. */
static void choose(struct analysis *next, uint32_t process, const struct location *master,
                   instr_ticks from, instr_ticks to)
{
    part_choose_span(next, process, location_event_time(master, from),
                     location_event_time(master, to));
}

/* A process that begins early waits for the others by as much, and that is the doing of what came
 * before. Likewise, one that ends early waits afterwards because of these steps. */
static void choose_own(const struct location *master, struct span own, instr_ticks first_end,
                       struct span job, uint32_t process, struct analysis *next)
{
    instr_ticks lead = job.begin - own.begin, lag = job.end - own.end, from = own.begin;
    uint32_t first = calls_entered_by(master, master->calls.count, ticks_between(1, own.begin));
    const struct wait *wait = instr_vec_at(&master->waits, location_search_wait(master, first, 0));
    const struct wait *end = instr_vec_end(&master->waits);
    for (; wait != end && lead > 0; wait++) {
        instr_ticks enter = master->calls.items[wait->call].enter;
        instr_ticks ticks = ticks_min(lead, wait->ticks);
        if (enter >= ticks_min(own.end, ticks_max(first_end, job.begin)))
            break;
        choose(next, process, master, from, enter + 1);
        from = enter + ticks;
        lead -= ticks;
    }
    choose(next, process, master, from, own.end);
    for (; wait != end && lag > 0; wait++) {
        instr_ticks enter = master->calls.items[wait->call].enter;
        instr_ticks ticks = ticks_min(lag, wait->ticks);
        if (enter >= job.end)
            break;
        if (enter < own.end)
            continue;
        choose(next, process, master, enter + 1, enter + ticks);
        lag -= ticks;
    }
}

bool loop_narrow(const struct loop *loop, uint64_t *first, uint64_t *last)
{
    uint64_t from = *first == 1 ? 1 : 0, to = *last == loop->count ? loop->count : 0;
    const struct loop_step *nearest = loop->steps.items;
    instr_vec_each (step, &loop->steps) {
        bool is_inside = step->number >= *first && step->number <= *last;
        from = !from && is_inside ? step->number : from;
        to = is_inside && step->number > to ? step->number : to;
        if (llabs((long long)(step->number - *first)) <
            llabs((long long)(nearest->number - *first)))
            nearest = step;
    }
    *first = from && to ? from : nearest ? nearest->number : 1;
    *last = from && to ? to : nearest ? nearest->number : loop->count;
    return from && to;
}

static struct span span_of_steps(const struct loop *loop, uint64_t first, uint64_t last)
{
    struct span span = {loop->begin, loop->end, 1};
    instr_vec_each (step, &loop->steps) {
        span.begin = step->number == first ? step->begin : span.begin;
        span.end = step->number == last ? step->end : span.end;
    }
    return span;
}

void loop_choose(const struct loop *loop, const struct analysis *analysis, uint64_t first,
                 uint64_t last, struct analysis *next)
{
    struct span job = span_of_steps(loop, first, last);
    each_held_process (i, analysis) {
        const struct location *master =
            &analysis->locations[analysis->trace->processes[i].first_location];
        const instr_ticks *own = loop->own[i].items;
        if (own)
            choose_own(master, (struct span){own[first - 1], own[last], 1}, own[first], job, i,
                       next);
        else
            choose(next, i, master, job.begin, job.end);
    }
}
