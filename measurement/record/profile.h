/* Profile mode: events become sums in the call tree. The thread is claimed or held. */
#pragma once

#include "measurement/record/thread.h"
#include "trace/format/records.h"

/** Counts the visit of the frame above the innermost, and opens it. Returns false on failure. */
bool instr_profile_enter(struct instr_thread *thread, const struct instr_attribute *attributes,
                         size_t count);

/** Closes the innermost visit at the thread's `last_time`. */
void instr_profile_leave(struct instr_thread *thread, const struct instr_attribute *attributes,
                         size_t count);

/** Adds the bytes of a record to the innermost visit. */
void instr_profile_record(struct instr_thread *thread, const struct instr_record *record);

/** Gives the open visit the time until now, since the process may not get to leave it. */
void instr_profile_settle(struct instr_thread *thread, uint64_t time);
