/* The wrapper's own flags, which start with --instr-. */
#pragma once

#include "instrumenter/driver/invocation.h"

/** A text that was not given is NULL. */
struct settings {
    const char *compiler;
    const char *functions;
    const char *omp;
    const char *mpi;
    const char *filter;
    const char *probes;
    bool loops;
    bool memory;
    bool verbose;
    words storage;
};

/** Takes our flags from argv[1..] and appends the rest to `others`, with response files expanded.
 *  Answers --help, and exits with a message after bad usage. */
void settings_parse(struct settings *settings, enum language language, int argc, char **argv,
                    words *others);

void settings_free(struct settings *settings);

/** Whether a setting was given with this value. */
bool setting_is(const char *setting, const char *value);
