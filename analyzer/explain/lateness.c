#include "analyzer/explain/lateness.h"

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
    const struct lateness_taker *taker;
    struct interval_index *index;
    struct opening **openings;

    pthread_mutex_t mutex;
    pthread_cond_t turn_changed;
    size_t stretches, first_stretch; /* those from the second up to the first are still to come */
    uint32_t *remaining;             /* waits, by location */
    size_t tickets, turn;
};

struct gauge {
    const struct queue *queue;
    struct interval_profile profile;
    instr_ticks *own_by_path; /* of the united tree; zero between waits */
    INSTR_VEC(struct own_time {
        instr_ticks ticks;
        uint64_t path;
    })
    own; /* the waiter's */
    struct hint {
        uint32_t wait, glimpse;
    } *hints; /* by location: near its last interval */
    struct lateness_batch batch;
};

/* A wait that has yet to be measured. */
struct errand {
    uint32_t location, wait;
};

static struct gauge gauge_new(const struct queue *queue)
{
    const struct analysis *analysis = queue->analysis;
    struct gauge gauge = {
        .queue = queue,
        .profile = interval_profile_new(analysis),
        .own_by_path = instr_alloc(analysis->tree.count, sizeof *gauge.own_by_path),
        .hints = instr_alloc(analysis->trace->location_count, sizeof *gauge.hints),
    };
    instr_vec_reserve(&gauge.own, analysis->tree.count + 2);
    instr_vec_reserve(&gauge.batch.excesses, BATCH_SIZE);
    return gauge;
}

static void gauge_free(struct gauge *gauge)
{
    instr_vec_free(&gauge->batch.waits);
    instr_vec_free(&gauge->batch.excesses);
    instr_vec_free(&gauge->own);
    free(gauge->hints);
    free(gauge->own_by_path);
    interval_profile_free(&gauge->profile);
}

/* The first glimpse after `call`. Waits are far more frequent than samples, so it seldom changes.
 */
