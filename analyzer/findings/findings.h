/* The few losses that are worth the user's attention, each with its cause and the gain of a fix.
 *
 * Every sizeable loss is a candidate. Each gets a cause and a remedy, whose gain a replay predicts.
 * Candidates with one cause are then merged, and the gain decides which remain, in what order. */
#pragma once

#include "analyzer/explain/explain.h"
#include "analyzer/explain/what_if.h"
#include "analyzer/loop/loop.h"
#include "common/text.h"
#include "result/result.h"

enum { MAX_FINDINGS = 5 };

/** The share of work_ticks() that a fix must gain to be of interest.
 */
#define NOTABLE_GAIN 0.05

/** Of the whole run: one whose losses are smaller did next to nothing but start. */
#define NOISE 0.01

/** From this ratio on, the others take next to no time. */
#define EXCLUSIVE_RATIO 100

#define ALL_PARALLEL_REGIONS "!$omp parallel"

struct loss {
    enum instr_metric metric;
    uint32_t path;
    uint32_t spread; /* over so many paths, of which `path` has the most; 0 if it is about one */
    uint32_t scope;  /* the path that holds nearly all of it */
    uint32_t
        shared; /* with `spread`: a path of the function that nearly all pass through, or NONE */
    double ticks, path_ticks;
    double idle_ticks;              /* of the workers whose master it held up */
    double longest;                 /* on one location */
    const struct file_group *files; /* of a loss in POSIX and stdio calls; otherwise NULL */
};

enum shape {
    SHAPE_STEADY, /* the same locations are slow, step after step */
    SHAPE_SPIKES, /* in a few steps */
    SHAPE_MOVING, /* now these are slow, now those */
    SHAPE_TURNS,  /* all take as long, but one after the other */
};

struct cause {
    uint32_t path;  /* the work that made others wait, or NONE */
    bool is_own;    /* without the functions that it calls */
    uint32_t scope; /* the path that holds nearly all such work, or NONE */
    uint32_t call;  /* if the partner was held up in a library rather than working; else NONE */
    double share;   /* of the waiting that `path` explains */

    /* From cause_characterise(). */
    enum shape shape;
    bool *culprits; /* by location */
    double ratio;   /* of their time in `path` to the waiters', in the steps where the wait arose */
    double steps, slow_steps;
    instr_ticks when;    /* a slow step began */
    bool changes_places; /* the culprits wait for each other too */
    bool has_phases;     /* and do so only at other calls */
    uint32_t rival,
        rival_location; /* other work within the remedy's reach that is uneven, or NONE */
};

struct finding {
    struct loss loss;
    INSTR_VEC(struct loss) echoes; /* other losses with the same cause */
    struct suspect suspect;
    struct cause cause;
    struct what_if remedy; /* without a region, `gain` is only an estimate */
    uint32_t reach;        /* the path that the remedy changes */
    double gain;           /* in ticks of run time */
};

struct findings {
    struct finding items[MAX_SUSPECTS]; /* in the end at most MAX_FINDINGS, the best first */
    size_t count;

    /* If there is none: the sweeping change that would gain most. */
    struct what_if sweep;
    double sweep_gain;
};

static inline bool path_holds(const struct analysis *analysis, uint32_t path, uint32_t descendant)
{
    return path <= descendant && descendant < analysis->tree.items[path].end;
}

static inline bool cause_covers(const struct analysis *analysis, const struct cause *cause,
                                uint32_t path)
{
    return cause->is_own ? path == cause->path || analysis->tree.items[path].host == cause->path
                         : path_holds(analysis, cause->path, path);
}

static inline bool is_work(const struct analysis *analysis, uint32_t path)
{
    return what_if_is_work(analysis->tree.items[path].time_class);
}

static inline bool is_wait(const struct finding *finding)
{
    return instr_catalog[finding->loss.metric].kind == METRIC_IS_WAIT;
}

static inline bool is_cured_by_balance(const struct finding *finding)
{
    return finding->remedy.region && finding->remedy.kind == WHAT_IF_BALANCE;
}

static inline bool awaits_progress(const struct finding *finding)
{
    return finding->loss.metric == METRIC_RMA_SYNC_PROGRESS ||
           finding->loss.metric == METRIC_RMA_COMM_PROGRESS;
}

