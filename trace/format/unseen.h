/* Notes that bear on the verdict. */
#pragma once

/** Starts a note about threads or waits that the run had, but its trace does not show. Such a run
 *  is not called healthy. */
#define INSTR_UNSEEN "Not recorded: "
