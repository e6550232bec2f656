#include "analyzer/explain/intervals.h"

#include <pthread.h>

enum { MIN_STRIDE = 32 };

/* A step is a call and the slices after it. Row r of `totals` sums the first r * stride steps: one
 * value for each path, then the waiting. The stride keeps that to one value for each call. */
struct interval_index {
    const struct analysis *analysis;
    pthread_mutex_t mutex;
    instr_ticks **totals; /* by location; made when the first long interval needs them */
    struct interval_profile running;
};

/* From call `from` to the enter of call `to`. */
struct interval {
    uint32_t location, from, to;
    instr_ticks settled; /* of `from` itself, only the time after this counts */
    uint32_t partner; /* met in `from`, whose wait for anyone else comes after; NONE in a meeting */
};

struct interval_profile interval_profile_new(const struct analysis *analysis)
{
    /* No location has more paths than the united tree, but for its two base paths. */
    size_t most = analysis->tree.count + 2;
    struct interval_profile profile = {.ticks = instr_alloc(most, sizeof *profile.ticks)};
    instr_vec_reserve(&profile.paths, most + 1);
    return profile;
}

void interval_profile_free(struct interval_profile *profile)
{
    free(profile->ticks);
    instr_vec_free(&profile->paths);
}

struct interval_index *interval_index_new(const struct analysis *analysis)
{
    struct interval_index *index = instr_alloc(1, sizeof *index);
    index->analysis = analysis;
    pthread_mutex_init(&index->mutex, NULL);
    index->totals = instr_alloc(analysis->trace->location_count, sizeof *index->totals);
    index->running = interval_profile_new(analysis);
    return index;
}

void interval_index_free(struct interval_index *index)
{
    for (uint32_t i = 0; i < index->analysis->trace->location_count; i++)
        free(index->totals[i]);
    free(index->totals);
    pthread_mutex_destroy(&index->mutex);
    interval_profile_free(&index->running);
    free(index);
}

static inline void clear(struct interval_profile *profile)
{
    for (size_t i = 0; i < profile->paths.count; i++)
        profile->ticks[profile->paths.items[i]] = 0;
    profile->paths.count = 0;
    profile->waited = 0;
}

static inline void add(struct interval_profile *profile, uint32_t path, instr_ticks ticks)
{
    /* Whether a path is new is hard to predict, so it is listed without a branch. */
    instr_ticks before = profile->ticks[path];
    profile->paths.items[profile->paths.count] = path;
    profile->paths.count += (before == 0) & (ticks != 0);
    profile->ticks[path] = before + ticks;
}

static inline void add_slices(struct interval_profile *profile, const struct location *location,
                              uint32_t first_call, uint32_t last_call)
{
    uint32_t end = location->calls.items[last_call].slices_end;
    for (uint32_t i = location->calls.items[first_call].slices_end; i < end; i++)
        add(profile, location->slices.items[i].path, location->slices.items[i].ticks);
}

/* `wait` is the first at or after `from`. Returns the first at or after `to`. */
static inline uint32_t add_steps(struct interval_profile *profile, const struct location *location,
                                 uint32_t from, uint32_t to, uint32_t wait)
{
    for (uint32_t i = from; i < to; i++) {
        const struct call *call = &location->calls.items[i];
        instr_ticks waited = 0;
        if (wait < location->waits.count && location->waits.items[wait].call == i) {
            waited = location->waits.items[wait].is_traced ? location->waits.items[wait].ticks : 0;
            wait++;
        }
        profile->waited += waited;
        add(profile, call->path, (call->leave - call->enter - waited));
    }
    add_slices(profile, location, from, to);
    return wait;
}

static uint32_t stride_of(const struct location *location)
{
    return location->paths.count > MIN_STRIDE ? location->paths.count : MIN_STRIDE;
}

