/* Drives the OpenMP rewriter: preprocess, rewrite in a private directory, compile. */
#include "instrumenter/driver/build.h"

#include "common/output.h"
#include "common/path.h"
#include "common/text.h"
#include "instrumenter/driver/process.h"
#include "instrumenter/rewriter/rewrite.h"
#include "symbols/object.h"

#include <limits.h>
#include <unistd.h>

/* One source on its way to an object or assembly file. */
struct unit {
    const struct build *build;
    const struct argument *source;
    const char *output;
    bool fortran;
};

static bool rewrites_constructs(const struct build *build)
{
    return build->omp == OMP_REWRITE && build->invocation.openmp;
}

static bool is_rewritable(const struct build *build, const struct argument *source)
{
    if (source->language != LANGUAGE_C && source->language != LANGUAGE_CXX &&
        source->language != LANGUAGE_FORTRAN)
        return false;
    if (rewrites_constructs(build))
        return true;
    if (build->compiler.family == FAMILY_UNKNOWN && build->omp != OMP_REWRITE)
        return false;
    /* The manual directives work whichever way OpenMP is observed. */
    static const char *const marks[] = {"pomp", "POMP", "Pomp"};
    for (size_t i = 0; i < INSTR_COUNT(marks); i++)
        if (instr_file_holds(source->word, marks[i]))
            return true;
    return false;
}

/* What the compiler prints for a rewritten file is held back, so it must not be the output. */
static bool writes_stdout(const struct invocation *invocation)
{
    const char *output = invocation->output;
    return output && (strcmp(output, "-") == 0 || strcmp(output, "/dev/stdout") == 0);
}

bool needs_rewriting(const struct build *build)
{
    const struct invocation *invocation = &build->invocation;
    if (!build->measured || build->omp == OMP_NONE || invocation->stage < STAGE_MODULE ||
        invocation->reads_stdin || writes_stdout(invocation) || invocation_has(invocation, "-###"))
        return false;

    size_t sources = 0, rewritable = 0;
    instr_vec_each (argument, &invocation->arguments) {
        if (argument->language == LANGUAGE_HEADER)
            return false;
        sources += argument->kind == ARGUMENT_SOURCE;
        rewritable += is_rewritable(build, argument);
    }
    /* One output for several sources is an error, which the compiler words. */
    if (invocation->stage != STAGE_LINK && invocation->output && sources > 1)
        return false;
    return rewritable > 0;
}

static void add_options(const struct unit *unit, unsigned more_kinds, words *out)
{
    invocation_copy(&unit->build->invocation, ARGUMENT_OPTION | more_kinds, out);
    if (unit->source->language != LANGUAGE_ASSEMBLY)
        add_search_flags(unit->build, unit->fortran, out);
    if (unit->build->compiler.family == FAMILY_CLANG)
        words_add(out, "-Qunused-arguments");
}

static void add_source(const struct unit *unit, words *out)
{
    if (unit->source->forced_language)
        words_add(out, "-x", unit->source->forced_language);
    words_add(out, unit->source->word);
}

static void add_output(const struct unit *unit, words *out)
{
    enum stage stage = unit->build->invocation.stage;
    words_add(out,
              stage == STAGE_MODULE     ? "--precompile"
              : stage == STAGE_ASSEMBLY ? "-S"
                                        : "-c",
              "-o", unit->output);
}

/* When the command also links, our object is temporary, and -MD must not be named after it. */
static void add_dependency_names(const struct unit *unit, words *out)
{
    const struct invocation *invocation = &unit->build->invocation;
    if (invocation->stage != STAGE_LINK ||
        (!invocation_has(invocation, "-MD") && !invocation_has(invocation, "-MMD")))
        return;
    if (!invocation_find(invocation, "-MF")) {
        words_add(out, "-MF");
        words_adopt(out, dependency_file(invocation, unit->source));
    }
    if (!invocation_find(invocation, "-MT") && !invocation_find(invocation, "-MQ")) {
        words_add(out, "-MQ");
        words_adopt(out, invocation->output ? instr_strdup(invocation->output)
                                            : renamed(unit->source->word, ".o"));
    }
}

enum purpose { FOR_CODE, FOR_DIAGNOSTICS, FOR_CODE_QUIETLY };

/* Runs the compiler on the user's own source. */
static int compile_original(const struct unit *unit, enum purpose purpose)
{
    words arguments = {0};
    add_options(unit, ARGUMENT_DEPENDENCY | ARGUMENT_PRELUDE, &arguments);
    add_dependency_names(unit, &arguments);
    if (purpose == FOR_DIAGNOSTICS)
        words_add(&arguments, "-fsyntax-only");
    else if (unit->source->language != LANGUAGE_ASSEMBLY)
        add_probe_flags(unit->build, &arguments);
    if (purpose == FOR_CODE_QUIETLY)
        words_add(&arguments, "-w");
    /* -MD takes its names from the output. Flang has no -MD, and warns of an unused -c. */
    if (purpose != FOR_DIAGNOSTICS || unit->build->compiler.family != FAMILY_FLANG)
        add_output(unit, &arguments);
    add_source(unit, &arguments);
    int status = process_run(&unit->build->compiler.command, &arguments);
    words_free(&arguments);
    return status;
}

