/* Looks at the MPI that a linked program will really load. */
#include "instrumenter/driver/build.h"

#include "common/path.h"
#include "common/text.h"
#include "symbols/linkage.h"
#include "symbols/mpi_library.h"
#include "symbols/object.h"

struct mpi_calls {
    const char *prefixes;
    bool found;
};

static void note_mpi_call(const struct instr_object_symbol *symbol, void *context)
{
    struct mpi_calls *calls = context;
    calls->found |= symbol->is_dynamic && !symbol->is_defined &&
                    instr_starts_with_one_of(symbol->name, calls->prefixes);
}

int calls_mpi(const struct invocation *invocation, const char *adapter)
{
    int has_adapter = instr_object_needs(invocation_program(invocation), adapter);
    /* Other libraries have names in mpi_ too. The adapter lacks MPI_Wtime and its like. */
    struct mpi_calls calls = {.prefixes = has_adapter > 0 ? "MPI_ MPIX_ PMPI_ mpi_ mpix_ pmpi_"
                                                          : "MPI_ MPIX_ PMPI_ mpi_wti pmpi_"};
    instr_object_each_symbol(invocation_program(invocation), note_mpi_call, &calls);
    return has_adapter < 0 ? -1 : calls.found;
}

/* Libraries that are not installed yet are found where the linker found them. */
static void read_linkage(const struct invocation *invocation, struct instr_linkage *linkage)
{
    char *old = instr_strdup(getenv("LD_LIBRARY_PATH"));
    struct instr_text search = {0};
    instr_text_add(&search, old && *old ? old : "/nonexistent");
    instr_vec_each (argument, &invocation->arguments) {
        char *file = invocation_linked_file(invocation, argument);
        char *directory = file && strstr(file, ".so") ? instr_path_directory(file) : NULL;
        if (directory && !instr_starts_with_one_of(directory, "/usr/lib /lib"))
            instr_text_printf(&search, ":%s", directory);
        free(directory);
        free(file);
    }
    setenv("LD_LIBRARY_PATH", search.data, 1);
    instr_linkage_read(linkage, invocation_program(invocation), false);
    if (old)
        setenv("LD_LIBRARY_PATH", old, 1);
    else
        unsetenv("LD_LIBRARY_PATH");
    instr_text_free(&search);
    free(old);
}

const char *adapter_for_libraries(const struct invocation *invocation, bool *is_direct)
{
    struct instr_linkage linkage;
    read_linkage(invocation, &linkage);
    const char *abi;
    const struct instr_linked_library *mpi = instr_linkage_mpi(&linkage, NULL, &abi);
    *is_direct = mpi && instr_object_needs(invocation_program(invocation), mpi->name) > 0;
    instr_linkage_free(&linkage);
    return mpi_adapter(abi);
}

static void note_unrecorded(const char *library, const char *abi)
{
    if (strcmp(abi, INSTR_MPI_OTHER) != 0)
        instr_say("note: MPI calls are not recorded: %s has the ABI of %s, and this instr was "
                  "built without that; see `instr doctor`",
                  library, mpi_title(abi));
    else if (instr_ends_with(library, ".a"))
        instr_say("note: MPI calls are not recorded, since %s is a static library", library);
    else
        instr_say("note: MPI calls are not recorded: %s has the ABI of neither Open MPI nor MPICH",
                  library);
}

void note_linked_mpi(const struct mpi_choice *choice, const struct invocation *invocation,
                     bool is_kept)
{
    const struct mpi_installation *mpi = &choice->installation;
    struct instr_linkage linkage;
    read_linkage(invocation, &linkage);
    const char *abi, *second_abi;
    const struct instr_linked_library *first = instr_linkage_mpi(&linkage, NULL, &abi);
    const struct instr_linked_library *second =
        first ? instr_linkage_mpi(&linkage, first, &second_abi) : NULL;
    char *launcher =
        is_kept && !choice->is_requested ? mpi_installation_hidden_launcher(mpi) : NULL;

    if (second)
        instr_say("note: %s loads two MPIs, %s and %s, and is likely to crash; load the one that "
                  "its libraries were built with",
                  invocation_program(invocation), first->path, second->path);
    else if (first && !mpi_adapter(abi))
        note_unrecorded(first->path, abi);
    else if (!first && mpi->abi && !mpi_adapter(mpi->abi) &&
             (choice->source != MPI_FROM_US || mpi_seems_used(invocation)))
        note_unrecorded(mpi->library, mpi->abi);
    else if (launcher)
        instr_say("note: this is linked with the MPI of %s, but the mpirun on the PATH is "
                  "another's; start it with %s",
                  mpi->mpicc, launcher);
    free(launcher);
    instr_linkage_free(&linkage);
}
