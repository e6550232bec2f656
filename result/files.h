/* A run's POSIX and stdio calls, by file. Files whose paths differ only in their numbers, such as
 * those of each rank or step, form one group. */
#pragma once

#include "result/paths.h"

#include <jansson.h>

/** The last one stands for all that take less time. */
enum { MOST_FILE_GROUPS = 11 };

/** What one location did to the group in one path of the united tree. */
struct group_use {
    uint32_t location, path;
    enum instr_metric time_class;
    double calls, bytes, ticks;
};

struct file_group {
    const char *path; /* of the file with the most time */
    uint32_t file_count;
    double ticks, file_ticks; /* of all, and of that one */
    INSTR_VEC(struct group_use) uses;
};

/** The most time first. */
typedef INSTR_VEC(struct file_group) file_groups;

file_groups file_groups_find(const struct instr_trace *trace, struct paths *const *locations,
                             const call_tree *tree, struct cube_band band);
void file_groups_free(file_groups *groups);

/** Adds up the uses whose time class lies within `metric`. */
struct group_use file_group_sum(const struct file_group *group, enum instr_metric metric);

/** The "files" of instr.findings.json. */
json_t *file_groups_json(const file_groups *groups, const struct instr_trace *trace);
