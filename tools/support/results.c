#include "tools/support/results.h"

#include "common/output.h"
#include "common/text.h"
#include "cube/io.h"
#include "cube/lookup.h"
#include "symbols/shorten.h"

#include <math.h>

int instr_heavier_first(const void *left, const void *right)
{
    const struct instr_ranked *a = left, *b = right;
    int order = INSTR_COMPARE(b->weight, a->weight);
    return order ? order : INSTR_COMPARE(a->id, b->id);
}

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

json_t *instr_load_findings(const struct cube *cube)
{
    const struct cube_member *member = cube_member(cube, CUBE_MEMBER_FINDINGS);
    if (!member)
        return NULL;
    json_error_t error;
    json_t *root = json_loadb(member->data, member->size, 0, &error);
    if (json_integer_value(json_object_get(root, "version")) == 1)
        return root;
    instr_say("the findings are left out: %s: %s", member->name,
              root ? "its version is not 1" : error.text);
    json_decref(root);
    return NULL;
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

struct instr_cell instr_cell_value(const struct cube_metric *metric, double value)
{
    return instr_cell_real(value, "%s", instr_value_text(metric, value).text);
}

double *instr_cnode_totals(const struct cube *cube, cube_id metric, bool with_callees)
{
    double *totals = instr_alloc(cube->cnode_count, sizeof *totals);
    cube_cnode_totals(cube, metric, with_callees, totals);
    return totals;
}

cube_id instr_main_metric(const struct cube *cube)
{
    cube_id time = cube_find_metric(cube, "time");
    for (cube_id id = 0; id < cube->metric_count && time == CUBE_NONE; id++)
        if (cube->metrics[id].aggregation == CUBE_SUM && !cube->metrics[id].hidden)
            return id;
    return time != CUBE_NONE ? time : cube->metric_roots.first_child;
}

char **instr_region_labels(const struct cube *cube)
{
    enum { LONGEST_WHOLE = 60 };
    const char **names = (const char **)instr_alloc(cube->region_count, sizeof *names);
    for (cube_id id = 0; id < cube->region_count; id++)
        names[id] = cube->regions[id].throttled ? cube->regions[id].name : NULL;
    for (cube_id id = 0; id < cube->cnode_count; id++)
        names[cube->cnodes[id].region] = cube_cnode_name(cube, id);
    char **labels = name_labels(names, cube->region_count);
    for (cube_id id = 0; id < cube->region_count; id++) {
        char *whole = name_demangle(cube->regions[id].name);
        bool is_kept = !labels[id] || strlen(whole) <= LONGEST_WHOLE || !strpbrk(whole, "(<");
        free(is_kept ? labels[id] : whole);
        labels[id] = is_kept ? whole : labels[id];
    }
    free((void *)names);
    return labels;
}

void instr_free_region_labels(const struct cube *cube, char **labels)
{
    for (cube_id id = 0; id < cube->region_count; id++)
        free(labels[id]);
    free((void *)labels);
}

bool instr_print_throttled(FILE *out, const struct cube *cube)
{
    struct instr_text text = {0};
    char **labels = instr_region_labels(cube);
    for (cube_id id = 0; id < cube->region_count; id++)
        if (cube->regions[id].throttled)
            instr_text_printf(&text, "%s%s", text.length ? ", " : "", labels[id]);
    instr_free_region_labels(cube, labels);
    bool any = text.length > 0;
    if (any) {
        fputc('\n', out);
        instr_print_paragraph(out, "Throttled, with their time left to their callers: %s",
                              text.data);
    }
    instr_text_free(&text);
    return any;
}
