/* Shares the time between two calls among the functions of a script, by its samples.
 *
 * That time lies with a host: the root, or the event or stage that is open. A long gap has enough
 * samples of its own. Short ones have one or none, and if each went wholly to the function that was
 * seen, then one that takes equally long everywhere would be blamed for waits. So the short gaps
 * that lie between the same two call paths and are of similar length pool their samples. */
#include "analyzer/scan/scanner.h"

#include <math.h>

enum {
    ENOUGH_SAMPLES = 8,
    MOST_PARTS = 64, /* into which a gap is cut */
};

void scan_samples_enter(struct scanner *scanner, const struct instr_event *event, uint32_t path)
{
    struct instr_level caller = *scanner_top(scanner);
    uint64_t count = 1;
    instr_event_attribute(event, INSTR_ATTRIBUTE_POLL_COUNT, &count);
    count = count < UINT32_MAX ? count : UINT32_MAX;
    scanner_charge(scanner, event->time);
    scanner->location->paths.items[path].visits += count;
    instr_vec_push(&scanner->stack, {event->record.region, caller.anchor, path});
    if (count > 0 && caller.path != PATH_OUTSIDE && scanner->open_call_depth == 0)
        instr_vec_push(&scanner->sightings,
                       {scanner->location->calls.count, caller.path, caller.anchor, count});
}

struct pool {
    double ticks, samples;
    INSTR_VEC(struct portion {
        uint32_t function;
        double samples;
    })
    portions;
};

/* One host's part of the gap that is being looked at. */
struct gap {
    instr_ticks ticks, own_ticks; /* with and without what the samples cover */
    uint64_t samples;
    uint32_t call; /* for which this holds */
};

struct sharing {
    struct location *location;
    double share;            /* of the gap that is being rewritten, in what is analysed */
    double ticks_per_sample; /* at most */
    /* A sample makes a short gap much longer, so all below these ticks are of one length. */
    instr_ticks shortest_class;
    uint32_t *host_of;         /* by path; NONE for one that takes no part */
    struct gap *gaps;          /* by path */
    INSTR_VEC(uint32_t) hosts; /* of the gap */
    struct instr_map pool_of_key, portion_of_key;
    INSTR_VEC(struct pool) pools;
    INSTR_VEC(struct slice) slices;
};

static struct gap *gap_of(struct sharing *sharing, uint32_t host, uint32_t call)
{
    struct gap *gap = &sharing->gaps[host];
    if (gap->call != call) {
        *gap = (struct gap){.call = call};
        instr_vec_push(&sharing->hosts, host);
    }
    return gap;
}

/* Sums up the gap before `call`. Returns the end of its sightings. */
static const struct sighting *survey(struct sharing *sharing, uint32_t call, uint32_t first_slice,
                                     const struct sighting *seen, const struct sighting *end)
{
    const struct location *location = sharing->location;
    instr_vec_each (host, &sharing->hosts)
        sharing->gaps[*host].call = 0;
    sharing->hosts.count = 0;
    for (uint32_t i = first_slice; i < location->calls.items[call].slices_end; i++) {
        struct slice slice = location->slices.items[i];
        uint32_t host = sharing->host_of[slice.path];
        if (host == NONE)
            continue;
        struct gap *gap = gap_of(sharing, host, call);
        gap->ticks += slice.ticks;
        gap->own_ticks += host == slice.path ? slice.ticks : 0;
    }
    for (; seen < end && seen->call == call; seen++)
        gap_of(sharing, seen->host, call)->samples += seen->count;
    return seen;
}

static size_t pool_of(struct sharing *sharing, uint32_t host)
{
    const struct gap *gap = &sharing->gaps[host];
    const struct call *call = &sharing->location->calls.items[gap->call];
    uint64_t length_class = (uint64_t)__builtin_clzll(gap->ticks | sharing->shortest_class) / 2;
    uint64_t kind = gap->samples >= ENOUGH_SAMPLES
                        ? ~(uint64_t)gap->call
                        : length_class << 56 | (uint64_t)call[-1].path << 28 | call->path;
    uint64_t *slot = instr_map_slot(&sharing->pool_of_key, instr_hash(instr_hash(kind)) ^ host);
    if (!*slot) {
        instr_vec_push(&sharing->pools, (struct pool){0});
        *slot = sharing->pools.count;
    }
    return *slot - 1;
}

static void add_to_pool(struct sharing *sharing, const struct sighting *seen)
{
    size_t index = pool_of(sharing, seen->host);
    struct pool *pool = &sharing->pools.items[index];
    uint64_t *slot = instr_map_slot(&sharing->portion_of_key, index << 24 | seen->function);
    if (!*slot) {
        instr_vec_push(&pool->portions, {seen->function, 0});
        *slot = pool->portions.count;
    }
    pool->portions.items[*slot - 1].samples += (double)seen->count;
    pool->samples += (double)seen->count;
}

static void count_time(struct sharing *sharing, uint32_t id, double ticks)
{
    struct path *path = &sharing->location->paths.items[id];
    int64_t inside = (int64_t)(sharing->share * ticks);
    path->time += (instr_ticks)inside;
    path->time_outside += (instr_ticks)((int64_t)ticks - inside);
}

