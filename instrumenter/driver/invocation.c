#include "instrumenter/driver/invocation.h"

#include "common/input.h"
#include "common/lines.h"
#include "common/path.h"
#include "common/text.h"

#include <ctype.h>
#include <unistd.h>

/* The options of GCC, Clang and Flang whose value may be the next word. */
static const char options_with_value[] =
    "-A -B -D -F -I -J -L -MF -MJ -MQ -MT -T -U -e -l -o -u -x -z -Xanalyzer -Xarch_device "
    "-Xarch_host -Xassembler -Xclang -Xcuda-fatbinary -Xcuda-ptxas -Xflang -Xlinker "
    "-Xoffload-linker -Xopenmp-target -Xpreprocessor -arch -aux-info -cxx-isystem -dependency-dot "
    "-dependency-file -dumpbase -dumpbase-ext -dumpdir -fintrinsic-modules-path -idirafter "
    "-imacros -imultiarch -imultilib -include -include-pch -iprefix -iquote -isysroot -isystem "
    "-isystem-after -ivfsoverlay -iwithprefix -iwithprefixbefore -iwithsysroot -mllvm -mmlir "
    "-module-dir -resource-dir -rpath -serialize-diagnostics -specs -target -working-directory "
    "-wrapper --config --define-macro --imacros --include --include-directory --language "
    "--library-directory --output --param --serialize-diagnostics --specs --sysroot "
    "--undefine-macro";

static int expand(words *list, const char *word, int depth, int *files, struct instr_error *err)
{
    if (word[0] != '@' || access(word + 1, R_OK) < 0) {
        words_add(list, word);
        return 0;
    }
    if (depth == RESPONSE_FILE_DEPTH || ++*files > RESPONSE_FILE_COUNT)
        return instr_fail(err, word + 1, 0, "too many response files inside each other");
    size_t size;
    char *bytes = instr_read_file(word + 1, RESPONSE_FILE_LIMIT, &size, err);
    struct instr_lines text;
    int status = bytes ? instr_lines_open_memory(&text, word + 1, bytes, size, err) : -1;
    free(bytes);
    if (status < 0)
        return -1;

    words inner = {0};
    words_split(&inner, text.next);
    instr_lines_close(&text);
    for (size_t i = 0; i < inner.count && status == 0; i++)
        status = expand(list, inner.items[i], depth + 1, files, err);
    words_free(&inner);
    return status;
}

int expand_response_files(words *list, const char *word, struct instr_error *err)
{
    int files = 0;
    return expand(list, word, 0, &files, err);
}

static const struct {
    enum language language;
    const char *suffixes, *names;
} languages[] = {
    {LANGUAGE_C, ".c .i", "c cpp-output"},
    {LANGUAGE_CXX, ".cc .cp .cxx .cpp .CPP .c++ .C .ii .cppm .ccm .cxxm .c++m .iim",
     "c++ c++-cpp-output c++-module c++-module-cpp-output"},
    {LANGUAGE_FORTRAN,
     ".f .for .ftn .fpp .F .FOR .FTN .FPP .f90 .f95 .f03 .f08 .f18 .F90 .F95 .F03 .F08 .F18",
     "f77 f77-cpp-input f95 f95-cpp-input"},
    {LANGUAGE_HEADER, ".h .hh .H .hp .hxx .hpp .HPP .h++ .tcc",
     "c-header c++-header c++-user-header c++-system-header c++-header-unit-header"},
    {LANGUAGE_ASSEMBLY, ".s .S .sx", "assembler assembler-with-cpp"},
    {LANGUAGE_COMPILED, ".ll .bc .pcm", "ir pcm"},
    {LANGUAGE_OTHER, ".m .mm .cu .hip", ""},
};

enum language language_of_file(const char *path)
{
    const char *suffix = strrchr(instr_path_base(path), '.');
    for (size_t i = 0; suffix && i < INSTR_COUNT(languages); i++)
        if (instr_is_one_of(suffix, languages[i].suffixes))
            return languages[i].language;
    return LANGUAGE_NONE;
}

static enum language language_named(const char *name)
{
    for (size_t i = 0; i < INSTR_COUNT(languages); i++)
        if (instr_is_one_of(name, languages[i].names))
            return languages[i].language;
    return LANGUAGE_OTHER;
}

const char *argument_value(const struct argument *argument, const char *option)
{
    if (!instr_starts_with(argument->word, option))
        return NULL;
    const char *rest = argument->word + strlen(option);
    return *rest ? rest : argument->next_word;
}

const char *argument_library_name(const struct argument *argument)
{
    if (argument->kind == ARGUMENT_LIBRARY)
        return argument_value(argument, "-l");
    const char *base = instr_path_base(argument->word);
    return argument->kind == ARGUMENT_OBJECT && instr_starts_with(base, "lib") ? base + 3 : NULL;
}

bool argument_is_preprocessed(const struct argument *source)
{
    if (source->language == LANGUAGE_COMPILED)
        return true;
    if (source->forced_language)
        return instr_ends_with(source->forced_language, "cpp-output");
    const char *suffix = strrchr(source->word, '.');
    return suffix && instr_is_one_of(suffix, ".i .ii .iim");
}

