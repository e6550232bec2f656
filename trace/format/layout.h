/* Where a run's files lie.
 *
 *   NAME.running.HOST.PID/      a process's directory while it is staged, beside the experiment
 *   NAME/.running.HOST.PID/     the same, where the user has made NAME and it holds no run
 *   EXPERIMENT/processes/RANK/  the same directory once it has moved in:
 *       journal                 definitions and facts (trace/write/journal.h)
 *       live                    on a local disk, the latest of what follows (live_format.h)
 *       pulse                   when it last lived, and what its threads were waiting for
 *       THREAD.evt              events
 *       THREAD.windowsN, .tail  in its place once the budget is full (trace/windows/tail.h)
 *       THREAD.profile          the call tree: a profile, or the sums of a trace
 *       samples, stacks         see samples_format.h and stacks_format.h
 *       memory                  in a memory run, its lines of memory.jsonl
 *       done                    the marker: this process writes no more
 *       children/               experiments of the processes that it started
 *
 * Sealing moves the event files to EXPERIMENT/trace/ and the children to EXPERIMENT/children/, and
 * then removes processes/. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#define INSTR_ARCHIVE_NAME "trace"
#define INSTR_ANCHOR_FILE "trace.otf2"
#define INSTR_PROFILE_FILE "profile.cubex"
#define INSTR_ANALYSIS_FILE "analysis.cubex"
#define INSTR_MEMORY_FILE "memory.jsonl"
#define INSTR_STAGING_INFIX ".running."
#define INSTR_PROCESSES_DIR "processes"
#define INSTR_SEALING_PREFIX "sealing" /* in processes/: the archive while it is written */
#define INSTR_SAID_PREFIX "said."      /* in processes/: some rank has printed a message */
#define INSTR_CHILDREN_DIR "children"
#define INSTR_JOURNAL_FILE "journal"
#define INSTR_LIVE_FILE "live"
#define INSTR_PULSE_FILE "pulse"
#define INSTR_MARKER_FILE "done"
#define INSTR_EVENTS_SUFFIX ".evt"
#define INSTR_WINDOWS_SUFFIX ".windows"
#define INSTR_TAIL_SUFFIX ".tail"
#define INSTR_PROFILE_SUFFIX ".profile"

/* Of a run of a program that was built with --instr-memory. */
#define INSTR_MEMORY_PART "memory"
#define INSTR_MEMORY_FORMAT "instr-memory"
#define INSTR_MEMORY_VERSION 1
#define INSTR_MEMORY_END "\"record\":\"end\""
#define INSTR_META_MEMORY_RUN "memory_run" /* in a journal: the times are not to be used */

/* These use no heap, so a signal handler may call them. */

/** Returns -1 and sets errno if the result is too long. */
int instr_path_in(char path[PATH_MAX], const char *directory, const char *name);

bool instr_directory_holds(const char *directory, const char *name);

/** Whether it holds a sealed trace, profile or memory run. */
bool instr_is_sealed(const char *directory);
