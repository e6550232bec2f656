/* What diff, merge, mean and cut share. */
#pragma once

#include "cube/algebra.h"
#include "tools/support/results.h"

#define INSTR_COLLAPSE_OPTION(target)                                                      \
    {"collapse", .help = "Join all locations into one, so that runs of any size compare.", \
     .flag = (target)}

/** Reads the operands, or returns NULL. Fails if `output` is one of them. More than two are
 *  shelved, as cube_merge() and cube_mean() allow. */
struct cube_operand *instr_load_operands(char **paths, size_t count, const char *output,
                                         struct instr_error *err);

/** Ignores NULL. */
void instr_free_operands(struct cube_operand *operands, size_t count);

/** Says the result's notes, writes it, and prints the next command. */
int instr_save_result(const struct cube *result, const char *path, struct instr_error *err);

/** The default name of a result: NAME.cubex, with a number if that exists. A new string. */
char *instr_result_name(const char *chosen, const char *name);

/** The whole of `instr merge`. Returns the exit status. */
int instr_merge_files(char **paths, size_t count, const char *output, bool collapse);
