/* Has the run sealed as the program ends. The caller has room. */
#pragma once

#include "measurement/process/shelter.h"

/** Runs `instr recover --at-exit`, which prints the next command, and waits for it. The wait ends
 *  after a time, and at a signal to stop that is not among the program's `blocked` ones. That
 *  signal is then pending. */
void instr_sealer_run(instr_signal_set blocked);
