/* Predicts the run time after a change, by replaying the dependence graph with other durations. */
#pragma once

#include "analyzer/model.h"

enum what_if_kind {
    WHAT_IF_BALANCE, /* balance=REGION: every location takes the average time */
    WHAT_IF_SPEEDUP, /* speedup=REGION:FACTOR */
    WHAT_IF_THREADS, /* parallelize=REGION: its serial computation is shared by the idle threads */
    WHAT_IF_NO_WAIT, /* nowait=REGION: calls in it wait for no one */
    WHAT_IF_NO_TRANSFER, /* notransfer=REGION: its messages take no time beyond waiting */
    WHAT_IF_NETWORK,     /* network=ideal: MPI takes no time beyond waiting */
};

struct what_if {
    enum what_if_kind kind;
    char *region; /* a name, or the end of a call path, joined by ';'. NULL for the network */
    double factor;
    bool is_own; /* REGION:self, which leaves out the timed functions that it calls */
};

#define WHAT_IF_FORMS                                                            \
    "balance=REGION, speedup=REGION:FACTOR, parallelize=REGION, nowait=REGION, " \
    "notransfer=REGION or network=ideal"

/** Returns 0, or -1 for bad usage. The caller frees `region` either way. */
int what_if_parse(struct what_if *what_if, const char *text, struct instr_error *err);

/** The text that what_if_parse() would take. The caller frees it. */
char *what_if_text(const struct what_if *what_if);

/** Whether time of this class is work that locations could share out. */
bool what_if_is_work(enum instr_metric time_class);

bool what_if_names(const char *region, const struct analysis *analysis, uint32_t path);

/** The shortest `region` that names `path` and no other call path. The caller frees it. */
char *what_if_region(const struct analysis *analysis, uint32_t path);

/** Fails, with the nearest name, if the run never entered the region. */
int what_if_check(const struct what_if *what_if, const struct analysis *analysis,
                  struct instr_error *err);

/** In ticks. */
struct prediction {
    double run_time;
    double work_time; /* between MPI_Init and MPI_Finalize */
};

/** Needs `analysis->order`. Several may run at once. */
struct prediction what_if_predict(const struct what_if *what_if, const struct analysis *analysis);
