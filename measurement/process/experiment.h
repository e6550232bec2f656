/* Where this process's files end up, and who turns them into a result. Callers are sheltered. */
#pragma once

#include <stdbool.h>

/** Gives a process outside an MPI job an experiment of its own. Returns whether it has one. */
bool instr_experiment_place(void);

/** The directory to give to `instr recover`, relative to the working directory if it lies there. */
const char *instr_experiment_shown_path(void);

/** Runs `instr recover --at-exit` and waits for it. It prints the next command. */
void instr_experiment_seal(void);
