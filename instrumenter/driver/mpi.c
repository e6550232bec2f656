#include "instrumenter/driver/mpi.h"

#include "common/path.h"
#include "common/text.h"
#include "config.h"
#include "symbols/object.h"

#define INSTALLATION(name, ABI)     \
    {                               \
        name,                       \
        "libinstr-mpi-" name ".so", \
        INSTR_##ABI##_MPICC,        \
        INSTR_##ABI##_MPIRUN,       \
        INSTR_##ABI##_CFLAGS,       \
        INSTR_##ABI##_FCFLAGS,      \
        INSTR_##ABI##_LIBS,         \
        INSTR_##ABI##_CXXLIBS,      \
        INSTR_##ABI##_FCLIBS,       \
    }

const struct mpi_installation mpi_installations[] = {
    [MPI_OPENMPI] = INSTALLATION("openmpi", OPENMPI),
    [MPI_MPICH] = INSTALLATION("mpich", MPICH),
};

static const struct mpi_installation *installation_named(const char *name)
{
    for (size_t i = 0; i < MPI_INSTALLATION_COUNT; i++)
        if (strcmp(name, mpi_installations[i].name) == 0)
            return &mpi_installations[i];
    return NULL;
}

/* Returns the file name of a library argument, without "lib"; or NULL. */
static const char *library_name(const struct argument *argument)
{
    if (argument->kind == ARGUMENT_LIBRARY)
        return argument_value(argument, "-l");
    const char *base = instr_path_base(argument->word);
    return argument->kind == ARGUMENT_OBJECT && instr_starts_with(base, "lib") ? base + 3 : NULL;
}

static bool is_named(const char *library, const char *names)
{
    return library && instr_bytes_are_one_of(library, strcspn(library, "."), names);
}

static bool is_c_library(const struct argument *argument)
{
    return is_named(library_name(argument), "mpi mpich");
}

bool mpi_is_library(const struct argument *argument)
{
    const char *name = library_name(argument);
    return is_c_library(argument) || is_named(name, "mpifort mpichfort mpi_mpifh") ||
           (name && instr_starts_with(name, "mpi_usempi"));
}

static char *find_library(const struct argument *library, const struct compiler *compiler,
                          const struct invocation *invocation)
{
    char *path = invocation_linked_file(invocation, library);
    if (path)
        return path;
    char *question = instr_format("-print-file-name=lib%s.so", library_name(library));
    char *answer;
    compiler_ask(compiler, question, &answer);
    free(question);
    answer[strcspn(answer, "\n")] = '\0';
    return answer;
}

/* Both call their library libmpi, so look inside for a symbol that only one has. */
static const struct mpi_installation *installation_linked(const struct compiler *compiler,
                                                          const struct invocation *invocation)
{
    instr_vec_each (argument, &invocation->arguments) {
        if (!is_c_library(argument))
            continue;
        char *path = find_library(argument, compiler, invocation);
        const char *name = instr_file_holds(path, "ompi_mpi_comm_world") ? "openmpi"
                           : instr_file_holds(path, "MPIR_Dup_fn")       ? "mpich"
                                                                         : "";
        free(path);
        return installation_named(name);
    }
    return NULL;
}

static bool names_library(const struct invocation *invocation)
{
    instr_vec_each (argument, &invocation->arguments)
        if (is_c_library(argument))
            return true;
    return false;
}

static bool is_mpi_wrapper(const struct compiler *compiler)
{
    instr_vec_each (word, &compiler->command)
        if (instr_starts_with(instr_path_base(*word), "mpi"))
            return true;
    return false;
}

static const struct mpi_installation *installation_of_wrapper(const struct compiler *compiler)
{
    char *answer;
    compiler_ask(compiler, "-show", &answer);
    words shown = {0};
    words_split(&shown, answer);

    struct invocation invocation;
    invocation_parse(&invocation, &shown);
    const struct mpi_installation *installation = installation_linked(compiler, &invocation);
    invocation_free(&invocation);
    words_free(&shown);
    free(answer);
    return installation;
}

