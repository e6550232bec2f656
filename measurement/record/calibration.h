/* Choosing the clock, and journalling what sealing needs to turn its ticks into seconds. */
#pragma once

#include <stdint.h>

/** Chooses the clock on the first call. Returns the tick of that moment, which precedes all others.
 */
uint64_t instr_clock_start(void);

const char *instr_clock_name(void);
uint32_t instr_clock_source(void); /* an enum instr_clock_source */

/** Journals the clocks as they were at the start. The callers of these three are sheltered. */
void instr_calibration_begin(void);

/** Journals the clocks as they are now. */
void instr_calibration_add(void);

/** The same, if the process's age has doubled since. */
void instr_calibration_refresh(void);