static enum instr_rewrite_language fortran_form(const struct unit *unit)
{
    enum instr_rewrite_language form = INSTR_REWRITE_FORTRAN_FREE;
    const char *forced = unit->source->forced_language;
    bool preprocessed;
    if (forced && instr_starts_with(forced, "f77"))
        form = INSTR_REWRITE_FORTRAN_FIXED;
    else if (language_of_file(unit->source->word) == LANGUAGE_FORTRAN)
        instr_rewrite_language_of(unit->source->word, &form, &preprocessed);
    instr_vec_each (argument, &unit->build->invocation.arguments) {
        if (strcmp(argument->word, "-ffixed-form") == 0)
            form = INSTR_REWRITE_FORTRAN_FIXED;
        else if (strcmp(argument->word, "-ffree-form") == 0)
            form = INSTR_REWRITE_FORTRAN_FREE;
    }
    return form;
}

static enum instr_rewrite_language language_of(const struct unit *unit)
{
    if (unit->fortran)
        return fortran_form(unit);
    /* A C++ compiler takes even a .c file for C++. */
    bool cxx = unit->source->language == LANGUAGE_CXX ||
               (unit->build->language == LANGUAGE_CXX && !unit->source->forced_language);
    return cxx ? INSTR_REWRITE_CXX : INSTR_REWRITE_C;
}

static int fixed_line_length(const struct invocation *invocation)
{
    static const char option[] = "-ffixed-line-length";
    const struct argument *argument = invocation_find(invocation, option);
    if (!argument || !argument->word[strlen(option)])
        return 0;
    long long length;
    return instr_parse_integer(argument->word + strlen(option) + 1, 1, 1 << 20, &length)
               ? (int)length
               : -1;
}

/* Flang's preprocessor drops the manual directives, so there it runs after the rewriter. */
static bool preprocesses_last(const struct unit *unit)
{
    return unit->fortran && unit->build->compiler.family == FAMILY_FLANG;
}

static bool needs_preprocessor(const struct unit *unit)
{
    const struct invocation *invocation = &unit->build->invocation;
    if (!unit->fortran)
        return !argument_is_preprocessed(unit->source);
    if (invocation_has(invocation, "-nocpp") || invocation_has(invocation, "-fpreprocessed"))
        return false;
    if (invocation_has(invocation, "-cpp"))
        return true;
    if (unit->source->forced_language)
        return instr_ends_with(unit->source->forced_language, "cpp-input");
    const char *suffix = strrchr(unit->source->word, '.');
    return suffix[1] == 'F' || strcmp(suffix, ".fpp") == 0;
}

static bool preprocess(const struct unit *unit, const char *output)
{
    words arguments = {0};
    add_options(unit, ARGUMENT_PRELUDE, &arguments);
    words_add(&arguments, unit->fortran ? "-cpp" : NULL, "-w", "-E", "-o", output);
    add_source(unit, &arguments);
    int status = process_capture(&unit->build->compiler.command, &arguments, NULL);
    words_free(&arguments);
    return status == 0;
}

/* Leaves `result` without a text if the source does not get through the preprocessor. */
static int rewrite(const struct unit *unit, struct instr_rewrite_result *result,
                   struct instr_error *err)
{
    bool through_cpp = needs_preprocessor(unit) && !preprocesses_last(unit);
    char *input = through_cpp ? process_scratch_path("input") : instr_strdup(unit->source->word);
    if (through_cpp ? !preprocess(unit, input) : access(input, R_OK) < 0) {
        free(input);
        return 0;
    }

    INSTR_VEC(const char *) directories = {0};
    instr_vec_each (argument, &unit->build->invocation.arguments)
        if (argument_value(argument, "-I"))
            instr_vec_push(&directories, argument_value(argument, "-I"));
    instr_vec_push(&directories, NULL);
    char here[PATH_MAX];
    const struct instr_rewrite_options options = {
        .path = unit->source->word,
        .directory = getcwd(here, sizeof here),
        .language = language_of(unit),
        .preprocessed = through_cpp || !unit->fortran,
        .manual_only = !rewrites_constructs(unit->build),
        .fixed_line_length = fixed_line_length(&unit->build->invocation),
        .include_directories = directories.items,
    };
    int status = instr_rewrite_file(input, &options, result, err);
    instr_vec_free(&directories);
    free(input);
    return status;
}

/* GCC tells a module's interface by its text, Clang by its name. */
static bool is_clang_module(const struct unit *unit)
{
    const char *forced = unit->source->forced_language;
    return unit->build->compiler.family == FAMILY_CLANG &&
           (forced ? instr_starts_with(forced, "c++-module")
                   : instr_ends_with(unit->source->word, "m"));
}

