#include "analyzer/explain/lateness.h"

#include "analyzer/explain/intervals.h"
#include "common/workers.h"

#include <pthread.h>

enum {
    BATCH_SIZE = 1 << 13, /* waits; a batch stays in the cache */
    MOST_EXCESSES = 1 << 20,
    MOST_GAUGES = 4, /* more would only queue to hand their batches over */
};

/* Threads measure batches side by side, and hand them over in the order in which they got them. */
struct queue {
    const struct analysis *analysis;
    struct interval_index *index;
    void (*take)(void *context, const struct lateness_batch *batch);
    void *context;

    pthread_mutex_t mutex;
    pthread_cond_t turn_changed;
    struct openings openings; /* its `order` shrinks as waits are given out */
    uint32_t *remaining;      /* waits, by location */
    size_t tickets, turn;
};

struct gauge {
    const struct analysis *analysis;
    struct interval_index *index;
    struct interval_profile own, other;
    instr_ticks *own_by_path; /* of the united tree; zero between waits */
    uint32_t *hints;          /* by location: a wait near its last interval */
    struct lateness_batch batch;
};

/* A wait that has yet to be measured. */
struct errand {
    uint32_t location, wait;
};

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
            *instr_vec_add(&gauge->batch.excesses) = (struct excess){(double)excess, *path};
            lateness->working += (double)excess;
            lateness->excess_count++;
        }
    }
    instr_vec_each (path, &own->paths)
        gauge->own_by_path[own_paths[*path].global] = 0;
}

static void measure_wait(struct gauge *gauge, struct errand errand, const struct opening *opening)
{
    const struct location *location = &gauge->analysis->locations[errand.location];
    const struct wait *wait = &location->waits.items[errand.wait];
    prefetch_earlier(wait);
    prefetch_earlier(opening);
    location_prefetch_earlier(location, wait->call);
    gauge->own.hint = errand.wait;
    gauge->other.hint = gauge->hints[wait->cause.location];
    interval_measure_sides(gauge->index, &gauge->own, &gauge->other, errand.location, wait,
                           *opening);
    gauge->hints[errand.location] = errand.wait;
    gauge->hints[wait->cause.location] = gauge->other.hint;

    struct lateness *lateness = instr_vec_add(&gauge->batch.waits);
    *lateness = (struct lateness){
        .wait = *wait,
        .opening = *opening,
        .waiter = errand.location,
        .path = location->calls.items[wait->call].path,
        .waiting = (double)gauge->other.waited,
        .first_wait = gauge->other.first_wait,
        .end_wait = gauge->other.end_wait,
    };
    compare_intervals(gauge, lateness);
}

/* Returns how many errands there are; if any, `ticket` is their turn. */
static size_t get_errands(struct queue *queue, struct errand *errands, size_t *ticket)
{
    size_t count = 0;
    pthread_mutex_lock(&queue->mutex);
    for (; queue->openings.order.count > 0 && count < BATCH_SIZE; count++) {
        struct wait_run *run = &instr_vec_last(&queue->openings.order);
        errands[count] = (struct errand){run->location, --queue->remaining[run->location]};
        queue->openings.order.count -= --run->count == 0;
    }
    *ticket = queue->tickets++;
    pthread_mutex_unlock(&queue->mutex);
    return count;
}

/* With `is_whole`, the next ticket's turn then begins. */
static void hand_over(struct queue *queue, struct lateness_batch *batch, size_t ticket,
                      bool is_whole)
{
    pthread_mutex_lock(&queue->mutex);
    while (queue->turn != ticket)
        pthread_cond_wait(&queue->turn_changed, &queue->mutex);
    pthread_mutex_unlock(&queue->mutex);

    queue->take(queue->context, batch);
    batch->waits.count = batch->excesses.count = 0;

    pthread_mutex_lock(&queue->mutex);
    queue->turn += is_whole;
    pthread_cond_broadcast(&queue->turn_changed);
    pthread_mutex_unlock(&queue->mutex);
}

static void measure_batches(void *context, size_t number)
{
    (void)number;
    struct queue *queue = context;
    const struct analysis *analysis = queue->analysis;
    struct gauge gauge = {
        .analysis = analysis,
        .index = queue->index,
        .own = interval_profile_new(analysis),
        .other = interval_profile_new(analysis),
        .own_by_path = instr_alloc(analysis->tree.count, sizeof *gauge.own_by_path),
        .hints = instr_alloc(analysis->trace->location_count, sizeof *gauge.hints),
    };
    instr_vec_reserve(&gauge.batch.excesses, BATCH_SIZE);
    struct errand *errands = instr_alloc(BATCH_SIZE, sizeof *errands);

    for (size_t count, ticket; (count = get_errands(queue, errands, &ticket)) > 0;) {
        for (size_t i = 0; i < count; i++) {
            measure_wait(&gauge, errands[i],
                         &queue->openings.of_location[errands[i].location][errands[i].wait]);
            if (i + 1 == count || gauge.batch.excesses.count >= MOST_EXCESSES)
                hand_over(queue, &gauge.batch, ticket, i + 1 == count);
        }
    }

    free(errands);
    instr_vec_free(&gauge.batch.waits);
    instr_vec_free(&gauge.batch.excesses);
    free(gauge.hints);
    free(gauge.own_by_path);
    interval_profile_free(&gauge.own);
    interval_profile_free(&gauge.other);
}

void lateness_measure(const struct analysis *analysis,
                      void (*take)(void *context, const struct lateness_batch *batch),
                      void *context)
{
    struct queue queue = {
        .analysis = analysis,
        .index = interval_index_new(analysis),
        .take = take,
        .context = context,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .turn_changed = PTHREAD_COND_INITIALIZER,
        .openings = openings_find(analysis),
        .remaining = instr_alloc(analysis->trace->location_count, sizeof *queue.remaining),
    };
    for (uint32_t i = 0; i < analysis->trace->location_count; i++)
        queue.remaining[i] = analysis->locations[i].waits.count;
    workers_run(analysis->jobs, analysis->jobs < MOST_GAUGES ? analysis->jobs : MOST_GAUGES,
                measure_batches, &queue);
    interval_index_free(queue.index);
    free(queue.remaining);
    openings_free(&queue.openings);
}
