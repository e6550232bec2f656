#include "analyzer/findings/words.h"

#include "common/path.h"
#include "result/regions.h"
#include "symbols/shorten.h"

enum { MOST_RANGES = 6, MOST_LOCATIONS = 3 };

typedef INSTR_VEC(uint32_t) numbers;

/* Where a call path lies in the user's code. */
struct place {
    const char *function; /* the innermost of the user's; NULL if there is none */
    const char *label;    /* of that function */
    const char *file;     /* "" if unknown */
    uint32_t line;
};

/* A call that a system header inlined is better named by the function around it. */
static bool is_users_site(const struct instr_trace *trace, uint32_t site)
{
    return site != NONE && !instr_starts_with(trace->callsites[site].file, "/usr/include/") &&
           !strstr(trace->callsites[site].file, "/c++/");
}

/* The path around this one in the source. A task lies below its parallel region in the tree, which
 * may be in another function than the directive that created it. */
static uint32_t enclosing_path(const struct analysis *analysis, uint32_t path, int *tasks)
{
    enum { MOST_NESTED_TASKS = 8 };
    const struct call_path *tree = analysis->tree.items;
    const struct instr_trace_region *task = region_of(analysis->trace, tree[path].region);
    if ((task->role != INSTR_ROLE_TASK && task->role != INSTR_ROLE_TASK_UNTIED) ||
        (*tasks)++ >= MOST_NESTED_TASKS)
        return tree[path].parent;
    for (uint32_t i = 0; i < analysis->tree.count; i++) {
        if (tree[i].time_class != METRIC_OMP_TASK_CREATION || tree[i].parent == path)
            continue;
        const struct instr_trace_region *creation = region_of(analysis->trace, tree[i].region);
        if (creation->begin_line == task->begin_line && strcmp(creation->file, task->file) == 0)
            return tree[i].parent;
    }
    return tree[path].parent;
}

static struct place place_of(const struct analysis *analysis, uint32_t path)
{
    /* The line is the innermost one known: of a call, of a construct, or of the function. */
    struct place place = {.file = ""};
    for (int tasks = 0; path != NONE && !place.function;
         path = enclosing_path(analysis, path, &tasks)) {
        const struct call_path *node = &analysis->tree.items[path];
        if (node->region == NONE)
            break;
        const struct instr_trace_region *region = region_of(analysis->trace, node->region);
        if (region_is_user_code(region)) {
            place.function = region->name;
            place.label = analysis_path_label(analysis, path);
        }
        if (place.line > 0)
            continue;
        if (!place.function && is_users_site(analysis->trace, node->site)) {
            place.file = analysis->trace->callsites[node->site].file;
            place.line = analysis->trace->callsites[node->site].line;
        } else if (region->begin_line > 0 || place.function) {
            place.file = region->file;
            place.line = region->begin_line;
        }
    }
    return place;
}

static void add_label(struct instr_text *text, const char *label, bool as_call)
{
    bool is_function = as_call && label[0] != '<' && label[0] != '[' && !strchr(label, '(') &&
                       strcspn(label, " @") >= strcspn(label, "<");
    instr_text_printf(text, "%s%s", label, is_function ? "()" : "");
}

void words_add_name(struct instr_text *text, const char *name, bool as_call)
{
    char *label = name_label(name);
    add_label(text, label, as_call);
    free(label);
}

void words_add_region(struct instr_text *text, const struct analysis *analysis, uint32_t path,
                      bool as_call)
{
    add_label(text, analysis_path_label(analysis, path), as_call);
}

void words_add_place(struct instr_text *text, const struct analysis *analysis, uint32_t path,
                     bool name_call)
{
    struct place place = place_of(analysis, path);
    const char *name = analysis_path_label(analysis, path);
    if (!place.function || (name_call && name != place.label)) {
        const char *at = place.line > 0 ? strstr(name, " @") : NULL;
        instr_text_append(text, name, at ? (size_t)(at - name) : strlen(name));
        instr_text_add(text, place.function ? " in " : "");
    }
    if (place.function)
        add_label(text, place.label, true);
    if (*place.file && place.line > 0)
        instr_text_printf(text, " at %s:%u", instr_path_base(place.file), place.line);
}

/* Where a step was called from, or else where its function is defined. */
static json_t *step_json(const struct analysis *analysis, uint32_t path)
{
    const struct call_path *node = &analysis->tree.items[path];
    struct instr_trace_callsite site = {.file = ""};
    if (node->site != NONE) {
        site = analysis->trace->callsites[node->site];
    } else if (node->region != NONE) {
        const struct instr_trace_region *region = region_of(analysis->trace, node->region);
        site = (struct instr_trace_callsite){region->file, region->begin_line};
    }
    json_t *step = json_pack("{s:o}", "name", instr_json_text(analysis_path_label(analysis, path)));
    if (*site.file && site.line > 0) {
        struct instr_text at = {0};
        instr_text_printf(&at, "%s:%u", instr_path_base(site.file), site.line);
        words_set_text(step, "at", &at);
    }
    return step;
}

void words_set_place(json_t *object, const struct result *result, uint32_t path)
{
    char *callpath = cube_callpath(result->cube, path, ";");
    json_object_set_new(object, "cnode", json_integer(path));
    json_object_set_new(object, "callpath", instr_json_text(callpath));
    free(callpath);
    json_t *steps = json_array();
    for (uint32_t at = path; at != NONE; at = result->analysis->tree.items[at].parent)
        json_array_insert_new(steps, 0, step_json(result->analysis, at));
    json_object_set_new(object, "path", steps);
    struct place place = place_of(result->analysis, path);
    if (place.function) {
        json_object_set_new(object, "function", instr_json_text(place.function));
        json_object_set_new(object, "label", instr_json_text(place.label));
    }
    if (*place.file)
        json_object_set_new(object, "file", instr_json_text(place.file));
    if (place.line > 0)
        json_object_set_new(object, "line", json_integer(place.line));
}