static uint32_t glimpse_after(const struct location *location, uint32_t call, uint32_t hint)
{
    const struct glimpse *glimpses = location->glimpses.items;
    uint32_t low = hint, high = hint;
    if (hint > 0 && glimpses[hint - 1].call > call)
        low = 0;
    else if (hint < location->glimpses.count && glimpses[hint].call <= call)
        high = location->glimpses.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (glimpses[middle].call <= call)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static inline struct glimpse_range glimpses_between(const struct location *location,
                                                    struct hint *hint, uint32_t from, uint32_t to)
{
    if (location->glimpses.count == 0)
        return (struct glimpse_range){0, 0};
    uint32_t end = glimpse_after(location, to, hint->glimpse);
    return (struct glimpse_range){hint->glimpse = glimpse_after(location, from, end), end};
}

/* Fills `gauge->own`, and the first half of `lateness`. */
static inline void measure_waiter(struct gauge *gauge, struct errand errand,
                                  struct lateness *lateness)
{
    const struct analysis *analysis = gauge->queue->analysis;
    const struct location *location = &analysis->locations[errand.location];
    const struct wait *wait = &location->waits.items[errand.wait];
    const struct opening *opening =
        &gauge->queue->openings[errand.location - analysis->share.band.first][errand.wait];
    prefetch_earlier(wait);
    prefetch_earlier(opening);
    location_prefetch_earlier(location, wait->call);
    struct hint *hint = &gauge->hints[errand.location];
    gauge->profile.hint = hint->wait = errand.wait;
    interval_measure_waiter(gauge->queue->index, &gauge->profile, errand.location, wait, *opening);
    gauge->own.count = 0;
    instr_vec_each (path, &gauge->profile.paths)
        gauge->own.items[gauge->own.count++] =
            (struct own_time){gauge->profile.ticks[*path], location->paths.items[*path].global};
    *lateness = (struct lateness){
        *wait, *opening, errand.location, location->calls.items[wait->call].path,
        .own_glimpses = glimpses_between(location, hint, opening->own, wait->call)};
    lateness->wait.is_ordered &= !is_let_go(analysis, (struct point){errand.location, wait->call});
}

/* A cause that the order may have passed already can pass nothing on to its own waits. */
static inline void measure_cause(struct gauge *gauge, struct lateness *lateness,
                                 const struct own_time *own, size_t count)
{
    struct point cause = lateness->wait.cause;
    const struct location *location = &gauge->queue->analysis->locations[cause.location];
    struct interval_profile *other = &gauge->profile;
    struct hint *hint = &gauge->hints[cause.location];
    other->hint = hint->wait;
    interval_measure_cause(gauge->queue->index, other, lateness->waiter, &lateness->wait,
                           lateness->opening);
    hint->wait = other->hint;
    lateness->other_glimpses =
        glimpses_between(location, hint, lateness->opening.other, cause.call);
    lateness->waiting = lateness->wait.is_ordered ? (double)other->waited : 0;
    lateness->first_wait = other->first_wait;
    lateness->end_wait = other->end_wait;

    for (size_t i = 0; i < count; i++)
        gauge->own_by_path[own[i].path] = own[i].ticks;
    instr_vec_each (path, &other->paths) {
        int64_t excess =
            other->ticks[*path] - gauge->own_by_path[location->paths.items[*path].global];
        if (excess > 0) {
            instr_vec_push(&gauge->batch.excesses, {(double)excess, *path});
            lateness->working += (double)excess;
            lateness->excess_count++;
        }
    }
    for (size_t i = 0; i < count; i++)
        gauge->own_by_path[own[i].path] = 0;
}

/* Goes backwards through the stretches. False once they are used up. */
static inline bool next_errand(struct queue *queue, struct errand *errand)
{
    for (; queue->stretches > queue->first_stretch; queue->stretches--) {
        struct stretch stretch = queue->analysis->order.stretches.items[queue->stretches - 1];
        const struct wait *waits = queue->analysis->locations[stretch.location].waits.items;
        uint32_t *remaining = &queue->remaining[stretch.location];
        if (*remaining > 0 && waits[*remaining - 1].call >= stretch.begin) {
            *errand = (struct errand){stretch.location, --*remaining};
            prefetch_earlier(&waits[*remaining]);
            return true;
        }
    }
    return false;
}

/* Returns how many errands there are; if any, `ticket` is their turn. */
static size_t get_errands(struct queue *queue, struct errand *errands, size_t *ticket)
{
    size_t count = 0;
    pthread_mutex_lock(&queue->mutex);
    while (count < BATCH_SIZE && next_errand(queue, &errands[count]))
        count++;
    *ticket = queue->tickets++;
    pthread_mutex_unlock(&queue->mutex);
    return count;
}

static void take_batch(struct gauge *gauge)
{
    gauge->queue->taker->take(gauge->queue->taker->context, &gauge->batch);
    gauge->batch.waits.count = gauge->batch.excesses.count = 0;
}

/* With `is_whole`, the next ticket's turn then begins. */
static void hand_over(struct queue *queue, struct gauge *gauge, size_t ticket, bool is_whole)
{
    pthread_mutex_lock(&queue->mutex);
    while (queue->turn != ticket)
        pthread_cond_wait(&queue->turn_changed, &queue->mutex);
    pthread_mutex_unlock(&queue->mutex);

    take_batch(gauge);

    pthread_mutex_lock(&queue->mutex);
    queue->turn += is_whole;
    pthread_cond_broadcast(&queue->turn_changed);
    pthread_mutex_unlock(&queue->mutex);
}

static void measure_batches(void *context, size_t number)
{
    (void)number;
    struct queue *queue = context;
    struct gauge gauge = gauge_new(queue);
    struct errand *errands = instr_alloc(BATCH_SIZE, sizeof *errands);
    instr_vec_reserve(&gauge.batch.waits, BATCH_SIZE);
    for (size_t count, ticket; (count = get_errands(queue, errands, &ticket)) > 0;) {
        for (size_t i = 0; i < count; i++) {
            struct lateness *lateness = &gauge.batch.waits.items[gauge.batch.waits.count++];
            measure_waiter(&gauge, errands[i], lateness);
            measure_cause(&gauge, lateness, gauge.own.items, gauge.own.count);
            if (i + 1 == count || gauge.batch.excesses.count >= MOST_EXCESSES)
                hand_over(queue, &gauge, ticket, i + 1 == count);
        }
    }
    free(errands);
    gauge_free(&gauge);
}

/* A letter is a lateness, the number of the waiter's times, those, and what the taker adds. */
static bool exchange_letters(struct gauge *gauge, struct mail *mail, bool has_more)
{
    const struct lateness_taker *taker = gauge->queue->taker;
    has_more = mail_deliver(mail, has_more);
    for (const unsigned char *at = mail->in.items; at && at < mail->in.items + mail->in.count;) {
        struct lateness lateness = *(const struct lateness *)at;
        const uint64_t *count = (const uint64_t *)(at + sizeof lateness);
        const struct own_time *own = (const struct own_time *)(count + 1);
        measure_cause(gauge, &lateness, own, *count);
        at = taker->read(taker->context, &lateness, gauge->batch.excesses.items, own + *count);
        gauge->batch.excesses.count = 0;
    }
    return has_more;
}

static void measure_round(struct queue *queue, struct gauge *gauge, struct mail *mail)
{
    for (struct errand errand; next_errand(queue, &errand);) {
        struct lateness lateness;
        measure_waiter(gauge, errand, &lateness);
        if (holds_location(queue->analysis, lateness.wait.cause.location)) {
            measure_cause(gauge, &lateness, gauge->own.items, gauge->own.count);
            instr_vec_push(&gauge->batch.waits, lateness);
            take_batch(gauge);
            continue;
        }
        int holder = holder_of(queue->analysis, lateness.wait.cause.location);
        mail_post(mail, holder, lateness);
        mail_post(mail, holder, (uint64_t)gauge->own.count);
        instr_vec_each (time, &gauge->own)
            mail_post(mail, holder, *time);
        queue->taker->post(queue->taker->context, &lateness, mail, holder);
        if (mail_is_full(mail))
            exchange_letters(gauge, mail, true);
    }
    while (exchange_letters(gauge, mail, false)) {
    }
}

/* A cause on another holder lies in an earlier round than its waiter. */
static void measure_rounds(struct queue *queue)
{
    const struct order *order = &queue->analysis->order;
    struct gauge gauge = gauge_new(queue);
    struct mail mail = mail_new(queue->analysis->share.exchange);
    for (size_t i = order->rounds.count; i-- > 0;) {
        queue->first_stretch = queue->stretches - order->rounds.items[i].stretches;
        measure_round(queue, &gauge, &mail);
    }
    mail_free(&mail);
    gauge_free(&gauge);
}

void lateness_measure(const struct analysis *analysis, const struct lateness_taker *taker)
{
    struct queue queue = {
        .analysis = analysis,
        .taker = taker,
        .index = interval_index_new(analysis),
        .openings = openings_find(analysis),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .turn_changed = PTHREAD_COND_INITIALIZER,
        .stretches = analysis->order.stretches.count,
        .remaining = instr_alloc(analysis->trace->location_count, sizeof *queue.remaining),
    };
    each_held_location (i, analysis)
        queue.remaining[i] = analysis->locations[i].waits.count;
    if (is_shared(analysis))
        measure_rounds(&queue);
    else
        workers_run(analysis->jobs, analysis->jobs < MOST_GAUGES ? analysis->jobs : MOST_GAUGES,
                    measure_batches, &queue);
    interval_index_free(queue.index);
    free(queue.remaining);
    openings_free(queue.openings);
}
