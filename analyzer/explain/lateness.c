#include "analyzer/explain/lateness.h"

#include "analyzer/explain/intervals.h"
#include "analyzer/workers.h"

/* Alone, a batch should stay in the cache. Side by side, it should be worth starting a thread. */
enum { SMALL_BATCH = 1 << 10, LARGE_BATCH = 1 << 15 };

struct gauge {
    const struct analysis *analysis;
    struct openings openings; /* its `order` shrinks as waits are measured */
    uint32_t *remaining;      /* waits, by location */
    struct interval_index *index;
    struct interval_profile own, other;
    instr_ticks *own_by_path; /* of the united tree; zero between waits */

    /* One batch is filled while the one before is taken. */
    struct lateness_batch filling, full;
    void (*take)(void *context, const struct lateness_batch *batch);
    void *context;
};

static void measure_intervals(struct gauge *gauge, uint32_t waiter, const struct wait *wait,
                              struct opening opening)
{
    const struct analysis *analysis = gauge->analysis;
    uint32_t cause = wait->cause.location;
    struct interval own = {waiter, opening.own, wait->call, 0, NONE};
    struct interval other = {cause, opening.other, wait->cause.call, 0, NONE};
    if (opening.meeting != NONE) {
        own.settled = analysis->meetings.items[opening.meeting].settled;
    } else {
        own.settled = ticks_min(call_at(analysis, (struct point){waiter, opening.own})->leave,
                                call_at(analysis, (struct point){cause, opening.other})->leave);
        own.partner = cause;
        other.partner = waiter;
    }
    other.settled = own.settled;
    interval_measure(gauge->index, &gauge->own, &own);
    interval_measure(gauge->index, &gauge->other, &other);
}

static void compare_intervals(struct gauge *gauge, struct lateness *lateness)
{
    const struct interval_profile *own = &gauge->own, *other = &gauge->other;
    const struct location *locations = gauge->analysis->locations;
    const struct path *own_paths = locations[lateness->waiter].paths.items;
    const struct path *other_paths = locations[lateness->wait.cause.location].paths.items;
    instr_vec_each (path, &own->paths)
        gauge->own_by_path[own_paths[*path].global] = own->ticks[*path];
    instr_vec_each (path, &other->paths) {
        int64_t excess = other->ticks[*path] - gauge->own_by_path[other_paths[*path].global];
        if (excess > 0) {
            *instr_vec_add(&gauge->filling.excesses) = (struct excess){(double)excess, *path};
            lateness->working += (double)excess;
            lateness->excess_count++;
        }
    }
    instr_vec_each (path, &own->paths)
        gauge->own_by_path[own_paths[*path].global] = 0;
}

static void measure_last_wait(struct gauge *gauge, uint32_t waiter)
{
    const struct location *location = &gauge->analysis->locations[waiter];
    uint32_t index = --gauge->remaining[waiter];
    const struct wait *wait = &location->waits.items[index];
    prefetch_earlier(wait);
    prefetch_earlier(&gauge->openings.of_location[waiter][index]);
    location_prefetch_earlier(location, wait->call);
    measure_intervals(gauge, waiter, wait, gauge->openings.of_location[waiter][index]);
    *instr_vec_add(&gauge->filling.waits) = (struct lateness){
        .wait = *wait,
        .waiter = waiter,
        .path = location->calls.items[wait->call].path,
        .waiting = (double)gauge->other.waited,
        .first_wait = gauge->other.first_wait,
        .end_wait = gauge->other.end_wait,
    };
    compare_intervals(gauge, &instr_vec_last(&gauge->filling.waits));
}

static void fill_batch(struct gauge *gauge)
{
    size_t size = gauge->analysis->jobs > 1 ? LARGE_BATCH : SMALL_BATCH;
    struct lateness_batch *batch = &gauge->filling;
    batch->waits.count = batch->excesses.count = 0;
    while (gauge->openings.order.count > 0 && batch->waits.count < size &&
           batch->excesses.count < 8 * size) {
        struct wait_run *run = &instr_vec_last(&gauge->openings.order);
        measure_last_wait(gauge, run->location);
        gauge->openings.order.count -= --run->count == 0;
    }
}

static void fill_or_take(void *context, size_t index)
{
    struct gauge *gauge = context;
    /* A copy, since the other thread keeps writing beside the original. */
    struct lateness_batch full = gauge->full;
    if (index == 0)
        fill_batch(gauge);
    else
        gauge->take(gauge->context, &full);
}

void lateness_measure(const struct analysis *analysis,
                      void (*take)(void *context, const struct lateness_batch *batch),
                      void *context)
{
    struct gauge gauge = {
        .analysis = analysis,
        .openings = openings_find(analysis),
        .remaining = instr_alloc(analysis->trace->location_count, sizeof(uint32_t)),
        .index = interval_index_new(analysis),
        .own = interval_profile_new(analysis),
        .other = interval_profile_new(analysis),
        .own_by_path = instr_alloc(analysis->tree.count, sizeof(instr_ticks)),
        .take = take,
        .context = context,
    };
    for (uint32_t i = 0; i < analysis->trace->location_count; i++)
        gauge.remaining[i] = analysis->locations[i].waits.count;

    instr_vec_reserve(&gauge.filling.excesses, SMALL_BATCH);
    instr_vec_reserve(&gauge.full.excesses, SMALL_BATCH);
    for (fill_batch(&gauge); gauge.filling.waits.count > 0;) {
        struct lateness_batch spare = gauge.full;
        gauge.full = gauge.filling;
        gauge.filling = spare;
        workers_run(analysis->jobs, 2, fill_or_take, &gauge);
    }

    instr_vec_free(&gauge.filling.waits);
    instr_vec_free(&gauge.filling.excesses);
    instr_vec_free(&gauge.full.waits);
    instr_vec_free(&gauge.full.excesses);
    free(gauge.own_by_path);
    interval_profile_free(&gauge.own);
    interval_profile_free(&gauge.other);
    interval_index_free(gauge.index);
    free(gauge.remaining);
    openings_free(&gauge.openings);
}
