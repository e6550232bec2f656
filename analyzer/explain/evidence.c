#include "analyzer/explain/evidence.h"

#include <math.h>

struct testimony {
    double *steps; /* by glimpse: how its weight differs from that of the one before */
    uint32_t hint; /* a glimpse near the latest that was sought */
};

struct witness {
    const struct analysis *analysis;
    struct testimony *testimonies; /* by location */
};

struct witness *witness_new(const struct analysis *analysis)
{
    if (analysis->stacks.frames.count == 0)
        return NULL;
    struct witness *witness = instr_alloc(1, sizeof *witness);
    witness->analysis = analysis;
    witness->testimonies =
        instr_alloc(analysis->trace->location_count, sizeof *witness->testimonies);
    return witness;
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

static void add_interval(struct witness *witness, struct point end, uint32_t opening, double weight)
{
    const struct location *location = &witness->analysis->locations[end.location];
    struct testimony *testimony = &witness->testimonies[end.location];
    uint32_t last = glimpse_after(location, end.call, testimony->hint);
    uint32_t first = testimony->hint = glimpse_after(location, opening, last);
    if (first >= last)
        return;
    if (!testimony->steps)
        testimony->steps = instr_alloc(location->glimpses.count + 1, sizeof *testimony->steps);
    testimony->steps[first] += weight;
    testimony->steps[last] -= weight;
}

void witness_add(struct witness *witness, const struct lateness *lateness, double weight)
{
    if (!witness)
        return;
    add_interval(witness, lateness->wait.cause, lateness->opening.other, weight);
    add_interval(witness, (struct point){lateness->waiter, lateness->wait.call},
                 lateness->opening.own, -weight);
}

void evidence_add(struct evidence *sum, struct evidence more)
{
    sum->excess += more.excess;
    sum->variance += more.variance;
    sum->samples += more.samples;
}

/* Samples are drawn from the whole, so a part that has nearly all of them varies little. */
bool evidence_is_significant(struct evidence part, struct evidence whole)
{
    if (part.samples < FEWEST_SAMPLES || part.excess <= 0)
        return false;
    double freedom = fmax(0, 1 - part.variance / whole.variance) + 1 / part.samples;
    return part.excess >= DEVIATIONS * sqrt(part.variance * freedom);
}

static void add_testimony(evidence_list *list, struct instr_map *index,
                          const struct location *location, const double *steps)
{
    const double ROUNDING = 1e-9;
    double weight = 0;
    instr_vec_each (glimpse, &location->glimpses) {
        weight += *steps++;
        if (fabs(weight) < ROUNDING)
            continue;
        uint32_t path = location->paths.items[glimpse->path].global;
        uint64_t *number = instr_map_slot(index, (uint64_t)path << 32 | glimpse->site);
        if (!*number || !list->items) {
            instr_vec_push(list, {.path = path, .site = glimpse->site});
            *number = list->count;
        }
        double excess = weight * glimpse->ticks;
        evidence_add(&list->items[*number - 1].evidence,
                     (struct evidence){excess, excess * excess, weight > 0});
    }
}

/* From the top down. What the callees cannot claim stays with their caller. */
static void pass_blame_down(const call_tree *tree, const struct evidence *sums, double *blame)
{
    for (uint32_t path = 0; path < tree->count; path++) {
        double claimed = 0, available = blame[path];
        for (int pass = 0; pass < 2 && available > 0; pass++) {
            for (uint32_t i = path + 1; i < tree->items[path].end; i = tree->items[i].end) {
                uint32_t host = tree->items[i].host;
                if (host == NONE || !evidence_is_significant(sums[i], sums[host]))
                    continue;
                claimed += pass == 0 ? sums[i].excess : 0;
                double given = pass == 0 ? 0 : sums[i].excess * fmin(1, available / claimed);
                blame[i] += given;
                blame[path] = fmax(0, blame[path] - given);
            }
        }
    }
}

evidence_list witness_conclude(struct witness *witness, double *blame)
{
    evidence_list list = {0};
    if (!witness)
        return list;
    const struct analysis *analysis = witness->analysis;
    struct instr_map index = {0};
    for (uint32_t i = 0; i < analysis->trace->location_count; i++) {
        if (witness->testimonies[i].steps)
            add_testimony(&list, &index, &analysis->locations[i], witness->testimonies[i].steps);
        free(witness->testimonies[i].steps);
    }
    struct evidence *sums = instr_alloc(analysis->tree.count, sizeof *sums);
    instr_vec_each (line, &list)
        evidence_add(&sums[line->path], line->evidence);
    for (size_t i = analysis->tree.count; i-- > 0;)
        if (analysis->tree.items[i].host != NONE)
            evidence_add(&sums[analysis->tree.items[i].parent], sums[i]);
    pass_blame_down(&analysis->tree, sums, blame);
    free(sums);
    instr_map_free(&index);
    free(witness->testimonies);
    free(witness);
    return list;
}
