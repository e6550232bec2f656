/* Notes that bear on the verdict. */
#pragma once

/** Starts a note about threads or waits that the run had, but its trace does not show. Such a run
 *  is not called healthy. */
#define INSTR_UNSEEN "Not recorded: "

/** Starts such a note if, of all messages, some are missing. Others may then be paired wrongly. */
#define INSTR_UNSEEN_MESSAGES INSTR_UNSEEN "the messages"
