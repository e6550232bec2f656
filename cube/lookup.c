#include "cube/lookup.h"

#include "common/suggest.h"
#include "cube/counters.h"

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
