/* instr cut: re-roots or prunes a call tree. */
#include "common/suggest.h"
#include "cube/lookup.h"
#include "tools/support/algebra.h"
#include "tools/support/command.h"

#include <fnmatch.h>

static int mark_regions(const struct cube *cube, const char *name, enum cube_cut cut,
                        enum cube_cut *cuts, struct instr_error *err)
{
    struct instr_suggestion suggestion = {.typed = name};
    bool found = false;
    /* C++ names hold *, ? and [, so a pattern is tried only if nothing has this very name. */
    for (int as_pattern = 0; as_pattern <= 1 && !found; as_pattern++) {
        for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++) {
            const char *region = cube_cnode_name(cube, cnode);
            if (as_pattern ? fnmatch(name, region, 0) != 0
                           : !cube_names_region(name, strlen(name), region))
                continue;
            enum cube_cut *mark = &cuts[cube->cnodes[cnode].region];
            if (*mark != CUBE_CUT_KEEP && *mark != cut)
                return instr_fail(err, NULL, 0, "region '%s' is named by two kinds of cut", region);
            *mark = cut;
            found = true;
        }
    }
    for (cube_id cnode = 0; cnode < cube->cnode_count && !found; cnode++)
        instr_suggest(&suggestion, cube_cnode_name(cube, cnode));
    return found ? 0
                 : instr_fail(err, NULL, 0, "the call tree has no region '%s'%s", name,
                              instr_suggestion_text(&suggestion));
}

static int cut(struct cube_operand operand, const instr_words *names, bool collapse,
               const char *output, struct instr_error *err)
{
    enum cube_cut *cuts = instr_alloc(operand.cube->region_count, sizeof *cuts);
    int rc = 0;
    for (enum cube_cut kind = CUBE_CUT_ROOT; kind <= CUBE_CUT_PRUNE; kind++)
        for (size_t i = 0; i < names[kind].count && rc == 0; i++)
            rc = mark_regions(operand.cube, names[kind].items[i], kind, cuts, err);
    struct cube *result = rc == 0 ? cube_cut(operand, cuts, collapse, err) : NULL;
    rc = result ? instr_save_result(result, output, err) : -1;
    cube_free(result);
    free(cuts);
    return rc;
}

static int run(int argc, char **argv)
{
    instr_words names[CUBE_CUT_PRUNE + 1] = {0};
    const char *chosen = NULL;
    bool collapse = false;
    const struct instr_option options[] = {
        {"root", 'r', "REGION", "Keep only the calls of REGION, as the tree's root.",
         .list = &names[CUBE_CUT_ROOT]},
        {"prune", 'p', "REGION", "Remove REGION and its callees; their values go to its caller.",
         .list = &names[CUBE_CUT_PRUNE]},
        {"leaf", 'l', "REGION", "Remove the callees of REGION; their values go to it.",
         .list = &names[CUBE_CUT_LEAF]},
        {"output", 'o', "FILE", "Where the result goes; by default cut.cubex.", .text = &chosen},
        INSTR_COLLAPSE_OPTION(&collapse),
        {0},
    };
    const struct instr_cli cli = {
        .name = "instr cut",
        .usage = "FILE [--root REGION] [--prune REGION] [--leaf REGION] [-o FILE]",
        .description = "Re-roots or prunes a result's call tree. Each option may be repeated, and "
                       "REGION may be a pattern with * and ?.",
        .example = "instr cut instr-app-1 --root solve --prune 'MPI_Comm_*' -o solve.cubex",
        .options = options,
        .min_operands = 1,
        .max_operands = 1,
    };
    instr_cli_parse(&cli, argc, argv);
    if (!collapse && !names[CUBE_CUT_ROOT].count && !names[CUBE_CUT_PRUNE].count &&
        !names[CUBE_CUT_LEAF].count)
        instr_usage_error("give --root, --prune, --leaf or --collapse");

    struct instr_error err;
    char *output = instr_result_name(chosen, "cut");
    struct cube_operand *operand = instr_load_operands(argv, 1, output, &err);
    int rc = operand ? cut(*operand, names, collapse, output, &err) : -1;
    instr_free_operands(operand, 1);
    free(output);
    for (size_t kind = 0; kind < INSTR_COUNT(names); kind++)
        instr_vec_free(&names[kind]);
    return rc < 0 ? instr_error_print(&err) : INSTR_EXIT_DONE;
}

const struct instr_command instr_cut_command = {"cut", "Re-root or prune a result's call tree.",
                                                run};
