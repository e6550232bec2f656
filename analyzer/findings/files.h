/* The findings on POSIX and stdio calls. Each is about one group of files, whatever the call paths,
 * since one line of a library may serve every file, and one file needs several kinds of call. */
#pragma once

#include "analyzer/findings/findings.h"

/** Its `longest` is 0 if the group is not worth a look. */
struct loss files_loss(const struct result *result, const struct file_group *group);

/** Adds the group's time to an array by location. */
void files_add_by_location(const struct file_group *group, double *ticks);

/** Whether most of a path's time goes to the group. */
bool files_hold_path(const struct analysis *analysis, const struct file_group *group,
                     uint32_t path);

/** The ticks of run time that an end to the group's habit would save. Replays the run. */
double files_gain(const struct analysis *analysis, const struct file_group *group);

/** Appends "out.dat", or "out.0.dat and 3 other files". */
void files_add_name(struct instr_text *text, const struct file_group *group);

/** Appends the start of the sentence on the gain. */
void files_add_remedy(struct instr_text *text, const struct analysis *analysis,
                      const struct file_group *group);

/** Sets the finding's "cause", "advice" and "io". */
void files_describe(json_t *finding, const struct result *result, const struct file_group *group);