int mpi_choose(struct mpi_choice *choice, const char *wanted, const struct compiler *compiler,
               const struct invocation *invocation, struct instr_error *err)
{
    *choice = (struct mpi_choice){.source = MPI_FROM_US, .requested = wanted != NULL};
    const struct mpi_installation *named = installation_named(wanted ? wanted : INSTR_MPI_DEFAULT);
    if (wanted && !named)
        return 0;
    if (wanted && !*named->mpicc)
        return instr_fail(err, NULL, 0,
                          "instr was built without %s; configure it with --with-mpi=MPICC",
                          named->name);

    bool links = invocation->stage == STAGE_LINK;
    if (is_mpi_wrapper(compiler)) {
        choice->source = MPI_FROM_COMPILER;
        choice->installation = links ? installation_of_wrapper(compiler) : NULL;
    } else if (links && names_library(invocation)) {
        choice->source = MPI_FROM_ARGUMENTS;
        choice->installation = installation_linked(compiler, invocation);
    }

    /* The wrong adapter would pass handles of the wrong size. */
    if (wanted && choice->installation && choice->installation != named)
        return instr_fail(err, NULL, 0, "--instr-mpi is %s, but this command links %s", named->name,
                          choice->installation->name);
    if (wanted || choice->source == MPI_FROM_US)
        choice->installation = named;
    return 0;
}

void mpi_add_compile_flags(const struct mpi_choice *choice, const struct compiler *compiler,
                           bool fortran, words *out)
{
    const struct mpi_installation *mpi = choice->installation;
    /* The default yields to any other mpi.h, such as a loaded module's. A request does not. */
    const char *search = fortran || choice->requested ? "-I" : "-idirafter";
    words flags = {0};
    if (fortran)
        words_split(&flags, mpi->fortran_flags);
    words_split(&flags, mpi->c_flags);
    /* Not -pthread or -D: a program without MPI must compile as it did. */
    instr_vec_each (flag, &flags) {
        if (instr_starts_with(*flag, "-I") && instr_path_is_directory(*flag + 2))
            words_add(out, search, *flag + 2);
        else if (instr_starts_with(*flag, "-fallow-") && compiler->family == FAMILY_GCC)
            words_add(out, *flag);
    }
    words_free(&flags);
}

void mpi_add_libraries(const struct mpi_installation *mpi, enum language language,
                       const struct invocation *invocation, words *out)
{
    const char *text = language == LANGUAGE_FORTRAN ? mpi->fortran_libraries
                       : language == LANGUAGE_CXX   ? mpi->cxx_libraries
                                                    : mpi->c_libraries;
    words flags = {0};
    words_split(&flags, *text ? text : mpi->c_libraries);
    /* In the long spelling, Libtool and CMake do not take them for the compiler's own libraries,
     * which they would then add to every link. But mold 1 lacks that spelling of -l. */
    bool is_mold = invocation_has(invocation, "-fuse-ld=mold");
    instr_vec_each (flag, &flags) {
        if (instr_starts_with(*flag, "-l") && !is_mold)
            words_adopt(out, instr_format("-Wl,--library=%s", *flag + 2));
        else if (instr_starts_with(*flag, "-L"))
            words_adopt(out, instr_format("-Wl,--library-path=%s", *flag + 2));
        else
            words_add(out, *flag);
    }
    words_free(&flags);
}

bool mpi_seems_used(const struct invocation *invocation)
{
    static const char *const marks[] = {"MPI_Init", "mpi_init", "MPI_INIT", "MPI_Comm_"};
    instr_vec_each (argument, &invocation->arguments) {
        if (!(argument->kind & (ARGUMENT_SOURCE | ARGUMENT_OBJECT)))
            continue;
        for (size_t i = 0; i < INSTR_COUNT(marks); i++)
            if (instr_file_holds(argument->word, marks[i]))
                return true;
    }
    return false;
}
