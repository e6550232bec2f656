#include "instrumenter/driver/plugins.h"

#include "common/text.h"
#include "config.h"

static const char *plugin_name(enum compiler_family family)
{
    return family == FAMILY_GCC ? "instr_gcc.so" : "instr_llvm.so";
}

/* GCC loads a plugin only if it was built from that very compiler's headers. */
static bool is_our_gcc(const struct compiler *compiler)
{
    char *directory;
    bool same = compiler_ask(compiler, "-print-file-name=plugin", &directory) == 0 &&
                strcmp(instr_trim(directory), INSTR_GCC_PLUGIN_DIRECTORY) == 0;
    free(directory);
    return same && strstr(compiler->version, " " INSTR_GCC_VERSION);
}

char *plugin_find(const struct compiler *compiler)
{
    bool fits = compiler->family == FAMILY_GCC
                    ? is_our_gcc(compiler)
                    : compiler->family != FAMILY_UNKNOWN &&
                          strstr(compiler->version, "version " INSTR_LLVM_VERSION);
    return fits ? installed_library(plugin_name(compiler->family)) : NULL;
}

bool has_plugin(enum compiler_family family)
{
    return is_installed(plugin_name(family));
}

const char *plugin_compiler(enum language language, bool gcc)
{
    if (language == LANGUAGE_FORTRAN)
        return gcc ? INSTR_GFORTRAN : INSTR_FLANG;
    if (language == LANGUAGE_CXX)
        return gcc ? INSTR_GXX : INSTR_CLANGXX;
    return gcc ? INSTR_GCC : INSTR_CLANG;
}

char *plugin_advice(const struct compiler *compiler)
{
    bool gcc = compiler->family == FAMILY_GCC;
    if (!has_plugin(compiler->family))
        return instr_format("install its plugin headers (Debian: %s) and build instr again",
                            gcc ? "gcc-VERSION-plugin-dev" : "llvm-VERSION-dev");
    return instr_format("the plugin is for version %s; build instr again with %s",
                        gcc ? INSTR_GCC_VERSION : INSTR_LLVM_VERSION "x",
                        gcc ? "--with-gcc-plugin=GCC" : "--with-llvm=LLVM-CONFIG");
}
