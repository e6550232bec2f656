/* instr counters: what this machine can count, and runs that count more than fits in one. */
#include "common/cli.h"
#include "common/text.h"
#include "common/variables.h"
#include "measurement/counters/reader.h"
#include "measurement/counters/wish.h"
#include "tools/counters/counters.h"
#include "tools/counters/plan.h"
#include "tools/support/command.h"

static void say(const char *message)
{
    instr_say("%s", message);
}

static bool fits(const struct instr_counter *counters, size_t count)
{
    struct instr_error why;
    return instr_counters_fit(counters, count, &why);
}

static struct instr_spec load_spec(void)
{
    struct instr_spec spec;
    struct instr_error err;
    if (instr_spec_load(&spec, instr_variable_text(INSTR_VAR_METRICS_SPEC), &err) < 0)
        exit(instr_error_print(&err));
    return spec;
}

static instr_counter_plan make_plan(char **names, int count)
{
    struct instr_spec spec = load_spec();
    instr_papi_assume_program_events();
    struct instr_counter_wish wish = {.spec = &spec, .report = say, .whole_trees = true};
    for (int i = 0; i < count; i++)
        instr_counter_wish_add(&wish, names[i]);

    size_t *runs = instr_alloc(wish.counters.count, sizeof *runs);
    size_t run_count = instr_plan_runs(wish.counters.items, wish.counters.count, fits, runs);
    instr_counter_plan plan = {0};
    for (size_t run = 0; run < run_count; run++) {
        struct instr_text list = {0};
        for (size_t i = 0; i < wish.counters.count; i++)
            if (runs[i] == run)
                instr_text_printf(&list, "%s%s", list.length ? "," : "",
                                  wish.counters.items[i].name);
        instr_vec_push(&plan, instr_text_take(&list));
    }
    free(runs);
    instr_vec_free(&wish.counters);
    instr_spec_free(&spec);
    return plan;
}

static void print_plan(const instr_counter_plan *plan)
{
    for (size_t run = 0; run < plan->count; run++) {
        struct instr_text word = {0};
        instr_text_add_shell_word(&word, plan->items[run]);
        printf("INSTR_METRICS=%s\n", word.data);
        instr_text_free(&word);
    }
}

/* Prints the plan, or with a command carries it out. */
static int plan_and_run(char **names, int count, char **command, const char *output)
{
    instr_counter_plan plan = make_plan(names, count);
    int status = INSTR_EXIT_DONE;
    if (plan.count == 0) {
        instr_say("none of these can be counted here");
        status = INSTR_EXIT_FAILURE;
    } else if (command) {
        status = instr_counters_run(&plan, command, output);
    } else {
        print_plan(&plan);
    }
    instr_vec_each (list, &plan)
        free(*list);
    instr_vec_free(&plan);
    return status;
}

/* Takes what follows "--" off the arguments. Returns it, or NULL. */
static char **split_command(int *argc, char **argv)
{
    for (int i = 1; i < *argc; i++) {
        if (strcmp(argv[i], "--") == 0) {
            *argc = i;
            argv[i] = NULL;
            return argv[i + 1] ? &argv[i + 1] : NULL;
        }
    }
    return NULL;
}

static int run_plan(int argc, char **argv)
{
    const struct instr_cli cli = {
        .name = "instr counters plan",
        .usage = "GROUP...",
        .description = "Splits counters, groups and whole trees into the fewest runs, and prints "
                       "each run's setting of INSTR_METRICS. Use it where the job will run.",
        .example = "instr counters plan INSTRUCTION DATA_ACCESS",
        .min_operands = 1,
        .max_operands = -1,
    };
    int count = instr_cli_parse(&cli, argc, argv);
    return plan_and_run(argv, count, NULL, NULL);
}

static int run_runs(int argc, char **argv)
{
    const char *output = NULL;
    const struct instr_option options[] = {
        {"output", 'o', "FILE", "Where the merged result goes. Default: beside the runs.",
         .text = &output},
        {0},
    };
    const struct instr_cli cli = {
        .name = "instr counters run",
        .usage = "[-o FILE] GROUP... -- COMMAND [ARGUMENT]...",
        .description = "Runs COMMAND as often as these counters, groups and whole trees need, "
                       "analyses each run, and merges the results.",
        .example = "instr counters run INSTRUCTION DATA_ACCESS -- mpirun -n 4 ./app",
        .options = options,
        .min_operands = 1,
        .max_operands = -1,
    };
    char **command = split_command(&argc, argv);
    int count = instr_cli_parse(&cli, argc, argv);
    if (!command)
        instr_usage_error("expected -- COMMAND");
    return plan_and_run(argv, count, command, output);
}

static int run_spec(int argc, char **argv)
{
    const struct instr_cli cli = {
        .name = "instr counters spec",
        .usage = "",
        .description = "Prints the built-in specification of aliases, groups and formulas. "
                       "INSTR_METRICS_SPEC names a file to use in its place.",
        .example = "instr counters spec > my.spec",
    };
    instr_cli_parse(&cli, argc, argv);
    fputs(instr_builtin_spec, stdout);
    return INSTR_EXIT_DONE;
}

static const struct instr_command *const commands[] = {
    &(const struct instr_command){"plan", "Split counters into the fewest runs.", run_plan},
    &(const struct instr_command){"run", "Do those runs, and merge their results.", run_runs},
    &(const struct instr_command){"spec", "Print the built-in specification.", run_spec},
    NULL,
};

static int run_list(int argc, char **argv)
{
    bool all = false;
    const struct instr_option options[] = {
        {"all", 'a', .help = "List the native events too.", .flag = &all},
        {0},
    };
    char *description =
        instr_command_describe("Lists what this machine can count, for INSTR_METRICS.", commands);
    const struct instr_cli cli = {
        .name = "instr counters",
        .usage = "[--all] | COMMAND [ARGUMENT]...",
        .description = description,
        .example = "instr counters\n"
                   "instr counters run INSTRUCTION DATA_ACCESS -- mpirun -n 4 ./app",
        .options = options,
        .runs_program = true,
        .max_operands = -1,
    };
    int count = instr_cli_parse(&cli, argc, argv);
    free(description);
    if (count > 0 && instr_command_find(commands, argv[0]))
        instr_usage_error("'%s' must come before any option", argv[0]);
    if (count > 0)
        instr_command_reject(commands, argv[0]);

    struct instr_spec spec = load_spec();
    instr_counters_list(&spec, all);
    instr_spec_free(&spec);
    return INSTR_EXIT_DONE;
}

static int run(int argc, char **argv)
{
    const struct instr_command *command = instr_command_find(commands, argv[1]);
    return command ? command->run(argc - 1, argv + 1) : run_list(argc, argv);
}

const struct instr_command instr_counters_command = {
    "counters", "List this machine's counters, or measure many in several runs.", run};
