#include "tools/support/command.h"

#include "common/cli.h"
#include "common/suggest.h"
#include "common/text.h"

char *instr_command_describe(const char *description, const struct instr_command *const *commands)
{
    struct instr_text text = {0};
    instr_text_printf(&text, "%s\n\nCommands:\n", description);
    for (; *commands; commands++)
        instr_text_printf(&text, "  %-10s %s\n", (*commands)->name, (*commands)->summary);
    return instr_text_take(&text);
}

const struct instr_command *instr_command_find(const struct instr_command *const *commands,
                                               const char *word)
{
    for (; word && *commands; commands++)
        if (strcmp((*commands)->name, word) == 0)
            return *commands;
    return NULL;
}

void instr_command_reject(const struct instr_command *const *commands, const char *word)
{
    struct instr_suggestion suggestion = {.typed = word};
    for (; *commands; commands++)
        instr_suggest(&suggestion, (*commands)->name);
    instr_usage_error("unknown command '%s'%s", word, instr_suggestion_text(&suggestion));
}

_Noreturn static void answer_without_command(const struct instr_command_group *group, int argc,
                                             char **argv)
{
    const struct instr_cli cli = {
        .name = group->name,
        .usage = "COMMAND [ARGUMENT]...",
        .description = instr_command_describe(group->description, group->commands),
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

    const struct instr_command *command = instr_command_find(group->commands, argv[1]);
    if (!command)
        instr_command_reject(group->commands, argv[1]);
    return command->run(argc - 1, argv + 1);
}

void instr_command_say_next(const char *command, const char *path)
{
    struct instr_text word = {0};
    instr_text_add_shell_word(&word, path);
    fflush(stdout);
    instr_say("next: %s %s", command, word.data);
    instr_text_free(&word);
}
