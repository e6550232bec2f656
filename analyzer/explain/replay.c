/* A call ends a fixed time after the last thing that it waited for, and work takes the time that
 * the scenario gives it. Only the SHIFT of each call's enter against the trace is kept, so a
 * scenario that changes nothing predicts exactly what was measured. */
#include "analyzer/explain/replay.h"

#include "analyzer/match/tour.h"
#include "analyzer/part.h"

#include <math.h>

static const double LOOP_SECONDS = 1e-6;

struct player {
    uint32_t link;
    double init_shift; /* of the leave of MPI_Init */
    double *blend;     /* of the slices' factors */
    double change;     /* of the time that it spends in a part */
};

struct stage {
    const struct analysis *analysis;
    const struct scenario *scenario;
    struct player *players;
    double **shifts; /* by near point; before a call is reached, what balancing adds */
    instr_ticks loop_ticks;
    bool is_of_part;
    struct tour tour;
};

static inline double difference(instr_ticks a, instr_ticks b)
{
    return (double)(int64_t)(a - b);
}

static inline double larger(double a, double b)
{
    return a > b ? a : b;
}

static inline double shift_at(const struct stage *stage, struct point point)
{
    return stage->shifts[point.location][point.call];
}

static double shift_of(void *context, struct point held)
{
    return shift_at(context, held);
}

/* When a call could go on, from its measured enter: in the trace, and in the replay. */
struct readiness {
    double measured, replayed;
};

static inline void await_link(const struct stage *stage, const struct link *link,
                              const struct call *call, struct readiness *ready)
{
    struct dependence dependence = link_dependence(stage->analysis, link);
    instr_ticks source;
    double shift;
    if (dependence.point.location != NONE) {
        source = link->time;
        shift = shift_at(stage, dependence.point);
    } else if (dependence.meeting != NONE) {
        source = stage->analysis->meetings.items[dependence.meeting].last_enter;
        shift = tour_meeting_shift(&stage->tour, dependence.meeting);
    } else {
        return;
    }
    double at = difference(ticks_min(source, call->leave), call->enter);
    ready->measured = larger(ready->measured, at);
    ready->replayed =
        call->starts_thread ? ready->measured + shift : larger(ready->replayed, at + shift);
}

static inline const struct path_change *change_at(const struct stage *stage,
                                                  const struct location *location, uint32_t path)
{
    return &stage->scenario->changes[location->paths.items[path].global];
}

/* How much longer the work before `call` takes. */
static double work_change(const struct stage *stage, const struct location *location,
                          const double *blend, uint32_t call)
{
    const struct call *next = &location->calls.items[call];
    instr_ticks gap = ticks_between(next[-1].leave, next->enter);
    if (gap <= stage->loop_ticks && change_at(stage, location, next->path)->drops_loop &&
        change_at(stage, location, next[-1].path)->drops_loop)
        return -(double)gap;
    double change = 0;
    for (uint32_t i = slices_begin(location, call); i < location->calls.items[call].slices_end;
         i++) {
        struct slice slice = location->slices.items[i];
        change += (double)slice.ticks * (change_at(stage, location, slice.path)->slice_factor - 1 +
                                         blend_at(location, blend, i));
    }
    return change;
}

/* How much of a change in the work before a call falls on the part. */
static double share_of_change(const struct stage *stage, struct point at)
{
    const struct analysis *analysis = stage->analysis;
    const struct location *location = &analysis->locations[at.location];
    const double *blend = stage->players[at.location].blend;
    double held[2] = {0, 0}, all[2] = {0, 0}; /* of the slices that stay, and that change */
    for (uint32_t i = slices_begin(location, at.call);
         analysis->part.holds && i < call_at(analysis, at)->slices_end; i++) {
        struct slice slice = location->slices.items[i];
        const struct path_change *change = change_at(stage, location, slice.path);
        bool changes =
            change->is_balanced || change->slice_factor != 1 || blend_at(location, blend, i) != 0;
        all[changes] += (double)slice.ticks;
        held[changes] += part_holds(analysis, at.location, slice.path) ? (double)slice.ticks : 0;
    }
    bool any = all[true] > 0;
    return part_gap_share(analysis, at) *
           (analysis->part.holds ? held[any] / fmax(1, all[any]) : 1);
}

/* The call has been played, and its leave has this shift. */
static void count_change(const struct stage *stage, struct point at, double shift)
{
    const struct call *call = call_at(stage->analysis, at);
    struct player *player = &stage->players[at.location];
    if (!call->starts_thread)
        player->change +=
            (shift - shift_at(stage, at)) *
            part_share(stage->analysis, at.location, call->path, call->enter, call->leave);
    if (++at.call < stage->analysis->locations[at.location].calls.count)
        player->change += (shift_at(stage, at) - shift) * share_of_change(stage, at);
}

static void play(void *context, struct stretch stretch)
{
    const struct stage *stage = context;
    const struct location *location = &stage->analysis->locations[stretch.location];
    struct player *player = &stage->players[stretch.location];
    const struct link *links = location->links.items;
    double *shifts = stage->shifts[stretch.location];
    uint32_t link = player->link;
    for (uint32_t i = stretch.begin; i < stretch.end; i++) {
        const struct call *call = &location->calls.items[i];
        const struct path_change *change = change_at(stage, location, call->path);
        struct readiness ready = {0, shifts[i]};
        bool is_free = is_let_go(stage->analysis, (struct point){stretch.location, i});
        for (; link < location->links.count && links[link].call == i; link++)
            if (!is_free)
                await_link(stage, &links[link], call, &ready);
        if (change->ignores_links && !call->starts_thread)
            ready.replayed = shifts[i];

        double length = difference(call->leave, call->enter);
        double shift = ready.replayed + (length - ready.measured) * change->call_factor - length;
        if (call->is_gap) /* each window starts as it did in the run */
            shift = 0;
        if (i == location->facts.init_call)
            player->init_shift = shift;
        if (i + 1 < location->calls.count)
            shifts[i + 1] += shift + (stage->scenario->changes_slices
                                          ? work_change(stage, location, player->blend, i + 1)
                                          : 0);
        if (stage->is_of_part)
            count_change(stage, (struct point){stretch.location, i}, shift);
    }
    player->link = link;
}

