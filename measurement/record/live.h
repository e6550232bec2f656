/* The memory for what must outlive a SIGKILL: see trace/format/live_format.h. Callers have room.
 * Results of type int are 0 or an errno value. */
#pragma once

#include "trace/write/unload.h"

/** Creates it: on a local disk as a file, and elsewhere in memory, with a keeper. If that fails it
 *  says so, and parts lie in ordinary memory. */
void instr_live_open(void);

/** Returns a new part of zeros, of which up to `backed` bytes may be used so far. Its kind is yet
 * to be set. NULL sets errno. */
struct instr_part *instr_live_add(uint32_t thread, size_t size, size_t backed);

/** Makes `size` more bytes of it usable, from `from` on: storing to them cannot fault. */
int instr_live_back(const struct instr_part *part, size_t from, size_t size);

/** Keeps the keeper off the files, for the process to unload its parts itself. */
void instr_live_take_turn(void);
void instr_live_drop_turn(void);

/** Gives back the memory of a part that another has replaced. */
void instr_live_vacate(struct instr_part *part);

/** Lets go of a part that is not needed again, or of NULL. Its addresses stay usable. */
void instr_live_forget(struct instr_part *part);

/** Removes it, after every part was unloaded in such a turn and forgotten, and lets the keeper go.
 */
void instr_live_close(void);
