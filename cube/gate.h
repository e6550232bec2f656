/* --fail-if conditions, which turn a result into an exit status.
 *
 *     mpi_latesender>5%    the total, as a share of all time, or else of the root metric
 *     time>=2.5            in the metric's unit; seconds may be written 2.5s, 30ms or 10us
 *     IPC<0.8
 *     time@main;solve>2s   in that call path and below it
 *     load_balance<80%     an efficiency of the findings
 *     step_time>30ms       the median step of the main loop; also longest_step
 *
 * A metric is named by its unique name or its title, in any letter case. */
#pragma once

#include "common/error.h"
#include "cube/cube.h"

struct cube_gate {
    char metric[1024];    /* with "@" and the call path, if there is one */
    bool above, or_equal; /* > >= < <= */
    enum { CUBE_GATE_PLAIN, CUBE_GATE_PERCENT, CUBE_GATE_SECONDS } unit;
    double limit;
};

/** Returns 0, or -1 for bad usage. Call it while reading the options, before any long work. */
int cube_gate_parse(struct cube_gate *gate, const char *text, struct instr_error *err);

/** Returns 0 if the result passes, 1 if the condition holds, and -1 if it cannot be judged (an
 *  unknown metric). With 1 and -1, `err` holds the sentence to print.
 *
 *  With a `baseline`, the value tested is the result's total less the baseline's, and a percentage
 *  is of the baseline's total of the same metric. */
int cube_gate_check(const struct cube_gate *gate, const struct cube *result,
                    const struct cube *baseline, struct instr_error *err);
