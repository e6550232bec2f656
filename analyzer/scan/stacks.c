/* Notes the host of each call-stack sample, and at the end gives the hosts' slices their mixtures.
 *
 * A long slice has enough samples of its own. Shorter ones pool theirs: with those of similar
 * length between the same two call paths, or failing that with ever less similar ones. */
#include "analyzer/scan/scanner.h"
#include "result/stacks.h"

#include <math.h>

enum likeness { SAME_SLICE, SAME_LENGTH, SAME_CALLS, SAME_HOST, LIKENESS_COUNT };

static const uint64_t enough_samples[LIKENESS_COUNT] = {64, 16, 16, 1};

void scan_stacks_begin(struct scanner *scanner)
{
    if (instr_stacks_read(&scanner->analysis->stacks, scanner->index, &scanner->stacks, NULL) < 0)
        scanner->scan->process->facts.has_damaged_stacks = true;
    scanner->next_stack_time = scanner->stacks.count ? scanner->stacks.items->time : UINT64_MAX;
}

void scan_stacks_until(struct scanner *scanner, instr_ticks time)
{
    struct location *location = scanner->location;
    uint32_t host = scanner->open_call_depth || scanner->gap.is_open ? PATH_OUTSIDE
                                                                     : scanner_top(scanner)->path;
    for (size_t next; (next = location->glimpses.count) < scanner->stacks.count;) {
        const struct instr_stack_sample *sample = &scanner->stacks.items[next];
        scanner->next_stack_time = sample->time;
        if (sample->time >= time)
            return;
        bool counts = sample->time >= scanner->first_time &&
                      !(sample->flags & INSTR_SAMPLE_IN_SCRIPT) &&
                      scan_share(scanner, sample->time, sample->time) > 0;
        instr_vec_push(&location->glimpses,
                       {.call = location->calls.count, .path = counts ? host : PATH_OUTSIDE});
    }
    scanner->next_stack_time = UINT64_MAX;
}

struct pool {
    uint32_t host;
    double ticks, unblocked_ticks; /* of its slices; of those that surely hold no blocking */
    double running, runnable;      /* by its samples: on a core; that, or waiting for one */
    double shared;                 /* the part of `ticks` that the samples stand for */
};

/* A sample that tells of its host. */
struct seen {
    uint32_t host, slice, pool;
    double runnable;
};

struct pooling {
    struct location *location;
    const instr_stack_samples *samples;
    INSTR_VEC(struct seen) seen;  /* one for each glimpse */
    bool *is_host;                /* by path */
    struct instr_map pool_of_key; /* 1 + its index */
    INSTR_VEC(struct pool) pools;
};

static uint32_t find_slice(const struct location *location, uint32_t call, uint32_t host)
{
    for (uint32_t i = slices_begin(location, call); i < location->calls.items[call].slices_end; i++)
        if (location->slices.items[i].path == host)
            return i;
    return NONE;
}

/* Unless the thread has blocked, it could have run ever since the previous sample or call. */
static double runnable_before(const struct instr_stack_sample *sample, bool is_first,
                              const struct call *previous, double running)
{
    if (is_first || sample->flags & INSTR_SAMPLE_HAS_BLOCKED)
        return running;
    return fmax(running,
                (double)ticks_between(ticks_max(sample[-1].time, previous->leave), sample->time));
}

/* Turns the glimpses' hosts into the paths below them, and drops those that tell nothing. */
static void place_glimpses(struct scanner *scanner, struct pooling *pooling)
{
    const struct analysis *analysis = scanner->analysis;
    struct location *location = scanner->location;
    struct stack_placer placer = {analysis->trace, analysis->traits, &analysis->stacks,
                                  .paths = &location->paths};
    double ticks_per_microsecond = (double)analysis->trace->ticks_per_second / 1e6;
    struct instr_map slices = {0};
    for (size_t i = 0; i < location->glimpses.count; i++) {
        struct glimpse glimpse = location->glimpses.items[i];
        const struct instr_stack_sample *sample = &scanner->stacks.items[i];
        uint32_t host = glimpse.path;
        uint64_t *slice = instr_map_slot(&slices, (uint64_t)glimpse.call << 32 | host);
        *slice = *slice ? *slice : 1 + (uint64_t)find_slice(location, glimpse.call, host);
        struct stack_place place =
            stack_place(&placer, *slice > NONE ? PATH_OUTSIDE : host, sample->frame);
        if (place.path == NONE)
            continue;
        double running = fmax(1, sample->microseconds * ticks_per_microsecond);
        location->glimpses.items[pooling->seen.count] =
            (struct glimpse){glimpse.call, place.path, place.site, (float)running};
        location->paths.items[place.path].samples++;
        instr_vec_push(
            &pooling->seen,
            {host, *slice - 1, NONE,
             runnable_before(sample, i == 0, &location->calls.items[glimpse.call - 1], running)});
    }
    location->glimpses.count = pooling->seen.count;
    instr_map_free(&slices);
    stack_placer_free(&placer);
}

