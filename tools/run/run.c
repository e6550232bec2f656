/* instr run: starts a program with the measurement preloaded. */
#include "common/cli.h"
#include "common/path.h"
#include "common/variables.h"
#include "tools/blas/expected.h"
#include "tools/support/command.h"
#include "tools/support/launch.h"

#include <errno.h>
#include <unistd.h>

enum { DEFAULT_CALLERS = 16, MOST_CALLERS = 64, UNSET = -1 };

static struct {
    const char *directory, *mode, *mpi;
    long long callers;
    bool libomp, blas;
} given = {.mpi = "auto", .callers = UNSET};

static const struct instr_option options[] = {
    {"output", 'o', "DIRECTORY", "The experiment directory, as INSTR_DIR.",
     .text = &given.directory},
    {"mode", 0, "MODE", "trace, profile or off, as INSTR_MODE.", .text = &given.mode,
     .choices = "trace|profile|off"},
    {"callers", 0, "N",
     "Place each MPI call and parallel region under at most N callers. Default: 16.",
     .integer = &given.callers, .low = 0, .high = MOST_CALLERS},
    {"mpi", 0, "NAME",
     "The program's MPI: openmpi, mpich or none. Default: the one that it is linked with, or "
     "else that of mpirun.",
     .text = &given.mpi, .choices = "auto|openmpi|mpich|none"},
    {"libomp", 0, NULL,
     "Run a program built with GCC on LLVM's OpenMP runtime instead of its own, if that has all "
     "the functions it needs.",
     .flag = &given.libomp},
    {"blas", 0, NULL, "Record BLAS and LAPACK calls too, with their flops and bytes.",
     .flag = &given.blas},
    {0},
};

static const struct instr_cli cli = {
    .name = "instr run",
    .usage = "[OPTION]... -- PROGRAM [ARGUMENT]...",
    .description = "Measures a program that was not rebuilt: its MPI calls and OpenMP regions "
                   "under their callers, threads and file I/O. It goes after mpirun. PROGRAM may "
                   "be a script or an interpreter. The exit status is the program's.",
    .example = "mpirun -n 4 instr run -- ./app input.dat\n"
               "mpirun -n 4 instr run -- python3 solver.py",
    .options = options,
    .min_operands = 1,
    .max_operands = -1,
    .runs_program = true,
};

static void pass_options_on(void)
{
    if (given.directory)
        setenv("INSTR_DIR", given.directory, 1);
    if (given.mode)
        setenv("INSTR_MODE", given.mode, 1);
    char *callers = instr_format("%lld", given.callers == UNSET ? DEFAULT_CALLERS : given.callers);
    setenv("INSTR_CALLERS", callers, given.callers != UNSET);
    free(callers);
}

/* File I/O alone starts a recording only in a program that is surely the user's own. A shell or
 * `env` would take the experiment's name from the program that it starts. */
static void add_io(struct instr_launch *launch, const char *as_typed)
{
    if (!instr_variable_is(INSTR_VAR_IO, "on") || !instr_launch_preload(launch, "libinstr-io.so"))
        return;
    char *program = realpath(launch->program, NULL);
    bool is_own =
        program &&
        ((strchr(as_typed, '/') && !instr_starts_with_one_of(program, "/bin/ /usr/bin/")) ||
         instr_linkage_find(&launch->linkage, "libmpi") || getenv("INSTR_IO"));
    if (is_own)
        setenv("INSTR_IO_PROGRAM", program, 1);
    free(program);
}

static bool prepare(struct instr_launch *launch, const char *as_typed)
{
    if (launch->linkage.kind == INSTR_LINKAGE_STATIC) {
        instr_launch_say("%s: cannot measure a program that is linked statically", launch->program);
        return false;
    }
    if (!instr_launch_preload(launch, "libinstr.so")) {
        instr_launch_say("libinstr.so is missing from this installation");
        return false;
    }
    if (!instr_launch_add_mpi(launch, given.mpi))
        return false;
    instr_launch_preload(launch, "libinstr-kokkos.so");
    instr_launch_preload(launch, "libinstr-omp.so");
    instr_launch_preload(launch, "libinstr-pthread.so");
    add_io(launch, as_typed);
    instr_launch_add_python(launch);
    if (instr_variable_is(INSTR_VAR_MALLOC, "on"))
        instr_launch_preload(launch, "libinstr-malloc.so");
    if (instr_linkage_find(&launch->linkage, "libpetsc") &&
        instr_launch_preload(launch, "libinstr-petsc.so"))
        setenv("INSTR_CALLERS", "0", false); /* its events place the MPI calls already */
    if (given.blas && instr_launch_preload(launch, "libinstr-blas.so")) {
        blas_say_if_unobservable(launch->program, &launch->linkage);
        setenv("INSTR_EXPECTS_BLAS", "on", 1);
    }
    instr_launch_choose_openmp(launch, given.libomp);
    instr_launch_set_preload(launch);
    pass_options_on();
    return true;
}

/* A program that causes no event leaves no directory, and so no message of its own. */
static void say_if_nothing_to_observe(const struct instr_launch *launch)
{
    static const char *const observed[] = {"libmpi",   "libomp",    "libiomp",           "libgomp",
                                           "libinstr", "libkokkos", "libtrilinos_kokkos"};
    for (size_t i = 0; i < INSTR_COUNT(observed); i++)
        if (instr_linkage_find(&launch->linkage, observed[i]))
            return;
    const char *stacks = instr_variable_text(INSTR_VAR_STACKS);
    if (launch->linkage.kind == INSTR_LINKAGE_DYNAMIC && !given.blas &&
        !instr_variable_text(INSTR_VAR_SAMPLE) && !instr_variable_is(INSTR_VAR_MALLOC, "on") &&
        (!stacks || strcasecmp(stacks, "off") == 0))
        instr_launch_say("%s links neither MPI nor OpenMP, so there may be nothing to record. To "
                         "see its functions, rebuild it with instr-cc or set INSTR_STACKS=250",
                         instr_path_base(launch->program));
}

static int run(int argc, char **argv)
{
    instr_cli_parse(&cli, argc, argv);
    const char *name = instr_path_base(argv[0]);
    if (instr_starts_with(name, "mpirun") || instr_starts_with(name, "mpiexec") ||
        strcmp(name, "srun") == 0)
        instr_usage_error("the launcher comes first: %s ... instr run -- PROGRAM", name);

    char *program = instr_path_find_program(argv[0]);
    if (!program) {
        bool lies_here = !strchr(argv[0], '/') && access(argv[0], X_OK) == 0;
        instr_launch_say("%s: %s", argv[0],
                         lies_here                    ? "not on the PATH; put ./ before it"
                         : instr_path_exists(argv[0]) ? "not an executable file"
                                                      : "no such program");
        return INSTR_EXIT_FAILURE;
    }

    struct instr_launch launch;
    instr_launch_begin(&launch, program);
    if (prepare(&launch, argv[0])) {
        /* A name without a directory is mostly a shell or an interpreter, which starts the rest. */
        if (strchr(argv[0], '/') && !instr_starts_with(name, "python"))
            say_if_nothing_to_observe(&launch);
        execvp(argv[0], argv);
        instr_launch_say("%s: cannot run: %s", program, strerror(errno));
    }
    instr_launch_free(&launch);
    free(program);
    return INSTR_EXIT_FAILURE;
}

const struct instr_command instr_run_command = {
    "run",
    "Measure a program that was not rebuilt.",
    run,
};
