#include "instrumenter/driver/mpi.h"

#include "common/output.h"
#include "common/path.h"
#include "common/text.h"
#include "instrumenter/driver/process.h"
#include "symbols/mpi_library.h"
#include "symbols/object.h"

static const struct {
    const char *abi, *title, *adapter;
} abis[] = {
    {"openmpi", "Open MPI", "libinstr-mpi-openmpi.so"},
    {"mpich", "MPICH", "libinstr-mpi-mpich.so"},
};

const char *mpi_adapter(const char *abi)
{
    for (size_t i = 0; abi && i < INSTR_COUNT(abis); i++)
        if (strcmp(abi, abis[i].abi) == 0 && is_installed(abis[i].adapter))
            return abis[i].adapter;
    return NULL;
}

const char *mpi_title(const char *abi)
{
    for (size_t i = 0; i < INSTR_COUNT(abis); i++)
        if (strcmp(abi, abis[i].abi) == 0)
            return abis[i].title;
    return "another MPI";
}

bool mpi_is_library(const struct argument *argument)
{
    const char *name = argument_library_name(argument);
    return name && (instr_bytes_are_one_of(name, strcspn(name, "."), "mpi mpifort mpicxx") ||
                    instr_starts_with_one_of(name, "mpi_ mpich mpifort_"));
}

/* Takes `path`, and returns whether it is an MPI's C library. The choice is then that MPI. */
static bool adopt(struct mpi_choice *choice, enum mpi_source source, char *path)
{
    const char *abi = instr_mpi_library_abi(path);
    if (!abi) {
        free(path);
        return false;
    }
    mpi_installation_free(&choice->installation);
    choice->installation = (struct mpi_installation){.library = path, .abi = abi};
    choice->source = source;
    return true;
}

/* A site's wrapper has any name and any options, but it passes -Wl on. So link nothing, and let the
 * linker list its inputs: as PATH, or as "-lNAME (PATH)". */
static bool take_from_compiler(struct mpi_choice *choice, const struct compiler *compiler)
{
    static const char empty_archive[] = "!<arch>\n";
    char *input = process_scratch_path("libnothing.a"), *answer = NULL;
    struct instr_error err;
    if (instr_output_write(input, empty_archive, strlen(empty_archive), &err) < 0)
        exit(instr_error_print(&err));
    words arguments = {0};
    words_add(&arguments, "-shared", "-Wl,-t", input, "-o");
    words_adopt(&arguments, process_scratch_path("conftest"));
    process_capture(&compiler->command, &arguments, &answer);

    bool found = false;
    for (char *rest = answer; rest && !found;) {
        const char *path = strchr(strsep(&rest, "\n"), '/');
        found = path && adopt(choice, MPI_FROM_COMPILER, instr_strndup(path, strcspn(path, "()")));
    }
    free(answer);
    free(input);
    words_free(&arguments);
    return found;
}

/* A bare -lmpi means the loaded MPI, as it would to mpicc, if that has a library of the name. */
static void take_from_arguments(struct mpi_choice *choice, const struct compiler *compiler,
                                const struct invocation *invocation)
{
    instr_vec_each (argument, &invocation->arguments) {
        if (!mpi_is_library(argument))
            continue;
        choice->is_named = true;
        const char *name = argument_library_name(argument);
        char *path = invocation_linked_file(invocation, argument);
        char *ours = path ? NULL : mpi_installation_file(&choice->installation, name);
        if (ours && instr_path_is_same(ours, choice->installation.library)) {
            free(ours);
            return;
        }
        if (!path)
            path = ours ? ours : compiler_library(compiler, name);
        if (adopt(choice, MPI_FROM_ARGUMENTS, path))
            return;
    }
}

static int check_request(const struct mpi_choice *choice, const char *wanted,
                         struct instr_error *err)
{
    const char *abi = choice->installation.abi;
    if (!mpi_adapter(wanted))
        return instr_fail(err, NULL, 0,
                          "instr was built without %s; configure it with --with-mpi=MPICC", wanted);
    if (!abi)
        return instr_fail(err, NULL, 0,
                          "--instr-mpi is %s, but no mpicc of that MPI is found; load its module",
                          wanted);
    /* The wrong adapter would pass handles of the wrong size. */
    if (strcmp(abi, wanted) != 0)
        return instr_fail(err, NULL, 0, "--instr-mpi is %s, but this command links %s (%s)", wanted,
                          abi, choice->installation.library);
    return 0;
}

