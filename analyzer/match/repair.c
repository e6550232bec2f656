/* A controlled logical clock. Forward, a call that ends too early is moved, and its location's
 * later times with it, by a shift that slowly fades. Backward, the jump is spread over the time
 * before it, as far as the calls that others depend on can give way. */
#include "analyzer/match/tour.h"

#include "analyzer/part.h"

#include <math.h>

/* Of a stretch's length: how much of a shift fades over it, and how much of a jump it takes up. */
static const double FADE = 1e-5, RAMP = 0.01;
static const double MINIMUM_LATENCY_SECONDS = 1e-6;

struct shift {
    instr_ticks enter, leave;
    instr_ticks slack; /* how much later yet the enter may be */
};

struct clock {
    struct shift *shifts; /* by call */
    uint32_t done, link;
};

struct repair {
    struct analysis *analysis;
    struct clock *clocks;
    struct tour tour;
    instr_ticks latency;
};

static struct shift *shift_at(const struct repair *repair, struct point point)
{
    return &repair->clocks[point.location].shifts[point.call];
}

static instr_ticks new_enter(const struct repair *repair, struct point point)
{
    return call_at(repair->analysis, point)->enter + shift_at(repair, point)->enter;
}

static double shift_of(void *context, struct point held)
{
    return (double)shift_at(context, held)->enter;
}

static void obey_link(const struct repair *repair, const struct link *link, const struct call *call,
                      struct shift *shift)
{
    struct dependence dependence = link_dependence(repair->analysis, link);
    instr_ticks earliest = 0, source = 0;
    if (dependence.meeting != NONE) {
        source = repair->analysis->meetings.items[dependence.meeting].last_enter;
        earliest = source + (instr_ticks)tour_meeting_shift(&repair->tour, dependence.meeting);
    } else if (dependence.point.location != NONE) {
        instr_ticks source_shift =
            holds_location(repair->analysis, dependence.point.location)
                ? shift_at(repair, dependence.point)->enter
                : (instr_ticks)repair->tour.far_shifts[dependence.point.call];
        source = link->time;
        earliest = (dependence.is_strict ? source : ticks_min(source, call->leave)) + source_shift;
        if (call->starts_thread)
            shift->enter = shift->leave = ticks_max(shift->enter, source_shift);
    }
    /* A call that was faster must stay so, or the shifts of a quick exchange grow without end. */
    instr_ticks latency =
        source > call->leave ? repair->latency : ticks_min(repair->latency, call->leave - source);
    if (earliest > call->leave + shift->leave)
        shift->leave = earliest - call->leave + (dependence.is_strict ? latency : 0);
}

static void shift_forward(void *context, struct stretch stretch)
{
    const struct repair *repair = context;
    const struct location *location = &repair->analysis->locations[stretch.location];
    struct clock *clock = &repair->clocks[stretch.location];
    for (; clock->done < stretch.end; clock->done++) {
        const struct call *call = &location->calls.items[clock->done];
        struct shift *shift = &clock->shifts[clock->done];
        shift->leave = shift->enter;
        shift->slack = UINT64_MAX;
        for (; clock->link < location->links.count &&
               location->links.items[clock->link].call == clock->done;
             clock->link++)
            if (!is_let_go(repair->analysis, (struct point){stretch.location, clock->done}))
                obey_link(repair, &location->links.items[clock->link], call, shift);
        if (clock->done + 1 < location->calls.count)
            shift[1].enter =
                ticks_between(FADE * (double)(call[1].enter - call->leave), shift->leave);
    }
}

static void limit_slack(const struct repair *repair, struct point source, instr_ticks leave)
{
    struct shift *shift = shift_at(repair, source);
    shift->slack = ticks_min(shift->slack, ticks_between(new_enter(repair, source), leave));
}

/* A call, or all members of a spread meeting, must be entered by `leave`. */
struct deadline {
    struct point at; /* on location NONE for a meeting */
    struct meeting_name meeting;
    instr_ticks leave;
};

/* `first_leaves` is by meeting. */
static bool meet_deadlines(const struct repair *repair, struct mail *mail,
                           instr_ticks *first_leaves, bool has_more)
{
    has_more = mail_deliver(mail, has_more);
    mail_each (const struct deadline, deadline, mail) {
        uint32_t index = deadline->at.location == NONE
                             ? meeting_named(repair->analysis, deadline->meeting)
                             : NONE;
        if (deadline->at.location != NONE)
            limit_slack(repair, deadline->at, deadline->leave);
        else if (index != NONE)
            first_leaves[index] = ticks_min(first_leaves[index], deadline->leave);
    }
    return has_more;
}

static void set_deadlines(const struct repair *repair, uint32_t index, struct mail *mail,
                          instr_ticks *first_leaves)
{
    const struct analysis *analysis = repair->analysis;
    instr_vec_each (link, &analysis->locations[index].links) {
        struct point at = {index, link->call};
        instr_ticks leave = call_at(analysis, at)->leave + shift_at(repair, at)->leave;
        struct dependence dependence = link_dependence(analysis, link);
        struct point source = true_point(analysis, dependence.point);
        if (dependence.meeting != NONE)
            first_leaves[dependence.meeting] = ticks_min(first_leaves[dependence.meeting], leave);
        else if (source.location != index && holds_location(analysis, source.location))
            limit_slack(repair, source, leave);
        else if (source.location != index && source.location != NONE)
            mail_post(mail, holder_of(analysis, source.location),
                      (struct deadline){source, .leave = leave});
        if (mail_is_full(mail))
            meet_deadlines(repair, mail, first_leaves, true);
    }
}

