/* The text by which rewritten code describes a construct; see <instr/pomp.h>. */
#pragma once

#include <stdbool.h>

struct omp_site {
    const char *kind, *name, *file;
    unsigned first_line, last_line;
};

/** Cuts `text` into its fields. False if it lacks one, or is of another version. */
bool omp_site_parse(struct omp_site *site, char *text);
