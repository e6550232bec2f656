/* Where this process's files end up. Callers have room. */
#pragma once

#include <stdbool.h>

/** Moves the process into its experiment, if it is not there yet, and returns whether it is. With
 *  `may_claim`, one outside an MPI job gets an experiment of its own. */
bool instr_experiment_place(bool may_claim);

/** Whether the process's directory was removed, and perhaps made anew by another job. */
bool instr_experiment_is_gone(void);

/** The directory to give to `instr recover`, relative to the working directory if it lies there. */
const char *instr_experiment_shown_path(void);
