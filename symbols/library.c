#include "symbols/library.h"

#include "common/alloc.h"
#include "common/path.h"
#include "common/text.h"

#include <string.h>

static const struct {
    const char *name, *prefixes;
} well_known[] = {
    {"BLAS", "libblas."},
    {"BLIS", "libblis"},
    {"FFTW", "libfftw"},
    {"HDF5", "libhdf5"},
    {"instr", "libinstr"},
    {"LAPACK", "liblapack."},
    {"LibSci", "libsci_"},
    {"MKL", "libmkl_"},
    {"MPI", "libmpi. libmpi_ libmpich libopen-pal libopen-rte mca_ libmca_"},
    {"netCDF", "libnetcdf"},
    {"OpenBLAS", "libopenblas libscipy_openblas"},
    {"OpenMP", "libgomp libomp. libomp- libiomp5 libnvomp"},
    {"PETSc", "libpetsc"},
    {"ScaLAPACK", "libscalapack"},
};

bool instr_path_is_library(const char *path)
{
    return instr_ends_with(path, ".so") || strstr(instr_path_base(path), ".so.");
}

char *instr_library_name(const char *path)
{
    const char *file = instr_path_base(path);
    if (!instr_path_is_library(path))
        return instr_strdup(file);
    for (size_t i = 0; i < INSTR_COUNT(well_known); i++)
        if (instr_starts_with_one_of(file, well_known[i].prefixes))
            return instr_strdup(well_known[i].name);
    return instr_strndup(file, strcspn(file, "."));
}
