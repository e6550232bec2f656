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
#include <unistd.h>

#define KEEP_ALL "-Wl,--push-state,--no-as-needed"
#define KEEP_USED "-Wl,--push-state,--as-needed,-Bdynamic"
#define RESTORE "-Wl,--pop-state"

static void add_if_installed(const char *name, words *out)
{
    char *path = installed_library(name);
    if (path)
        words_add_for_linker(out, path);
    free(path);
}

/* The linker gets a stand-in that defines only what every MPI has. So a test of whether a newer
 * function links is answered by the MPI itself. */
static void add_adapter(const char *adapter, words *out)
{
    char *name = instr_format("link/%s", adapter);
    add_if_installed(name, out);
    free(name);
}

/* What only a link can tell for sure. */
struct plan {
    bool keeps_mpi;      /* the libraries that we offer are needed */
    const char *adapter; /* for an MPI that comes another way, or NULL */
    char *libomp;        /* to stand in for libgomp, or NULL */
    bool has_sysroot;
};

/* The adapter for the MPI that we offer, which the linker keeps if the program calls MPI. */
static const char *offered_adapter(const struct build *build)
{
    bool is_offered = build->measured && build->mpi.source == MPI_FROM_US && !build->mpi.is_named;
    return is_offered ? mpi_adapter(build->mpi.installation.abi) : NULL;
}

/* Mostly an archive. */
static bool names_kokkos(const struct invocation *invocation)
{
    instr_vec_each (argument, &invocation->arguments) {
        const char *name = argument_library_name(argument);
        if (name && strstr(name, "kokkos"))
            return true;
    }
    return false;
}

static void add_leading_libraries(const struct build *build, const struct plan *plan, words *out)
{
    const struct invocation *invocation = &build->invocation;
    words_add(out, KEEP_ALL);
    if (invocation_names_library(invocation, "petsc"))
        add_if_installed("libinstr-petsc.so", out);
    if (names_kokkos(invocation))
        add_if_installed("libinstr-kokkos.so", out);
    if (plan->adapter)
        add_adapter(plan->adapter, out);
    if (build->probes == PROBES_HOOKS)
        add_if_installed(HOOKS_LIBRARY, out);
    if (build->omp != OMP_NONE)
        add_if_installed("libinstr-omp.so", out);
    if (invocation_names_library(invocation,
                                 "blas cblas lapack openblas flexiblas blis mkl_ armpl"))
        add_if_installed("link/libinstr-blas.so", out);
    add_if_installed("libinstr-pthread.so", out);
    add_if_installed("libinstr.so", out);
    words_add(out, RESTORE);
}

static void add_libomp(const char *path, words *out)
{
    words_add_for_linker(out, path);
    char *directory = instr_path_directory(path);
    words_add_run_path(out, directory);
    free(directory);
}

/* Does for the calls of our functions what a plugin would: see probes/binding.c. */
static void add_binding(const struct build *build, words *out)
{
    add_if_installed("link/bind-calls.o", out);
    if (build->omp == OMP_REWRITE && is_installed("libinstr-omp.so"))
        add_if_installed("link/bind-pomp.o", out);
    words_add(out, "-ldl");
}

/* Ahead of the C library, but after the user's: one of those may have a getline of its own. */
static void add_io(const struct build *build, words *out)
{
    if (!build->measured || invocation_has(&build->invocation, "-shared") ||
        invocation_has(&build->invocation, "-r"))
        return;
    words_add(out, KEEP_ALL ",-Bdynamic");
    add_if_installed("libinstr-io.so", out);
    words_add(out, RESTORE);
}

/* Before glibc 2.34, libpthread has a read and a write too. */
static bool is_c_library(const struct argument *argument)
{
    const char *name = argument_library_name(argument);
    return name && (strcmp(name, "c") == 0 || instr_starts_with_one_of(name, "c.so pthread"));
}

/* The adapter defines MPI's symbols without linking MPI, so to the linker the real libraries look
 * unused. */
