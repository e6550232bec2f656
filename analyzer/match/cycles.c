#include "analyzer/match/cycles.h"

static int compare_location(const void *key, const void *standstill)
{
    return INSTR_COMPARE(*(const uint32_t *)key, ((const struct standstill *)standstill)->location);
}

static size_t next_of(const struct standstill *all, size_t count, size_t at)
{
    const struct standstill *next =
        bsearch(&all[at].awaited, all, count, sizeof *all, compare_location);
    return next ? (size_t)(next - all) : at;
}

/* A link that was guessed from the times is the likeliest to be wrong. */
static void choose_on_cycle(struct standstill *all, size_t count, size_t first)
{
    size_t best = first;
    for (size_t at = next_of(all, count, first); at != first; at = next_of(all, count, at))
        if (all[at].is_strict != all[best].is_strict ? all[best].is_strict : at < best)
            best = at;
    all[best].is_chosen = true;
}

void cycles_choose(struct standstill *all, size_t count)
{
    size_t *walks = instr_alloc(count, sizeof *walks); /* 1 + the start of the one that came by */
    for (size_t start = 0; start < count; start++) {
        size_t at = start;
        for (; walks[at] == 0; at = next_of(all, count, at))
            walks[at] = start + 1;
        if (walks[at] == start + 1)
            choose_on_cycle(all, count, at);
    }
    free(walks);
}
