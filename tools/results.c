#include "tools/results.h"

#include "common/output.h"
#include "common/text.h"
#include "cube/io.h"
#include "cube/lookup.h"

#include <math.h>

struct cube *instr_load_result(const char *path, const char *output, struct instr_error *err)
{
    char *file = cube_result_path(path);
    bool spared = !output || instr_output_spares(output, file, err) == 0;
    struct cube *cube = spared ? cube_read(file, err) : NULL;
    for (uint32_t i = 0; cube && i < cube->note_count; i++)
        instr_say("%s: %s", file, cube->notes[i]);
    free(file);
    return cube;
}

static int select_metric(const struct cube *cube, const char *name, instr_metric_list *metrics,
                         struct instr_error *err)
{
    cube_id id = cube_lookup_metric(cube, name, err);
    if (id == CUBE_NONE)
        return -1;
    instr_vec_each (chosen, metrics)
        if (*chosen == id)
            return 0;
    instr_vec_push(metrics, id);
    return 0;
}

int instr_select_metrics(const struct cube *cube, const instr_words *names,
                         instr_metric_list *metrics, struct instr_error *err)
{
    int rc = 0;
    for (size_t i = 0; i < names->count; i++) {
        char *copy = instr_strdup(names->items[i]), *rest = copy;
        for (char *name; rc == 0 && (name = strsep(&rest, ","));)
            rc = select_metric(cube, instr_trim(name), metrics, err);
        free(copy);
    }
    return rc;
}

struct instr_quantity instr_value_text(const struct cube_metric *metric, double value)
{
    static const struct {
        const char *unit;
        double seconds;
    } times[] = {{"sec", 1}, {"s", 1}, {"ms", 1e-3}, {"us", 1e-6}, {"ns", 1e-9}};
    for (size_t i = 0; i < INSTR_COUNT(times); i++)
        if (strcmp(metric->unit, times[i].unit) == 0)
            return instr_seconds_text(value * times[i].seconds);
    if (strcasecmp(metric->unit, "bytes") == 0)
        return instr_bytes_text(value);
    if (value == 0 || fabs(value) >= 1)
        return instr_count_text(value);
    struct instr_quantity quantity;
    snprintf(quantity.text, sizeof quantity.text, "%.3g", value);
    return quantity;
}
