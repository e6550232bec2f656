/* What each region costs in a trace, measured from one or estimated from a profile. */
#pragma once

#include "common/error.h"
#include "common/keys.h"

enum score_kind {
    SCORE_FUNCTION, /* the only kind that a filter takes at no loss */
    SCORE_CALLER,   /* a function that leads to MPI, OpenMP or POSIX threads */
    SCORE_USER,     /* named by the user, or by a library's adapter */
    SCORE_MPI,
    SCORE_OPENMP,
    SCORE_PTHREAD,
    SCORE_IO,
    SCORE_OTHER,
    SCORE_KIND_COUNT
};

struct score_region {
    const char *name, *mangled_name, *file;
    enum score_kind kind;
    bool throttled;
    bool is_unwound; /* a caller that was found in the stack, and has no probe */
    double visits, events, bytes;
    double team_events;   /* among those, OpenMP's records of teams and tasks */
    double own_seconds;   /* without its callees */
    double visit_seconds; /* the sum of its visits' lengths */
    bool is_excluded;     /* by the filter that was given or proposed */
};

struct score {
    INSTR_VEC(struct score_region) regions;
    struct instr_keys texts;
    bool has_gaps;                    /* a trace of windows, whose whole one is predicted */
    bool is_estimate;                 /* from a profile */
    double other_bytes, other_events; /* that lie in no region */
    double event_seconds;             /* the cost of one event; 0 if the run did not measure it */
    double busiest_rate;    /* the share of all events that the busiest thread has, per second */
    double below_seconds;   /* what the proposal took for short */
    bool has_stopped;       /* the recording ran out of room */
    bool has_queries;       /* INSTR_MPI_QUERIES was on */
    const char *run_filter; /* the run's INSTR_FILTER, or NULL */
};

/** Appends a region, with copies of the strings, and returns it. */
struct score_region *score_add_region(struct score *score, const char *name,
                                      const char *mangled_name, const char *file);

static inline bool score_is_parallel(enum score_kind kind)
{
    return kind == SCORE_MPI || kind == SCORE_OPENMP || kind == SCORE_PTHREAD;
}

/** Filters apply to the probes that compilers and users put in, never to MPI or OpenMP. */
static inline bool score_is_filterable(const struct score_region *region)
{
    return region->kind <= SCORE_USER && !region->is_unwound;
}

/** Takes the texts of INSTR_META_EVENT_COST and INSTR_META_SETTINGS, each of which may be NULL. */
void score_describe_run(struct score *score, const char *nanoseconds, const char *settings);

/** The cost of one event, measured or assumed. */
double score_event_seconds(const struct score *score);

/** The sums over the regions that the filter keeps. */
struct score_region score_kept(const struct score *score);

/** Whether those make a large trace, or take that share of some thread's time. */
bool score_is_costly(const struct score *score, double share);

int score_read_trace(struct score *score, const char *path, struct instr_error *err);

/** Fails if writing `output`, which may be NULL, would destroy the profile. */
int score_read_profile(struct score *score, const char *path, const char *output,
                       struct instr_error *err);

void score_free(struct score *score);

/** Marks the functions that are frequent and short. So too callers and the user's regions, if they
 *  are most of a large cost. */
void score_propose(struct score *score, double below_seconds);

/** Writes a filter for the marked regions, after the rules of the run's own filter. */
int score_write_filter(const struct score *score, const char *path, struct instr_error *err);

/** Both list the regions by bytes, which reorders them. `top` of 0 means all. */
void score_print(struct score *score, size_t top, bool filter_was_given);
void score_print_csv(struct score *score);

/** Says what else to do, if the cost with the filter is still notable. */
void score_print_remedies(const struct score *score);
