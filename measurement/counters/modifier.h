/* The pieces of a counter's name, which single colons separate, and the modifiers among them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum instr_privilege { INSTR_IN_USER = 1, INSTR_IN_KERNEL = 2, INSTR_IN_HYPERVISOR = 4 };

/** The modes that a name's modifiers turn on and off, as bits. */
struct instr_modes {
    unsigned on, off;
};

/** The length up to the next colon that stands alone. */
size_t instr_piece_length(const char *text);

/* These look at the first piece of `text`, in any letter case. */

/** Whether it has the form of a modifier, such as "u", "uk", "pinned" or "c=2". A single letter may
 *  still be a mask of the event. */
bool instr_is_modifier(const char *text);

/** Whether it is a modifier that needs no value, since its name alone means "=1". */
bool instr_is_flag(const char *text);

/** Whether it asks for a signal after so many events. */
bool instr_is_sampling_modifier(const char *text);

/** If it is a modifier such as "u", "uk" or "k=0", adds it to `modes` and returns true. */
bool instr_modes_add(struct instr_modes *modes, const char *text);

/** The modes to count in: those turned on, or else user and kernel mode less those turned off. */
unsigned instr_modes_counted(struct instr_modes modes);