static int compare_numbers(const void *left, const void *right)
{
    return INSTR_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static numbers chosen_ranks(const struct analysis *analysis, const bool *chosen)
{
    numbers ranks = {0};
    for (uint32_t i = 0; i < analysis->trace->location_count; i++) {
        if (chosen[i])
            instr_vec_push(&ranks, rank_of(analysis, i));
    }
    instr_vec_sort(&ranks, compare_numbers);
    size_t kept = 0;
    for (size_t i = 0; i < ranks.count; i++) {
        if (kept == 0 || ranks.items[kept - 1] != ranks.items[i])
            ranks.items[kept++] = ranks.items[i];
    }
    ranks.count = kept;
    return ranks;
}

json_t *words_ranks(const struct analysis *analysis, const bool *chosen)
{
    numbers ranks = chosen_ranks(analysis, chosen);
    json_t *array = json_array();
    instr_vec_each (rank, &ranks)
        json_array_append_new(array, json_integer(*rank));
    instr_vec_free(&ranks);
    return array;
}

static void add_ranges(struct instr_text *text, const char *noun, const numbers *list)
{
    instr_text_add_ranges(text, noun, list->items, list->count, MOST_RANGES);
}

/* The threads that are chosen on any rank. Returns how many locations that makes. */
static size_t chosen_threads(const struct analysis *analysis, const bool *chosen, numbers *threads)
{
    bool is_listed[MAX_THREADS] = {false};
    size_t count = 0;
    for (uint32_t i = 0; i < analysis->trace->location_count; i++) {
        is_listed[analysis->trace->locations[i].thread] |= chosen[i];
        count += chosen[i];
    }
    for (uint32_t i = 0; i < MAX_THREADS; i++) {
        if (is_listed[i])
            instr_vec_push(threads, i);
    }
    return count;
}

static bool spares_some_thread(const struct analysis *analysis, const bool *chosen)
{
    for (uint32_t i = 0; i < analysis->trace->process_count; i++) {
        const struct instr_trace_process *process = &analysis->trace->processes[i];
        bool has[2] = {false, false};
        for (uint32_t k = process->first_location;
             k < process->first_location + process->location_count; k++)
            has[chosen[k]] |= is_thread(analysis, k);
        if (has[false] && has[true])
            return true;
    }
    return false;
}

static void add_each(struct instr_text *text, const struct analysis *analysis, const bool *chosen,
                     size_t count)
{
    size_t listed = 0;
    for (uint32_t i = 0; i < analysis->trace->location_count && listed < MOST_LOCATIONS; i++) {
        if (chosen[i])
            instr_text_printf(text, "%srank %u thread %u", listed++ ? ", " : "",
                              rank_of(analysis, i), analysis->trace->locations[i].thread);
    }
    if (listed < count)
        instr_text_printf(text, " and %zu more", count - listed);
}

static void add_locations(struct instr_text *text, const struct analysis *analysis,
                          const bool *chosen, bool among_threads, bool is_subject)
{
    numbers ranks = chosen_ranks(analysis, chosen), threads = {0};
    size_t count = chosen_threads(analysis, chosen, &threads);
    bool is_alone = analysis->master_count <= 1 && analysis->thread_count > 1;
    bool names_threads = threads.count > 0 &&
                         (among_threads || is_alone || instr_vec_last(&threads) > 0) &&
                         spares_some_thread(analysis, chosen);
    if (is_alone && !names_threads) {
        instr_text_add(text, "all threads");
    } else if (is_alone) {
        add_ranges(text, "thread", &threads);
    } else if (names_threads && count != ranks.count * threads.count) {
        add_each(text, analysis, chosen, count);
    } else {
        bool threads_lead = names_threads && is_subject;
        if (threads_lead) {
            add_ranges(text, "thread", &threads);
            instr_text_add(text, " of ");
        }
        if (ranks.count > 1 && ranks.count >= analysis->master_count)
            instr_text_add(text, threads_lead ? "every rank" : "all ranks");
        else
            add_ranges(text, "rank", &ranks);
        if (names_threads && !threads_lead) {
            instr_text_add(text, ", ");
            add_ranges(text, "thread", &threads);
        }
    }
    instr_vec_free(&ranks);
    instr_vec_free(&threads);
}

void words_add_locations(struct instr_text *text, const struct analysis *analysis,
                         const bool *chosen, bool among_threads)
{
    add_locations(text, analysis, chosen, among_threads, false);
}

void words_add_subject(struct instr_text *text, const struct analysis *analysis, const bool *chosen)
{
    add_locations(text, analysis, chosen, true, true);
}

void words_add_percent(struct instr_text *text, double fraction)
{
    if (fraction < 0.001)
        instr_text_add(text, "<0.1%");
    else
        instr_text_printf(text, fraction < 0.0995 ? "%.1f%%" : "%.0f%%", 100 * fraction);
}

void words_set_text(json_t *object, const char *key, struct instr_text *text)
{
    json_object_set_new(object, key, instr_json_text(text->data ? text->data : ""));
    instr_text_free(text);
}
