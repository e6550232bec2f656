#include "common/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { COMPARED_LENGTH = 127 };

static bool same(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static unsigned least(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

/* Counts insertions, deletions, replacements and swaps of neighbours. */
static unsigned edit_distance(const char *a, const char *b)
{
    unsigned a_length = (unsigned)strnlen(a, COMPARED_LENGTH);
    unsigned b_length = (unsigned)strnlen(b, COMPARED_LENGTH);
    unsigned rows[3][COMPARED_LENGTH + 1] = {0};
    for (unsigned j = 0; j <= b_length; j++)
        rows[0][j] = j;

    for (unsigned i = 1; i <= a_length; i++) {
        unsigned *row = rows[i % 3];
        const unsigned *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (unsigned j = 1; j <= b_length; j++) {
            row[j] =
                least(least(above[j], row[j - 1]) + 1, above[j - 1] + !same(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                row[j] = least(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void instr_suggest(struct instr_suggestion *suggestion, const char *candidate)
{
    size_t typed_length = strlen(suggestion->typed);
    unsigned distance = edit_distance(suggestion->typed, candidate);
    bool is_part = typed_length >= 3 && strcasestr(candidate, suggestion->typed);
    if (distance > (typed_length + 2) / 3 && !is_part)
        return;
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

const char *instr_suggestion_text(struct instr_suggestion *suggestion)
{
    if (!suggestion->best)
        return "";
    snprintf(suggestion->text, sizeof suggestion->text, "; did you mean '%.256s'?",
             suggestion->best);
    return suggestion->text;
}
