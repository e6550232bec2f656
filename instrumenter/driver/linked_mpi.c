/* Looks at the MPI that a linked program will really load. */
#include "instrumenter/driver/build.h"

#include "common/path.h"
#include "common/text.h"
#include "symbols/mpi_library.h"
#include "symbols/object.h"

int calls_mpi(const struct invocation *invocation, const char *adapter)
{
    const char *program = invocation_program(invocation);
    int has_adapter = instr_object_needs(program, adapter);
    if (has_adapter < 0)
        return -1;
    /* Other libraries have names in mpi_ too. The adapter lacks MPI_Wtime and its like. */
    return instr_object_calls(program, has_adapter ? "MPI_ MPIX_ PMPI_ mpi_ mpix_ pmpi_"
                                                   : "MPI_ MPIX_ PMPI_ mpi_wti pmpi_");
}

/* Libraries that are not installed yet are found where the linker found them. */
void read_linkage(const struct invocation *invocation, struct instr_linkage *linkage)
{
    struct instr_text search = {0};
    instr_vec_each (argument, &invocation->arguments) {
        char *file = invocation_linked_file(invocation, argument);
        char *directory = file && strstr(file, ".so") ? instr_path_directory(file) : NULL;
        if (directory && !instr_starts_with_one_of(directory, "/usr/lib /lib"))
            instr_text_printf(&search, "%s%s", search.length ? ":" : "", directory);
        free(directory);
        free(file);
    }
    instr_linkage_read(linkage, invocation_program(invocation), search.data, false);
    instr_text_free(&search);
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
                     const struct instr_linkage *linkage, bool is_kept)
{
    const struct mpi_installation *mpi = &choice->installation;
    const char *abi, *second_abi;
    const struct instr_linked_library *first = instr_linkage_mpi(linkage, NULL, &abi);
    const struct instr_linked_library *second =
        first ? instr_linkage_mpi(linkage, first, &second_abi) : NULL;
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
}
