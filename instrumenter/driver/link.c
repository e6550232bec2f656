/* The link step. Our libraries interpose on MPI, OpenMP and libc, so they must come ahead of those
 * in the program's list of needed libraries. */
#include "instrumenter/driver/build.h"

#include "common/install.h"
#include "common/path.h"
#include "common/text.h"
#include "config.h"
#include "instrumenter/driver/process.h"
#include "symbols/object.h"

#include <stdio.h>

#define KEEP_ALL "-Wl,--push-state,--no-as-needed"
#define KEEP_USED "-Wl,--push-state,--as-needed,-Bdynamic"
#define RESTORE "-Wl,--pop-state"

/* As the linker's word, a path escapes any -x. Only -Xlinker keeps a comma, but Flang lacks it. */
static void add_for_linker(const char *word, words *out)
{
    if (strchr(word, ','))
        words_add(out, "-Xlinker", word);
    else
        words_adopt(out, instr_format("-Wl,%s", word));
}

static void add_if_installed(const char *name, words *out)
{
    char *path = installed_library(name);
    if (path)
        add_for_linker(path, out);
    free(path);
}

static bool records_mpi(const struct build *build)
{
    return build->measured && build->mpi.installation &&
           is_installed(build->mpi.installation->adapter);
}

/* Whether the link names a library that starts with one of `stems`, by -l or as a shared file. */
static bool names_library(const struct invocation *invocation, const char *stems)
{
    instr_vec_each (argument, &invocation->arguments) {
        const char *base = instr_path_base(argument->word), *name = NULL;
        if (argument->kind == ARGUMENT_LIBRARY)
            name = argument_value(argument, "-l");
        else if (instr_starts_with(base, "lib") && strstr(base, ".so"))
            name = base + strlen("lib");
        if (name && instr_starts_with_one_of(name, stems))
            return true;
    }
    return false;
}

static bool names_blas(const struct invocation *invocation)
{
    return names_library(invocation, "blas cblas lapack openblas flexiblas blis mkl_ armpl");
}

static void add_leading_libraries(const struct build *build, words *out)
{
    /* PETSc calls MPI even if the program does not. */
    bool petsc = names_library(&build->invocation, "petsc");
    words_add(out, KEEP_ALL);
    if (petsc)
        add_if_installed("libinstr-petsc.so", out);
    if (records_mpi(build) && (petsc || build->mpi.source != MPI_FROM_US))
        add_if_installed(build->mpi.installation->adapter, out);
    if (build->probes == PROBES_HOOKS)
        add_if_installed(HOOKS_LIBRARY, out);
    if (build->omp != OMP_NONE)
        add_if_installed("libinstr-omp.so", out);
    if (names_blas(&build->invocation))
        add_if_installed("link/libinstr-blas.so", out);
    add_if_installed("libinstr-pthread.so", out);
    add_if_installed("libinstr.so", out);
    words_add(out, RESTORE);
}

/* Does for the calls of our functions what a plugin would: see probes/binding.c. */
static void add_binding(const struct build *build, words *out)
{
    add_if_installed("link/bind-calls.o", out);
    if (build->omp == OMP_REWRITE && is_installed("libinstr-omp.so"))
        add_if_installed("link/bind-pomp.o", out);
    words_add(out, "-ldl");
}

/* The adapter defines MPI's symbols without linking MPI, so to the linker the real libraries look
 * unused. */
static void add_user_arguments(const struct invocation *invocation, words *out)
{
    instr_vec_each (argument, &invocation->arguments) {
        bool keep = mpi_is_library(argument);
        words_add(out, keep ? KEEP_ALL : NULL, argument->word, argument->next_word,
                  keep ? RESTORE : NULL);
    }
}

