/* Steps that functions show: those that the user names, and those of a loop without any calls. */
#include "analyzer/loop/marks.h"

#include "trace/read/walk.h"

/* A path with all below it. */
struct subtree {
    double ticks;
    instr_ticks first, last;
    bool repeats; /* it, or a path above it */
};

static struct subtree *measure_subtrees(const struct analysis *analysis,
                                        const struct location *location)
{
    const struct path *paths = location->paths.items;
    struct subtree *all = instr_alloc(location->paths.count, sizeof *all);
    for (uint32_t i = PATH_ROOT; i < location->paths.count; i++) {
        bool is_probed = traits_of(analysis, location, i)->kind != REGION_CALLER && !paths[i].host;
        all[i] = (struct subtree){(double)(int64_t)(paths[i].time + paths[i].time_outside),
                                  paths[i].last ? paths[i].first : UINT64_MAX, paths[i].last,
                                  i > PATH_ROOT &&
                                      (all[paths[i].parent].repeats ||
                                       (is_probed && path_all_visits(&paths[i]) >= FEWEST_STEPS))};
    }
    for (uint32_t i = location->paths.count; i-- > PATH_ROOT + 1;) {
        struct subtree *parent = &all[paths[i].parent];
        parent->ticks += all[i].ticks;
        parent->first = ticks_min(parent->first, all[i].first);
        parent->last = ticks_max(parent->last, all[i].last);
    }
    return all;
}

/* The loop is around the outermost function that repeats and takes the most time. */
uint32_t visits_find_loop(const struct analysis *analysis, uint32_t index, struct span *extent)
{
    const struct location *location = &analysis->locations[index];
    const struct path *paths = location->paths.items;
    struct subtree *all = measure_subtrees(analysis, location);
    uint32_t largest = NONE;
    for (uint32_t i = PATH_ROOT + 1; i < location->paths.count; i++) {
        if (all[i].repeats && !all[paths[i].parent].repeats && all[i].last > 0 &&
            paths[i].region < analysis->trace->region_count &&
            region_is_user_code(region_of(analysis->trace, paths[i].region)) &&
            (largest == NONE || all[i].ticks > all[largest].ticks))
            largest = i;
    }
    uint32_t lead = largest;
    for (uint32_t i = PATH_ROOT + 1; largest != NONE && i < location->paths.count; i++) {
        bool is_fellow = paths[i].parent == paths[largest].parent &&
                         path_all_visits(&paths[i]) == path_all_visits(&paths[largest]) &&
                         all[i].first < all[largest].last && all[i].last > all[largest].first;
        if (!is_fellow && i != largest)
            continue;
        lead = all[i].first < all[lead].first ? i : lead;
        extent->end = ticks_max(extent->end, all[i].last);
    }
    if (lead != NONE) {
        extent->begin = all[lead].first + location_shift_at(location, all[lead].first);
        extent->end += location_shift_at(location, extent->end);
    }
    free(all);
    return lead;
}

struct follower {
    const struct location *location;
    const bool *is_named;
    struct instr_map children; /* by path and region: a path */
    uint32_t depth;            /* of the open visit that is a step; NONE outside */
    bool is_new;               /* that visit has only just begun */
    instr_ticks enter, leave;
};

/* A visit's value is its path, less PATH_ROOT. Call sites are not told apart. */
static void enter(void *context, struct instr_visit *visit)
{
    struct follower *follower = context;
    const uint64_t *child = instr_map_find(
        &follower->children, child_key(visit->value + PATH_ROOT, visit->region, NONE));
    if (!child)
        return;
    visit->value = *child - PATH_ROOT;
    if (follower->depth == NONE &&
        follower->is_named[follower->location->paths.items[*child].global]) {
        follower->depth = visit->depth;
        follower->enter = visit->enter;
        follower->is_new = true;
    }
}

static void leave(void *context, const struct instr_visit *visit)
{
    struct follower *follower = context;
    if (visit->depth == follower->depth) {
        follower->depth = NONE;
        follower->leave = visit->leave;
    }
}

static instr_ticks repaired(const struct location *location, instr_ticks time)
{
    return time + location_shift_at(location, time);
}

struct marks marks_from_visits(const struct analysis *analysis, uint32_t index,
                               const bool *is_named)
{
    const struct location *location = &analysis->locations[index];
    struct follower follower = {location, is_named, .depth = NONE};
    for (uint32_t i = PATH_ROOT + 1; i < location->paths.count; i++) {
        const struct path *path = &location->paths.items[i];
        uint64_t *slot =
            instr_map_slot(&follower.children, child_key(path->parent, path->region, NONE));
        *slot = *slot && !is_named[path->global] ? *slot : i;
    }
    struct marks marks = {0};
    struct instr_walker walker;
    struct instr_event event;
    struct instr_walk walk = {0, UINT64_MAX, &follower, enter, leave, .shows_gaps = true};
    uint64_t count = 0;
    if (instr_walker_open(&walker, analysis->trace, index, walk, NULL) == 0) {
        while (instr_walker_next(&walker, &event, NULL) > 0) {
            if (!follower.is_new)
                continue;
            /* An event stands for several visits where they were folded. */
            uint64_t visits = 1;
            instr_event_attribute(&event, INSTR_ATTRIBUTE_POLL_COUNT, &visits);
            if ((visits == 1 && !walker.is_in_gap) || (visits > 0 && count == 0))
                marks_add(&marks, repaired(location, follower.enter), count);
            count += visits;
            follower.is_new = false;
        }
        instr_walker_close(&walker);
    }
    if (count > 0)
        marks_add(&marks, repaired(location, follower.leave), count);
    instr_map_free(&follower.children);
    return marks;
}
