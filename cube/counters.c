#include "cube/counters.h"

#include "common/alloc.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

char *cube_unique_name(const struct cube *cube, const char *name)
{
    char *plain = instr_strdup(*name ? name : "_");
    for (char *at = plain; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '_';
    char *unique = instr_strdup(plain);
    for (unsigned number = 2; cube_find_metric(cube, unique) != CUBE_NONE; number++) {
        free(unique);
        unique = instr_format("%s_%u", plain, number);
    }
    free(plain);
    return unique;
}

cube_id cube_add_counter(struct cube *cube, const char *name, const char *description,
                         const char *unit)
{
    for (cube_id id = 0; id < cube->metric_count; id++) {
        const char *recorded = cube_attr(&cube->metrics[id].attrs, CUBE_ATTR_COUNTER);
        if (recorded && strcmp(recorded, name) == 0)
            return id;
    }
    char *unique = cube_unique_name(cube, name);
    struct cube_metric metric = {
        .name = unique,
        .title = name,
        .unit = unit && *unit && strcmp(unit, "#") != 0 ? unit : "occ",
        .description = description,
        .parent = CUBE_NONE,
        .integer = true,
    };
    cube_id id = cube_add_metric(cube, &metric);
    cube_set_attr(cube, &cube->metrics[id].attrs, CUBE_ATTR_COUNTER, name);
    free(unique);
    return id;
}

static bool is_partial(const struct cube_metric *metric, const char *kind)
{
    return cube_attr(&metric->attrs, CUBE_ATTR_PARTIAL) && cube_attr(&metric->attrs, kind);
}

/* A recorded counter can lack nothing but threads. A sum may only lack terms. */
bool cube_lacks_threads(const struct cube *cube, cube_id metric)
{
    bool is_sum = is_partial(&cube->metrics[metric], CUBE_ATTR_ORIGIN);
    for (cube_id id = 0; id < cube->metric_count; id++)
        if ((is_sum || id == metric) && is_partial(&cube->metrics[id], CUBE_ATTR_COUNTER))
            return true;
    return false;
}