static void add_trailing_libraries(const struct build *build, bool keep_mpi, words *out)
{
    words_add(out, KEEP_USED);
    if (build->measured && build->probes != PROBES_PLUGIN)
        add_binding(build, out);
    add_if_installed("libinstr-footprint.so", out);
    /* Even a configure test may link a library that was instrumented or rewritten. */
    if (!build->measured || build->omp == OMP_NONE)
        add_if_installed("libinstr-omp.so", out);
    if (!build->measured)
        add_if_installed("libinstr.so", out);
    /* libgomp has no OMPT. LLVM's runtime offers libgomp's entry points too. */
    if (build->measured && build->omp == OMP_OMPT && build->compiler.family == FAMILY_GCC)
        add_for_linker(INSTR_LIBOMP_LIBRARY, out);

    if (build->mpi.installation && build->mpi.source == MPI_FROM_US) {
        if (records_mpi(build))
            add_if_installed(build->mpi.installation->adapter, out);
        words_add(out, keep_mpi ? KEEP_ALL : KEEP_USED);
        mpi_add_libraries(build->mpi.installation, build->language, &build->invocation, out);
        words_add(out, RESTORE);
    }
    /* Last, so that it never displaces an allocator that the user links. */
    if (build->measured && !invocation_has(&build->invocation, "-shared")) {
        words_add(out, KEEP_ALL);
        add_if_installed("libinstr-malloc.so", out);
        words_add(out, RESTORE);
    }
    words_add(out, RESTORE);
    if (records_mpi(build) && build->mpi.source == MPI_FROM_COMPILER)
        words_add(out, "-Wl,--no-as-needed"); /* for the libraries that it appends */
}

static words link_arguments(const struct build *build, const struct invocation *invocation,
                            bool keep_mpi)
{
    bool partial = invocation_has(invocation, "-r");
    words out = {0};
    if (build->measured && !partial)
        add_leading_libraries(build, &out);
    add_user_arguments(invocation, &out);
    if (invocation->compiles)
        add_search_flags(build, invocation->fortran, &out);
    /* With link-time optimisation, GCC generates code only now. */
    if (invocation->compiles || build->compiler.family == FAMILY_GCC)
        add_probe_flags(build, &out);
    if (partial)
        return out;

    add_trailing_libraries(build, keep_mpi, &out);
    char *directory = instr_install_path(INSTR_LIB_DIR, NULL);
    add_for_linker("-rpath", &out);
    add_for_linker(directory, &out);
    free(directory);
    return out;
}

static int run_link(const struct build *build, const struct invocation *invocation, bool keep_mpi,
                    char **messages)
{
    words arguments = link_arguments(build, invocation, keep_mpi);
    int status = messages ? process_capture(&build->compiler.command, &arguments, messages)
                          : process_run(&build->compiler.command, &arguments);
    words_free(&arguments);
    return status;
}

/* Only the linker knows whether MPI is called: it keeps the adapter if so. Guess, look at the
 * result, and link again in the rare case that the guess was wrong. */
static int link_with_mpi_if_used(const struct build *build, const struct invocation *invocation)
{
    if (invocation->reads_stdin)
        return run_link(build, invocation, true, NULL); /* it cannot be read twice */

    bool guess = mpi_seems_used(invocation);
    int status = run_link(build, invocation, guess, NULL);
    if (status != 0 || invocation_has(invocation, "-###"))
        return status;
    int used = instr_object_needs(invocation->output ? invocation->output : "a.out",
                                  build->mpi.installation->adapter);
    if (used < 0 || used == guess)
        return 0;

    char *messages;
    status = run_link(build, invocation, used, &messages);
    if (status != 0)
        fputs(messages, stderr);
    free(messages);
    return status;
}

static void say_what_is_missing(const struct build *build)
{
    if (!build->plugin && !build->settings.probes &&
        !setting_is(build->settings.functions, "none"))
        instr_say("note: no plugin fits '%s', so functions are %s; see `instr doctor`",
                  build->compiler.version,
                  build->probes == PROBES_HOOKS
                      ? "probed by -finstrument-functions, which costs more"
                      : "not probed");
    if (build->mpi.source != MPI_FROM_US && !records_mpi(build))
        instr_say("note: instr was not built for the MPI that this links, so its calls are not "
                  "recorded; see `instr doctor`");
    if (build->omp == OMP_REWRITE)
        note_plain_objects(&build->invocation);
}

int link_program(const struct build *build, const struct invocation *invocation)
{
    if (build->measured)
        say_what_is_missing(build);
    if (records_mpi(build) && build->mpi.source == MPI_FROM_US)
        return link_with_mpi_if_used(build, invocation);
    return run_link(build, invocation, false, NULL);
}
