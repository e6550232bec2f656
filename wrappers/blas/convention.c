#include "wrappers/blas/convention.h"

#include "common/error.h"

#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

/* The length is 1 in its lower half, and negative as a whole. */
static bool has_wide_integers(void *handle)
{
    int (*idamax)(const int64_t *, const double *, const int64_t *) = dlsym(handle, "idamax_");
    const int64_t length = (int64_t)0xffffffff00000001u, step = 1;
    const double x = 1;
    return idamax && idamax(&length, &x, &step) == 0;
}

/* Either of the first two arguments reads as a length of 0. Only a result overwrites the first. */
static bool has_hidden_results(void *handle)
{
    void (*zdotu)(void *, void *, void *, void *, void *, void *) = dlsym(handle, "zdotu_");
    double first[2] = {0, 1}, zeros[2] = {0, 0};
    if (zdotu)
        zdotu(first, zeros, zeros, zeros, zeros, zeros);
    return first[1] == 0;
}

struct blas_convention blas_convention_of(void *handle)
{
    return (struct blas_convention){has_wide_integers(handle), has_hidden_results(handle)};
}

/* CBLAS numbers each group from the next ten, starting at 101. */
static const struct {
    char name[8], letters[5];
} groups[] = {{"layout", "RC"}, {"trans", "NTCR"}, {"uplo", "UL"}, {"diag", "NU"}, {"side", "LR"}};

enum { FIRST_ENUM = 101, GROUP_STEP = 10 };

int blas_enum_of(const char *name, int letter)
{
    for (unsigned i = 0; i < INSTR_COUNT(groups); i++) {
        const char *found = strchr(groups[i].letters, letter);
        if (found && strncmp(name, groups[i].name, strlen(groups[i].name)) == 0)
            return FIRST_ENUM + GROUP_STEP * (int)i + (int)(found - groups[i].letters);
    }
    return 0;
}

int blas_letter_of(int number)
{
    unsigned group = ((unsigned)number - FIRST_ENUM) / GROUP_STEP;
    unsigned member = ((unsigned)number - FIRST_ENUM) % GROUP_STEP;
    bool is_known = group < INSTR_COUNT(groups) && member < strlen(groups[group].letters);
    return is_known ? groups[group].letters[member] : '?';
}
