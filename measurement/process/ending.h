/* The ways in which a recording ends. Each is safe in a signal handler, and does nothing if this
 * process has no recording under way. */
#pragma once

#include "trace/format/vocabulary.h"

/** As recording begins. */
void instr_ending_prepare(void);

/** The process is about to exit or exec in good order: ends the files, and seals the experiment
 *  if that falls to this process. */
void instr_ending_finish(enum instr_ending how, int code);

/** The process is about to die of a signal. Other threads stay held, so that they do nothing that
 *  the trace would lack. */
void instr_ending_crash(int signal);

/** The process may die without further notice: saves what is only in memory. */
void instr_ending_save(enum instr_ending how, int code);

/** Removes the files of a rank whose job has no experiment. */
void instr_ending_abandon(void);