/* A target that simply has too much work is no better off for serving requests sooner. */
static inline bool lacks_progress(const struct finding *finding)
{
    return awaits_progress(finding) && !is_cured_by_balance(finding);
}

static inline bool is_one_of_many(const struct finding *finding)
{
    return finding->cause.share < 0.5;
}

/* findings.c */

/** The run time without MPI's start and end. */
double work_ticks(const struct analysis *analysis);

/** The candidates. Needs the result while it is in ticks. */
struct findings findings_choose(const struct result *result);

/** Fills the delay costs too, and leaves the findings that matter. Needs `analysis->order`. */
void findings_explain(struct findings *findings, struct analysis *analysis);

void finding_free(struct finding *finding);
void findings_free(struct findings *findings);

/* losses.c */

/** Time in a library that is not waiting, such as message transfer. */
bool is_cost(enum instr_metric metric);

/** Fills in the largest, up to MAX_SUSPECTS, and returns how many that are. */
size_t losses_find(const struct result *result, struct loss *losses);

/** A new array of the loss, by location. */
double *loss_by_location(const struct result *result, const struct loss *loss);

/** The index of the first of the largest. */
uint32_t largest_of(const double *values, uint32_t count);

/** The deepest path that holds over `share` of the `values`, which are by path. At least a half. */
uint32_t deepest_holder(const struct analysis *analysis, const double *values, double share);

/* causes.c */

/** Finds the paths of a wait's cause. */
void cause_locate(struct finding *finding, const struct analysis *analysis);

/** The sum of `blame`, which is by path, over `path` and all below it. */
double blame_within(const struct analysis *analysis, const double *blame, uint32_t path);

/** Whether the cause lies in another program of the job than the wait. */
bool crosses_programs(const struct finding *finding, const struct analysis *analysis);

/** Whether the parallel region around `path` runs tasks. */
bool team_has_tasks(const struct analysis *analysis, uint32_t path);

/** Whether `path` calls functions that do work, other than in time that it hosts. */
bool has_working_callees(const struct analysis *analysis, uint32_t path);

/* shapes.c */

/** Finds who was slow, by how much and when. Needs the remedy. A cause too slight is dropped. */
void cause_characterise(struct finding *finding, const struct analysis *analysis);

/** How often the location entered a path of the united tree; 0 unless it is held here. */
double visits_to(const struct analysis *analysis, uint32_t location, uint32_t path);

/* remedies.c */

/** Chooses each finding's remedy and predicts its gain. */
void remedies_predict(struct findings *findings, const struct analysis *analysis);

/** Once the causes have shapes: turns gain most if their whole chain is broken. */
void remedies_break_chains(struct findings *findings, const struct analysis *analysis);

/** Sets `sweep` and its gain. */
void remedies_sweep(struct findings *findings, const struct analysis *analysis);

/* ranking.c */

/** Before the replays: counts a wait with the loss that held its partner up, and drops candidates
 *  that cannot gain enough. */
void findings_sift(struct findings *findings, const struct analysis *analysis);

/** Merges those whose cause is the same work. */
void findings_unite(struct findings *findings, const struct analysis *analysis);

/** Merges those with one remedy, drops those that gain little, and orders the rest. */
void findings_rank(struct findings *findings, const struct analysis *analysis);

/* advice.c */

/** Appends what to try. Needs the result in ticks. */
void advice_add(struct instr_text *text, const struct finding *finding,
                const struct result *result);

/** The messages or collective operations behind a cost. `count` is 0 if it has none. */
struct traffic {
    double count, bytes;
};
struct traffic loss_traffic(const struct result *result, const struct loss *loss);

/* sentences.c */

/** Appends them to the "findings" of instr.findings.json. Needs the result in ticks. */
void findings_describe(const struct findings *findings, const struct result *result,
                       const struct loop *loop, json_t *array);

/** Appends a gain in ticks as a share of the run, and of its work if that differs much. */
void gain_add(struct instr_text *text, const struct analysis *analysis, double gain);

/* stuck.c */

/** Appends a finding for each place where a killed run stood. */
void findings_describe_stuck(const struct result *result, json_t *array);
