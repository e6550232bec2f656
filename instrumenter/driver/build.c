/* Decides what a wrapper compiler adds to a command, and runs the steps. */
#include "instrumenter/driver/build.h"

#include "common/filter.h"
#include "common/path.h"
#include "common/text.h"
#include "config.h"
#include "instrumenter/driver/plugins.h"
#include "instrumenter/driver/process.h"

static enum probe_method choose_probes(const struct build *build)
{
    if (build->plugin && !setting_is(build->settings.probes, "hooks"))
        return PROBES_PLUGIN;
    bool has_hooks = build->compiler.family == FAMILY_GCC || build->compiler.family == FAMILY_CLANG;
    if (has_hooks && is_installed(HOOKS_LIBRARY) && !setting_is(build->settings.functions, "none"))
        return PROBES_HOOKS;
    return PROBES_NONE;
}

#ifdef HAVE_OMPT
static const bool has_ompt_tool = true;
#else
static const bool has_ompt_tool = false;
#endif

/* Whether the compiler's own OpenMP runtime has OMPT. */
static bool links_libomp(const struct build *build)
{
    return build->compiler.family != FAMILY_GCC &&
           !invocation_has(&build->invocation, "-fopenmp=libgomp");
}

static enum omp_method choose_omp(const struct build *build)
{
    const char *wanted = build->settings.omp;
    /* Rewriting needs the options of GCC or Clang. Intel's and NVIDIA's runtimes have OMPT. */
    if (!wanted && build->compiler.family == FAMILY_UNKNOWN)
        return has_ompt_tool ? OMP_OMPT : OMP_NONE;
    if (!wanted)
        return has_ompt_tool && links_libomp(build) ? OMP_OMPT : OMP_REWRITE;
    if (setting_is(wanted, "none"))
        return OMP_NONE;
    return setting_is(wanted, "ompt") ? OMP_OMPT : OMP_REWRITE;
}

static int check_memory(const struct build *build, struct instr_error *err)
{
    if (build->compiler.family == FAMILY_GCC)
        return instr_fail(err, NULL, 0,
                          "--instr-memory needs %s, since only the LLVM plugin probes loads and "
                          "stores; name it with --instr-compiler=CMD",
                          build->language == LANGUAGE_FORTRAN ? "Flang" : "Clang");
    if (build->probes != PROBES_PLUGIN)
        return instr_fail(err, NULL, 0,
                          "--instr-memory needs the LLVM plugin, which is not in use for '%s'; see "
                          "`instr doctor`",
                          build->compiler.version);
    if (setting_is(build->settings.functions, "none"))
        return instr_fail(err, NULL, 0,
                          "--instr-memory counts by function, so it cannot go with "
                          "--instr-functions=none");
    return 0;
}

static int check(const struct build *build, struct instr_error *err)
{
    const struct settings *settings = &build->settings;
    if (build->invocation.stage == STAGE_LINK &&
        (invocation_has(&build->invocation, "-static") ||
         invocation_has(&build->invocation, "-static-pie")))
        return instr_fail(err, NULL, 0,
                          "cannot link with -static: the measurement is one shared library per "
                          "process, which stands between the program and MPI, OpenMP and libc");

    if (settings->memory && check_memory(build, err) < 0)
        return -1;
    bool needs_plugin =
        settings->loops || settings->filter || setting_is(settings->probes, "plugin");
    if (needs_plugin && build->probes != PROBES_PLUGIN)
        return instr_fail(err, NULL, 0,
                          "%s needs a plugin, and none is in use for '%s'; see `instr doctor`",
                          settings->loops    ? "--instr-loops"
                          : settings->filter ? "--instr-filter (unlike INSTR_FILTER)"
                                             : "--instr-probes=plugin",
                          build->compiler.version);
    if (build->omp == OMP_OMPT && !has_ompt_tool)
        return instr_fail(err, NULL, 0,
                          "this instr was built without OMPT; use --instr-omp=rewrite");
    if (build->omp == OMP_OMPT && build->compiler.family == FAMILY_GCC &&
        !instr_path_exists(INSTR_LIBOMP_LIBRARY))
        return instr_fail(err, NULL, 0,
                          "--instr-omp=ompt with GCC needs LLVM's libomp, which configure did not "
                          "find; use --instr-omp=rewrite");

    struct instr_filter *filter =
        settings->filter ? instr_filter_load(settings->filter, err) : NULL;
    int status = settings->filter && !filter ? -1 : 0;
    instr_filter_free(filter);
    return status;
}

static int compile(const struct build *build)
{
    const struct invocation *invocation = &build->invocation;
    words arguments = {0};
    invocation_copy(invocation, ARGUMENT_ANY, &arguments);
    if (invocation->preprocesses)
        add_search_flags(build, invocation->fortran, &arguments);
    if (invocation->compiles && invocation->stage >= STAGE_ASSEMBLY)
        add_probe_flags(build, &arguments);
    int status = process_run(&build->compiler.command, &arguments);
    words_free(&arguments);
    return status;
}

static int run(struct build *build, const words *arguments)
{
    /* As the launcher of another wrapper of ours, leave the work to that one. */
    const char *program = instr_path_base(build->compiler.command.items[0]);
    if (build->invocation.stage == STAGE_QUERY || instr_starts_with(program, "instr-"))
        return process_run(&build->compiler.command, arguments);

    if (compiler_identify(&build->compiler) == STATUS_NOT_RUN) {
        instr_say("name another compiler with --instr-compiler=CMD");
        return INSTR_EXIT_FAILURE;
    }
    build->plugin = plugin_find(&build->compiler);
    build->measured = !invocation_is_configure_test(&build->invocation);
    build->probes = choose_probes(build);
    build->omp = choose_omp(build);
    struct instr_error err;
    if (check(build, &err) < 0 || mpi_choose(&build->mpi, build->settings.mpi, build->language,
                                             &build->compiler, &build->invocation, &err) < 0)
        return instr_error_print(&err);

    int status = needs_rewriting(build)                  ? build_with_rewriting(build)
                 : build->invocation.stage == STAGE_LINK ? link_program(build, &build->invocation)
                                                         : compile(build);
    return status == 0 ? declare_inputs(build) : status;
}

int wrapper_main(enum language language, int argc, char **argv)
{
    struct build build = {.language = language};
    words all = {0}, arguments = {0};
    settings_parse(&build.settings, language, argc, argv, &all);
    if (build.settings.verbose)
        process_echo();

    size_t first = 0;
    if (!build.settings.compiler && all.count > 0 && is_compiler_command(all.items[0]))
        first =
            all.count > 1 && instr_is_one_of(instr_path_base(all.items[0]), "ccache sccache distcc")
                ? 2
                : 1;
    words_add_array(&build.compiler.command, (const char *const *)all.items, first);
    if (first == 0)
        compiler_choose(&build.compiler, build.settings.compiler, language);
    for (size_t i = first; i < all.count; i++)
        words_add(&arguments, all.items[i]);
    invocation_parse(&build.invocation, &arguments);

    int status = run(&build, &arguments);
    invocation_free(&build.invocation);
    mpi_installation_free(&build.mpi.installation);
    free(build.plugin);
    compiler_free(&build.compiler);
    settings_free(&build.settings);
    words_free(&arguments);
    words_free(&all);
    return status;
}
