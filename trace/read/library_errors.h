/* Keeps libotf2 from printing, and remembers what it had to say. Private to trace/. */
#pragma once

/** Call before using the library. Forgets the previous error. */
void instr_otf2_catch_errors(void);

/** The first error since then, which is the cause of the others; NULL if there was none. */
const char *instr_otf2_error(void);