/* Returns the path of the new file, or NULL. */
static char *save(const struct unit *unit, const struct instr_rewrite_result *result,
                  struct instr_error *err)
{
    static const char *const suffixes[] = {
        [INSTR_REWRITE_C] = ".i",
        [INSTR_REWRITE_CXX] = ".ii",
        [INSTR_REWRITE_FORTRAN_FIXED] = ".f",
        [INSTR_REWRITE_FORTRAN_FREE] = ".f90",
    };
    /* A Fortran suffix tells the form, the standard, and whether to preprocess. */
    char *name = language_of_file(unit->source->word) == LANGUAGE_FORTRAN
                     ? instr_strdup(instr_path_base(unit->source->word))
                     : renamed(unit->source->word,
                               is_clang_module(unit) ? ".iim" : suffixes[language_of(unit)]);
    char *path = process_scratch_path(name);
    free(name);

    if (instr_output_write(path, result->text, result->size, err) == 0)
        return path;
    free(path);
    return NULL;
}

static int compile_rewritten(const struct unit *unit, const char *path, char **messages)
{
    char *home = instr_path_directory(unit->source->word);
    words arguments = {0};
    if (unit->fortran)
        words_add(&arguments, "-I", home); /* INCLUDE lines and modules look beside the source */
    add_options(unit, 0, &arguments);
    add_probe_flags(unit->build, &arguments);
    add_original_source(unit->build, unit->source->word, &arguments);
    if (unit->fortran && !preprocesses_last(unit))
        words_add(&arguments, "-nocpp", "-fpreprocessed");
    if (is_clang_module(unit)) /* or its importers would look for our file */
        words_add(&arguments, "-Xclang", "-fmodules-embed-all-files");
    add_output(unit, &arguments);
    words_add(&arguments, "-w", path);
    int status = process_capture(&unit->build->compiler.command, &arguments, messages);
    words_free(&arguments);
    free(home);
    return status;
}

/* Warnings, errors and -MD come from the user's own text; only the code from ours. */
static int compile_changed(const struct unit *unit, const struct instr_rewrite_result *result)
{
    int status = compile_original(unit, FOR_DIAGNOSTICS);
    if (status != 0)
        return status;

    struct instr_error err;
    char *path = save(unit, result, &err);
    if (!path)
        return instr_error_print(&err);
    char *messages;
    status = compile_rewritten(unit, path, &messages);
    if (unit->build->settings.verbose)
        fputs(messages, stderr);
    free(messages);
    free(path);

    if (status != 0 && (status = compile_original(unit, FOR_CODE_QUIETLY)) == 0)
        instr_say("%s: note: the rewritten file does not compile, so its OpenMP constructs are not "
                  "recorded; --instr-verbose shows why, and --instr-omp=ompt needs no rewriting",
                  unit->source->word);
    return status;
}

static int compile_source(const struct build *build, const struct argument *source,
                          const char *output)
{
    const struct unit unit = {build, source, output, source->language == LANGUAGE_FORTRAN};
    struct instr_rewrite_result result = {0};
    struct instr_error err;
    if (is_rewritable(build, source) && rewrite(&unit, &result, &err) < 0)
        return instr_error_print(&err);

    int status =
        result.changed ? compile_changed(&unit, &result) : compile_original(&unit, FOR_CODE);
    if (status == 0 && !result.text && is_rewritable(build, source))
        instr_say("%s: note: it cannot be preprocessed with these options, so it is not rewritten",
                  source->word);
    if (status == 0)
        attach_notes(&result, output);
    if (status == 0 && build->settings.verbose && build->invocation.stage != STAGE_LINK)
        instr_rewrite_print_notes(&result, stderr);
    instr_rewrite_result_free(&result);
    return status;
}

static char *output_for(const struct invocation *invocation, const struct argument *source)
{
    if (invocation->stage != STAGE_LINK && invocation->output)
        return instr_strdup(invocation->output);
    char *name = renamed(source->word, invocation->stage == STAGE_MODULE     ? ".pcm"
                                       : invocation->stage == STAGE_ASSEMBLY ? ".s"
                                                                             : ".o");
    if (invocation->stage != STAGE_LINK)
        return name;
    char *path = process_scratch_path(name);
    free(name);
    return path;
}

int build_with_rewriting(const struct build *build)
{
    int status = 0;
    words link = {0};
    /* In order, since a Fortran source may use the modules of the one before. */
    instr_vec_each (argument, &build->invocation.arguments) {
        if (argument->kind == ARGUMENT_SOURCE) {
            words_adopt(&link, output_for(&build->invocation, argument));
            int result = compile_source(build, argument, instr_vec_last(&link));
            status = status ? status : result;
        } else if (!(argument->kind & (ARGUMENT_LANGUAGE | ARGUMENT_DEPENDENCY))) {
            words_add(&link, argument->word, argument->next_word);
        }
    }
    if (status == 0 && build->invocation.stage == STAGE_LINK) {
        if (build->compiler.family == FAMILY_CLANG)
            words_add(&link, "-Qunused-arguments");
        struct invocation invocation;
        invocation_parse(&invocation, &link);
        status = link_program(build, &invocation);
        invocation_free(&invocation);
    }
    words_free(&link);
    return status;
}
