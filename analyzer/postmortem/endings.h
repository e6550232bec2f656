/* How the processes of a run ended. */
#pragma once

#include "analyzer/findings/notes.h"
#include "common/text.h"

/** The process whose end brought the run down, or NONE if it finished or was stopped as a whole. */
uint32_t endings_find_cause(const struct instr_trace *trace);

/** Appends how a process ended, such as " died of signal 11 (Segmentation fault)". */
void endings_add_manner(struct instr_text *text, const struct instr_trace_process *process,
                        bool is_in_mpi);

/** Adds a warning for each way in which processes ended early, that of the cause first. */
void notes_add_endings(struct notes *notes, const struct analysis *analysis);

/** Whether this is a copy of a run that was still going on. */
bool endings_are_to_come(const struct instr_trace *trace);
