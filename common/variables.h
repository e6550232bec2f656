/* The INSTR_* environment variables. Safe inside the user's program. */
#pragma once

#include <stdbool.h>

enum instr_variable_id {
#define X(name, values, fallback, meaning) INSTR_VAR_##name,
#include "common/variables.def"
#undef X
    INSTR_VARIABLE_COUNT
};

struct instr_variable {
    const char *name, *values, *fallback, *meaning;
};

extern const struct instr_variable instr_variables[INSTR_VARIABLE_COUNT];

/** The variable's value, or its default (which may be NULL) if it is unset or empty. */
const char *instr_variable_text(enum instr_variable_id id);

/** Whether a variable with a list of values has this one. Letter case does not count, and a
 *  value that is not listed counts as the default. 1, yes and true mean "on"; 0, no and false
 *  mean "off". */
bool instr_variable_is(enum instr_variable_id id, const char *choice);

/** Reports each INSTR_* name in the environment that is not ours, with the nearest that is,
 *  and each value that is not among a variable's choices. */
void instr_variables_check(void (*report)(const char *message));
