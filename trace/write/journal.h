/* Writes a process's journal. An entry is in the kernel's hands when the call returns, so it
 * survives SIGKILL; one that was torn is told by its checksum. No heap or stdio is used. Any thread
 * or signal handler may append, with signals blocked. */
#pragma once

#include "common/lock.h"
#include "trace/format/definition.h"
#include "trace/write/process_dir.h"

struct instr_journal {
    const struct instr_process_dir *dir;
    instr_lock lock; /* guards the rest */
    uint64_t size;
    uint32_t next_id[INSTR_DEF_KIND_COUNT];
};

/** Creates the journal in `dir`, which must outlive it and gets its token, and notes who writes it,
 * so that sealing can tell whether this process still lives. Reserves disk space for later entries
 * and for sealing. Returns 0, or -1 with errno set. A forked child needs a directory and journal of
 * its own. */
int instr_journal_open(struct instr_journal *journal, struct instr_process_dir *dir,
                       bool is_profile, bool is_child);

/** Appends `definition` and returns its local id, or 0 for a fact. Returns INSTR_NO_ID, with errno
 *  set, on failure; events must not refer to that. Takes a few microseconds, and does not look for
 *  an equal entry: callers keep the id. */
uint32_t instr_journal_append(struct instr_journal *journal,
                              const struct instr_definition *definition);