static double replayed_enter(const struct stage *stage, struct point point)
{
    return difference(call_at(stage->analysis, point)->enter, stage->analysis->begin) +
           shift_at(stage, point);
}

/* A worker that only idles until the program's end does not hold the run up. */
static struct prediction measure(const struct stage *stage)
{
    const struct analysis *analysis = stage->analysis;
    double end = 0, measured_end = 0, work_end = 0, work_begin = INFINITY;
    each_held_location (i, analysis) {
        const struct location *location = &analysis->locations[i];
        if (!is_thread(analysis, i) || location->facts.events == 0)
            continue;
        if (is_master(analysis, i)) {
            struct point last = {i, location->calls.count - 1};
            end = larger(end, replayed_enter(stage, last));
            measured_end =
                larger(measured_end, replayed_enter(stage, last) - shift_at(stage, last));
        }
        if (location->facts.finalize_call)
            work_end = larger(
                work_end, replayed_enter(stage, (struct point){i, location->facts.finalize_call}));
        if (location->facts.init_call) {
            instr_ticks leave = location->calls.items[location->facts.init_call].leave;
            work_begin =
                fmin(work_begin, difference(leave, analysis->begin) + stage->players[i].init_shift);
        }
    }
    double all[] = {end, measured_end, work_end, -work_begin};
    exchange_max_real(analysis->share.exchange, all, INSTR_COUNT(all));
    work_end = all[2];
    work_begin = -all[3];
    double run_time = (double)(analysis->end - analysis->begin) + all[0] - all[1];
    if (analysis->work_end == analysis->end)
        work_end = run_time;
    return (struct prediction){run_time, work_end - (isinf(work_begin) ? 0 : work_begin)};
}

/* A worker's time in a part lies within its master's, unless only workers have any. */
static struct prediction measure_part(const struct stage *stage)
{
    const struct analysis *analysis = stage->analysis;
    double measured[2] = {0, 0}, replayed[2] = {0, 0};
    each_held_location (i, analysis) {
        const struct paths *paths = analysis->paths[i];
        double ticks = 0;
        for (uint32_t id = PATH_ROOT; is_thread(analysis, i) && id < paths->count; id++)
            ticks += (double)(int64_t)paths->items[id].time;
        bool kind = is_master(analysis, i);
        measured[kind] = larger(measured[kind], ticks);
        replayed[kind] = larger(replayed[kind], ticks + stage->players[i].change);
    }
    exchange_max_real(analysis->share.exchange, measured, 2);
    exchange_max_real(analysis->share.exchange, replayed, 2);
    bool kind = 2 * measured[true] >= measured[false];
    double change = replayed[kind] - measured[kind];
    return (struct prediction){larger(0, analysis_ticks(analysis) + change),
                               larger(0, analysis_work(analysis) + change)};
}

static void blend_factors(const struct stage *stage)
{
    const struct analysis *analysis = stage->analysis;
    double *factors = instr_alloc(analysis->tree.count, sizeof *factors);
    for (size_t i = 0; i < analysis->tree.count; i++)
        factors[i] = stage->scenario->changes[i].slice_factor;
    each_held_location (i, analysis)
        stage->players[i].blend = location_blend(&analysis->locations[i], factors);
    free(factors);
}

struct prediction replay(const struct analysis *analysis, const struct scenario *scenario)
{
    uint32_t count = analysis->trace->location_count;
    struct stage stage = {
        .analysis = analysis,
        .scenario = scenario,
        .players = instr_alloc(count, sizeof(struct player)),
        .shifts = (double **)instr_alloc(count, sizeof(double *)),
        .loop_ticks = (instr_ticks)(LOOP_SECONDS * (double)analysis->trace->ticks_per_second),
        .is_of_part = analysis->part.has_spans || analysis->part.holds,
        .tour = {analysis, &stage, play, shift_of, NULL, NULL},
    };
    tour_prepare(&stage.tour);
    size_t calls = 0;
    each_held_location (i, analysis)
        calls += analysis->locations[i].calls.count;
    /* Written at once: reading a fresh page first would make it fault twice. */
    double *shifts = memset(bulk_alloc(calls, sizeof *shifts), 0, calls * sizeof *shifts);
    double *next = shifts;
    for (uint32_t i = 0; i < count; i++) {
        stage.shifts[i] = holds_location(analysis, i) ? next : stage.tour.far_shifts;
        next += analysis->locations[i].calls.count;
    }

    if (scenario->changes_slices)
        blend_factors(&stage);
    balance_work(analysis, scenario, stage.shifts);
    tour_take(&stage.tour);
    struct prediction prediction = stage.is_of_part ? measure_part(&stage) : measure(&stage);

    free(shifts);
    free((void *)stage.shifts);
    each_held_location (i, analysis)
        free(stage.players[i].blend);
    free(stage.players);
    tour_free(&stage.tour);
    return prediction;
}