/* Lengths are alike within a factor of 1.5 or less. */
static uint64_t key_of(const struct location *location, enum likeness likeness, uint32_t call,
                       uint32_t index)
{
    struct slice slice = location->slices.items[index];
    const struct call *next = &location->calls.items[call];
    unsigned bits = 63 - (unsigned)__builtin_clzll(slice.ticks | 2);
    uint64_t calls = (uint64_t)next[-1].path << 28 | next->path;
    uint64_t length = 2 * bits + (slice.ticks >> (bits - 1) & 1);
    const uint64_t keys[] = {index, length << 56 | calls, calls, 0};
    return instr_hash(instr_hash(keys[likeness]) ^ ((uint64_t)likeness << 32 | slice.path));
}

static void form_pools(struct pooling *pooling, enum likeness likeness)
{
    const struct location *location = pooling->location;
    struct instr_map counts = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < pooling->seen.count; i++) {
            struct seen *seen = &pooling->seen.items[i];
            if (seen->pool != NONE)
                continue;
            uint64_t key =
                key_of(location, likeness, location->glimpses.items[i].call, seen->slice);
            uint64_t *count = instr_map_slot(&counts, key);
            *count += pass == 0;
            if (pass == 0 || *count < enough_samples[likeness])
                continue;
            uint64_t *number = instr_map_slot(&pooling->pool_of_key, key);
            if (!*number) {
                instr_vec_push(&pooling->pools, {.host = seen->host});
                *number = pooling->pools.count;
            }
            struct pool *pool = &pooling->pools.items[seen->pool = *number - 1];
            pool->running += location->glimpses.items[i].ticks;
            pool->runnable += seen->runnable;
            pooling->is_host[seen->host] = true;
        }
    }
    instr_map_free(&counts);
}

/* Whether the thread may have blocked between two times. `*next` is the first sample after the
 * previous such stretch began. */
static bool may_have_blocked(const instr_stack_samples *samples, size_t *next, instr_ticks from,
                             instr_ticks to)
{
    while (*next < samples->count && samples->items[*next].time <= from)
        ++*next;
    for (size_t i = *next; i < samples->count; i++) {
        if (samples->items[i].flags & INSTR_SAMPLE_HAS_BLOCKED)
            return true;
        if (samples->items[i].time >= to)
            return false;
    }
    return true;
}

static uint32_t mixture_for(const struct pooling *pooling, uint32_t call, uint32_t slice)
{
    if (!pooling->is_host[pooling->location->slices.items[slice].path])
        return 0;
    for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++) {
        const uint64_t *number =
            instr_map_find(&pooling->pool_of_key, key_of(pooling->location, likeness, call, slice));
        if (number)
            return (uint32_t)*number;
    }
    return 0;
}

static void add_slices(const struct scanner *scanner, struct pooling *pooling)
{
    struct location *location = pooling->location;
    instr_vec_resize(&location->mixture_of_slice, location->slices.count);
    size_t next = 0;
    for (uint32_t call = 1; call < location->calls.count; call++) {
        const struct call *after = &location->calls.items[call];
        bool is_unblocked =
            !may_have_blocked(pooling->samples, &next, after[-1].leave, after->enter);
        double share = scan_share(scanner, after[-1].leave, after->enter);
        for (uint32_t i = after[-1].slices_end; share > 0 && i < after->slices_end; i++) {
            uint32_t mixture = location->mixture_of_slice.items[i] = mixture_for(pooling, call, i);
            if (!mixture)
                continue;
            struct pool *pool = &pooling->pools.items[mixture - 1];
            double ticks = share * (double)location->slices.items[i].ticks;
            pool->ticks += ticks;
            pool->unblocked_ticks += is_unblocked ? ticks : 0;
        }
    }
}

/* Time in which the thread may have been blocked stays with the host. */
static void mix(struct pooling *pooling)
{
    struct location *location = pooling->location;
    instr_vec_each (pool, &pooling->pools)
        pool->shared = fmin(pool->ticks, fmax(pool->unblocked_ticks, pool->runnable));
    struct instr_map known = {0};
    for (size_t i = 0; i < pooling->seen.count; i++) {
        uint32_t index = pooling->seen.items[i].pool;
        const struct pool *pool = &pooling->pools.items[index];
        struct glimpse *glimpse = &location->glimpses.items[i];
        double ticks = glimpse->ticks * pool->shared / pool->running;
        glimpse->ticks = (float)ticks;
        if (glimpse->path == pool->host)
            continue;
        paths_share(&location->paths, pool->host, glimpse->path, ticks);
        uint64_t *number = instr_map_slot(&known, (uint64_t)index << 32 | glimpse->path);
        if (!*number) {
            instr_vec_push(&location->ingredients, {index + 1, glimpse->path, 0});
            *number = location->ingredients.count;
        }
        location->ingredients.items[*number - 1].share += ticks / fmax(1, pool->ticks);
    }
    location->facts.mixture_count = pooling->pools.count + 1;
    instr_map_free(&known);
}

void scan_stacks_share(struct scanner *scanner)
{
    struct pooling pooling = {scanner->location, .samples = &scanner->stacks};
    place_glimpses(scanner, &pooling);
    if (pooling.seen.count > 0) {
        pooling.is_host = instr_alloc(scanner->location->paths.count, sizeof *pooling.is_host);
        for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++)
            form_pools(&pooling, likeness);
        add_slices(scanner, &pooling);
        mix(&pooling);
    }
    free(pooling.is_host);
    instr_vec_free(&pooling.seen);
    instr_vec_free(&pooling.pools);
    instr_map_free(&pooling.pool_of_key);
    instr_vec_free(&scanner->stacks);
}
