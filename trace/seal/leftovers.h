/* Reads the files `live` and `pulse` of a process (trace/format/live_format.h). Private to trace/.
 */
#pragma once

#include "common/error.h"
#include "common/vec.h"
#include "trace/format/live_format.h"
#include "trace/seal/liveness.h"

/** What the lock on `live` proves to a process of the same kernel; INSTR_SILENT if nothing. */
enum instr_life instr_life_by_lock(const char *directory);

/** Unloads `live` into the files beside it, and removes it. The process is dead. Does nothing if
 *  there is no such file. One that is damaged is put aside, and sets `is_damaged`. */
int instr_leftovers_settle(const char *directory, bool *is_damaged, struct instr_error *err);

/** Unloads it into another directory, and changes nothing. The process may be running; if it
 *  `is_running_here`, on our kernel, the copy's pulse gets the present time. */
int instr_leftovers_copy(const char *directory, const char *target, bool is_running_here,
                         struct instr_error *err);

struct instr_pulse_contents {
    struct instr_pulse pulse; /* zeros if there is none */
    INSTR_VEC(struct instr_pulse_note) notes;
};

/** What is absent or torn is left out. The caller frees the notes. */
struct instr_pulse_contents instr_pulse_load(const char *directory);
