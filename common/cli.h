/* Command lines: one declaration gives the parsing, --help, --version and the man page. */
#pragma once

#include "common/error.h"
#include "common/table.h"
#include "common/vec.h"

#include <stdio.h>

/** The values of an option that may be repeated. They point into argv. */
typedef INSTR_VEC(const char *) instr_words;

/** Set exactly one of the five targets. It is left alone if the option is not given. */
struct instr_option {
    const char *name;     /* without the dashes; NULL ends a table */
    char letter;          /* the short form, or 0 */
    const char *argument; /* its placeholder in the help, such as "FILE"; NULL for a flag */
    const char *help;

    bool *flag;
    const char **text;
    instr_words *list;
    long long *integer; /* from `low` to `high` */
    double *number;

    long long low, high;
    const char *choices; /* for `text`: "csv|json" accepts these, in any letter case */
    const char *implied; /* for `text`: its value if none follows an "=", which is then optional */
};

struct instr_cli {
    const char *name;        /* "instr dump" */
    const char *usage;       /* "FILE --csv [OPTION]..." */
    const char *description; /* sentences; wrapped for the terminal, keeping line breaks */
    const char *example;     /* one command a line */
    const struct instr_option *options;
    int min_operands, max_operands; /* a maximum of -1 means any number */
    bool runs_program;              /* the first operand ends the options */
};

/** Parses argv[1..], and names the program for messages. Moves the operands to the front of
 *  argv, ends them with NULL and returns their count. Exits with 0 after --help and --version,
 *  and with 2 after a message about bad usage. */
int instr_cli_parse(const struct instr_cli *cli, int argc, char **argv);

void instr_cli_help(const struct instr_cli *cli, FILE *out);
void instr_cli_version(const char *name);

/** An empty table of terms that looks like the options in --help. */
struct instr_table instr_cli_help_table(void);

/** The seconds that an option's text gives, or `fallback` for NULL. Exits on bad usage. */
double instr_cli_seconds(const char *name, const char *text, double fallback);

/** Says what is wrong and where the help is, and exits with 2. */
_Noreturn void instr_usage_error(const char *format, ...) INSTR_PRINTF(1, 2);
