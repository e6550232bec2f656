/* A subcommand of `instr`. To add NAME, define instr_NAME_command and append NAME to
 * INSTR_COMMANDS in a make fragment. */
#pragma once

#include <stddef.h>

struct instr_command {
    const char *name;
    const char *summary; /* one sentence, for the list in --help */

    /** argv[0] is the command's name. Returns the exit status. */
    int (*run)(int argc, char **argv);
};

/** A command whose first argument names one of several others. */
struct instr_command_group {
    const char *name; /* "instr blas" */
    const char *description, *example;
    const struct instr_command *const *commands; /* ends with NULL */
};

/** Runs the command that argv[1] names, or answers --help or --version. */
int instr_command_dispatch(const struct instr_command_group *group, int argc, char **argv);
