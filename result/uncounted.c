#include "result/uncounted.h"

#include "common/json.h"
#include "common/spec.h"
#include "common/text.h"

#include <sys/param.h>

/* Where the words stop naming threads. A note's list has them all. */
struct room {
    size_t groups, ranges;
};
static const struct room in_note = {8, 200}, beside_metric = {2, 4};

typedef INSTR_VEC(uint32_t) numbers;

static size_t flags_of(const struct result *result, uint32_t location)
{
    return (size_t)location * (1 + result->trace->counter_count);
}

/* A thread that had no events had nothing to count. */
bool *uncounted_survey(const struct result *result)
{
    size_t count = flags_of(result, result->trace->location_count);
    bool *all = instr_alloc(count, sizeof *all);
    cube_each_location (i, result->band) {
        bool *flags = all + flags_of(result, i);
        *flags++ = result->trace->locations[i].type == INSTR_LOCATION_THREAD &&
                   result->locations[i]->count > PATH_ROOT + 1;
        for (uint32_t k = 0; k < result->trace->counter_count; k++)
            flags[k] = result->locations[i]->columns[counter_column(k)] != NULL;
    }
    exchange_merge(result->band.exchange, all, count);
    return all;
}

static bool is_active(const struct result *result, uint32_t location)
{
    return result->counted[flags_of(result, location)];
}

static bool has_counter(const struct result *result, uint32_t location, uint32_t counter)
{
    return result->counted[flags_of(result, location) + 1 + counter];
}

static bool lacks(const struct result *result, uint32_t location, uint32_t counter)
{
    return is_active(result, location) && !has_counter(result, location, counter);
}

/* Why the measurement first left a thread without counters, or NULL. That thread may have taken
 * over the location of one that had them, and then only this tells of it. */
static const char *refusal(const struct result *result)
{
    return instr_trace_metadata(result->trace, INSTR_META_UNCOUNTED);
}

static bool lack_alike(const struct result *result, uint32_t one, uint32_t other)
{
    for (uint32_t i = 0; i < result->trace->location_count; i++)
        if (has_counter(result, i, one) != has_counter(result, i, other))
            return false;
    return true;
}

/* Neighbouring ranks in which the same threads lack a counter. */
struct group {
    numbers ranks, threads;
};
typedef INSTR_VEC(struct group) groups;

static bool are_equal(const numbers *a, const numbers *b)
{
    return a->count == b->count && memcmp(a->items, b->items, a->count * sizeof *a->items) == 0;
}

static groups find_groups(const struct result *result, uint32_t counter)
{
    groups found = {0};
    const struct cube *cube = result->cube;
    for (uint32_t i = 0; i < result->trace->process_count; i++) {
        const struct instr_trace_process *process = &result->trace->processes[i];
        numbers threads = {0};
        for (uint32_t k = process->first_location;
             k < process->first_location + process->location_count; k++)
            if (lacks(result, k, counter))
                instr_vec_push(&threads, (uint32_t)cube->locations[k].thread);
        if (threads.count == 0)
            continue;
        if (found.count > 0 && are_equal(&instr_vec_last(&found).threads, &threads))
            instr_vec_free(&threads);
        else
            instr_vec_push(&found, {.threads = threads});
        instr_vec_push(&instr_vec_last(&found).ranks, (uint32_t)cube->processes[i].rank);
    }
    return found;
}

static json_t *numbers_json(const numbers *list)
{
    json_t *array = json_array();
    instr_vec_each (number, list)
        json_array_append_new(array, json_integer(*number));
    return array;
}

static void free_groups(groups *found)
{
    instr_vec_each (group, found) {
        instr_vec_free(&group->ranks);
        instr_vec_free(&group->threads);
    }
    instr_vec_free(found);
}

static json_t *groups_json(const groups *found)
{
    json_t *list = json_array();
    instr_vec_each (group, found)
        json_array_append_new(list, json_pack("{so so}", "ranks", numbers_json(&group->ranks),
                                              "threads", numbers_json(&group->threads)));
    return list;
}

/* Appends "4 of 54 threads: ranks 1-2, threads 16-17". */
static void add_threads(struct instr_text *text, const struct result *result, const groups *found,
                        struct room room)
{
    size_t active = 0, lacking = 0, shown = MIN(found->count, room.groups);
    for (uint32_t i = 0; i < result->trace->location_count; i++)
        active += is_active(result, i);
    instr_vec_each (group, found)
        lacking += group->ranks.count * group->threads.count;
    if (lacking == 0)
        instr_text_add(text, "some threads");
    else
        instr_text_printf(text, "%zu of %zu threads", lacking, active);
    for (size_t i = 0; i < shown; i++) {
        const numbers *ranks = &found->items[i].ranks, *threads = &found->items[i].threads;
        instr_text_add(text, i == 0 ? ": " : "; ");
        instr_text_add_ranges(text, "rank", ranks->items, ranks->count, room.ranges / shown);
        instr_text_add(text, ", ");
        instr_text_add_ranges(text, "thread", threads->items, threads->count, room.ranges / shown);
    }
    if (shown < found->count)
        instr_text_add(text, "; and threads of further ranks");
}

/* A counter that no thread has is absent from the result, and not partial. */
static bool is_partial(const struct result *result, uint32_t counter)
{
    bool some_have = false, some_lack = refusal(result) != NULL;
    for (uint32_t i = 0; i < result->trace->location_count; i++) {
        some_have |= has_counter(result, i, counter);
        some_lack |= lacks(result, i, counter);
    }
    return some_have && some_lack;
}

void uncounted_mark(const struct result *result, uint32_t counter, cube_id metric)
{
    if (!is_partial(result, counter))
        return;
    groups found = find_groups(result, counter);
    struct instr_text text = {0};
    instr_text_add(&text, "not recorded on ");
    add_threads(&text, result, &found, beside_metric);
    cube_set_attr(result->cube, &result->cube->metrics[metric].attrs, CUBE_ATTR_PARTIAL, text.data);
    instr_text_free(&text);
    free_groups(&found);
}

void uncounted_add_notes(const struct result *result, json_t *notes)
{
    const struct instr_trace *trace = result->trace;
    bool *is_named = instr_alloc(trace->counter_count, sizeof *is_named);
    for (uint32_t first = 0; first < trace->counter_count; first++) {
        if (is_named[first] || !is_partial(result, first))
            continue;
        struct instr_text text = {0};
        for (uint32_t i = first; i < trace->counter_count; i++) {
            if (!lack_alike(result, first, i))
                continue;
            instr_text_printf(&text, "%s%s", i == first ? "The counts of " : ", ",
                              trace->counters[i].name);
            is_named[i] = true;
        }
        groups found = find_groups(result, first);
        instr_text_add(&text, " are missing on ");
        add_threads(&text, result, &found, in_note);
        instr_text_add(&text, ". Their totals are partial, and no difference or ratio is computed "
                              "from them.");
        if (refusal(result))
            instr_text_printf(&text, " Cause: %s.", refusal(result));
        json_array_append_new(notes, json_pack("{ss so so}", "level", "warning", "text",
                                               instr_json_text(text.data), "uncounted",
                                               groups_json(&found)));
        instr_text_free(&text);
        free_groups(&found);
    }
    free(is_named);
}
