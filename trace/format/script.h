/* How a trace tells of a script that was observed by sampling. */
#pragma once

/** The description of a caller that is a function of the script. */
#define INSTR_SCRIPT_FUNCTION "Python function; its own time is estimated from samples"

/** The name of a region without a paradigm. Its visits are samples that found the caller around
 *  it at the line of their call site. They last from the previous sample or event. */
#define INSTR_SCRIPT_SAMPLES "(samples)"
