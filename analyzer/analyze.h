/* The whole analysis: a trace in, a result and its findings out. */
#pragma once

#include "analyzer/explain/what_if.h"

/** What is to be analysed. All zero for the whole run. */
struct part_request {
    const char *phase;              /* a REGION as in a what-if */
    double from, to;                /* seconds into the run */
    uint64_t first_step, last_step; /* from 1; not together with times */
};

struct analyze_options {
    struct part_request part;
    const char *step_region;       /* each visit is a step; NULL to find the main loop */
    bool times_steps, lists_steps; /* whatever it takes; and for the "steps" of the report */
    bool is_quick;                 /* no second pass for the steps' own findings */
    unsigned jobs;                 /* threads; 0 for one */
    bool allow_damage;             /* analyse what can be read of missing or damaged event files */
    bool keep_clocks;              /* count clock violations, but do not repair them */
    bool omit_sources;
    const struct what_if *what_ifs;
    size_t what_if_count;
    const struct exchange *exchange; /* with no more processes than the trace; or NULL */
};

/** Returns the result, with its extra members, or NULL. The result does not depend on `jobs` or on
 *  the exchange. If `report` is not NULL, it gets a reference to instr.findings.json.
 *  Each process of an exchange gets its band of the result. Only the first has the right members.
 */
struct cube *analyze(const struct instr_trace *trace, const struct analyze_options *options,
                     json_t **report, struct instr_error *err);
