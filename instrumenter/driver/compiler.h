/* The compiler underneath the wrapper. */
#pragma once

#include "instrumenter/driver/invocation.h"

#define HOOKS_LIBRARY "libinstr-hooks.so"

enum compiler_family { FAMILY_UNKNOWN, FAMILY_CLANG, FAMILY_FLANG, FAMILY_GCC };

struct compiler {
    words command; /* may start with a launcher, as in `ccache gcc` */
    bool is_plain; /* one that configure found, and so no wrapper with an MPI of its own */

    /* Set by compiler_identify: */
    enum compiler_family family;
    char version[128]; /* the line of --version that names the compiler */
    int major_version; /* of GCC */
};

/** `command` is a command line, or NULL for the language's default. The family names `gcc` and
 *  `clang` stand for that family's compiler of `language`. */
void compiler_choose(struct compiler *compiler, const char *command, enum language language);

/** Runs it with one argument. Returns its exit status; the caller frees `answer` either way. */
int compiler_ask(const struct compiler *compiler, const char *question, char **answer);

/** The path of libNAME.so in the compiler's own directories, for the caller to free; or NULL. */
char *compiler_library(const struct compiler *compiler, const char *name);

/** Whether it links against a C library of its own, as Conda's do, and sees none of the system's.
 */
bool compiler_has_sysroot(const struct compiler *compiler);

/** Appends a directory of headers. With `last`, the system's come first, where it can be told so.
 */
void compiler_add_directory(const struct compiler *compiler, const char *directory, bool last,
                            words *out);

/** Asks the compiler what it is. Returns its exit status. */
int compiler_identify(struct compiler *compiler);

/** Whether `word` names a compiler, as the first argument does when we are a launcher. */
bool is_compiler_command(const char *word);

/** Returns the path of a plugin or library of ours, which the caller frees; NULL if this
 *  installation lacks it. */
char *installed_library(const char *name);
bool is_installed(const char *name);

void compiler_free(struct compiler *compiler);
