/* instr counters: what this machine can count, and runs that count more than fits in one. */
#include "common/cli.h"
#include "common/suggest.h"
#include "common/text.h"
#include "common/variables.h"
#include "measurement/counters/reader.h"
#include "measurement/counters/wish.h"
#include "tools/command.h"
#include "tools/counters/counters.h"
#include "tools/counters/plan.h"

static void say(const char *message)
{
    instr_say("%s", message);
}

static bool fits(const struct instr_counter *counters, size_t count)
{
    struct instr_error why;
    return instr_counters_fit(counters, count, &why);
}

static instr_counter_plan make_plan(const struct instr_spec *spec, char **names, int count)
{
    instr_papi_assume_program_events();
    struct instr_wish wish = {.spec = spec, .report = say, .whole_trees = true};
    for (int i = 0; i < count; i++)
        instr_wish_add(&wish, names[i]);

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
static int plan_and_run(const struct instr_spec *spec, char **names, int count, char **command,
                        const char *output)
{
    if (count == 0)
        instr_usage_error("name the counters or groups to measure");
    instr_counter_plan plan = make_plan(spec, names, count);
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

enum action { LIST, PLAN, RUN, SPEC };

static enum action parse_action(const char *word)
{
    static const char *const actions[] = {
        [LIST] = "list", [PLAN] = "plan", [RUN] = "run", [SPEC] = "spec"};
    struct instr_suggestion suggestion = {.typed = word};
    for (size_t i = 0; i < INSTR_COUNT(actions); i++) {
        if (strcmp(word, actions[i]) == 0)
            return (enum action)i;
        instr_suggest(&suggestion, actions[i]);
    }
    instr_usage_error("expected plan, run or spec, not '%s'%s", word,
                      instr_suggestion_text(&suggestion));
}

static int run(int argc, char **argv)
{
    bool all = false;
    const char *output = NULL;
    const struct instr_option options[] = {
        {"all", 'a', .help = "List the native events too.", .flag = &all},
        {"output", 'o', "FILE", "With run: where the merged result goes.", .text = &output},
        {0},
    };
    const struct instr_cli cli = {
        .name = "instr counters",
        .usage = "[--all] | plan GROUP... | run [-o FILE] GROUP... -- COMMAND | spec",
        .description =
            "Lists what this machine can count, for INSTR_METRICS.\n\n"
            "plan splits counters, groups and whole trees into the fewest runs, and prints each "
            "run's setting. run does those runs and merges their results. spec prints the "
            "built-in specification, which INSTR_METRICS_SPEC replaces.",
        .example = "instr counters plan INSTRUCTION DATA_ACCESS\n"
                   "instr counters run INSTRUCTION DATA_ACCESS -- mpirun -n 4 ./app",
        .options = options,
        .max_operands = -1,
    };
    char **command = split_command(&argc, argv);
    int count = instr_cli_parse(&cli, argc, argv);
    enum action action = count > 0 ? parse_action(argv[0]) : LIST;
    if ((action == RUN) != (command != NULL))
        instr_usage_error(command ? "only run takes a command" : "expected -- COMMAND");
    if ((action == LIST || action == SPEC) && count > 1)
        instr_usage_error("unexpected argument '%s'", argv[1]);

    struct instr_spec spec;
    struct instr_error err;
    if (action == SPEC) {
        fputs(instr_builtin_spec, stdout);
        return INSTR_EXIT_DONE;
    }
    if (instr_spec_load(&spec, instr_variable_text(INSTR_VAR_METRICS_SPEC), &err) < 0)
        return instr_error_print(&err);
    int status = INSTR_EXIT_DONE;
    if (action == LIST)
        instr_counters_list(&spec, all);
    else
        status = plan_and_run(&spec, argv + 1, count - 1, command, output);
    instr_spec_free(&spec);
    return status;
}

const struct instr_command instr_counters_command = {
    "counters", "List this machine's counters, or measure many in several runs.", run};
