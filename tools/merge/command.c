/* instr merge and instr mean: one result from several runs. */
#include "cube/counters.h"
#include "cube/doubts.h"
#include "symbols/shorten.h"
#include "tools/support/algebra.h"
#include "tools/support/command.h"

typedef struct cube *operation(const struct cube_operand *operands, size_t count, bool collapse,
                               struct instr_error *err);

static int combine(operation *operate, char **paths, size_t count, const char *output,
                   bool collapse)
{
    struct instr_error err;
    struct cube_operand *operands = instr_load_operands(paths, count, output, &err);
    if (!operands)
        return instr_error_print(&err);
    struct cube *result = operate(operands, count, collapse, &err);
    instr_free_operands(operands, count);
    if (!result)
        return instr_error_print(&err);
    int rc = operate == cube_merge ? cube_build_hierarchy(result, NULL, &err) : 0;
    cube_note_doubts(result, name_label);
    if (rc == 0)
        rc = instr_save_result(result, output, &err);
    cube_free(result);
    return rc < 0 ? instr_error_print(&err) : INSTR_EXIT_DONE;
}

int instr_merge_files(char **paths, size_t count, const char *output, bool collapse)
{
    return combine(cube_merge, paths, count, output, collapse);
}

static int run(struct instr_cli cli, operation *operate, int argc, char **argv)
{
    const char *name = argv[0], *chosen = NULL;
    bool collapse = false;
    const struct instr_option options[] = {
        {"output", 'o', "FILE", "Where the result goes; by default the command's name and .cubex.",
         .text = &chosen},
        INSTR_COLLAPSE_OPTION(&collapse),
        {0},
    };
    cli.usage = "A B... [-o FILE] [--collapse]";
    cli.options = options;
    cli.min_operands = 1;
    cli.max_operands = -1;
    int count = instr_cli_parse(&cli, argc, argv);
    char *output = instr_result_name(chosen, name);
    int status = combine(operate, argv, (size_t)count, output, collapse);
    free(output);
    return status;
}

static int run_merge(int argc, char **argv)
{
    const struct instr_cli cli = {
        .name = "instr merge",
        .description = "Joins results that have different metrics. Each metric comes from the "
                       "first file that has it, and the counter hierarchies are completed from "
                       "all the counters.",
        .example = "instr merge instr-app-1 instr-app-2 -o all.cubex",
    };
    return run(cli, cube_merge, argc, argv);
}

static int run_mean(int argc, char **argv)
{
    const struct instr_cli cli = {
        .name = "instr mean",
        .description = "Averages repeated runs. Each metric is averaged over the files that have "
                       "it.",
        .example = "instr mean instr-app-1 instr-app-2 instr-app-3 -o typical.cubex",
    };
    return run(cli, cube_mean, argc, argv);
}

const struct instr_command instr_merge_command = {
    "merge", "Join results with different metrics or counters.", run_merge};
const struct instr_command instr_mean_command = {"mean", "Average several results.", run_mean};
