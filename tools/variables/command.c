#include "common/cli.h"
#include "common/variables.h"
#include "tools/support/command.h"

static void add_variable(struct instr_table *table, const struct instr_variable *variable)
{
    instr_table_add(table, instr_cell_format("%s=%s", variable->name, variable->values),
                    variable->fallback ? instr_cell_format("%s Default: %s.", variable->meaning,
                                                           variable->fallback)
                                       : instr_cell_text(variable->meaning));
}

static void report(const char *message)
{
    instr_say("%s", message);
}

static int run(int argc, char **argv)
{
    const struct instr_cli cli = {
        .name = "instr variables",
        .usage = "",
        .description = "Lists the environment variables that steer a measurement, and warns about "
                       "any INSTR_* setting in this environment that would be ignored.",
        .example = "instr variables",
    };
    instr_cli_parse(&cli, argc, argv);
    struct instr_table table = instr_cli_help_table();
    for (enum instr_variable_id id = 0; id < INSTR_VARIABLE_COUNT; id++)
        if (instr_variables[id].meaning)
            add_variable(&table, &instr_variables[id]);
    instr_table_print(&table, stdout);
    fflush(stdout);
    instr_variables_check(report);
    return INSTR_EXIT_DONE;
}

const struct instr_command instr_variables_command = {"variables",
                                                      "List the environment variables.", run};
