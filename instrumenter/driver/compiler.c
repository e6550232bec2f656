#include "instrumenter/driver/compiler.h"

#include "common/install.h"
#include "common/path.h"
#include "common/text.h"
#include "instrumenter/driver/plugins.h"
#include "instrumenter/driver/process.h"

#include <stdio.h>

void compiler_choose(struct compiler *compiler, const char *command, enum language language)
{
    *compiler = (struct compiler){0};
    if (!command)
        command = language == LANGUAGE_FORTRAN || !has_plugin(FAMILY_CLANG) ? "gcc" : "clang";
    if (strcmp(command, "gcc") == 0 || strcmp(command, "clang") == 0)
        words_add(&compiler->command, plugin_compiler(language, strcmp(command, "gcc") == 0));
    else if (strcmp(command, "flang") == 0)
        words_add(&compiler->command, plugin_compiler(LANGUAGE_FORTRAN, false));
    else if (strchr(command, '/') && instr_path_exists(command))
        words_add(&compiler->command, command); /* whole, even if it holds spaces */
    else
        words_split(&compiler->command, command);
}

int compiler_ask(const struct compiler *compiler, const char *question, char **answer)
{
    words arguments = {0};
    words_add(&arguments, question);
    int status = process_capture(&compiler->command, &arguments, answer);
    words_free(&arguments);
    return status;
}

static enum compiler_family family_of(char *version)
{
    /* Clang goes on with its paths, which may hold any name. */
    char *paths = strstr(version, "\nInstalledDir:");
    if (paths)
        *paths = '\0';
    if (strstr(version, "flang"))
        return FAMILY_FLANG;
    if (strstr(version, "clang"))
        return FAMILY_CLANG;
    return strstr(version, "Free Software Foundation") ? FAMILY_GCC : FAMILY_UNKNOWN;
}

int compiler_identify(struct compiler *compiler)
{
    char *text;
    int status = compiler_ask(compiler, "--version", &text);
    compiler->family = family_of(text);
    snprintf(compiler->version, sizeof compiler->version, "%.*s", (int)strcspn(text, "\n"), text);
    free(text);
    return status;
}

bool is_compiler_command(const char *word)
{
    static const char *const marks[] = {"cc",   "CC",  "c++", "g++", "cxx",   "clang",
                                        "fort", "f77", "f9",  "ftn", "flang", "instr-"};
    if (word[0] == '-' || word[0] == '@' || language_of_file(word) != LANGUAGE_NONE ||
        strstr(word, ".so."))
        return false;
    const char *suffix = strrchr(word, '.');
    if (suffix && instr_is_one_of(suffix, ".o .a .so .lo .obj"))
        return false;

    bool marked = false;
    for (size_t i = 0; i < INSTR_COUNT(marks); i++)
        marked |= strstr(instr_path_base(word), marks[i]) != NULL;
    char *program = marked ? instr_path_find_program(word) : NULL;
    bool found = program != NULL;
    free(program);
    return found;
}

char *installed_library(const char *name)
{
    char *path = instr_install_path(INSTR_LIB_DIR, name);
    if (path && instr_path_exists(path))
        return path;
    free(path);
    return NULL;
}

bool is_installed(const char *name)
{
    char *path = installed_library(name);
    bool found = path != NULL;
    free(path);
    return found;
}

void compiler_free(struct compiler *compiler)
{
    words_free(&compiler->command);
}
