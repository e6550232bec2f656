#include "symbols/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Weak, so that the hooks bring no C++ runtime into a C program. */
extern char *demangle(const char *symbol, char *buffer, size_t *length,
                      int *status) __asm__("__cxa_demangle") __attribute__((weak));

#define GFORTRAN_MODULE_MARK "_MOD_"

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (strncmp(text, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

static const char *gfortran_module_mark(const char *symbol)
{
    return strncmp(symbol, "__", 2) == 0 ? strstr(symbol + 2, GFORTRAN_MODULE_MARK) : NULL;
}

char *instr_symbol_origin(const char *symbol)
{
    /* A submodule's name holds a dot, and so may a generated name's first character. */
    const char *from = gfortran_module_mark(symbol);
    if (!from)
        from = symbol + (*symbol != '\0');
    return strndup(symbol, (size_t)(from - symbol) + strcspn(from, "."));
}

static char *qualified(const char *module, size_t module_length, const char *procedure)
{
    char *name;
    return asprintf(&name, "%.*s::%s", (int)module_length, module, procedure) < 0 ? NULL : name;
}

/* Flang writes scopes as a capital and a lower-case name: M module, S submodule, F host,
 * P procedure. As with gfortran, only the module qualifies the procedure. */
static char *flang_name(const char *symbol)
{
    const char *procedure = strrchr(symbol, 'P');
    if (!procedure)
        return strdup(symbol);
    if (symbol[2] != 'M' || strchr(symbol, 'F'))
        return strdup(procedure + 1);
    return qualified(symbol + 3, strcspn(symbol + 3, "SP"), procedure + 1);
}

static char *fortran_name(const char *symbol)
{
    if (strcmp(symbol, "MAIN__") == 0 || strcmp(symbol, "_QQmain") == 0)
        return strdup("MAIN");
    if (strncmp(symbol, "_Q", 2) == 0)
        return flang_name(symbol);

    const char *mark = gfortran_module_mark(symbol);
    if (mark) {
        const char *module = symbol + 2;
        const char *submodule = memchr(module, '.', (size_t)(mark - module));
        return qualified(module, (size_t)((submodule ? submodule : mark) - module),
                         mark + strlen(GFORTRAN_MODULE_MARK));
    }
    size_t length = strlen(symbol);
    return strndup(symbol, length > 1 && symbol[length - 1] == '_' ? length - 1 : length);
}

char *instr_symbol_name(const char *symbol, bool fortran)
{
    char *origin = instr_symbol_origin(symbol);
    if (!origin)
        return NULL;

    char *name = NULL;
    int status;
    if (fortran)
        name = fortran_name(origin);
    else if (demangle && strncmp(origin, "_Z", 2) == 0)
        name = demangle(origin, NULL, NULL, &status);
    if (!name)
        return origin;
    free(origin);
    return name;
}

bool instr_symbol_is_outlined(const char *symbol)
{
    static const char *const prefixes[] = {"__omp_", ".red_", NULL};
    return strstr(symbol, ".omp_") || strstr(symbol, ".omp.") || strstr(symbol, "._omp_") ||
           starts_with_any(symbol, prefixes);
}

bool instr_symbol_is_internal(const char *symbol)
{
    static const char *const generated[] = {
        "_GLOBAL__",  "__cxx_global_", "__clang_",
        "__tls_init", "_sub_I_",       "_sub_D_",
        "_ZT",        "__tcf_",        "_Z41__static_initialization_and_destruction",
        NULL,
    };
    /* `std::`, its abbreviations, and the namespaces of its implementations. */
    static const char *const scopes[] = {
        "St", "Sa", "Sb", "Ss", "Si", "So", "Sd", "9__gnu_cxx", "10__cxxabiv1", "6__pstl", NULL,
    };
    if (starts_with_any(symbol, generated) || strstr(symbol, GFORTRAN_MODULE_MARK "__"))
        return true;
    if (strncmp(symbol, "_Z", 2) != 0)
        return false;
    /* Skip the marks for a local entity, a nested name and its qualifiers. */
    return starts_with_any(symbol + 2 + strspn(symbol + 2, "ZNVKRO"), scopes);
}

bool instr_symbol_is_parallel(const char *symbol)
{
    static const char *const openmp[] = {
        "__kmpc_",           "GOMP_",         "POMP_",           "omp_set_lock",   "omp_unset_lock",
        "omp_set_nest_lock", "omp_test_lock", "omp_unset_nest_", "omp_test_nest_", NULL,
    };
    static const char *const queries[] = {
        "MPI_Wtime", "mpi_wtime", "__kmpc_global_thread_num", "__kmpc_threadprivate", NULL,
    };
    if (starts_with_any(symbol, queries))
        return false;
    return strncasecmp(symbol, "MPI_", 4) == 0 || starts_with_any(symbol, openmp);
}

bool instr_symbol_is_dispatch(const char *symbol)
{
    return strncmp(symbol, "__kmpc_dispatch_next", strlen("__kmpc_dispatch_next")) == 0 ||
           (strncmp(symbol, "GOMP_", 5) == 0 && strstr(symbol, "_next"));
}

bool instr_symbol_is_foreign(const char *symbol)
{
    static const char *const cxx[] = {"_Z", "__cxa_", "__builtin_", "_Unwind_", "llvm.", NULL};
    return !starts_with_any(symbol, cxx);
}

bool instr_file_is_internal(const char *path)
{
    return strstr(path, "/include/c++/") != NULL;
}
