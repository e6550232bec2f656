/* Names the program and its libraries in the result, so that their code can be read later.
 * Callers are sheltered. */
#pragma once

/** Lists what is loaded. It asks the dynamic loader, which is not safe after fork. */
void instr_binaries_prepare(void);

/** Journals that list, and at exit a second one if libraries were added. */
void instr_binaries_journal(void);
