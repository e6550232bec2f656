/* What each call path takes at the largest size, beyond what it would if it scaled perfectly. */
#include "tools/scaling/study.h"

#include "common/text.h"
#include "symbols/shorten.h"

enum { MOST_LOSSES = 10 };

/* Of the run time at the largest size. */
static const double LEAST_LOSS = 0.01;

static const char *const kind_names[SCALING_KINDS] = {"waiting", "transfer", "serial_work",
                                                      "more_work"};

static int compare_sizes(const void *left, const void *right)
{
    const struct scaling_size *a = left, *b = right;
    return a->threads != b->threads ? INSTR_COMPARE(a->threads, b->threads)
                                    : INSTR_COMPARE(a->ranks, b->ranks);
}

static void average(struct scaling_size *size)
{
    double count = (double)size->files.count;
    size->seconds /= count;
    size->computing /= count;
    size->most_computing /= count;
    size->transfer_efficiency /= count;
    instr_vec_each (amount, &size->amounts) {
        amount->excess /= count;
        for (int kind = 0; kind < SCALING_KINDS; kind++)
            amount->seconds[kind] /= count;
    }
}

/* While one thread works alone, the others wait somewhere. `largest` says which work is like that.
 */
static void charge_lone_work(struct scaling_size *size, const struct scaling_size *largest)
{
    struct scaling_amount *amounts = size->amounts.items;
    double waiting = 0, excess = 0;
    for (size_t i = 0; i < size->amounts.count; i++) {
        waiting += amounts[i].seconds[SCALING_WAITING];
        excess += largest->amounts.items[i].is_lone ? amounts[i].excess : 0;
    }
    double moved = fmin(waiting, excess);
    for (size_t i = 0; moved > 0 && i < size->amounts.count; i++) {
        amounts[i].seconds[SCALING_WAITING] *= 1 - moved / waiting;
        if (largest->amounts.items[i].is_lone)
            amounts[i].seconds[SCALING_SERIAL] += amounts[i].excess * moved / excess;
    }
}

void scaling_settle(struct scaling_study *study)
{
    instr_vec_sort(&study->sizes, compare_sizes);
    instr_vec_each (size, &study->sizes) {
        instr_vec_resize(&size->amounts, study->paths.count);
        average(size);
    }
    instr_vec_each (size, &study->sizes)
        charge_lone_work(size, &instr_vec_last(&study->sizes));
}

static double loss_of(const struct scaling_study *study, uint32_t path, int kind)
{
    const struct scaling_size *largest = &instr_vec_last(&study->sizes);
    return largest->amounts.items[path].seconds[kind] -
           scaling_ideal(study, study->sizes.items[0].amounts.items[path].seconds[kind],
                         largest->threads);
}

static void set_place(json_t *object, const struct scaling_study *study, uint32_t id)
{
    const struct scaling_path *paths = study->paths.items;
    INSTR_VEC(const char *) names = {0};
    for (uint32_t at = id; at != INSTR_NO_KEY; at = paths[at].parent)
        instr_vec_push(&names, *paths[at].name ? paths[at].name : "(program)");
    struct instr_text text = {0};
    json_t *labels = json_array();
    for (size_t i = names.count; i-- > 0;) {
        char *label = name_label(names.items[i]);
        json_array_append_new(labels, instr_json_text(label));
        instr_text_printf(&text, "%s%s", names.items[i], i ? ";" : "");
        free(label);
    }
    instr_json_set_text(object, "callpath", text.data);
    json_object_set_new(object, "labels", labels);
    instr_json_set_text(object, "file", paths[id].file);
    if (paths[id].line)
        instr_json_set_integer(object, "line", paths[id].line);
    if (paths[id].cnode != CUBE_NONE)
        instr_json_set_integer(object, "cnode", paths[id].cnode);
    instr_text_free(&text);
    instr_vec_free(&names);
}

static json_t *describe(const struct scaling_study *study, struct instr_ranked loss)
{
    json_t *object = json_object(), *by_kind = json_object(), *times = json_array();
    set_place(object, study, loss.id);
    int most = 0;
    for (int kind = 0; kind < SCALING_KINDS; kind++) {
        instr_json_set_number(by_kind, kind_names[kind], loss_of(study, loss.id, kind));
        most = loss_of(study, loss.id, kind) > loss_of(study, loss.id, most) ? kind : most;
    }
    instr_vec_each (size, &study->sizes)
        json_array_append_new(times, instr_json_number(scaling_sum(&size->amounts.items[loss.id])));
    instr_json_set_number(object, "seconds", loss.weight);
    instr_json_set_number(object, "share", loss.weight / instr_vec_last(&study->sizes).seconds);
    instr_json_set_text(object, "kind", kind_names[most]);
    if (most == SCALING_WAITING)
        instr_json_set_text(object, "cause", study->paths.items[loss.id].cause);
    json_object_set_new(object, "by_kind", by_kind);
    json_object_set_new(object, "times", times);
    return object;
}

json_t *scaling_losses(const struct scaling_study *study)
{
    instr_ranking ranking = {0};
    for (uint32_t path = 0; path < study->paths.count; path++) {
        double seconds = 0;
        for (int kind = 0; kind < SCALING_KINDS; kind++)
            seconds += loss_of(study, path, kind);
        if (seconds >= LEAST_LOSS * instr_vec_last(&study->sizes).seconds)
            instr_vec_push(&ranking, {path, seconds});
    }
    instr_vec_sort(&ranking, instr_heavier_first);
    json_t *list = json_array();
    for (size_t i = 0; i < ranking.count && i < MOST_LOSSES; i++)
        json_array_append_new(list, describe(study, ranking.items[i]));
    instr_vec_free(&ranking);
    return list;
}