/* Intel's -xHost and -xCORE-AVX2 choose instructions, and its -openmp names no output. */
static bool only_looks_known(const char *word)
{
    return (instr_starts_with(word, "-x") &&
            (isupper((unsigned char)word[2]) ||
             instr_starts_with_one_of(word + 2, "host core- avx sse"))) ||
           instr_is_one_of(word, "-openmp -opt-report");
}

static enum argument_kind kind_of_option(const char *word)
{
    static const struct {
        const char *prefix;
        enum argument_kind kind;
    } prefixes[] = {
        {"-l", ARGUMENT_LIBRARY},        {"-L", ARGUMENT_LINKER},
        {"-Wl,", ARGUMENT_LINKER},       {"-Xlinker", ARGUMENT_LINKER},
        {"-fuse-ld", ARGUMENT_LINKER},   {"-static-lib", ARGUMENT_LINKER},
        {"-o", ARGUMENT_OUTPUT},         {"--output", ARGUMENT_OUTPUT},
        {"-x", ARGUMENT_LANGUAGE},       {"-M", ARGUMENT_DEPENDENCY},
        {"-Wp,-M", ARGUMENT_DEPENDENCY}, {"-include", ARGUMENT_PRELUDE},
        {"-imacros", ARGUMENT_PRELUDE},  {"-fdeps-", ARGUMENT_DEPENDENCY},
    };
    if (only_looks_known(word))
        return ARGUMENT_OPTION;
    if (instr_is_one_of(word, "-c -S --precompile"))
        return ARGUMENT_STAGE;
    if (instr_is_one_of(word, "-shared -rdynamic -pie -no-pie -s -e -u -z -T -rpath"))
        return ARGUMENT_LINKER;
    for (size_t i = 0; i < INSTR_COUNT(prefixes); i++)
        if (instr_starts_with(word, prefixes[i].prefix))
            return prefixes[i].kind;
    return ARGUMENT_OPTION;
}

static enum stage stage_of_option(const char *word)
{
    if (instr_is_one_of(word, "--version -dumpversion -dumpfullversion -dumpmachine -dumpspecs") ||
        instr_starts_with(word, "-print-") || instr_starts_with(word, "--print-"))
        return STAGE_QUERY;
    if (instr_is_one_of(word, "-E -M -MM"))
        return STAGE_PREPROCESS;
    if (instr_is_one_of(word, "-fsyntax-only --analyze"))
        return STAGE_CHECK;
    if (strcmp(word, "--precompile") == 0)
        return STAGE_MODULE;
    if (strcmp(word, "-S") == 0)
        return STAGE_ASSEMBLY;
    return strcmp(word, "-c") == 0 ? STAGE_OBJECT : STAGE_LINK;
}

static void note_option(struct invocation *invocation, const struct argument *option)
{
    const char *word = option->word;
    enum stage stage = stage_of_option(word);
    if (stage < invocation->stage)
        invocation->stage = stage;

    if (option->kind == ARGUMENT_OUTPUT) {
        const char *joined = instr_starts_with(word, "--output=") ? "--output=" : "-o";
        invocation->output = option->next_word ? option->next_word : argument_value(option, joined);
    } else if (instr_is_one_of(word, "-fopenmp -fno-openmp") ||
               instr_starts_with(word, "-fopenmp=")) {
        invocation->openmp = strcmp(word, "-fno-openmp") != 0;
    } else if (instr_is_one_of(word, "-g0 -ggdb0")) {
        invocation->debug_information = false;
    } else if (instr_is_one_of(word,
                               "-g -g1 -g2 -g3 -ggdb -ggdb1 -ggdb2 -ggdb3 -glldb -gdwarf -gdwarf-2 "
                               "-gdwarf-3 -gdwarf-4 -gdwarf-5 -gline-tables-only -gmlt")) {
        invocation->debug_information = true;
    }
}

static void note_file(struct invocation *invocation, struct argument *file, const char *forced)
{
    file->forced_language = forced;
    file->language = forced ? language_named(forced) : language_of_file(file->word);
    if (strcmp(file->word, "-") == 0) {
        invocation->reads_stdin = true;
        if (!forced)
            file->language = LANGUAGE_C;
    }
    file->kind = file->language == LANGUAGE_NONE ? ARGUMENT_OBJECT : ARGUMENT_SOURCE;
    bool compiles = file->kind == ARGUMENT_SOURCE && file->language != LANGUAGE_ASSEMBLY;
    invocation->compiles |= compiles;
    invocation->preprocesses |= compiles && !argument_is_preprocessed(file);
    invocation->fortran |= file->language == LANGUAGE_FORTRAN;
}

/* Without input there is nothing to do, and headers alone are precompiled, not linked. */
static void settle_stage(struct invocation *invocation)
{
    bool has_header = false, has_other = false;
    instr_vec_each (argument, &invocation->arguments) {
        if (argument->language == LANGUAGE_HEADER)
            has_header = true;
        else if (argument->kind & (ARGUMENT_SOURCE | ARGUMENT_OBJECT | ARGUMENT_LIBRARY))
            has_other = true;
    }
    if (!has_other && !has_header)
        invocation->stage = STAGE_QUERY;
    else if (!has_other && invocation->stage == STAGE_LINK)
        invocation->stage = STAGE_OBJECT;
}

