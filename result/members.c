#include "result/members.h"

#include "common/input.h"
#include "common/json.h"
#include "common/path.h"
#include "common/terminal.h"
#include "cube/doubts.h"
#include "cube/samples.h"
#include "result/sources.h"
#include "symbols/shorten.h"
#include "trace/seal/samples.h"

struct timed_path {
    double time;
    uint32_t path;
};

static int compare_longest(const void *left, const void *right)
{
    const struct timed_path *a = left, *b = right;
    return a->time != b->time ? INSTR_COMPARE(b->time, a->time) : INSTR_COMPARE(a->path, b->path);
}

void members_add_sources(const struct result *result)
{
    const struct cube *cube = result->cube;
    double *time = result_by_path(result, METRIC_TIME, true);
    if (exchange_rank(result->band.exchange) > 0) {
        free(time);
        return;
    }
    struct timed_path *order = instr_alloc(cube->cnode_count, sizeof *order);
    for (uint32_t i = 0; i < cube->cnode_count; i++)
        order[i] = (struct timed_path){time[i], i};
    qsort(order, cube->cnode_count, sizeof *order, compare_longest);

    INSTR_VEC(const char *) files = {0};
    for (uint32_t i = 0; i < cube->cnode_count; i++) {
        const struct cube_cnode *node = &cube->cnodes[order[i].path];
        instr_vec_push(&files, cube->regions[node->region].file);
        instr_vec_push(&files, node->file);
    }
    struct cube_samples samples;
    cube_samples_load(&samples, cube);
    instr_vec_each (line, &samples.lines)
        instr_vec_push(&files, line->file);
    members_store(result->cube, "instr.sources.json", instr_sources_json(files.items, files.count));
    cube_samples_free(&samples);
    instr_vec_free(&files);
    free(order);
    free(time);
}

int members_take_samples(struct cube *cube, const char *directory, struct instr_error *err)
{
    char *path = instr_path_join(directory, INSTR_SAMPLES_SIDE_FILE);
    struct cube_samples samples = {0};
    char *text = NULL;
    size_t size = 0;
    int rc = 0;
    if (instr_path_exists(path)) {
        text = instr_read_file(path, CUBE_SAMPLES_LIMIT, &size, err);
        rc = text ? cube_samples_parse(&samples, path, text, size, err) : -1;
    }
    if (text && rc == 0)
        cube_set_member(cube, CUBE_MEMBER_SAMPLES, text, size);
    cube_samples_free(&samples);
    free(text);
    free(path);
    return rc;
}

void members_add_doubts(const struct cube *cube, bool only_counted, json_t *notes)
{
    cube_doubts doubts = cube_find_doubts(cube, name_label, only_counted);
    instr_vec_each (doubt, &doubts)
        json_array_append_new(notes, json_pack("{ss so so}", "level", "warning", "text",
                                               instr_json_text(doubt->text), "metric",
                                               instr_json_text(cube->metrics[doubt->metric].name)));
    cube_doubts_free(&doubts);
}

void members_add_estimate_note(const struct result *result, json_t *notes)
{
    double samples = result_total(result, METRIC_STACK_SAMPLES);
    if (!result->stacks->is_unprobed || samples == 0)
        return;
    char *text = instr_format("The computation of each function is an estimate, from %s call-stack "
                              "samples. `instr report --libraries` gives the time by library.",
                              instr_count_text(samples).text);
    json_array_append_new(notes,
                          json_pack("{ss so}", "level", "info", "text", instr_json_text(text)));
    free(text);
}

void members_store_text(struct cube *cube, const char *name, char *text)
{
    if (text)
        cube_set_member(cube, name, text, strlen(text));
    free(text);
}

void members_store(struct cube *cube, const char *name, json_t *json)
{
    char *text = json ? json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(12)) : NULL;
    if (json && !text)
        instr_out_of_memory();
    members_store_text(cube, name, text);
    json_decref(json);
}
