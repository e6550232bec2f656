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

/* The parts of that, for a command that has a job of its own besides its subcommands. Each
 * `commands` ends with NULL. */

/** The command called `word`, or NULL. `word` may be NULL. */
const struct instr_command *instr_command_find(const struct instr_command *const *commands,
                                               const char *word);

/** Returns `description` followed by the list of commands, for --help. Bash completion, the man
 *  pages and the tests of the interface all find subcommands in that list. The caller frees it. */
char *instr_command_describe(const char *description, const struct instr_command *const *commands);

/** Says that `word` names no command, with the nearest that does, and exits with 2. */
_Noreturn void instr_command_reject(const struct instr_command *const *commands, const char *word);

/** Ends a step: says "next: COMMAND PATH" after the results, with `path` quoted for a shell. */
void instr_command_say_next(const char *command, const char *path);
