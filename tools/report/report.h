/* The sections of `instr report`. Each prints to stdout, and starts with a blank line. */
#pragma once

#include "tools/support/results.h"

struct instr_report {
    const struct cube *cube;
    char **labels;      /* by region, for the trees */
    double threshold;   /* the least share of a tree's total that gets a row */
    long long depth;    /* the most levels of the call tree */
    const char *format; /* "text", "csv" or "json"; the trees are text only */
};

/** Where the result came from. */
void instr_report_origin(const struct instr_report *report);

void instr_report_metric_tree(const struct instr_report *report);
void instr_report_call_tree(const struct instr_report *report, cube_id metric);
void instr_report_flat_profile(const struct instr_report *report, cube_id metric);
void instr_report_system_tree(const struct instr_report *report, cube_id metric);

/** A report of its own, on the file `result`. A NULL `machine_path` means the default. */
int instr_report_roofline(const struct instr_report *report, const char *result,
                          const char *machine_path, struct instr_error *err);

/** The first lines of the sampled profile, if the result has one. */
void instr_report_hottest_lines(const struct instr_report *report);

/** A report of its own: all of that profile. */
int instr_report_lines(const struct instr_report *report, const char *result,
                       struct instr_error *err);

/** Whether the region's values of that metric rest on call-stack samples. */
bool instr_report_is_estimate(const struct cube *cube, cube_id metric, cube_id region);

/** The largest functions that samples have found below the probes, if there are any. */
void instr_report_sampled_functions(const struct instr_report *report);

/** A report of its own. */
int instr_report_libraries(const struct instr_report *report, const char *result,
                           struct instr_error *err);

/** A new array of each region's own value. */
double *instr_region_totals(const struct cube *cube, cube_id metric);
