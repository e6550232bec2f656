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
    compiler->is_plain = instr_is_one_of(command, "gcc clang flang");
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

char *compiler_library(const struct compiler *compiler, const char *name)
{
    char *question = instr_format("-print-file-name=lib%s.so", name), *answer, *path = NULL;
    compiler_ask(compiler, question, &answer);
    /* A wrapper may print more. A name that is not found comes back without a directory. */
    for (char *rest = answer; rest && !path;) {
        const char *line = strsep(&rest, "\n");
        if (*line == '/' && instr_ends_with(line, strchr(question, '=') + 1))
            path = instr_strdup(line);
    }
    free(answer);
    free(question);
    return path;
}

/* Flang cannot be asked where a library is. */
static bool flang_has_sysroot(const struct compiler *compiler)
{
    words arguments = {0};
    words_add(&arguments, "-###", "-lc");
    char *commands;
    process_capture(&compiler->command, &arguments, &commands);
    bool found = strstr(commands, "\"--sysroot=") != NULL;
    free(commands);
    words_free(&arguments);
    return found;
}

bool compiler_has_sysroot(const struct compiler *compiler)
{
    if (compiler->family == FAMILY_FLANG)
        return flang_has_sysroot(compiler);
    char *named = compiler->family == FAMILY_UNKNOWN ? NULL : compiler_library(compiler, "c");
    char *path = named ? realpath(named, NULL) : NULL;
    bool is_foreign = path && !instr_starts_with_one_of(path, "/usr/lib /lib");
    free(path);
    free(named);
    return is_foreign;
}

void compiler_add_directory(const struct compiler *compiler, const char *directory, bool last,
                            words *out)
{
    if (last && compiler->family != FAMILY_UNKNOWN)
        words_add(out, "-idirafter", directory);
    else
        words_adopt(out, instr_format("-I%s", directory));
}

static enum compiler_family family_of(const char *line, const char *next_line)
{
    if (strstr(line, "flang version") || strstr(line, "flang-new version"))
        return FAMILY_FLANG;
    if (strstr(line, "clang version"))
        return FAMILY_CLANG;
    return strstr(next_line, "Free Software Foundation") ? FAMILY_GCC : FAMILY_UNKNOWN;
}

/* A site's wrapper may print a banner of its own before or after the compiler's. */
static void read_version(struct compiler *compiler, char *text)
{
    const char *line = strsep(&text, "\n");
    while (line && compiler->family == FAMILY_UNKNOWN) {
        const char *next_line = strsep(&text, "\n");
        compiler->family = family_of(line, next_line ? next_line : "");
        if (compiler->family != FAMILY_UNKNOWN || !*compiler->version)
            snprintf(compiler->version, sizeof compiler->version, "%s", line);
        line = next_line;
    }
    /* As in "gcc (GCC) 8.5.0 20210514 (Red Hat 8.5.0-22)". */
    for (const char *at = compiler->version; !compiler->major_version && (at = strstr(at, ") "));)
        compiler->major_version = (int)strtol(at += 2, NULL, 10);
}

int compiler_identify(struct compiler *compiler)
{
    char *text;
    int status = compiler_ask(compiler, "--version", &text);
    read_version(compiler, text);
    /* What it says to an option that it does not know is no name for it. */
    if (compiler->family == FAMILY_UNKNOWN && (status != 0 || !*compiler->version))
        snprintf(compiler->version, sizeof compiler->version, "%s", compiler->command.items[0]);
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