int mpi_choose(struct mpi_choice *choice, const char *wanted, enum language language,
               const struct compiler *compiler, const struct invocation *invocation,
               struct instr_error *err)
{
    *choice = (struct mpi_choice){.is_requested = wanted != NULL,
                                  .is_declined = wanted && strcmp(wanted, "none") == 0};
    if (choice->is_declined)
        return 0;

    bool links = invocation->stage == STAGE_LINK;
    const struct mpi_wish wish = {wanted, links && language == LANGUAGE_CXX,
                                  invocation->fortran || language == LANGUAGE_FORTRAN, compiler};
    bool is_brought = !compiler->is_plain && take_from_compiler(choice, compiler);
    if (!is_brought && mpi_installation_find(&choice->installation, &wish))
        choice->source = MPI_FROM_US;
    if (!is_brought && links)
        take_from_arguments(choice, compiler, invocation);
    return wanted ? check_request(choice, wanted, err) : 0;
}

void mpi_add_compile_flags(const struct mpi_choice *choice, const struct compiler *compiler,
                           bool fortran, words *out)
{
    /* The default yields to any other mpi.h, such as one in CPATH. A request does not. Not -pthread
     * or -D: a program without MPI must compile as it did. */
    instr_vec_each (directory, &choice->installation.includes)
        if (instr_path_is_directory(*directory))
            compiler_add_directory(compiler, *directory, !fortran && !choice->is_requested, out);
    /* Before GCC 10 all this was allowed, and the options were unknown. */
    if (fortran && compiler->family == FAMILY_GCC && compiler->major_version >= 10)
        words_add_all(out, &choice->installation.allowances);
}

void mpi_add_libraries(const struct mpi_installation *mpi, const struct compiler *compiler,
                       const struct invocation *invocation, words *out)
{
    /* By their paths, since a -l could find another MPI's. And CMake and Libtool would take each -l
     * in their tests for one of the compiler's own libraries, to be added to every link. A
     * shared MPI brings what else it needs, but Makefiles rely on mpicc for parts of the C library.
     */
    instr_vec_each (name, &mpi->libraries) {
        char *path = mpi_installation_file(mpi, *name);
        if (!path && instr_starts_with(*name, "mpi"))
            path = compiler_library(compiler, *name);
        if (path)
            words_add_for_linker(out, path);
        else if (instr_ends_with(mpi->library, ".a") ||
                 (instr_is_one_of(*name, "m dl rt pthread") &&
                  !invocation_is_configure_test(invocation)))
            words_adopt(out, instr_format("-l%s", *name));
        free(path);
    }
}

void mpi_add_directories(const struct mpi_choice *choice, const struct invocation *invocation,
                         words *out)
{
    const struct mpi_installation *mpi = &choice->installation;
    instr_vec_each (word, &mpi->linker_words)
        words_add_for_linker(out, *word);
    instr_vec_each (directory, &mpi->directories) {
        if (choice->is_named || !invocation_is_configure_test(invocation))
            words_adopt(out, instr_format("-L%s", *directory));
        /* Otherwise the program would load the system's library of the same name. */
        words_add_run_path(out, *directory);
    }
}

bool mpi_seems_used(const struct invocation *invocation)
{
    static const char *const marks[] = {"MPI_Init", "mpi_init", "MPI_INIT", "MPI_Comm_"};
    instr_vec_each (argument, &invocation->arguments) {
        if (!(argument->kind & (ARGUMENT_SOURCE | ARGUMENT_OBJECT)) ||
            strstr(instr_path_base(argument->word), ".so"))
            continue;
        for (size_t i = 0; i < INSTR_COUNT(marks); i++)
            if (instr_file_holds(argument->word, marks[i]))
                return true;
    }
    return false;
}
