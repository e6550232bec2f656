#include "analyzer/findings/stages.h"

#include "analyzer/findings/cores.h"
#include "common/json.h"

/* The same call path in the whole run's tree, which has all that the steps' has. */
static uint32_t same_path(const call_tree *tree, const call_tree *steps_tree, uint32_t path)
{
    const struct call_path *node = &steps_tree->items[path];
    if (node->parent == NONE || (tree->count == steps_tree->count && path < tree->count))
        return node->parent == NONE ? 0 : path;
    uint32_t parent = same_path(tree, steps_tree, node->parent);
    for (uint32_t i = parent + 1; i < tree->items[parent].end; i = tree->items[i].end) {
        if (tree->items[i].region == node->region && tree->items[i].site == node->site)
            return i;
    }
    return parent;
}

struct translation {
    const call_tree *tree, *steps_tree;
    double of_time, of_run; /* the steps' shares of all threads' time, and of the run time */
};

static void rescale(json_t *object, double factor)
{
    json_t *share = json_object_get(object, "share");
    if (!share)
        return;
    json_object_set(object, "steps_share", share);
    json_object_set_new(object, "share", json_real(factor * json_number_value(share)));
}

static void move_place(json_t *object, const struct translation *translation)
{
    const json_t *cnode = json_object_get(object, "cnode");
    if (cnode)
        instr_json_set_integer(object, "cnode",
                               same_path(translation->tree, translation->steps_tree,
                                         (uint32_t)json_integer_value(cnode)));
}

/* Shares in the report are all of the whole run, and its call paths are the result's. */
static void translate(json_t *finding, const struct translation *translation)
{
    move_place(finding, translation);
    move_place(json_object_get(finding, "cause"), translation);
    rescale(finding, translation->of_time);
    rescale(json_object_get(finding, "gain"), translation->of_run);
    json_t *also = json_object_get(finding, "also");
    for (size_t i = 0; i < json_array_size(also); i++) {
        move_place(json_array_get(also, i), translation);
        rescale(json_array_get(also, i), translation->of_time);
    }
}

static double ratio_of(const json_t *of_steps, const json_t *report, const char *key)
{
    double whole = instr_json_number_at(json_object_get(report, "summary"), key);
    return whole > 0 ? instr_json_number_at(json_object_get(of_steps, "summary"), key) / whole : 0;
}

/* The one in `list` about the same loss, or NULL. */
static json_t *find_same(const json_t *list, const json_t *finding)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *other = json_array_get(list, i);
        if (json_equal(json_object_get(other, "metric"), json_object_get(finding, "metric")) &&
            json_equal(json_object_get(other, "cnode"), json_object_get(finding, "cnode")))
            return other;
    }
    return NULL;
}

static void copy_amount(json_t *to, const json_t *from)
{
    json_object_set(to, "seconds", json_object_get(from, "seconds"));
    json_object_set(to, "share", json_object_get(from, "share"));
}

/* The same code may lose time outside the steps too. The result shows all of that, and the same fix
 * would gain it. */
static void widen(json_t *finding, const json_t *of_run)
{
    json_t *gain = json_object_get(finding, "gain"), *whole_gain = json_object_get(of_run, "gain");
    if (!instr_json_has_text(of_run, "stage", "steps"))
        return;
    copy_amount(finding, of_run);
    if (json_equal(json_object_get(gain, "what_if"), json_object_get(whole_gain, "what_if")))
        copy_amount(gain, whole_gain);
}

/* A loss of the first step alone is mostly some library's set-up. */
static bool is_of_first_step(const json_t *finding)
{
    const json_t *trend = json_object_get(finding, "trend");
    return instr_json_has_text(trend, "kind", "spike") && instr_json_number_at(trend, "step") == 1;
}

static json_t *merge_losses(const json_t *whole, json_t *of_steps,
                            const struct translation *translation)
{
    json_t *merged = json_array(), *later = json_array();
    for (size_t i = 0; i < json_array_size(of_steps); i++) {
        json_t *finding = json_array_get(of_steps, i);
        translate(finding, translation);
        widen(finding, find_same(whole, finding));
        json_array_append(is_of_first_step(finding) ? later : merged, finding);
    }
    for (size_t i = 0; i < json_array_size(whole); i++) {
        json_t *finding = json_array_get(whole, i);
        bool is_undated = instr_json_flag_at(finding, "from_totals") && !find_same(merged, finding);
        if ((is_undated || (json_object_get(finding, "stage") &&
                            !instr_json_has_text(finding, "stage", "steps"))) &&
            !find_same(later, finding))
            json_array_append(later, finding);
    }
    if (json_array_size(later) > 0)
        json_array_remove(merged, MAX_FINDINGS - 1);
    json_array_extend(merged, later);
    while (json_array_size(merged) > MAX_FINDINGS)
        json_array_remove(merged, MAX_FINDINGS);
    json_decref(later);
    return merged;
}

void stages_merge(json_t *report, const call_tree *tree, json_t *of_steps,
                  const call_tree *steps_tree)
{
    struct translation translation = {tree, steps_tree, ratio_of(of_steps, report, "total_time"),
                                      ratio_of(of_steps, report, "wall_time")};
    json_t *whole = json_object_get(report, "findings"), *list = json_array();
    json_t *losses = merge_losses(whole, json_object_get(of_steps, "findings"), &translation);
    for (size_t i = 0; i < json_array_size(whole); i++) {
        json_t *finding = json_array_get(whole, i);
        if (cores_is_finding(finding))
            cores_place_finding(json_incref(finding), losses);
        else if (!json_object_get(finding, "stage") &&
                 !json_object_get(finding, "from_totals")) /* where a killed run stood */
            json_array_append(list, finding);
    }
    json_array_extend(list, losses);
    json_decref(losses);
    if (json_array_size(list) > 0)
        json_object_set_new(json_object_get(report, "summary"), "healthy", json_false());
    json_object_set_new(report, "findings", list);
    json_object_set(json_object_get(report, "loop"), "efficiencies",
                    json_object_get(of_steps, "efficiencies"));
}

json_t *stages_member(const call_tree *tree, const double *seconds, const call_tree *steps_tree)
{
    double *sums = instr_alloc(tree->count, sizeof *sums);
    for (uint32_t i = 0; i < steps_tree->count; i++)
        sums[same_path(tree, steps_tree, i)] += seconds[i];
    json_t *list = json_array();
    for (size_t i = 0; i < tree->count; i++)
        json_array_append_new(list, json_real(sums[i]));
    free(sums);
    return json_pack("{s:i, s:o}", "version", 1, "seconds", list);
}
