#include "common/cli.h"
#include "common/output.h"
#include "common/text.h"
#include "instrumenter/rewriter/rewrite.h"
#include "tools/support/command.h"

#include <limits.h>
#include <unistd.h>

static const char *const language_names[] = {
    [INSTR_REWRITE_C] = "c",
    [INSTR_REWRITE_CXX] = "c++",
    [INSTR_REWRITE_FORTRAN_FIXED] = "fortran-fixed",
    [INSTR_REWRITE_FORTRAN_FREE] = "fortran-free",
};

static void choose_language(struct instr_rewrite_options *options, const char *name)
{
    bool preprocessed = false;
    if (!instr_rewrite_language_of(options->path, &options->language, &preprocessed) && !name)
        instr_usage_error("the name '%s' does not tell the language: give --language",
                          options->path);
    options->preprocessed |= preprocessed;
    for (size_t i = 0; name && i < INSTR_COUNT(language_names); i++)
        if (strcmp(name, language_names[i]) == 0)
            options->language = i;
}

static void say_next_command(const struct instr_rewrite_options *options, const char *output)
{
    const char *compiler = options->language == INSTR_REWRITE_C     ? "instr-cc"
                           : options->language == INSTR_REWRITE_CXX ? "instr-c++"
                                                                    : "instr-fc";
    struct instr_text path = {0};
    instr_text_add_shell_word(&path, output);
    instr_say("next: %s --instr-omp=none %s%s", compiler, options->manual_only ? "" : "-fopenmp ",
              path.data);
    instr_text_free(&path);
}

static int rewrite(const struct instr_rewrite_options *options, const char *output, bool quiet)
{
    struct instr_error err;
    struct instr_rewrite_result result;
    if ((output && instr_output_spares(output, options->path, &err) < 0) ||
        instr_rewrite_file(options->path, options, &result, &err) < 0)
        return instr_error_print(&err);
    if (!quiet)
        instr_rewrite_print_notes(&result, stderr);
    int status = instr_output_write(output, result.text, result.size, &err);
    instr_rewrite_result_free(&result);
    if (status < 0)
        return instr_error_print(&err);
    if (!quiet && output && strcmp(output, "-") != 0)
        say_next_command(options, output);
    return INSTR_EXIT_DONE;
}

static int run(int argc, char **argv)
{
    struct instr_rewrite_options options = {0};
    const char *output = NULL, *language = NULL;
    instr_words directories = {0};
    long long line_length = 72;
    bool quiet = false;
    const struct instr_option table[] = {
        {"output", 'o', "FILE", "Write to FILE, not to stdout.", .text = &output},
        {"language", 'x', "NAME", "The language, if the file's suffix does not tell it.",
         .text = &language, .choices = "c|c++|fortran-fixed|fortran-free"},
        {"preprocessed", 0, NULL, "The file is the preprocessor's output, as .i and .ii are.",
         .flag = &options.preprocessed},
        {"manual-only", 0, NULL, "Rewrite POMP directives only, for a build without OpenMP.",
         .flag = &options.manual_only},
        {"fixed-line-length", 0, "N", "The last column of fixed form; 0 for none. Default: 72.",
         .integer = &line_length, .low = 0, .high = 10000},
        {"include", 'I', "DIR", "Look for the files of Fortran INCLUDE lines in DIR too.",
         .list = &directories},
        {"quiet", 'q', NULL, "Print no notes.", .flag = &quiet},
        {0},
    };
    const struct instr_cli cli = {
        .name = "instr rewrite",
        .usage = "SOURCE [OPTION]...",
        .description = "Rewrites the OpenMP and POMP directives of a C, C++ or Fortran file into "
                       "calls that record them. A construct that cannot be rewritten safely stays "
                       "as it is, with a note. The wrapper compilers do this themselves with "
                       "--instr-omp=rewrite.",
        .example = "instr rewrite solver.c -o solver.pomp.c",
        .options = table,
        .min_operands = 1,
        .max_operands = 1,
    };
    instr_cli_parse(&cli, argc, argv);

    char here[PATH_MAX];
    instr_vec_push(&directories, NULL);
    options.path = argv[0];
    options.directory = getcwd(here, sizeof here);
    options.include_directories = directories.items;
    options.fixed_line_length = line_length > 0 ? line_length : -1;
    choose_language(&options, language);
    int status = rewrite(&options, output, quiet);
    instr_vec_free(&directories);
    return status;
}

const struct instr_command instr_rewrite_command = {
    "rewrite", "Rewrite the OpenMP directives of a source file into calls.", run};