static instr_ticks *make_totals(struct interval_profile *running, const struct location *location)
{
    size_t width = location->paths.count + 1, stride = stride_of(location);
    size_t rows = (location->calls.count - 1) / stride + 1;
    instr_ticks *totals = instr_alloc(rows * width, sizeof *totals);
    clear(running);
    uint32_t wait = 0;
    for (size_t row = 1; row < rows; row++) {
        wait = add_steps(running, location, (row - 1) * stride, row * stride, wait);
        memcpy(totals + row * width, running->ticks, (width - 1) * sizeof *totals);
        totals[row * width + width - 1] = running->waited;
    }
    return totals;
}

__attribute__((noinline)) static uint32_t add_many_steps(struct interval_index *index,
                                                         struct interval_profile *profile,
                                                         uint32_t id, uint32_t from, uint32_t to)
{
    const struct location *location = &index->analysis->locations[id];
    pthread_mutex_lock(&index->mutex);
    if (!index->totals[id])
        index->totals[id] = make_totals(&index->running, location);
    pthread_mutex_unlock(&index->mutex);
    size_t width = location->paths.count + 1, stride = stride_of(location);
    size_t first_row = (from + stride - 1) / stride, last_row = to / stride;
    const instr_ticks *first = index->totals[id] + first_row * width;
    const instr_ticks *last = index->totals[id] + last_row * width;
    for (size_t path = 0; path + 1 < width; path++)
        add(profile, path, last[path] - first[path]);
    profile->waited += last[width - 1] - first[width - 1];

    uint32_t wait = add_steps(profile, location, from, first_row * stride, profile->first_wait);
    wait = location_wait_index(location, last_row * stride, wait);
    return add_steps(profile, location, last_row * stride, to, wait);
}

/* `next_wait` is the first after the opening call. */
static void add_opening(struct interval_profile *profile, const struct location *location,
                        const struct interval *interval, uint32_t next_wait)
{
    const struct call *call = &location->calls.items[interval->from];
    instr_ticks rest = ticks_between(ticks_max(interval->settled, call->enter), call->leave);
    const struct wait *wait = next_wait > 0 ? &location->waits.items[next_wait - 1] : NULL;
    if (interval->partner != NONE && wait && wait->call == interval->from && wait->is_traced) {
        if (wait->cause.location != interval->partner) {
            /* A call such as MPI_Sendrecv first meets one location, then waits for another. */
            profile->first_wait--;
            profile->waited += wait->ticks;
            rest = ticks_between(wait->ticks, rest);
        } else if (wait->metric == METRIC_LATE_RECEIVER) {
            rest = 0; /* as in Scalasca, a send that blocked is in step until its very end */
        }
    }
    add(profile, call->path, rest);
}

static void interval_measure(struct interval_index *index, struct interval_profile *profile,
                             const struct interval *interval)
{
    uint32_t from = interval->from, to = interval->to;
    clear(profile);
    profile->first_wait = profile->end_wait = 0;
    if (from >= to)
        return;
    const struct location *location = &index->analysis->locations[interval->location];
    profile->hint = profile->first_wait = location_wait_index(location, from + 1, profile->hint);
    add_slices(profile, location, from, from + 1);
    if (to - from > 2 * stride_of(location))
        profile->end_wait = add_many_steps(index, profile, interval->location, from + 1, to);
    else
        profile->end_wait = add_steps(profile, location, from + 1, to, profile->first_wait);
    add_opening(profile, location, interval, profile->hint);
}

void interval_measure_waiter(struct interval_index *index, struct interval_profile *profile,
                             uint32_t waiter, const struct wait *wait, struct opening opening)
{
    interval_measure(index, profile,
                     &(struct interval){waiter, opening.own, wait->call, opening.settled,
                                        opening.is_meeting ? NONE : wait->cause.location});
}

void interval_measure_cause(struct interval_index *index, struct interval_profile *profile,
                            uint32_t waiter, const struct wait *wait, struct opening opening)
{
    interval_measure(index, profile,
                     &(struct interval){wait->cause.location, opening.other, wait->cause.call,
                                        opening.settled, opening.is_meeting ? NONE : waiter});
}