static void add_user_arguments(const struct build *build, const struct invocation *invocation,
                               words *out)
{
    instr_vec_each (argument, &invocation->arguments) {
        if (is_c_library(argument))
            add_io(build, out);
        bool keep = mpi_is_library(argument);
        words_add(out, keep ? KEEP_ALL : NULL, argument->word, argument->next_word,
                  keep ? RESTORE : NULL);
    }
}

static void add_offered_mpi(const struct build *build, const struct plan *plan, words *out)
{
    const char *adapter = offered_adapter(build);
    words_add(out, plan->keeps_mpi ? KEEP_ALL : KEEP_USED);
    if (adapter)
        add_adapter(adapter, out);
    mpi_add_libraries(&build->mpi.installation, &build->compiler, &build->invocation, out);
    words_add(out, RESTORE);
    /* They could give a program without MPI other libraries than it had. */
    if (plan->keeps_mpi || !adapter)
        mpi_add_directories(&build->mpi, &build->invocation, out);
}

static void add_trailing_libraries(const struct build *build, const struct plan *plan, words *out)
{
    add_io(build, out);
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
        add_libomp(INSTR_LIBOMP_LIBRARY, out);
    if (build->mpi.source == MPI_FROM_US && (plan->keeps_mpi || !plan->adapter))
        add_offered_mpi(build, plan, out);
    /* Last, so that it never displaces an allocator that the user links. */
    if (build->measured && !invocation_has(&build->invocation, "-shared")) {
        words_add(out, KEEP_ALL);
        add_if_installed("libinstr-malloc.so", out);
        words_add(out, RESTORE);
    }
    words_add(out, RESTORE);
    if (plan->adapter && build->mpi.source == MPI_FROM_COMPILER)
        words_add(out, "-Wl,--no-as-needed"); /* for the libraries that it appends */
}

static words link_arguments(const struct build *build, const struct invocation *invocation,
                            const struct plan *plan)
{
    bool partial = invocation_has(invocation, "-r");
    words out = {0};
    if (build->measured && !partial)
        add_leading_libraries(build, plan, &out);
    /* Ahead of libgomp, which would answer omp_get_thread_num() for teams that it does not know. */
    if (plan->libomp && !partial) {
        words_add(&out, KEEP_ALL);
        add_libomp(plan->libomp, &out);
        words_add(&out, RESTORE);
    }
    add_user_arguments(build, invocation, &out);
    if (invocation->preprocesses)
        add_search_flags(build, invocation->fortran, &out);
    /* With link-time optimisation, GCC generates code only now. */
    if (invocation->compiles || build->compiler.family == FAMILY_GCC)
        add_probe_flags(build, &out);
    if (partial)
        return out;

    add_trailing_libraries(build, plan, &out);
    if (plan->has_sysroot) /* what our libraries need is there only when the program runs */
        words_add(&out, "-Wl,--allow-shlib-undefined");
    char *directory = instr_install_path(INSTR_LIB_DIR, NULL);
    words_add_for_linker(&out, "-rpath");
    words_add_for_linker(&out, directory);
    free(directory);
    return out;
}

static int run_link(const struct build *build, const struct invocation *invocation,
                    const struct plan *plan, char **messages)
{
    words arguments = link_arguments(build, invocation, plan);
    int status = messages ? process_capture(&build->compiler.command, &arguments, messages)
                          : process_run(&build->compiler.command, &arguments);
    words_free(&arguments);
    return status;
}

static struct plan guess_plan(const struct build *build, const struct invocation *invocation)
{
    struct plan plan = {.libomp = choose_libomp(build, invocation),
                        .has_sysroot = build->measured && compiler_has_sysroot(&build->compiler)};
    if (offered_adapter(build)) /* standard input cannot be read twice */
        plan.keeps_mpi = invocation->reads_stdin || mpi_seems_used(invocation);
    else if (build->measured)
        plan.keeps_mpi = (plan.adapter = mpi_adapter(build->mpi.installation.abi)) != NULL;
    return plan;
}

