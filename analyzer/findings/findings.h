/* The few losses that are worth the user's attention, each with its cause and the gain of a fix. */
#pragma once

#include "analyzer/explain/explain.h"
#include "analyzer/explain/what_if.h"
#include "result/result.h"

struct finding {
    enum instr_metric metric;
    uint32_t path;
    uint32_t spread; /* over so many paths, of which `path` has the most; 0 if it is about one */
    double ticks, path_ticks;

    uint32_t cause;        /* a path, or NONE */
    uint32_t scope;        /* the path that holds most of the blame */
    struct what_if remedy; /* without a region, `gain` is only an estimate */
    double gain;           /* in ticks of run time */
};

#define ALL_PARALLEL_REGIONS "!$omp parallel"

struct findings {
    struct finding items[MAX_FINDINGS]; /* the largest first */
    size_t count;
};

/* findings.c */

/** Needs the result while it is in ticks. */
struct findings findings_choose(const struct result *result);

/** Fills one suspect for each finding. */
void findings_suspects(const struct findings *findings, struct suspect *suspects);

/** A new array, by location, of a finding's loss. */
double *finding_by_location(const struct result *result, const struct finding *finding);

void findings_free(struct findings *findings);

/* remedies.c */

/** Finds the causes and predicts the gains, once the delay costs are known. */
void findings_explain(struct findings *findings, const struct analysis *analysis);

/** A new array, by location, of the costs that finding number `index` has at and below `path`. */
double *finding_blame(const struct analysis *analysis, size_t index, uint32_t path);

/* sentences.c */

/** Appends them to the "findings" of instr.findings.json. Needs the result in ticks. */
void findings_describe(const struct findings *findings, const struct result *result, json_t *array);

/* stuck.c */

/** Appends a finding for each place where a killed run stood. */
void findings_describe_stuck(const struct result *result, json_t *array);
