#include "symbols/module.h"

#include <ctype.h>
#include <dlfcn.h>
#include <strings.h>

#include "common/alloc.h"
#include "common/text.h"
#include "common/vec.h"

bool instr_is_fortran_file(const char *path)
{
    static const char *const extensions[] = {".f",   ".for", ".ftn", ".fpp", ".f77",
                                             ".f90", ".f95", ".f03", ".f08", ".f18"};
    const char *dot = path ? strrchr(path, '.') : NULL;
    for (size_t i = 0; dot && i < INSTR_COUNT(extensions); i++)
        if (strcasecmp(dot, extensions[i]) == 0)
            return true;
    return false;
}

/* The C++ library is loaded only when a C++ name turns up; a C++ program has brought it along. */
static char *demangle_cxx(const char *symbol)
{
    static char *(*demangle)(const char *, char *, size_t *, int *);
    static bool has_looked;
    static const char *const libraries[] = {"libstdc++.so.6", "libc++abi.so.1"};
    for (size_t i = 0; !has_looked && !demangle && i < INSTR_COUNT(libraries); i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY);
        if (library)
            demangle = (__typeof__(demangle))dlsym(library, "__cxa_demangle");
    }
    has_looked = true;
    int status;
    return demangle ? demangle(symbol, NULL, NULL, &status) : NULL;
}

/* __module_MOD_name */
static char *demangle_gfortran(const char *symbol)
{
    const char *module = symbol + 2, *infix = strstr(module, "_MOD_");
    if (!infix)
        return NULL;
    return instr_format("%.*s::%s", (int)(infix - module), module, infix + strlen("_MOD_"));
}

/* _QMmoduleFhostPname: a capital tags each part, and the names are in lower case. */
static char *demangle_flang(const char *symbol)
{
    struct instr_text name = {0};
    for (const char *at = symbol + 2; *at; at++) {
        if (!isupper((unsigned char)*at))
            instr_text_append(&name, at, 1);
        else if (name.length > 0 && !instr_ends_with(name.data, "::"))
            instr_text_add(&name, "::");
    }
    return instr_text_take(&name);
}

static const char *find_copy_suffix(const char *symbol)
{
    static const char *const suffixes[] = {"._omp_fn.",  ".constprop.", ".isra.", ".part.",
                                           ".lto_priv.", ".llvm.",      ".cold"};
    const char *first = symbol + strlen(symbol);
    for (size_t i = 0; i < INSTR_COUNT(suffixes); i++) {
        const char *found = strstr(symbol, suffixes[i]);
        if (found && found > symbol && found < first)
            first = found;
    }
    return first;
}

char *instr_demangle(const char *symbol)
{
    const char *suffix = find_copy_suffix(symbol);
    char *stem = instr_strndup(symbol, (size_t)(suffix - symbol));
    char *readable = NULL;
    if (instr_starts_with(stem, "_Z"))
        readable = demangle_cxx(stem);
    else if (instr_starts_with(stem, "_Q") && stem[2] && strchr("MFPQ", stem[2]))
        readable = demangle_flang(stem);
    else if (instr_starts_with(stem, "__"))
        readable = demangle_gfortran(stem);

    const char *outlined = strstr(suffix, "._omp_fn.");
    size_t kept = outlined ? strlen("._omp_fn.") : 0;
    while (outlined && isdigit((unsigned char)outlined[kept]))
        kept++;
    char *name =
        instr_format("%s%.*s", readable ? readable : stem, (int)kept, outlined ? outlined : "");
    free(readable);
    free(stem);
    return name;
}