static int link_again(const struct build *build, const struct invocation *invocation,
                      const struct plan *plan)
{
    char *messages;
    int status = run_link(build, invocation, plan, &messages);
    if (status != 0)
        fputs(messages, stderr);
    free(messages);
    return status;
}

/* Links again in the rare case that the result proves the guess wrong. Leaves what the final
 * program loads in `linkage`. */
static int revise(const struct build *build, const struct invocation *invocation, struct plan *plan,
                  struct instr_linkage *linkage)
{
    const char *offered = offered_adapter(build), *program = invocation_program(invocation);
    bool can_link_again = !invocation->reads_stdin;
    int is_called = offered && can_link_again ? calls_mpi(invocation, offered) : -1, status = 0;
    if (is_called >= 0 && is_called != plan->keeps_mpi) {
        plan->keeps_mpi = is_called;
        status = link_again(build, invocation, plan);
    }
    read_linkage(invocation, linkage);
    if (status != 0 || plan->keeps_mpi || !can_link_again)
        return status;

    /* A library may call MPI, and bring its own or rely on the program's. */
    const char *abi;
    const struct instr_linked_library *mpi = instr_linkage_mpi(linkage, NULL, &abi);
    plan->adapter = mpi_adapter(abi);
    bool is_direct = (mpi && instr_object_needs(program, mpi->name) > 0) ||
                     (offered && !plan->adapter && instr_object_needs(program, offered) > 0);
    plan->keeps_mpi = is_direct && (offered || plan->adapter);
    if (!plan->adapter && !plan->keeps_mpi)
        return 0;
    status = link_again(build, invocation, plan);
    instr_linkage_free(linkage);
    read_linkage(invocation, linkage);
    return status;
}

/* Clang's objects can hide from choose_libomp, as in a thin archive or behind -Wl. */
static bool links_with_libomp(const struct build *build, const struct invocation *invocation,
                              struct plan *plan)
{
    if (plan->libomp || !build->measured || build->compiler.family != FAMILY_GCC ||
        build->invocation.compiles || !instr_path_exists(INSTR_LIBOMP_LIBRARY))
        return false;
    plan->libomp = instr_strdup(INSTR_LIBOMP_LIBRARY);
    char *messages;
    bool links = run_link(build, invocation, plan, &messages) == 0;
    free(messages);
    const char *program = invocation_program(invocation);
    if (links && instr_object_calls(program, "__kmpc_")) {
        instr_say("note: the errors above are mended: Clang compiled some of this OpenMP, so it is "
                  "now linked with libomp");
        return true;
    }
    /* It linked only because libomp stood in for a missing -fopenmp. */
    if (links && instr_path_is_file(program))
        unlink(program);
    return false;
}

static void note_missing_plugin(const struct build *build)
{
    if (build->plugin || build->settings.probes || setting_is(build->settings.functions, "none"))
        return;
    instr_say("note: no plugin fits '%s', so functions are %s%s", build->compiler.version,
              build->probes == PROBES_HOOKS ? "probed by -finstrument-functions, which costs more"
                                            : "not probed",
              build->compiler.family == FAMILY_UNKNOWN ? "" : "; `instr plugin COMPILER` adds one");
}

int link_program(const struct build *build, const struct invocation *invocation)
{
    struct plan plan = guess_plan(build, invocation);
    int status = run_link(build, invocation, &plan, NULL);
    if (status == 1 && links_with_libomp(build, invocation, &plan))
        status = 0;
    bool is_final =
        build->measured && !invocation_has(invocation, "-r") && !invocation_has(invocation, "-###");
    struct instr_linkage linkage = {0};
    if (status == 0 && is_final && !build->mpi.is_declined)
        status = revise(build, invocation, &plan, &linkage);
    if (status == 0 && is_final) {
        note_missing_plugin(build);
        if (!build->mpi.is_declined)
            note_linked_mpi(&build->mpi, invocation, &linkage, plan.keeps_mpi);
        if (build->omp != OMP_NONE)
            note_openmp_objects(build, invocation, plan.libomp);
    }
    instr_linkage_free(&linkage);
    free(plan.libomp);
    return status;
}