static void give(struct sharing *sharing, uint32_t path, instr_ticks ticks)
{
    count_time(sharing, path, (double)ticks);
    for (instr_ticks part; ticks > 0; ticks -= part) {
        part = ticks_min(ticks, SLICE_LIMIT);
        *instr_vec_add(&sharing->slices) = (struct slice){path, part};
    }
}

/* Where the samples cover nearly all of a gap, their own times are better than their count. */
static bool keeps_covered(const struct gap *gap)
{
    return gap->samples >= ENOUGH_SAMPLES && gap->own_ticks <= gap->ticks / 4;
}

/* The cuts begin at another place in each gap, so a function with less than a part gets its due. */
static void share_out(struct sharing *sharing, uint32_t host)
{
    const struct gap *gap = &sharing->gaps[host];
    size_t index = pool_of(sharing, host);
    const struct pool *pool = &sharing->pools.items[index];
    instr_ticks ticks = keeps_covered(gap) ? gap->own_ticks : gap->ticks, given = 0;
    double whole = fmax(pool->samples, pool->ticks / sharing->ticks_per_sample), sum = 0;
    double offset = (double)(gap->call * 0x9e3779b9u) / 0x1p32;
    instr_vec_each (portion, &pool->portions) {
        sum += portion->samples;
        double parts = floor(sum / whole * MOST_PARTS + offset);
        instr_ticks due = ticks_min(ticks, (instr_ticks)(parts / MOST_PARTS * (double)ticks));
        give(sharing, portion->function, due - given);
        given = due;
    }
    give(sharing, host, ticks - given);
}

static void rewrite_gap(struct sharing *sharing, uint32_t call, uint32_t first_slice)
{
    struct location *location = sharing->location;
    for (uint32_t i = first_slice; i < location->calls.items[call].slices_end; i++) {
        struct slice slice = location->slices.items[i];
        uint32_t host = sharing->host_of[slice.path];
        if (host == NONE || (host != slice.path && keeps_covered(&sharing->gaps[host])))
            instr_vec_push(&sharing->slices, slice);
        else
            count_time(sharing, slice.path, -(double)slice.ticks);
    }
    instr_vec_each (host, &sharing->hosts)
        share_out(sharing, *host);
    location->calls.items[call].slices_end = sharing->slices.count;
}

static void fill_pools(struct sharing *sharing, const struct sighting *seen,
                       const struct sighting *end)
{
    const struct location *location = sharing->location;
    for (uint32_t call = 1; call < location->calls.count; call++) {
        const struct sighting *next =
            survey(sharing, call, location->calls.items[call - 1].slices_end, seen, end);
        instr_vec_each (host, &sharing->hosts) {
            size_t index = pool_of(sharing, *host);
            sharing->pools.items[index].ticks += (double)sharing->gaps[*host].ticks;
        }
        for (; seen < next; seen++)
            add_to_pool(sharing, seen);
    }
}

void scan_samples_share(struct scanner *scanner)
{
    if (scanner->sightings.count == 0)
        return;
    struct location *location = scanner->location;
    struct sharing sharing = {
        .location = location,
        .ticks_per_sample =
            (double)scanner->analysis->trace->ticks_per_second / FEWEST_SAMPLES_A_SECOND,
        .shortest_class = scanner->analysis->trace->ticks_per_second / 1000 | 1,
        .host_of = instr_alloc(location->paths.count, sizeof *sharing.host_of),
        .gaps = instr_alloc(location->paths.count, sizeof *sharing.gaps),
    };
    memset(sharing.host_of, 0xff, location->paths.count * sizeof *sharing.host_of);
    instr_vec_each (seen, &scanner->sightings)
        sharing.host_of[seen->function] = sharing.host_of[seen->host] = seen->host;

    const struct sighting *seen = scanner->sightings.items, *end = seen + scanner->sightings.count;
    fill_pools(&sharing, seen, end);
    for (uint32_t call = 1, first = 0; call < location->calls.count; call++) {
        uint32_t next = location->calls.items[call].slices_end;
        seen = survey(&sharing, call, first, seen, end);
        sharing.share = scan_share(scanner, location->calls.items[call - 1].leave,
                                   location->calls.items[call].enter);
        rewrite_gap(&sharing, call, first);
        first = next;
    }
    if (sharing.slices.count >= MAX_RECORDS)
        scanner_refuse(scanner, "calls or stretches of work on one thread", MAX_RECORDS);
    location->slices.count = 0;
    instr_vec_each (slice, &sharing.slices)
        instr_vec_push(&location->slices, *slice);

    instr_vec_each (pool, &sharing.pools)
        instr_vec_free(&pool->portions);
    instr_vec_free(&sharing.pools);
    instr_vec_free(&sharing.slices);
    instr_vec_free(&sharing.hosts);
    instr_map_free(&sharing.pool_of_key);
    instr_map_free(&sharing.portion_of_key);
    free(sharing.host_of);
    free(sharing.gaps);
    instr_vec_free(&scanner->sightings);
}
