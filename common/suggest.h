/* Finds the name that a misspelt one most likely meant. Allocates nothing.
 *
 *     struct instr_suggestion suggestion = {.typed = word};
 *     for (each name)
 *         instr_suggest(&suggestion, name);
 *     instr_fail(err, path, line, "unknown metric '%s'%s", word,
 * instr_suggestion_text(&suggestion));
 */
#pragma once

struct instr_suggestion {
    const char *typed;
    const char *best; /* NULL while no candidate is near */
    unsigned distance;
    char text[300];
};

/** Considers `candidate`, whose pointer it may keep. Letter case does not count. */
void instr_suggest(struct instr_suggestion *suggestion, const char *candidate);

/** Returns "; did you mean 'BEST'?", or "". */
const char *instr_suggestion_text(struct instr_suggestion *suggestion);
