/* What a compiler's command line asks for. */
#pragma once

#include "instrumenter/driver/words.h"

enum { RESPONSE_FILE_LIMIT = 64 << 20, RESPONSE_FILE_DEPTH = 16, RESPONSE_FILE_COUNT = 2000 };

enum language {
    LANGUAGE_NONE,
    LANGUAGE_C,
    LANGUAGE_CXX,
    LANGUAGE_FORTRAN,
    LANGUAGE_HEADER,
    LANGUAGE_ASSEMBLY,
    LANGUAGE_COMPILED, /* LLVM's IR, or a precompiled module: past the front end */
    LANGUAGE_OTHER,    /* Objective-C, CUDA: probed, but never rewritten */
};

/** Bits, so that a set of kinds is a number. */
enum argument_kind {
    ARGUMENT_OPTION = 1 << 0,
    ARGUMENT_SOURCE = 1 << 1,
    ARGUMENT_OBJECT = 1 << 2,  /* any file for the linker */
    ARGUMENT_LIBRARY = 1 << 3, /* -l */
    ARGUMENT_LINKER = 1 << 4,  /* an option for the linker alone */
    ARGUMENT_OUTPUT = 1 << 5,
    ARGUMENT_STAGE = 1 << 6,      /* -c, -S, --precompile */
    ARGUMENT_LANGUAGE = 1 << 7,   /* -x */
    ARGUMENT_DEPENDENCY = 1 << 8, /* -MD and its like */
    ARGUMENT_PRELUDE = 1 << 9,    /* -include, -imacros */
    ARGUMENT_ANY = (1 << 10) - 1,
};

struct argument {
    enum argument_kind kind;
    const char *word;
    const char *next_word; /* an option's value if that is a separate word, or NULL */

    /* For a source: */
    enum language language;
    const char *forced_language; /* the -x in effect, or NULL */
};

/** Where the compiler stops, earliest first. */
enum stage {
    STAGE_QUERY, /* --version, or no input at all */
    STAGE_PREPROCESS,
    STAGE_CHECK,
    STAGE_MODULE, /* Clang's --precompile */
    STAGE_ASSEMBLY,
    STAGE_OBJECT,
    STAGE_LINK,
};

struct invocation {
    INSTR_VEC(struct argument) arguments;
    enum stage stage;
    const char *output; /* or NULL */
    bool compiles;      /* some source is more than assembly */
    bool preprocesses;  /* and has yet to be preprocessed */
    bool fortran;       /* some source is Fortran */
    bool reads_stdin;
    bool openmp;
    bool debug_information;
};

/** Appends `word`, or for `@FILE` the words in it. An unreadable file is left to the compiler. */
int expand_response_files(words *list, const char *word, struct instr_error *err);

/** The result points into `list`. */
void invocation_parse(struct invocation *invocation, const words *list);
void invocation_free(struct invocation *invocation);

/** Appends the arguments of these kinds, in their order. */
void invocation_copy(const struct invocation *invocation, unsigned kinds, words *out);

/** The last option that starts with `prefix`, or NULL. */
const struct argument *invocation_find(const struct invocation *invocation, const char *prefix);

bool invocation_has(const struct invocation *invocation, const char *option);

/** The file that an object or a -l names, for the caller to free. NULL for any other argument, and
 *  for a library that is in no directory of -L or LIBRARY_PATH. */
char *invocation_linked_file(const struct invocation *invocation, const struct argument *input);

/** The file that `-lNAME` finds in these, for the caller to free; or NULL. */
char *library_among(const words *directories, const char *name);

/** The file that a link writes. */
const char *invocation_program(const struct invocation *invocation);

/** Whether it names a library that starts with one of `stems`, by -l or as a shared file. */
bool invocation_names_library(const struct invocation *invocation, const char *stems);

/** Whether the base name of a source starts with one of `stems`. */
bool invocation_has_source(const struct invocation *invocation, const char *stems);

/** Whether this builds one of the test programs of Autoconf, CMake or Meson. */
bool invocation_is_configure_test(const struct invocation *invocation);

/** The value of `-I dir` or `-Idir`, for the `option` "-I"; NULL for any other argument. */
const char *argument_value(const struct argument *argument, const char *option);

/** What follows "-l", or "lib" in a file's name; NULL for any other argument. */
const char *argument_library_name(const struct argument *argument);

/** Whether a source of C or C++ has been through the preprocessor. */
bool argument_is_preprocessed(const struct argument *source);

/** Returns the file's base name with another suffix. */
char *renamed(const char *path, const char *suffix);

/** LANGUAGE_NONE for a file that is not a source. */
enum language language_of_file(const char *path);
