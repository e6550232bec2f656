#include "config.h"

#include "common/cli.h"

#include "common/suggest.h"
#include "common/terminal.h"
#include "common/text.h"

#include <stdarg.h>
#include <strings.h>

enum { HELP_WIDTH = 80 };

static const struct instr_option built_in[] = {
    {.name = "help", .letter = 'h', .help = "Print this help."},
    {.name = "version", .help = "Print the version."},
    {0},
};

void instr_usage_error(const char *format, ...)
{
    char text[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    instr_say("%s\nTry '%s --help'.", text, instr_program_name());
    exit(INSTR_EXIT_USAGE);
}

double instr_cli_seconds(const char *name, const char *text, double fallback)
{
    double seconds = fallback;
    if (text && !instr_parse_seconds(text, &seconds))
        instr_usage_error("--%s takes a time such as 1.5, 20ms or 300us, not '%s'", name, text);
    return seconds;
}

struct instr_table instr_cli_help_table(void)
{
    struct instr_table table = instr_table_of_terms();
    table.indent = 2;
    table.width = HELP_WIDTH;
    return table;
}

static void add_options(struct instr_table *table, const struct instr_option *options)
{
    for (const struct instr_option *option = options; option && option->name; option++) {
        struct instr_text term = {0};
        if (option->letter)
            instr_text_printf(&term, "-%c, ", option->letter);
        instr_text_printf(&term, "--%s", option->name);
        if (option->implied)
            instr_text_printf(&term, "[=%s]", option->argument);
        else if (option->argument || option->choices)
            instr_text_printf(&term, "=%s", option->choices ? option->choices : option->argument);
        instr_table_add(table, instr_cell_text(term.data), instr_cell_text(option->help));
        instr_text_free(&term);
    }
}

void instr_cli_help(const struct instr_cli *cli, FILE *out)
{
    fprintf(out, "Usage: %s %s\n\n", cli->name, cli->usage);
    instr_print_wrapped(out, cli->description, 0, HELP_WIDTH);
    fputs("\nOptions:\n", out);
    struct instr_table table = instr_cli_help_table();
    add_options(&table, cli->options);
    add_options(&table, built_in);
    instr_table_print(&table, out);

    fputs("\nExamples:\n", out);
    for (const char *line = cli->example; line && *line;) {
        int length = (int)strcspn(line, "\n");
        fprintf(out, "  %.*s\n", length, line);
        line += length + (line[length] != '\0');
    }
}

void instr_cli_version(const char *name)
{
    printf("%s (%s) %s\n", name, PACKAGE_NAME, PACKAGE_VERSION);
}

/* `word` is "--name", "--name=value", "-x" or "-xvalue". */
static const struct instr_option *find_in(const struct instr_option *options, const char *word)
{
    size_t length = strcspn(word + 2, "=");
    for (const struct instr_option *option = options; option && option->name; option++) {
        bool by_name = word[1] == '-' && strlen(option->name) == length &&
                       strncmp(option->name, word + 2, length) == 0;
        if (by_name || option->letter == word[1])
            return option;
    }
    return NULL;
}

_Noreturn static void reject_option(const struct instr_cli *cli, const char *word)
{
    int length = (int)strcspn(word, "=");
    char name[128];
    snprintf(name, sizeof name, "%s", word + strspn(word, "-"));
    name[strcspn(name, "=")] = '\0';

    struct instr_suggestion suggestion = {.typed = name};
    for (const struct instr_option *option = cli->options; option && option->name; option++)
        instr_suggest(&suggestion, option->name);
    for (const struct instr_option *option = built_in; option->name; option++)
        instr_suggest(&suggestion, option->name);
    if (suggestion.best)
        instr_usage_error("unknown option '%.*s'; did you mean '--%s'?", length, word,
                          suggestion.best);
    instr_usage_error("unknown option '%.*s'", length, word);
}

/* Gives `value` the letter case of the choice that it names. */
static void match_choice(const struct instr_option *option, char *value)
{
    const char *choice = instr_find_choice(option->choices, value);
    if (!choice)
        instr_usage_error("--%s takes %s, not '%s'", option->name, option->choices, value);
    if (!instr_starts_with(choice, value))
        memcpy(value, choice, strlen(value));
}

static void store(const struct instr_option *option, char *value)
{
    if (option->choices)
        match_choice(option, value);
    if (option->text)
        *option->text = value;
    if (option->list)
        instr_vec_push(option->list, value);
    if (option->integer && !instr_parse_integer(value, option->low, option->high, option->integer))
        instr_usage_error("--%s takes a whole number from %lld to %lld, not '%s'", option->name,
                          option->low, option->high, value);
    if (option->number && !instr_parse_double(value, option->number))
        instr_usage_error("--%s takes a number, not '%s'", option->name, value);
}

static void answer_built_in(const struct instr_cli *cli, const char *word)
{
    const struct instr_option *option = find_in(built_in, word);
    if (!option)
        reject_option(cli, word);
    if (option->letter == 'h')
        instr_cli_help(cli, stdout);
    else
        instr_cli_version(cli->name);
    exit(INSTR_EXIT_DONE);
}

/* Returns how many words after `word` it used. */
static int take_option(const struct instr_cli *cli, char *word, char *following)
{
    const struct instr_option *option = find_in(cli->options, word);
    if (!option) {
        answer_built_in(cli, word);
        return 0;
    }

    char *attached = word[2] ? word + 2 : NULL;
    if (word[1] == '-') {
        attached = strchr(word, '=');
        attached = attached ? attached + 1 : NULL;
    }
    if (option->flag) {
        if (attached && word[1] != '-')
            reject_option(cli, word);
        if (attached)
            instr_usage_error("--%s takes no value", option->name);
        *option->flag = true;
        return 0;
    }
    if (!attached && option->implied) {
        *option->text = option->implied;
        return 0;
    }
    if (!attached && !following)
        instr_usage_error("%s needs a value", word);
    store(option, attached ? attached : following);
    return attached ? 0 : 1;
}

int instr_cli_parse(const struct instr_cli *cli, int argc, char **argv)
{
    instr_set_program_name(cli->name);
    int count = 0;
    bool options_ended = false;
    for (int i = 1; i < argc; i++) {
        char *word = argv[i];
        if (options_ended || word[0] != '-' || word[1] == '\0') {
            argv[count++] = word;
            options_ended = options_ended || cli->runs_program;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else {
            i += take_option(cli, word, i + 1 < argc ? argv[i + 1] : NULL);
        }
    }
    argv[count] = NULL;

    if (count < cli->min_operands)
        instr_usage_error("too few arguments\nUsage: %s %s", cli->name, cli->usage);
    if (cli->max_operands >= 0 && count > cli->max_operands)
        instr_usage_error("unexpected argument '%s'", argv[cli->max_operands]);
    return count;
}
