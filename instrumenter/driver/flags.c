#include "instrumenter/driver/build.h"

#include "common/install.h"
#include "common/path.h"

/* CMake learns which directories the compiler searches by itself, and then leaves them out of its
 * commands. Tools that replay those commands, such as its scan for modules, would lack ours. */
static bool is_cmake_survey(const struct build *build)
{
    return !build->measured &&
           invocation_has_source(&build->invocation,
                                 "CMakeCCompilerABI. "
                                 "CMakeCXXCompilerABI. CMakeFortranCompilerABI.");
}

/* For the same reason FindMPI should ask mpicc for its flags, where that gives the same MPI. */
static bool leaves_mpi_to_cmake(const struct build *build)
{
    const char *ours = build->mpi.installation.mpicc;
    if (build->measured || !ours || !invocation_has_source(&build->invocation, "test_mpi."))
        return false;
    char *first = instr_path_find_program("mpicc");
    bool is_same = first && instr_path_is_same(first, ours);
    free(first);
    return is_same;
}

void add_search_flags(const struct build *build, bool fortran, words *out)
{
    if (build->measured)
        words_add(out, "-DINSTR_ENABLED=1");
    if (is_cmake_survey(build))
        return;
    char *headers = instr_install_path(INSTR_INCLUDE_DIR, NULL);
    if (headers && instr_path_is_directory(headers))
        compiler_add_directory(&build->compiler, headers, !fortran, out);
    free(headers);
    if (!leaves_mpi_to_cmake(build))
        mpi_add_compile_flags(&build->mpi, &build->compiler, fortran, out);
}

/* The plugins' settings, each as KEY=VALUE: see instr_selection_set. */
static words plugin_settings(const struct settings *settings)
{
    words list = {0};
    if (settings->functions)
        words_adopt(&list, instr_format("functions=%s", settings->functions));
    if (settings->loops)
        words_add(&list, "loops=on");
    if (settings->memory)
        words_add(&list, "memory=on");
    if (settings->filter) {
        words_adopt(&list, instr_format("filter=%s", settings->filter));
        char *digest = filter_digest(settings->filter);
        words_adopt(&list, instr_format("digest=%s", digest));
        free(digest);
    }
    return list;
}

static void add_llvm_option(const struct build *build, const char *option, words *out)
{
    /* A bare -mllvm would also reach the linker's LTO plugin, which does not know the option. */
    const char *front_end = build->compiler.family == FAMILY_FLANG ? "-Xflang" : "-Xclang";
    words_add(out, front_end, "-mllvm", front_end, option);
}

static void add_llvm_plugin(const struct build *build, const words *settings, words *out)
{
    const char *front_end = build->compiler.family == FAMILY_FLANG ? "-Xflang" : "-Xclang";
    /* Loading it early as well makes its options known. */
    words_add(out, front_end, "-load", front_end, build->plugin);
    words_adopt(out, instr_format("-fpass-plugin=%s", build->plugin));

    instr_vec_each (setting, settings) {
        char *option = instr_format("-instr-set=%s", *setting);
        add_llvm_option(build, option, out);
        free(option);
    }
    if (build->compiler.family == FAMILY_CLANG &&
        !invocation_find(&build->invocation, "-finstrument-function")) {
        words_add(out, "-finstrument-functions-after-inlining");
        add_llvm_option(build, "-instr-only-requested", out);
    }
}

void add_original_source(const struct build *build, const char *source, words *out)
{
    bool needed = build->compiler.family == FAMILY_FLANG && build->probes == PROBES_PLUGIN;
    char *path = needed ? realpath(source, NULL) : NULL;
    if (!path)
        return;
    char *option = instr_format("-instr-source=%s", path);
    add_llvm_option(build, option, out);
    free(option);
    free(path);
}

static void add_gcc_plugin(const char *plugin, const words *settings, words *out)
{
    words_adopt(out, instr_format("-fplugin=%s", plugin));
    instr_vec_each (setting, settings)
        words_adopt(out, instr_format("-fplugin-arg-instr_gcc-%s", *setting));
    /* Merging identical functions or calls saves space only, and gives one the other's time. */
    words_add(out, "-fno-ipa-icf", "-fno-tree-tail-merge", "-fno-crossjumping");
}

static void add_hooks(const struct build *build, words *out)
{
    if (build->compiler.family == FAMILY_CLANG) {
        /* libdw finds a function's line through the table of address ranges. */
        words_add(out, "-finstrument-functions-after-inlining", "-gdwarf-aranges");
        return;
    }
    /* The compiler's own headers hold intrinsics, which have no address to pass to a hook. */
    words_add(out, "-finstrument-functions",
              "-finstrument-functions-exclude-file-list=/usr/include/,/include/c++/,/lib/gcc/");
}

/* Probes shift the code after them, and a tight loop that lands badly in its cache line loses up to
 * a tenth of its speed. At the start of a line, its speed does not depend on what lies before it.
 */
static void align_loops(const struct build *build, words *out)
{
    const struct argument *level = invocation_find(&build->invocation, "-O");
    bool wants_speed = level && level->word[2] && strchr("23456789f", level->word[2]);
    if (wants_speed && build->compiler.family != FAMILY_FLANG &&
        !invocation_find(&build->invocation, "-falign-loops") &&
        !invocation_has(&build->invocation, "-fno-align-loops"))
        words_add(out, "-falign-loops=64");
}

/* It writes no line tables, and warns of the option. */
static bool is_flang_16(const struct compiler *compiler)
{
    return compiler->family == FAMILY_FLANG && strstr(compiler->version, "version 16.");
}

void add_probe_flags(const struct build *build, words *out)
{
    if (!build->measured || build->compiler.family == FAMILY_UNKNOWN)
        return;
    /* Regions, MPI calls and OpenMP constructs get their file and line from these tables. */
    if (!build->invocation.debug_information && build->settings.memory)
        words_add(out, "-g"); /* for the names of variables too */
    else if (!build->invocation.debug_information && !is_flang_16(&build->compiler))
        words_add(out, build->compiler.family == FAMILY_GCC ? "-g1" : "-gline-tables-only");

    if (build->probes != PROBES_NONE && !setting_is(build->settings.functions, "none"))
        align_loops(build, out);

    words settings = plugin_settings(&build->settings);
    if (build->probes == PROBES_HOOKS)
        add_hooks(build, out);
    else if (build->probes == PROBES_PLUGIN && build->compiler.family == FAMILY_GCC)
        add_gcc_plugin(build->plugin, &settings, out);
    else if (build->probes == PROBES_PLUGIN)
        add_llvm_plugin(build, &settings, out);
    words_free(&settings);
}
