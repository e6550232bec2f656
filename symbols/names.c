#include "symbols/names.h"

#include "common/text.h"
#include "config.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty declares it again */
#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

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

/* No language puts a dot into a name, and every compiler starts its suffixes with one. But gfortran
 * joins a module and its submodule with a dot, and Clang starts some names of its own with one. */
size_t instr_symbol_stem(const char *symbol)
{
    const char *mark = gfortran_module_mark(symbol), *from = mark ? mark : symbol;
    size_t length = (size_t)(from - symbol) + strcspn(from, ".@");
    return length ? length : strlen(symbol);
}

char *instr_symbol_origin(const char *symbol)
{
    return strndup(symbol, instr_symbol_stem(symbol));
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

/* The demangler writes "math::add@sums(int)" for a function of the C++ module "sums". */
static char *without_modules(char *name)
{
    static const char characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
    char *to = name;
    for (const char *from = name; name && *from;) {
        if (*from == '@')
            from += 1 + strspn(from + 1, characters);
        else
            *to++ = *from++;
    }
    if (name)
        *to = '\0';
    return name;
}

static char *demangle(const char *stem, bool fortran)
{
    static const char *const flang_scopes[] = {"_QM", "_QF", "_QP", NULL};
    if (strcmp(stem, "MAIN__") == 0 || strcmp(stem, "_QQmain") == 0)
        return strdup("MAIN");
    if (starts_with_any(stem, flang_scopes))
        return flang_name(stem);
    const char *mark = gfortran_module_mark(stem);
    if (mark) {
        const char *module = stem + 2, *submodule = memchr(module, '.', (size_t)(mark - module));
        return qualified(module, (size_t)((submodule ? submodule : mark) - module),
                         mark + strlen(GFORTRAN_MODULE_MARK));
    }
    char *name = strncmp(stem, "_Z", 2) == 0 ? cplus_demangle_v3(stem, DMGL_PARAMS) : NULL;
    size_t length = strlen(stem);
    return name ? without_modules(name)
                : strndup(stem, length - (fortran && length > 1 && stem[length - 1] == '_'));
}

/* Finds "._omp_fn.2" or ".omp_outlined" among the suffixes, and returns its length. */
static int find_body_mark(const char *suffixes, const char **mark)
{
    *mark = strstr(suffixes, "._omp_");
    if (!*mark && !(*mark = strstr(suffixes, ".omp_")))
        return 0;
    const char *end = *mark + 1 + strcspn(*mark + 1, ".@");
    size_t digits = *end ? strspn(end + 1, "0123456789") : 0;
    return (int)(end - *mark + (digits ? digits + 1 : 0));
}

char *instr_symbol_name(const char *symbol, bool fortran)
{
    char *stem = instr_symbol_origin(symbol), *name = stem ? demangle(stem, fortran) : NULL;
    free(stem);
    const char *mark;
    int length = find_body_mark(symbol + instr_symbol_stem(symbol), &mark);
    if (!name || length == 0)
        return name;
    char *body;
    int size = asprintf(&body, "%s%.*s", name, length, mark);
    free(name);
    return size < 0 ? NULL : body;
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
        "_GLOBAL__",
        "__cxx_global_",
        "__clang_",
        "__tls_init",
        "_sub_I_",
        "_sub_D_",
        "_ZT",
        "__tcf_",
        "_Z41__static_initialization_and_destruction",
        "_ZGI",
        NULL,
    };
    /* `std::`, its abbreviations, and the namespaces of its implementations. */
    static const char *const scopes[] = {
        "St", "Sa", "Sb", "Ss", "Si", "So", "Sd", "9__gnu_cxx", "10__cxxabiv1", "6__pstl", NULL,
    };
    /* These begin Kokkos's labels, which would end with their probes. */
    if (strncmp(symbol, "_ZN6Kokkos5Tools", 16) == 0 ||
        strncmp(symbol, "_ZN6Kokkos9Profiling", 20) == 0)
        return true;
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

bool instr_symbol_is_message(const char *symbol)
{
    return instr_is_one_of(symbol, "printf fprintf __printf_chk __fprintf_chk puts perror");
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

bool instr_file_is_system_header(const char *path)
{
    return instr_file_is_internal(path) || strstr(path, "/usr/include/") == path ||
           strstr(path, "/lib/gcc/") || strstr(path, "/lib/clang/");
}
