#include "tools/support/results.h"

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

json_t *instr_load_findings(const struct cube *cube)
{
    const struct cube_member *member = cube_member(cube, "instr.findings.json");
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

cube_id instr_main_metric(const struct cube *cube)
{
    cube_id time = cube_find_metric(cube, "time");
    for (cube_id id = 0; id < cube->metric_count && time == CUBE_NONE; id++)
        if (cube->metrics[id].aggregation == CUBE_SUM && !cube->metrics[id].hidden)
            return id;
    return time != CUBE_NONE ? time : cube->metric_roots.first_child;
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

void instr_print_shortened(FILE *out, const char *name, int width)
{
    size_t length = strlen(name), room = width < 20 ? 20 : (size_t)width;
    if (length <= room) {
        instr_print_name(out, name);
        return;
    }
    size_t head = (room - 3) * 2 / 3, tail = length - (room - 3 - head);
    while (head > 0 && continues_character(name[head]))
        head--;
    while (continues_character(name[tail]))
        tail++;
    char *shortened = instr_format("%.*s...%s", (int)head, name, name + tail);
    instr_print_name(out, shortened);
    free(shortened);
}

void instr_print_callpath(FILE *out, const struct cube *cube, cube_id cnode, int width)
{
    static const char separator[] = " > ", gap[] = "... > ";
    char *path = cube_callpath(cube, cnode, separator);
    size_t length = strlen(path), kept = strlen(cube_cnode_name(cube, cnode));
    for (cube_id at = cube->cnodes[cnode].parent; at != CUBE_NONE; at = cube->cnodes[at].parent) {
        size_t longer = kept + strlen(separator) + strlen(cube_cnode_name(cube, at));
        if (length > (size_t)width && longer + strlen(gap) > (size_t)width)
            break;
        kept = longer;
    }
    fputs(kept < length ? gap : "", out);
    instr_print_shortened(out, path + length - kept,
                          kept < length ? width - (int)strlen(gap) : width);
    free(path);
}

bool instr_print_throttled(FILE *out, const struct cube *cube)
{
    struct instr_text text = {0};
    for (cube_id id = 0; id < cube->region_count; id++)
        if (cube->regions[id].throttled)
            instr_text_printf(&text, "%s%s",
                              text.length ? ", "
                                          : "Throttled, with their time left to their callers: ",
                              cube->regions[id].name);
    bool any = text.length > 0;
    if (any) {
        fputc('\n', out);
        instr_print_wrapped(out, text.data, 0, instr_terminal_width(out));
    }
    instr_text_free(&text);
    return any;
}
