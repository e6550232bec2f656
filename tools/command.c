#include "tools/command.h"

#include "common/cli.h"
#include "common/suggest.h"
#include "common/text.h"

_Noreturn static void answer_without_command(const struct instr_command_group *group, int argc,
                                             char **argv)
{
    struct instr_text description = {0};
    instr_text_printf(&description, "%s\n\nCommands:\n", group->description);
    for (const struct instr_command *const *command = group->commands; *command; command++)
        instr_text_printf(&description, "  %-10s %s\n", (*command)->name, (*command)->summary);

    const struct instr_cli cli = {
        .name = group->name,
        .usage = "COMMAND [ARGUMENT]...",
        .description = description.data,
        .example = group->example,
        .runs_program = true,
    };
    instr_cli_parse(&cli, argc, argv);
    instr_cli_help(&cli, stderr);
    exit(INSTR_EXIT_USAGE);
}

int instr_command_dispatch(const struct instr_command_group *group, int argc, char **argv)
{
    instr_set_program_name(group->name);
    if (argc < 2 || argv[1][0] == '-')
        answer_without_command(group, argc, argv);

    struct instr_suggestion suggestion = {.typed = argv[1]};
    for (const struct instr_command *const *command = group->commands; *command; command++) {
        if (strcmp((*command)->name, argv[1]) == 0)
            return (*command)->run(argc - 1, argv + 1);
        instr_suggest(&suggestion, (*command)->name);
    }
    instr_usage_error("unknown command '%s'%s", argv[1], instr_suggestion_text(&suggestion));
}