void invocation_parse(struct invocation *invocation, const words *list)
{
    *invocation = (struct invocation){.stage = STAGE_LINK};
    const char *forced = NULL;
    for (size_t i = 0; i < list->count; i++) {
        struct argument argument = {.word = list->items[i]};
        if (argument.word[0] != '-' || argument.word[1] == '\0') {
            note_file(invocation, &argument, forced);
        } else {
            argument.kind = kind_of_option(argument.word);
            if (instr_is_one_of(argument.word, options_with_value)) {
                /* Our own words must not become a missing value: let the compiler complain. */
                if (i + 1 == list->count)
                    invocation->stage = STAGE_QUERY;
                else
                    argument.next_word = list->items[++i];
            }
            note_option(invocation, &argument);
        }
        if (argument.kind == ARGUMENT_LANGUAGE) {
            forced = argument_value(&argument, "-x");
            if (forced && strcmp(forced, "none") == 0)
                forced = NULL;
        }
        instr_vec_push(&invocation->arguments, argument);
    }
    settle_stage(invocation);
}

void invocation_free(struct invocation *invocation)
{
    instr_vec_free(&invocation->arguments);
}

void invocation_copy(const struct invocation *invocation, unsigned kinds, words *out)
{
    instr_vec_each (argument, &invocation->arguments)
        if (argument->kind & kinds)
            words_add(out, argument->word, argument->next_word);
}

const struct argument *invocation_find(const struct invocation *invocation, const char *prefix)
{
    const struct argument *found = NULL;
    instr_vec_each (argument, &invocation->arguments)
        if (instr_starts_with(argument->word, prefix))
            found = argument;
    return found;
}

bool invocation_has(const struct invocation *invocation, const char *option)
{
    instr_vec_each (argument, &invocation->arguments)
        if (strcmp(argument->word, option) == 0)
            return true;
    return false;
}

static char *library_in(const char *directory, const char *name)
{
    for (int shared = 1; shared >= 0; shared--) {
        char *path = *name == ':'
                         ? instr_format("%s/%s", directory, name + 1)
                         : instr_format("%s/lib%s.%s", directory, name, shared ? "so" : "a");
        if (instr_path_exists(path))
            return path;
        free(path);
    }
    return NULL;
}

char *library_among(const words *directories, const char *name)
{
    char *path = NULL;
    for (size_t i = 0; i < directories->count && !path; i++)
        path = library_in(directories->items[i], name);
    return path;
}

char *invocation_linked_file(const struct invocation *invocation, const struct argument *input)
{
    if (input->kind == ARGUMENT_OBJECT)
        return instr_strdup(input->word);
    const char *name = input->kind == ARGUMENT_LIBRARY ? argument_value(input, "-l") : NULL;
    if (!name)
        return NULL;
    words directories = {0};
    instr_vec_each (argument, &invocation->arguments)
        words_add(&directories, argument_value(argument, "-L"));
    words_add_directories(&directories, "LIBRARY_PATH");
    char *path = library_among(&directories, name);
    words_free(&directories);
    return path;
}

const char *invocation_program(const struct invocation *invocation)
{
    return invocation->output ? invocation->output : "a.out";
}

bool invocation_names_library(const struct invocation *invocation, const char *stems)
{
    instr_vec_each (argument, &invocation->arguments) {
        const char *name = argument_library_name(argument);
        if (name && (argument->kind == ARGUMENT_LIBRARY || strstr(name, ".so")) &&
            instr_starts_with_one_of(name, stems))
            return true;
    }
    return false;
}

bool invocation_has_source(const struct invocation *invocation, const char *stems)
{
    instr_vec_each (argument, &invocation->arguments)
        if (argument->kind == ARGUMENT_SOURCE &&
            instr_starts_with_one_of(instr_path_base(argument->word), stems))
            return true;
    return false;
}

char *renamed(const char *path, const char *suffix)
{
    const char *base = instr_path_base(path);
    const char *dot = strrchr(base, '.');
    return instr_format("%.*s%s", (int)(dot ? (size_t)(dot - base) : strlen(base)), base, suffix);
}

static bool is_test_file(const char *path)
{
    const char *base = instr_path_base(path);
    return strcmp(base, "conftest") == 0 || instr_starts_with(base, "conftest.") ||
           instr_starts_with(base, "cmTC_") || strstr(path, "CMakeFiles/cmTC_") ||
           (instr_starts_with(base, "sanitycheck") && instr_ends_with(base, ".exe")) ||
           strstr(path, "meson-private/");
}

bool invocation_is_configure_test(const struct invocation *invocation)
{
    if (invocation->output)
        return is_test_file(invocation->output);
    instr_vec_each (argument, &invocation->arguments)
        if (argument->kind & (ARGUMENT_SOURCE | ARGUMENT_OBJECT))
            return is_test_file(argument->word);
    return false;
}
