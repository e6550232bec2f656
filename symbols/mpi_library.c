#include "symbols/mpi_library.h"

#include "common/path.h"
#include "common/text.h"
#include "symbols/object.h"

#include <string.h>

struct marks {
    bool is_mpi;
    const char *abi;
};

static void note_mark(const struct instr_object_symbol *symbol, void *context)
{
    struct marks *marks = context;
    if (!symbol->is_defined)
        return;
    /* Serial stand-ins for MPI have no profiling interface. */
    if (strcmp(symbol->name, "PMPI_Comm_rank") == 0)
        marks->is_mpi = true;
    /* Each of these is a symbol that one mpi.h refers to, and the other does not. */
    else if (symbol->is_dynamic && strcmp(symbol->name, "ompi_mpi_comm_world") == 0)
        marks->abi = "openmpi";
    else if (symbol->is_dynamic && strcmp(symbol->name, "MPIR_Dup_fn") == 0)
        marks->abi = "mpich";
}

const char *instr_mpi_library_abi(const char *path)
{
    if (!path || !instr_starts_with(instr_path_base(path), "libmpi"))
        return NULL;
    struct marks marks = {.abi = INSTR_MPI_OTHER};
    instr_object_each_symbol(path, note_mark, &marks);
    return marks.is_mpi ? marks.abi : NULL;
}
