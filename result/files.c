#include "result/files.h"

#include "common/json.h"
#include "common/keys.h"

#include <ctype.h>

struct file {
    const char *path;
    uint32_t group;
    double ticks;
};

struct grouping {
    struct instr_keys paths, patterns;
    INSTR_VEC(struct file) files; /* by number in `paths` */
    file_groups groups;           /* by number in `patterns` */
};

static uint32_t group_of(struct grouping *grouping, const char *path)
{
    char *pattern = instr_strdup(path), *end = pattern;
    for (const char *at = path; *at; at++) {
        if (!isdigit((unsigned char)*at))
            *end++ = *at;
        else if (!isdigit((unsigned char)at[1]))
            *end++ = '0';
    }
    uint32_t group = instr_keys_add(&grouping->patterns, pattern, (size_t)(end - pattern));
    free(pattern);
    instr_vec_resize(&grouping->groups, grouping->patterns.list.count);
    return group;
}

static void add_use(struct grouping *grouping, const char *path, struct group_use use)
{
    uint32_t number = instr_keys_add_string(&grouping->paths, path);
    bool is_new = number == grouping->files.count;
    if (is_new)
        instr_vec_push(&grouping->files, {path, group_of(grouping, path), 0});
    struct file *file = &grouping->files.items[number];
    struct file_group *group = &grouping->groups.items[file->group];
    group->file_count += is_new;
    group->ticks += use.ticks;
    file->ticks += use.ticks;
    if (!group->path || file->ticks > group->file_ticks) {
        group->path = path;
        group->file_ticks = file->ticks;
    }
    instr_vec_push(&group->uses, use);
}

static int compare_groups(const void *left, const void *right)
{
    const struct file_group *a = left, *b = right;
    return a->ticks != b->ticks ? INSTR_COMPARE(b->ticks, a->ticks) : strcmp(a->path, b->path);
}

static void merge_the_rest(file_groups *groups)
{
    for (; groups->count > MOST_FILE_GROUPS; groups->count--) {
        struct file_group *rest = &groups->items[MOST_FILE_GROUPS - 1];
        struct file_group *last = &instr_vec_last(groups);
        rest->file_count += last->file_count;
        rest->ticks += last->ticks;
        instr_vec_each (use, &last->uses)
            instr_vec_push(&rest->uses, *use);
        instr_vec_free(&last->uses);
    }
}

file_groups file_groups_find(const struct instr_trace *trace, struct paths *const *locations,
                             const call_tree *tree, struct cube_band band)
{
    INSTR_VEC(struct named_use {
        uint32_t file;
        struct group_use use;
    })
    all = {0};
    cube_each_location (i, band) {
        instr_vec_each (use, &locations[i]->file_uses) {
            uint32_t path = locations[i]->items[use->path].global;
            enum instr_metric time_class = path < tree->count ? tree->items[path].time_class : 0;
            if (instr_catalog_within(time_class, METRIC_IO))
                instr_vec_push(
                    &all, {use->file, {i, path, time_class, use->calls, use->bytes, use->ticks}});
        }
    }
    exchange_join(band.exchange, &all);
    struct grouping grouping = {0};
    instr_vec_each (named, &all)
        add_use(&grouping, trace->files[named->file].name, named->use);
    instr_vec_free(&all);
    instr_keys_free(&grouping.paths);
    instr_keys_free(&grouping.patterns);
    instr_vec_free(&grouping.files);
    instr_vec_sort(&grouping.groups, compare_groups);
    merge_the_rest(&grouping.groups);
    return grouping.groups;
}

void file_groups_free(file_groups *groups)
{
    instr_vec_each (group, groups)
        instr_vec_free(&group->uses);
    instr_vec_free(groups);
}

struct group_use file_group_sum(const struct file_group *group, enum instr_metric metric)
{
    struct group_use sum = {NONE, NONE, metric, 0, 0, 0};
    instr_vec_each (use, &group->uses) {
        if (!instr_catalog_within(use->time_class, metric))
            continue;
        sum.calls += use->calls;
        sum.bytes += use->bytes;
        sum.ticks += use->ticks;
    }
    return sum;
}

json_t *file_groups_json(const file_groups *groups, const struct instr_trace *trace)
{
    json_t *list = json_array();
    instr_vec_each (group, groups) {
        json_t *object = json_pack(
            "{s:o, s:I, s:o, s:o, s:o, s:o}", "path", instr_json_text(group->path), "count",
            (json_int_t)group->file_count, "seconds",
            instr_json_number(group->ticks / (double)trace->ticks_per_second), "calls",
            instr_json_number(file_group_sum(group, METRIC_IO).calls), "bytes_read",
            instr_json_number(file_group_sum(group, METRIC_IO_READING).bytes), "bytes_written",
            instr_json_number(file_group_sum(group, METRIC_IO_WRITING).bytes));
        json_array_append_new(list, object);
    }
    return list;
}
