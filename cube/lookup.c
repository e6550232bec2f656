#include "cube/lookup.h"

#include "common/alloc.h"
#include "common/suggest.h"
#include "common/text.h"
#include "cube/counters.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static cube_id find_by_name(const struct cube *cube, const char *name)
{
    cube_id exact = cube_find_metric(cube, name);
    for (cube_id id = 0; id < cube->metric_count && exact == CUBE_NONE; id++) {
        const char *counter = cube_attr(&cube->metrics[id].attrs, CUBE_ATTR_COUNTER);
        if (strcasecmp(name, cube->metrics[id].name) == 0 ||
            (counter && strcasecmp(name, counter) == 0))
            return id;
    }
    return exact;
}

cube_id cube_lookup_metric(const struct cube *cube, const char *name, struct instr_error *err)
{
    cube_id found = find_by_name(cube, name);
    if (found != CUBE_NONE)
        return found;

    struct instr_suggestion suggestion = {.typed = name};
    for (cube_id id = 0; id < cube->metric_count; id++) {
        const struct cube_metric *metric = &cube->metrics[id];
        instr_suggest(&suggestion, metric->name);
        if (strcasecmp(name, metric->title + (metric->title[0] == '~')) != 0)
            continue;
        if (found != CUBE_NONE) {
            instr_fail(err, NULL, 0, "several metrics are called '%s', such as %s and %s", name,
                       cube->metrics[found].name, metric->name);
            return CUBE_NONE;
        }
        found = id;
    }
    if (found == CUBE_NONE)
        instr_fail(err, NULL, 0, "there is no metric '%s'%s", name,
                   instr_suggestion_text(&suggestion));
    return found;
}

bool cube_names_region(const char *name, size_t length, const char *region)
{
    return strncmp(name, region, length) == 0 &&
           (!region[length] || region[length] == '(' || instr_starts_with(region + length, " @"));
}

static bool ends_in(const struct cube *cube, cube_id cnode, const char *steps)
{
    for (size_t length = strlen(steps); cnode != CUBE_NONE; cnode = cube->cnodes[cnode].parent) {
        const char *separator = memrchr(steps, ';', length),
                   *step = separator ? separator + 1 : steps;
        if (!cube_names_region(step, steps + length - step, cube_cnode_name(cube, cnode)))
            return false;
        if (!separator)
            return true;
        length = separator - steps;
    }
    return false;
}

bool *cube_lookup_calls(const struct cube *cube, const char *steps, struct instr_error *err)
{
    bool *is_chosen = instr_alloc(cube->cnode_count + 1, sizeof *is_chosen), has_any = false;
    for (cube_id i = 0; i < cube->cnode_count; i++) {
        cube_id parent = cube->cnodes[i].parent;
        is_chosen[i] = (parent != CUBE_NONE && is_chosen[parent]) || ends_in(cube, i, steps);
        has_any |= is_chosen[i];
    }
    if (has_any)
        return is_chosen;
    free(is_chosen);
    const char *separator = strrchr(steps, ';');
    struct instr_suggestion suggestion = {.typed = separator ? separator + 1 : steps};
    for (cube_id i = 0; i < cube->cnode_count; i++)
        instr_suggest(&suggestion, cube_cnode_name(cube, i));
    instr_fail(err, NULL, 0, "no call path ends in '%s'%s", steps,
               instr_suggestion_text(&suggestion));
    return NULL;
}