static void find_slack(const struct repair *repair)
{
    const struct analysis *analysis = repair->analysis;
    const struct meeting *meetings = analysis->meetings.items;
    size_t count = analysis->meetings.count;
    instr_ticks *first_leaves =
        memset(instr_alloc(count, sizeof *first_leaves), 0xff, count * sizeof *first_leaves);
    struct mail mail = mail_new(analysis->share.exchange);
    each_held_location (i, analysis)
        set_deadlines(repair, i, &mail, first_leaves);
    for (size_t i = 0; i < count; i++) {
        if (!meetings[i].is_spread || first_leaves[i] == UINT64_MAX)
            continue;
        each_meeting_holder (holder, analysis, &meetings[i])
            mail_post(&mail, holder,
                      (struct deadline){{NONE, 0}, meetings[i].name, first_leaves[i]});
        if (mail_is_full(&mail))
            meet_deadlines(repair, &mail, first_leaves, true);
    }
    while (meet_deadlines(repair, &mail, first_leaves, false)) {
    }
    for (size_t i = 0; i < count; i++)
        for (uint32_t k = 0; first_leaves[i] < UINT64_MAX && k < meetings[i].held; k++)
            limit_slack(repair, member_of(analysis, &meetings[i], k)->start, first_leaves[i]);
    mail_free(&mail);
    free(first_leaves);
}

static instr_ticks ramp_down(instr_ticks shift, instr_ticks length)
{
    return ticks_between(RAMP * (double)length, shift);
}

static void spread_backward(const struct location *location, struct shift *shifts)
{
    const struct call *calls = location->calls.items;
    for (size_t i = location->calls.count - 1; i-- > 0;) {
        struct shift *shift = &shifts[i];
        instr_ticks wanted = ramp_down(shift[1].enter, calls[i + 1].enter - calls[i].leave);
        shift->leave = ticks_max(shift->leave, wanted);
        wanted = ramp_down(shift->leave, calls[i].leave - calls[i].enter);
        shift->enter += ticks_min(ticks_between(shift->enter, wanted), shift->slack);
    }
}

/* Adds to a path's time, as far as the part holds the stretch that ended at `end` in the trace. */
static void lengthen(struct analysis *analysis, uint32_t index, uint32_t path, instr_ticks end,
                     instr_ticks change)
{
    if (part_holds(analysis, index, path) &&
        (!analysis->part.is_timed ||
         spans_share(&process_of(analysis, index)->chosen, end, end) > 0))
        analysis->locations[index].paths.items[path].time += change;
}

static void stretch_slices(struct analysis *analysis, struct point at, instr_ticks end,
                           double factor)
{
    struct location *location = &analysis->locations[at.location];
    for (uint32_t i = slices_begin(location, at.call); i < call_at(analysis, at)->slices_end; i++) {
        struct slice *slice = &location->slices.items[i];
        instr_ticks stretched = (instr_ticks)fmin(round(factor * slice->ticks), 2.0 * SLICE_LIMIT);
        lengthen(analysis, at.location, slice->path, end, stretched - slice->ticks);
        slice->ticks = stretched;
    }
}

/* For those who read the events again. A change of less than a hundredth is not worth keeping. */
static void note_step(struct location *location, struct clock_step step)
{
    instr_ticks last =
        location->clock_steps.count ? instr_vec_last(&location->clock_steps).shift : 0;
    if (ticks_between(last, step.shift) + ticks_between(step.shift, last) > last / 100)
        instr_vec_push(&location->clock_steps, step);
}

static instr_ticks apply_shifts(struct analysis *analysis, uint32_t index,
                                const struct shift *shifts)
{
    struct location *location = &analysis->locations[index];
    instr_ticks largest = 0, old_leave = 0;
    for (size_t i = 0; i < location->calls.count; i++) {
        struct call *call = &location->calls.items[i];
        instr_ticks old_gap = call->enter - old_leave;
        old_leave = call->leave;
        call->enter += shifts[i].enter;
        call->leave += shifts[i].leave;
        lengthen(analysis, index, call->path, old_leave, shifts[i].leave - shifts[i].enter);
        if (i > 0 && old_gap > 0 && !call->starts_thread && shifts[i].enter != shifts[i - 1].leave)
            stretch_slices(analysis, (struct point){index, i}, call->enter - shifts[i].enter,
                           (double)(call->enter - call[-1].leave) / (double)old_gap);
        largest = ticks_max(largest, shifts[i].leave);
        note_step(location, (struct clock_step){call->enter, shifts[i].leave});
    }
    return largest;
}

void repair_clocks(struct analysis *analysis)
{
    uint32_t count = analysis->trace->location_count;
    struct repair repair = {
        .analysis = analysis,
        .clocks = instr_alloc(count, sizeof *repair.clocks),
        .tour = {analysis, &repair, shift_forward, shift_of, NULL, NULL},
        .latency = MINIMUM_LATENCY_SECONDS * (double)analysis->trace->ticks_per_second,
    };
    each_held_location (i, analysis)
        repair.clocks[i].shifts =
            bulk_alloc(analysis->locations[i].calls.count, sizeof(struct shift));
    tour_prepare(&repair.tour);
    tour_take(&repair.tour);
    tour_free(&repair.tour);
    find_slack(&repair);
    each_held_location (i, analysis) {
        spread_backward(&analysis->locations[i], repair.clocks[i].shifts);
        instr_ticks largest = apply_shifts(analysis, i, repair.clocks[i].shifts);
        analysis->largest_shift = ticks_max(analysis->largest_shift, largest);
        free(repair.clocks[i].shifts);
    }
    exchange_max(analysis->share.exchange, &analysis->largest_shift, 1);
    order_free(&analysis->order);
    free(repair.clocks);
}
